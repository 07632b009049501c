"""Whether two sides differ in an itemset by more than chance explains."""

import math

import numpy as np
from scipy import special

from gainset.engine.search.constraints import Constraints
from gainset.execution.plan import scores_of
from gainset.mining.datasets import Dataset
from gainset.model.arrays import TINY, Array
from gainset.model.ragged import Ragged

_LEVEL = 0.05 / 4  # For two directions, and two tests in each.


class DifferenceTest:
    """Chance does not explain a difference if the orders, or their values, differ too much."""

    def __init__(self, more: Dataset, less: Dataset, constraints: Constraints) -> None:
        self.sides, self.constraints = (more, less), constraints
        self.sizes = np.array([[side.totals.transactions] for side in self.sides])
        self.share = more.totals.transactions / self.sizes.sum()
        self.items = np.count_nonzero(more.chance.supports + less.chance.supports)
        # Neither test can pass with fewer, even if they are all on one side.
        level = self._levels(np.array([constraints.min_length]))[0]
        self.fewest = int(
            min(
                math.log(level) / math.log(self.share), special.ndtri(level) ** 2 * (1 - self.share)
            )
        )

    def _levels(self, lengths: Array) -> Array:
        """Shared among the itemsets of that length that could have been chosen."""
        free = np.maximum(lengths - len(self.constraints.target), 1)
        choices = special.comb(self.items, np.minimum(free, self.items // 2))
        return np.asarray(np.maximum(_LEVEL / choices, TINY))

    def passes(self, itemsets: Ragged) -> Array:
        scores = [scores_of(side.rows, itemsets, with_squares=True) for side in self.sides]
        support, others = (own.support for own in scores)
        by_orders = special.bdtrc(support - 1, support + others, self.share)
        sums, squares = (
            np.array([getattr(own, name) for own in scores], float)
            for name in ("utility", "squares")
        )
        means, everyone = sums / self.sizes, self.sizes.sum()
        # The larger of two estimates, as either can be too small for a rare itemset.
        apart = ((squares / self.sizes - means**2) / self.sizes).sum(axis=0)
        pooled = (squares.sum(axis=0) / everyone - (sums.sum(axis=0) / everyone) ** 2) * (
            1 / self.sizes
        ).sum()
        by_value = special.ndtr(
            (means[1] - means[0]) / np.sqrt(np.maximum(np.maximum(apart, pooled), TINY))
        )
        is_enough = support >= max(self.constraints.min_support, self.fewest)
        return np.asarray(
            is_enough & (np.minimum(by_orders, by_value) <= self._levels(itemsets.lengths))
        )
