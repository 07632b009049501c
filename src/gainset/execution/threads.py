"""Runs a plan in this process."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from gainset.engine.objectives.utility import Utility
from gainset.engine.rows.postings import Part, entries_beside
from gainset.engine.runtime import scheduler
from gainset.engine.runtime.batches import SUPPORT, UTILITY
from gainset.engine.runtime.parallel import in_order
from gainset.engine.runtime.scheduler import Collector
from gainset.engine.search.collectors import Best
from gainset.engine.search.constraints import Constraints
from gainset.engine.search.root import Root
from gainset.execution.opening import open_root
from gainset.execution.plan import NO_GUESS, Answer, Plan, run
from gainset.model.arrays import Positions, runs_of
from gainset.model.progress import Budget, unwatched
from gainset.model.ragged import Rows
from gainset.model.transactions import Transactions

_ENTRIES_A_TASK = 2_000_000
_DENSE_SHARE = 0.02  # Data is dense if the mean row has this share of all the items.

# For a guess from a sample.
_FEWEST_ROWS_TO_SAMPLE = 20_000
_SAMPLE_ONE_IN = 32
_SAMPLE_WORK_FOR_AN_ENTRY = 8  # Of all rows. So the sample costs no more than their root.
_STANDARD_ERRORS = 2

# For a guess at closed itemsets from plain ones.
_CLOSED_OVER_PLAIN = 0.5  # The k-th closed itemset is seldom worth less, beside the k-th of all.
_WORK_FOR_A_GUESS = 100_000_000  # In entries visited: under half a second.


def part_of(data: Transactions) -> Part:
    """The transactions as a search sees them. It is made once, so its postings are too."""
    return data.derived(_as_part)


def share_postings(data: Transactions, original: Transactions) -> None:
    """Give the data the postings of an original that differs from it only in its values."""
    part_of(data).postings = part_of(original).postings


def _as_part(data: Transactions) -> Part:
    buyers = data.customers.numbers if data.customers else None
    return Part(Rows(data.items, data.values, buyers=buyers, times=data.times), len(data.catalog))


@dataclass(frozen=True)
class Local:
    """A `Store` of one part."""

    part: Part

    def each(self, function: Callable[..., Answer], *arguments: object) -> list[Answer]:
        return [function(self.part, *arguments)]

    def by_item(
        self, function: Callable[..., Answer], items: Positions, budget: Budget, *arguments: object
    ) -> Iterator[Answer]:
        if len(items) == 0:
            return
        item_runs = runs_of(items, entries_beside(self.part, items), _ENTRIES_A_TASK)
        budget.report(0)
        answers = in_order(
            lambda item_run: function(self.part, item_run, *arguments),
            item_runs,
            budget.threads_for(len(item_runs)),
        )
        for done, answer in enumerate(answers, start=1):
            yield answer
            budget.report(done / len(item_runs))

    def changed(self, function: Callable[..., Part], *arguments: object) -> "Local":
        return Local(function(self.part, *arguments))

    def search(self, plan: Plan, collector: Collector, budget: Budget) -> bool:
        if budget.seconds_to_finish < 0:  # Building the root of large data takes long itself.
            return False
        root = Root.of(self.part, plan.constraints)
        search = open_root(root, plan.constraints, plan.objective, collector, budget)
        return scheduler.run(search, collector, budget)

    def likely_threshold(self, plan: Plan, k: int, budget: Budget) -> int:
        """Guess only for dense rows, as only there does the threshold rise so late that it pays."""
        rows = self.part.rows
        if plan.screens or not plan.constraints.depend_only_on_counts:
            return NO_GUESS
        if len(rows.values) < _DENSE_SHARE * rows.size * self.part.item_count:
            return NO_GUESS
        if rows.size >= _FEWEST_ROWS_TO_SAMPLE:
            root = Root.of(self.part, plan.constraints)
            if len(root.holders) >= _FEWEST_ROWS_TO_SAMPLE:
                return _guess_from_sample(root, plan.constraints, k, budget.threads)
        if plan.constraints.closed:
            return _guess_from_plain_search(plan, k, budget.threads)
        return NO_GUESS


def _guess_from_sample(root: Root, constraints: Constraints, k: int, threads: int) -> int:
    """Scale up the k-th utility of a sample of the rows, less a margin for chance.

    A total over n rows has a relative standard error of about 1 / √n, so with a least support of
    400 in the sample the margin is 2 / 20 = 10%. A threshold from the start leaves the root so few
    items that its rows merge.
    """
    random = np.random.default_rng(0)
    sample = random.choice(root.holders, len(root.holders) // _SAMPLE_ONE_IN, replace=False)
    best = Best(k, Utility())
    root_entries = int(root.part.rows.items.lengths[root.holders].sum())
    with unwatched():
        budget = Budget(threads, work_limit=_SAMPLE_WORK_FOR_AN_ENTRY * root_entries)
    sample_root = root._replace(holders=np.sort(sample))
    sample_constraints = constraints.for_sample(_SAMPLE_ONE_IN)
    search = open_root(sample_root, sample_constraints, Utility(), best, budget)
    scheduler.run(search, best, budget)

    scores = best.result().scores
    if len(scores) < k:
        return NO_GUESS
    margin = _STANDARD_ERRORS / np.sqrt(scores[:, SUPPORT].min())
    return max(int(scores[-1, UTILITY] * (1 - margin) * _SAMPLE_ONE_IN), NO_GUESS)


def _guess_from_plain_search(plan: Plan, k: int, threads: int) -> int:
    """Guess the k-th utility of closed itemsets from that of all, which is quicker to find."""
    plain_plan = replace(plan, constraints=plan.constraints._replace(closed=False))
    plain = run(plain_plan, Budget(threads, work_limit=_WORK_FOR_A_GUESS)).batch
    if plain.size < k:
        return NO_GUESS
    return int(plain.scores[-1, UTILITY] * _CLOSED_OVER_PLAIN)
