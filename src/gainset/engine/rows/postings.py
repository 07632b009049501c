"""Finds the transactions that hold an itemset, in time that does not grow with the others."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainset.engine.runtime.jit import kernel
from gainset.engine.runtime.parallel import in_parallel, slices_by_entries
from gainset.model.arrays import Counts, ItemIds, Positions, Units, starts_from
from gainset.model.ragged import Ragged, Rows

RowNumbers = NDArray[np.int64]
Entries = NDArray[np.int32]  # Places in the flat arrays of the transactions.


class Postings(NamedTuple):
    """The vertical layout of transactions: for each item, a list of where it occurs."""

    rows: Ragged  # For each item, the ascending rows that hold it.
    entries: Entries  # Beside `rows.flat`: the item's entry in each of those rows.

    @classmethod
    def of(cls, items: Ragged, item_count: int) -> "Postings":
        pieces = slices_by_entries(items.starts, least_entries=item_count)

        def count(piece: slice) -> Counts:
            flat = items.flat[items.starts[piece.start] : items.starts[piece.stop]]
            return np.bincount(flat, minlength=item_count)

        # In each item's list, a piece's places follow those of the pieces before it.
        counts = np.array(in_parallel(count, pieces, len(pieces)))
        starts = starts_from(counts.sum(axis=0))
        first_places = starts[:-1] + counts.cumsum(axis=0) - counts
        rows = np.empty(len(items.flat), np.int32)
        entries = np.empty(len(items.flat), np.int32)

        def invert(number: int) -> None:
            piece = pieces[number]
            _invert(items, piece.start, piece.stop, first_places[number], rows, entries)

        in_parallel(invert, range(len(pieces)), len(pieces))
        return cls(Ragged(starts, rows), entries)

    def supports_of(self, items: Positions) -> Counts:
        supports: Counts = self.rows.starts[1:].take(items) - self.rows.starts.take(items)
        return supports

    def holders(self, itemset: Positions) -> RowNumbers:
        """The ascending rows that hold every item of an itemset, which must not be empty."""
        rarest_first = sorted((self.rows.at(item) for item in itemset), key=len)
        rows = rarest_first[0]
        for item_rows in rarest_first[1:]:
            nearest = item_rows.take(np.searchsorted(item_rows, rows), mode="clip")
            rows = rows[nearest == rows]
        return rows.astype(np.int64)

    def locate(self, itemset: Positions) -> tuple[RowNumbers, Entries]:
        """The rows that hold an itemset, and its entries there, with a column for each item."""
        rows = self.holders(itemset)
        places = [
            self.rows.starts[item] + np.searchsorted(self.rows.at(item), rows) for item in itemset
        ]
        return rows, self.entries[np.column_stack(places)]


@kernel
def _invert(
    items: Ragged,
    start: int,
    stop: int,
    next_place_of: Positions,
    rows: Positions,
    entries: Entries,
) -> None:
    """Append each entry of the rows from `start` up to `stop`, and its row, to its item's list."""
    for row in range(start, stop):
        for entry in range(items.starts[row], items.starts[row + 1]):
            item = items.flat[entry]
            place = next_place_of[item]
            rows[place] = row
            entries[place] = entry
            next_place_of[item] = place + 1


@dataclass(eq=False)
class Part:
    """Rows in one process's memory, with their postings once those are needed."""

    rows: Rows
    item_count: int

    @cached_property
    def postings(self) -> Postings:
        return Postings.of(self.rows.items, self.item_count)

    @property
    def _has_postings(self) -> bool:
        """Whether they have been built: `cached_property` keeps them as an attribute."""
        return "postings" in self.__dict__

    def holders(self, itemset: Positions) -> RowNumbers:
        """The ascending rows that hold every item. For an empty itemset those are all."""
        if len(itemset) == 0:
            return np.arange(self.rows.size)
        return self.postings.holders(itemset)

    def holding(self, itemset: Positions) -> "Part":
        """A part with only the rows that hold the itemset."""
        if len(itemset) == 0:
            return self
        return Part(self.rows.take(self.holders(itemset)), self.item_count)

    def with_values(self, values: Units, bases: Units | None = None) -> "Part":
        """The same rows with other values, and other bases if given. They share their postings."""
        if bases is None:
            bases = self.rows.bases
        changed = Part(self.rows._replace(values=values, bases=bases), self.item_count)
        if self._has_postings:
            changed.postings = self.postings
        return changed

    def __sizeof__(self) -> int:
        """The bytes of all the arrays. Dask spills to disk by this."""
        size = _bytes_in(self.rows)
        if self._has_postings:
            size += _bytes_in(self.postings)
        return size


def _bytes_in(value: object) -> int:
    """The bytes of an array, or of all the arrays in nested tuples."""
    if isinstance(value, tuple):
        return sum(_bytes_in(member) for member in value)
    return value.nbytes if isinstance(value, np.ndarray) else 0


def entries_beside(part: Part, items: Positions) -> Counts:
    """For each of these items, the total length of the rows that hold it."""
    totals = np.zeros(len(items), np.int64)
    items = items.astype(np.int32)
    pieces = slices_by_entries(starts_from(part.postings.supports_of(items)))

    def add(piece: slice) -> None:
        _add_lengths(part.rows.items.starts, part.postings.rows, items[piece], totals[piece])

    in_parallel(add, pieces, len(pieces))
    return totals


@kernel
def _add_lengths(row_starts: Counts, holders: Ragged, items: ItemIds, out: Counts) -> None:
    for place, item in enumerate(items):
        for row in holders.flat[holders.starts[item] : holders.starts[item + 1]]:
            out[place] += row_starts[row + 1] - row_starts[row]
