"""Runs a plan in this process."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gainset.engine.objectives.utility import Utility
from gainset.engine.rows.postings import Part, entries_beside
from gainset.engine.runtime import scheduler
from gainset.engine.runtime.batches import SUPPORT, UTILITY
from gainset.engine.runtime.scheduler import Collector
from gainset.engine.search.collectors import Best
from gainset.engine.search.constraints import Constraints
from gainset.engine.search.objective import Objective
from gainset.engine.search.root import Root
from gainset.engine.search.seeds import accepted
from gainset.engine.search.tree import TreeSearch
from gainset.execution.plan import Answer, Plan, run
from gainset.model.arrays import Array, runs_of
from gainset.model.progress import Budget
from gainset.model.ragged import Rows
from gainset.model.transactions import Transactions

_SAMPLED_FROM, _SAMPLE_EVERY = 20_000, 32
_MOST_PASSES, _WORK_OF_A_TURN = 10, 20_000  # The sample may cost as much as building the root.
_DENSE = 0.02  # The share of all items that a row holds.
_STANDARD_ERRORS = 2
_CLOSED_OVER_PLAIN = 0.5  # The k-th closed itemset is seldom worth less, beside the k-th of all.
_SECONDS_FOR_A_GUESS = 0.5  # Its own, so that it cannot use up the time of the search itself.
_ENTRIES_A_TASK = 2_000_000


def part_of(data: Transactions) -> Part:
    return data.derived(_as_part)


def _as_part(data: Transactions) -> Part:
    buyers = data.customers.numbers if data.customers else None
    return Part(Rows(data.items, data.values, buyers=buyers), len(data.catalog))


@dataclass(frozen=True)
class Local:
    """A `Store` of one part."""

    part: Part

    def each(self, function: Callable[..., Answer], *arguments: Any) -> list[Answer]:
        return [function(self.part, *arguments)]

    def by_item(
        self, function: Callable[..., Answer], items: Array, budget: Budget, *arguments: Any
    ) -> Iterator[Answer]:
        if not len(items):
            return
        runs = runs_of(items, entries_beside(self.part, items), _ENTRIES_A_TASK)
        pool = ThreadPoolExecutor(budget.threads, "gainset")
        try:
            tasks = [pool.submit(function, self.part, some, *arguments) for some in runs]
            for done, task in enumerate(tasks):
                budget.report(done / len(tasks))
                yield task.result()
        finally:
            pool.shutdown(cancel_futures=True)

    def changed(self, function: Callable[..., Part], *arguments: Any) -> "Local":
        return Local(function(self.part, *arguments))

    def search(self, plan: Plan, collector: Collector, budget: Budget) -> bool:
        root = Root.of(self.part, plan.constraints)
        search = open_root(root, plan.constraints, plan.objective, collector, budget)
        return scheduler.run(search, collector, budget)

    def likely_floor(self, plan: Plan, k: int, budget: Budget) -> int:
        """Only on dense rows does the bar rise so late that a guess pays."""
        rows, item_count = self.part.rows, self.part.item_count
        if plan.screens or not plan.constraints.go_by_counts:
            return 0
        if len(rows.values) < _DENSE * rows.size * item_count:
            return 0
        if rows.size >= _SAMPLED_FROM:
            root = Root.of(self.part, plan.constraints)
            if len(root.holders) >= _SAMPLED_FROM:
                return _floor_of_a_sample(root, plan.constraints, k)
        if not plan.constraints.closed:
            return 0
        unclosed = replace(plan, constraints=plan.constraints._replace(closed=False))
        plain = run(unclosed, Budget(budget.threads, _SECONDS_FOR_A_GUESS))
        if plain.batch.size < k:
            return 0
        return int(plain.batch.scores[-1, UTILITY] * _CLOSED_OVER_PLAIN)


def _floor_of_a_sample(root: Root, constraints: Constraints, k: int) -> int:
    """A floor at the start leaves the root so few items that its rows merge."""
    size = len(root.holders) // _SAMPLE_EVERY
    sample = np.sort(np.random.default_rng(0).choice(root.holders, size, replace=False))
    constraints, best = constraints.for_sample(_SAMPLE_EVERY), Best(k, Utility())
    search = open_root(root._replace(holders=sample), constraints, Utility(), best, Budget(1))
    work = _MOST_PASSES * int(root.part.rows.items.lengths[root.holders].sum())
    while work > 0 and not search.done:
        best.add(search.advance(best.bar, best.batch_size, scheduler.TURN))
        work -= scheduler.TURN - search.state["work"] + _WORK_OF_A_TURN
    found = best.result()
    if found.size < k:
        return 0
    margin = _STANDARD_ERRORS / np.sqrt(found.scores[:, SUPPORT].min())
    return max(int(found.scores[-1, UTILITY] * (1 - margin) * _SAMPLE_EVERY), 0)


def open_root(
    root: Root, constraints: Constraints, objective: Objective, collector: Collector, budget: Budget
) -> TreeSearch:
    """Collect the root's own itemsets, and return the search of all that lies below it."""
    search = TreeSearch.at_root(root, constraints, objective, collector.bar)
    may_seed = not (constraints.closed or constraints.min_customers)
    if isinstance(collector, Best) and isinstance(objective, Utility) and may_seed:
        # The root's tally has the exact utility of the target with each further item.
        tallies = search.scratch.tallies
        lengths = np.full(len(tallies), len(root.target) + 1)
        collector.raise_bar(tallies["utility"][accepted(constraints, lengths, tallies["support"])])
    return search.below_root(collector, budget)
