"""Agglomerative clustering by affinity.

An item's relative utility in a cluster is its value there, over the cluster's total. The affinity
of two clusters is the sum, over shared items, of the smaller relative utility. For {a 6, b 4} and
{a 2, b 3, c 5} that is min(0.6, 0.2) + min(0.4, 0.3) = 0.5.

So that equal affinities tie in floats too, each is computed with a single division:

    affinity(A, B) = Σ min(value in A × total of B, value in B × total of A) / (product of totals)

All values must be positive.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainset.engine.rows.postings import Postings
from gainset.engine.runtime.jit import kernel, step, unsigned
from gainset.engine.runtime.scheduler import in_turns
from gainset.model.arrays import Counts, Floats, ItemIds, Positions, Records, Units
from gainset.model.ragged import Ragged

ClusterIds = NDArray[np.int64]

# The cluster `joined` became part of `kept`, which has the lower number.
MERGE = np.dtype([("kept", "i8"), ("joined", "i8"), ("affinity", "f8")])
_NONE = -1
_HIGHEST_AFFINITY = 1.0


class Profiles(NamedTuple):
    """What each cluster makes of each item, as a sparse matrix that is stored by item.

    A *cell* is one cluster's value of one item. A merge may leave a cell with the owner -1.
    """

    owners: Ragged  # For each item, the cluster of each of its cells.
    values: Floats  # By cell.
    totals: Floats  # By cluster.

    @classmethod
    def of(cls, items: Ragged, values: Units, item_count: int) -> "Profiles":
        """Return the profiles of clusters that are given as rows of items with values."""
        postings = Postings.of(items, item_count)
        float_values = values.astype(float)
        return cls(
            owners=postings.rows,
            values=float_values[postings.entries],
            totals=items.sums(float_values),
        )

    def copy(self) -> "Profiles":
        owners = self.owners.holding(self.owners.flat.copy())
        return Profiles(owners, self.values.copy(), self.totals.copy())


class Nearest(NamedTuple):
    """For each row, the first cluster of highest affinity, and that affinity."""

    clusters: ClusterIds  # -1 for a row that shares no item with any.
    affinities: Floats


class _CellLists(NamedTuple):
    """A linked list of each cluster's cells. -1 ends a list."""

    first: Positions  # By cluster. One that has joined another has no cells.
    next: Positions  # By cell.
    items: Positions  # By cell.


class _Agglomeration(NamedTuple):
    """The state of the merging, which is kept between turns."""

    affinities: Floats  # A square table, in which only [a, b] with a < b is kept up to date.
    upper_bounds: Floats  # By cluster: at least its highest affinity to a later one.
    merges: Records  # Of the dtype `MERGE`.
    merge_count: Counts  # One number, in an array so that the kernel can change it.


def agglomerate(rows: Profiles, min_affinity: float) -> Records:
    """Merge the pair of highest affinity while that is at least `min_affinity`, which is above 0.

    Return the merges in order. Of equal pairs the one with the lowest numbers goes first.
    """
    clusters = rows.copy()
    count = len(clusters.totals)
    cells = _CellLists(
        first=np.full(count, _NONE),
        next=np.empty(len(clusters.values), np.int64),
        items=clusters.owners.entry_rows(),
    )
    _link_cells(clusters, cells)

    state = _Agglomeration(
        affinities=np.empty((count, count)),
        upper_bounds=np.full(count, _HIGHEST_AFFINITY),
        merges=np.empty(count, MERGE),
        merge_count=np.zeros(1, np.int64),
    )
    state.upper_bounds[-1] = 0  # No cluster comes after the last.
    # Each kernel gets its position and a turn's work, and then what follows the task's name.
    in_turns(_fill_table, count, "Comparing", clusters, cells, state.affinities)
    in_turns(_merge_best_pairs, count, "Merging", clusters, cells, state, float(min_affinity))
    return state.merges[: state.merge_count[0]]


def nearest(items: Ragged, values: Units, clusters: Profiles) -> Nearest:
    """Return the cluster that each of these rows has the highest affinity to."""
    result = Nearest(clusters=np.full(items.size, _NONE), affinities=np.zeros(items.size))
    numerators = np.empty(len(clusters.totals))
    _find_nearest(items, values, clusters, numerators, result)
    return result


def heaviest_items(items: Ragged, values: Units, weights: Floats) -> ItemIds:
    """Return each row's item with the highest value × weight; of equal ones, the highest."""
    heaviest = np.zeros(items.size, np.int32)
    _find_heaviest(items, values, weights, out=heaviest)
    return heaviest


@kernel
def _find_heaviest(items: Ragged, values: Units, weights: Floats, out: ItemIds) -> None:
    for row in range(len(out)):
        highest_weight = 0.0
        for entry in range(items.starts[row], items.starts[row + 1]):
            item = items.flat[entry]
            weight = values[entry] * weights[item]
            if weight > highest_weight or (weight == highest_weight and item > out[row]):
                highest_weight = weight
                out[row] = item


@step
def _add_item(clusters: Profiles, item: int, value: float, total: float, numerators: Floats) -> int:
    """Add one item's term to the numerator of the affinity with each cluster that has the item.

    `value` and `total` are those of the row or cluster being compared. Return the cells visited.
    """
    start = clusters.owners.starts[item]
    stop = clusters.owners.starts[item + 1]
    for cell in range(start, stop):
        owner = clusters.owners.flat[unsigned(cell)]
        if owner != _NONE:
            compared_term = value * clusters.totals[unsigned(owner)]
            owner_term = clusters.values[unsigned(cell)] * total
            numerators[unsigned(owner)] += min(compared_term, owner_term)
    cells_visited: int = stop - start
    return cells_visited


