"""The depth-first walk for low-cost itemsets: the utility walk's steps, with other bounds."""

import math
from typing import Any

from gainset.engine.batches import COST, UTILITY, Batch
from gainset.engine.collectors import ANY_LENGTH, Bar
from gainset.engine.cost.bounds import Limits, Merit, is_promising
from gainset.engine.jit import kernel, signed, step, unsigned
from gainset.engine.tree.listing import begin_listing, list_next
from gainset.engine.tree.occurrences import clear_tallies, index_occurrences, look_ahead
from gainset.engine.tree.projection import FREE_KEY, begin_node, project
from gainset.engine.tree.structures import BUILD, CHOOSE, DONE, GROW, LIST, Arena, Rules, Scratch
from gainset.model.arrays import Array

_DEAD = -1


@kernel
def walk(
    shared: Arena,
    own: Arena,
    frames: Array,
    path: Array,
    rules: Rules,
    bar: Merit,
    found: Batch,
    batch_size: int,
    scratch: Scratch,
    states: Array,
    limits: Limits,
) -> None:
    state = states[0]
    while state.work > 0 and state.phase < GROW:
        if state.phase == LIST:
            row = state.found
            if (
                row == batch_size
                or len(found.items) - found.starts[row] <= state.length + state.free
            ):
                return
            _list_next(rules, bar, found, scratch, state)
            if state.found > row:
                found.scores[row, COST] = -found.scores[row, UTILITY]
                found.scores[row, UTILITY] = state.outcome
            continue

        frame = frames[state.depth]
        parent = own if state.depth else shared
        if state.phase == BUILD:
            state.phase = _build_child(parent, own, frames, rules, bar, limits, scratch, state)
        elif frame.next < frame.children:
            state.phase = _open_child(parent, frame, path, rules, limits, scratch, state)
        elif state.depth:
            state.depth -= 1
        else:
            state.phase = DONE


@step
def _list_next(rules: Rules, bar: Merit, found: Batch, scratch: Scratch, state: Any) -> None:
    """The subsets of a child differ only in cost and length, so the bar limits those."""
    floor, longest = state.floor, rules.max_length
    if bar.support:
        average, least = state.outcome / state.support, bar.outcome / bar.support
        if average < least:
            longest = 0
        # The products may wrap around, but fractions with equal floats cannot differ by that much.
        elif average == least and state.outcome * bar.support == bar.outcome * state.support:
            longest = min(longest, bar.length)
    if bar.per_cost:
        floor = max(floor, -math.ceil(min(state.outcome / bar.per_cost * (1 + 1e-9), 2.0**62)))
    narrowed = Rules(rules.min_length, longest, rules.min_support, rules.closed)
    if not list_next(narrowed, Bar(floor, ANY_LENGTH, scratch.members), found, scratch, state):
        state.phase = BUILD


@step
def _open_child(
    parent: Arena,
    frame: Any,
    path: Array,
    rules: Rules,
    limits: Limits,
    scratch: Scratch,
    state: Any,
) -> int:
    columns = parent.columns[frame.first_column :]
    state.column, state.length = columns[frame.next].child, frame.length + 1
    frame.next += frame.stride
    path[state.length] = columns[state.column].item
    _tally_child(parent, columns[state.column], rules, scratch, state)
    if state.support < rules.min_support:
        return CHOOSE
    state.floor = -limits.most_cost[state.support]
    if state.outcome < limits.least_outcome[state.support]:
        return BUILD
    if not begin_listing(
        columns, path, Bar(state.floor, ANY_LENGTH, scratch.members), scratch, state
    ):
        return BUILD
    if limits.cheapest_only:
        needed = min(max(rules.min_length - state.length, 0), state.free)
        state.floor = max(state.floor, state.utility + scratch.free[needed].before)
    return LIST


@step
def _tally_child(parent: Arena, branch: Any, rules: Rules, scratch: Scratch, state: Any) -> None:
    clear_tallies(scratch, state)
    support = utility = outcome = touched = scanned = 0
    for at in range(signed(branch.start), signed(branch.stop)):
        look_ahead(parent, at, signed(branch.stop))
        occurrence = parent.occurrences[at]
        row = parent.rows[occurrence.row]
        start, stop = signed(occurrence.entry) + 1, signed(row.stop)
        if stop - start < rules.min_length - state.length:
            continue
        weight, base = row.weight, row.base + parent.entries[occurrence.entry].value
        support += weight
        utility += base
        outcome += row.outcome
        scanned += stop - start
        for place in range(start, stop):
            entry = parent.entries[unsigned(place)]
            tally = scratch.tallies[entry.column]
            scratch.touched[unsigned(touched)] = entry.column
            touched += tally.support == 0
            tally.support += weight
            tally.utility += base + entry.value
    state.support, state.utility, state.outcome = support, utility, outcome
    state.touched, state.scanned, state.rows = (
        touched,
        scanned,
        signed(branch.stop) - signed(branch.start),
    )
    state.work -= scanned + 4 * state.rows + 32


@step
def _choose_columns(columns: Array, rules: Rules, scratch: Scratch, state: Any) -> tuple[int, int]:
    """Put the columns worth keeping in `pairs`, by support. Count branches and all of them."""
    branches = kept = 0
    for at in range(state.touched):
        column = scratch.touched[at]
        tally = scratch.tallies[column]
        tally.renamed = -1
        if tally.support >= rules.min_support and columns[column].bound != _DEAD:
            pair = scratch.pairs[kept]
            pair.index, pair.key = (
                column,
                tally.support if tally.support < state.support else FREE_KEY,
            )
            branches += tally.support < state.support
            kept += 1
    return branches, kept


@step
def _build_child(
    parent: Arena,
    own: Arena,
    frames: Array,
    rules: Rules,
    bar: Merit,
    limits: Limits,
    scratch: Scratch,
    state: Any,
) -> int:
    above, frame = frames[state.depth], frames[state.depth + 1]
    branches, kept = _choose_columns(parent.columns[above.first_column :], rules, scratch, state)
    if branches == 0 or state.length >= rules.max_length:
        return CHOOSE
    if not begin_node(own, frames, kept, state):
        return GROW

    project(parent, own, frames, signed(0), branches, rules, scratch, state)
    columns = own.columns[frame.first_column : frame.columns]
    for row in own.rows[frame.first_row : frame.rows]:
        for entry in range(signed(row.start), signed(row.stop)):
            columns[own.entries[unsigned(entry)].column].stop += 1
    for column in columns:
        count = signed(column.stop)
        column.start = column.stop = frame.occurrences
        frame.occurrences += count
    index_occurrences(own, frame.first_row, frame.rows, columns)

    frame.children, frame.next, frame.stride = 0, 0, 1
    for number in range(branches - 1, -1, -1):
        if is_promising(own, columns[number], rules.min_support, limits, bar, scratch.means):
            columns[frame.children].child = number
            frame.children += 1
        else:
            columns[number].bound = _DEAD
    if frame.children:
        frame.share = above.share / frame.children
        state.depth += 1
    return CHOOSE
