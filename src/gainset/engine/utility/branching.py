"""Step 4: bound each branch of a new node, and index the rows of those that survive."""

from typing import Any

from gainset.engine.collectors import Bar
from gainset.engine.jit import signed, step, unsigned
from gainset.engine.utility.bounds import admit, may_clear
from gainset.engine.utility.structures import Arena
from gainset.model.arrays import Array


@step
def bound_branches(rows: Array, entries: Array, columns: Array, slots: int, largest: Array) -> None:
    """Going backwards, a row knows at each entry the most that `slots` later ones can add."""
    for row in rows:
        start, stop = signed(row.start), signed(row.stop)
        limited = slots < stop - start - 1
        if limited:
            for at in range(slots):
                largest[at] = 0
        reach = row.base
        for at in range(stop - 1, start - 1, -1):
            entry = entries[unsigned(at)]
            value, column = entry.value, columns[entry.column]
            column.bound += max(reach + value, 0)
            column.stop += 1
            if not limited:
                reach += max(value, 0)
            elif slots:
                reach += admit(largest, slots, value)


@step
def choose_children(columns: Array, first: int, stop: int, bar: Bar, frame: Any) -> None:
    """List the surviving branches among first..stop, and make room for their occurrences."""
    children, end = 0, frame.occurrences
    for number in range(len(columns) - 1, -1, -1):
        column = columns[number]
        if first <= number < stop and may_clear(bar, column.bound, frame.length + 1):
            columns[children].child = number
            children += 1
            count = signed(column.stop)
            column.start = column.stop = end
            end += count
        else:
            column.bound = -1
    frame.children, frame.occurrences, frame.next, frame.stride = children, end, 0, 1


@step
def index_occurrences(arena: Arena, first_row: int, stop_row: int, columns: Array) -> None:
    for number in range(first_row, stop_row):
        row = arena.rows[number]
        for entry in range(signed(row.start), signed(row.stop)):
            column = columns[arena.entries[unsigned(entry)].column]
            if column.bound >= 0:
                occurrence = arena.occurrences[column.stop]
                occurrence.row, occurrence.entry = number, entry
                column.stop += 1
