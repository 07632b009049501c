"""Tests whether the items that mark one cluster are bought together more often than by chance.

Steadiness cannot tell that. Where items are drawn at random, the baskets with milk still make a
steady cluster, and so do those with bread.

In one half of the data, each item gets a *home*: the cluster in which the most baskets hold it, as
a share. In the other half, each basket is scored by the share of its pairs of items that have one
home. Among baskets of a size, where a share p of the items has each home and a share q is each
item, two different items have one home by chance in (Σp² - Σq²) / (1 - Σq²) of all cases.
"""

import math

import numpy as np

from gainset.clustering.profiles import ClusterLabels, holder_counts
from gainset.model.arrays import TINY, Floats
from gainset.model.ragged import Ragged
from gainset.model.transactions import Transactions

_LEAST_STANDARD_ERRORS = 3.5
_LEAST_EXCESS = 0.005  # The formula is a little off for very common items, which large data shows.


def go_together(clustered: Transactions, labels: ClusterLabels, others: Transactions) -> bool:
    """Say whether, in the `others`, items with one home meet more often than by chance."""
    counts = holder_counts(clustered, labels).toarray()
    shares = counts / np.maximum(np.bincount(labels)[1:, np.newaxis], 1)
    homes = shares.argmax(axis=0)
    baskets = others.items.keep(counts.any(axis=0)[others.items.flat])

    _, size_bands = np.frexp(baskets.lengths - 1)  # Of 2 items, of 3 or 4, of 5 to 8, and so on.
    excesses = [np.empty(0)]
    for band in np.unique(size_bands[baskets.lengths > 1]):
        of_a_size = baskets.take(np.flatnonzero((size_bands == band) & (baskets.lengths > 1)))
        excesses.append(_excesses(of_a_size, homes, cluster_count=len(counts)))
    excess = np.concatenate(excesses)
    if len(excess) < 2:
        return False
    standard_error = excess.std(ddof=1) / math.sqrt(len(excess))
    return bool(excess.mean() > max(_LEAST_STANDARD_ERRORS * standard_error, _LEAST_EXCESS))


def _excesses(baskets: Ragged, homes: ClusterLabels, cluster_count: int) -> Floats:
    """Return each basket's share of pairs with one home, less the share that chance gives."""
    sizes = baskets.lengths
    cells = baskets.entry_rows() * cluster_count + homes[baskets.flat]
    by_home = np.bincount(cells, minlength=baskets.size * cluster_count).reshape(baskets.size, -1)
    observed = (by_home * (by_home - 1)).sum(axis=1) / (sizes * (sizes - 1))

    item_shares = np.bincount(baskets.flat, weights=baskets.spread(1 / sizes)) / baskets.size
    home_shares = (by_home / sizes[:, np.newaxis]).mean(axis=0)
    same_item = np.square(item_shares).sum()
    expected = (np.square(home_shares).sum() - same_item) / max(1 - same_item, TINY)
    excesses: Floats = observed - expected
    return excesses
