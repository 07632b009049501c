"""Grows a model: each round adds the patterns with the largest Newton gain on its residuals."""

import math
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gainset.engine.supervised.residuals import UNUSED, Coding, propose
from gainset.learn.patterns.cases import Cases
from gainset.learn.patterns.features import Condition, Feature, Pattern
from gainset.learn.patterns.logistic import Logistic, losses
from gainset.model.arrays import TINY, Array
from gainset.model.progress import Budget

_SHORTLIST = 60  # The candidates of a round whose gain is computed in full.
_MOST_PARENTS = 16  # Of a round. The others wait their turn.
_LEAST_GAIN, _SURE_WORTH = 0.01, 5.0  # To be added; and never to give way to a better one.
# In gain, for each condition after the first, as longer patterns overfit more: with two classes,
# and with more, which are told apart by combinations.
_CONDITION_PRICES = (7.0, 3.0)
_LEVEL_PRICE = 0.5  # For each level after the first in a condition.
_LEAST_SAVING = 1.0  # In log loss, for a threshold to move.
_ROUNDS_BETWEEN_REFINING, _PATTERNS_FOR_ONE_MORE = 3, 5
_NEEDLESS = 0.1  # Of a pattern's worth: what is left of it with no ridge.
_NEAR_MISSES, _SPARE_ROUNDS = 8, 3


class Fit(NamedTuple):
    patterns: list[Pattern]
    weights: Array


def _joined(parent: Pattern, new: Condition) -> Pattern:
    """The new condition takes the place of one that it makes needless."""

    def bounds(condition: Condition) -> tuple[int, bool, bool]:
        return condition.column, condition.low > -math.inf, condition.high < math.inf

    return tuple(sorted([*(old for old in parent if bounds(old) != bounds(new)), new], key=bounds))


def _roundest(below: float, above: float) -> float:
    """A number with few digits that lies above the one and not above the other."""
    first = -math.floor(math.log10(min(above - below, sys.float_info.max))) - 2
    for digits in range(first, first + 4):
        for cut in (round(above, digits), round((below + above) / 2, digits)):
            if below < cut <= above:
                return cut
    return above


class Growth:
    """One run of adding, dropping and refining, on one training set."""

    def __init__(self, cases: Cases, ridge: float, longest: int) -> None:
        self.features, self.longest = cases.features, longest
        self.least_rows = min(max(int(cases.masses.sum()) // 100, 1), 20)
        # A numeric code c stands for cuts[c] <= value < cuts[c + 1]; any other, for a level.
        self.meanings, codes = zip(*map(self._code, self.features), strict=True)
        ordered = np.array([feature.levels is None for feature in self.features])
        self.coding = Coding(
            np.column_stack(codes).astype(np.uint8),
            np.array(list(map(len, self.meanings))) - ordered,
            ordered,
        )
        self.step_price = _CONDITION_PRICES[len(cases.targets) > 1]
        self.holds: dict[Condition, Array] = {}
        self.patterns: list[Pattern] = []
        self.leads: list[Pattern] = []
        self.tried: dict[Pattern, int] = {}  # The last round in which each was a parent.
        self.model = Logistic(cases.targets, cases.masses, ridge)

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

    def path(self, most: int, budget: Budget) -> Iterator[Fit]:
        """The model after each round, until it has had `most` patterns for a few rounds."""
        spare = _SPARE_ROUNDS
        for number in range(1, 2 * most + _SPARE_ROUNDS):
            size = len(self.patterns)
            gains = self._add(number, min(size // _PATTERNS_FOR_ONE_MORE + 1, max(most - size, 1)))
            # A pattern that was just added stays, or it would be added and dropped for ever.
            for gain in gains:
                worths = (self.model.worths() - list(map(self._price, self.patterns)))[
                    : -len(gains)
                ]
                if not len(worths) or (
                    len(self.patterns) <= most and worths.min() >= min(gain / 2, _SURE_WORTH)
                ):
                    break
                self._drop(int(worths.argmin()))
            self._drop_needless_parts()
            if not gains or number % _ROUNDS_BETWEEN_REFINING == 0:
                self._refine()
            yield Fit(list(self.patterns), self.model.weights)
            spare -= not gains or len(self.patterns) == most
            if not spare or budget.spent:
                return

    def _price(self, pattern: Pattern) -> float:
        levels = sum(len(condition.levels) - 1 for condition in pattern if condition.levels)
        return self.step_price * (len(pattern) - 1) + _LEVEL_PRICE * levels

    def _rows(self, pattern: Pattern) -> Array:
        rows = np.ones(len(self.coding.codes), bool)
        for condition in pattern:
            if condition not in self.holds:
                self.holds[condition] = condition.holds(self.features)
            rows &= self.holds[condition]
        return rows

    def _parents(self, number: int) -> list[Pattern]:
        """Patterns, their parts, and recent near misses: those that have waited longest."""
        known = [*self.leads, *self.patterns[::-1]]
        parts = [own[:at] + own[at + 1 :] for own in known for at in range(len(own))]
        every = [own for own in dict.fromkeys([*known, *parts]) if 0 < len(own) < self.longest]
        chosen = sorted(every, key=lambda parent: self.tried.get(parent, 0))[:_MOST_PARENTS]
        self.tried |= dict.fromkeys(chosen, number)
        return [(), *chosen]

    def _candidates(self, parents: list[Pattern]) -> list[Pattern]:
        """Each is a parent with one condition more."""
        model = self.model
        moments = np.vstack([model.masses, model.curvature, model.residuals]).T.astype(
            float, order="C"
        )
        scores, taken = propose(
            self.coding,
            np.array(list(map(self._rows, parents))),
            moments,
            model.ridge,
            self.least_rows,
        )
        prices = np.array([self._price(parent) + self.step_price for parent in parents])[
            :, None, None
        ]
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

    def _add(self, number: int, count: int) -> list[float]:
        """Add up to so many patterns, and return their gains."""
        if not (candidates := self._candidates(self._parents(number))):
            return []
        rows, model = np.array(list(map(self._rows, candidates)), np.float32), self.model
        chosen = dict(
            model.best_of(rows, np.array(list(map(self._price, candidates))) + _LEAST_GAIN, count)
        )
        self.leads = [own for at, own in enumerate(candidates) if at not in chosen][:_NEAR_MISSES]
        self.patterns += [candidates[at] for at in chosen]
        model.design = np.vstack([model.design, rows[list(chosen)]])
        model.weights = np.pad(model.weights, [(0, len(chosen)), (0, 0)])
        model.improve(3)
        return list(chosen.values())

    def _drop_needless_parts(self) -> None:
        """A step on the way to a longer pattern goes, once that says it all."""
        parts = {own[:at] + own[at + 1 :] for own in self.patterns for at in range(len(own))}
        shares = self.model.own_worths() / np.maximum(self.model.worths(), TINY)
        shares = np.where([own in parts for own in self.patterns], shares, np.inf)
        if shares.min(initial=np.inf) < _NEEDLESS:
            self._drop(int(shares.argmin()))

    def _drop(self, at: int) -> None:
        del self.patterns[at]
        self.model.design = np.delete(self.model.design, at + 1, axis=0)
        self.model.weights = np.delete(self.model.weights, at + 1, axis=0)
        self.model.improve(1)

    def _refine(self) -> None:
        """Move each threshold to where the loss is lowest, with the weights held."""
        model = self.model
        margins = model.margins()
        for at, weight in enumerate(model.weights[1:, :, None].astype(np.float32)):
            margins -= weight * model.design[at + 1]
            change = (
                losses(margins + weight, model.targets) - losses(margins, model.targets)
            ) * model.masses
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
