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
_SPAN = 3  # The points on each side of a corner that give the frontier's slope there.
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
def _lowest_mean(means: Array, count: int, least_weight: int, limit: float) -> float:
    """No rows that weigh enough have a lower mean. Once that is seen to be under `limit`, -inf.

    For any level, the rows under it, topped up to the weight at that level, bound the lowest sum.
    Halving finds the level at which this bound is tight.
    """
    low, high = math.inf, -math.inf
    for row in range(count):
        low, high = min(low, means[_MEAN, row]), max(high, means[_MEAN, row])
    bound, error = low, SLACK * max(abs(low), abs(high))
    for halving in range(_HALVINGS):
        level = (low + high) / 2 if halving else high
        weight = total = 0.0
        for row in range(count):
            under = means[_WEIGHT, row] * (means[_MEAN, row] <= level)
            weight += under
            total += under * means[_MEAN, row]
        if weight >= least_weight and total <= limit * weight:
            return -math.inf
        lowest = total + level * (least_weight - weight) - error * weight
        bound = max(bound, lowest / least_weight)
        low, high = (level, high) if weight < least_weight else (low, level)
    return bound


@step
def _lowest_excess(
    node: Arena,
    branch: Any,
    min_support: int,
    per_cost: float,
    per_outcome: float,
    limit: float,
    means: Array,
) -> float:
    """A bound on the average cost less outcome, at these rates, of anything under the branch."""
    count = signed(branch.stop) - signed(branch.start)
    for at in range(count):
        occurrence = node.occurrences[branch.start + at]
        row = node.rows[occurrence.row]
        cost = -(row.base + node.entries[occurrence.entry].value)
        outcome = row.outcome + abs(row.outcome) * SLACK
        excess = per_cost * cost * (1 - SLACK) - per_outcome * outcome
        means[_MEAN, at], means[_WEIGHT, at] = excess / row.weight, row.weight
    return _lowest_mean(means, count, min_support, limit)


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
        if limit == math.inf:
            continue
        lowest = _lowest_excess(node, branch, min_support, per_cost, per_outcome, limit, means)
        if lowest > limit + abs(limit) * SLACK:
            return False
    return not len(bar.costs) or _may_join_frontier(node, branch, min_support, bar, means)


@step
def ties_with(bar: CostBar, outcome: int, support: int) -> bool:
    """The products may wrap around, but fractions with equal floats cannot differ by that much."""
    is_near = bar.support > 0 and outcome / support == bar.outcome / bar.support
    return is_near and outcome * bar.support == bar.outcome * support


@step
def may_pass(node: Arena, branch: Any, bar: CostBar) -> bool:
    """Whether any row is better than the bar. If none is, only a short itemset can count."""
    for at in range(signed(branch.start), signed(branch.stop)):
        row = node.rows[node.occurrences[at].row]
        is_worse = is_below(row.outcome / row.weight, bar.average)
        if not (is_worse or ties_with(bar, row.outcome, row.weight)):
            return True
    return False


@step
def _may_join_frontier(
    node: Arena, branch: Any, min_support: int, bar: CostBar, means: Array
) -> bool:
    """An itemset whose outcome is above that of one point must cost no more than the next.

    The same rows must be both cheap enough and good enough, so any mix of the two bounds holds.
    Each mix is a line that rules out all such corners beyond it.
    """
    outcomes, costs, last = bar.outcomes, bar.costs, len(bar.costs) - 1
    cheapest = _lowest_excess(node, branch, min_support, 1.0, 0.0, costs[0], means)
    if cheapest <= costs[0] * (1 + SLACK):
        return True
    best = -_lowest_excess(node, branch, min_support, 0.0, 1.0, -math.inf, means)
    if not (is_below(best, outcomes[last]) or _at_most_equals(node, branch, outcomes[last])):
        return True
    rate, lowest = 0.0, cheapest
    for point in range(1, last + 1):
        outcome, cost = outcomes[point - 1], costs[point]
        if is_below(best, outcome):
            return False
        if is_below(cost, cheapest) or _is_beyond(cost, rate * outcome, lowest):
            continue
        before, after = max(point - _SPAN, 0), min(point + _SPAN - 1, last)
        rise = outcomes[after] - outcomes[before]
        rate = (costs[after] - costs[before]) / rise if rise > 0 else 0.0
        lowest = _lowest_excess(node, branch, min_support, 1.0, rate, cost - rate * outcome, means)
        if not _is_beyond(cost, rate * outcome, lowest):
            return True
    return False


@step
def is_below(one: float, other: float) -> bool:
    return one < other - abs(other) * SLACK


@step
def _is_beyond(cost: float, worth: float, lowest: float) -> bool:
    return cost - worth + (cost + abs(worth)) * SLACK < lowest


@step
def _at_most_equals(node: Arena, branch: Any, outcome: float) -> bool:
    """To equal the best outcome is not to pass it. Small whole numbers are exact as floats."""
    for at in range(signed(branch.start), signed(branch.stop)):
        row = node.rows[node.occurrences[at].row]
        if row.outcome / row.weight > outcome:
            return False
    return abs(outcome) < _EXACTLY_WHOLE and outcome == math.floor(outcome)
