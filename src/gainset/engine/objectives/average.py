"""Rank by average utility, u(X) / |X|. Comparisons are exact, so ties fall by the usual order.

Every bound here is a total, to be divided by L, the length of the shortest itemset that it covers.
The local utility serves as it is, since a longer itemset has only a larger divisor.

The bound of a branch z is tighter than its subtree utility. With L = |Pz|, a row T gives it

    max(u(Pz, T), min(u(Pz, T) + re(T), L × largest(T)), 0)

where re(T) is the sum of the positive values after z, and largest(T) the largest of them. Later
items add at most re(T) to the total, and cannot lift the mean above the largest of them.

For example, let u(Pz, T) = 6 and L = 2, with the later values 5 and 1. The row gives
min(6 + 6, 2 × 5) = 10, so no itemset under z has a mean above 5 in it.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from gainset.engine.rows.numbering import ranks_of
from gainset.engine.runtime.batches import UTILITY, Batch, ScoreTable, empty_batch
from gainset.engine.runtime.jit import signed, step, unsigned
from gainset.engine.search.constraints import Constraints, accepts
from gainset.engine.search.objective import DROP_KEY
from gainset.engine.search.occurrences import add_child, first_merged_column
from gainset.engine.search.perfect_extensions import begin_subsets, report_subset
from gainset.engine.search.scratch import Bin, Listing, Scratch
from gainset.engine.search.structures import (
    NO_PERFECT_EXTENSIONS,
    PRUNED,
    Arena,
    Column,
    Frame,
    State,
)
from gainset.engine.search.suffix_merging import deliver_merged_suffixes
from gainset.engine.search.threshold import ANY_LENGTH
from gainset.model.arrays import ItemIds, Positions, Records, Units
from gainset.model.transactions import MAX_ITEMS_PER_TRANSACTION

LENGTH = 2  # The column of scores after utility and support.


class AverageThreshold(NamedTuple):
    """The least average that counts, as the fraction `utility / per`."""

    utility: int
    per: int
    length: int = ANY_LENGTH  # The most items that an itemset may have, if it only ties.


class Average(NamedTuple):
    """An `Objective` whose threshold starts from `floor / per`: by default, any positive value."""

    floor: int = 1
    per: int = MAX_ITEMS_PER_TRANSACTION

    def no_itemsets(self) -> Batch:
        return empty_batch(scores=LENGTH + 1)

    def first_threshold(self) -> AverageThreshold:
        return AverageThreshold(self.floor, self.per)

    def keys(self, scores: ScoreTable) -> Units:
        return scores[:, UTILITY] // scores[:, LENGTH]

    def order(self, batch: Batch, k: int | None = None, threads: int = 1) -> Positions:
        # A float cannot hold a whole average exactly, but it can tell the fractional parts apart.
        lengths = batch.scores[:, LENGTH]
        wholes, remainders = np.divmod(batch.scores[:, UTILITY], lengths)
        fraction_ranks = ranks_of(remainders / lengths)
        merit = ranks_of(wholes) * (fraction_ranks.max(initial=0) + 1) + fraction_ranks
        return batch.order(merit, threads)[:k]

    def ties(self, found: Batch, row: int) -> bool:
        return _exact_average(found, row) == _exact_average(found, row - 1)

    def raised(self, threshold: AverageThreshold, key: float) -> AverageThreshold:
        if int(key) * threshold.per > threshold.utility:
            return AverageThreshold(int(key), per=1)
        return threshold

    def raised_to_last(self, threshold: AverageThreshold, best: Batch) -> AverageThreshold:
        utility = int(best.scores[-1, UTILITY])
        length = int(best.scores[-1, LENGTH])
        if utility * threshold.per >= threshold.utility * length:
            return AverageThreshold(utility, per=length, length=length)
        return threshold

    # The walk's hooks.

    def may_open(self, threshold: AverageThreshold, branch: Column, length: int) -> bool:
        is_empty_root = length == 0
        return is_empty_root or _may_reach(threshold, branch.bound, length)

    def least_utility(self, threshold: AverageThreshold) -> int:
        """The threshold rounded up, which even a single item must reach."""
        return (threshold.utility + threshold.per - 1) // threshold.per

    def needs_local_utility(self) -> bool:
        return True

    def begin_listing(
        self,
        constraints: Constraints,
        threshold: AverageThreshold,
        columns: Records,
        prefix: ItemIds,
        scratch: Scratch,
        state: State,
    ) -> bool:
        """Only the prefix itself is listed. Each item changes the divisor, so all are branches."""
        state.perfect_support = NO_PERFECT_EXTENSIONS
        if not accepts(constraints, state.length, state.support):
            return False
        if not _may_reach(threshold, state.utility, state.length):
            return False
        return begin_subsets(columns, prefix, state.utility, scratch, state)

    def list_next(
        self,
        constraints: Constraints,
        threshold: AverageThreshold,
        batch: Batch,
        listing: Listing,
        state: State,
    ) -> bool:
        batch.scores[state.reported, LENGTH] = state.length
        report_subset(batch, listing, state)
        return False

    def column_key(
        self, threshold: AverageThreshold, column: Column, totals: Bin, length: int
    ) -> int:
        if _may_reach(threshold, totals.local_utility, length):
            return signed(totals.local_utility)
        return DROP_KEY

    def add_bounds(
        self, constraints: Constraints, arena: Arena, frame: Frame, largest: Units
    ) -> None:
        rows = arena.rows[frame.row_start : frame.row_stop]
        columns = arena.columns[frame.column_start : frame.column_stop]
        _add_average_bounds(rows, arena.entries, columns, length=frame.length + 1)

    def choose_children(
        self,
        constraints: Constraints,
        threshold: AverageThreshold,
        arena: Arena,
        frame: Frame,
        pairs: Records,
    ) -> None:
        columns = arena.columns[frame.column_start : frame.column_stop]
        child_length = frame.length + 1
        for number in range(len(columns) - 1, -1, -1):
            is_branch = frame.branch_start <= number < frame.branch_stop
            if is_branch and _may_reach(threshold, columns[number].bound, child_length):
                add_child(columns, number, frame)
            else:
                columns[number].bound = PRUNED
        if frame.children > 0:
            frame.first_merged = first_merged_column(arena, frame, constraints)

    def finish_node(
        self,
        constraints: Constraints,
        threshold: AverageThreshold,
        arena: Arena,
        frame: Frame,
        scratch: Scratch,
    ) -> None:
        deliver_merged_suffixes(arena, frame, constraints.closed, scratch.merge_table)


def _exact_average(batch: Batch, row: int) -> Fraction:
    return Fraction(int(batch.scores[row, UTILITY]), int(batch.scores[row, LENGTH]))


@step
def _may_reach(threshold: AverageThreshold, total: int, length: int) -> bool:
    """Whether `total / length` is above the threshold, or equals it and is short enough.

    Whole parts are compared first and then remainders, so that no product overflows.
    """
    whole = total // length
    threshold_whole = threshold.utility // threshold.per
    if whole != threshold_whole:
        return whole > threshold_whole
    # Both over the common denominator length × per.
    remainder = (total % length) * threshold.per
    threshold_remainder = (threshold.utility % threshold.per) * length
    if remainder != threshold_remainder:
        return remainder > threshold_remainder
    return length <= threshold.length


@step
def _add_average_bounds(rows: Records, entries: Records, columns: Records, length: int) -> None:
    """Give each column its `bound`, by the formula above with L = `length`, and `row_count`."""
    for row in rows:
        remaining = 0
        largest = 0
        for place in range(signed(row.stop) - 1, signed(row.start) - 1, -1):
            entry = entries[unsigned(place)]
            child_utility = row.prefix_utility + entry.value
            with_later_items = child_utility + remaining
            if largest <= with_later_items // length:  # Dividing first, as a product may overflow.
                with_later_items = largest * length
            column = columns[entry.column]
            column.bound += max(child_utility, with_later_items, 0)
            column.row_count += 1
            remaining += max(entry.value, 0)
            largest = max(largest, entry.value)
