"""The Pareto frontier of low-cost itemsets: those that no other itemset beats.

One itemset beats another if it is as good in both average outcome and average cost, and better in
one of them.
"""

import numpy as np

from gainset.engine.objectives.cost import merits
from gainset.engine.objectives.cost_bounds import CostThreshold
from gainset.engine.runtime.batches import COST, LARGEST_BATCH, SUPPORT, UTILITY, Batch, Pile
from gainset.engine.search.objective import Ranking

_SMALLEST_BATCH = 256


class Frontier:
    """A `Collector`. It drops the beaten itemsets whenever those that it stores have doubled."""

    def __init__(self, limit: int, ranking: Ranking) -> None:
        self.limit = limit
        self.ranking = ranking
        self.threshold: CostThreshold = ranking.first_threshold()
        self.batch_size = _SMALLEST_BATCH
        self.count = 0
        self.full = False
        self._pile = Pile(ranking.no_itemsets())

    def add(self, batch: Batch) -> None:
        self._pile.add(batch)
        if self._pile.size > 2 * self.count:
            self.gathered()

    def gathered(self) -> Batch:
        frontier = _unbeaten(self._pile.batch)
        self._pile = Pile(frontier)
        self.count = frontier.size
        self.full |= frontier.size > self.limit
        self.batch_size = min(max(frontier.size, _SMALLEST_BATCH), LARGEST_BATCH)
        if frontier.size:
            self._raise_threshold(frontier)
        return frontier

    def result(self, threads: int = 1) -> Batch:
        frontier = self.gathered().head(self.limit)
        return frontier.take(self.ranking.order(frontier, threads=threads), threads)

    def _raise_threshold(self, frontier: Batch) -> None:
        """Give the searches the frontier's distinct points, in ascending order."""
        averages = frontier.scores[:, [UTILITY, COST]] / frontier.scores[:, [SUPPORT]]
        outcomes, costs = np.unique(averages, axis=0).T
        self.threshold = self.threshold._replace(outcomes=outcomes.copy(), costs=costs.copy())


def _unbeaten(batch: Batch) -> Batch:
    """The itemsets that no other in the batch beats.

    By falling outcome and then rising cost, those are the ones that are cheaper than all before
    them, and their equals. Of the (outcome, cost) pairs (9, 5), (7, 6), (6, 2) and (6, 2), only
    the second is beaten.
    """
    outcomes = merits(batch.scores[:, UTILITY], batch.scores[:, SUPPORT])
    costs = merits(batch.scores[:, COST], batch.scores[:, SUPPORT])
    rows = np.lexsort((costs, -outcomes))
    outcomes = outcomes[rows]
    costs = costs[rows]

    cheapest_so_far = np.minimum.accumulate(costs)
    is_new_low = np.diff(cheapest_so_far, prepend=np.inf) < 0
    latest_low = np.maximum.accumulate(np.where(is_new_low, np.arange(len(rows)), 0))
    equals_latest_low = (outcomes == outcomes[latest_low]) & (costs == costs[latest_low])
    return batch.take(rows[equals_latest_low])
