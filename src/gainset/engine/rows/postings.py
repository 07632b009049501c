"""Finds the transactions that hold an itemset, in time that does not grow with the others."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gainset.engine.runtime.jit import kernel
from gainset.model.arrays import Array, starts_from
from gainset.model.ragged import Ragged, Rows


class Postings(NamedTuple):
    rows: Ragged  # For each item, the ascending rows that hold it,
    entries: Array  # and its entries there.

    @classmethod
    def of(cls, items: Ragged, item_count: int) -> "Postings":
        starts = starts_from(np.bincount(items.flat, minlength=item_count))
        rows, entries = np.empty((2, len(items.flat)), np.int32)
        _invert(items, starts.copy(), rows, entries)
        return cls(Ragged(starts, rows), entries)

    def holders(self, itemset: Array) -> Array:
        """The rows that hold every item."""
        rows, *others = sorted(map(self.rows.at, itemset), key=len)
        for other in others:
            rows = rows[other.take(np.searchsorted(other, rows), mode="clip") == rows]
        return rows.astype(np.int64)

    def locate(self, itemset: Array) -> tuple[Array, Array]:
        """Those rows, and a matrix of the items' entries, a column an item."""
        rows = self.holders(itemset)
        places = [
            self.rows.starts[item] + np.searchsorted(self.rows.at(item), rows) for item in itemset
        ]
        return rows, self.entries[np.column_stack(places)]


@kernel
def _invert(items: Ragged, ends: Array, rows: Array, entries: Array) -> None:
    for row in range(len(items.starts) - 1):
        for entry in range(items.starts[row], items.starts[row + 1]):
            item = items.flat[entry]
            rows[ends[item]], entries[ends[item]] = row, entry
            ends[item] += 1


@dataclass(eq=False)
class Part:
    """Rows in one process's memory, with their postings once those are needed."""

    rows: Rows
    item_count: int

    @cached_property
    def postings(self) -> Postings:
        return Postings.of(self.rows.items, self.item_count)

    def holders(self, itemset: Array) -> Array:
        return self.postings.holders(itemset) if len(itemset) else np.arange(self.rows.size)

    def holding(self, itemset: Array) -> "Part":
        if not len(itemset):
            return self
        return Part(self.rows.take(self.holders(itemset)), self.item_count)

    def with_values(self, values: Array, bases: Array | None = None) -> "Part":
        bases = self.rows.bases if bases is None else bases
        changed = Part(self.rows._replace(values=values, bases=bases), self.item_count)
        if "postings" in vars(self):
            changed.postings = self.postings
        return changed

    def __sizeof__(self) -> int:
        """Dask spills to disk by this."""
        arrays = [*self.rows.items, *self.rows[1:]]
        if "postings" in vars(self):
            arrays += [*self.postings.rows, self.postings.entries]
        return sum(array.nbytes for array in arrays if array is not None)


def entries_beside(part: Part, items: Array) -> Array:
    """For each item, the entries of all the rows that hold it."""
    holders, starts = part.postings.rows.take(items), part.rows.items.starts
    return holders.sums(starts[holders.flat + 1] - starts[holders.flat])
