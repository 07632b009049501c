"""What keeps the itemsets that searches find, and tells them what is still worth finding.

Each class here is a `Collector`, as `runtime/scheduler.py` declares it.
"""

from collections.abc import Callable

import numpy as np

from gainset.engine.runtime.batches import LARGEST_BATCH, Batch, Pile
from gainset.engine.runtime.scheduler import Collector
from gainset.engine.search.objective import Keys, Ranking
from gainset.model.arrays import Mask
from gainset.model.progress import unwatched
from gainset.model.ragged import Ragged

SPARE_ROWS = 256  # So many may wait beyond k, before sorting them pays.
_SMALLEST_BATCH = 32
_BATCHES_FOR_K = 2
_RAISES_FOR_K = 16  # How often the threshold is raised while k itemsets come in.
# `Everything` holds so many items for each itemset of its limit, or else so many in all.
_ITEMS_A_ROW = 16
_ITEMS_ANYWAY = 80_000_000

Screen = Callable[[Ragged], Mask]  # Says which of these itemsets pass.


class Everything:
    """Keeps every itemset. It is full past `limit`, or sooner if they are very long."""

    def __init__(self, limit: int, ranking: Ranking) -> None:
        self.limit = limit
        self.ranking = ranking
        self.threshold = ranking.first_threshold()
        self.batch_size = min(limit + 1, LARGEST_BATCH)
        self._pile = Pile(ranking.no_itemsets())

    @property
    def count(self) -> int:
        return self._pile.size

    @property
    def full(self) -> bool:
        most_items = max(_ITEMS_A_ROW * self.limit, _ITEMS_ANYWAY)
        return self.count > self.limit or self._pile.item_count > most_items

    def add(self, batch: Batch) -> None:
        self._pile.add(batch)

    def gathered(self) -> Batch:
        return self._pile.batch

    def result(self, threads: int = 1) -> Batch:
        kept = self.gathered().head(self.limit)
        return kept.take(self.ranking.order(kept, threads=threads), threads)


class Best:
    """Keeps the k best itemsets, and raises the threshold to the last of them.

    This is TMKU's SUR strategy, which there takes one itemset at a time. We take them in batches,
    and do three things, each less often than the one before as it costs more:

    1. Find the k-th key, and raise the threshold to it.
    2. Drop the stored itemsets whose keys are lower.
    3. Sort what is left, keep exactly k, and raise the threshold to settle ties.
    """

    full = False

    def __init__(self, k: int, ranking: Ranking) -> None:
        self.k = k
        self.ranking = ranking
        self.threshold = ranking.first_threshold()
        self.batch_size = min(max(k // _BATCHES_FOR_K, _SMALLEST_BATCH), LARGEST_BATCH)
        self._most_before_dropping = 2 * (k + SPARE_ROWS)
        self._pile = Pile(ranking.no_itemsets(), self._most_before_dropping)
        self._best_keys = ranking.keys(self._pile.batch.scores)  # At most k, in no order.
        self._new_count = 0  # The pile's last itemsets, which came since those were chosen.

    @property
    def count(self) -> int:
        return min(len(self._best_keys) + self._new_count, self.k)

    def add(self, batch: Batch) -> None:
        self._pile.add(batch)
        self._new_count += batch.size
        if self._new_count > self.k // _RAISES_FOR_K:
            self._choose_best_keys()
        most_before_sorting = self.k + self.k // 2 + SPARE_ROWS
        if self._pile.size > self._most_before_dropping:
            self._drop_beaten()
            # Only ties can leave so many, and only sorting settles those.
            if self._pile.size > most_before_sorting:
                self._keep_exactly_k()

    def raise_threshold(self, keys: Keys) -> None:
        """Learn from the keys of distinct itemsets that qualify. The k best keys are moved last."""
        if len(keys) >= self.k:
            keys.partition(len(keys) - self.k)
            self.threshold = self.ranking.raised(self.threshold, keys[-self.k])

    def gathered(self) -> Batch:
        return self.result()

    def result(self, threads: int = 1) -> Batch:
        return self._keep_exactly_k(threads)

    def _keep_exactly_k(self, threads: int = 1) -> Batch:
        """Store only the k best, in order, and return them. The threshold then settles ties."""
        self._drop_beaten()
        stored = self._pile.batch
        best = stored.take(self.ranking.order(stored, self.k, threads), threads)
        if best.size == self.k:
            self.threshold = self.ranking.raised_to_last(self.threshold, best)
        self._pile = Pile(best, self._most_before_dropping)
        return best

    def _choose_best_keys(self) -> None:
        """Keep the k best of the old and new keys, and raise the threshold to the k-th."""
        new_scores = self._pile.batch.scores[self._pile.size - self._new_count :]
        keys = np.concatenate([self._best_keys, self.ranking.keys(new_scores)])
        self.raise_threshold(keys)
        self._best_keys = keys[-self.k :]
        self._new_count = 0

    def _drop_beaten(self) -> None:
        """Drop the stored itemsets whose keys are under the k-th."""
        self._choose_best_keys()
        if self.count == self.k:
            is_kept = self.ranking.keys(self._pile.batch.scores) >= self._best_keys.min()
            self._pile.keep(np.flatnonzero(is_kept))


class Screened:
    """Applies a test that cannot prune. Only itemsets that pass go on, and raise the threshold."""

    def __init__(self, inner: Collector, screen: Screen) -> None:
        self.inner = inner
        self.screen = screen
        self.batch_size = max(inner.batch_size, SPARE_ROWS)
        self.threshold = inner.threshold

    @property
    def count(self) -> int:
        return self.inner.count

    @property
    def full(self) -> bool:
        return self.inner.full

    def add(self, batch: Batch) -> None:
        if batch.size == 0:
            return
        with unwatched():
            passes = self.screen(batch.itemsets)
            self.inner.add(batch.take(np.flatnonzero(passes)))
        self.threshold = self.inner.threshold

    def gathered(self) -> Batch:
        return self.inner.gathered()

    def result(self, threads: int = 1) -> Batch:
        return self.inner.result(threads)
