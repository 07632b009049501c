"""THUIsl's items: bins and levels, each with a utility from its tie to the label."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from gainset.learn.patterns.features import Condition, Feature
from gainset.model.arrays import TINY, Array

DECIMALS = 6  # The method rounds utilities to so many.
UNIT = 10**DECIMALS
_AUTOMATIC_BINS = range(2, 21)
_AGAINST_THE_LABEL = 0.05


class Item(NamedTuple):
    condition: Condition
    code: int  # The bin or level, from 1.
    weight: float


def _round6(values: Array | float) -> Array:
    return np.asarray(np.floor(values * UNIT + 0.5) / UNIT)


def _entropy(counts: Array) -> Array:
    """Of each row of counts, in nats, times the row's total."""
    entropy: Array = entr(counts.astype(float)).sum(axis=-1) - entr(
        counts.sum(axis=-1).astype(float)
    )
    return entropy


def _counts(codes: Array, groups: int, classes: Array) -> Array:
    count = classes.max() + 1
    return np.bincount(codes * count + classes, minlength=groups * count).reshape(groups, count)


def _correlations(scores: Array, counts: Array) -> Array:
    """Pearson's r with the class number, for each row of scores that the groups may be given."""
    sizes, labels = counts.sum(axis=-1, keepdims=True), np.arange(counts.shape[-1])
    total = sizes.sum(axis=-2, keepdims=True)
    x = scores[:, None] - (scores[:, None] * sizes).sum(axis=-2, keepdims=True) / total
    y = labels - (counts * labels).sum(axis=(-2, -1), keepdims=True) / total
    spread = np.sqrt((counts * x**2).sum(axis=(-2, -1)) * (counts * y**2).sum(axis=(-2, -1)))
    return _round6((counts * x * y).sum(axis=(-2, -1)) / np.maximum(spread, TINY))


def _edges(ordered: Array, distinct: Array, bins: int, equal_width: bool) -> Array:
    past_last = 2 * distinct[-1] - distinct[-2]
    if len(distinct) <= bins:
        return np.append(distinct, past_last)
    if equal_width:
        return np.unique(np.linspace(distinct[0], distinct[-1], bins + 1))
    edges = np.unique(ordered[-(-np.arange(bins + 1) * (len(ordered) - 1) // bins)])
    if len(edges) > 2:
        return edges
    # One value fills nearly the whole column. It gets a bin of its own.
    return (
        distinct[[0, 1, -1]]
        if ordered[len(ordered) // 2] == distinct[0]
        else np.append(edges, past_last)
    )


def learn_edges(values: Array, classes: Array, bins: int | None, equal_width: bool) -> Array:
    """With no number of bins, the smallest one that tells most about the label."""
    ordered = np.sort(values[~np.isnan(values)])
    distinct = ordered[np.diff(ordered, prepend=-np.inf) > 0]
    if len(distinct) < 2:
        return distinct
    if bins is not None:
        return _edges(ordered, distinct, bins, equal_width)
    by_class = [
        np.sort(values[(classes == label) & ~np.isnan(values)])
        for label in range(classes.max() + 1)
    ]

    def gain(edges: Array) -> float:
        cuts = np.append(edges[:-1], np.inf)
        counts = np.diff([np.searchsorted(members, cuts) for members in by_class]).T
        return float(
            _round6(
                (_entropy(counts.sum(axis=0)) - _entropy(counts).sum())
                / len(ordered)
                / math.log(len(by_class))
            )
        )

    return max(
        (_edges(ordered, distinct, count, equal_width) for count in _AUTOMATIC_BINS), key=gain
    )


def bin_items(
    column: int, values: Array, classes: Array, edges: Array, open_ends: bool
) -> list[Item]:
    """Bins are half-open. Unless the ends are open, values outside count as one further bin."""
    bins, known = len(edges) - 1, ~np.isnan(values)
    if bins < 1 or not known.any():
        return []
    limits = np.concatenate([[-np.inf], edges[1:-1], [np.inf]]) if open_ends else edges
    codes = (np.searchsorted(limits, values[known], "right") - 1) % (bins + 1)
    correlation = float(
        _correlations(np.arange(bins + 1), _counts(codes, bins + 1, classes[known]))
    )
    heights = (edges[1:] - edges[0]) / (edges[-1] - edges[0])
    weights = abs(correlation) * (heights if correlation > 0 else heights[::-1])
    return [
        Item(Condition(column, low, high), at + 1, weights[at])
        for at, (low, high) in enumerate(pairwise(limits.tolist()))
    ]


def level_items(column: int, feature: Feature, classes: Array) -> list[Item]:
    levels = [] if feature.levels is None else feature.levels.tolist()
    inside = _counts(feature.values, len(levels), classes)
    overall = inside.sum(axis=0)
    counts = np.stack([overall - inside, inside], axis=1)
    information = _entropy(overall) - _entropy(counts).sum(axis=1)
    scale = np.sqrt(_entropy(counts.sum(axis=2)) * _entropy(overall))
    external = _round6(np.divide(information, scale, np.zeros(len(levels)), where=scale > 1e-9))
    weights = external * np.where(_correlations(np.arange(2), counts) > 0, 1, _AGAINST_THE_LABEL)
    return [
        Item(Condition(column, levels=(level,)), at + 1, weights[at])
        for at, level in enumerate(levels)
    ]


def utilities(items: Sequence[Item]) -> Array:
    """Weights over the largest, in whole units."""
    weights = np.array([item.weight for item in items])
    return np.array(np.floor(weights / weights.max(initial=TINY) * UNIT + 0.5), np.int64)
