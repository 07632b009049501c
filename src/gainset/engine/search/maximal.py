"""Keeps the itemsets that lie in no other."""

import numpy as np

from gainset.engine.rows.postings import Postings
from gainset.engine.rows.scoring import all_hold, begin_holders
from gainset.engine.runtime.batches import Batch, join
from gainset.engine.runtime.jit import kernel
from gainset.engine.search.collectors import Everything
from gainset.model.arrays import Array
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged


class Maximal(Everything):
    """`limit` is on the itemsets that qualify, of which the maximal ones are the answer."""

    def result(self) -> Batch:
        found = self.gathered()
        lengths, item_count = found.itemsets.lengths, int(found.itemsets.flat.max(initial=0)) + 1
        kept, budget = [found.head(0)], Budget(task="Sifting")
        for length in np.unique(lengths)[::-1]:
            budget.report(float((lengths > length).mean()))
            alike, longer = found.take(np.flatnonzero(lengths == length)), join(list(kept))
            holders, is_held = (
                Postings.of(longer.itemsets, item_count).rows,
                np.empty(alike.size, bool),
            )
            _find_held(alike.itemsets, holders, np.empty(length, np.int64), is_held)
            kept.append(alike.take(np.flatnonzero(~is_held)))
        maximal = join(kept)
        return maximal.take(self.ranking.order(maximal))


@kernel
def _find_held(itemsets: Ragged, holders: Ragged, cursors: Array, out: Array) -> None:
    for itemset in range(len(out)):
        items = itemsets.flat[itemsets.starts[itemset] : itemsets.starts[itemset + 1]]
        at, stop = begin_holders(items, holders, cursors)
        while at < stop and not all_hold(items, holders, cursors, holders.flat[at]):
            at += 1
        out[itemset] = at < stop
