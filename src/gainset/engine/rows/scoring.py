"""Scores given itemsets on any transactions. An item numbered -1 is in no transaction.

The rows that hold an itemset are found by going through those of its rarest item, while a cursor
for each item moves along that item's ascending rows. Dense data is left to `blocks`.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from gainset.engine.rows.blocks import ROWS_FOR_A_LOOKUP, score_in_blocks
from gainset.engine.rows.postings import Part, Postings
from gainset.engine.runtime.jit import kernel, step, unsigned
from gainset.engine.runtime.scheduler import in_turns
from gainset.model.arrays import Counts, ItemIds, Positions, Units
from gainset.model.ragged import Ragged

_FEWEST_ENTRIES_FOR_BLOCKS = 16
_SHORTEST_LEAP = 8  # Nearer than this, stepping beats halving.


class Scores(NamedTuple):
    """Totals for each itemset, over the transactions that hold it."""

    utility: Units
    support: Counts
    largest: Units  # Its utility in its best transaction, or 0 if that is less.
    smallest: Units  # Its utility in its worst transaction, or 0 if that is more.
    by_entry: Units  # For each item of each itemset: that item's part of the utility.

    @property
    def extreme(self) -> Units:
        """The utility in the one transaction that goes furthest in the direction of the whole."""
        return np.where(self.utility < 0, self.smallest, self.largest)

    def combined(self, other: "Scores") -> "Scores":
        """The scores on two parts of the data together."""
        return Scores(
            utility=self.utility + other.utility,
            support=self.support + other.support,
            largest=np.maximum(self.largest, other.largest),
            smallest=np.minimum(self.smallest, other.smallest),
            by_entry=self.by_entry + other.by_entry,
        )


def score_itemsets(part: Part, itemsets: Ragged) -> Scores:
    """Score the itemsets on one part of the data, in whichever way is quicker."""
    count = itemsets.size
    if _are_dense(part, itemsets):
        return Scores(**score_in_blocks(part, itemsets)._asdict())

    scores = Scores(
        utility=np.zeros(count, np.int64),
        support=np.zeros(count, np.int64),
        largest=np.zeros(count, np.int64),
        smallest=np.zeros(count, np.int64),
        by_entry=np.zeros(len(itemsets.flat), np.int64),
    )
    job = partial(
        _score_by_lookup,
        itemsets=itemsets,
        postings=part.postings,
        values=part.rows.values,
        weights=part.rows.row_weights(),
        bases=part.rows.row_bases(),
        cursors=np.empty(itemsets.lengths.max(initial=0), np.int64),
        out=scores,
    )
    in_turns(job, count, "Scoring")
    return scores


def _are_dense(part: Part, itemsets: Ragged) -> bool:
    """Whether a pass over all rows is quicker than looking up those of each rarest item."""
    if len(itemsets.flat) < _FEWEST_ENTRIES_FOR_BLOCKS or itemsets.flat.min() < 0:
        return False
    item_supports = part.postings.supports_of(itemsets.flat)
    rarest_supports = np.minimum.reduceat(item_supports, itemsets.starts[:-1])
    lookup_work = rarest_supports @ itemsets.lengths
    block_work = len(part.rows.values) + part.rows.size * len(itemsets.flat) / ROWS_FOR_A_LOOKUP
    return bool(lookup_work > block_work)


@step
def first_at_least(ascending: Positions, place: int, stop: int, wanted: int) -> int:
    """The first index in place..stop whose number is at least `wanted`; or else `stop`.

    This is a galloping search: its leaps double and then halve, so a near answer is found soon.
    """
    leap = _SHORTEST_LEAP
    while place + leap < stop and ascending[unsigned(place + leap)] < wanted:
        place += leap
        leap *= 2
    while leap > _SHORTEST_LEAP:
        leap //= 2
        if place + leap < stop and ascending[unsigned(place + leap)] < wanted:
            place += leap
    while place < stop and ascending[unsigned(place)] < wanted:
        place += 1
    return place


@step
def begin_holders(items: ItemIds, holders: Ragged, cursors: Positions) -> tuple[int, int]:
    """Set each item's cursor to its first row. `holders` has the ascending rows of every item.

    Returns the start and stop of the rarest item's rows in `holders.flat`.
    """
    rarest_start = 0
    rarest_stop = len(holders.flat)
    for place in range(len(items)):
        if items[place] < 0:
            return 0, 0
        start = holders.starts[items[place]]
        stop = holders.starts[items[place] + 1]
        cursors[place] = start
        if stop - start <= rarest_stop - rarest_start:
            rarest_start = start
            rarest_stop = stop
    return rarest_start, rarest_stop


@step
def all_hold(items: ItemIds, holders: Ragged, cursors: Positions, row: int) -> bool:
    """Move the cursors on to this row, and say whether it has every item. Rows must ascend."""
    for place in range(len(items)):
        stop = holders.starts[items[place] + 1]
        cursor = first_at_least(holders.flat, cursors[place], stop, row)
        cursors[place] = cursor
        if cursor == stop or holders.flat[unsigned(cursor)] != row:
            return False
    return True


@kernel
def _score_by_lookup(
    itemset: int,
    work: int,
    itemsets: Ragged,
    postings: Postings,
    values: Units,
    weights: Counts,
    bases: Units,
    cursors: Positions,
    out: Scores,
) -> int:
    """Score itemsets, from this one on, until the work is spent. Returns the next."""
    while itemset < len(out.utility) and work > 0:
        first_entry = itemsets.starts[itemset]
        items = itemsets.flat[first_entry : itemsets.starts[itemset + 1]]
        start, stop = begin_holders(items, postings.rows, cursors)
        for row in postings.rows.flat[start:stop]:
            if not all_hold(items, postings.rows, cursors, row):
                continue
            utility = bases[row]
            for place in range(len(items)):
                value = values[postings.entries[cursors[place]]]
                out.by_entry[first_entry + place] += value
                utility += value
            out.utility[itemset] += utility
            out.support[itemset] += weights[row]
            out.largest[itemset] = max(out.largest[itemset], utility)
            out.smallest[itemset] = min(out.smallest[itemset], utility)
        work -= (stop - start + 1) * len(items)
        itemset += 1
    return itemset
