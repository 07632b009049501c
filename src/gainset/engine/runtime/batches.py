"""Itemsets in flat arrays, as searches hand them over, and their fixed order."""

from typing import NamedTuple

import numpy as np

from gainset.engine.runtime.jit import kernel, prefetch, step, unsigned
from gainset.model.arrays import Array, starts_from
from gainset.model.ragged import Ragged

UTILITY, SUPPORT, COST = range(3)
LARGEST_BATCH = 1 << 16
_RANKED = np.dtype([("row", "u4"), ("common", "i4")])  # And how far it equals the one before.
_ROWS_AHEAD, _ITEMS_A_CACHE_LINE = 12, 16


class Batch(NamedTuple):
    """Itemsets with ascending items. `scores` has a row each: utility, support, maybe more."""

    itemsets: Ragged
    scores: Array

    @property
    def size(self) -> int:
        return len(self.scores)

    def head(self, count: int) -> "Batch":
        return Batch(self.itemsets.head(count), self.scores[:count])

    def copy(self) -> "Batch":
        starts, items = self.itemsets
        return Batch(Ragged(starts.copy(), items.copy()), self.scores.copy())

    def take(self, rows: Array) -> "Batch":
        """As `Ragged.take`, without its array of entries, which is twice the size of the answer."""
        starts = starts_from(self.itemsets.lengths[rows])
        items = np.empty(starts[-1], np.int32)
        _gather(self.itemsets, rows, items)
        return Batch(Ragged(starts, items), self.scores.take(rows, axis=0))

    def order(self, merit: Array) -> Array:
        """Row numbers by higher merit, then fewer items, then lower items."""
        rows = np.argsort(merit)[::-1].copy()
        ranked = merit[rows]
        ties_next = ranked[1:] == ranked[:-1]
        _order_ties(*self.itemsets, rows, ties_next, np.empty((2, len(rows)), _RANKED))
        return rows


def empty_batch(rows: int = 0, items: int = 0, scores: int = 2) -> Batch:
    itemsets = Ragged(np.zeros(rows + 1, np.int64), np.empty(items, np.int32))
    return Batch(itemsets, np.empty((rows, scores), np.int64))


def join(parts: list[Batch]) -> Batch:
    """One batch of all the parts. The list is emptied on the way, to free their memory."""
    if len(parts) == 1:
        return parts.pop()
    row, entry = sum(part.size for part in parts), sum(len(part.itemsets.flat) for part in parts)
    whole = empty_batch(row, entry, parts[0].scores.shape[1])
    while parts:
        (starts, items), scores = parts.pop()
        row, entry = row - len(scores), entry - len(items)
        whole.itemsets.starts[row : row + len(starts)] = starts + entry
        whole.itemsets.flat[entry : entry + len(items)] = items
        whole.scores[row : row + len(scores)] = scores
    return whole


@step
def _look_ahead(starts: Array, items: Array, rows: Array, at: int) -> None:
    """Ordered rows lie scattered in memory, so ask early for those that come soon."""
    if at + 2 * _ROWS_AHEAD < len(rows):
        prefetch(starts, rows[at + 2 * _ROWS_AHEAD])
        start = starts[rows[at + _ROWS_AHEAD]]
        prefetch(items, start)
        prefetch(items, start + _ITEMS_A_CACHE_LINE)


@kernel
def _gather(itemsets: Ragged, rows: Array, out: Array) -> None:
    at = 0
    for place, row in enumerate(rows):
        _look_ahead(itemsets.starts, itemsets.flat, rows, place)
        for entry in range(itemsets.starts[row], itemsets.starts[row + 1]):
            out[unsigned(at)] = itemsets.flat[unsigned(entry)]
            at += 1


@step
def _compare(starts: Array, items: Array, one: int, other: int, common: int) -> tuple[bool, int]:
    """Whether one row comes first, and how far they are equal. The length is the first place."""
    start, other_start = starts[one], starts[other]
    length, other_length = starts[one + 1] - start, starts[other + 1] - other_start
    if length != other_length:
        return bool(length < other_length), 0
    for offset in range(max(common - 1, 0), length):
        item, other_item = items[unsigned(start + offset)], items[unsigned(other_start + offset)]
        if item != other_item:
            return bool(item < other_item), offset + 1
    return True, length + 1


@step
def _merge(starts: Array, items: Array, runs: Array, middle: int, out: Array) -> None:
    """Of the two next rows, the one that has more in common with the last comes first.

    So no place is compared twice, though giant baskets give ties that differ only far along.
    """
    left, right = 0, middle
    for at in range(len(runs)):
        takes_left = right == len(runs)
        if left < middle and not takes_left:
            one, other = runs[left], runs[right]
            takes_left = one.common > other.common
            if one.common == other.common:
                takes_left, common = _compare(starts, items, one.row, other.row, one.common)
                runs[right if takes_left else left].common = common
        taken = runs[left if takes_left else right]
        out[at].row, out[at].common = taken.row, taken.common
        left, right = left + takes_left, right + (not takes_left)


@step
def _merge_sort(starts: Array, items: Array, rows: Array, spare: Array) -> None:
    count, width, side = len(rows), 1, 0
    for at in range(count):
        spare[side, at].row, spare[side, at].common = rows[at], 0
    while width < count:
        for low in range(0, count, 2 * width):
            high = min(low + 2 * width, count)
            runs, out = spare[side][low:high], spare[1 - side][low:high]
            _merge(starts, items, runs, min(width, high - low), out)
        width, side = 2 * width, 1 - side
    for at in range(count):
        rows[at] = spare[side, at].row


@kernel
def _order_ties(starts: Array, items: Array, rows: Array, ties_next: Array, spare: Array) -> None:
    first = 0
    for last in range(len(rows)):
        _look_ahead(starts, items, rows, last)
        if last == len(ties_next) or not ties_next[last]:
            if last > first:
                _merge_sort(starts, items, rows[first : last + 1], spare)
            first = last + 1
