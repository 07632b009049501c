"""Where each branch of a node occurs, and the visit of those places."""

from typing import Any

from gainset.engine.runtime.jit import prefetch, signed, step, unsigned
from gainset.engine.search.structures import DEAD, Arena, Scratch
from gainset.model.arrays import Array

_ROWS_AHEAD, _ENTRIES_A_CACHE_LINE = 8, 5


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
def index_occurrences(arena: Arena, first_row: int, stop_row: int, columns: Array) -> None:
    """Dead columns are passed over."""
    for number in range(first_row, stop_row):
        row = arena.rows[number]
        for entry in range(signed(row.start), signed(row.stop)):
            column = columns[arena.entries[unsigned(entry)].column]
            if column.bound != DEAD:
                occurrence = arena.occurrences[column.stop]
                occurrence.row, occurrence.entry = number, entry
                column.stop += 1


@step
def look_ahead(node: Arena, at: int, stop: int) -> None:
    """A branch's rows lie scattered in memory, so ask early for those that come soon."""
    occurrence = node.occurrences[unsigned(min(at + _ROWS_AHEAD, stop - 1))]
    entry = signed(occurrence.entry)
    prefetch(node.rows, signed(occurrence.row))
    prefetch(node.entries, entry)
    prefetch(node.entries, entry + _ENTRIES_A_CACHE_LINE)
    prefetch(node.entries, entry + 2 * _ENTRIES_A_CACHE_LINE)


@step
def clear_tallies(scratch: Scratch, state: Any) -> None:
    for at in range(state.touched):
        tally = scratch.tallies[scratch.touched[at]]
        tally.support = tally.utility = tally.bound = 0
