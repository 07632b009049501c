"""The one ragged type, and transactions as bare arrays. Kernels take the former as it is."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainset.model.arrays import Array, Counts, Element, Mask, Positions, Times, Units, starts_from

_BITS_OF_A_NUMBER = 32  # Two such numbers make one sort key.


class Ragged(NamedTuple):
    """Lists of any lengths, called *rows*: row `r` is `flat[starts[r]:starts[r + 1]]`.

    A place in `flat` is an *entry*. The rows [7, 8], [] and [9] have the starts [0, 2, 2, 3].
    """

    starts: Counts
    flat: Array

    @classmethod
    def of(cls, lists: Sequence[Sequence[int] | Positions]) -> "Ragged":
        """These lists of item numbers as rows."""
        lengths = np.array([len(row) for row in lists], np.int64)
        return cls(starts_from(lengths), np.fromiter(chain.from_iterable(lists), np.int32))

    @classmethod
    def of_matrix(cls, matrix: Array) -> "Ragged":
        """The rows of a matrix, which all have one length."""
        row_count, width = matrix.shape
        return cls(np.arange(row_count + 1) * width, matrix.ravel())

    @classmethod
    def of_pairs(cls, pairs: Positions, count: int) -> "Ragged":
        """The ascending partners of each of `count` numbers. `pairs` has a column for each pair.

        The pairs (0, 2) and (0, 1) give the rows [1, 2], [0] and [0].
        """
        lefts, rights = pairs
        owners = np.concatenate([lefts, rights], dtype=np.int64)
        partners = np.concatenate([rights, lefts], dtype=np.int32)
        keys = np.sort((owners << _BITS_OF_A_NUMBER) | partners)
        partners = keys.astype(np.int32)  # The low half of each.
        return cls(starts_from(np.bincount(owners, minlength=count)), partners)

    @classmethod
    def joined(cls, parts: Sequence["Ragged"]) -> "Ragged":
        """The rows of all the parts, one part after another."""
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(starts_from(lengths), np.concatenate([part.flat for part in parts]))

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.starts) - 1

    @property
    def lengths(self) -> Counts:
        return self.starts[1:] - self.starts[:-1]

    def at(self, row: int) -> Array:
        """A view of one row."""
        return self.flat[self.starts[row] : self.starts[row + 1]]

    def holding(self, flat: Array) -> "Ragged":
        """Rows of the same lengths, with other contents."""
        return Ragged(self.starts, flat)

    def head(self, count: int) -> "Ragged":
        """A view of the first rows."""
        starts = self.starts[: count + 1]
        return Ragged(starts, self.flat[: starts[-1]])

    def entries_of(self, rows: Positions) -> "Ragged":
        """These rows, with the number of each entry in the place of its contents."""
        old_starts = self.starts[rows]
        lengths = self.starts[rows + 1] - old_starts
        new_starts = starts_from(lengths)
        old_less_new = (old_starts - new_starts[:-1]).repeat(lengths)
        return Ragged(new_starts, old_less_new + np.arange(new_starts[-1]))

    def take(self, rows: Positions) -> "Ragged":
        """A copy of these rows, in this order."""
        entries = self.entries_of(rows)
        return entries.holding(self.flat[entries.flat])

    def with_row(self, row: int, contents: Array) -> "Ragged":
        """A copy in which one row has other contents, of any length."""
        start, stop = self.starts[row : row + 2]
        starts = self.starts.copy()
        starts[row + 1 :] += len(contents) - (stop - start)
        return Ragged(starts, np.concatenate([self.flat[:start], contents, self.flat[stop:]]))

    def keep(self, marked: Mask) -> "Ragged":
        """The same rows, with only the marked entries."""
        lengths = self.lengths if marked.all() else self.sums(marked)
        return Ragged(starts_from(lengths), self.flat[marked])

    def spread(self, by_row: NDArray[Element]) -> NDArray[Element]:
        """Repeat each row's value for every entry of that row."""
        return np.repeat(by_row, self.lengths)

    def entry_rows(self) -> Counts:
        """The row that each entry lies in."""
        return self.spread(np.arange(self.size))

    def sums(self, by_entry: Array) -> Array:
        """Add up a value for each entry, row by row, in 64 bits. An empty row gives zero."""
        sums = np.zeros(self.size, np.result_type(by_entry, np.int64))
        row_starts = self.starts[:-1]
        is_filled = self.starts[1:] > row_starts
        if is_filled.all():
            np.add.reduceat(by_entry, row_starts, out=sums, dtype=sums.dtype)
        else:  # For an empty row, `reduceat` would give the next row's first value.
            sums[is_filled] = np.add.reduceat(by_entry, row_starts[is_filled], dtype=sums.dtype)
        return sums

    def order_within_rows(self) -> Counts:
        """The order of entries that sorts each row. The contents must not be negative."""
        row_stride = int(self.flat.max(initial=0)) + 1
        return np.argsort(self.entry_rows() * row_stride + self.flat)

    def sorted(self) -> "Ragged":
        """The same rows, each in ascending order."""
        return self.holding(self.flat[self.order_within_rows()])

    def tolist(self) -> list[tuple[Any, ...]]:
        flat = self.flat.tolist()
        return [tuple(flat[start:stop]) for start, stop in pairwise(self.starts.tolist())]


class Rows(NamedTuple):
    """Transactions as a search sees them: each item once, with a value."""

    items: Ragged
    values: Units  # By entry.
    # The rest are by row.
    weights: Counts | None = None  # How many transactions a row stands for; 1 if not given.
    bases: Units | None = None  # What it adds to any itemset that it holds; 0 if not given.
    outcomes: Units | None = None  # What it reached, where the values are costs.
    buyers: NDArray[np.int32] | None = None  # Its customer's number, or -1.
    times: Times | None = None

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        """The rows of parts that all have the same fields."""
        arrays = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in ("values", *parts[0].by_row())
        }
        return cls(Ragged.joined([part.items for part in parts]), **arrays)

    @property
    def size(self) -> int:
        return self.items.size

    def by_row(self) -> dict[str, Array]:
        """The fields that have an entry for each row, where they are given."""
        fields = {name: getattr(self, name) for name in self._field_defaults}
        return {name: array for name, array in fields.items() if array is not None}

    def take(self, rows: Positions) -> "Rows":
        starts, entries = self.items.entries_of(rows)
        return self.cut_to(rows, Ragged(starts, self.items.flat[entries]), self.values[entries])

    def cut_to(self, rows: Positions, items: Ragged, values: Units) -> "Rows":
        """These rows, with the entries given."""
        return Rows(items, values, **{name: array[rows] for name, array in self.by_row().items()})

    def row_weights(self) -> Counts:
        return np.ones(self.size, np.int64) if self.weights is None else self.weights

    def row_bases(self) -> Units:
        return np.zeros(self.size, np.int64) if self.bases is None else self.bases
