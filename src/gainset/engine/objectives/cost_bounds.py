"""Whether anything under a branch can be cheap enough, and good enough.

An itemset under a branch lies in some of the branch's rows, of at least the minimum support, and
costs no less in each. So its average is no lower than that of the cheapest such rows.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from gainset.engine.runtime.jit import signed, step
from gainset.engine.search.structures import Arena
from gainset.model.arrays import Array

_MEAN, _WEIGHT = range(2)
_HALVINGS = 8
_MIXES = (0.5, 2.0)
_EXACTLY_WHOLE = 2.0**22  # Times any support, it is still exact.
SLACK = 1e-9  # Far above float error, so that rounding can keep a branch but never lose one.


class CostBar(NamedTuple):
    """The last place that still counts: by average outcome, or by outcome per cost."""

    average: float
    per_cost: float = 0.0
    # That place exactly, for ties of the average. The support is zero until it is known.
    outcome: int = 0
    support: int = 0
    length: int = 0
    # The frontier so far: its average outcomes, and the costs of those, both ascending.
    outcomes: Array = np.empty(0)
    costs: Array = np.empty(0)


@step
def _may_average_at_most_zero(means: Array, count: int, least_weight: int) -> bool:
    """Whether rows that weigh enough can have a mean of zero or less.

    For any level, the rows under it, topped up to the weight at that level, bound the lowest sum.
    Halving finds the level at which this bound is tight, and mostly decides long before.
    """
    low = high = size = 0.0
    for row in range(count):
        high = max(high, means[_MEAN, row])
        size += abs(means[_MEAN, row]) * means[_WEIGHT, row]
    level = 0.0
    for _ in range(_HALVINGS):
        weight = total = 0.0
        for row in range(count):
            under = means[_WEIGHT, row] * (means[_MEAN, row] <= level)
            weight += under
            total += under * means[_MEAN, row]
        if weight >= least_weight and total <= 0:
            return True
        if total + level * (least_weight - weight) > SLACK * size:
            return False
        low, high = (level, high) if weight < least_weight else (low, level)
        level = (low + high) / 2
    return True


@step
def _may_reach(
    node: Arena,
    branch: Any,
    min_support: int,
    per_cost: float,
    per_outcome: float,
    limit: float,
    means: Array,
) -> bool:
    """Whether enough rows can average at most `limit`, in cost less outcome at these rates."""
    count, total = signed(branch.stop) - signed(branch.start), 0.0
    for at in range(count):
        occurrence = node.occurrences[branch.start + at]
        row = node.rows[occurrence.row]
        cost = -(row.base + node.entries[occurrence.entry].value)
        excess = per_cost * cost * (1 - SLACK) - per_outcome * (
            row.outcome + abs(row.outcome) * SLACK
        )
        excess -= (limit + abs(limit) * SLACK) * row.weight
        means[_MEAN, at], means[_WEIGHT, at] = excess / row.weight, row.weight
        total += excess
    return total <= 0 or _may_average_at_most_zero(means, count, min_support)


@step
def is_promising(
    node: Arena, branch: Any, min_support: int, max_cost: float, bar: CostBar, means: Array
) -> bool:
    """Test in turn: cost against its limit, outcome against its own, and one against the other."""
    tests = (
        (1.0, 0.0, max_cost),
        (0.0, 1.0, -bar.average),
        (bar.per_cost, 1.0, 0.0 if bar.per_cost else math.inf),
    )
    for per_cost, per_outcome, limit in tests:
        if limit < math.inf and not _may_reach(
            node, branch, min_support, per_cost, per_outcome, limit, means
        ):
            return False
    return not len(bar.costs) or _may_join_frontier(node, branch, min_support, bar, means)


@step
def _may_join_frontier(
    node: Arena, branch: Any, min_support: int, bar: CostBar, means: Array
) -> bool:
    """An itemset whose outcome is above that of one point must cost no more than the next."""
    best = cheapest = math.inf
    for at in range(signed(branch.start), signed(branch.stop)):
        occurrence = node.occurrences[at]
        row = node.rows[occurrence.row]
        best = min(best, -row.outcome / row.weight)
        cheapest = min(cheapest, -(row.base + node.entries[occurrence.entry].value) / row.weight)
    for point in range(len(bar.costs) + 1):
        is_last = point == len(bar.costs)
        if point and _is_below(-best, bar.outcomes[point - 1], is_last):
            return False
        if not is_last and cheapest > bar.costs[point] * (1 + SLACK):
            continue
        if point and not _may_reach(
            node, branch, min_support, 0.0, 1.0, -bar.outcomes[point - 1], means
        ):
            return False
        if is_last or _may_reach_corner(node, branch, min_support, bar, point, means):
            return True
    return False


@step
def _is_below(outcome: float, point: float, is_last: bool) -> bool:
    """To equal the best outcome is not to pass it. Such whole numbers are exact as floats."""
    is_exact = (
        is_last and outcome == point and abs(point) < _EXACTLY_WHOLE and point == math.floor(point)
    )
    return is_exact or outcome < point - abs(point) * SLACK


@step
def _may_reach_corner(
    node: Arena, branch: Any, min_support: int, bar: CostBar, point: int, means: Array
) -> bool:
    """The same rows must be both cheap enough and good enough, so any mix of the tests holds."""
    cost = bar.costs[point]
    if not _may_reach(node, branch, min_support, 1.0, 0.0, cost, means):
        return False
    if point == 0 or bar.outcomes[point - 1] <= 0:
        return True
    for share in _MIXES:
        rate = share * cost / bar.outcomes[point - 1]
        if not _may_reach(node, branch, min_support, 1.0, rate, cost * (1 - share), means):
            return False
    return True
