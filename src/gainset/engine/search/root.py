"""Where a search begins: the transactions that hold the target.

The problem of the best itemsets that hold a target is TMKU's. TMKU mines first, and then looks the
target up in a tree of the results. We make the target the prefix of the root, so that no other
transaction is read and no other itemset is visited.

The root is built by the walk itself. This module writes a *start node* above it, whose one branch
is the whole target as if it were one item. Its columns are:

    0                       not used
    1 .. target_column - 1  the preceding items
    target_column           the target, which may be empty
    later ones              the other items, in the order in which they are first seen

Only items that occur become columns, so the cost is that of the target's transactions. Where those
are so many that threads share them, every item has a column from the start.
"""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gainset.engine.rows.postings import Part
from gainset.engine.runtime.instructions import prefetch
from gainset.engine.runtime.jit import kernel, unsigned
from gainset.engine.runtime.parallel import in_parallel
from gainset.engine.search.constraints import NO_ITEMS, Constraints
from gainset.engine.search.structures import FRAME, NO_CUSTOMER, Arena, ArenaSize
from gainset.model.arrays import (
    Counts,
    ItemIds,
    Positions,
    Records,
    Units,
    stable_order,
    starts_from,
)
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged, Rows

# In the place of an item's column.
_UNSEEN = 0
_EXCLUDED = -1

_NO_ITEM = -1  # The item of an empty target.
_NO_BOUND = 2**63 - 1
_ROWS_AHEAD = 8
_VALUES_A_CACHE_LINE = 8
_ROWS_A_BLOCK = 2048
# A slice has at least so many entries, and so many for each item, as it needs bins of its own.
ENTRIES_A_SLICE = 25_000
ENTRIES_AN_ITEM = 4


class Root(NamedTuple):
    """The rows that hold the target, and the items that may not join it."""

    part: Part
    holders: Positions  # The rows of the part that hold the target.
    target: ItemIds
    excluded: ItemIds = NO_ITEMS  # They are treated as if they were in no row.
    preceding: ItemIds = NO_ITEMS  # They may not join either, but can be in a closure.

    @classmethod
    def of(cls, part: Part, constraints: Constraints) -> Self:
        holders = part.holders(constraints.target)
        return cls(part, holders, target=constraints.target, excluded=constraints.excluded)


class StartNode(NamedTuple):
    """The node above the root. Opening its one branch like any other gives the root."""

    arena: Arena
    frames: Records  # Its one frame.
    longest_row: int
    slices: list[slice]  # Of its rows, one for each thread. No customer's rows are parted.


