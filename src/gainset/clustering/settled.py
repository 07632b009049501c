"""Clusters that start from the published merging, and in which baskets then move until they settle.

One run gives every number of clusters. It begins with 16, joins the two whose union loses the
least cohesion, settles those 15, and so on. That finds steadier clusters than starting with few.
"""

from collections.abc import Iterator

import numpy as np

from gainset.clustering.dendrogram import MOST_CLUSTERS, cut
from gainset.clustering.merging import group_by_leading_item
from gainset.clustering.profiles import ClusterLabels, as_profiles, profile_matrix, renumbered
from gainset.engine.clustering.affinity import agglomerate
from gainset.engine.clustering.settling import (
    MOST_CENTRES,
    NO_CLUSTER,
    Centres,
    Directions,
    Memberships,
    move_baskets,
)
from gainset.model.arrays import TINY, Counts, Positions, sums_by
from gainset.model.progress import Budget
from gainset.model.transactions import Transactions

_GROUPS_TO_MERGE = 32
_MOST_ROUNDS = 100
_ROUNDS_ON_THE_WAY = 3  # For more clusters than are ever offered.
_SETTLED_SHARE = 0.003  # They have settled once no more than this share of them moves.


def settled_clusters(gains: Transactions, most: int = MOST_CENTRES) -> Iterator[Memberships]:
    """Yield the baskets' clusters: at first up to `most`, then one fewer each time, down to 1."""
    baskets = Directions.of(gains.items, gains.values, len(gains.catalog))
    memberships = _merged_groups(gains, most)
    centres = Centres.of(baskets, memberships)
    budget = Budget(task="Clustering")
    while True:
        is_offered = len(centres.lengths) <= MOST_CLUSTERS
        for _ in range(_MOST_ROUNDS if is_offered else _ROUNDS_ON_THE_WAY):
            budget.report(1 - len(centres.lengths) / most)
            if move_baskets(baskets, memberships, centres) <= _SETTLED_SHARE * len(gains):
                break
        yield memberships.copy()
        if len(centres.lengths) == 1:
            return
        memberships, centres = _with_two_joined(memberships, centres)


def as_labels(memberships: Memberships, gains: Transactions) -> ClusterLabels:
    """Return the clusters as labels: from 1 by falling utility, and 0 for none."""
    return renumbered(memberships.astype(np.int64) + 1, gains.derived(Transactions.row_totals))


def _merged_groups(gains: Transactions, most: int) -> Memberships:
    """Merge the largest groups by affinity, stop where sizes are most even, and keep the largest.

    Sizes are in baskets, so that no giant order is a cluster.
    """
    groups = group_by_leading_item(gains, np.ones(len(gains), np.int64), _GROUPS_TO_MERGE)
    group_sizes = np.bincount(groups)[1:]
    merges = agglomerate(as_profiles(profile_matrix(gains, groups)), min_affinity=TINY)

    def sizes_of(roots: Positions) -> Counts:
        return sums_by(roots, group_sizes, len(roots))

    def evenness(roots: Positions) -> float:
        return float(np.sqrt(np.sort(sizes_of(roots))[-most:]).sum())

    cuts = [cut(merges[:count], 0, len(group_sizes)) for count in range(len(merges) + 1)]
    roots = max(cuts, key=evenness)
    rank_of_root = np.argsort(np.argsort(-sizes_of(roots), kind="stable"))
    ranks = rank_of_root[roots]
    cluster_of_group = np.where(ranks < most, ranks, NO_CLUSTER)
    memberships: Memberships = np.append(NO_CLUSTER, cluster_of_group).astype(np.int8)[groups]
    return memberships


def _with_two_joined(memberships: Memberships, centres: Centres) -> tuple[Memberships, Centres]:
    """Join the clusters S and T with the least |S| + |T| - |S + T|. The last takes T's number."""
    sums, lengths = centres
    squares = lengths**2
    joined_lengths = np.sqrt(squares[:, np.newaxis] + squares + 2 * centres.products())
    losses = lengths[:, np.newaxis] + lengths - joined_lengths
    losses[np.tril_indices(len(lengths))] = np.inf
    kept, joined = np.unravel_index(losses.argmin(), losses.shape)
    last = len(lengths) - 1

    memberships[memberships == joined] = kept
    memberships[memberships == last] = joined
    sums[:, kept] += sums[:, joined]
    sums[:, joined] = sums[:, last]
    sums[:, last] = 0
    lengths[kept] = joined_lengths[kept, joined]
    lengths[joined] = lengths[last]
    return memberships, Centres(sums, lengths[:last])
