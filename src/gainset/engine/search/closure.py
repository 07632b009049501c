"""The steps of the walk that only a search for closed itemsets takes."""

from typing import Any

from gainset.engine.runtime.jit import signed, step, unsigned
from gainset.engine.search.structures import WORD, Arena, Scratch
from gainset.model.arrays import Array


@step
def is_shadowed(scratch: Scratch, state: Any) -> bool:
    """Whether an item that may not join is in every row, so that nothing below is closed."""
    for at in range(state.touched):
        column = scratch.touched[at]
        if column < state.column and scratch.tallies[column].support == state.support:
            return True
    return False


@step
def is_shadowed_by_bits(columns: Array, branch: int) -> bool:
    """The same with no tally, where the node has marked its holders."""
    holders = columns[branch].holders
    for column in range(branch if holders else 0):
        if not holders & ~columns[unsigned(column)].holders:
            return True
    return False


@step
def mark_holders(node: Arena, frame: Any) -> None:
    """If the rows fit one word. A few giant baskets give many children, nearly all shadowed."""
    columns, count = node.columns[frame.first_column :], frame.rows - frame.first_row
    for number in range(count if count <= WORD else 0):
        row = node.rows[frame.first_row + number]
        for entry in range(signed(row.start), signed(row.stop)):
            columns[node.entries[unsigned(entry)].column].holders |= 1 << number


@step
def absorb_free_items(node: Arena, frame: Any, first: int, path: Array, scratch: Scratch) -> None:
    """Every closed itemset below holds the free columns, from `first` on, so they join the path.

    That shortens the rows, and counts their losses in every bound.
    """
    free = frame.columns - frame.first_column - first
    for column in node.columns[frame.columns - free : frame.columns]:
        frame.length += 1
        path[frame.length] = column.item
    for number in range(frame.rows - frame.first_row):
        row = node.rows[frame.first_row + number]
        for entry in range(signed(row.stop) - free, signed(row.stop)):
            row.base += node.entries[unsigned(entry)].value
        row.stop -= free
        if first < WORD:
            scratch.masks[number] &= (1 << first) - 1
