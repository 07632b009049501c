"""Runs a search on several threads.

A search does a bounded amount of work and returns. That one mechanism gives progress, Ctrl-C,
limits, a shared bar and the splitting of large subtrees.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol, Self

from gainset.engine.runtime.batches import Batch
from gainset.model.progress import Budget

TURN = 1_000_000  # Entries visited in one turn: a few milliseconds.
_FIRST_TURN = 16  # It is so many times shorter, as another thread may be waiting for a share.
SECONDS_ALONE = 0.002  # Threads would only slow a shorter search.


class Search(Protocol):
    @property
    def done(self) -> bool: ...

    @property
    def remaining(self) -> float:
        """The share of the whole tree that is still to be searched here."""

    def advance(self, bar: Any, batch_size: int, work: int) -> Batch:
        """Search until about `batch_size` itemsets are found or `work` is spent."""

    def split(self) -> Self | None:
        """Give away about half of what is left, if it can be divided."""


class Collector(Protocol):
    bar: Any  # What the search must reach, in its objective's terms.
    batch_size: int  # A search reports back when it has found this many.

    @property
    def count(self) -> int: ...

    @property
    def full(self) -> bool:
        """The searches are to stop."""

    def add(self, batch: Batch) -> None: ...

    def gathered(self) -> Batch:
        """All that may still count, in any order."""

    def result(self) -> Batch: ...


def in_turns(job: Callable[..., int], count: int, task: str, *arguments: Any) -> None:
    """Call `job(done, work, *arguments)`, which says how far it came, until all are done."""
    budget, done = Budget(task=task), 0
    while done < count:
        done = job(done, TURN, *arguments)
        budget.report(done / count)


def run(search: Search, collector: Collector, budget: Budget) -> bool:
    """Search to the end or to a limit, and say whether the end was reached."""
    crew = _Crew(search, collector, budget)
    with crew.pool:
        crew.work()
    for helper in crew.helpers:
        helper.result()
    return not crew.remaining and not collector.full


class _Crew:
    def __init__(self, search: Search, collector: Collector, budget: Budget) -> None:
        self.collector = collector
        self.budget = budget
        self.waiting = [search]
        self.remaining = {id(search): 1.0}
        self.idle = 1
        self.stopped = False
        self.changed = threading.Condition()
        self.pool = ThreadPoolExecutor(budget.threads, "gainset")
        self.alone_until = time.monotonic() + SECONDS_ALONE
        self.helpers: list[Future[None]] = []

    def work(self) -> None:
        try:
            while search := self._take():
                work = TURN // _FIRST_TURN + 1
                while not (search.done or self.stopped):
                    batch = search.advance(self.collector.bar, self.collector.batch_size, work)
                    work = min(2 * work, TURN)
                    with self.changed:
                        self._hand_in(search, batch)
                with self.changed:
                    self.idle += 1
                    if search.done:
                        del self.remaining[id(search)]
        finally:
            with self.changed:
                self.stopped = True
                self.changed.notify_all()

    def _take(self) -> Search | None:
        with self.changed:
            self.changed.wait_for(lambda: self.waiting or self.stopped or not self.remaining)
            self.idle -= 1
            return self.waiting.pop() if self.waiting and not self.stopped else None

    def _hand_in(self, search: Search, batch: Batch) -> None:
        if batch.size:
            self.collector.add(batch)
        if not (self.helpers or search.done) and time.monotonic() > self.alone_until:
            self.helpers = [self.pool.submit(self.work) for _ in range(self.budget.threads - 1)]
            self.idle = len(self.helpers)
        if self.idle > len(self.waiting) and (half := search.split()):
            self.waiting.append(half)
            self.remaining[id(half)] = half.remaining
            self.changed.notify()
        if self.budget.watched:
            self.remaining[id(search)] = search.remaining
            self.budget.report(1 - sum(self.remaining.values()), self.collector.count)
        self.stopped |= self.collector.full or self.budget.spent
