"""Who buys given itemsets, and how much of their utility is one buyer's."""

from typing import NamedTuple, cast

import numpy as np

from gainset.engine.rows.postings import Part, Postings
from gainset.engine.rows.scoring import all_hold, begin_holders
from gainset.engine.runtime.jit import kernel
from gainset.model.arrays import Array
from gainset.model.ragged import Ragged


class Purchases(NamedTuple):
    """An entry for each itemset and known buyer of it, in one part of the data."""

    itemsets: Array
    buyers: Array
    utilities: Array


def purchases(part: Part, itemsets: Ragged, room: int) -> Purchases:
    """`room` is at least the sum of the itemsets' supports."""
    buyers = cast(Array, part.rows.buyers)
    out = Purchases._make(np.empty((3, room), np.int64))
    cursors = np.empty(itemsets.lengths.max(initial=0), np.int64)
    places = np.full(buyers.max(initial=-1) + 1, -1)
    count = _list_purchases(itemsets, part.postings, part.rows.values, buyers, cursors, places, out)
    return Purchases._make(array[:count].copy() for array in out)


@kernel
def _list_purchases(
    itemsets: Ragged,
    postings: Postings,
    values: Array,
    buyers: Array,
    cursors: Array,
    places: Array,
    out: Purchases,
) -> int:
    count = 0
    for itemset in range(len(itemsets.starts) - 1):
        items, first = itemsets.flat[itemsets.starts[itemset] : itemsets.starts[itemset + 1]], count
        start, stop = begin_holders(items, postings.rows, cursors)
        for row in postings.rows.flat[start:stop]:
            buyer = buyers[row]
            if buyer < 0 or not all_hold(items, postings.rows, cursors, row):
                continue
            if places[buyer] < first:
                out.itemsets[count], out.buyers[count], out.utilities[count] = itemset, buyer, 0
                places[buyer] = count
                count += 1
            for place in range(len(items)):
                out.utilities[places[buyer]] += values[postings.entries[cursors[place]]]
    return count
