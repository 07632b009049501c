"""Plans the shards, hands out jobs of bounded length, and owns the bar."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gainset.engine import shards
from gainset.engine.batches import Batch
from gainset.engine.collectors import SCOUTED_FROM, Best, Everything
from gainset.engine.utility.jobs import Job, Plan, take_further
from gainset.formats.scanning import Scan
from gainset.mining.distributed.buckets import read_buckets
from gainset.mining.distributed.seeding import seeds, target_alone
from gainset.mining.distributed.session import Future, Session
from gainset.mining.lookup import rows_holding
from gainset.mining.searching import Asked, rules_of
from gainset.model.amounts import Number
from gainset.model.arrays import Array
from gainset.model.query import Options, Query

FIRST_SECONDS, LONGEST_SECONDS = 0.02, 0.5  # Of a task. Short ones spread the work sooner.
_BYTES_FOR_AN_ENTRY = 160  # Of a thread's memory: a shard, its parts, its search, and slack.
_LARGEST_SHARD = 50_000_000


def ask_cluster(
    session: Session, source: Scan, min_utility: Number | None, closed: bool, options: Options
) -> Asked:
    if source.lines:
        buckets = read_buckets(session, source.lines)
        query = Query.checked(buckets.catalog, buckets.totals, min_utility, closed, options)
        held = buckets.futures
        if len(query.target):
            held = [session.submit(shards.holding, bucket, query.target) for bucket in held]
        driver = _Driver(session, held, query, len(buckets.catalog), _shard_room(session))
        return Asked(
            query,
            buckets.catalog,
            buckets.totals.scale,
            buckets.summary,
            None,
            driver.search,
            source.lines.paths,
        )

    data = source.read()
    data.require_utilities()
    query = Query.on(data, min_utility, closed, **options)
    rows = shards.Rows(data.starts, data.items, data.values).take(rows_holding(data, query.target))
    driver = _Driver(session, [session.send(rows)], query, len(data.catalog), np.inf)
    return Asked(query, data.catalog, data.scale, data.summary, data, driver.search)


def _shard_room(session: Session) -> float:
    limits = [w["memory_limit"] / w["nthreads"] for w in session.workers() if w["memory_limit"]]
    return min([_LARGEST_SHARD, *(limit / _BYTES_FOR_AN_ENTRY for limit in limits)])


@dataclass
class _Driver:
    session: Session
    buckets: list[Future]  # Of the rows with the target.
    query: Query
    item_count: int
    shard_room: float  # In entries.

    def search(self, collector: Any) -> bool:
        query, keeps_best = self.query, isinstance(collector, Best)
        supports, utilities, bounds = self._summed(
            "Adding up items", shards.item_totals, query.target, self.item_count
        )
        joiners = np.setdiff1d(
            np.flatnonzero(supports >= query.min_support), [*query.target, *query.excluded]
        )
        collector.add(target_alone(query, supports, utilities, joiners))
        if len(query.target) == query.max_length:
            return not collector.full
        known: set[bytes] = set()
        if keeps_best and collector.k < SCOUTED_FROM:
            collector.add(
                first := seeds(
                    self.session, self.buckets, query, supports, utilities, joiners, collector.k
                )
            )
            known = {first.itemset(row).tobytes() for row in range(first.size)}

        joiners = joiners[bounds[joiners] >= collector.bar.utility]
        ranked = joiners[np.argsort(bounds[joiners], kind="stable")].astype(np.int32)
        ranks = np.full(self.item_count, -1)
        ranks[ranked] = np.arange(len(ranked))
        bounds, sizes = self._summed("Bounding items", shards.leader_totals, query.target, ranks)[
            :, ranked
        ]
        plan = Plan(
            rules_of(query),
            query.target,
            ranked,
            bounds,
            keeps_best,
            collector.k if keeps_best else collector.limit,
        )
        groups = list(self._groups(np.flatnonzero(bounds >= collector.bar.utility), sizes))
        jobs = deque(zip(self._shards(ranked, groups), map(Job, groups), strict=True))
        return self._run(self.session.send(plan), jobs, collector, known)

    def _summed(self, task: str, totals: Any, *arguments: Any) -> Array:
        futures = [self.session.submit(totals, bucket, *arguments) for bucket in self.buckets]
        return np.asarray(sum(self.session.results(futures, task)))

    def _groups(self, leaders: Array, sizes: Array) -> Iterator[Array]:
        """Runs of leaders whose rows fit one shard, the most valuable first."""
        while len(leaders):
            count = max(int((sizes[leaders[::-1]].cumsum() <= self.shard_room).sum()), 1)
            yield leaders[-count:]
            leaders = leaders[:-count]

    def _shards(self, ranked: Array, groups: list[Array]) -> list[Future]:
        roles = []
        for leaders in groups:
            role = np.full(self.item_count, shards.DROPPED, np.uint8)
            role[self.query.target] = role[ranked[0 if self.query.closed else leaders[0] :]] = (
                shards.KEPT
            )
            role[ranked[leaders]] = shards.LEADING
            roles.append(self.session.send(role))
        # Bucket by bucket, so that one that was spilled to disk is loaded once.
        pieces = [
            [self.session.submit(shards.cut, bucket, role) for role in roles]
            for bucket in self.buckets
        ]
        return [
            self.session.submit(shards.shard_of, self.item_count, *parts)
            for parts in zip(*pieces, strict=True)
        ]

    def _run(
        self,
        plan: Future,
        waiting: deque[tuple[Future, Job]],
        collector: Best | Everything,
        known: set[bytes],
    ) -> bool:
        """A job comes back by value, so a task that is run again can lose or repeat nothing."""
        budget, running = self.query.budget, dict[Future, tuple[Future, Job]]()
        seconds, total = FIRST_SECONDS, _leaders_left(waiting)
        slots = self.session.threads()
        while (waiting or running) and not (collector.full or budget.spent):
            # One spare for each thread keeps it busy while the driver takes a result.
            while waiting and len(running) < 2 * slots:
                shard, job = waiting.popleft()
                divide = len(waiting) + len(running) < 2 * slots
                running[
                    self.session.submit(
                        take_further, shard, plan, job, collector.bar, seconds, divide
                    )
                ] = shard, job
            if finished := self.session.finished(running):
                slots = self.session.threads()  # Workers come and go.
            for future in finished:
                (found, rest), (shard, _) = future.result(), running.pop(future)
                collector.add(_without(found, known))
                waiting.extendleft((shard, job) for job in rest)
                seconds = min(seconds * 2 ** (1 / slots), LONGEST_SECONDS)
            budget.report(1 - _leaders_left([*waiting, *running.values()]) / total, collector.count)
        return not (waiting or running or collector.full)


def _leaders_left(jobs: Any) -> int:
    return sum(len(job.leaders) + bool(job.begun) for _, job in jobs)


def _without(found: Batch, known: set[bytes]) -> Batch:
    if not known:
        return found
    return found.take(
        np.flatnonzero([found.itemset(row).tobytes() not in known for row in range(found.size)])
    )
