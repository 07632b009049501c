"""Shares the pieces of a job between threads. It pays where a kernel or NumPy does the work.

The threads are kept for the next job, as starting one costs as much as a small piece.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from itertools import accumulate, pairwise
from typing import TypeVar

import numpy as np

from gainset.model.arrays import Array, Positions
from gainset.model.progress import MOST_THREADS, Budget, watching

ENTRIES_A_THREAD = 100_000
_BYTES_TO_COPY_ALONE = 1 << 21

Piece = TypeVar("Piece")
Answer = TypeVar("Answer")


def _new_pool() -> ThreadPoolExecutor:
    """A pool that starts a thread whenever none is idle, so that no job waits for another."""
    return ThreadPoolExecutor(MOST_THREADS, thread_name_prefix="gainset")


def _replace_pool() -> None:
    global _pool
    _pool = _new_pool()


_pool = _new_pool()
if hasattr(os, "register_at_fork"):  # A forked child has none of its parent's threads.
    os.register_at_fork(after_in_child=_replace_pool)


def start(job: Callable[[], Answer]) -> Future[Answer]:
    """Begin a job on another thread."""
    return _pool.submit(job)


def meanwhile(job: Callable[[], Answer], threads: int) -> Callable[[], Answer]:
    """Return a function that gives the job's answer. Given a second thread, the job begins now."""
    return start(job).result if threads > 1 else cache(job)


def in_parallel(
    job: Callable[[Piece], Answer], pieces: Sequence[Piece], threads: int
) -> list[Answer]:
    """Return `job(piece)` for each piece. This thread takes part, and does a single piece alone."""
    if threads == 1 or len(pieces) < 2:
        return [job(piece) for piece in pieces]
    waiting = deque(enumerate(pieces))
    answers: dict[int, Answer] = {}

    def work() -> None:
        try:
            for number, piece in _taken_from(waiting):
                answers[number] = job(piece)
        finally:
            waiting.clear()  # After an error or Ctrl-C, the other threads stop too.

    helpers = [start(work) for _ in range(min(threads, len(pieces)) - 1)]
    try:
        work()
    finally:
        begun = _stop(helpers)
    for helper in begun:
        helper.result()  # Raises what the thread raised.
    return [answers[number] for number in range(len(pieces))]


def in_order(
    job: Callable[[Piece], Answer], pieces: Sequence[Piece], threads: int
) -> Iterator[Answer]:
    """Yield `job(piece)` for each piece, while other threads work on the next few.

    The jobs' own progress is not shown. If the caller gives up, they end when they next report it.
    """
    abandoned = threading.Event()

    def stop_if_abandoned(task: str, share_done: float, found: int) -> None:
        if abandoned.is_set():
            raise CancelledError

    def do(piece: Piece) -> Answer:
        with watching(stop_if_abandoned):
            return job(piece)

    if threads == 1 or len(pieces) < 2:
        yield from map(do, pieces)
        return
    ahead = deque(_pool.submit(do, piece) for piece in pieces[:threads])
    try:
        for piece in pieces[threads:]:
            answer = ahead[0].result()
            ahead.popleft()
            ahead.append(_pool.submit(do, piece))
            yield answer
        while ahead:
            yield ahead[0].result()
            ahead.popleft()
    finally:
        abandoned.set()
        _stop(ahead)


def concatenated(parts: Sequence[Array], threads: int) -> Array:
    """The arrays, which have one type, end to end. A single one is not copied."""
    if len(parts) == 1:
        return parts[0]
    firsts = list(accumulate(map(len, parts), initial=0))
    whole = np.empty(firsts[-1], parts[0].dtype)

    def copy(number: int) -> None:
        whole[firsts[number] : firsts[number + 1]] = parts[number]

    in_parallel(copy, range(len(parts)), threads if whole.nbytes > _BYTES_TO_COPY_ALONE else 1)
    return whole


def slices_of(count: int, size: int) -> list[slice]:
    """Cut `count` places into even slices of at most `size`: 10 and 4 give 0:3, 3:6 and 6:10."""
    slice_count = max((count + size - 1) // size, 1)
    cuts = [count * number // slice_count for number in range(slice_count + 1)]
    return [slice(start, stop) for start, stop in pairwise(cuts)]


def slices_by_entries(starts: Positions, least_entries: int = 0) -> list[slice]:
    """Cut the rows with these starts into a slice for each thread, with about as many entries each.

    Few entries give one slice.
    """
    entry_count = int(starts[-1])
    slice_count = Budget().threads_for(entry_count // max(ENTRIES_A_THREAD, least_entries))
    cuts = np.searchsorted(starts, np.arange(slice_count) * entry_count // slice_count).tolist()
    return [slice(start, stop) for start, stop in pairwise([*cuts, len(starts) - 1])]


def _taken_from(waiting: deque[Piece]) -> Iterator[Piece]:
    """Take pieces until none is left. Other threads take from the same queue."""
    with suppress(IndexError):
        while True:
            yield waiting.popleft()


def _stop(tasks: Iterable[Future[Answer]]) -> list[Future[Answer]]:
    """Cancel the tasks that have not begun. Wait for the others, and return them."""
    begun = [task for task in tasks if not task.cancel()]
    wait(begun)
    return begun
