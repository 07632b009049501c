"""Rank by utility: the sum of an itemset's values, over the rows that hold all its items.

The bounds are EFIM's. A child keeps the items whose local utility reaches the threshold, and opens
those whose subtree utility does. The order in which it opens them is ours: the last column first,
as its subtree is the smallest and raises the threshold for the larger ones.
"""

from typing import NamedTuple

from gainset.engine.runtime.batches import UTILITY, Batch, ScoreTable, empty_batch
from gainset.engine.runtime.jit import signed, step
from gainset.engine.runtime.sorting import sort_pairs
from gainset.engine.search.constraints import Constraints
from gainset.engine.search.objective import DROP_KEY
from gainset.engine.search.occurrences import add_child, first_merged_column
from gainset.engine.search.perfect_extensions import begin_subsets, next_subset
from gainset.engine.search.scratch import Bin, Listing, Scratch
from gainset.engine.search.structures import PRUNED, Arena, Column, Frame, State
from gainset.engine.search.subtree_utility import add_subtree_utilities
from gainset.engine.search.suffix_merging import deliver_merged_suffixes
from gainset.engine.search.threshold import UtilityThreshold, may_reach
from gainset.model.arrays import ItemIds, Positions, Records, Units

_RICH_FACTOR = 2  # A branch is rich if its bound for a row is over so many times the mean.


class Utility(NamedTuple):
    """An `Objective`. search/objective.py says what each method must do."""

    floor: int = 1  # The minimum utility, from which the threshold starts.

    def no_itemsets(self) -> Batch:
        return empty_batch()

    def first_threshold(self) -> UtilityThreshold:
        return UtilityThreshold(self.floor)

    def keys(self, scores: ScoreTable) -> Units:
        return scores[:, UTILITY]

    def order(self, batch: Batch, k: int | None = None, threads: int = 1) -> Positions:
        return batch.order(batch.scores[:, UTILITY], threads)[:k]

    def ties(self, found: Batch, row: int) -> bool:
        return bool(found.scores[row, UTILITY] == found.scores[row - 1, UTILITY])

    def raised(self, threshold: UtilityThreshold, key: float) -> UtilityThreshold:
        if key > threshold.utility:
            return UtilityThreshold(int(key))
        return threshold

    def raised_to_last(self, threshold: UtilityThreshold, best: Batch) -> UtilityThreshold:
        utility = int(best.scores[-1, UTILITY])
        if utility < threshold.utility:
            return threshold
        items = best.itemsets.at(best.size - 1)
        return UtilityThreshold(utility, length=len(items), items=items.copy())

    # The walk's hooks.

    def may_open(self, threshold: UtilityThreshold, branch: Column, length: int) -> bool:
        return may_reach(threshold, branch.bound, length)

    def least_utility(self, threshold: UtilityThreshold) -> int:
        return threshold.utility

    def needs_local_utility(self) -> bool:
        return True

    def begin_listing(
        self,
        constraints: Constraints,
        threshold: UtilityThreshold,
        columns: Records,
        prefix: ItemIds,
        scratch: Scratch,
        state: State,
    ) -> bool:
        return begin_subsets(columns, prefix, threshold.utility, scratch, state)

    def list_next(
        self,
        constraints: Constraints,
        threshold: UtilityThreshold,
        batch: Batch,
        listing: Listing,
        state: State,
    ) -> bool:
        return next_subset(
            constraints,
            threshold,
            max_length=constraints.max_length,
            batch=batch,
            listing=listing,
            state=state,
        )

    def column_key(
        self, threshold: UtilityThreshold, column: Column, totals: Bin, length: int
    ) -> int:
        if may_reach(threshold, totals.local_utility, length):
            return signed(totals.local_utility)
        return DROP_KEY

    def add_bounds(
        self, constraints: Constraints, arena: Arena, frame: Frame, largest: Units
    ) -> None:
        rows = arena.rows[frame.row_start : frame.row_stop]
        columns = arena.columns[frame.column_start : frame.column_stop]
        slots = constraints.max_length - (frame.length + 1)
        add_subtree_utilities(rows, arena.entries, columns, slots, largest)

    def choose_children(
        self,
        constraints: Constraints,
        threshold: UtilityThreshold,
        arena: Arena,
        frame: Frame,
        pairs: Records,
    ) -> None:
        columns = arena.columns[frame.column_start : frame.column_stop]
        child_length = frame.length + 1
        for number in range(len(columns) - 1, -1, -1):
            is_branch = frame.branch_start <= number < frame.branch_stop
            if is_branch and may_reach(threshold, columns[number].bound, child_length):
                add_child(columns, number, frame)
            else:
                columns[number].bound = PRUNED
        if frame.children > 0:
            _bring_rich_children_forward(columns, frame.children, pairs)
            frame.first_merged = first_merged_column(arena, frame, constraints)

    def finish_node(
        self,
        constraints: Constraints,
        threshold: UtilityThreshold,
        arena: Arena,
        frame: Frame,
        scratch: Scratch,
    ) -> None:
        deliver_merged_suffixes(arena, frame, constraints.closed, scratch.merge_table)


@step
def _bring_rich_children_forward(columns: Records, child_count: int, pairs: Records) -> None:
    """Reorder the children so that the rich ones, richest first, take turns with the others.

    A child is rich if its bound rests on few rows. Such rows are giant baskets, whose itemsets are
    quickly listed and raise the threshold the most. With the rich R and S, a b R c S becomes
    R a S b c.
    """
    total_bound = 0.0  # Floats, as the products below could overflow.
    total_rows = 0.0
    for place in range(child_count):
        child = columns[columns[place].nth_child]
        total_bound += child.bound
        total_rows += child.row_count

    # The rich go into `pairs`, and the others close up.
    rich_count = signed(0)
    other_count = 0
    for place in range(child_count):
        number = columns[place].nth_child
        child = columns[number]
        if child.bound * total_rows > _RICH_FACTOR * total_bound * child.row_count:
            pairs[rich_count].key = -child.bound // child.row_count
            pairs[rich_count].index = number
            rich_count += 1
        else:
            columns[other_count].nth_child = number
            other_count += 1
    sort_pairs(pairs, rich_count)

    # Fill the order from its end, always from the longer list, so that nothing is written over.
    while rich_count > 0:
        place = rich_count + other_count - 1
        if other_count >= rich_count:
            other_count -= 1
            columns[place].nth_child = columns[other_count].nth_child
        else:
            rich_count -= 1
            columns[place].nth_child = pairs[rich_count].index
