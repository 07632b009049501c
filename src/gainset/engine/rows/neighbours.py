"""For each product, the few others whose chance it raises or lowers most by being in a cart."""

from typing import NamedTuple

import numpy as np

from gainset.engine.rows.partners import make_room
from gainset.engine.runtime.jit import kernel, signed, step, unsigned
from gainset.model.arrays import Counts, Floats, ItemIds, Mask, Records
from gainset.model.ragged import Ragged

NEIGHBOUR = np.dtype([("item", "i4"), ("weight", "f4"), ("merit", "f8")])
_TOTALS = np.dtype([("support", "i8"), ("weighted_support", "f8")])


class Evidence(NamedTuple):
    """Weighted orders. Products are numbered by falling weighted support."""

    orders: Ragged
    order_weights: Floats
    holders: Ragged  # For each product, the orders that hold it.
    supports: Floats  # Weighted, by product.
    is_offered: Mask
    regression: Floats  # `[i, j]` is the weight of i for j, where both are leading products.
    ridge: float
    min_support: int  # A weight above zero needs so many orders with both products.


class _Scratch(NamedTuple):
    totals: Records  # By product, of its pair with the one at hand. They are zero in between.
    met: ItemIds  # The products with any support.


def strongest_neighbours(evidence: Evidence, products: ItemIds, most: int) -> Ragged:
    """Return for each of the products up to `most` records of `NEIGHBOUR`, by size of weight."""
    product_count = len(evidence.supports)
    scratch = _Scratch(np.zeros(product_count, _TOTALS), np.empty(product_count + 1, np.int32))
    best = np.empty((len(products), most), NEIGHBOUR)
    counts = np.zeros(len(products), np.int64)
    _rank_neighbours(evidence, products, evidence.supports.sum(), scratch, best, counts)
    is_filled = np.arange(most) < counts[:, np.newaxis]
    return Ragged.of_matrix(best).keep(is_filled.ravel())


@kernel
def _rank_neighbours(
    evidence: Evidence,
    products: ItemIds,
    total_support: float,
    scratch: _Scratch,
    best: Records,
    counts: Counts,
) -> None:
    for place, product in enumerate(products):
        met_count, company = _add_up_pairs(evidence, product, scratch)
        kept = best[place]
        count = counts[place]

        # The regression may also lower a product's chance, even of one that it never met.
        regressed_count = len(evidence.regression) if product < len(evidence.regression) else 0
        for other in range(regressed_count):
            weight = evidence.regression[product, other]
            if weight < 0 or scratch.totals[other].support >= evidence.min_support:
                count = _keep_if_strong(evidence, kept, count, other, weight)

        for other in scratch.met[:met_count]:
            totals = scratch.totals[other]
            is_new_pair = other >= regressed_count and other != product
            if is_new_pair and totals.support >= evidence.min_support:
                expected = company * evidence.supports[other] / total_support
                excess = max(totals.weighted_support - expected, 0.0)
                weight = excess / (evidence.supports[product] + evidence.ridge)
                count = _keep_if_strong(evidence, kept, count, signed(other), weight)
            totals.support = 0
            totals.weighted_support = 0.0
        counts[place] = count


@step
def _add_up_pairs(evidence: Evidence, product: int, scratch: _Scratch) -> tuple[int, float]:
    """Total the product's pairs. Return how many products it met, and its weighted other lines."""
    orders = evidence.orders
    holders = evidence.holders
    met_count = 0
    company = 0.0
    for order in holders.flat[holders.starts[product] : holders.starts[product + 1]]:
        order_weight = evidence.order_weights[order]
        others = orders.flat[orders.starts[order] : orders.starts[order + 1]]
        company += order_weight * (len(others) - 1)
        for other in others:
            totals = scratch.totals[unsigned(other)]
            scratch.met[unsigned(met_count)] = other  # Written always, and kept if new: no branch.
            met_count += totals.support == 0
            totals.support += 1
            totals.weighted_support += order_weight
    return met_count, company


@step
def _keep_if_strong(
    evidence: Evidence, kept: Records, count: int, other: int, weight: float
) -> int:
    """Put the neighbour in its place among those kept, and return how many those now are."""
    if weight == 0 or not evidence.is_offered[other]:
        return count
    rank = make_room(kept, count, other, abs(weight))
    if rank == len(kept):
        return count
    kept[rank].item = other
    kept[rank].weight = weight
    kept[rank].merit = abs(weight)
    return min(count + 1, len(kept))
