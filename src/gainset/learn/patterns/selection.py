"""Chooses a classifier's patterns, each for what it adds to the others.

A round adds the pattern with the largest Newton gain on the model's residuals, and drops one that
has stopped helping. Validation then picks how many patterns to keep, and the ridge penalty.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedKFold

from gainset.engine.supervised.residuals import UNUSED, Coding, propose
from gainset.learn.patterns.features import Condition, Feature, Pattern, fired
from gainset.learn.patterns.logistic import Logistic, losses, targets_of
from gainset.model.arrays import Array
from gainset.model.progress import Budget

_SHORTLIST = 40  # The candidates of a round whose gain is computed in full.
_CONDITION_PRICE = 7.0  # In gain, for each condition after the first: longer patterns overfit more.
_LEVEL_PRICE = 0.5  # For each level after the first in a condition.
_LEAST_SAVING = 1.0  # In log loss, for a threshold to move.
_RIDGE_FACTORS = (0.1, 0.3, 1, 3)
_FOLDS, _ENOUGH_VALIDATION_ROWS = 5, 1500
_ROUNDS_BETWEEN_REFINING = 8


class _Fit(NamedTuple):
    patterns: list[Pattern]
    weights: Array


def select(
    features: list[Feature], classes: Array, most: int, longest: int, seed: int | None
) -> tuple[list[Pattern], float]:
    """The patterns, and the ridge penalty with which to fit them."""
    targets, budget = targets_of(classes, classes.max() + 1), Budget(task="Choosing patterns")
    ridge = 8.0 if len(targets) == 1 else 1.0  # Many classes share their rows out thinly.
    sizes = sorted({math.ceil(most * share**1.5) for share in np.linspace(0.1, 1, 8)})
    folds = list(_folds(classes, seed))
    scores = np.zeros((len(sizes), len(_RIDGE_FACTORS)))
    for number, (train, test) in enumerate(folds):
        budget.report(number / (len(folds) + 1))
        trained, held_out = ([feature.take(rows) for feature in features] for rows in (train, test))
        path = _Growth(trained, targets[:, train], ridge, longest).path(most)
        for at, size in enumerate(sizes):
            fit = path[min(size, max(path))]
            model, design = (
                Logistic(_design(fit.patterns, trained), targets[:, train], ridge, fit.weights),
                _design(fit.patterns, held_out),
            )
            for place, factor in reversed(list(enumerate(_RIDGE_FACTORS))):
                model.ridge = ridge * factor
                model.improve(3)
                scores[at, place] += losses(model.margins(design), targets[:, test]).sum()

    at, place = divmod(int(scores.argmin()), len(_RIDGE_FACTORS)) if folds else (-1, 1)
    budget.report(len(folds) / (len(folds) + 1))
    path = _Growth(features, targets, ridge, longest).path(sizes[at])
    return path[max(path)].patterns, ridge * _RIDGE_FACTORS[place]


def _folds(classes: Array, seed: int | None) -> Iterator[tuple[Array, Array]]:
    """Five folds, of which large tables need only one; none if the table is tiny."""
    rare = np.bincount(classes)[classes] < _FOLDS
    common = np.flatnonzero(~rare)
    if len(common):
        splits = StratifiedKFold(_FOLDS, shuffle=True, random_state=seed).split(
            common, classes[common]
        )
        for train, test in islice(
            splits, math.ceil(_ENOUGH_VALIDATION_ROWS * _FOLDS / len(common))
        ):
            yield np.append(common[train], np.flatnonzero(rare)), common[test]


def _design(patterns: Sequence[Pattern], features: list[Feature]) -> Array:
    return fired([(), *patterns], features).T.astype(np.float32)


def _price(pattern: Pattern) -> float:
    levels = sum(len(condition.levels) - 1 for condition in pattern if condition.levels)
    return _CONDITION_PRICE * (len(pattern) - 1) + _LEVEL_PRICE * levels


def _joined(parent: Pattern, new: Condition) -> Pattern:
    """The new condition takes the place of one that it makes needless."""

    def bounds(condition: Condition) -> tuple[int, bool, bool]:
        return condition.column, condition.low > -math.inf, condition.high < math.inf

    return tuple(sorted([*(old for old in parent if bounds(old) != bounds(new)), new], key=bounds))


def _roundest(below: float, above: float) -> float:
    """A number with few digits that lies above the one and not above the other."""
    for digits in range(-15, 16):
        for cut in (round(above, digits), round((below + above) / 2, digits)):
            if below < cut <= above:
                return cut
    return above


class _Growth:
    """One run of adding, dropping and refining, on one training set."""

    def __init__(self, features: list[Feature], targets: Array, ridge: float, longest: int) -> None:
        self.features, self.longest = features, longest
        rows = targets.shape[1]
        self.least_rows = min(max(rows // 100, 1), 20)
        # A numeric code c stands for cuts[c] <= value < cuts[c + 1]; any other, for a level.
        self.meanings, codes = zip(*map(self._code, features), strict=True)
        ordered = np.array([feature.levels is None for feature in features])
        self.coding = Coding(
            np.column_stack(codes).astype(np.uint8),
            np.array(list(map(len, self.meanings))) - ordered,
            ordered,
        )
        self.holds: dict[Condition, Array] = {}
        self.patterns: list[Pattern] = []
        self.leads: list[Pattern] = []
        self.model = Logistic(
            np.ones((1, rows), np.float32), targets, ridge, np.zeros((1, len(targets)))
        )
        self.model.improve(6)

    @staticmethod
    def _code(feature: Feature) -> tuple[list[float] | list[str], Array]:
        if feature.levels is not None:
            commonest = np.argsort(
                -np.bincount(feature.values, minlength=len(feature.levels)), kind="stable"
            )
            return feature.levels[commonest[:UNUSED]].tolist(), np.minimum(
                np.argsort(commonest), UNUSED
            )[feature.values]
        known = np.sort(feature.values[~np.isnan(feature.values)])
        distinct = np.unique(known)
        # Quantiles of the rows and of the distinct values, so that a long tail gets cuts too.
        shares = np.linspace(0, 1, min(max(len(known) // 30, 12), UNUSED // 2), endpoint=False)
        picks = [
            values[(shares * len(values)).astype(int)]
            for values in (known, distinct)
            if len(values)
        ]
        places = np.unique(np.searchsorted(distinct, np.ravel(picks)))[1:]
        cuts = [
            -math.inf,
            *map(_roundest, distinct[places - 1].tolist(), distinct[places].tolist()),
            math.inf,
        ]
        return cuts, np.where(
            np.isnan(feature.values), UNUSED, np.searchsorted(cuts, feature.values, "right") - 1
        )

    def path(self, most: int) -> dict[int, _Fit]:
        """The last model of each size up to `most`."""
        path = {0: _Fit([], self.model.weights)}
        for number in range(1, most + most // 2 + 2):
            if not (gain := self._add()):
                break
            worths = self.model.worths() - list(map(_price, self.patterns))
            weakest = int(worths.argmin())
            if len(self.patterns) > most or worths[weakest] < gain / 2:
                self._drop(weakest)
            if number % _ROUNDS_BETWEEN_REFINING == 0:
                self._refine()
            path[len(self.patterns)] = _Fit(list(self.patterns), self.model.weights)
        return path

    def _rows(self, pattern: Pattern) -> Array:
        rows = np.ones(len(self.coding.codes), bool)
        for condition in pattern:
            if condition not in self.holds:
                self.holds[condition] = condition.holds(self.features)
            rows &= self.holds[condition]
        return rows

    def _candidates(self) -> list[Pattern]:
        """One condition more on a pattern, on a part of one, or on a recent near miss."""
        known = [*self.patterns, *self.leads]
        parts = [
            pattern[:at] + pattern[at + 1 :] for pattern in known for at in range(len(pattern))
        ]
        parents = [
            parent for parent in dict.fromkeys([(), *known, *parts]) if len(parent) < self.longest
        ]
        model = self.model
        moments = np.vstack(
            [np.ones_like(model.curvature), model.curvature, model.residuals]
        ).T.astype(float, order="C")
        scores, taken = propose(
            self.coding,
            np.array(list(map(self._rows, parents))),
            moments,
            model.ridge,
            self.least_rows,
        )
        prices = np.array([_price(parent) + _CONDITION_PRICE for parent in parents])[:, None, None]
        net = np.where(scores > 0, scores - prices, -np.inf)

        singles = np.argsort(-net[0], axis=None)[: _SHORTLIST // 3]
        candidates = []
        for place in dict.fromkeys([*singles, *np.argsort(-net, axis=None)[:_SHORTLIST]]):
            parent, column, side = np.unravel_index(place, net.shape)
            if scores[parent, column, side] > 0:
                codes = taken[parent, column, side].nonzero()[0]
                candidates.append(_joined(parents[parent], self._condition(int(column), codes)))
        return [pattern for pattern in dict.fromkeys(candidates) if pattern not in self.patterns]

    def _condition(self, column: int, codes: Array) -> Condition:
        meaning = self.meanings[column]
        if self.coding.ordered[column]:
            return Condition(column, meaning[codes[0]], meaning[codes[-1] + 1])
        return Condition(column, levels=tuple(sorted(meaning[code] for code in codes)))

    def _add(self) -> float:
        """Add the best pattern and return its gain, or return 0 if none gains."""
        candidates = self._candidates()
        if not candidates:
            return 0
        rows = np.array(list(map(self._rows, candidates)), np.float32)
        gains = self.model.gains(rows) - list(map(_price, candidates))
        gains[self.model.repeats(rows)] = 0
        best, *others = np.argsort(-gains)
        if gains[best] < 1e-2:
            return 0
        self.leads = [candidates[at] for at in others[:8]]
        self.patterns.append(candidates[best])
        self.model.design = np.vstack([self.model.design, rows[best]])
        self.model.weights = np.vstack([self.model.weights, np.zeros_like(self.model.weights[0])])
        self.model.improve(2)
        return float(gains[best])

    def _drop(self, at: int) -> None:
        del self.patterns[at]
        self.model.design = np.delete(self.model.design, at + 1, axis=0)
        self.model.weights = np.delete(self.model.weights, at + 1, axis=0)
        self.model.improve(2)

    def _refine(self) -> None:
        """Move each threshold to where the loss is lowest, with the weights held."""
        model = self.model
        margins = model.margins(model.design)
        for at, weight in enumerate(model.weights[1:, :, None].astype(np.float32)):
            margins -= weight * model.design[at + 1]
            change = losses(margins + weight, model.targets) - losses(margins, model.targets)
            for place in range(len(self.patterns[at])):
                moved = self._moved(self.patterns[at], place, change)
                self.patterns[at] = self.patterns[at] if moved in self.patterns else moved
            model.design[at + 1] = self._rows(self.patterns[at])
            margins += weight * model.design[at + 1]
        model.improve(2)

    def _moved(self, pattern: Pattern, place: int, change: Array) -> Pattern:
        condition, others = pattern[place], pattern[:place] + pattern[place + 1 :]
        cuts = self.meanings[condition.column]
        if condition.levels is not None or math.isinf(condition.low) == math.isinf(condition.high):
            return pattern
        by_code = np.bincount(
            self.coding.codes[:, condition.column], change * self._rows(others), UNUSED
        )
        below = by_code[: len(cuts) - 2].cumsum()
        side, lower_is_better = ("high", below) if math.isinf(condition.low) else ("low", -below)
        if (
            lower_is_better.min()
            > lower_is_better[cuts.index(getattr(condition, side)) - 1] - _LEAST_SAVING
        ):
            return pattern
        return _joined(others, replace(condition, **{side: cuts[1 + lower_is_better.argmin()]}))
