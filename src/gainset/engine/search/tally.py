"""Adds up what each later column would bring to a child."""

from typing import Any

from gainset.engine.runtime.jit import signed, step, unsigned
from gainset.engine.search.bounds import best_addition
from gainset.engine.search.constraints import Constraints
from gainset.engine.search.objective import Hooks
from gainset.engine.search.occurrences import clear_tallies, look_ahead
from gainset.engine.search.structures import Arena, Scratch
from gainset.model.amounts import MAX_TOTAL

_WORK_OF_A_ROW, _WORK_OF_A_CHILD = 4, 32  # In entries visited.


@step
def may_reach(
    parent: Arena, branch: Any, width: int, least: int, scratch: Scratch, state: Any
) -> bool:
    """A glance at the bounds of the child's own branches, which ends at the first to reach `least`.

    It costs half a tally, and on sparse data most children have no such branch.
    """
    entries, bounds, utility, highest = parent.entries, scratch.bounds, 0, 0
    for column in range(state.column, width):
        bounds[unsigned(column)] = 0
    for at in range(signed(branch.start), signed(branch.stop)):
        look_ahead(parent, at, signed(branch.stop))
        occurrence = parent.occurrences[unsigned(at)]
        row = parent.rows[occurrence.row]
        reach = max(row.base + entries[occurrence.entry].value, 0)
        utility += reach
        state.work -= signed(row.stop) - signed(occurrence.entry) + _WORK_OF_A_ROW
        for entry in range(signed(row.stop) - 1, signed(occurrence.entry), -1):
            column = entries[unsigned(entry)].column
            reach += max(entries[unsigned(entry)].value, 0)
            bounds[column] += reach
            highest = max(highest, bounds[column])
        if max(utility, highest) >= least:
            return True
    return False


@step
def tally_child(
    parent: Arena,
    branch: Any,
    constraints: Constraints,
    objective: Hooks,
    scratch: Scratch,
    state: Any,
) -> None:
    entries, tallies = parent.entries, scratch.tallies
    clear_tallies(scratch, state)

    slots, needed = constraints.max_length - state.length, constraints.min_length - state.length
    support = utility = outcome = touched = scanned = addition = least = buyers = 0
    buyer = -1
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
        outcome += row.outcome
        buyers, buyer = buyers + (row.buyer != buyer), row.buyer
        if slots == 0 and not constraints.closed:
            continue
        if objective.bounds_rows():
            addition, least = best_addition(entries, start, stop, slots, scratch.largest)
        if constraints.closed:
            # Any item of the row can spoil closedness, even one that could not join.
            start, least = signed(row.start), -MAX_TOTAL
        scanned += stop - start
        for entry in range(start, stop):
            column, value = entries[unsigned(entry)].column, entries[unsigned(entry)].value
            tally = tallies[column]
            scratch.touched[unsigned(touched)] = column
            touched += tally.support == 0
            tally.support += weight
            tally.utility += base + value
            if objective.bounds_rows():
                # An item outside the row's best takes the place of the least of them.
                tally.bound += max(base + addition - max(least - value, 0), 0)

    state.support, state.utility, state.outcome = support, utility, outcome
    state.buyers, state.free_support = buyers, support
    state.touched, state.scanned = touched, scanned
    state.rows = signed(branch.stop) - signed(branch.start)
    state.work -= scanned + _WORK_OF_A_ROW * state.rows + _WORK_OF_A_CHILD
