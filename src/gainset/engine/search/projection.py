"""EFIM's database projection: a child gets its own copy of its rows, with only its secondary items.

EFIM orders the items once, by rising TWU. We order them anew in every node, by the objective's key,
which for utility is the rising local utility. The promising columns then have little after them,
and so have small subtree utilities. The price is that each row must be sorted again, which is
done with few jumps that the processor could not foresee:

- In a *narrow* child, of at most 64 columns, a row's columns are the bits of one word. That word
  also finds the rows with the same columns, which are merged.
- In a *wide* child, vector instructions find each column's rank in its row, and a long row becomes
  a bit set of two levels. Wide rows are seldom equal, so none is merged.

A row with no branch is left out, as no child of the new node would see it. So is one with fewer
later items than the minimum length still lacks, which was not counted either.

A row is read whole before its copy is written, and the copy is never longer. So the root can be
written over the node above it.
"""

from gainset.engine.runtime.instructions import bit_count, lowest_bit
from gainset.engine.runtime.jit import (
    ALL_BITS,
    BIT_IN_WORD,
    WORD_BITS,
    WORD_SHIFT,
    signed,
    step,
    unsigned,
)
from gainset.engine.runtime.sorting import rank_among, sort_pairs
from gainset.engine.search.merging import NO_ROW, clear_table, find_slot, keep_common_preceding
from gainset.engine.search.occurrences import prefetch_rows
from gainset.engine.search.scratch import DROPPED, VALUE_SHIFT, MergeTable, RowBuffer
from gainset.engine.search.structures import Arena, Frame, State
from gainset.model.arrays import Records, Units

_LONGEST_ROW_TO_RANK = 128
_MOST_BITS_TO_SHIFT = 40  # No table is larger, and a longer shift could overflow.


@step
def place_child(
    arena: Arena, parent_frame: Frame, frame: Frame, column_count: int, state: State
) -> bool:
    """Begin the child's frame at the top of the arena, and say whether the child is sure to fit."""
    if state.depth > 0:
        frame.row_start = parent_frame.row_stop
        frame.column_start = parent_frame.column_stop
        frame.entry_stop = parent_frame.entry_stop
        frame.occurrence_stop = parent_frame.occurrence_stop
    else:  # The parent lies in the shared arena, so this one is empty.
        frame.row_start = 0
        frame.column_start = 0
        frame.entry_stop = 0
        frame.occurrence_stop = 0
    frame.row_stop = frame.row_start
    frame.column_stop = frame.column_start + column_count
    frame.length = state.length
    frame.children = 0
    frame.next = 0
    frame.stride = 1
    return (
        frame.row_stop + state.occurrence_stop - state.occurrence_start <= len(arena.rows)
        and frame.entry_stop + state.entry_count <= len(arena.entries)
        and frame.column_stop <= len(arena.columns)
        and frame.occurrence_stop + state.entry_count <= len(arena.occurrences)
    )


@step
def number_columns(
    parent_columns: Records, columns: Records, bins: Records, pairs: Records
) -> None:
    """Write the child's columns in the order of their keys, and tell each bin its column there."""
    sort_pairs(pairs, len(columns))
    for number in range(len(columns)):
        parent_column = pairs[number].index
        bins[parent_column].child_column = number
        column = columns[number]
        column.item = parent_columns[parent_column].item
        column.bound = 0
        column.row_bits = 0
        column.row_count = 0


@step
def project_narrow_rows(
    parent: Arena,
    arena: Arena,
    frame: Frame,
    items_missing: int,
    bins: Records,
    values: Units,
    table: MergeTable,
    state: State,
) -> None:
    """Copy the rows of a child of at most 64 columns, and merge those that are equal."""
    entries = parent.entries
    rows = arena.rows[frame.row_start :]
    has_preceding = frame.branch_start > 0
    joining_bits = ALL_BITS << frame.branch_start  # Branches and perfect extensions.
    # In two shifts, as one by all 64 bits is undefined.
    perfect_bits = (ALL_BITS << (frame.branch_stop - 1)) << 1
    branch_bits = joining_bits & ~perfect_bits

    # With b branches, at most 2**b rows can differ.
    most_distinct = 1 << min(frame.branch_stop - frame.branch_start, _MOST_BITS_TO_SHIFT)
    slot_count = clear_table(
        table, min(state.occurrence_stop - state.occurrence_start, most_distinct)
    )
    row_count = 0
    entry_stop = frame.entry_stop
    for place in range(state.occurrence_start, state.occurrence_stop):
        prefetch_rows(parent, place, state.occurrence_stop)
        occurrence = parent.occurrences[unsigned(place)]
        row = parent.rows[occurrence.row]
        start = signed(occurrence.entry) + 1
        stop = signed(row.stop)
        if stop - start < items_missing:
            continue
        if has_preceding:
            start = signed(row.start)

        # No jump depends on whether a column is dropped, as the processor could not foresee it.
        mask = signed(0)
        for entry in range(start, stop):
            column = bins[entries[unsigned(entry)].column].child_column
            values[unsigned(column + VALUE_SHIFT)] = entries[unsigned(entry)].value
            mask |= signed(column > DROPPED) << (column & BIT_IN_WORD)
        if not mask & branch_bits:
            continue

        prefix_utility = row.prefix_utility + entries[occurrence.entry].value
        slot = find_slot(table, slot_count, mask, joining_bits)
        equal_row = signed(table.rows[slot])
        if equal_row == NO_ROW or rows[equal_row].customer != row.customer:
            table.rows[slot] = row_count
            table.masks[row_count] = mask
            copy = rows[row_count]
            copy.weight = row.weight
            copy.customer = row.customer
            copy.prefix_utility = prefix_utility
            copy.outcome = row.outcome
            copy.start = entry_stop
            entry_stop = _write_word(arena.entries, entry_stop, mask, signed(0), values)
            copy.stop = entry_stop
            row_count += 1
        else:
            merged = rows[equal_row]
            merged.weight += row.weight
            merged.prefix_utility += prefix_utility
            merged.outcome += row.outcome
            merged_stop = signed(merged.stop)
            for entry in range(merged_stop - bit_count(mask & joining_bits), merged_stop):
                merged_entry = arena.entries[unsigned(entry)]
                merged_entry.value += values[unsigned(signed(merged_entry.column) + VALUE_SHIFT)]
            table.masks[equal_row] = keep_common_preceding(
                arena.entries, merged, table.masks[equal_row], mask, joining_bits
            )
    frame.row_stop = frame.row_start + row_count
    frame.entry_stop = entry_stop


