"""Clusters as labels of transactions, and as profiles: what each makes of each item."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gainset.engine.clustering.affinity import Profiles, nearest
from gainset.engine.rows.numbering import number_ids
from gainset.model.arrays import Floats, Positions, Units, sums_by
from gainset.model.ragged import Ragged
from gainset.model.transactions import Transactions

ClusterLabels = NDArray[np.int64]  # By transaction: its cluster, from 1; or 0 for none.
UNASSIGNED = 0


class RankedClusters(NamedTuple):
    """Clusters that are numbered from 1 by falling utility."""

    labels: ClusterLabels
    utilities: Units  # The first is that of cluster 1.


def rank_by_utility(groups: Positions, totals: Units) -> RankedClusters:
    """Number the groups of some transactions by falling utility. Ties keep the groups' order.

    The groups 7, 3, 7 with the totals 1, 5, 2 get the labels 2, 1, 2, and the utilities 5, 3.
    """
    distinct, inverse = number_ids([groups.astype(np.int64)])
    utilities = sums_by(inverse, totals, len(distinct))
    by_falling_utility = np.argsort(-utilities, kind="stable")
    rank_of_group = np.argsort(by_falling_utility) + 1
    return RankedClusters(rank_of_group[inverse], utilities[by_falling_utility])


def renumbered(labels: ClusterLabels, totals: Units) -> ClusterLabels:
    """Number the clusters by falling utility, with no gaps. The unassigned stay so."""
    assigned = np.flatnonzero(labels)
    new_labels = np.full(len(labels), UNASSIGNED)
    new_labels[assigned] = rank_by_utility(labels[assigned], totals[assigned]).labels
    return new_labels


def holder_counts(gains: Transactions, labels: ClusterLabels) -> sparse.csr_array:
    """Return how many transactions of each cluster hold each item."""
    return profile_matrix(replace(gains, values=np.ones_like(gains.values)), labels)


def profile_matrix(gains: Transactions, labels: ClusterLabels) -> sparse.csr_array:
    """Return the sum of each item's values in each cluster. Row 0 is that of cluster 1."""
    assigned = np.flatnonzero(labels)
    ones = np.ones(len(assigned), np.int64)
    membership = sparse.csr_array(
        (ones, (labels[assigned] - 1, assigned)), shape=(labels.max(), len(gains))
    )
    values = sparse.csr_array(
        (gains.values, gains.items.flat, gains.items.starts), shape=(len(gains), len(gains.catalog))
    )
    return membership @ values


def as_profiles(matrix: sparse.csr_array) -> Profiles:
    """Return a profile matrix in the form that the kernels take."""
    items = Ragged(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32))
    return Profiles.of(items, matrix.data, item_count=matrix.shape[1])


def nearest_labels(gains: Transactions, matrix: sparse.csr_array) -> ClusterLabels:
    """Label each transaction with the cluster of highest affinity, or 0 if it shares no item."""
    return nearest(gains.items, gains.values, as_profiles(matrix)).clusters + 1


def highest_affinities(gains: Transactions, matrix: sparse.csr_array) -> Floats:
    """Return each transaction's highest affinity to any of the clusters."""
    return nearest(gains.items, gains.values, as_profiles(matrix)).affinities
