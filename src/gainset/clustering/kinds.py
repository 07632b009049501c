"""The default clusters: as many as are steady, or one if the data has no kinds of basket."""

import math
from typing import NamedTuple

import numpy as np

from gainset.clustering.dendrogram import MOST_CLUSTERS
from gainset.clustering.profiles import ClusterLabels
from gainset.clustering.settled import as_labels, settled_clusters
from gainset.clustering.steadiness import affordable_splits, best_overlaps, random_halves
from gainset.clustering.togetherness import go_together
from gainset.engine.clustering.settling import Memberships
from gainset.engine.runtime.parallel import in_order
from gainset.model.arrays import Floats, Positions
from gainset.model.progress import Budget
from gainset.model.transactions import Transactions

FEWEST_BASKETS = 40  # Halves of fewer show nothing.
LEAST_MEAN_STEADINESS = 0.8
LEAST_STEADINESS = 0.6
# Many counts get a try, so one may pass by luck. Those that pass by more standard errors go first.
_MARGINS = (2, 1, 0)
_SEED_OF_THE_CHOICE = 0  # The user's seed changes no cluster.

NONE_STEADY = "no clusters come back in random halves of the data"
NONE_TOGETHER = "the items of a cluster are not bought together beyond chance"

ByCount = dict[int, Memberships]  # A clustering for each number of clusters.


class Kinds(NamedTuple):
    labels: ClusterLabels
    steadiness: Floats
    why_none: str = ""  # If the data has no kinds. All its baskets are then one cluster.


def has_few_baskets(gains: Transactions) -> bool:
    """Say whether there are too few to tell which clusters are steady."""
    return bool(np.count_nonzero(gains.items.lengths) < FEWEST_BASKETS)


def find_kinds(gains: Transactions, seed: int = _SEED_OF_THE_CHOICE) -> Kinds:
    """Return the most clusters that are steady. The `seed` chooses the halves that are reported."""
    splits = affordable_splits(gains)
    halves = random_halves(gains, splits, _SEED_OF_THE_CHOICE)
    whole, *of_halves = _clusterings(gains, [None, *halves])

    candidates = []
    for count in range(min(max(whole), MOST_CLUSTERS), 1, -1):
        labels = as_labels(whole[count], gains)
        if labels.max() == count:  # A cluster may have emptied.
            candidates.append((labels, _overlaps(labels, halves, of_halves)))
    steady = [
        (labels, overlaps)
        for margin in _MARGINS
        for labels, overlaps in candidates
        if _are_steady(overlaps, margin)
    ]
    if not steady:
        return _no_kinds(gains, NONE_STEADY)
    labels, overlaps = steady[0]

    first_half = gains.take(halves[0])
    other_half = gains.take(halves[1])
    # Two or three steady clusters may each rest on one item, where finer ones show more.
    tried = (_nearest_to(tested, of_halves[0]) for tested in (MOST_CLUSTERS, labels.max()))
    if not any(go_together(first_half, as_labels(each, first_half), other_half) for each in tried):
        return _no_kinds(gains, NONE_TOGETHER)

    if seed != _SEED_OF_THE_CHOICE:
        halves = random_halves(gains, splits, seed)
        overlaps = _overlaps(labels, halves, _clusterings(gains, [*halves]))
    return Kinds(labels, overlaps.mean(axis=0))


def _no_kinds(gains: Transactions, why: str) -> Kinds:
    labels = (gains.items.lengths > 0).astype(np.int64)
    return Kinds(labels, steadiness=np.array([math.nan]), why_none=why)


def _clusterings(gains: Transactions, parts: list[Positions | None]) -> list[ByCount]:
    """Cluster each of these parts of the transactions by itself. None stands for all of them."""

    def cluster(rows: Positions | None) -> ByCount:
        clusterings = list(settled_clusters(gains if rows is None else gains.take(rows)))
        return dict(enumerate(reversed(clusterings), start=1))

    budget = Budget(task="Clustering")
    budget.report(0)
    done = []
    for by_count in in_order(cluster, parts, budget.threads):
        done.append(by_count)
        budget.report(len(done) / len(parts))
    return done


def _nearest_to(count: int, by_count: ByCount) -> Memberships:
    """Return the clustering with so many clusters, or the most that there are."""
    return by_count[min(count, max(by_count))]


def _overlaps(labels: ClusterLabels, halves: list[Positions], of_halves: list[ByCount]) -> Floats:
    """Return a row for each half, with each cluster's overlap with its best match there."""
    count = int(labels.max())
    return np.array(
        [
            best_overlaps(labels[half], _nearest_to(count, by_count) + 1, count)
            for half, by_count in zip(halves, of_halves, strict=True)
        ]
    )


def _are_steady(overlaps: Floats, margin: int) -> bool:
    """Say whether both floors are cleared by so many standard errors."""

    def cautious_mean(by_half: Floats) -> Floats:
        standard_errors = by_half.std(axis=0, ddof=1) / math.sqrt(len(by_half))
        cautious: Floats = by_half.mean(axis=0) - margin * standard_errors
        return cautious

    are_steady_together = cautious_mean(overlaps.mean(axis=1)) >= LEAST_MEAN_STEADINESS
    return bool(are_steady_together and cautious_mean(overlaps).min() >= LEAST_STEADINESS)
