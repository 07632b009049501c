"""Occurrences for a node's last 64 columns, with the rows that end alike made one.

A branch sees only its own and later columns, so rows that agree on those are the same to it and
to every later branch. Rows are passed from column to column, and merged as they meet. On dense
data this leaves a branch a small part of its rows.
"""

from typing import Any

from gainset.engine.runtime.jit import bit_count, lowest_bit, signed, step, unsigned
from gainset.engine.search.structures import DEAD, Arena, Scratch
from gainset.engine.search.twins import NO_ROW, clear_table, place_of, share_passengers
from gainset.model.arrays import Array


@step
def index_suffixes(
    node: Arena, frame: Any, columns: Array, with_passengers: bool, scratch: Scratch
) -> None:
    """The merged rows are added to the node. They take no more room than its own."""
    later = 0
    for number in range(len(columns)):
        later |= signed(columns[number].bound != DEAD) << number
    for row in range(frame.first_row, frame.rows):
        _pass_on(node, frame, columns, row, later, scratch)
    while later:
        number = lowest_bit(later)
        later &= later - 1
        branch = columns[number]
        _merge_alike(node, frame, branch, -1 << number, with_passengers, scratch)
        for at in range(signed(branch.start), signed(branch.stop)):
            _pass_on(node, frame, columns, signed(node.occurrences[at].row), later, scratch)


@step
def _pass_on(
    node: Arena, frame: Any, columns: Array, row: int, later: int, scratch: Scratch
) -> None:
    """Make the row an occurrence of the first of these columns that it has."""
    mask = scratch.masks[unsigned(row - frame.first_row)]
    if mask & later:
        number = lowest_bit(mask & later)
        column = columns[unsigned(number)]
        _point(node, signed(column.stop), row, mask & -1 << number)
        column.stop += 1


@step
def _merge_alike(
    node: Arena, frame: Any, branch: Any, suffix: int, with_passengers: bool, scratch: Scratch
) -> None:
    """Earlier branches still need the rows as they are, so a merged row is a copy."""
    rows, entries, masks = node.rows[frame.first_row :], node.entries, scratch.masks
    start, stop = signed(branch.start), signed(branch.stop)
    size, first_copy = clear_table(scratch, stop - start), frame.rows - frame.first_row
    branch.stop = start
    for at in range(start, stop):
        number = signed(node.occurrences[unsigned(at)].row) - frame.first_row
        row, mask = rows[unsigned(number)], masks[unsigned(number)]
        place = place_of(scratch, size, mask, suffix)
        twin = signed(scratch.table[place])
        if twin == NO_ROW:
            scratch.table[place], scratch.places[place] = number, branch.stop
            _point(node, signed(branch.stop), frame.first_row + number, mask & suffix)
            branch.stop += 1
            continue
        if twin < first_copy:
            twin = scratch.table[place] = _copy(
                node, frame, twin, -1 if with_passengers else suffix, scratch
            )
            _point(node, signed(scratch.places[place]), frame.first_row + twin, mask & suffix)
        merged = rows[unsigned(twin)]
        merged.weight += row.weight
        merged.base += row.base
        merged.outcome += row.outcome
        for back in range(1, bit_count(mask & suffix) + 1):
            value = entries[unsigned(signed(row.stop) - back)].value
            entries[unsigned(signed(merged.stop) - back)].value += value
        share_passengers(entries, rows, twin, mask, suffix, scratch)


@step
def _point(node: Arena, at: int, row: int, suffix: int) -> None:
    occurrence = node.occurrences[unsigned(at)]
    occurrence.row = row
    occurrence.entry = signed(node.rows[unsigned(row)].stop) - bit_count(suffix)


@step
def _copy(node: Arena, frame: Any, number: int, wanted: int, scratch: Scratch) -> int:
    """Add a copy of a row's last columns to the node, and return its number."""
    copy, mask = frame.rows - frame.first_row, scratch.masks[number] & wanted
    old, new = node.rows[frame.first_row + number], node.rows[frame.rows]
    new.start, new.weight, new.buyer = frame.entries, old.weight, old.buyer
    new.base, new.outcome, scratch.masks[copy] = old.base, old.outcome, mask
    for at in range(signed(old.stop) - bit_count(mask), signed(old.stop)):
        source, target = node.entries[unsigned(at)], node.entries[unsigned(frame.entries)]
        target.column, target.value = source.column, source.value
        frame.entries += 1
    new.stop = frame.entries
    frame.rows += 1
    return int(copy)
