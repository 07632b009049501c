"""Rank low-cost itemsets by average outcome, or by outcome per cost. The problem is LCIM's.

Each transaction has an outcome, and each of its items a cost. For an itemset X,

    average outcome = (the outcomes of the transactions that hold X) / support
    average cost    = (the costs of X's items in those transactions) / support

X qualifies if the first is at least `min_outcome` and the second at most `max_cost`.

The walk gets each cost as a negative value, so its "utility" is minus the total cost. The subsets
of a child's perfect extensions all have the same outcome and support. So a limit on cost is a
threshold on that utility, and they are listed just as for high utility.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from gainset.engine.objectives.cost_bounds import (
    SLACK,
    BranchRows,
    CostThreshold,
    has_better_row,
    is_below,
    may_qualify,
    ties_with,
)
from gainset.engine.runtime.batches import COST, SUPPORT, UTILITY, Batch, ScoreTable, empty_batch
from gainset.engine.runtime.jit import signed, unsigned
from gainset.engine.search.constraints import Constraints
from gainset.engine.search.objective import DROP_KEY, Keys
from gainset.engine.search.occurrences import add_child
from gainset.engine.search.perfect_extensions import begin_subsets, next_subset
from gainset.engine.search.scratch import Bin, Listing, Scratch
from gainset.engine.search.structures import PRUNED, Arena, Column, Frame, State
from gainset.engine.search.threshold import ANY_LENGTH, UtilityThreshold
from gainset.model.amounts import MAX_TOTAL
from gainset.model.arrays import Floats, ItemIds, Positions, Records, Units

_EXACT_AS_FLOATS = 2**51  # Fractions with smaller cross products differ as floats too.
_SCORE_COUNT = 3  # The outcome, the support and the cost.
_FREE_OF_COST = 2.0**63  # As a ratio: above any that has a cost.


class Cost(NamedTuple):
    """An `Objective`. It has its limits as floats for the bounds, and exactly for the answer."""

    max_cost: float
    min_outcome: float
    most_cost: Units  # By support: the largest total cost that qualifies.
    least_outcome: Units  # By support: the smallest total outcome that qualifies.
    by_ratio: bool  # Rank by outcome per cost, and not by average outcome.
    cheapest_only: bool  # For the frontier: of the itemsets with the same rows, list the cheapest.

    @classmethod
    def within(
        cls,
        min_outcome: Fraction | float,
        max_cost: Fraction | float,
        transactions: int,
        by_ratio: bool,
        cheapest_only: bool,
    ) -> "Cost":
        """The objective with these limits on the averages. An infinite one is no limit."""
        return cls(
            max_cost=float(max_cost),
            min_outcome=float(min_outcome),
            most_cost=_largest_totals(max_cost, transactions),
            # Rounding the negative down rounds the number itself up.
            least_outcome=-_largest_totals(-min_outcome, transactions),
            by_ratio=by_ratio,
            cheapest_only=cheapest_only,
        )

    def no_itemsets(self) -> Batch:
        return empty_batch(scores=_SCORE_COUNT)

    def first_threshold(self) -> CostThreshold:
        return CostThreshold(average=self.min_outcome)

    def _fractions(self, scores: ScoreTable) -> tuple[Units, Units]:
        """The numerators and denominators of what is ranked. The utility column has outcomes."""
        divisor = COST if self.by_ratio else SUPPORT
        return scores[:, UTILITY], scores[:, divisor]

    def keys(self, scores: ScoreTable) -> Floats:
        numerators, denominators = self._fractions(scores)
        quotients = _quotients(numerators, denominators)
        if np.abs(scores).max(initial=0) < _EXACT_AS_FLOATS:
            return quotients
        # Python rounds a quotient only once, so that a larger fraction is never a smaller float.
        rounded_once = numerators.astype(object) / np.maximum(denominators, 1).astype(object)
        return np.where(denominators > 0, rounded_once, quotients).astype(float)

    def order(self, batch: Batch, k: int | None = None, threads: int = 1) -> Positions:
        numerators, denominators = self._fractions(batch.scores)
        return batch.order(merits(numerators, denominators), threads)[:k]

    def ties(self, found: Batch, row: int) -> bool:
        previous_and_this = found.scores[row - 1 : row + 1]
        numerators, denominators = self._fractions(previous_and_this)
        merit_before, merit = merits(numerators, denominators)
        return bool(merit_before == merit)

    def raised(self, threshold: CostThreshold, key: float) -> CostThreshold:
        if self.by_ratio:
            finite_ratio = min(float(key), _FREE_OF_COST)
            return threshold._replace(per_cost=max(threshold.per_cost, finite_ratio))
        return threshold._replace(average=max(threshold.average, float(key)))

    def raised_to_last(self, threshold: CostThreshold, best: Batch) -> CostThreshold:
        if self.by_ratio:
            return threshold
        return threshold._replace(
            outcome=int(best.scores[-1, UTILITY]),
            support=int(best.scores[-1, SUPPORT]),
            length=len(best.itemsets.at(best.size - 1)),
        )

    # The walk's hooks.

    def may_open(self, threshold: CostThreshold, branch: Column, length: int) -> bool:
        return True  # A branch keeps no bound that could be tested again.

    def least_utility(self, threshold: CostThreshold) -> int:
        return -MAX_TOTAL

    def needs_local_utility(self) -> bool:
        return False

    def begin_listing(
        self,
        constraints: Constraints,
        threshold: CostThreshold,
        columns: Records,
        prefix: ItemIds,
        scratch: Scratch,
        state: State,
    ) -> bool:
        if state.outcome < self.least_outcome[state.support]:
            return False
        state.least_subset_utility = -self.most_cost[state.support]
        if not begin_subsets(columns, prefix, state.least_subset_utility, scratch, state):
            return False
        if self.cheapest_only:
            # The cheapest subset has only the first extensions that the minimum length asks for.
            items_missing = max(constraints.min_length - state.length, 0)
            picks = min(items_missing, state.extension_count)
            gain_of_picks = scratch.listing.extensions[picks].gain_before
            cheapest = state.utility + gain_of_picks
            state.least_subset_utility = max(state.least_subset_utility, cheapest)
        return True

    def list_next(
        self,
        constraints: Constraints,
        threshold: CostThreshold,
        batch: Batch,
        listing: Listing,
        state: State,
    ) -> bool:
        """The subsets of a child differ only in cost and length, so the threshold limits those."""
        if is_below(state.outcome / state.support, threshold.average):
            return False
        max_length = constraints.max_length
        if ties_with(threshold, state.outcome, state.support):
            max_length = min(max_length, threshold.length)
        least_utility = state.least_subset_utility
        if threshold.per_cost:
            highest_cost = min(state.outcome / threshold.per_cost * (1 + SLACK), float(MAX_TOTAL))
            least_utility = max(least_utility, -math.ceil(highest_cost))

        # With any length its items are never read, but a kernel must give it some.
        subset_threshold = UtilityThreshold(least_utility, ANY_LENGTH, listing.members)
        row = state.reported
        has_more = next_subset(
            constraints,
            subset_threshold,
            max_length=max_length,
            batch=batch,
            listing=listing,
            state=state,
        )
        if state.reported > row:  # A subset was listed, with minus its cost as its utility.
            batch.scores[row, COST] = -batch.scores[row, UTILITY]
            batch.scores[row, UTILITY] = state.outcome
        return has_more

    def column_key(self, threshold: CostThreshold, column: Column, totals: Bin, length: int) -> int:
        """Columns go by rising support. One that the parent pruned is in no itemset that counts."""
        if column.bound == PRUNED:
            return DROP_KEY
        return signed(totals.support)

    def add_bounds(
        self, constraints: Constraints, arena: Arena, frame: Frame, largest: Units
    ) -> None:
        """Only the rows are counted here. The bounds need each column's occurrences."""
        columns = arena.columns[frame.column_start : frame.column_stop]
        for row in arena.rows[frame.row_start : frame.row_stop]:
            for entry in range(signed(row.start), signed(row.stop)):
                columns[arena.entries[unsigned(entry)].column].row_count += 1

    def choose_children(
        self,
        constraints: Constraints,
        threshold: CostThreshold,
        arena: Arena,
        frame: Frame,
        pairs: Records,
    ) -> None:
        """Every column is a child for now, and no rows are merged by their suffixes.

        A pruned column is dropped under earlier branches too, so its bounds must hold there, where
        rows that end alike can still be parted.
        """
        columns = arena.columns[frame.column_start : frame.column_stop]
        for number in range(len(columns)):
            add_child(columns, number, frame)
        frame.first_merged = len(columns)

    def finish_node(
        self,
        constraints: Constraints,
        threshold: CostThreshold,
        arena: Arena,
        frame: Frame,
        scratch: Scratch,
    ) -> None:
        """The rarest branch is opened first, as rare items make the best averages."""
        columns = arena.columns[frame.column_start : frame.column_stop]
        frame.children = 0
        knows_last_itemset = threshold.support > 0  # Only `raised_to_last` gives it a support.
        is_too_long_to_tie = knows_last_itemset and frame.length >= threshold.length
        for number in range(frame.branch_start, frame.branch_stop):
            branch = columns[number]
            rows = BranchRows(arena, branch, constraints.min_support, scratch.row_means)
            is_beaten = is_too_long_to_tie and not has_better_row(rows, threshold)
            if not is_beaten and may_qualify(rows, self.max_cost, threshold):
                columns[frame.children].nth_child = number
                frame.children += 1
            else:
                branch.bound = PRUNED


