"""Scores given itemsets on any transactions."""

from typing import NamedTuple

import numpy as np

from gainset.engine.jit import kernel
from gainset.engine.ragged import Postings
from gainset.engine.scheduler import TURN
from gainset.model.arrays import Array
from gainset.model.progress import Budget

_SEEN = np.dtype([("itemset", "i8"), ("held", "i8"), ("utility", "i8")])


class Scores(NamedTuple):
    utility: Array
    support: Array
    reach: Array  # The transactions that hold any of the items.
    largest: Array  # The utility in the best transaction.
    by_entry: Array  # Each item's part of the utility.


def score_itemsets(
    starts: Array, items: Array, postings: Postings, values: Array, rows: int
) -> Scores:
    """An item numbered -1 is in no transaction."""
    count, budget = len(starts) - 1, Budget(task="Scoring")
    scores = Scores(
        *(np.zeros(size, np.int64) for size in (count, count, count, count, len(items)))
    )
    seen, done = np.full(rows, -1, _SEEN), 0
    while done < count:
        done = _score(starts, items, postings, values, seen, scores, done)
        budget.report(done / count)
    return scores


@kernel
def _score(
    starts: Array,
    items: Array,
    postings: Postings,
    values: Array,
    seen: Array,
    out: Scores,
    itemset: int,
) -> int:
    work = 0
    while itemset < len(starts) - 1 and work < TURN:
        length = starts[itemset + 1] - starts[itemset]
        for item in items[starts[itemset] : starts[itemset + 1]]:
            for at in range(postings.starts[max(item, 0)], postings.starts[item + 1]):
                row = seen[postings.rows[at]]
                if row.itemset != itemset:
                    row.itemset, row.held, row.utility = itemset, 0, 0
                    out.reach[itemset] += 1
                row.held += 1
                row.utility += values[postings.entries[at]]
                if row.held == length:
                    out.utility[itemset] += row.utility
                    out.support[itemset] += 1
                    out.largest[itemset] = max(out.largest[itemset], row.utility)
                work += 1
        for entry in range(starts[itemset], starts[itemset + 1]):
            for at in range(
                postings.starts[max(items[entry], 0)], postings.starts[items[entry] + 1]
            ):
                if seen[postings.rows[at]].held == length:
                    out.by_entry[entry] += values[postings.entries[at]]
        itemset += 1
    return itemset
