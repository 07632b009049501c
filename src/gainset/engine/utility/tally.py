"""Adds up what each later column would bring to a child."""

from typing import Any

from gainset.engine.jit import signed, step, unsigned
from gainset.engine.tree.occurrences import clear_tallies, look_ahead
from gainset.engine.tree.structures import Arena, Rules, Scratch
from gainset.engine.utility.bounds import best_addition


@step
def tally_child(parent: Arena, branch: Any, rules: Rules, scratch: Scratch, state: Any) -> None:
    entries, tallies = parent.entries, scratch.tallies
    clear_tallies(scratch, state)

    slots, needed = rules.max_length - state.length, rules.min_length - state.length
    support = utility = touched = scanned = 0
    for at in range(signed(branch.start), signed(branch.stop)):
        look_ahead(parent, at, signed(branch.stop))
        occurrence = parent.occurrences[at]
        row = parent.rows[occurrence.row]
        start, stop = signed(occurrence.entry) + 1, signed(row.stop)
        if stop - start < needed:
            continue
        weight, base = row.weight, row.base + entries[occurrence.entry].value
        support += weight
        utility += base
        if slots == 0 and not rules.closed:
            continue
        addition, least = best_addition(entries, start, stop, slots, scratch.largest)
        if rules.closed:
            # Any item of the row can spoil closedness, even one that could not join.
            start, least = signed(row.start), -(2**62)
        scanned += stop - start
        for entry in range(start, stop):
            column, value = entries[unsigned(entry)].column, entries[unsigned(entry)].value
            tally = tallies[column]
            scratch.touched[unsigned(touched)] = column
            touched += tally.support == 0
            tally.support += weight
            tally.utility += base + value
            # An item outside the row's best takes the place of the least of them.
            tally.bound += max(base + addition - max(least - value, 0), 0)

    state.support, state.utility, state.touched, state.scanned = support, utility, touched, scanned
    state.rows = signed(branch.stop) - signed(branch.start)
    state.work -= scanned + 4 * state.rows + 32


@step
def is_shadowed(scratch: Scratch, state: Any) -> bool:
    """Whether an item that may not join is in every row, so that nothing below is closed."""
    for at in range(state.touched):
        column = scratch.touched[at]
        if column < state.column and scratch.tallies[column].support == state.support:
            return True
    return False
