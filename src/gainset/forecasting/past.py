"""The history that a forecast may see, and the checks that there is enough of it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gainset.clustering.grouping import Grouping, gains_of
from gainset.clustering.settled import as_labels, settled_clusters
from gainset.forecasting.cluster_series import cluster_series
from gainset.forecasting.series import forecast_periods
from gainset.model.arrays import Floats, Mask
from gainset.model.errors import InputError, whole_number
from gainset.model.messages import Option, counted
from gainset.model.timeline import Timeline
from gainset.model.transactions import Transactions

USUAL_WINDOWS = 4
_WINDOWS_TO_LEARN_FROM = 2
_CLUSTERS = 8
_LINE_CAP_QUANTILE = 0.999
_BASKET_CAP_QUANTILE = 0.99


@dataclass(eq=False)
class Past:
    """The transactions before a window, and what several methods derive from them."""

    data: Transactions
    timeline: Timeline
    horizon: int  # The length of a window, in ticks.
    given_grouping: Grouping | None = None
    usual_calm_values: Floats | None = None  # Kept once they are made, as three methods use them.

    @cached_property
    def ages(self) -> Floats:
        """Return how long before the last time each transaction was, in horizons."""
        ticks = self.timeline.ticks(self.data.require_times("a forecast"))
        last_tick = self.timeline.end - self.timeline.step
        return (last_tick - ticks) / self.horizon

    @property
    def in_last_window(self) -> Mask:
        return self.ages < 1

    @cached_property
    def grouping(self) -> Grouping:
        """Return the clusters that were given; or else a few, which are not tested."""
        if self.given_grouping:
            return self.given_grouping
        gains = gains_of(self.data)
        memberships = next(settled_clusters(gains, most=_CLUSTERS))
        return Grouping(gains, as_labels(memberships, gains))

    @cached_property
    def cluster_forecasts(self) -> Floats:
        """Return the positive utility that each cluster will make in the window, by label."""
        period = self.timeline.period(self.horizon)
        series = cluster_series(self.data, self.grouping.labels, self.timeline, period)
        forecasts: Floats = forecast_periods(series.sums, self.horizon / period).sum(axis=1)
        return forecasts

    @cached_property
    def capped_values(self) -> Floats:
        """Return the values with giant lines and baskets cut down, as those seldom come again."""
        values = self.data.values
        line_cap = np.quantile(np.abs(values[values != 0]), _LINE_CAP_QUANTILE)
        capped_lines = values.clip(-line_cap, line_cap)

        basket_sizes = self.data.items.sums(np.abs(capped_lines))
        basket_cap = np.quantile(basket_sizes[basket_sizes > 0], _BASKET_CAP_QUANTILE)
        basket_factors = basket_cap / np.maximum(basket_sizes, basket_cap)
        capped: Floats = capped_lines * self.data.items.spread(basket_factors)
        return capped

    def age_weights(self, half_life: float) -> Floats:
        """Return a weight for each transaction, which halves with every `half_life` of its age.

        The weights are scaled so that a steady flow of sales adds up to those of one window. With
        all lengths in horizons, and decay(t) = 0.5 ** (t / half_life), a geometric series gives:

            weight = decay(age) × (1 - decay(step)) / step / (1 - decay(span))

        With a half-life and a step of one window, three windows weigh 4/7, 2/7 and 1/7.
        """
        span = self.timeline.span / self.horizon
        if math.isinf(half_life):
            return np.full(len(self.data), 1 / span)
        step = self.timeline.step / self.horizon
        decay_in_a_step = 0.5 ** (step / half_life)
        decay_in_the_span = 0.5 ** (span / half_life)
        newest_weight = (1 - decay_in_a_step) / step / (1 - decay_in_the_span)
        weights: Floats = newest_weight * 0.5 ** (self.ages / half_life)
        return weights


class Prepared(NamedTuple):
    past: Past
    windows: int  # To backtest on: as many as were asked for, if there is history enough.
    remarks: tuple[str, ...]


def prepare(data: Transactions, horizon: str | int | None, windows: int) -> Prepared:
    """Return the transactions with a time as a past. Refuse data that cannot be forecast."""
    data.require_utilities()
    timeline = Timeline.of(data, "a forecast")
    horizon_ticks = timeline.length(horizon)
    timeline.refuse_strays(data, horizon_ticks)
    testable_windows = timeline.span // horizon_ticks - _WINDOWS_TO_LEARN_FROM
    if testable_windows < 1:
        raise InputError(
            f"{data.source} runs from {timeline.spell(timeline.start, timeline.end)}, and a "
            f"forecast needs {_WINDOWS_TO_LEARN_FROM + 1} times its horizon. Shorten ",
            Option("horizon"),
            ", or give more history.",
        )

    remarks: tuple[str, ...] = ()
    untimed = int((~data.timed).sum())
    if untimed:
        remarks = (f"Left out of the forecast: {counted(untimed, 'transaction')} with no time.",)
        data = data.take(np.flatnonzero(data.timed))
    if not data.positive_total:
        raise InputError(f"{data.source} has no positive values, so there is nothing to forecast.")

    windows = min(whole_number(windows, Option("windows")), testable_windows)
    return Prepared(Past(data, timeline, horizon_ticks), windows, remarks)
