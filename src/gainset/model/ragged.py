"""The one ragged type, and transactions as bare arrays. Kernels take the former as it is."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from gainset.model.arrays import Array, starts_from


class Ragged(NamedTuple):
    """Lists of any lengths: list `r` is `flat[starts[r]:starts[r + 1]]`.

    A place in `flat` is an *entry*.
    """

    starts: Array
    flat: Array

    @classmethod
    def of(cls, lists: Sequence[Sequence[int] | Array]) -> "Ragged":
        lengths = np.array([len(one) for one in lists], np.int64)
        return cls(starts_from(lengths), np.fromiter(chain.from_iterable(lists), np.int32))

    @classmethod
    def of_matrix(cls, matrix: Array) -> "Ragged":
        return cls(np.arange(len(matrix) + 1) * matrix.shape[1], matrix.ravel())

    @classmethod
    def of_pairs(cls, pairs: Array, count: int) -> "Ragged":
        """Each number's partners, ascending, from two rows that have each pair once."""
        firsts, seconds = pairs.ravel().astype(np.int64), pairs[::-1].ravel().astype(np.int32)
        starts = starts_from(np.bincount(firsts, minlength=count))
        return cls(starts, seconds[np.argsort(firsts << 32 | seconds)])

    @classmethod
    def joined(cls, parts: Sequence["Ragged"]) -> "Ragged":
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(starts_from(lengths), np.concatenate([part.flat for part in parts]))

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Array:
        return np.diff(self.starts)

    def at(self, row: int) -> Array:
        return self.flat[self.starts[row] : self.starts[row + 1]]

    def holding(self, flat: Array) -> "Ragged":
        """The same shape, with other contents."""
        return Ragged(self.starts, flat)

    def head(self, count: int) -> "Ragged":
        starts = self.starts[: count + 1]
        return Ragged(starts, self.flat[: starts[-1]])

    def entries_of(self, rows: Array) -> "Ragged":
        lengths = self.starts[rows + 1] - self.starts[rows]
        starts = starts_from(lengths)
        shifts = np.repeat(self.starts[rows] - starts[:-1], lengths)
        return Ragged(starts, shifts + np.arange(starts[-1]))

    def take(self, rows: Array) -> "Ragged":
        starts, entries = self.entries_of(rows)
        return Ragged(starts, self.flat[entries])

    def keep(self, marked: Array) -> "Ragged":
        """The same rows, with only the marked entries."""
        return Ragged(starts_from(self.sums(marked)), self.flat[marked])

    def spread(self, by_row: Array) -> Array:
        """From a value for each row to one for each entry."""
        return np.repeat(by_row, self.lengths)

    def entry_rows(self) -> Array:
        return self.spread(np.arange(self.size))

    def sums(self, by_entry: Array) -> Array:
        sums = np.zeros(self.size, np.result_type(by_entry, np.int64))
        filled = self.starts[1:] > self.starts[:-1]
        if filled.all():
            return np.add.reduceat(by_entry, self.starts[:-1], out=sums, dtype=sums.dtype)
        sums[filled] = np.add.reduceat(by_entry, self.starts[:-1][filled], dtype=sums.dtype)
        return sums

    def order_within_rows(self) -> Array:
        """The order of entries that sorts each row. The contents must not be negative."""
        return np.argsort(self.entry_rows() * (int(self.flat.max(initial=0)) + 1) + self.flat)

    def sorted(self) -> "Ragged":
        return self.holding(self.flat[self.order_within_rows()])

    def tolist(self) -> list[tuple[Any, ...]]:
        flat = self.flat.tolist()
        return [tuple(flat[start:stop]) for start, stop in pairwise(self.starts.tolist())]


class Rows(NamedTuple):
    """Transactions as a search sees them: each item once, with a value."""

    items: Ragged
    values: Array  # By entry.
    # The rest are by row.
    weights: Array | None = None  # How many transactions a row stands for; 1 if not given.
    bases: Array | None = None  # What it adds to any itemset that it holds; 0 if not given.
    outcomes: Array | None = None  # What it reached, where the values are costs.
    buyers: Array | None = None  # Its customer's number, or -1.

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        items, *arrays = zip(*parts, strict=True)
        whole = (None if array[0] is None else np.concatenate(array) for array in arrays)
        return cls._make([Ragged.joined(items), *whole])

    @property
    def size(self) -> int:
        return self.items.size

    def take(self, rows: Array) -> "Rows":
        starts, entries = self.items.entries_of(rows)
        return self.cut_to(rows, Ragged(starts, self.items.flat[entries]), self.values[entries])

    def cut_to(self, rows: Array, items: Ragged, values: Array) -> "Rows":
        """These rows, with the entries given."""
        by_row = (None if array is None else array[rows] for array in self[2:])
        return Rows(items, values, *by_row)

    def row_weights(self) -> Array:
        return np.ones(self.size, np.int64) if self.weights is None else self.weights

    def row_bases(self) -> Array:
        return np.zeros(self.size, np.int64) if self.bases is None else self.bases
