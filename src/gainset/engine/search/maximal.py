"""Keeps the maximal itemsets: those that lie in no other itemset that qualifies."""

import numpy as np

from gainset.engine.rows.postings import Postings
from gainset.engine.rows.scoring import all_hold, begin_holders
from gainset.engine.runtime.batches import Batch, join
from gainset.engine.runtime.jit import kernel
from gainset.engine.search.collectors import Everything
from gainset.model.arrays import Mask, Positions
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged


class Maximal(Everything):
    """A collector. Its `limit` is on the itemsets that qualify, and not on the maximal ones."""

    def result(self, threads: int = 1) -> Batch:
        """Go from the longest itemsets down, and keep each that lies in none kept so far."""
        candidates = self.gathered()
        lengths = candidates.itemsets.lengths
        item_count = int(candidates.itemsets.flat.max(initial=0)) + 1
        budget = Budget(task="Sifting")
        maximal = candidates.head(0)
        for length in reversed(np.unique(lengths)):
            budget.report(float((lengths > length).mean()))
            level = candidates.take(np.flatnonzero(lengths == length))
            # The longer itemsets are looked up as if they were transactions.
            supersets = Postings.of(maximal.itemsets, item_count).rows
            has_superset = np.empty(level.size, bool)
            cursors = np.empty(length, np.int64)
            _mark_contained(level.itemsets, supersets, cursors, out=has_superset)
            maximal = join([maximal, level.take(np.flatnonzero(~has_superset))])
        return maximal.take(self.ranking.order(maximal, threads=threads), threads)


@kernel
def _mark_contained(itemsets: Ragged, holders: Ragged, cursors: Positions, out: Mask) -> None:
    """Mark each itemset that some row holds. `holders` has the ascending rows of each item."""
    for itemset in range(len(out)):
        items = itemsets.flat[itemsets.starts[itemset] : itemsets.starts[itemset + 1]]
        start, stop = begin_holders(items, holders, cursors)
        out[itemset] = False
        for row in holders.flat[start:stop]:
            if all_hold(items, holders, cursors, row):
                out[itemset] = True
                break
