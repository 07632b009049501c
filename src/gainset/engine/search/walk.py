"""The depth-first walk, which is EFIM's recursion turned into a loop over an explicit stack.

Each child passes through these phases, unless one of them ends it:

    OPEN      Take the deepest node's next child, and test its bound.
    COUNT     Count the items in its rows.
    TEST      Test it against the constraints.
    LIST      Report its prefix, with each subset of its perfect extensions that reaches the
              threshold.
    CHOOSE    Choose its secondary items, and order them.
    PROJECT   Project its database onto them, and add up their bounds.
    BRANCH    Choose its primary items as its children.
    DELIVER   Deliver their occurrences.
    DESCEND   Go down into it.

As in EFIM, an item is *secondary* if its local utility reaches the threshold, so that it may be in
an itemset below. It is *primary* if its subtree utility does too, so that it may be the next one.

The loop is ours. All that it knows is in arrays, so it can return to Python between any two phases,
and go on with a higher threshold, on another thread, or on another machine. COUNT, PROJECT and
DELIVER only add up or copy rows, so threads can share those phases of the root (`root_slices`).
"""

from typing import NamedTuple

from gainset.engine.runtime.batches import Batch
from gainset.engine.runtime.jit import WORD_BITS, kernel, step
from gainset.engine.runtime.scheduler import Threshold
from gainset.engine.search.closure import (
    absorb_perfect_extensions,
    breaks_prefix,
    breaks_prefix_by_bits,
    mark_row_bits,
)
from gainset.engine.search.compatibility import keep_compatible
from gainset.engine.search.constraints import Constraints, may_grow
from gainset.engine.search.local_utility import count_items
from gainset.engine.search.objective import DROP_KEY, Hooks
from gainset.engine.search.occurrences import deliver_unmerged, group_by_length
from gainset.engine.search.projection import (
    number_columns,
    place_child,
    project_narrow_rows,
    project_wide_rows,
)
from gainset.engine.search.scratch import DROPPED, Bins, Scratch
from gainset.engine.search.structures import (
    BRANCH,
    CHOOSE,
    COUNT,
    DELIVER,
    DESCEND,
    DONE,
    GROW,
    LIST,
    OPEN,
    PROJECT,
    TEST,
    Arena,
    Frame,
    Stack,
    State,
)
from gainset.engine.search.subtree_utility import may_subtree_reach
from gainset.model.arrays import ItemIds, Records

# Sort keys that put a child's columns before and after all its branches.
_PRECEDING_KEY = -1
_PERFECT_KEY = 2**63 - 1
_FEWEST_ROWS_TO_GROUP = 64
_WORK_OF_A_PROJECTED_ENTRY = 2  # In entries visited: it is read and written.
_WORK_OF_A_COLUMN = 8


class Goal(NamedTuple):
    """What an itemset must meet to be reported in this turn."""

    constraints: Constraints
    objective: Hooks
    threshold: Threshold


@kernel
def walk(
    stack: Stack, goal: Goal, batch: Batch, batch_size: int, scratch: Scratch, states: Records
) -> None:
    """Search until the work is spent, the batch or the arena is full, or `stop_at` is reached.

    `states` holds one `State`, which is read and updated.
    """
    state: State = states[0]
    constraints, objective, threshold = goal
    while state.phase != state.stop_at and state.phase < GROW:
        if state.work <= 0 and state.phase < PROJECT:  # Later phases share their scratch.
            return
        parent = stack.private if state.depth > 0 else stack.shared
        parent_frame: Frame = stack.frames[state.depth]
        parent_columns = parent.columns[parent_frame.column_start : parent_frame.column_stop]
        frame: Frame = stack.frames[state.depth + 1]

        if state.phase == OPEN:
            if parent_frame.next >= parent_frame.children:
                _ascend(state)
            elif _open(parent, parent_frame, goal, scratch, state):
                stack.prefix[state.length] = parent_columns[state.column].item
                state.phase = COUNT

        elif state.phase == COUNT:
            count_items(parent, constraints, objective, scratch.bins, scratch.largest, state)
            state.phase = TEST

        elif state.phase == TEST:
            if not _passes(constraints, parent_columns, stack.prefix, scratch.bins, state):
                state.phase = OPEN
            elif objective.begin_listing(
                constraints, threshold, parent_columns, stack.prefix, scratch, state
            ):
                state.phase = LIST
            else:
                state.phase = CHOOSE

        elif state.phase == LIST:
            free_entries = len(batch.itemsets.flat) - batch.itemsets.starts[state.reported]
            longest = state.length + state.extension_count
            if state.reported == batch_size or free_entries <= longest:
                return
            if not objective.list_next(constraints, threshold, batch, scratch.listing, state):
                state.phase = CHOOSE

        elif state.phase == CHOOSE:
            bins = scratch.bins
            count = _choose_secondary_items(parent_columns, frame, goal, bins, scratch.pairs, state)
            if frame.branch_start == frame.branch_stop:
                state.phase = OPEN
            elif place_child(stack.private, parent_frame, frame, count, state):
                columns = stack.private.columns[frame.column_start : frame.column_stop]
                number_columns(parent_columns, columns, bins.by_column, scratch.pairs)
                state.work -= _WORK_OF_A_COLUMN * count
                state.phase = PROJECT
            else:
                state.phase = GROW

        elif state.phase == PROJECT:
            items_missing = constraints.min_length - state.length
            totals = scratch.bins.by_column
            buffer = scratch.row_buffer
            table = scratch.merge_table
            if frame.column_stop - frame.column_start <= WORD_BITS:
                project_narrow_rows(
                    parent, stack.private, frame, items_missing, totals, buffer.values, table, state
                )
            else:
                project_wide_rows(
                    parent, stack.private, frame, items_missing, totals, buffer, state
                )
            if constraints.closed:
                absorb_perfect_extensions(stack.private, frame, stack.prefix, table.masks)
            objective.add_bounds(constraints, stack.private, frame, scratch.largest)
            state.work -= _WORK_OF_A_PROJECTED_ENTRY * state.entry_count
            state.phase = BRANCH

        elif state.phase == BRANCH:
            objective.choose_children(constraints, threshold, stack.private, frame, scratch.pairs)
            state.phase = DELIVER if frame.children > 0 else OPEN

        elif state.phase == DELIVER:
            if frame.first_merged > 0:  # The rows of a narrow node have their masks already.
                deliver_unmerged(stack.private, frame, scratch.merge_table.masks)
            state.phase = DESCEND

        else:
            if constraints.closed:
                mark_row_bits(stack.private, frame)
            objective.finish_node(constraints, threshold, stack.private, frame, scratch)
            if frame.children > 0:
                frame.share = parent_frame.share / frame.children
                state.depth += 1
            state.phase = OPEN


