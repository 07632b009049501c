"""What a long job may use, and the one way in which it tells how far it is."""

import copy
import math
import numbers
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, cached_property, wraps
from typing import Any, cast

from gainset.model.errors import InputError, whole_number
from gainset.model.keywords import Function
from gainset.model.messages import Option

MOST_THREADS = 1024
# What was found must still be ordered and measured, which may take so long past the limit.
_LEAST_GRACE = 0.5  # In seconds.
_SHARE_OF_GRACE = 0.05
Watcher = Callable[[str, float, int], None]  # As `watching` describes it.
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_usual_threads: ContextVar[int | None] = ContextVar("usual_threads", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Call `watcher(task, share_done, found)` during the jobs inside. It may raise to stop them.

    Parameters:
        watcher: Gets the name of the step, its share from 0 to 1, and the itemsets found so far.

    Examples:
        >>> tasks = set()
        >>> with gainset.watching(lambda task, done, found: tasks.add(task)):
        ...     best = gainset.top_k([["tea", "mug"]])
        >>> tasks
        {'Searching'}
    """
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def unwatched() -> Iterator[None]:
    """Hide the progress of the jobs inside, as they are small steps of one that tells its own."""
    token = _watcher.set(None)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    """Give so many threads to the steps inside that take no such option, as reading and writing."""
    token = _usual_threads.set(_checked_threads(threads))
    try:
        yield
    finally:
        _usual_threads.reset(token)


def within_threads(question: Function) -> Function:
    """A decorator, by which a question's keyword `threads` holds for all of its steps."""

    @wraps(question)
    def ask(*values: Any, **keywords: Any) -> object:
        with using_threads(keywords.get("threads")):
            return question(*values, **keywords)

    return cast(Function, ask)


def _checked_threads(threads: int | None) -> int | None:
    if threads is None:
        return _usual_threads.get()
    return whole_number(threads, Option("threads"), most=MOST_THREADS)


class _WorkClock:
    """It stands still while any thread compiles, which counts toward no limit and no advice."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._compilations = 0  # Those under way. One may start another.
        self._stopped_at = 0.0
        self._seconds_stopped = 0.0

    def seconds(self) -> float:
        with self._lock:
            now = self._stopped_at if self._compilations else time.monotonic()
            return now - self._seconds_stopped

    def stop(self) -> None:
        with self._lock:
            if not self._compilations:
                self._stopped_at = time.monotonic()
            self._compilations += 1

    def resume(self) -> None:
        with self._lock:
            self._compilations -= 1
            if not self._compilations:
                self._seconds_stopped += time.monotonic() - self._stopped_at


WORK_CLOCK = _WorkClock()


@cache
def _usable_cores() -> int:
    """The cores of this process, within any quota that its container has."""
    import loky

    return int(loky.cpu_count())


class Start:
    """The moment at which a question's time begins to count: when that is first asked for."""

    @cached_property
    def seconds(self) -> float:
        return WORK_CLOCK.seconds()


class Budget:
    """The threads and time of one job, and its line to the watcher.

    By default it has a thread for each core, and no limit in time. The time counts from now, or
    from the `start` of the question that the job is a step of.

    A search that only guesses has a `work_limit` instead, in entries visited. A limit in time would
    spoil its guess whenever the machine is busy, or a kernel has to be loaded.
    """

    def __init__(
        self,
        threads: int | None = None,
        time_limit: float | None = None,
        task: str = "Searching",
        start: Start | None = None,
        work_limit: float = math.inf,
    ) -> None:
        is_positive = isinstance(time_limit, numbers.Real) and time_limit > 0
        if time_limit is not None and not is_positive:
            raise InputError(Option("time_limit"), f" must be above 0 seconds, not {time_limit!r}.")
        self._threads = _checked_threads(threads)
        self.task = task
        self._deadline = math.inf
        self._grace = 0.0
        self._work_left = work_limit
        if time_limit is not None:
            self._deadline = (start or Start()).seconds + time_limit
            self._grace = max(_LEAST_GRACE, _SHARE_OF_GRACE * time_limit)
        self._watcher = _watcher.get()
        self._stage = 0
        self._stage_count = 1

    @property
    def threads(self) -> int:
        return self._threads or _usable_cores()

    def threads_for(self, pieces: int) -> int:
        """At most a thread for each piece. A small job so spares the time to count the cores."""
        return min(pieces, self.threads) if pieces > 1 else 1

    @property
    def spent(self) -> bool:
        """Whether the time is up."""
        return WORK_CLOCK.seconds() > self._deadline

    @property
    def seconds_to_finish(self) -> float:
        """How long is left to finish what was found, which is a little more than to find it."""
        return self._deadline + self._grace - WORK_CLOCK.seconds()

    def must_stop(self, seconds_needed: float) -> bool:
        """Whether the time is up, or what was found needs all that is left to be finished."""
        return self.spent or seconds_needed > self.seconds_to_finish

    def for_first_step(self, share: float) -> "Budget":
        """A budget with this share of the time that is left, so that later steps get some too."""
        first = copy.copy(self)
        if not self.spent and self._deadline < math.inf:
            now = WORK_CLOCK.seconds()
            first._deadline = now + share * (self._deadline - now)
        return first

    @property
    def watched(self) -> bool:
        return self._watcher is not None

    def shared_by(self, jobs: int) -> "Budget":
        """A budget for one of so many jobs side by side. It reports to its own thread's watcher."""
        shared = copy.copy(self)
        shared._threads = self.threads // jobs
        shared._watcher = _watcher.get()
        return shared

    def count_work(self, work: int) -> None:
        """Take this from the work that is left. Without any, the budget is spent."""
        self._work_left -= work
        if self._work_left <= 0:
            self.end()

    def end(self) -> None:
        """Use up the time, so that the job stops when it next looks."""
        self._deadline = -math.inf

    def begin_stage(self, stage: int, stages: int) -> None:
        """Make later reports count as part `stage` (from 0) of `stages`."""
        self._stage = stage
        self._stage_count = stages
        self.report(0)

    def report(self, done: float, found: int = 0) -> None:
        """Tell the watcher the share of this stage that is done, and the itemsets found so far."""
        if self._watcher:
            share_of_stage = min(max(done, 0), 1)
            share_of_job = (self._stage + share_of_stage) / self._stage_count
            self._watcher(self.task, share_of_job, found)
