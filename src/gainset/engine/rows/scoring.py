"""Scores given itemsets on any transactions. An item numbered -1 is in no transaction."""

from typing import NamedTuple

import numpy as np

from gainset.engine.rows.blocks import BLOCK, score_blocks
from gainset.engine.rows.postings import Part, Postings
from gainset.engine.runtime.jit import kernel, step, unsigned
from gainset.engine.runtime.scheduler import in_turns
from gainset.model.arrays import Array
from gainset.model.ragged import Ragged

_FEWEST_FOR_BLOCKS, _ROWS_FOR_A_LOOKUP = 16, 8
_LONGEST_STROLL = 8  # Nearer than this, stepping beats halving.


class Scores(NamedTuple):
    utility: Array
    support: Array
    largest: Array  # The utility in the best transaction.
    smallest: Array  # And in the worst.
    by_entry: Array  # Each item's part of the utility.
    squares: Array  # The sum of the squares of its utility in each transaction, if asked for.

    @property
    def extreme(self) -> Array:
        """The one transaction that goes furthest in the direction of the whole."""
        return np.where(self.utility < 0, self.smallest, self.largest)

    def combined(self, other: "Scores") -> "Scores":
        """Of two parts of the data together."""
        return Scores(
            self.utility + other.utility,
            self.support + other.support,
            np.maximum(self.largest, other.largest),
            np.minimum(self.smallest, other.smallest),
            self.by_entry + other.by_entry,
            self.squares + other.squares,
        )


def score_itemsets(part: Part, itemsets: Ragged, with_squares: bool = False) -> Scores:
    count, rows = itemsets.size, part.rows
    utility, support, largest, smallest = np.zeros((4, count), np.int64)
    by_entry = np.zeros(len(itemsets.flat), np.int64)
    scores = Scores(utility, support, largest, smallest, by_entry, np.zeros(count))
    cursors = np.empty(itemsets.lengths.max(initial=0), np.int64)
    worth = (rows.values, rows.row_weights(), rows.row_bases())
    if with_squares or not _are_dense(part, itemsets):
        in_turns(_score, count, "Scoring", itemsets, part.postings, *worth, cursors, scores)
        return scores
    used, places = np.unique(itemsets.flat), np.full(part.item_count, -1)
    places[used] = np.arange(len(used))
    tables = np.empty((2, len(used), BLOCK), np.int64), np.empty((2, BLOCK), np.int64)
    numbered = places, itemsets.holding(places[itemsets.flat])
    in_turns(
        score_blocks,
        -(-rows.size // BLOCK),
        "Scoring",
        rows.items,
        *worth,
        *numbered,
        *tables,
        scores,
    )
    return scores


def _are_dense(part: Part, itemsets: Ragged) -> bool:
    """Whether a pass over all rows is quicker than looking up those of each rarest item."""
    if len(itemsets.flat) < _FEWEST_FOR_BLOCKS or itemsets.flat.min() < 0:
        return False
    lookups = np.minimum.reduceat(part.postings.rows.lengths[itemsets.flat], itemsets.starts[:-1])
    passing = len(part.rows.values) + part.rows.size * len(itemsets.flat) / _ROWS_FOR_A_LOOKUP
    return bool(lookups @ itemsets.lengths > passing)


@step
def first_at_least(rows: Array, at: int, stop: int, row: int) -> int:
    """The first place from `at` on that has this row or a later one; or `stop`."""
    leap = _LONGEST_STROLL
    while at + leap < stop and rows[unsigned(at + leap)] < row:
        at += leap
        leap *= 2
    while leap > _LONGEST_STROLL:
        leap //= 2
        if at + leap < stop and rows[unsigned(at + leap)] < row:
            at += leap
    while at < stop and rows[unsigned(at)] < row:
        at += 1
    return at


@step
def begin_holders(items: Array, holders: Ragged, cursors: Array) -> tuple[int, int]:
    """Set a cursor for each item, and return the places of the rarest one's rows."""
    start, stop = 0, len(holders.flat)
    for place in range(len(items)):
        if items[place] < 0:
            return 0, 0
        first, end = holders.starts[items[place]], holders.starts[items[place] + 1]
        cursors[place] = first
        if end - first <= stop - start:
            start, stop = first, end
    return start, stop


@step
def all_hold(items: Array, holders: Ragged, cursors: Array, row: int) -> bool:
    """Move the cursors on to this row, and say whether it has every item."""
    for place in range(len(items)):
        stop = holders.starts[items[place] + 1]
        at = cursors[place] = first_at_least(holders.flat, cursors[place], stop, row)
        if at == stop or holders.flat[unsigned(at)] != row:
            return False
    return True


@kernel
def _score(
    itemset: int,
    work: int,
    itemsets: Ragged,
    postings: Postings,
    values: Array,
    weights: Array,
    bases: Array,
    cursors: Array,
    out: Scores,
) -> int:
    while itemset < len(out.utility) and work > 0:
        first = itemsets.starts[itemset]
        items = itemsets.flat[first : itemsets.starts[itemset + 1]]
        start, stop = begin_holders(items, postings.rows, cursors)
        for row in postings.rows.flat[start:stop]:
            if all_hold(items, postings.rows, cursors, row):
                utility = bases[row]
                for place in range(len(items)):
                    value = values[postings.entries[cursors[place]]]
                    out.by_entry[first + place] += value
                    utility += value
                out.utility[itemset] += utility
                out.squares[itemset] += float(utility) * utility
                out.support[itemset] += weights[row]
                out.largest[itemset] = max(out.largest[itemset], utility)
                out.smallest[itemset] = min(out.smallest[itemset], utility)
        work -= (stop - start + 1) * len(items)
        itemset += 1
    return itemset
