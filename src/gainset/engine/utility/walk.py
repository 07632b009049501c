"""The depth-first walk. It can pause between any two steps, and go on with a higher bar."""

from typing import Any

from gainset.engine.batches import Batch
from gainset.engine.collectors import Bar
from gainset.engine.jit import kernel, step
from gainset.engine.tree.listing import begin_listing, list_next
from gainset.engine.tree.occurrences import index_occurrences
from gainset.engine.tree.projection import begin_node, project
from gainset.engine.tree.structures import (
    BUILD,
    CHOOSE,
    DONE,
    GROW,
    LIST,
    Arena,
    Rules,
    Scratch,
)
from gainset.engine.utility.bounds import may_clear
from gainset.engine.utility.branching import (
    advance_rich_children,
    bound_branches,
    choose_children,
    choose_columns,
)
from gainset.engine.utility.tally import is_shadowed, tally_child
from gainset.model.arrays import Array


@kernel
def walk(
    shared: Arena,
    own: Arena,
    frames: Array,
    path: Array,
    rules: Rules,
    bar: Bar,
    found: Batch,
    batch_size: int,
    scratch: Scratch,
    states: Array,
) -> None:
    """Frame 0 lies in the shared arena, which is only read; deeper frames lie in our own."""
    state = states[0]
    while state.work > 0 and state.phase < GROW:
        if state.phase == LIST:
            room = len(found.items) - found.starts[state.found]
            if state.found == batch_size or room <= state.length + state.free:
                return
            if not list_next(rules, bar, found, scratch, state):
                state.phase = BUILD
            continue

        frame = frames[state.depth]
        parent = own if state.depth else shared
        if state.phase == BUILD:
            state.phase = _build_child(parent, own, frames, rules, bar, scratch, state)
        elif frame.next < frame.children:
            state.phase = _open_child(parent, frame, path, rules, bar, scratch, state)
        elif state.depth:
            state.depth -= 1
        else:
            state.phase = DONE


@step
def _open_child(
    parent: Arena, frame: Any, path: Array, rules: Rules, bar: Bar, scratch: Scratch, state: Any
) -> int:
    columns = parent.columns[frame.first_column :]
    state.column, state.length = columns[frame.next].child, frame.length + 1
    frame.next += frame.stride
    branch = columns[state.column]
    if not may_clear(bar, branch.bound, state.length):
        return CHOOSE
    path[state.length] = branch.item
    state.nodes += 1
    tally_child(parent, branch, rules, scratch, state)
    if state.support < rules.min_support or (rules.closed and is_shadowed(scratch, state)):
        return CHOOSE
    return LIST if begin_listing(columns, path, bar, scratch, state) else BUILD


@step
def _build_child(
    parent: Arena, own: Arena, frames: Array, rules: Rules, bar: Bar, scratch: Scratch, state: Any
) -> int:
    if state.length + (state.free if rules.closed else 0) >= rules.max_length:
        return CHOOSE
    passengers, branches, kept = choose_columns(rules, bar, scratch, state)
    if branches == 0:
        return CHOOSE

    if not begin_node(own, frames, kept, state):
        return GROW

    project(parent, own, frames, passengers, branches, rules, scratch, state)
    frame = frames[state.depth + 1]
    rows, columns = (
        own.rows[frame.first_row : frame.rows],
        own.columns[frame.first_column : frame.columns],
    )
    bound_branches(rows, own.entries, columns, rules.max_length - state.length - 1, scratch.largest)
    choose_children(columns, passengers, passengers + branches, bar, frame)
    if frame.children:
        advance_rich_children(columns, frame.children, scratch.pairs)
        index_occurrences(own, frame.first_row, frame.rows, columns)
        frame.share = frames[state.depth].share / frame.children
        state.depth += 1
    return CHOOSE
