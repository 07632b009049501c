"""Reweights past utilities, so that mining them gives the itemsets of the next window.

Each method returns a new value for every entry of the data, in the data's units.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gainset.forecasting.past import Past
from gainset.model.amounts import MAX_SCALE, MAX_TOTAL
from gainset.model.arrays import TINY, Floats, Units
from gainset.model.errors import InputError
from gainset.model.transactions import Transactions

_FURTHER_DIGITS = 6
_LARGEST_TOTAL = MAX_TOTAL / 2  # This leaves room for rounding.
_NEGLIGIBLE = 1e-100  # A past that weights have worn away to less is not scaled up.
_SHRINKAGE = 0.4  # How far a line's value moves to its item's usual one.
_TREND_PRIOR = 5  # An item's trend starts from so many even sales.
_TREND_POWER = 1.5

# Half-lives, in horizons.
_SHORT = 0.5
_USUAL = 1
_LONG = 3
_ENDLESS = math.inf


def with_values(data: Transactions, values: Floats) -> Transactions:
    """Return the data with these values, which are in its units, kept to a few further digits."""
    total = float(np.abs(values).sum())
    digits = min(_FURTHER_DIGITS, MAX_SCALE - data.scale)
    while total * 10**digits >= _LARGEST_TOTAL:
        digits -= 1
    if data.scale + digits < 0:
        raise InputError("The reshaped values are too large. Give them in a larger unit.")
    units = np.rint(values * 10.0**digits).astype(np.int64)
    return replace(data, values=units, scale=data.scale + digits, outcomes=None)


def weighted(data: Transactions, weights: Floats) -> Floats:
    """Return each value times its transaction's weight."""
    values: Floats = data.values * data.items.spread(weights)
    return values


def scaled_to_cluster_forecasts(past: Past, values: Floats | Units) -> Floats:
    """Scale the values so that each cluster's positive ones add up to its forecast."""
    labels = past.grouping.labels
    row_totals = past.data.items.sums(np.maximum(values, 0))
    cluster_totals = np.bincount(labels, weights=row_totals)
    factors = np.zeros(len(cluster_totals))
    np.divide(
        past.cluster_forecasts, cluster_totals, out=factors, where=cluster_totals > _NEGLIGIBLE
    )
    factor_by_entry: Floats = past.data.items.spread(factors[labels])
    return factor_by_entry * values


def _by_age(past: Past, half_life: float) -> Floats:
    """Weight each transaction by its age."""
    return weighted(past.data, past.age_weights(half_life))


def _last_window(past: Past) -> Floats:
    """Keep the values of the last window, and make the others zero."""
    return weighted(past.data, past.in_last_window.astype(float))


def _calm(past: Past, half_life: float) -> Floats:
    """Cap the values, move each sale towards its item's usual value, and weight it by age.

    The usual value is the mean of the item's capped sales, by the same weights. If that is 10, a
    sale of 20 becomes 20 + 0.4 × (10 - 20) = 16. The total stays that of `_by_age`.
    """
    if half_life == _USUAL and past.usual_calm_values is not None:
        return past.usual_calm_values
    items = past.data.items.flat
    is_sale = past.data.values > 0
    capped = past.capped_values
    weights = past.data.items.spread(past.age_weights(half_life))

    sale_weights = weights * is_sale
    value_by_item = np.bincount(items, weights=sale_weights * capped)
    weight_by_item = np.bincount(items, weights=sale_weights)
    usual_values = value_by_item / np.maximum(weight_by_item, TINY)

    shrunk = capped + _SHRINKAGE * (usual_values[items] - capped) * is_sale
    values = _scaled_like(weights * shrunk, model=weights * past.data.values)
    if half_life == _USUAL:
        past.usual_calm_values = values
    return values


def _calm_trending(past: Past) -> Floats:
    """Multiply the calm values by each item's trend.

    trend = ((sales a window of late + 5) / (sales a window over twice as long + 5)) ** 1.5
    """
    lately = _sales_a_window(past, _SHORT)
    over_longer = _sales_a_window(past, _USUAL)
    trends = ((lately + _TREND_PRIOR) / (over_longer + _TREND_PRIOR)) ** _TREND_POWER
    return _calm(past, _USUAL) * trends[past.data.items.flat]


def _sales_a_window(past: Past, half_life: float) -> Floats:
    """Estimate how often each item sells in a window, by counting its sales weighted by age."""
    weights = past.data.items.spread(past.age_weights(half_life))
    is_sale = past.data.values > 0
    return np.asarray(np.bincount(past.data.items.flat, weights=weights * is_sale), np.float64)


def _by_affinity(past: Past) -> Floats:
    """Weight each transaction by 1 + its highest affinity, and scale all to an average window."""
    values = weighted(past.data, 1 + past.grouping.affinities)
    return _scaled_like(values, model=_by_age(past, _ENDLESS))


def _scaled_like(values: Floats, model: Floats) -> Floats:
    """Scale the values so that their positive ones add up to the model's."""
    wanted_total = float(np.maximum(model, 0).sum())
    total = float(np.maximum(values, 0).sum())
    return values * (wanted_total / max(total, TINY))


# The simpler come first, and so win ties.
METHODS: dict[str, Callable[[Past], Floats]] = {
    "recency": lambda past: _by_age(past, _USUAL),
    "all-history": lambda past: _by_age(past, _ENDLESS),
    "last-window": _last_window,
    "calm": lambda past: _calm(past, _USUAL),
    "calm-long": lambda past: _calm(past, _LONG),
    "calm-trending": _calm_trending,
    "clusters-static": _by_affinity,
    "clusters-adaptive": lambda past: scaled_to_cluster_forecasts(past, past.data.values),
    "clusters-recency": lambda past: scaled_to_cluster_forecasts(past, _by_age(past, _USUAL)),
    "clusters-calm": lambda past: scaled_to_cluster_forecasts(past, _calm(past, _USUAL)),
}
