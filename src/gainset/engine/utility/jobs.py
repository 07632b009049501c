"""A share of a search as a plain value, which any machine with its shard can take further."""

from typing import NamedTuple

import numpy as np

from gainset.engine import scheduler
from gainset.engine.batches import Batch
from gainset.engine.collectors import Bar, Best, Everything
from gainset.engine.shards import Shard
from gainset.engine.tree.root import Source
from gainset.engine.tree.search import Paused, TreeSearch, Walker
from gainset.engine.tree.structures import Rules
from gainset.engine.utility.search import open_root
from gainset.engine.utility.walk import walk
from gainset.model.arrays import Array
from gainset.model.progress import Budget


class Plan(NamedTuple):
    rules: Rules
    target: Array
    ranked: Array  # The items that may join.
    bounds: Array  # By rank, as leaders.
    keeps_best: bool
    most: int  # The k, or else the limit on results.


class Job(NamedTuple):
    leaders: Array  # As ranks. The last is opened first.
    begun: Paused | None = None


def take_further(
    shard: Shard, plan: Plan, job: Job, bar: Bar, seconds: float, divide: bool
) -> tuple[Batch, list[Job]]:
    """Search for about so long. Returns what was found, and what is left: if asked, in two jobs."""
    collector = Best(bar.utility, plan.most) if plan.keeps_best else Everything(bar, plan.most + 1)
    collector.bar, budget = bar, Budget(1, seconds)
    leaders = job.leaders
    search = job.begun and TreeSearch.resumed(Walker(walk, plan.rules), job.begun)
    while search or len(leaders):
        if not search:
            leaders, leader = leaders[:-1], int(leaders[-1])
            if plan.bounds[leader] < collector.bar.utility:
                continue
            search = open_root(_source(shard, plan, leader), plan.rules, collector, budget)
        search = None if scheduler.run(search, collector, budget) else search
        if budget.spent or collector.full:
            break

    jobs = [Job(leaders, search.paused() if search else None)]
    if divide and len(leaders):
        jobs = [Job(leaders[::2]), jobs[0]._replace(leaders=leaders[1::2])]
    elif divide and search and (half := search.split()):
        jobs = [Job(leaders, part.paused()) for part in (search, half)]
    found = collector.result() if isinstance(collector, Best) else collector.unordered()
    return found, [job for job in jobs if job.begun or len(job.leaders)]


def _source(shard: Shard, plan: Plan, leader: int) -> Source:
    item, earlier = plan.ranked[leader], plan.ranked[:leader]
    target = np.append(plan.target, item)
    holders = shard.postings.rows_of(item).astype(int)
    source = Source(*shard.rows, len(shard.postings.starts) - 1, holders, target, earlier)
    return (
        source._replace(excluded=earlier[:0], passengers=earlier) if plan.rules.closed else source
    )
