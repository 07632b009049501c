"""A question as the engine takes it, and the one way to run it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import NamedTuple, Protocol, Self, TypeVar

from gainset.engine.objectives.utility import Utility
from gainset.engine.rows.postings import Part
from gainset.engine.rows.scoring import Scores, score_itemsets
from gainset.engine.runtime.batches import UTILITY, Batch
from gainset.engine.runtime.ordering import ROWS_A_PIECE
from gainset.engine.runtime.scheduler import Collector
from gainset.engine.search.collectors import Best, Screen, Screened
from gainset.engine.search.constraints import Constraints
from gainset.engine.search.objective import Objective
from gainset.model.arrays import Positions, Units
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged

PILOT_FROM_K = 50_000  # For a k so large, a pilot search with a smaller one goes first.
_PILOT_DIVISOR = 16
_FALL_EXPONENTS = (1.2, 2.5, 6)  # See `_extrapolated_thresholds`.
NO_GUESS = 0  # As a likely threshold.

Answer = TypeVar("Answer")


class Store(Protocol):
    """Rows, wherever they are: one part in this process, or many on a cluster."""

    def each(self, function: Callable[..., Answer], *arguments: object) -> Iterable[Answer]:
        """Give `function(part, *arguments)` for every part."""

    def by_item(
        self, function: Callable[..., Answer], items: Positions, budget: Budget, *arguments: object
    ) -> Iterator[Answer]:
        """Cut the items into runs, and give `function(part, run, *arguments)` for each.

        That part has all the rows that hold an item of the run.
        """

    def changed(self, function: Callable[..., Part], *arguments: object) -> Self:
        """A store of the parts that `function(part, *arguments)` makes of these."""

    def search(self, plan: "Plan", collector: Collector, budget: Budget) -> bool:
        """Fill the collector, and say whether the search reached its end."""

    def likely_threshold(self, plan: "Plan", k: int, budget: Budget) -> int:
        """A guess at a little under the k-th utility, or `NO_GUESS`."""


@dataclass(frozen=True)
class Plan:
    """Which rows to search, for which itemsets, by what to rank them, and which to keep."""

    rows: Store
    constraints: Constraints
    objective: Objective
    collector: Callable[[Objective], Collector]  # Makes an empty one: `partial(Best, k)`.
    screens: tuple[Screen, ...] = ()  # Tests that cannot prune, in the order in which they apply.
    is_partial: bool = False  # Time ran out while it was made, so it rules out too much.

    def search(self, collector: Collector, budget: Budget) -> bool:
        """Fill the collector with what passes the screens, and say whether the search ended."""
        for screen in reversed(self.screens):
            collector = Screened(collector, screen)
        return self.rows.search(self, collector, budget)


class Found(NamedTuple):
    """The outcome of a plan."""

    batch: Batch  # In the objective's order.
    finished: bool
    full: bool = False  # The collector's limit stopped the search, and not the time.


def run(plan: Plan, budget: Budget) -> Found:
    """Run a plan to its end, or to a limit of its collector or of the budget."""
    collector = plan.collector(plan.objective)
    if isinstance(collector, Best) and isinstance(plan.objective, Utility):
        whole_plan = replace(plan, is_partial=False)
        found = _run_top_k(whole_plan, collector.k, plan.objective.floor, budget)
    else:
        finished = plan.search(collector, budget)
        batch = _result_of(collector, budget)  # A frontier may turn out to be full only now.
        found = Found(batch, finished=finished and not collector.full, full=collector.full)
    return found._replace(finished=False) if plan.is_partial else found


def _run_top_k(plan: Plan, k: int, min_utility: int, budget: Budget) -> Found:
    """Start from a likely threshold, since a low one lets in many itemsets that are soon beaten.

    A wrong guess costs only time. If k itemsets reach it they are the k best, and if fewer do, the
    search is run again from a lower one.
    """
    pilot = None
    if k >= PILOT_FROM_K:
        pilot_k = k // _PILOT_DIVISOR
        pilot = run(replace(plan, collector=partial(Best, pilot_k)), budget)
        if pilot.batch.size < pilot_k or not pilot.finished:
            return pilot
        guesses = _extrapolated_thresholds(pilot.batch.scores[:, UTILITY])
    else:
        guesses = [plan.rows.likely_threshold(plan, k, budget)]

    thresholds = {guess for guess in guesses if guess > min_utility} | {min_utility}
    for threshold in sorted(thresholds, reverse=True):
        trial = replace(plan, objective=Utility(threshold))
        best = plan.collector(trial.objective)
        finished = trial.search(best, budget)
        if best.count == k or not finished:
            break
    if pilot is not None and not finished:
        return Found(pilot.batch, finished=False)  # Fewer itemsets, but surely the best.
    return Found(_result_of(best, budget), finished)


def _result_of(collector: Collector, budget: Budget) -> Batch:
    return collector.result(budget.threads_for(collector.count // ROWS_A_PIECE))


def _extrapolated_thresholds(pilot_utilities: Units) -> list[int]:
    """Guesses at the k-th utility, boldest first, from the falling utilities of the best k / 16.

    If utility falls by some ratio from rank k / 256 to rank k / 16, it is likely to fall by about
    as much again up to rank k. To be safe the ratio is raised to a power: a fall from 1,000 to 800
    gives first 800 × 0.8 ** 1.2 = 612.
    """
    early = int(pilot_utilities[len(pilot_utilities) // _PILOT_DIVISOR])
    last = int(pilot_utilities[-1])
    fall = last / early
    return [int(last * fall**exponent) for exponent in _FALL_EXPONENTS]


def scores_of(rows: Store, itemsets: Ragged) -> Scores:
    """The scores of these itemsets on all the parts together."""
    return reduce(Scores.combined, rows.each(score_itemsets, itemsets))
