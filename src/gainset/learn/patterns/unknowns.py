"""Values that training did not see, or hardly. A model takes each as what was typical there."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import optimize

from gainset.learn.patterns.cases import Cases
from gainset.learn.patterns.features import Condition, Feature, Pattern
from gainset.learn.patterns.logistic import losses, probabilities
from gainset.model.arrays import Array, objects

_FEWEST_ROWS = 5  # With a level, or with a blank number, for the model to know it.


class Fallback(NamedTuple):
    """For one column that the patterns use."""

    known: tuple[str, ...]  # Its levels. For numbers: the blank, if training had blanks.
    shares: dict[Condition, float]  # How many training rows meet each condition on it.
    offset: Array  # Added to the scores, so that without it each class is as likely as in training.

    def is_unknown(self, feature: Feature) -> Array:
        if feature.levels is None:
            return np.isnan(feature.values) & (not self.known)
        return np.asarray(~np.isin(feature.levels, objects(self.known))[feature.values])


def degrees(
    patterns: Sequence[Pattern],
    features: list[Feature],
    unknown: Mapping[int, Array],
    fallbacks: Mapping[int, Fallback],
) -> Array:
    """Rows by patterns: 0 or 1, or between where a condition is on an unknown value."""
    matrix = np.ones((len(patterns), len(features[0].values)))
    for row, pattern in zip(matrix, patterns, strict=True):
        for condition in pattern:
            holds, column = condition.holds(features), condition.column
            row *= (
                np.where(unknown[column], fallbacks[column].shares[condition], holds)
                if column in unknown
                else holds
            )
    return matrix.T


def learn_fallbacks(patterns: list[Pattern], weights: Array, cases: Cases) -> dict[int, Fallback]:
    """`weights` has the intercept first."""
    conditions = list(dict.fromkeys(chain.from_iterable(patterns)))
    design, fallbacks, masses = cases.design(patterns), {}, cases.masses / cases.masses.sum()
    whole = weights.T @ design
    for column in sorted({condition.column for condition in conditions}):
        own = [condition for condition in conditions if condition.column == column]
        shares = {condition: float(condition.holds(cases.features) @ masses) for condition in own}
        fallback = Fallback(_known(cases.features[column], cases.masses, own), shares, np.zeros(0))
        terms = np.flatnonzero([not set(own).isdisjoint(pattern) for pattern in patterns])
        blanked = degrees(
            [patterns[at] for at in terms],
            cases.features,
            {column: np.array(True)},
            {column: fallback},
        )
        margins = whole + weights[terms + 1].T @ (blanked.T - design[terms + 1])
        fallbacks[column] = fallback._replace(offset=_offset(margins, cases.targets, masses))
    return fallbacks


def _known(feature: Feature, masses: Array, conditions: list[Condition]) -> tuple[str, ...]:
    if feature.levels is None:
        return ("",) if masses[np.isnan(feature.values)].sum() >= _FEWEST_ROWS else ()
    common = feature.levels[
        np.bincount(feature.values, masses, len(feature.levels)) >= _FEWEST_ROWS
    ]
    return tuple(sorted({*common, *chain.from_iterable(own.levels or () for own in conditions)}))


def _offset(margins: Array, targets: Array, masses: Array) -> Array:
    def loss(offset: Array) -> tuple[float, Array]:
        moved = margins + offset[:, None]
        return float(losses(moved, targets) @ masses), (probabilities(moved) - targets) @ masses

    return np.asarray(
        optimize.minimize(loss, np.zeros(len(margins)), method="L-BFGS-B", jac=True).x
    )
