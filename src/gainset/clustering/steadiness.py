"""How nearly each cluster comes back when a random half of the data is clustered anew."""

import numpy as np

from gainset.clustering.merging import SMALLEST_SAMPLE, Merged, merge
from gainset.engine.runtime.parallel import in_order
from gainset.model.arrays import Floats, Positions
from gainset.model.progress import Budget
from gainset.model.transactions import Transactions

# The data is split in two until so many entries are clustered, within these limits.
_ENTRIES_TO_CLUSTER = 3_000_000
_FEWEST_SPLITS = 2
_MOST_SPLITS = 6
_LENIENCE = 0.8  # Lowers the least share, so that a cluster that was only just kept can recur.


def affordable_splits(gains: Transactions) -> int:
    """Return how often to split the data. More halves judge better, and small data allows them."""
    return min(max(_ENTRIES_TO_CLUSTER // len(gains.values), _FEWEST_SPLITS), _MOST_SPLITS)


def random_halves(gains: Transactions, splits: int, seed: int) -> list[Positions]:
    """Return halves of the transactions that have a value. Each two in turn make the whole."""
    random = np.random.default_rng(seed)
    valuable = np.flatnonzero(gains.items.lengths)
    halves = []
    for _ in range(splits):
        halves += np.array_split(random.permutation(valuable), 2)
    return [np.sort(half) for half in halves if len(half)]


def steadiness_of_merged(gains: Transactions, merged: Merged, *, sample: int, seed: int) -> Floats:
    """Return each cluster's overlap with its best match in a half, as a mean over the halves."""
    halves = random_halves(gains, _FEWEST_SPLITS, seed)
    if merged.sampled:
        # A half must be clustered as the whole was, though it may be small enough to be exact.
        sample = min(sample, max(min(map(len, halves)) - 1, SMALLEST_SAMPLE))

    def overlaps_in(half: Positions) -> Floats:
        again = merge(
            gains.take(half),
            min_affinity=merged.min_affinity,
            min_cluster_share=merged.min_cluster_share * _LENIENCE,
            sample=sample,
        )
        return best_overlaps(merged.labels[half], again.labels, int(merged.labels.max()))

    budget = Budget(task="Checking")
    overlaps = []
    for overlaps_in_half in in_order(overlaps_in, halves, budget.threads):
        overlaps.append(overlaps_in_half)
        budget.report(len(overlaps) / len(halves))
    mean_overlaps: Floats = np.mean(overlaps, axis=0)
    return mean_overlaps


def best_overlaps(labels: Positions, new_labels: Positions, cluster_count: int) -> Floats:
    """Return each cluster's highest Jaccard index with a new one: in both, over in either."""
    width = int(new_labels.max()) + 1
    pairs = labels.astype(np.int64) * width + new_labels
    in_both = np.bincount(pairs, minlength=(cluster_count + 1) * width).reshape(-1, width)
    sizes = in_both.sum(axis=1)
    new_sizes = in_both.sum(axis=0)
    in_either = sizes[:, np.newaxis] + new_sizes - in_both
    jaccard = in_both / np.maximum(in_either, 1)
    best: Floats = jaccard[1:, 1:].max(axis=1)  # The label 0 is no cluster.
    return best
