"""The items that are in every transaction of an itemset."""

import numpy as np

from gainset.engine.rows.postings import Part
from gainset.engine.rows.scoring import all_hold, begin_holders
from gainset.engine.runtime.jit import kernel
from gainset.model.arrays import Array, starts_from
from gainset.model.ragged import Ragged


def common_items(part: Part, itemsets: Ragged) -> tuple[Array, Ragged]:
    """Whether each itemset occurs; and the items that all its rows here have, its own included."""
    room = np.zeros(itemsets.size, np.int64)
    cursors, marks = (
        np.empty(itemsets.lengths.max(initial=0), np.int64),
        np.full(part.item_count, -1),
    )
    common, holders = Ragged(starts_from(room), np.empty(0, np.int32)), part.postings.rows
    _intersect(itemsets, part.rows.items, holders, cursors, marks, common, room)
    common = Ragged(starts_from(room), np.empty(room.sum(), np.int32))
    _intersect(itemsets, part.rows.items, holders, cursors, marks, common, room)
    return room > 0, common.keep(
        np.arange(len(common.flat)) < common.spread(common.starts[:-1] + room)
    )


@kernel
def _intersect(
    itemsets: Ragged,
    rows: Ragged,
    holders: Ragged,
    cursors: Array,
    marks: Array,
    out: Ragged,
    sizes: Array,
) -> None:
    """Where `out` has no room, only the size of the first row is told: that is the room needed."""
    for itemset in range(len(sizes)):
        items = itemsets.flat[itemsets.starts[itemset] : itemsets.starts[itemset + 1]]
        common, size = out.flat[out.starts[itemset] : out.starts[itemset + 1]], 0
        start, stop = begin_holders(items, holders, cursors)
        for row in holders.flat[start:stop]:
            if not all_hold(items, holders, cursors, row):
                continue
            own = rows.flat[rows.starts[row] : rows.starts[row + 1]]
            if not size:
                size = len(own)
                for at in range(len(common)):
                    common[at] = own[at]
            if not len(common) or size == len(items):
                break
            for item in own:
                marks[item] = row
            kept = 0
            for at in range(size):
                common[kept] = common[at]
                kept += marks[common[at]] == row
            size = kept
        sizes[itemset] = size
