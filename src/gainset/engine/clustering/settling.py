"""Moves baskets between clusters until they settle: spherical k-means, by Hartigan's method.

A basket is a vector of length 1, with the square root of each item's share of its value. So a giant
basket counts once. {a 9, b 16} is (0.6, 0.8).

A cluster is the sum of its baskets, and the longer that sum, the more alike they are. The
*cohesion* is the total of those lengths. A basket x that joins the cluster S adds to it

    |S + x| - |S|        where |S + x|² = |S|² + 2 S·x + 1

Each basket in turn leaves its cluster, and joins the one to which it adds most, of those with which
it shares an item. Among large clusters that is the one with the highest cosine, which is close kin
to the published affinity.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainset.engine.runtime.instructions import LANES, Singles, add_lanes, prefetch
from gainset.engine.runtime.jit import kernel, signed, step, unsigned
from gainset.model.arrays import Floats, Positions, Units
from gainset.model.ragged import Ragged

MOST_CENTRES = LANES
NO_CLUSTER = -1
_ENTRIES_AHEAD = 24
# Less than these is rounding, by which a basket might move back and forth for ever.
_LEAST_GAIN = 1e-5
_LEAST_PRODUCT = 1e-4

Memberships = NDArray[np.int8]  # By basket: its cluster, from 0; or `NO_CLUSTER`.


class Directions(NamedTuple):
    """Baskets as vectors of length 1."""

    items: Ragged
    weights: Singles  # By entry.
    item_count: int

    @classmethod
    def of(cls, items: Ragged, values: Units, item_count: int) -> "Directions":
        """Return the vectors of baskets whose values are all positive."""
        shares = values / items.spread(items.sums(values))
        return cls(items, np.sqrt(shares, dtype=np.float32), item_count)

    def take(self, baskets: Positions) -> "Directions":
        entries = self.items.entries_of(baskets)
        items = entries.holding(self.items.flat.take(entries.flat))
        return Directions(items, self.weights.take(entries.flat), self.item_count)


class Centres(NamedTuple):
    """The sums of the clusters' baskets."""

    sums: Singles  # A row for each item, and a column for each of the most clusters.
    lengths: Floats  # By cluster.

    @classmethod
    def of(cls, baskets: Directions, memberships: Memberships) -> "Centres":
        sums = _rows_in_cache_lines(baskets.item_count)
        _add_up(baskets, memberships, sums)
        lengths = np.sqrt(np.einsum("ic,ic->c", sums, sums, dtype=np.float64))
        return cls(sums, lengths[: memberships.max() + 1])

    def products(self) -> Floats:
        """Return S·T for every two clusters."""
        products = np.zeros((LANES, LANES))
        _add_products(self.sums, products)
        return products[: len(self.lengths), : len(self.lengths)]


def _rows_in_cache_lines(count: int) -> Singles:
    """Return rows of zeros, each of which lies in one line of the processor's cache."""
    numbers = np.zeros((count + 1) * LANES, np.float32)
    start = (-numbers.ctypes.data // numbers.itemsize) % LANES
    return numbers[start : start + count * LANES].reshape(count, LANES)


def move_baskets(baskets: Directions, memberships: Memberships, centres: Centres) -> int:
    """Let each basket move once, and return how many did. The other arguments are updated."""
    return _move(baskets, memberships, centres, products=np.empty(LANES, np.float32))


@kernel
def _add_products(sums: Singles, out: Floats) -> None:
    """A product of matrices would do, but its last digits differ from machine to machine."""
    for by_cluster in sums:
        for cluster in range(LANES):
            if by_cluster[cluster]:
                for other in range(LANES):
                    out[cluster, other] += by_cluster[cluster] * by_cluster[other]


@kernel
def _add_up(baskets: Directions, memberships: Memberships, sums: Singles) -> None:
    for basket, cluster in enumerate(memberships):
        if cluster != NO_CLUSTER:
            _add_basket(baskets, basket, signed(cluster), 1.0, sums)


@step
def _add_basket(baskets: Directions, basket: int, cluster: int, sign: float, sums: Singles) -> None:
    for entry in range(baskets.items.starts[basket], baskets.items.starts[basket + 1]):
        item = baskets.items.flat[unsigned(entry)]
        sums[unsigned(item), unsigned(cluster)] += sign * baskets.weights[unsigned(entry)]


@kernel
def _move(
    baskets: Directions, memberships: Memberships, centres: Centres, products: Singles
) -> int:
    """`products` is room for S·x of each cluster."""
    items = baskets.items
    sums, lengths = centres
    last_entry = len(items.flat) - 1
    moves = 0
    for basket in range(len(memberships)):
        for cluster in range(LANES):
            products[cluster] = 0
        for entry in range(items.starts[basket], items.starts[basket + 1]):
            prefetch(sums, items.flat[unsigned(min(entry + _ENTRIES_AHEAD, last_entry))] * LANES)
            first_sum = items.flat[unsigned(entry)] * LANES
            add_lanes(sums, first_sum, baskets.weights[unsigned(entry)], products)

        old = signed(memberships[basket])
        best = old
        best_gain = 0.0
        length_without = 0.0
        if old != NO_CLUSTER:
            length_without = math.sqrt(max(lengths[old] ** 2 - 2 * products[old] + 1, 0.0))
            best_gain = lengths[old] - length_without + _LEAST_GAIN
        for cluster in range(len(lengths)):
            growth = 2 * products[cluster] + 1.0  # Of the square of the length.
            # The gain is under growth / 2|S|, which rules out most without a square root.
            may_be_better = growth > 2 * lengths[cluster] * best_gain
            if may_be_better & (cluster != old) & (products[cluster] > _LEAST_PRODUCT):
                gain = math.sqrt(lengths[cluster] ** 2 + growth) - lengths[cluster]
                if gain > best_gain:
                    best = cluster
                    best_gain = gain
        if best == old:
            continue

        if old != NO_CLUSTER:
            lengths[old] = length_without
            _add_basket(baskets, basket, old, -1.0, sums)
        lengths[best] += best_gain
        _add_basket(baskets, basket, best, 1.0, sums)
        memberships[basket] = best
        moves += 1
    return moves
