"""A share of a search as a plain value, which any machine with its shard can take further."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gainset.engine.rows.postings import Part
from gainset.engine.runtime import scheduler
from gainset.engine.runtime.batches import Batch
from gainset.engine.runtime.scheduler import Collector, Threshold
from gainset.engine.search.constraints import Constraints
from gainset.engine.search.objective import Objective
from gainset.engine.search.root import Root
from gainset.engine.search.tree import Paused, TreeSearch
from gainset.execution.cluster.leaders import NO_LEADER, Leaders
from gainset.execution.opening import open_root
from gainset.model.arrays import Positions
from gainset.model.progress import Budget


class WorkerPlan(NamedTuple):
    """A plan without its rows, and the ranking by which those were cut into shards."""

    constraints: Constraints
    objective: Objective
    collector: Callable[[Objective], Collector]
    leaders: Leaders


class Job(NamedTuple):
    """What is left to search in one shard: the rest of one leader's subtree, and other leaders."""

    ranks: Positions  # Of the leaders that have not been begun. The last is opened first.
    begun: Paused | None = None

    @property
    def leader_count(self) -> int:
        return len(self.ranks) if self.begun is None else len(self.ranks) + 1


class Request(NamedTuple):
    """What the driver asks of one task."""

    job: Job
    threshold: Threshold
    seconds: float
    splits: bool  # Whether to return what is left as two jobs, since workers are short of work.


def take_further(shard: Part, plan: WorkerPlan, request: Request) -> tuple[Batch, list[Job]]:
    """Search for about the time that is requested. Returns what was found, and the jobs left."""
    budget = Budget(threads=1, time_limit=request.seconds)
    collector = plan.collector(plan.objective)
    collector.threshold = request.threshold
    ranks = request.job.ranks
    search = None
    if request.job.begun is not None:
        search = TreeSearch.resumed(plan.constraints, plan.objective, request.job.begun)

    while search is not None or len(ranks):
        if search is None:
            rank = int(ranks[-1])
            ranks = ranks[:-1]
            least_utility = plan.objective.least_utility(collector.threshold)
            if rank != NO_LEADER and plan.leaders.subtree_utilities[rank] < least_utility:
                continue
            root = _root_of_leader(shard, plan, rank)
            search = open_root(root, plan.constraints, plan.objective, collector, budget)
        is_finished = scheduler.run(search, collector, budget)
        if is_finished:
            search = None
        if budget.spent or collector.full:
            break

    jobs = _jobs_left(ranks, search, splits=request.splits)
    return collector.gathered(), [job for job in jobs if job.leader_count]


def _jobs_left(ranks: Positions, search: TreeSearch | None, splits: bool) -> list[Job]:
    """The unopened leaders and the unfinished search, as one job or as two. A job may be empty."""
    if splits and len(ranks) == 0 and search is not None:
        half = search.split()
        if half is not None:
            return [Job(ranks, search.paused()), Job(ranks, half.paused())]

    begun = None if search is None else search.paused()
    if splits and len(ranks):
        # The leaders are dealt out in turn, so that each job has large and small subtrees.
        return [Job(ranks[0::2]), Job(ranks[1::2], begun)]
    return [Job(ranks, begun)]


def _root_of_leader(shard: Part, plan: WorkerPlan, rank: int) -> Root:
    """The root of the itemsets with this leader. It adds the leader to the target."""
    target = plan.constraints.target
    if rank == NO_LEADER:
        return Root(shard, holders=np.arange(shard.rows.size), target=target)
    leader = plan.leaders.items[rank : rank + 1]
    earlier_items = plan.leaders.items[:rank]
    root = Root(shard, holders=shard.holders(leader), target=np.append(target, leader))
    if plan.constraints.closed:
        return root._replace(preceding=earlier_items)
    return root._replace(excluded=earlier_items)
