"""Whether anything under a branch can be cheap enough, and good enough.

An itemset under a branch lies in some of the branch's rows, of at least the minimum support, and
costs no less in each. So its average is no lower than that of the cheapest such rows.
"""

import math
from typing import Any, NamedTuple

from gainset.engine.runtime.jit import signed, step
from gainset.engine.search.structures import Arena
from gainset.model.arrays import Array

_MEAN, _WEIGHT = range(2)
_HALVINGS = 8
SLACK = 1e-9  # Far above float error, so that rounding can keep a branch but never lose one.


class CostBar(NamedTuple):
    """The last place that still counts: by average outcome, or by outcome per cost."""

    average: float
    per_cost: float = 0.0
    # That place exactly, for ties of the average. The support is zero until it is known.
    outcome: int = 0
    support: int = 0
    length: int = 0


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
def is_promising(
    node: Arena, branch: Any, min_support: int, max_cost: float, bar: CostBar, means: Array
) -> bool:
    """Test in turn: cost against its limit, outcome against its own, and one against the other."""
    tests = (
        (1.0, 0.0, max_cost),
        (0.0, 1.0, -bar.average),
        (bar.per_cost * (1 - SLACK), 1.0, 0.0 if bar.per_cost else math.inf),
    )
    count = signed(branch.stop) - signed(branch.start)
    for per_cost, per_outcome, limit in tests:
        if limit == math.inf:
            continue
        total = 0.0
        for at in range(count):
            occurrence = node.occurrences[branch.start + at]
            row = node.rows[occurrence.row]
            cost = -(row.base + node.entries[occurrence.entry].value)
            excess = (
                per_cost * cost
                - per_outcome * row.outcome
                - (limit + abs(limit) * SLACK) * row.weight
            )
            means[_MEAN, at], means[_WEIGHT, at] = excess / row.weight, row.weight
            total += excess
        if total > 0 and not _may_average_at_most_zero(means, count, min_support):
            return False
    return True
