"""What keeps the itemsets that searches find, and tells them what is still worth finding."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from gainset.engine.batches import UTILITY, Batch, empty_batch, join
from gainset.model.arrays import Array

ANY_LENGTH = 2**31
LARGEST_BATCH = 1 << 16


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
        self._limit = limit
        self._parts = [empty_batch(scores=scores)]

    def add(self, batch: Batch) -> None:
        self.full |= self.count + batch.size > self._limit
        self._parts.append(batch.head(self._limit - self.count))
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
        self._utilities = np.empty(0, np.int64)
        self._parts = [empty_batch()]
        self._stored = 0

    @property
    def count(self) -> int:
        return len(self._utilities)

    def add(self, batch: Batch) -> None:
        self._parts.append(batch)
        self._stored += batch.size
        self._utilities = np.concatenate([self._utilities, batch.scores[:, UTILITY]])
        self.raise_bar(self._utilities)
        self._utilities = self._utilities[-self.k :]
        # Sorting settles ties and frees memory, but costs too much to do for every batch.
        if self._stored > 3 * self.k + 512:
            self.result()

    def raise_bar(self, utilities: Array) -> None:
        """Learn from the utilities of distinct qualifying itemsets. The k best move last."""
        if len(utilities) >= self.k:
            utilities.partition(len(utilities) - self.k)
            if utilities[-self.k] > self.bar.utility:
                self.bar = Bar(int(utilities[-self.k]))

    def result(self) -> Batch:
        found = join(self._parts)
        if self.count == self.k:
            found = found.take(np.flatnonzero(found.scores[:, UTILITY] >= self._utilities.min()))
        best = found.take(found.order(found.scores[:, UTILITY])[: self.k])
        if best.size == self.k and best.scores[-1, UTILITY] >= self.bar.utility:
            last = best.itemset(self.k - 1)
            self.bar = Bar(int(best.scores[-1, UTILITY]), len(last), last.copy())
        self._parts, self._stored = [best], best.size
        return best
