"""What keeps low-cost itemsets: the best k, or the frontier. Both compare fractions exactly."""

from collections.abc import Callable

import numpy as np

from gainset.engine.batches import COST, SUPPORT, UTILITY, Batch, empty_batch, join
from gainset.engine.collectors import LARGEST_BATCH
from gainset.engine.cost.bounds import Merit
from gainset.model.arrays import Array

_FEWEST_TO_SIFT = 512


def merits(numerators: Array, denominators: Array) -> Array:
    """Numbers that order as the fractions do. Over zero they are infinite, and 0/0 is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        quotients: Array = np.nan_to_num(
            numerators / denominators, copy=False, posinf=np.inf, neginf=-np.inf
        )
    largest = int(denominators.max(initial=0))
    if largest * max(int(numerators.max(initial=0)), -int(numerators.min(initial=0))) < 2**51:
        return quotients
    # Floats might tie where the fractions differ. These integers cannot.
    finite = numerators.astype(object) * largest**2 // np.maximum(denominators, 1).astype(object)
    return np.unique(np.where(denominators > 0, finite, quotients), return_inverse=True)[1]


def by_average(found: Batch) -> Array:
    return merits(found.scores[:, UTILITY], found.scores[:, SUPPORT])


def by_ratio(found: Batch) -> Array:
    return merits(found.scores[:, UTILITY], found.scores[:, COST])


class _Sifting:
    """Gathers batches, and sifts them whenever they have doubled."""

    def __init__(self) -> None:
        self.bar = Merit()
        self.batch_size = 1024
        self.count = 0
        self.full = False
        self._parts = [empty_batch(scores=3)]

    def add(self, batch: Batch) -> None:
        self._parts.append(batch)
        if sum(part.size for part in self._parts) > 2 * self.count + _FEWEST_TO_SIFT:
            self.result()

    def result(self) -> Batch:
        kept = self._sift(join(self._parts))
        self._parts, self.count = [kept], kept.size
        self.batch_size = min(max(kept.size, 1024), LARGEST_BATCH)
        return kept

    def _sift(self, found: Batch) -> Batch:
        raise NotImplementedError


class BestByMerit(_Sifting):
    def __init__(self, k: int, merit: Callable[[Batch], Array]) -> None:
        super().__init__()
        self._k, self._merit = k, merit

    def _sift(self, found: Batch) -> Batch:
        best = found.take(found.order(self._merit(found))[: self._k])
        if best.size == self._k:
            outcome, support, cost = best.scores[-1].tolist()
            if self._merit is by_average:
                self.bar = Merit(outcome, support, len(best.itemset(self._k - 1)))
            elif outcome > 0:
                self.bar = Merit(per_cost=outcome / cost if cost else 2.0**63)
        return best


class Frontier(_Sifting):
    """The itemsets that no other beats: none is as good on both averages and better on one."""

    def __init__(self, limit: int) -> None:
        super().__init__()
        self._limit = limit

    def _sift(self, found: Batch) -> Batch:
        outcomes, costs = by_average(found), merits(found.scores[:, COST], found.scores[:, SUPPORT])
        rows = np.lexsort((costs, -outcomes))
        outcomes, costs = outcomes[rows], costs[rows]
        records = np.diff(np.minimum.accumulate(costs), prepend=np.inf) < 0
        # A row stands if it is the latest record, or its equal.
        leader = np.maximum.accumulate(np.where(records, np.arange(len(rows)), 0))
        kept = rows[(outcomes == outcomes[leader]) & (costs == costs[leader])]
        self.full |= len(kept) > self._limit
        return found.take(kept[: self._limit])
