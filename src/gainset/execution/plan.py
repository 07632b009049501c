"""A question as the engine takes it, and the one way to run it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, NamedTuple, Protocol, Self, TypeVar

from gainset.engine.objectives.utility import Utility
from gainset.engine.rows.postings import Part
from gainset.engine.rows.scoring import Scores, score_itemsets
from gainset.engine.runtime.batches import UTILITY, Batch
from gainset.engine.runtime.scheduler import Collector
from gainset.engine.search.collectors import Best, Screened
from gainset.engine.search.constraints import Constraints
from gainset.engine.search.objective import Objective
from gainset.model.arrays import Array
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged

SCOUTED_FROM, _SCOUT_FACTOR = 50_000, 16
# How much faster than over the scout's own ranks the utility may go on falling, boldest first.
_CAUTIONS = (1.2, 2.5, 6)
Answer = TypeVar("Answer")


class Store(Protocol):
    """Rows, wherever they are: one part in this process, or many on a cluster."""

    def each(self, function: Callable[..., Answer], *arguments: Any) -> Iterable[Answer]:
        """`function(part, *arguments)` for every part."""

    def by_item(
        self, function: Callable[..., Answer], items: Array, budget: Budget, *arguments: Any
    ) -> Iterator[Answer]:
        """`function(part, some, *arguments)` for runs of the items. A part has all their rows."""

    def changed(self, function: Callable[..., Part], *arguments: Any) -> Self:
        """The parts that `function(part, *arguments)` makes of these."""

    def search(self, plan: "Plan", collector: Collector, budget: Budget) -> bool:
        """Fill the collector, and say whether the search reached its end."""

    def likely_floor(self, plan: "Plan", k: int, budget: Budget) -> int:
        """A guess at a little under the k-th utility, or 0."""


@dataclass(frozen=True)
class Plan:
    rows: Store
    constraints: Constraints
    objective: Objective
    collector: Callable[[Objective], Collector]  # Makes an empty one: `partial(Best, k)`.
    screens: tuple[Callable[[Ragged], Array], ...] = ()  # Tests of candidates that cannot prune.

    def search(self, collector: Collector, budget: Budget) -> bool:
        for screen in reversed(self.screens):  # The first is the outermost.
            collector = Screened(collector, screen)
        return self.rows.search(self, collector, budget)


class Found(NamedTuple):
    batch: Batch  # In the objective's order.
    finished: bool
    full: bool = False  # The collector's limit stopped the search, and not the time.


def run(plan: Plan, budget: Budget) -> Found:
    collector = plan.collector(plan.objective)
    if isinstance(collector, Best) and isinstance(plan.objective, Utility):
        return _run_from_guesses(plan, collector.k, plan.objective.floor, budget)
    finished = plan.search(collector, budget)
    batch = collector.result()
    return Found(batch, finished and not collector.full, collector.full)


def _run_from_guesses(plan: Plan, k: int, floor: int, budget: Budget) -> Found:
    """Try a likely floor first, and lower it if it leaves fewer than k.

    A large k would fill with poor itemsets many times over, so a smaller k goes first to suggest
    floors.
    """
    scouted = None
    if k >= SCOUTED_FROM:
        scouted = run(replace(plan, collector=partial(Best, k // _SCOUT_FACTOR)), budget)
        utilities = scouted.batch.scores[:, UTILITY]
        if len(utilities) < k // _SCOUT_FACTOR or not scouted.finished:
            return scouted
        early, last = utilities[[len(utilities) // _SCOUT_FACTOR, -1]].tolist()
        guesses = [int(last * (last / early) ** caution) for caution in _CAUTIONS]
    else:
        guesses = [plan.rows.likely_floor(plan, k, budget)]

    for guess in sorted({floor, *(guess for guess in guesses if guess > floor)}, reverse=True):
        trial = replace(plan, objective=Utility(guess))
        best = plan.collector(trial.objective)
        finished = trial.search(best, budget)
        if best.count == k or not finished:
            break
    if scouted and not finished:
        return Found(scouted.batch, finished=False)
    return Found(best.result(), finished)


def scores_of(rows: Store, itemsets: Ragged, with_squares: bool = False) -> Scores:
    return reduce(Scores.combined, rows.each(score_itemsets, itemsets, with_squares))
