"""Clusters by affinity: the sum, over shared items, of the smaller relative utility.

Values are positive. An affinity is one division of cross-multiplied sums, so that equal ones tie.
"""

from typing import NamedTuple

import numpy as np

from gainset.engine.rows.postings import Postings
from gainset.engine.runtime.jit import kernel, step, unsigned
from gainset.engine.runtime.scheduler import in_turns
from gainset.model.arrays import Array
from gainset.model.ragged import Ragged

MERGE = np.dtype([("kept", "i8"), ("joined", "i8"), ("affinity", "f8")])
_NONE = -1


class Profiles(NamedTuple):
    """What each cluster makes of each item, by item. A cell of a merged cluster may be unowned."""

    owners: Ragged
    values: Array
    totals: Array  # By cluster.

    @classmethod
    def of(cls, items: Ragged, values: Array, item_count: int) -> "Profiles":
        """From a row for each cluster."""
        postings, values = Postings.of(items, item_count), values.astype(float)
        return cls(postings.rows, values[postings.entries], items.sums(values))


class _Chains(NamedTuple):
    """Links the cells of each cluster."""

    first: Array
    next: Array
    items: Array


def agglomerate(rows: Profiles, min_affinity: float) -> Array:
    """The merges, in order. Of equal pairs the one with the lowest numbers goes first."""
    owners, values, totals = rows
    count = len(totals)
    chains = _Chains(np.full(count, _NONE), np.empty(len(values), np.int64), owners.entry_rows())
    merges = np.empty(count, MERGE)
    own = Profiles(owners.holding(owners.flat.copy()), values.copy(), totals.copy())
    table, bounds, done = np.empty((count, count)), np.ones(count), np.zeros(1, np.int64)
    _link(own, chains)
    in_turns(_measure_all, count, "Comparing", own, chains, table)
    bounds[-1] = 0
    in_turns(
        _agglomerate,
        count,
        "Merging",
        own,
        chains,
        float(min_affinity),
        table,
        bounds,
        merges,
        done,
    )
    return merges[: done[0]]


def nearest(items: Ragged, values: Array, clusters: Profiles) -> tuple[Array, Array]:
    """For each row, the first cluster of highest affinity, or -1; and that affinity."""
    labels, affinities = np.full(items.size, _NONE), np.zeros(items.size)
    _nearest(*items, values, clusters, np.empty(len(clusters.totals)), labels, affinities)
    return labels, affinities


@step
def _share_item(clusters: Profiles, item: int, value: float, total: float, sums: Array) -> None:
    for cell in range(clusters.owners.starts[item], clusters.owners.starts[item + 1]):
        owner = clusters.owners.flat[unsigned(cell)]
        if owner != _NONE:
            mine = value * clusters.totals[unsigned(owner)]
            theirs = clusters.values[unsigned(cell)] * total
            sums[unsigned(owner)] += min(mine, theirs)


@kernel
def _nearest(
    starts: Array,
    items: Array,
    values: Array,
    clusters: Profiles,
    sums: Array,
    labels: Array,
    affinities: Array,
) -> None:
    for row in range(len(labels)):
        total = 0.0
        for cluster in range(len(sums)):
            sums[cluster] = 0
        for entry in range(starts[row], starts[row + 1]):
            total += values[entry]
        for entry in range(starts[row], starts[row + 1]):
            _share_item(clusters, items[entry], float(values[entry]), total, sums)
        for cluster in range(len(sums)):
            affinity = sums[cluster] / (total * clusters.totals[cluster])
            if affinity > affinities[row]:
                labels[row], affinities[row] = cluster, affinity


@step
def _measure(clusters: Profiles, chains: _Chains, one: int, affinities: Array) -> int:
    """Returns the work that it took."""
    work = len(affinities)
    for other in range(len(affinities)):
        affinities[other] = 0
    cell, total = chains.first[one], clusters.totals[one]
    while cell != _NONE:
        _share_item(clusters, chains.items[cell], clusters.values[cell], total, affinities)
        work += (
            clusters.owners.starts[chains.items[cell] + 1]
            - clusters.owners.starts[chains.items[cell]]
        )
        cell = chains.next[cell]
    for other in range(len(affinities)):
        affinities[other] /= total * clusters.totals[other]
    return work


@step
def _merge(clusters: Profiles, chains: _Chains, kept: int, joined: int) -> None:
    cell = chains.first[joined]
    while cell != _NONE:
        item, following = chains.items[cell], chains.next[cell]
        twin = clusters.owners.starts[item]
        while twin < clusters.owners.starts[item + 1] and clusters.owners.flat[twin] != kept:
            twin += 1
        if twin < clusters.owners.starts[item + 1]:
            clusters.values[twin] += clusters.values[cell]
            clusters.owners.flat[cell] = _NONE
        else:
            clusters.owners.flat[cell] = kept
            chains.next[cell], chains.first[kept] = chains.first[kept], cell
        cell = following
    clusters.totals[kept] += clusters.totals[joined]
    chains.first[joined] = _NONE


@step
def _first_largest(values: Array, start: int) -> int:
    best = start
    for at in range(start, len(values)):
        best = at if values[at] > values[best] else best
    return best


@kernel
def _link(clusters: Profiles, chains: _Chains) -> None:
    for cell, owner in enumerate(clusters.owners.flat):
        chains.next[cell], chains.first[owner] = chains.first[owner], cell


@kernel
def _measure_all(one: int, work: int, clusters: Profiles, chains: _Chains, table: Array) -> int:
    while one < len(table) and work > 0:
        work -= _measure(clusters, chains, one, table[one])
        one += 1
    return one


@kernel
def _agglomerate(
    done: int,
    work: int,
    clusters: Profiles,
    chains: _Chains,
    min_affinity: float,
    table: Array,
    bounds: Array,
    merges: Array,
    count: Array,
) -> int:
    """`bounds` is at least a cluster's highest affinity to a later one, and is checked on use."""
    while work > 0:
        kept, work = _first_largest(bounds, 0), work - len(table)
        if bounds[kept] < min_affinity:
            return len(table)
        joined = _first_largest(table[kept], kept + 1)
        if table[kept, joined] < bounds[kept]:
            bounds[kept] = table[kept, joined]
            continue
        merges[done].kept, merges[done].joined, merges[done].affinity = kept, joined, bounds[kept]
        count[0] = done = done + 1
        _merge(clusters, chains, kept, joined)
        work -= _measure(clusters, chains, kept, table[kept])
        bounds[kept], bounds[joined] = 1, 0
        for earlier in range(joined):
            table[earlier, joined] = 0
        for earlier in range(kept):
            if chains.first[earlier] != _NONE:
                table[earlier, kept] = table[kept, earlier]
                bounds[earlier] = max(bounds[earlier], table[kept, earlier])
    return done
