"""Where each branch of a node occurs, and the visit of those places."""

from typing import Any

from gainset.engine.runtime.jit import prefetch, signed, step, unsigned
from gainset.engine.search.constraints import Constraints
from gainset.engine.search.structures import DEAD, WORD, Arena, Scratch
from gainset.engine.search.suffixes import index_suffixes
from gainset.model.arrays import Array

_ROWS_AHEAD, _LINES_AHEAD, _ENTRIES_A_CACHE_LINE = 8, 6, 5
_ROWS_WORTH_MERGING, _DENSE_ROW = 8, 8


@step
def keep_or_kill(columns: Array, number: int, is_open: bool, frame: Any) -> None:
    """List a branch, whose `stop` has counted its rows, and make room for its occurrences."""
    column = columns[number]
    if is_open:
        columns[frame.children].child = number
        frame.children += 1
        column.rows = column.stop
        column.start = column.stop = frame.occurrences
        frame.occurrences += column.rows
    else:
        column.bound = DEAD


@step
def index_occurrences(node: Arena, frame: Any, constraints: Constraints, scratch: Scratch) -> None:
    """List the rows of each column that is not dead."""
    columns, rows = node.columns[frame.first_column : frame.columns], frame.rows - frame.first_row
    entries = frame.entries - signed(node.rows[frame.first_row].start)
    has_room = frame.rows + rows <= len(node.rows) and frame.entries + entries <= len(node.entries)
    merges = has_room and rows >= _ROWS_WORTH_MERGING and not constraints.min_customers
    first_merged = max(len(columns) - WORD, 0)
    if merges and first_merged:  # A mask cannot hold a wide row's passengers.
        merges = not constraints.closed and _are_dense(columns[first_merged:], rows)
    if first_merged or not merges:
        index_rows(node, frame, columns, first_merged if merges else len(columns), scratch)
    if merges:
        index_suffixes(node, frame, columns[first_merged:], constraints.closed, scratch)


@step
def _are_dense(columns: Array, rows: int) -> bool:
    entries = 0
    for column in columns:
        entries += column.rows * (column.bound != DEAD)
    return entries >= _DENSE_ROW * rows


@step
def index_rows(node: Arena, frame: Any, columns: Array, stop: int, scratch: Scratch) -> None:
    """List the rows as they are, up to column `stop`. The columns from there on become masks."""
    for number in range(frame.first_row, frame.rows):
        row, mask = node.rows[unsigned(number)], 0
        for entry in range(signed(row.start), signed(row.stop)):
            place = signed(node.entries[unsigned(entry)].column)
            column = columns[unsigned(place)]
            if place >= stop:
                mask |= 1 << (place - stop)
            elif column.bound != DEAD:
                occurrence = node.occurrences[column.stop]
                occurrence.row, occurrence.entry = number, entry
                column.stop += 1
        if stop < len(columns):
            scratch.masks[unsigned(number - frame.first_row)] = mask


@step
def look_ahead(node: Arena, at: int, stop: int) -> None:
    """A branch's rows lie scattered in memory, so ask early for those that come soon."""
    occurrence = node.occurrences[unsigned(min(at + _ROWS_AHEAD, stop - 1))]
    entry = signed(occurrence.entry)
    prefetch(node.rows, signed(occurrence.row))
    for line in range(_LINES_AHEAD):
        prefetch(node.entries, entry + line * _ENTRIES_A_CACHE_LINE)


@step
def clear_tallies(scratch: Scratch, state: Any) -> None:
    for at in range(state.touched):
        tally = scratch.tallies[scratch.touched[at]]
        tally.support = tally.utility = tally.bound = 0
