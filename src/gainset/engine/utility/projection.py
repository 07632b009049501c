"""Step 3: write the child's own rows, with only the columns that can still matter."""

from typing import Any

from gainset.engine.collectors import Bar
from gainset.engine.jit import bit_count, lowest_bit, signed, step, unsigned
from gainset.engine.sorting import sort_pairs
from gainset.engine.utility.bounds import may_clear
from gainset.engine.utility.structures import WORD, Arena, Rules, Scratch
from gainset.engine.utility.tally import look_ahead
from gainset.model.arrays import Array

_PASSENGER_KEY, _FREE_KEY = -1, 2**63 - 1
_HASH_FACTOR = 0x1E3779B97F4A7C15


@step
def choose_columns(rules: Rules, bar: Bar, scratch: Scratch, state: Any) -> tuple[int, int, int]:
    """Put the columns worth keeping in `pairs`. Count passengers, branches and all of them."""
    passengers = branches = kept = 0
    for at in range(state.touched):
        column = scratch.touched[at]
        tally = scratch.tallies[column]
        tally.renamed = -1
        if column == state.column or tally.support < rules.min_support:
            continue
        if not may_clear(bar, tally.bound, state.length + 1):
            continue
        pair = scratch.pairs[kept]
        pair.index = column
        kept += 1
        if column < state.column:
            pair.key = _PASSENGER_KEY
            passengers += 1
        elif tally.support == state.support:
            pair.key = _FREE_KEY
        else:
            pair.key = tally.bound
            branches += 1
    return passengers, branches, kept


@step
def rename_columns(old: Array, new: Array, scratch: Scratch) -> None:
    """Number columns by ascending bound, so that the promising ones have little after them."""
    sort_pairs(scratch.pairs, len(new))
    for number in range(len(new)):
        column = scratch.pairs[number].index
        scratch.tallies[column].renamed = number
        new[number].item = old[column].item
        new[number].bound = new[number].stop = 0


@step
def _write_entries(entries: Array, at: int, mask: int, offset: int, values: Array) -> int:
    while mask:
        column = unsigned(offset + lowest_bit(mask))
        entry = entries[unsigned(at)]
        entry.column, entry.value = column, values[column + unsigned(1)]
        at += 1
        mask &= mask - 1
    return at


@step
def copy_narrow_rows(
    parent: Arena,
    branch: Any,
    arena: Arena,
    frame: Any,
    passengers: int,
    branches: int,
    rules: Rules,
    scratch: Scratch,
    state: Any,
) -> None:
    """With at most 64 columns a row is a bit mask, which sorts it and finds its equals."""
    entries, values, table = parent.entries, scratch.values, scratch.table
    size = 4
    while size < 2 * state.rows and size < (2 << min(branches, 40)):
        size *= 2
    for at in range(size):
        table[at].mask = 0
    passenger_bits = (1 << passengers) - 1
    branch_bits = ((2 << (passengers + branches - 1)) - 1) & ~passenger_bits
    rows, end, needed = frame.rows, frame.entries, rules.min_length - state.length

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

        key = mask & ~passenger_bits
        place = (((key ^ (key >> 29)) * _HASH_FACTOR) >> 32) & (size - 1)
        while table[place].mask != 0 and table[place].mask != key:
            place = (place + 1) & (size - 1)
        slot, base = table[place], row.base + entries[occurrence.entry].value
        if slot.mask == 0:
            slot.mask, slot.passengers, slot.row = key, mask & passenger_bits, rows
            new = arena.rows[rows]
            new.start, new.weight, new.base = end, row.weight, base
            new.stop = end = _write_entries(arena.entries, end, mask, signed(0), values)
            rows += 1
            continue

        twin = arena.rows[slot.row]
        twin.weight += row.weight
        twin.base += base
        first = signed(twin.stop) - bit_count(key)
        for entry in range(first, signed(twin.stop)):
            target = arena.entries[unsigned(entry)]
            target.value += values[unsigned(signed(target.column) + 1)]
        if slot.passengers & ~mask:
            # A merged row keeps the passengers that all its transactions share.
            slot.passengers &= mask
            twin.start = first = first - bit_count(slot.passengers)
            _write_entries(arena.entries, first, slot.passengers, signed(0), values)
    frame.rows, frame.entries = rows, end


@step
def copy_wide_rows(
    parent: Arena,
    branch: Any,
    arena: Arena,
    frame: Any,
    passengers: int,
    branches: int,
    rules: Rules,
    scratch: Scratch,
    state: Any,
) -> None:
    """Wide rows are seldom equal, so none are merged. Two levels of bits sort them."""
    entries, values, words, summary = parent.entries, scratch.values, scratch.words, scratch.summary
    groups = (frame.columns - frame.first_column) // (WORD * WORD) + 1
    rows, end, needed = frame.rows, frame.entries, rules.min_length - state.length

    for at in range(signed(branch.start), signed(branch.stop)):
        look_ahead(parent, at, signed(branch.stop))
        occurrence = parent.occurrences[at]
        row = parent.rows[occurrence.row]
        start, stop = signed(occurrence.entry) + 1, signed(row.stop)
        if stop - start < needed:
            continue
        branches_on = False
        for entry in range(signed(row.start) if passengers else start, stop):
            column = scratch.tallies[entries[unsigned(entry)].column].renamed
            if column >= 0:
                values[column + 1] = entries[unsigned(entry)].value
                words[column >> 6] |= 1 << (column & 63)
                summary[column >> 12] |= 1 << ((column >> 6) & 63)
                branches_on |= passengers <= column < passengers + branches
        first = end
        for group in range(groups):
            in_use, summary[group] = summary[group], 0
            while in_use:
                word = group * WORD + lowest_bit(in_use)
                end = _write_entries(arena.entries, end, words[word], word * WORD, values)
                words[word] = 0
                in_use &= in_use - 1
        if branches_on:
            new = arena.rows[rows]
            new.start, new.stop, new.weight = first, end, row.weight
            new.base = row.base + entries[occurrence.entry].value
            rows += 1
        else:
            end = first
    frame.rows, frame.entries = rows, end
