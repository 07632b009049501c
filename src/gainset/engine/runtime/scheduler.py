"""Runs a search on several threads.

A search does a bounded amount of work, a *turn*, and returns to Python. That one mechanism gives
progress, Ctrl-C, limits, a shared threshold and the splitting of large subtrees.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, Protocol, Self, TypeAlias

from gainset.engine.runtime import parallel
from gainset.engine.runtime.batches import Batch
from gainset.model.progress import Budget

TURN = 1_000_000  # Entries visited in one turn: a few milliseconds.
SECONDS_ALONE = 0.001  # Threads would only slow a shorter search.
# A search's first turn is so many times shorter, as another thread may be waiting for a share.
_FIRST_TURN_DIVISOR = 16
# To order what was found, on the slow side.
_SECONDS_FOR_AN_ITEMSET = 1.2e-7
_SECONDS_FOR_AN_ITEM = 5e-9

# What an itemset must reach to count. Each objective has its own type, which only it looks into.
Threshold: TypeAlias = Any


class Search(Protocol):
    """A search that can be taken further turn by turn."""

    @property
    def done(self) -> bool: ...

    @property
    def remaining(self) -> float:
        """The share of the whole tree that is still to be searched here."""

    def advance(self, threshold: Threshold, batch_size: int, work: int, /) -> Batch:
        """Search until about `batch_size` itemsets are found or `work` is spent."""

    def split(self) -> Self | None:
        """Give away about half of what is left, if it can be divided."""

    def hurry(self) -> None:
        """Ask, from another thread, that the turn end soon. It does no harm if that is missed."""


class Collector(Protocol):
    """Keeps what searches find, and tells them what is still worth finding."""

    threshold: Threshold
    batch_size: int  # A search reports back when it has found this many.

    @property
    def count(self) -> int:
        """How many itemsets the answer would have now."""

    @property
    def full(self) -> bool:
        """Whether the searches are to stop, as the collector has reached its limit."""

    def add(self, batch: Batch) -> None:
        """Take a copy of what counts, as the search writes over its batch."""

    def gathered(self) -> Batch:
        """All the itemsets that may still count, in any order."""

    def result(self, threads: int = 1) -> Batch:
        """The answer, in the objective's order."""


def in_turns(job: Callable[..., int], count: int, task: str, *arguments: object) -> None:
    """Do `count` pieces of work in turns, and report progress between them under the name `task`.

    `job(done, work, *arguments)` goes on from piece number `done`, and returns how far it came.
    """
    budget = Budget(task=task)
    done = 0
    while done < count:
        done = job(done, TURN, *arguments)
        budget.report(done / count)


def run(search: Search, collector: Collector, budget: Budget) -> bool:
    """Search to the end or to a limit, and say whether the end was reached."""
    return _SharedSearch(search, collector, budget).run()


class _SharedSearch:
    """One search, which is split whenever a thread is idle.

    The calling thread begins alone, and starts the others if the search lasts. `_changed` guards
    the collector, the budget and every field. Only the turns themselves run outside it.
    """

    def __init__(self, search: Search, collector: Collector, budget: Budget) -> None:
        self._collector = collector
        self._budget = budget
        self._waiting = [search]  # The parts that no thread has taken.
        self._unfinished = {search: 1.0}  # Every part's remaining share of the whole tree.
        self._idle_threads = 1
        self._is_stopped = False
        self._usual_length = 0.0  # Of the latest itemsets.
        self._changed = threading.Condition()
        self._other_threads: list[Future[None]] = []
        self._alone_until = time.monotonic() + SECONDS_ALONE

    def run(self) -> bool:
        try:
            self._work()
        finally:
            wait(self._other_threads)
        for thread in self._other_threads:
            thread.result()  # Raises what the thread raised.
        return not self._unfinished and not self._collector.full

    def _work(self) -> None:
        """Search one part after another. However this thread ends, the others end too."""
        try:
            while search := self._take_part():
                self._search_part(search)
        finally:
            with self._changed:
                self._is_stopped = True
                self._changed.notify_all()

    def _take_part(self) -> Search | None:
        """Wait for a part to search. Returns None once all is done or stopped."""
        with self._changed:
            while self._unfinished and not self._waiting and not self._is_stopped:
                for search in self._unfinished:  # A part can be split only between its turns.
                    search.hurry()
                self._changed.wait()
            self._idle_threads -= 1
            if self._is_stopped or not self._waiting:
                return None
            return self._waiting.pop()

    def _search_part(self, search: Search) -> None:
        work = TURN // _FIRST_TURN_DIVISOR + 1
        while not (search.done or self._is_stopped):
            batch_size = self._collector.batch_size
            batch = search.advance(self._collector.threshold, batch_size, work)
            with self._changed:
                if batch.size < batch_size:  # A full batch ends a turn long before its work does.
                    self._budget.count_work(work)
                self._end_turn(search, batch)
            work = min(2 * work, TURN)
        with self._changed:
            self._idle_threads += 1
            if search.done:
                del self._unfinished[search]

    def _end_turn(self, search: Search, batch: Batch) -> None:
        """Collect a turn's itemsets, share out what is left, and look at the limits."""
        if batch.size:
            self._collector.add(batch)
            self._usual_length = len(batch.itemsets.flat) / batch.size

        is_alone = not self._other_threads
        if is_alone and not search.done and time.monotonic() > self._alone_until:
            for _ in range(self._budget.threads - 1):
                self._other_threads.append(parallel.start(self._work))
            self._idle_threads = len(self._other_threads)

        if self._idle_threads > len(self._waiting):
            half = search.split()
            if half is not None:
                self._waiting.append(half)
                self._unfinished[half] = half.remaining
                self._changed.notify()

        if self._budget.watched:
            self._unfinished[search] = search.remaining
            self._budget.report(1 - sum(self._unfinished.values()), self._collector.count)
        seconds_each = _SECONDS_FOR_AN_ITEMSET + _SECONDS_FOR_AN_ITEM * self._usual_length
        seconds_to_order = seconds_each * self._collector.count
        if self._collector.full or self._budget.must_stop(seconds_to_order):
            self._is_stopped = True
