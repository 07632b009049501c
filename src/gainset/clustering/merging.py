"""The published procedure: merges clusters by affinity, and keeps the most valuable."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gainset.clustering.dendrogram import MOST_CLUSTERS, candidate_affinities, choose_affinity, cut
from gainset.clustering.profiles import (
    UNASSIGNED,
    ClusterLabels,
    RankedClusters,
    as_profiles,
    nearest_labels,
    profile_matrix,
    rank_by_utility,
    renumbered,
)
from gainset.engine.clustering.affinity import agglomerate, heaviest_items
from gainset.model.amounts import share
from gainset.model.arrays import ItemIds, Units
from gainset.model.errors import InputError, whole_number
from gainset.model.keywords import Number
from gainset.model.messages import Option, Setting
from gainset.model.transactions import Transactions

EXACT_UP_TO = 2000
SMALLEST_SAMPLE = 2
_LARGEST_SAMPLE = 10_000
_USUAL_SHARE = 0.02
_REASSIGNMENTS = 2  # The second reaches transactions whose items no first cluster had.


class Merged(NamedTuple):
    """The clusters that were kept, and the thresholds that gave them."""

    labels: ClusterLabels
    min_affinity: float
    min_cluster_share: float
    sampled: bool  # Groups of transactions were merged, as there were too many to merge singly.


def checked_sample(sample: int) -> int:
    return whole_number(sample, Option("sample"), least=SMALLEST_SAMPLE, most=_LARGEST_SAMPLE)


def merge(
    gains: Transactions,
    *,
    min_affinity: Number | None = None,
    min_cluster_share: Number | None = None,
    sample: int = EXACT_UP_TO,
) -> Merged:
    """Cluster transactions whose values are all positive. A threshold of None is chosen.

    Up to `sample` transactions are merged exactly. More are first grouped by leading item; those
    groups are merged, and then every transaction joins its nearest cluster.
    """
    min_share = _USUAL_SHARE
    if min_cluster_share is not None:
        min_share = float(share(min_cluster_share, Option("min_cluster_share")))
    sampled = int(np.count_nonzero(gains.items.lengths)) > sample
    affinities = _affinities_to_try(min_affinity, sampled=sampled)

    totals = gains.row_totals()
    leaves = group_by_leading_item(gains, totals, sample) if sampled else _each_alone(gains)
    clusters_at = _clusters_at_each(affinities, gains, leaves, totals)
    utilities_at = {affinity: clusters.utilities for affinity, clusters in clusters_at.items()}
    chosen_affinity = choose_affinity(utilities_at, of_groups=sampled)
    clusters = clusters_at[chosen_affinity]

    shares_of_largest = clusters.utilities / clusters.utilities[0]
    kept_count = int((shares_of_largest >= min_share).sum())
    if min_cluster_share is None and kept_count > MOST_CLUSTERS:
        kept_count = MOST_CLUSTERS
        min_share = float(shares_of_largest[kept_count - 1])
    labels = np.full(len(gains), UNASSIGNED)
    labels[leaves != UNASSIGNED] = clusters.labels
    labels[labels > kept_count] = UNASSIGNED
    if sampled:
        labels = _reassigned(gains, labels, totals)
    return Merged(labels, chosen_affinity, min_cluster_share=min_share, sampled=sampled)


def _affinities_to_try(min_affinity: Number | None, *, sampled: bool) -> Sequence[float]:
    """Return the affinity that was given, checked; or else the candidates."""
    if min_affinity is None:
        return candidate_affinities(of_groups=sampled)
    affinity = float(share(min_affinity, Option("min_affinity")))
    if not affinity:
        raise InputError(
            Setting(min_affinity=0), " would merge everything into one cluster. Raise it."
        )
    return [affinity]


def _each_alone(gains: Transactions) -> ClusterLabels:
    """Give each transaction that has a value a cluster of its own."""
    valuable = np.flatnonzero(gains.items.lengths)
    labels = np.full(len(gains), UNASSIGNED)
    labels[valuable] = np.arange(1, len(valuable) + 1)
    return labels


def group_by_leading_item(gains: Transactions, totals: Units, most_groups: int) -> ClusterLabels:
    """Group the transactions by their leading item, and keep the most valuable groups."""
    valuable = np.flatnonzero(gains.items.lengths)
    labels = np.full(len(gains), UNASSIGNED)
    labels[valuable] = rank_by_utility(_leading_items(gains)[valuable], totals[valuable]).labels
    labels[labels > most_groups] = UNASSIGNED
    return labels


def _leading_items(gains: Transactions) -> ItemIds:
    """Return the item that says most of each transaction: valuable there, and rare elsewhere.

    As in TF-IDF, an item's weight is value × log((transactions + 1) / support). Of equal weights
    the item with the highest number leads.
    """
    rarities = np.log((len(gains) + 1) / np.maximum(gains.item_supports, 1))
    return heaviest_items(gains.items, gains.values, rarities)


def _clusters_at_each(
    affinities: Sequence[float], gains: Transactions, leaves: ClusterLabels, totals: Units
) -> dict[float, RankedClusters]:
    """Merge the leaves once, and return the clusters at each of the affinities.

    The labels are only those of the transactions that are in a leaf.
    """
    leaf_profiles = profile_matrix(gains, leaves)
    leaf_count = leaf_profiles.shape[0]
    merges = agglomerate(as_profiles(leaf_profiles), min(affinities))

    members = np.flatnonzero(leaves)
    leaf_of_member = leaves[members] - 1
    clusters_at = {}
    for affinity in affinities:
        cluster_of_leaf = cut(merges, affinity, leaf_count)
        clusters_at[affinity] = rank_by_utility(cluster_of_leaf[leaf_of_member], totals[members])
    return clusters_at


def _reassigned(gains: Transactions, labels: ClusterLabels, totals: Units) -> ClusterLabels:
    """Move every transaction to its nearest cluster, and number the clusters anew."""
    for _ in range(_REASSIGNMENTS):
        labels = nearest_labels(gains, profile_matrix(gains, labels))
    return renumbered(labels, totals)
