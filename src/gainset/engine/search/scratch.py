"""The working space for opening one child. Kernels cannot allocate, so it is sized in advance."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gainset.engine.runtime.instructions import LANES
from gainset.engine.runtime.jit import WORD_BITS, Words
from gainset.engine.runtime.records import Int64, UInt32, dtype_of
from gainset.engine.runtime.sorting import PAIR
from gainset.model.arrays import Counts, Floats, ItemIds, Mask, Records, Units

DROPPED = -1  # As a bin's `child_column`.
VALUE_SHIFT = 1  # Added to a column, `DROPPED` included, it gives an index of `RowBuffer.values`.
SMALLEST_TABLE = 4  # In slots.
SLOTS_FOR_A_ROW = 2  # At least. The number of slots is then rounded up to a power of two.
LENGTH_GROUPS = 32  # Longer rows are all in the last.


class Bin:
    """The totals of one item y over the rows of a child Pz."""

    support: Int64  # Of Pzy.
    utility: Int64  # u(Pzy).
    local_utility: Int64  # lu(Pz, y).
    child_column: Int64  # The item's column in the child, or `DROPPED`.


class Extension:
    """What the listing keeps for the perfect extension of each rank."""

    gain_before: Int64  # The utility that all extensions of lower ranks add together.
    member: Int64  # Its place in `Listing.members`.
    nth_pick: Int64  # In the n-th record: the rank of the n-th extension in the current subset.


class GroupedOccurrence:
    """An occurrence, and the group of its row's length."""

    row: UInt32
    entry: UInt32
    group: UInt32


BIN = dtype_of(Bin)
GROUPED_OCCURRENCE = dtype_of(GroupedOccurrence)
EXTENSION = dtype_of(Extension)


class Bins(NamedTuple):
    """EFIM's utility bins. All are zero but those in use, so clearing them is cheap."""

    by_column: Records  # A `Bin` for each column of the parent.
    in_use: NDArray[np.uint32]  # The first `State.bin_count` are the columns that occur.

    def copy(self) -> "Bins":
        return Bins(self.by_column.copy(), self.in_use.copy())


class Listing(NamedTuple):
    """Where the listing of subsets of a child's perfect extensions stands."""

    extensions: Records  # An `Extension` for each rank, and one more for the total gain.
    members: ItemIds  # The items of the prefix and the extensions together, ascending.
    is_taken: Mask  # Which members the current itemset holds.

    def copy(self) -> "Listing":
        return Listing(self.extensions.copy(), self.members.copy(), self.is_taken.copy())


class RowBuffer(NamedTuple):
    """One row on its way from the parent to the child."""

    values: Units  # By the child's column, shifted so that index 0 takes those that are dropped.
    columns: NDArray[np.int32]  # The child's columns that the row has, in no order.
    column_bits: Words  # The same as a bit set, which is zero between rows.
    word_bits: Words  # A bit for each word of that set which is in use.


class MergeTable(NamedTuple):
    """A hash table that finds rows of the newest node by their columns."""

    masks: Words  # By row: up to 64 of its columns as bits.
    rows: NDArray[np.int32]  # By slot: a row's number in the node.
    occurrences: NDArray[np.uint32]  # By slot: the occurrence that points to that row.


class Regrouping(NamedTuple):
    """Room to sort a child's occurrences by the lengths of their rows."""

    copies: Records  # A `GroupedOccurrence` for each.
    next_places: Counts  # By group.


class Scratch(NamedTuple):
    """Only `bins` and `listing` carry anything that a paused walk needs."""

    bins: Bins
    listing: Listing
    row_buffer: RowBuffer
    merge_table: MergeTable
    regrouping: Regrouping
    pairs: Records  # For `sort_pairs`.
    items: ItemIds  # For `rank_among`.
    subtree_utilities: Units  # By the parent's column, for `may_subtree_reach`.
    largest: Units  # A row's few largest values, under a length limit.
    row_means: Floats  # For cost bounds: a mean and a weight for each row of a branch.

    @classmethod
    def allocate(cls, column_count: int, row_count: int, longest: int) -> Self:
        """Room for any node under one of this size, whose itemsets have up to `longest` items."""
        most_slots = 2 * SLOTS_FOR_A_ROW * row_count + SMALLEST_TABLE  # Rounding up may double it.
        return cls(
            bins=Bins(
                by_column=np.zeros(column_count, BIN),
                in_use=np.empty(column_count + 1, np.uint32),
            ),
            listing=Listing(
                extensions=np.empty(longest + 1, EXTENSION),
                members=np.empty(longest, np.int32),
                is_taken=np.empty(longest, np.bool_),
            ),
            row_buffer=RowBuffer(
                values=np.empty(column_count + VALUE_SHIFT, np.int64),
                columns=np.empty(longest + LANES, np.int32),
                column_bits=np.zeros(column_count // WORD_BITS + 1, np.int64),
                word_bits=np.zeros(column_count // WORD_BITS**2 + 1, np.int64),
            ),
            merge_table=MergeTable(
                masks=np.empty(2 * row_count, np.int64),  # Suffix merging may add as many rows.
                rows=np.empty(most_slots, np.int32),
                occurrences=np.empty(most_slots, np.uint32),
            ),
            regrouping=Regrouping(
                copies=np.empty(row_count, GROUPED_OCCURRENCE),
                next_places=np.empty(LENGTH_GROUPS, np.int64),
            ),
            pairs=np.empty(column_count + longest, PAIR),
            items=np.empty(longest + LANES, np.int32),
            subtree_utilities=np.zeros(column_count, np.int64),
            largest=np.empty(longest, np.int64),
            row_means=np.empty((2, row_count)),
        )
