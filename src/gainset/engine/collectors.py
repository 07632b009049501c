"""What keeps the itemsets that searches find, and tells them what is still worth finding."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from gainset.engine.batches import UTILITY, Batch, empty_batch, join
from gainset.model.arrays import Array

ANY_LENGTH = 2**31
LARGEST_BATCH = 1 << 16
SCOUTED_FROM, _SCOUT_FACTOR = 50_000, 16


class Bar(NamedTuple):
    """The last place that still counts. Length and items decide between equal utilities."""

    utility: int
    length: int = ANY_LENGTH
    items: Array = np.empty(0, np.int32)


class Collector(Protocol):
    bar: Any  # What the search must reach, in its own terms.
    batch_size: int  # A search reports back when it has found this many.
    full: bool  # The searches are to stop.

    @property
    def count(self) -> int: ...

    def add(self, batch: Batch) -> None: ...


class Everything:
    """Keeps every itemset, and is full once it has more than `limit`."""

    def __init__(self, bar: Any, limit: int, scores: int = 2) -> None:
        self.bar = bar
        self.batch_size = min(limit + 1, LARGEST_BATCH)
        self.count = 0
        self.full = False
        self.limit = limit
        self._parts = [empty_batch(scores=scores)]

    def add(self, batch: Batch) -> None:
        self.full |= self.count + batch.size > self.limit
        self._parts.append(batch.head(self.limit - self.count))
        self.count += self._parts[-1].size

    def unordered(self) -> Batch:
        return join(self._parts)

    def result(self) -> Batch:
        found = self.unordered()
        return found.take(found.order(found.scores[:, UTILITY]))


class Best:
    """Keeps the k best itemsets, and raises the bar to the last of them."""

    full = False

    def __init__(self, floor: int, k: int) -> None:
        self.bar = Bar(floor)
        self.batch_size = min(max(k // 4, 32), LARGEST_BATCH)
        self.k = k
        self._utilities = [np.empty(0, np.int64)]  # The best so far, and then those of late.
        self._parts = [empty_batch()]
        self._stored = self._unranked = 0

    @property
    def count(self) -> int:
        return min(len(self._utilities[0]) + self._unranked, self.k)

    def add(self, batch: Batch) -> None:
        self._parts.append(batch)
        self._utilities.append(batch.scores[:, UTILITY])
        self._stored += batch.size
        self._unranked += batch.size
        if self._unranked > self.k // 16:
            self._rank()
        if self._stored > 2 * self.k + 512:
            self._sift()
            # Only ties can leave so many, and only sorting settles those.
            if self._stored > 1.5 * self.k + 256:
                self.result()

    def raise_bar(self, utilities: Array) -> None:
        """Learn from the utilities of distinct qualifying itemsets. The k best move last."""
        if len(utilities) >= self.k:
            utilities.partition(len(utilities) - self.k)
            if utilities[-self.k] > self.bar.utility:
                self.bar = Bar(int(utilities[-self.k]))

    def result(self) -> Batch:
        self._sift()
        found = join(self._parts)
        best = found.take(found.order(found.scores[:, UTILITY])[: self.k])
        if best.size == self.k and best.scores[-1, UTILITY] >= self.bar.utility:
            last = best.itemset(self.k - 1)
            self.bar = Bar(int(best.scores[-1, UTILITY]), len(last), last.copy())
        self._parts, self._stored = [best], best.size
        return best

    def _rank(self) -> None:
        utilities = np.concatenate(self._utilities)
        self.raise_bar(utilities)
        self._utilities, self._unranked = [utilities[-self.k :]], 0

    def _sift(self) -> None:
        self._rank()
        least = self._utilities[0].min() if self.count == self.k else 0
        for at, part in enumerate(self._parts):
            kept = np.flatnonzero(part.scores[:, UTILITY] >= least)
            self._parts[at] = part.take(kept) if len(kept) < part.size else part
        self._parts = [part for part in self._parts if part.size] or [empty_batch()]
        self._stored = sum(part.size for part in self._parts)


def find_best(
    search: Callable[[Best], bool], floor: int, k: int, likely: int = 0
) -> tuple[Batch, bool]:
    """The k best that the search finds, and whether it reached its end.

    A floor that is only `likely` is tried first, and lowered if it leaves fewer than k. A large k
    would fill with poor itemsets many times over, so a smaller k goes first to suggest floors.
    """
    guesses, scouted = {likely}, empty_batch()
    if k >= SCOUTED_FROM:
        scouted, finished = find_best(search, floor, k // _SCOUT_FACTOR)
        if scouted.size < k // _SCOUT_FACTOR or not finished:
            return scouted, finished
        early, last = scouted.scores[[scouted.size // _SCOUT_FACTOR, -1], UTILITY].tolist()
        guesses = {int(last * (last / early) ** caution) for caution in (1.2, 2.5, 6)}
    for guess in sorted({max(guess, floor) for guess in (*guesses, floor)}, reverse=True):
        best = Best(guess, k)
        finished = search(best)
        if best.count == k or not finished:
            break
    return best.result() if finished or not scouted.size else scouted, finished
