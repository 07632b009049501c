"""Writes a child's own rows, with only the columns that can still matter."""

from typing import Any

from gainset.engine.runtime.jit import bit_count, lowest_bit, signed, step, unsigned
from gainset.engine.runtime.sorting import sort_pairs
from gainset.engine.search.constraints import Constraints
from gainset.engine.search.occurrences import look_ahead
from gainset.engine.search.structures import WORD, Arena, Scratch
from gainset.engine.search.twins import (
    NO_ROW,
    clear_table,
    place_of,
    share_passengers,
    write_entries,
)
from gainset.model.arrays import Array

PASSENGER_KEY, FREE_KEY = -1, 2**63 - 1
_WORK_OF_A_COLUMN = 8  # In entries visited.
_MOST_BITS_TO_SHIFT = 40  # No table is larger, and a longer shift could overflow.


@step
def begin_node(own: Arena, frames: Array, columns: int, state: Any) -> bool:
    """Place the child on top of the arena, and say whether it is sure to fit."""
    above, frame = frames[state.depth], frames[state.depth + 1]
    stacked = state.depth > 0
    frame.rows = frame.first_row = above.rows * stacked
    frame.entries, frame.occurrences = above.entries * stacked, above.occurrences * stacked
    frame.first_column = above.columns * stacked
    frame.columns, frame.length = frame.first_column + columns, state.length
    return bool(
        frame.rows + state.rows <= len(own.rows)
        and frame.entries + state.scanned <= len(own.entries)
        and frame.columns <= len(own.columns)
        and frame.occurrences + state.scanned <= len(own.occurrences)
    )


@step
def project(
    parent: Arena,
    own: Arena,
    frames: Array,
    passengers: int,
    branches: int,
    constraints: Constraints,
    scratch: Scratch,
    state: Any,
) -> None:
    """Write the child's rows, with the columns that `pairs` names."""
    frame = frames[state.depth + 1]
    old = parent.columns[frames[state.depth].first_column :]
    _rename_columns(old, own.columns[frame.first_column : frame.columns], scratch)
    branch = old[state.column]
    if frame.columns - frame.first_column <= WORD:
        _copy_narrow_rows(
            parent, branch, own, frame, passengers, branches, constraints, scratch, state
        )
    else:
        _copy_wide_rows(
            parent, branch, own, frame, passengers, branches, constraints, scratch, state
        )
    state.work -= 2 * state.scanned + _WORK_OF_A_COLUMN * (frame.columns - frame.first_column)


@step
def _rename_columns(old: Array, new: Array, scratch: Scratch) -> None:
    """Number columns by ascending key, so that the promising ones have little after them."""
    sort_pairs(scratch.pairs, len(new))
    for number in range(len(new)):
        column = scratch.pairs[number].index
        scratch.tallies[column].renamed = number
        new[number].item = old[column].item
        new[number].bound = new[number].holders = new[number].stop = 0


@step
def _copy_narrow_rows(
    parent: Arena,
    branch: Any,
    arena: Arena,
    frame: Any,
    passengers: int,
    branches: int,
    constraints: Constraints,
    scratch: Scratch,
    state: Any,
) -> None:
    """With at most 64 columns a row is a bit mask, which sorts it and finds its equals."""
    entries, values, rows = parent.entries, scratch.values, arena.rows[frame.first_row :]
    size = clear_table(scratch, min(state.rows, 1 << min(branches, _MOST_BITS_TO_SHIFT)))
    passenger_bits = (1 << passengers) - 1
    branch_bits = ((2 << (passengers + branches - 1)) - 1) & ~passenger_bits
    count, end, needed = 0, frame.entries, constraints.min_length - state.length

    for at in range(signed(branch.start), signed(branch.stop)):
        look_ahead(parent, at, signed(branch.stop))
        occurrence = parent.occurrences[at]
        row = parent.rows[occurrence.row]
        start, stop = signed(occurrence.entry) + 1, signed(row.stop)
        if stop - start < needed:
            continue
        mask = 0
        for entry in range(signed(row.start) if passengers else start, stop):
            column = scratch.tallies[entries[unsigned(entry)].column].renamed
            values[unsigned(column + 1)] = entries[unsigned(entry)].value
            mask |= signed(column >= 0) << (column & 63)
        if not mask & branch_bits:
            continue

        place = place_of(scratch, size, mask, ~passenger_bits)
        twin, base = signed(scratch.table[place]), row.base + entries[occurrence.entry].value
        if twin == NO_ROW or rows[twin].buyer != row.buyer:
            scratch.table[place], scratch.masks[count] = count, mask
            new = rows[count]
            new.start, new.weight, new.base, new.outcome = end, row.weight, base, row.outcome
            new.buyer = row.buyer
            new.stop = end = write_entries(arena.entries, end, mask, signed(0), values)
            count += 1
            continue

        merged = rows[twin]
        merged.weight += row.weight
        merged.base += base
        merged.outcome += row.outcome
        stop = signed(merged.stop)
        for entry in range(stop - bit_count(mask & ~passenger_bits), stop):
            target = arena.entries[unsigned(entry)]
            target.value += values[unsigned(signed(target.column) + 1)]
        share_passengers(arena.entries, rows, twin, mask, ~passenger_bits, scratch)
    frame.rows, frame.entries = frame.first_row + count, end


@step
def _copy_wide_rows(
    parent: Arena,
    branch: Any,
    arena: Arena,
    frame: Any,
    passengers: int,
    branches: int,
    constraints: Constraints,
    scratch: Scratch,
    state: Any,
) -> None:
    """Wide rows are seldom equal, so none are merged."""
    entries, values, kept = parent.entries, scratch.values, scratch.kept
    groups = (frame.columns - frame.first_column) // (WORD * WORD) + 1
    rows, end, needed = frame.rows, frame.entries, constraints.min_length - state.length

    for at in range(signed(branch.start), signed(branch.stop)):
        look_ahead(parent, at, signed(branch.stop))
        occurrence = parent.occurrences[at]
        row = parent.rows[occurrence.row]
        start, stop = signed(occurrence.entry) + 1, signed(row.stop)
        if stop - start < needed:
            continue
        count, branches_on = 0, False
        for entry in range(signed(row.start) if passengers else start, stop):
            column = scratch.tallies[entries[unsigned(entry)].column].renamed
            values[unsigned(column + 1)] = entries[unsigned(entry)].value
            kept[unsigned(count)] = column
            count += column >= 0
            branches_on |= (passengers <= column) & (column < passengers + branches)
        if branches_on:
            new = arena.rows[rows]
            new.start, new.stop, new.weight, new.outcome = end, end + count, row.weight, row.outcome
            new.base, new.buyer = row.base + entries[occurrence.entry].value, row.buyer
            _write_in_order(arena.entries, end, count, groups, scratch)
            rows, end = rows + 1, end + count
    frame.rows, frame.entries = rows, end


@step
def _write_in_order(entries: Array, end: int, count: int, groups: int, scratch: Scratch) -> None:
    """Two levels of bits sort the kept columns."""
    words, summary = scratch.words, scratch.summary
    for at in range(count):
        column = signed(scratch.kept[unsigned(at)])
        words[unsigned(column >> 6)] |= 1 << (column & 63)
        summary[unsigned(column >> 12)] |= 1 << ((column >> 6) & 63)
    for group in range(groups):
        in_use, summary[group] = summary[group], 0
        while in_use:
            word = group * WORD + lowest_bit(in_use)
            end = write_entries(entries, end, words[word], word * WORD, scratch.values)
            words[word] = 0
            in_use &= in_use - 1