@step
def project_wide_rows(
    parent: Arena,
    arena: Arena,
    frame: Frame,
    items_missing: int,
    bins: Records,
    buffer: RowBuffer,
    state: State,
) -> None:
    """Copy the rows of a child of over 64 columns."""
    entries = parent.entries
    branch_start = frame.branch_start
    branch_stop = frame.branch_stop
    column_count = frame.column_stop - frame.column_start
    row_stop = frame.row_stop
    entry_stop = frame.entry_stop
    for place in range(state.occurrence_start, state.occurrence_stop):
        prefetch_rows(parent, place, state.occurrence_stop)
        occurrence = parent.occurrences[unsigned(place)]
        row = parent.rows[occurrence.row]
        start = signed(occurrence.entry) + 1
        stop = signed(row.stop)
        if stop - start < items_missing:
            continue
        if branch_start > 0:
            start = signed(row.start)

        # A dropped column is written too, and then written over, which spares a jump.
        length = signed(0)
        has_branch = False
        for entry in range(start, stop):
            column = bins[entries[unsigned(entry)].column].child_column
            buffer.values[unsigned(column + VALUE_SHIFT)] = entries[unsigned(entry)].value
            buffer.columns[unsigned(length)] = column
            length += column > DROPPED
            has_branch |= (branch_start <= column) & (column < branch_stop)
        if not has_branch:
            continue

        copy = arena.rows[row_stop]
        copy.start = entry_stop
        copy.stop = entry_stop + length
        copy.weight = row.weight
        copy.customer = row.customer
        copy.prefix_utility = row.prefix_utility + entries[occurrence.entry].value
        copy.outcome = row.outcome
        if length <= _LONGEST_ROW_TO_RANK:
            _write_by_ranks(arena.entries, entry_stop, buffer, length)
        else:
            _write_by_bits(arena.entries, entry_stop, buffer, length, column_count)
        row_stop += 1
        entry_stop += length
    frame.row_stop = row_stop
    frame.entry_stop = entry_stop


@step
def _write_by_ranks(entries: Records, start: int, buffer: RowBuffer, length: int) -> None:
    """Write the buffer's first `length` columns as ascending entries, from `start` on."""
    for place in range(length):
        column = signed(buffer.columns[unsigned(place)])
        entry = entries[unsigned(start + rank_among(buffer.columns, length, column))]
        entry.column = column
        entry.value = buffer.values[unsigned(column + VALUE_SHIFT)]


@step
def _write_by_bits(
    entries: Records, start: int, buffer: RowBuffer, length: int, column_count: int
) -> None:
    """Do as `_write_by_ranks`, in time that grows only with the length.

    Each column sets its bit, and the bit of its word. So reading them back visits only the words
    that are in use. It also clears them for the next row.
    """
    column_bits = buffer.column_bits
    word_bits = buffer.word_bits
    for place in range(length):
        column = signed(buffer.columns[unsigned(place)])
        word = column >> WORD_SHIFT
        column_bits[unsigned(word)] |= 1 << (column & BIT_IN_WORD)
        word_bits[unsigned(word >> WORD_SHIFT)] |= 1 << (word & BIT_IN_WORD)

    last_word = column_count >> WORD_SHIFT
    for group in range((last_word >> WORD_SHIFT) + 1):
        words_left = word_bits[group]
        word_bits[group] = 0
        while words_left:
            word = group * WORD_BITS + lowest_bit(words_left)
            start = _write_word(entries, start, column_bits[word], word * WORD_BITS, buffer.values)
            column_bits[word] = 0
            words_left &= words_left - 1


@step
def _write_word(entries: Records, place: int, bits: int, first_column: int, values: Units) -> int:
    """Write an entry for each set bit, from `place` on, and return the place after the last.

    Bit 0 stands for `first_column`.
    """
    while bits:
        column = first_column + lowest_bit(bits)
        entry = entries[unsigned(place)]
        entry.column = column
        entry.value = values[unsigned(column + VALUE_SHIFT)]
        place += 1
        bits &= bits - 1
    return place
