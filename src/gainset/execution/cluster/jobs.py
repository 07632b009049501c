"""A share of a search as a plain value, which any machine with its shard can take further."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gainset.engine.rows.postings import Part
from gainset.engine.runtime import scheduler
from gainset.engine.runtime.batches import Batch
from gainset.engine.runtime.scheduler import Collector
from gainset.engine.search.constraints import Constraints
from gainset.engine.search.objective import Objective
from gainset.engine.search.root import Root
from gainset.engine.search.tree import Paused, TreeSearch
from gainset.execution.threads import open_root
from gainset.model.arrays import Array
from gainset.model.progress import Budget

NO_LEADER = -1  # The job of the target alone, whose shard has no other item.


class Brief(NamedTuple):
    """A plan without its rows, and the ranking by which those were cut into shards."""

    constraints: Constraints
    objective: Objective
    collector: Callable[[Objective], Collector]
    ranked: Array  # The items that may join.
    bounds: Array  # By rank, as leaders.


class Job(NamedTuple):
    leaders: Array  # As ranks. The last is opened first.
    begun: Paused | None = None


def take_further(
    shard: Part, brief: Brief, job: Job, bar: Any, seconds: float, divide: bool
) -> tuple[Batch, list[Job]]:
    """Search for about so long. Returns what was found, and what is left: if asked, in two jobs."""
    constraints, objective = brief.constraints, brief.objective
    collector, budget = brief.collector(objective), Budget(1, seconds)
    collector.bar, leaders = bar, job.leaders
    search = TreeSearch.resumed(constraints, objective, job.begun) if job.begun else None
    while search or len(leaders):
        if not search:
            leaders, leader = leaders[:-1], int(leaders[-1])
            if leader >= 0 and brief.bounds[leader] < objective.least_utility(collector.bar):
                continue
            root = _root(shard, brief, leader)
            search = open_root(root, constraints, objective, collector, budget)
        if scheduler.run(search, collector, budget):
            search = None
        if budget.spent or collector.full:
            break

    jobs = [Job(leaders, search.paused() if search else None)]
    if divide and len(leaders):
        jobs = [Job(leaders[::2]), jobs[0]._replace(leaders=leaders[1::2])]
    elif divide and search and (half := search.split()):
        jobs = [Job(leaders, part.paused()) for part in (search, half)]
    return collector.gathered(), [job for job in jobs if job.begun or len(job.leaders)]


def _root(shard: Part, brief: Brief, leader: int) -> Root:
    target = brief.constraints.target
    if leader == NO_LEADER:
        return Root(shard, np.arange(shard.rows.size), target)
    item, earlier = brief.ranked[leader : leader + 1], brief.ranked[:leader]
    root = Root(shard, shard.holders(item), np.append(target, item))
    if brief.constraints.closed:
        return root._replace(passengers=earlier)
    return root._replace(excluded=earlier)