@step
def _ascend(state: State) -> None:
    """Leave a node that has no child left to open."""
    if state.depth > 0:
        state.depth -= 1
    else:
        state.phase = DONE


@step
def _open(parent: Arena, frame: Frame, goal: Goal, scratch: Scratch, state: State) -> bool:
    """Take the node's next child, and say whether its items are worth counting."""
    constraints, objective, threshold = goal
    columns = parent.columns[frame.column_start : frame.column_stop]
    state.column = columns[frame.next].nth_child
    state.length = frame.length + 1
    frame.next += frame.stride
    branch = columns[state.column]
    state.occurrence_start = branch.start
    state.occurrence_stop = branch.stop

    # The threshold may have risen since this branch was chosen.
    if not objective.may_open(threshold, branch, state.length):
        return False
    if constraints.closed and breaks_prefix_by_bits(columns, state.column):
        return False

    if branch.row_count == 0:  # The root, whose rows are grouped already, but not sorted.
        return True
    has_many_rows = state.occurrence_stop - state.occurrence_start >= _FEWEST_ROWS_TO_GROUP
    if has_many_rows and constraints.min_customers == 0:  # A customer's rows must stay together.
        group_by_length(parent, scratch.regrouping, state)

    least_utility = objective.least_utility(threshold)
    is_sparse = len(columns) > WORD_BITS
    if is_sparse and least_utility > 0 and state.length < constraints.max_length:
        return may_subtree_reach(parent, least_utility, scratch.subtree_utilities, state)
    return True


@step
def _passes(
    constraints: Constraints, columns: Records, prefix: ItemIds, bins: Bins, state: State
) -> bool:
    """Whether the counted child, or an itemset under it, can meet the constraints."""
    if not may_grow(constraints, state.support) or state.customers < constraints.min_customers:
        return False
    compatibility = constraints.compatibility
    is_restricted = len(compatibility.needs) > 0
    if is_restricted and not keep_compatible(compatibility, columns, prefix, bins, state):
        return False
    return not (constraints.closed and breaks_prefix(bins, state))


@step
def _choose_secondary_items(
    parent_columns: Records, frame: Frame, goal: Goal, bins: Bins, pairs: Records, state: State
) -> int:
    """Choose the parent's columns that the child keeps, and return how many they are.

    Each goes into `pairs` with a key, whose order will be that of the child's columns. The child's
    `frame` learns which numbers its branches will have.
    """
    constraints, objective, threshold = goal
    shortest = state.length
    if constraints.closed:
        shortest += state.extension_count
    if shortest >= constraints.max_length:
        frame.branch_start = 0
        frame.branch_stop = 0
        return 0

    kept_count = 0
    preceding_count = 0
    branch_count = 0
    for place in range(state.bin_count):
        column = bins.in_use[place]
        totals = bins.by_column[column]
        totals.child_column = DROPPED
        if column == state.column or not may_grow(constraints, totals.support):
            continue
        key = objective.column_key(threshold, parent_columns[column], totals, state.length + 1)
        if key == DROP_KEY:
            continue

        pair = pairs[kept_count]
        pair.index = column
        kept_count += 1
        if column < state.column:
            pair.key = _PRECEDING_KEY
            preceding_count += 1
        elif totals.support == state.perfect_support:
            pair.key = _PERFECT_KEY
        else:
            pair.key = key
            branch_count += 1
    frame.branch_start = preceding_count
    frame.branch_stop = preceding_count + branch_count
    return kept_count
