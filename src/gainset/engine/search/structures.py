"""The nodes of a search, and the state of its walk.

A node stands for a prefix P, and holds P's projected database: the rows that hold P, cut down to
the items that still matter. Those items are the node's *columns*. They are numbered from 0 in
every node, in this order:

1. *Preceding* columns may not join P, as an earlier branch has the itemsets with them. They are
   kept only in a search for closed itemsets, to test closure.
2. Each *branch* leads to a child, which may add only later columns.
3. *Perfect extensions* are in every row. Any subset of them may join at no loss of support, so
   they are never branched on.

A node's rows, entries, columns and occurrences are runs in the four arrays of an `Arena`, and its
`Frame` says where they lie.
"""

from typing import NamedTuple, Self

import numpy as np

from gainset.engine.runtime.records import Float64, Int32, Int64, UInt32, dtype_of
from gainset.model.arrays import ItemIds, Records

PRUNED = -1  # As a column's bound: no itemset under it can count.
NO_CUSTOMER = -1
NO_PERFECT_EXTENSIONS = -1  # As `State.perfect_support`: a support that no column has.

# The phases of a walk, as `walk` describes them. The kernel returns to Python in the last two.
OPEN = 0
COUNT = 1
TEST = 2
LIST = 3
CHOOSE = 4
PROJECT = 5
BRANCH = 6
DELIVER = 7
DESCEND = 8
GROW = 9  # The arena must be enlarged before the child's columns can be chosen.
DONE = 10


class Row:
    """A transaction of a projected database, or several that were merged."""

    start: UInt32  # Its entries are start..stop, by ascending column.
    stop: UInt32
    weight: Int32  # How many transactions it stands for.
    customer: Int32  # If customers are counted, the rows of a node ascend by this.
    prefix_utility: Int64  # u(P, T).
    outcome: Int64  # What its transactions reached, where the values are costs.


class Entry:
    """An item in a row."""

    column: UInt32
    value: Int64


class Occurrence:
    """A place where a column occurs. Both numbers count from the start of the arena."""

    row: UInt32
    entry: UInt32


class Column:
    """An item in a node."""

    bound: Int64  # The objective's bound on all under this branch, or `PRUNED`.
    row_bits: Int64  # For closed itemsets: its rows as bits, or 0 if the node has too many.
    item: Int32
    start: UInt32  # Its occurrences are start..stop.
    stop: UInt32
    row_count: UInt32  # The rows that hold it, before those with equal suffixes are merged.
    nth_child: UInt32  # In the node's n-th column: the number of the column to open n-th.


class Frame:
    """Where a node lies in its arena, and which of its children are left to open."""

    row_start: Int64
    row_stop: Int64
    column_start: Int64
    column_stop: Int64
    entry_stop: Int64
    occurrence_stop: Int64
    branch_start: Int64  # The columns with the numbers branch_start..branch_stop are branches.
    branch_stop: Int64
    first_merged: Int64  # From this column on, rows are delivered merged by their suffixes.
    length: Int64  # Of the prefix.
    next: Int64  # The children left to open are range(next, children, stride).
    children: Int64
    stride: Int64
    share: Float64  # For progress: each child's share of the whole tree.


class State:
    """All that a walk must remember between two steps, beside its arrays."""

    phase: Int64
    stop_at: Int64  # The turn ends before this phase.
    depth: Int64  # The frame of the deepest node, which is the parent of the child below.
    work: Int64  # What is left of this turn, in entries visited.
    reported: Int64  # The itemsets in this turn's batch.
    highest_sum: Int64  # In `Scratch.subtree_utilities`.

    # The child that is being opened.
    column: Int64  # Its branch in the parent.
    occurrence_start: Int64  # The occurrences that lead to its rows.
    occurrence_stop: Int64
    length: Int64
    support: Int64
    utility: Int64
    outcome: Int64
    customers: Int64
    entry_count: Int64  # In those rows. The child can have no more.
    bin_count: Int64  # How many of the parent's columns occur in those rows.
    perfect_support: Int64  # A later column with this support is a perfect extension.

    # The listing of subsets of the child's perfect extensions.
    extension_count: Int64
    gaining_count: Int64  # The extensions that add to the utility. They are ranked first.
    picked_count: Int64  # The extensions in the current subset.
    next_rank: Int64  # The extension to try next.
    subset_utility: Int64  # Of the prefix with the current subset.
    least_subset_utility: Int64  # For an objective that sets a limit for each child.


ROW = dtype_of(Row)
ENTRY = dtype_of(Entry)
OCCURRENCE = dtype_of(Occurrence)
COLUMN = dtype_of(Column)
FRAME = dtype_of(Frame)
STATE = dtype_of(State)


class ArenaSize(NamedTuple):
    """A number of records for each array of an arena."""

    rows: int = 0
    entries: int = 0
    columns: int = 0
    occurrences: int = 0

    @classmethod
    def up_to(cls, frame: np.void) -> Self:
        """What this frame's node takes, together with the nodes before it in its arena."""
        return cls(
            rows=int(frame["row_stop"]),
            entries=int(frame["entry_stop"]),
            columns=int(frame["column_stop"]),
            occurrences=int(frame["occurrence_stop"]),
        )


class Arena(NamedTuple):
    """The arrays in which nodes are stacked, each child after its parent."""

    rows: Records
    entries: Records
    columns: Records
    occurrences: Records

    @classmethod
    def allocate(cls, size: ArenaSize) -> Self:
        return cls(
            rows=np.empty(size.rows, ROW),
            entries=np.empty(size.entries, ENTRY),
            columns=np.empty(size.columns, COLUMN),
            occurrences=np.empty(size.occurrences, OCCURRENCE),
        )

    def head(self, size: ArenaSize) -> "Arena":
        """A view of the first records of each array."""
        return Arena(
            rows=self.rows[: size.rows],
            entries=self.entries[: size.entries],
            columns=self.columns[: size.columns],
            occurrences=self.occurrences[: size.occurrences],
        )

    def copy(self) -> "Arena":
        return Arena._make(array.copy() for array in self)


class Stack(NamedTuple):
    """The nodes from the top of a search down to its deepest, with a frame for each."""

    shared: Arena  # Holds the node of frame 0. Other threads read it too, so it is never written.
    private: Arena  # Holds the deeper nodes.
    frames: Records
    prefix: ItemIds  # The n-th item is at index n. Index 0 takes the branch of an empty target.
