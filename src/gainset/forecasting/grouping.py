"""Puts transactions into clusters by affinity."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from gainset.engine.clustering.affinity import Profiles, agglomerate, nearest
from gainset.model.amounts import share
from gainset.model.arrays import Array, sums_by
from gainset.model.errors import InputError, whole_number
from gainset.model.keywords import Number
from gainset.model.messages import Option, Setting
from gainset.model.ragged import Ragged
from gainset.model.transactions import Transactions

EXACT_UP_TO, LARGEST_SAMPLE = 2000, 10_000
MOST_CLUSTERS = 12  # Unless a share is given.
_DEFAULT_SHARE = 0.02
_BALANCED = 0.3  # The share of utility outside the largest cluster.
_AFFINITIES = (0.5, 0.4, 0.3, 0.25, 0.2, 0.15, 0.1, 0.07, 0.05, 0.03, 0.02, 0.01)


@dataclass(frozen=True, eq=False)
class Grouping:
    labels: Array  # From 1, by falling utility; 0 for a transaction in no kept cluster.
    affinities: Array  # Each transaction's highest, to any kept cluster.
    profiles: sparse.csr_array  # Kept clusters by items: their positive utility.
    min_affinity: float
    min_cluster_share: float
    sampled: bool


def group(
    data: Transactions,
    min_affinity: Number | None = None,
    min_cluster_share: Number | None = None,
    sample: int = EXACT_UP_TO,
    seed: int = 0,
) -> Grouping:
    data.require_utilities()
    gains = data.keep_entries(data.values > 0)
    rows = np.flatnonzero(gains.items.lengths)
    if not len(rows):
        raise InputError(f"{data.source} has no positive values, and clusters need them.")
    least_share = _DEFAULT_SHARE
    if min_cluster_share is not None:
        least_share = float(share(min_cluster_share, Option("min_cluster_share")))
    choices = (
        _AFFINITIES
        if min_affinity is None
        else [float(share(min_affinity, Option("min_affinity")))]
    )
    if not choices[-1]:
        raise InputError(
            Setting(min_affinity=0), " would merge everything into one cluster. Raise it."
        )
    sampled = len(rows) > whole_number(sample, Option("sample"), 2, LARGEST_SAMPLE)
    if sampled:
        rows = np.sort(
            np.random.default_rng(whole_number(seed, Option("seed"), 0)).choice(
                rows, sample, replace=False
            )
        )

    merged, totals = gains.take(rows), gains.row_totals()
    merges = agglomerate(Profiles.of(merged.items, merged.values, len(data.catalog)), choices[-1])
    cuts = {least: _ranked(_cut(merges, least, len(rows)), totals[rows]) for least in choices}
    chosen = _most_telling({least: cut[1] for least, cut in cuts.items()})
    ranks, utilities = cuts[chosen]
    count = int((utilities / utilities[0] >= least_share).sum())
    if min_cluster_share is None and count > MOST_CLUSTERS:
        count, least_share = MOST_CLUSTERS, float(utilities[MOST_CLUSTERS - 1] / utilities[0])

    labels = np.zeros(len(data), np.int64)
    labels[rows] = ranks * (ranks <= count)
    if sampled:
        # The second round reaches transactions whose items the sample did not have.
        for _ in range(2):
            labels = _nearest(gains, _profiles(gains, labels))[0] + 1
        labels[labels > 0] = _ranked(labels[labels > 0], totals[labels > 0])[0]
    profiles = _profiles(gains, labels)
    return Grouping(labels, _nearest(gains, profiles)[1], profiles, chosen, least_share, sampled)


def _most_telling(utilities: dict[float, Array]) -> float:
    """Of falling affinities: one at which a few clusters stay apart, or else the most balanced.

    Low affinities give one giant and high ones give crumbs; balance fills the ranks between.
    """
    balance = {least: sums[1:MOST_CLUSTERS].sum() / sums.sum() for least, sums in utilities.items()}
    for least, lower in pairwise(utilities):
        if (
            len(utilities[least]) == len(utilities[lower]) <= MOST_CLUSTERS
            and balance[least] > _BALANCED
        ):
            return least
    return max(balance, key=balance.__getitem__)


def _cut(merges: Array, min_affinity: float, count: int) -> Array:
    """Each row's cluster, named by its first row, when merging stops below this affinity."""
    done = merges[np.minimum.accumulate(merges["affinity"]) >= min_affinity]
    roots = np.arange(count)
    roots[done["joined"]] = done["kept"]
    while (roots[roots] != roots).any():
        roots = roots[roots]
    return roots


def _ranked(labels: Array, totals: Array) -> tuple[Array, Array]:
    """The labels as ranks by utility, from 1, and the utility of each rank."""
    distinct, places = np.unique(labels, return_inverse=True)
    utilities = sums_by(places, totals, len(distinct))
    order = np.argsort(-utilities, kind="stable")
    return np.argsort(order)[places] + 1, utilities[order]


def _profiles(gains: Transactions, labels: Array) -> sparse.csr_array:
    rows = np.flatnonzero(labels)
    members = sparse.csr_array(
        (np.ones(len(rows), np.int64), (labels[rows] - 1, rows)), (labels.max(), len(gains))
    )
    return members @ sparse.csr_array(
        (gains.values, gains.items.flat, gains.items.starts), (len(gains), len(gains.catalog))
    )


def _nearest(gains: Transactions, profiles: sparse.csr_array) -> tuple[Array, Array]:
    items = Ragged(profiles.indptr.astype(np.int64), profiles.indices.astype(np.int32))
    return nearest(gains.items, gains.values, Profiles.of(items, profiles.data, len(gains.catalog)))