def _quotients(numerators: Units, denominators: Units) -> Floats:
    """The fractions as floats. Over zero they are infinite, and 0/0 is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        quotients = numerators / denominators
    quotients[np.isnan(quotients)] = 0
    return quotients


def merits(numerators: Units, denominators: Units) -> Keys:
    """Numbers that order and tie exactly as the fractions do.

    They are the quotients, unless floats might tie where the fractions differ. Then they are ranks.
    Two different fractions with denominators of at most D differ by at least 1 / D², so the whole
    parts of the fractions times D² differ too.
    """
    quotients = _quotients(numerators, denominators)
    largest_denominator = int(denominators.max(initial=0))
    largest_numerator = max(int(numerators.max(initial=0)), -int(numerators.min(initial=0)))
    if largest_denominator * largest_numerator < _EXACT_AS_FLOATS:
        return quotients
    scaled = numerators.astype(object) * largest_denominator**2
    wholes = scaled // np.maximum(denominators, 1).astype(object)
    exact_keys = np.where(denominators > 0, wholes, quotients)
    _, ranks = np.unique(exact_keys, return_inverse=True)
    return ranks


def _largest_totals(average: Fraction | float, transactions: int) -> Units:
    """For each support s from 0 on, the largest total within this average: ⌊s × average⌋."""
    if average == math.inf:
        return np.full(transactions + 1, MAX_TOTAL)
    numerator, denominator = average.as_integer_ratio()
    fits_int64 = max(abs(numerator) * transactions, denominator) < MAX_TOTAL
    supports = np.arange(transactions + 1, dtype=np.int64 if fits_int64 else object)
    totals = supports * numerator // denominator
    return np.asarray(np.clip(totals, -MAX_TOTAL, MAX_TOTAL), np.int64)