def start_node(root: Root, counts_customers: bool, budget: Budget) -> StartNode:
    """Copy the root's rows to a new arena. To count customers, they are ordered by customer."""
    rows = root.part.rows
    item_count = root.part.item_count
    customers = rows.buyers if counts_customers else None
    holders = root.holders
    if customers is not None:
        holders = holders[stable_order(customers[holders])]
    lengths = rows.items.starts[holders + 1] - rows.items.starts[holders]
    entries_before = starts_from(lengths)
    item_entries = int(entries_before[-1])

    least_entries = max(ENTRIES_A_SLICE, ENTRIES_AN_ITEM * item_count)
    slice_count = budget.threads_for(item_entries // least_entries)
    slices = [slice(0, len(holders))]
    if slice_count > 1:
        slices = _even_slices(entries_before, slice_count, holders, customers)

    target_column = len(root.preceding) + 1
    size = ArenaSize(
        rows=len(holders),
        # Each row has an entry for the target, and `_copy_rows` writes one past a slice's last.
        entries=item_entries + len(holders) + len(slices),
        columns=target_column + 1 + min(item_count, item_entries),
        occurrences=len(holders),
    )
    # The root will lie over these rows, and may add as many by merging suffixes.
    arena = Arena.allocate(size._replace(rows=2 * size.rows, entries=2 * size.entries))

    column_of = np.full(item_count, _UNSEEN, np.int32)
    if len(slices) > 1:
        column_of[:] = np.arange(target_column + 1, size.columns)
        arena.columns["item"][target_column + 1 :] = np.arange(item_count)
    column_of[root.preceding] = np.arange(1, target_column)
    column_of[root.excluded] = _EXCLUDED
    column_of[root.target] = target_column

    def copy_slice(number: int) -> int:
        places = slices[number]
        copied = holders[places]
        if customers is None:
            copied = copied[_order_by_length(lengths[places])]
        column_count = _copy_rows(
            rows.items,
            rows.values,
            holders=copied,
            column_of=column_of,
            target_column=target_column,
            arena=arena,
            first_row=places.start,
            first_entry=int(entries_before[places.start]) + places.start + number,
        )
        _copy_row_fields(rows, copied, customers, out=arena.rows[places])
        return column_count

    column_counts = in_parallel(copy_slice, range(len(slices)), slice_count)
    if len(slices) == 1:
        size = size._replace(columns=column_counts[0])
    _finish_columns(arena.columns[: size.columns], root, target_column)
    frames = _start_frames(size, len(root.target))
    return StartNode(arena, frames, longest_row=int(lengths.max(initial=0)), slices=slices)


def _even_slices(
    entries_before: Counts, count: int, holders: Positions, customers: Positions | None
) -> list[slice]:
    """Cut the holders into at most `count` slices, with about as many entries in each."""
    even_entries = np.arange(count) * entries_before[-1] // count
    cuts = np.searchsorted(entries_before[:-1], even_entries, side="right") - 1
    if customers is not None:  # Move each cut back to its customer's first row.
        ascending = customers[holders]
        first_rows = np.searchsorted(ascending, ascending[cuts])
        cuts = np.where(ascending[cuts] == NO_CUSTOMER, cuts, first_rows)
    distinct_cuts = sorted({0, *cuts.tolist(), len(holders)})
    return [slice(start, stop) for start, stop in pairwise(distinct_cuts)]


def _order_by_length(lengths: Counts) -> Positions:
    """An order that puts rows of one length together, so that the processor foresees their ends.

    Rows are sorted a block at a time, which keeps them near their places in memory. Only speed
    depends on the order, so a length is cut to its low byte, which NumPy sorts in one pass.
    """
    row_count = len(lengths)
    block_count = row_count // _ROWS_A_BLOCK + 1
    blocks = np.zeros((block_count, min(_ROWS_A_BLOCK, row_count)), np.uint8)
    blocks.reshape(-1)[:row_count] = lengths
    block_starts = _ROWS_A_BLOCK * np.arange(block_count)
    order: Positions = blocks.argsort(kind="stable") + block_starts[:, np.newaxis]
    is_padding = order >= row_count
    return order[~is_padding]


def _copy_row_fields(
    rows: Rows, holders: Positions, customers: Positions | None, out: Records
) -> None:
    """Write what the data has for each row over the defaults that `_copy_rows` left."""
    if rows.weights is not None:
        out["weight"] = rows.weights[holders]
    if rows.bases is not None:
        out["prefix_utility"] = rows.bases[holders]
    if rows.outcomes is not None:
        out["outcome"] = rows.outcomes[holders]
    if customers is not None:
        out["customer"] = customers[holders]


def _finish_columns(columns: Records, root: Root, target_column: int) -> None:
    """Name the preceding items, and make the target the one child, with an occurrence a row."""
    columns["bound"] = 0
    columns["row_bits"] = 0
    columns["item"][1:target_column] = root.preceding
    columns[0]["nth_child"] = target_column

    branch = columns[target_column]
    branch["item"] = root.target[-1] if len(root.target) else _NO_ITEM
    branch["bound"] = _NO_BOUND
    branch["start"] = 0
    branch["stop"] = len(root.holders)
    branch["row_count"] = 0  # By this the walk knows the root.


def _start_frames(size: ArenaSize, target_length: int) -> Records:
    """An array with the one frame of a start node of this size."""
    frames = np.zeros(1, FRAME)
    frame = frames[0]
    frame["row_stop"] = size.rows
    frame["entry_stop"] = size.entries
    frame["column_stop"] = size.columns
    frame["occurrence_stop"] = size.occurrences
    frame["length"] = target_length - 1  # The walk counts the branch as one more item.
    frame["children"] = 1
    frame["stride"] = 1
    frame["share"] = 1
    return frames


@kernel
def _copy_rows(
    items: Ragged,
    values: Units,
    holders: Positions,
    column_of: NDArray[np.int32],
    target_column: int,
    arena: Arena,
    first_row: int,
    first_entry: int,
) -> int:
    """Write each row as its preceding items, then the target as one entry, then the rest.

    An unseen item gets the next column. Returns the number of columns.
    """
    has_preceding = target_column > 1
    column_count = target_column + 1
    entry_stop = first_entry
    for number in range(len(holders)):
        row_ahead = holders[min(number + _ROWS_AHEAD, len(holders) - 1)]
        entry_ahead = items.starts[row_ahead]
        prefetch(items.flat, entry_ahead)
        prefetch(values, entry_ahead)
        prefetch(values, entry_ahead + _VALUES_A_CACHE_LINE)

        start = items.starts[holders[number]]
        stop = items.starts[holders[number] + 1]
        row = arena.rows[first_row + number]
        row.start = entry_stop
        row.weight = 1
        row.customer = NO_CUSTOMER
        row.prefix_utility = 0
        row.outcome = 0
        if has_preceding:
            for place in range(start, stop):
                column = column_of[items.flat[place]]
                if _UNSEEN < column < target_column:
                    arena.entries[entry_stop].column = column
                    arena.entries[entry_stop].value = values[place]
                    entry_stop += 1

        occurrence = arena.occurrences[first_row + number]
        occurrence.row = first_row + number
        occurrence.entry = entry_stop
        entry_stop += 1

        target_utility = 0
        for place in range(start, stop):
            item = unsigned(items.flat[unsigned(place)])
            value = values[unsigned(place)]
            if column_of[item] == _UNSEEN:
                column_of[item] = column_count
                arena.columns[column_count].item = item
                column_count += 1
            # Always written, and kept only for a later column, which spares a jump.
            column = column_of[item]
            entry = arena.entries[unsigned(entry_stop)]
            entry.column = column
            entry.value = value
            entry_stop += column > target_column
            target_utility += value * (column == target_column)
        row.stop = entry_stop

        target_entry = arena.entries[occurrence.entry]
        target_entry.column = target_column
        target_entry.value = target_utility
    return column_count
