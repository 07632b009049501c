"""Itemsets in flat arrays, as searches hand them over, and their fixed order."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainset.engine.runtime.instructions import prefetch
from gainset.engine.runtime.jit import kernel, signed, unsigned
from gainset.engine.runtime.ordering import ROWS_A_PIECE, order_of, prefetch_itemsets
from gainset.engine.runtime.parallel import in_parallel, slices_of
from gainset.model.arrays import Array, Positions
from gainset.model.ragged import Ragged

ScoreTable = NDArray[np.int64]  # A row for each itemset, with these columns:
UTILITY = 0
SUPPORT = 1
COST = 2  # Only in a search by cost. Other objectives may add columns of their own.

LARGEST_BATCH = 1 << 16
_SCORES_AHEAD = 16
# A pile's array gets so many times what it needs to spare; but past so many rows it only doubles.
_GROWTH = 15
_MOST_SPARE = 1 << 25
_MOST_LIKELY = 1 << 30  # A size may be likely only because k was meant as no limit.


class Batch(NamedTuple):
    """Itemsets, each with ascending items and a row of scores."""

    itemsets: Ragged
    scores: ScoreTable

    @property
    def size(self) -> int:
        return len(self.scores)

    def head(self, count: int) -> "Batch":
        """A view of the first itemsets."""
        return Batch(self.itemsets.head(count), self.scores[:count])

    def take(self, rows: Positions, threads: int = 1) -> "Batch":
        """A copy of these itemsets, in this order.

        `Ragged.take` would first list their entries, in an array twice the size of the answer.
        """
        rows = np.ascontiguousarray(rows, np.int64)
        pieces = slices_of(len(rows), ROWS_A_PIECE)
        sizes = in_parallel(lambda piece: _count_items(self.itemsets, rows[piece]), pieces, threads)
        first_entries = list(accumulate(sizes, initial=0))
        taken = empty_batch(len(rows), items=first_entries[-1], scores=self.scores.shape[1])

        def gather(number: int) -> None:
            piece = pieces[number]
            _gather(self, rows[piece], taken, piece.start, first_entries[number])

        in_parallel(gather, range(len(pieces)), threads)
        return taken

    def order(self, merit: Array, threads: int = 1) -> Positions:
        """The row numbers by higher merit, then fewer items, then lower items."""
        return order_of(self.itemsets, merit, threads)


def empty_batch(rows: int = 0, items: int = 0, scores: int = 2) -> Batch:
    """Room for `rows` itemsets with `items` items in all, and so many scores each."""
    itemsets = Ragged(np.zeros(rows + 1, np.int64), np.empty(items, np.int32))
    return Batch(itemsets, np.empty((rows, scores), np.int64))


def join(parts: Sequence[Batch]) -> Batch:
    """One batch of all the parts, in order."""
    itemsets = Ragged.joined([part.itemsets for part in parts])
    return Batch(itemsets, np.concatenate([part.scores for part in parts]))


class Pile:
    """A batch that grows at its end. Its arrays have much spare room, as that is never touched."""

    def __init__(self, first: Batch, likely_size: int = 0) -> None:
        """Begin with this batch, which the pile may write over."""
        self._likely_size = likely_size
        self._room = first
        self.size = first.size

    @property
    def batch(self) -> Batch:
        """A view of what is in the pile."""
        return self._room.head(self.size)

    @property
    def item_count(self) -> int:
        return int(self._room.itemsets.starts[self.size])

    def add(self, batch: Batch) -> None:
        """Append a copy of the batch."""
        row_start = self.size
        row_stop = row_start + batch.size
        entry_start = self.item_count
        entry_stop = entry_start + len(batch.itemsets.flat)
        (starts, items), scores = self._room
        starts = _with_room(starts, used=row_start + 1, needed=row_stop + 1)
        # Long itemsets take gigabytes, and moving those again and again would outlast the search.
        likely_entries = self._likely_size * entry_stop // max(row_stop, 1)
        likely_entries = min(likely_entries, _MOST_LIKELY)
        items = _with_room(items, used=entry_start, needed=entry_stop, likely=likely_entries)
        scores = _with_room(scores, used=row_start, needed=row_stop)
        np.add(batch.itemsets.starts[1:], entry_start, out=starts[row_start + 1 : row_stop + 1])
        items[entry_start:entry_stop] = batch.itemsets.flat
        scores[row_start:row_stop] = batch.scores
        self._room = Batch(Ragged(starts, items), scores)
        self.size = row_stop

    def keep(self, rows: Positions) -> None:
        """Drop all but these ascending rows, which move to the front."""
        _gather(self._room, rows, out=self._room, first_row=0, first_entry=0)
        self.size = len(rows)


def _with_room(array: Array, used: int, needed: int, likely: int = 0) -> Array:
    """The array if it is long enough, and else a longer one with its first `used` rows."""
    if needed <= len(array):
        return array
    spare = min(_GROWTH * needed, max(needed, _MOST_SPARE, likely))
    longer = np.empty((needed + spare, *array.shape[1:]), array.dtype)
    longer[:used] = array[:used]
    return longer


@kernel
def _count_items(itemsets: Ragged, rows: Positions) -> int:
    count = 0
    for row in rows:
        count += itemsets.starts[unsigned(row + 1)] - itemsets.starts[unsigned(row)]
    return count


@kernel
def _gather(batch: Batch, rows: Positions, out: Batch, first_row: int, first_entry: int) -> None:
    """Copy these itemsets and their scores to `out`, from the given row and entry on."""
    itemsets = batch.itemsets
    score_count = batch.scores.shape[1]
    written = first_entry
    for place, row in enumerate(rows):
        prefetch_itemsets(itemsets, rows, place, stop=len(rows), offset=signed(0))
        prefetch(batch.scores, rows[min(place + _SCORES_AHEAD, len(rows) - 1)] * score_count)
        for entry in range(itemsets.starts[unsigned(row)], itemsets.starts[unsigned(row + 1)]):
            out.itemsets.flat[unsigned(written)] = itemsets.flat[unsigned(entry)]
            written += 1
        out.itemsets.starts[unsigned(first_row + place + 1)] = written
        for score in range(score_count):
            out.scores[unsigned(first_row + place), score] = batch.scores[unsigned(row), score]