@kernel
def _find_nearest(
    items: Ragged, values: Units, clusters: Profiles, numerators: Floats, out: Nearest
) -> None:
    """Fill `out` for every row. `numerators` is scratch space, with a place for each cluster."""
    for row in range(len(out.clusters)):
        start = items.starts[row]
        stop = items.starts[row + 1]
        total = 0.0
        for entry in range(start, stop):
            total += values[entry]

        for cluster in range(len(numerators)):
            numerators[cluster] = 0
        for entry in range(start, stop):
            _add_item(clusters, items.flat[entry], float(values[entry]), total, numerators)

        for cluster in range(len(numerators)):
            affinity = numerators[cluster] / (total * clusters.totals[cluster])
            if affinity > out.affinities[row]:
                out.clusters[row] = cluster
                out.affinities[row] = affinity


@step
def _push_cell(cells: _CellLists, cluster: int, cell: int) -> None:
    """Put a cell at the front of a cluster's list."""
    cells.next[cell] = cells.first[cluster]
    cells.first[cluster] = cell


@kernel
def _link_cells(clusters: Profiles, cells: _CellLists) -> None:
    """Put every cell in its owner's list."""
    for cell, owner in enumerate(clusters.owners.flat):
        _push_cell(cells, owner, cell)


@step
def _measure_affinities(clusters: Profiles, cells: _CellLists, cluster: int, out: Floats) -> int:
    """Fill `out` with this cluster's affinity to every cluster. Return the work that it took."""
    work = len(out)
    for other in range(len(out)):
        out[other] = 0

    total = clusters.totals[cluster]
    cell = cells.first[cluster]
    while cell != _NONE:
        work += _add_item(clusters, cells.items[cell], clusters.values[cell], total, out)
        cell = cells.next[cell]

    for other in range(len(out)):
        out[other] /= total * clusters.totals[other]
    return work


@kernel
def _fill_table(
    cluster: int, work: int, clusters: Profiles, cells: _CellLists, affinities: Floats
) -> int:
    """Fill the table's rows from `cluster` on, until the work is spent. Return the next row."""
    while cluster < len(affinities) and work > 0:
        work -= _measure_affinities(clusters, cells, cluster, affinities[cluster])
        cluster += 1
    return cluster


@step
def _find_cell(clusters: Profiles, cluster: int, item: int) -> int:
    """Return the cluster's cell for this item, or -1 if it has none."""
    for cell in range(clusters.owners.starts[item], clusters.owners.starts[item + 1]):
        if clusters.owners.flat[cell] == cluster:
            return cell
    return _NONE


@step
def _merge_profiles(clusters: Profiles, cells: _CellLists, kept: int, joined: int) -> None:
    """Give the cells of `joined` to `kept`. Where both have an item, the values are added."""
    cell = cells.first[joined]
    while cell != _NONE:
        following = cells.next[cell]
        kept_cell = _find_cell(clusters, kept, cells.items[cell])
        if kept_cell == _NONE:
            clusters.owners.flat[cell] = kept
            _push_cell(cells, kept, cell)
        else:
            clusters.values[kept_cell] += clusters.values[cell]
            clusters.owners.flat[cell] = _NONE
        cell = following
    clusters.totals[kept] += clusters.totals[joined]
    cells.first[joined] = _NONE


@step
def _update_table(state: _Agglomeration, cells: _CellLists, kept: int, joined: int) -> None:
    """Bring the other rows and the bounds up to date, once the row of `kept` is measured anew."""
    state.upper_bounds[kept] = _HIGHEST_AFFINITY
    state.upper_bounds[joined] = 0
    for earlier in range(joined):
        state.affinities[earlier, joined] = 0
    for earlier in range(kept):
        if cells.first[earlier] != _NONE:
            affinity = state.affinities[kept, earlier]
            state.affinities[earlier, kept] = affinity
            state.upper_bounds[earlier] = max(state.upper_bounds[earlier], affinity)


@step
def _first_largest(values: Floats, start: int) -> int:
    """Return the first place, from `start` on, that has the largest value."""
    best = start
    for place in range(start, len(values)):
        if values[place] > values[best]:
            best = place
    return best


@kernel
def _merge_best_pairs(
    merge_count: int,
    work: int,
    clusters: Profiles,
    cells: _CellLists,
    state: _Agglomeration,
    min_affinity: float,
) -> int:
    """Merge until the work is spent. Return the merges so far, or at the end the table's size.

    The cluster with the highest upper bound is tried first. If its best affinity reaches that
    bound, no pair is better. Otherwise the bound is tightened, and the next is tried.
    """
    cluster_count = len(state.affinities)
    while work > 0:
        work -= cluster_count
        kept = _first_largest(state.upper_bounds, 0)
        bound = state.upper_bounds[kept]
        if bound < min_affinity:
            return cluster_count
        joined = _first_largest(state.affinities[kept], kept + 1)
        if state.affinities[kept, joined] < bound:
            state.upper_bounds[kept] = state.affinities[kept, joined]
            continue

        state.merges[merge_count].kept = kept
        state.merges[merge_count].joined = joined
        state.merges[merge_count].affinity = bound
        merge_count += 1
        state.merge_count[0] = merge_count

        _merge_profiles(clusters, cells, kept, joined)
        work -= _measure_affinities(clusters, cells, kept, state.affinities[kept])
        _update_table(state, cells, kept, joined)
    return merge_count
