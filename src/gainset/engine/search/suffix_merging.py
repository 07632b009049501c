"""Occurrence delivery and transaction merging in one, for a node's last 64 columns. This is ours.

A branch sees only its own and later columns: a row's *suffix*. Rows with the same suffix are the
same to it, and to every later branch, though they differ in earlier columns:

    a c d
    b c d      The branches c and d need only one row for all three.
    c d

So each row is first delivered only to its first branch. The branches are then taken in order. Each
merges the rows that it has received, and passes every row that is left on to that row's next
branch. On dense data this leaves a branch a small part of its rows.

Occurrences number rows from the start of the arena, and the `MergeTable` from that of the node.
"""

from gainset.engine.runtime.instructions import bit_count, lowest_bit
from gainset.engine.runtime.jit import ALL_BITS, Words, signed, step, unsigned
from gainset.engine.search.merging import NO_ROW, clear_table, find_slot, keep_common_preceding
from gainset.engine.search.scratch import MergeTable
from gainset.engine.search.structures import PRUNED, Arena, Column, Frame, Occurrence
from gainset.model.arrays import Records


@step
def deliver_merged_suffixes(
    arena: Arena, frame: Frame, keeps_preceding: bool, table: MergeTable
) -> None:
    """Fill the lists of the columns from `first_merged` on. `table.masks` has each row's bits.

    The merged rows are added to the node. They take no more room than its own rows do.
    """
    columns = arena.columns[frame.column_start + frame.first_merged : frame.column_stop]
    if len(columns) == 0:
        return
    branches_left = signed(0)
    for number in range(len(columns)):
        branches_left |= signed(columns[number].bound != PRUNED) << number
    for row in range(frame.row_start, frame.row_stop):
        mask = table.masks[unsigned(row - frame.row_start)]
        _pass_on(arena, columns, row, mask, branches_left)

    while branches_left:
        number = lowest_bit(branches_left)
        branches_left &= branches_left - 1
        branch = columns[number]
        suffix_bits = ALL_BITS << number
        copied_bits = ALL_BITS if keeps_preceding else suffix_bits
        _merge_equal_suffixes(
            arena, frame, branch, suffix_bits=suffix_bits, copied_bits=copied_bits, table=table
        )
        for place in range(signed(branch.start), signed(branch.stop)):
            row = signed(arena.occurrences[place].row)
            mask = table.masks[unsigned(row - frame.row_start)]
            _pass_on(arena, columns, row, mask, branches_left)


@step
def _pass_on(arena: Arena, columns: Records, row: int, mask: int, branches_left: int) -> None:
    """Deliver a row to the first of `branches_left` that its mask has, if there is one."""
    if mask & branches_left:
        number = lowest_bit(mask & branches_left)
        branch = columns[unsigned(number)]
        suffix = mask & (ALL_BITS << number)
        _point_at_suffix(arena.occurrences[branch.stop], arena.rows, row, suffix)
        branch.stop += 1


@step
def _merge_equal_suffixes(
    arena: Arena,
    frame: Frame,
    branch: Column,
    suffix_bits: int,
    copied_bits: int,
    table: MergeTable,
) -> None:
    """Shorten the branch's occurrences to one for each distinct suffix.

    Earlier branches still need the rows as they are, so a merged row is a copy, with the columns
    in `copied_bits`. It is made when a second row with the same suffix turns up.
    """
    entries = arena.entries
    row_start = frame.row_start
    start = signed(branch.start)
    stop = signed(branch.stop)
    slot_count = clear_table(table, stop - start)
    first_copy = frame.row_stop - row_start
    branch.stop = start
    for place in range(start, stop):
        row_in_arena = signed(arena.occurrences[unsigned(place)].row)
        row = arena.rows[unsigned(row_in_arena)]
        mask = table.masks[unsigned(row_in_arena - row_start)]
        suffix = mask & suffix_bits
        slot = find_slot(table, slot_count, mask, suffix_bits)
        equal_row = signed(table.rows[slot])
        if equal_row == NO_ROW:
            table.rows[slot] = row_in_arena - row_start
            table.occurrences[slot] = branch.stop
            _point_at_suffix(arena.occurrences[branch.stop], arena.rows, row_in_arena, suffix)
            branch.stop += 1
            continue

        if equal_row < first_copy:
            equal_row = _copy_row(arena, frame, equal_row, copied_bits, table.masks)
            table.rows[slot] = equal_row
            occurrence = arena.occurrences[table.occurrences[slot]]
            _point_at_suffix(occurrence, arena.rows, row_start + equal_row, suffix)
        merged = arena.rows[unsigned(row_start + equal_row)]
        merged.weight += row.weight
        merged.prefix_utility += row.prefix_utility
        merged.outcome += row.outcome
        for from_end in range(1, bit_count(suffix) + 1):
            value = entries[unsigned(signed(row.stop) - from_end)].value
            entries[unsigned(signed(merged.stop) - from_end)].value += value
        table.masks[unsigned(equal_row)] = keep_common_preceding(
            entries, merged, table.masks[unsigned(equal_row)], mask, suffix_bits
        )


@step
def _point_at_suffix(occurrence: Occurrence, rows: Records, row: int, suffix: int) -> None:
    """Make the occurrence name this row of the arena, and the entry at which its suffix begins."""
    occurrence.row = row
    occurrence.entry = signed(rows[unsigned(row)].stop) - bit_count(suffix)


@step
def _copy_row(arena: Arena, frame: Frame, row_in_node: int, copied_bits: int, masks: Words) -> int:
    """Add to the node a copy of a row's last columns, and return the copy's number in the node."""
    mask = masks[row_in_node] & copied_bits
    original = arena.rows[frame.row_start + row_in_node]
    copy = arena.rows[frame.row_stop]
    copy.weight = original.weight
    copy.customer = original.customer
    copy.prefix_utility = original.prefix_utility
    copy.outcome = original.outcome
    copy.start = frame.entry_stop
    for place in range(signed(original.stop) - bit_count(mask), signed(original.stop)):
        original_entry = arena.entries[unsigned(place)]
        copied_entry = arena.entries[unsigned(frame.entry_stop)]
        copied_entry.column = original_entry.column
        copied_entry.value = original_entry.value
        frame.entry_stop += 1
    copy.stop = frame.entry_stop

    copy_in_node = frame.row_stop - frame.row_start
    masks[copy_in_node] = mask
    frame.row_stop += 1
    return copy_in_node
