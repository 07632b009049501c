"""Which columns a new node keeps, and which of its branches are worth opening."""

from typing import Any

from gainset.engine.collectors import Bar
from gainset.engine.jit import signed, step, unsigned
from gainset.engine.sorting import sort_pairs
from gainset.engine.tree.projection import FREE_KEY, PASSENGER_KEY
from gainset.engine.tree.structures import Rules, Scratch
from gainset.engine.utility.bounds import admit, may_clear
from gainset.model.arrays import Array

_RICH = 2  # Times the mean bound of a row.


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
            pair.key = PASSENGER_KEY
            passengers += 1
        elif tally.support == state.support:
            pair.key = FREE_KEY
        else:
            pair.key = tally.bound
            branches += 1
    return passengers, branches, kept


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
            column.rows = column.stop
            column.start = column.stop = end
            end += column.rows
        else:
            column.bound = -1
    frame.children, frame.occurrences, frame.next, frame.stride = children, end, 0, 1


@step
def advance_rich_children(columns: Array, children: int, pairs: Array) -> None:
    """Open early the branches whose bound rests on few rows, in turn with the others.

    Such rows are giant baskets. Their itemsets are quickly listed and raise the bar the most.
    """
    bounds = rows = 0.0
    for at in range(children):
        bounds += columns[columns[at].child].bound
        rows += columns[columns[at].child].rows
    rich = others = 0
    for at in range(children):
        child = columns[at].child
        if columns[child].bound * rows > _RICH * bounds * columns[child].rows:
            pairs[rich].key, pairs[rich].index = -columns[child].bound // columns[child].rows, child
            rich += 1
        else:
            columns[others].child = child
            others += 1
    sort_pairs(pairs, rich)
    while rich:
        if others >= rich:
            columns[rich + others - 1].child = columns[others - 1].child
            others -= 1
        else:
            columns[rich + others - 1].child = pairs[rich - 1].index
            rich -= 1
