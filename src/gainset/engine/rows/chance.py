"""How often two items meet by chance, given the sizes of their baskets and when they sell.

docs/bundles.md has the formulas, and a worked example.
"""

import operator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainset.engine.rows.postings import Part
from gainset.engine.runtime.jit import kernel, step, unsigned
from gainset.engine.runtime.parallel import in_parallel, slices_by_entries
from gainset.model.arrays import Counts, Floats, ItemIds, Mask, Positions, Records, sums_by
from gainset.model.ragged import Ragged

_BANDS = 17  # Of sizes 1, 2-3, 4-7 and so on, to the longest transaction allowed.
_BASKET = np.dtype([("other_places", "u4"), ("band", "u2"), ("period", "u2")])


class Sales(NamedTuple):
    """Counts by item (a row each) and by band of basket size or period. Those of parts add up."""

    baskets_by_band: NDArray[np.int32]
    other_places_by_band: Counts  # The sizes of those baskets, less one each.
    baskets_by_period: NDArray[np.int32]
    entries_by_band: Counts  # Of all items together, as is the next.
    entries_by_period: Counts

    def combined(self, other: "Sales") -> "Sales":
        return Sales._make(map(operator.add, self, other))


def count_sales(
    part: Part, is_counted: Mask | None, periods: Positions, period_count: int
) -> Sales:
    """`periods` has each row's. Across levels, only the items `is_counted` make a basket's size."""
    items = part.rows.items
    sizes = items.lengths if is_counted is None else items.sums(is_counted[items.flat])
    _, binary_digits = np.frexp(sizes)
    bands = np.maximum(binary_digits - 1, 0).astype(np.int64)
    sales = Sales(
        baskets_by_band=np.zeros((part.item_count, _BANDS), np.int32),
        other_places_by_band=np.zeros((part.item_count, _BANDS), np.int64),
        baskets_by_period=np.zeros((part.item_count, period_count), np.int32),
        entries_by_band=sums_by(bands, sizes, _BANDS),
        entries_by_period=sums_by(periods, sizes, period_count),
    )
    baskets = np.empty(len(sizes), _BASKET)
    baskets["other_places"] = np.maximum(sizes - 1, 0)
    baskets["band"] = bands
    baskets["period"] = periods
    holders = part.postings.rows
    pieces = slices_by_entries(holders.starts)

    def add(piece: slice) -> None:
        _add_sales(holders, piece.start, piece.stop, baskets, sales)

    in_parallel(add, pieces, len(pieces))
    return sales


@kernel
def _add_sales(holders: Ragged, start: int, stop: int, baskets: Records, out: Sales) -> None:
    """Count the baskets of the items from `start` up to `stop`."""
    for item in range(start, stop):
        for row in holders.flat[holders.starts[item] : holders.starts[item + 1]]:
            basket = baskets[unsigned(row)]
            out.baskets_by_band[item, basket.band] += 1
            out.other_places_by_band[item, basket.band] += basket.other_places
            out.baskets_by_period[item, basket.period] += 1


class Chance(NamedTuple):
    """All that a pair's expectation needs. The tables have a row for each item."""

    supports: Counts
    baskets_by_band: Floats
    # The other places in the item's baskets, over the band's entries of all other items.
    reach_by_band: Floats
    baskets_by_period: NDArray[np.int32]
    period_weights: Floats  # 1 over the period's share of all entries; 0 if it has none.
    period_count: int  # Of those with any.

    @classmethod
    def of(cls, sales: Sales) -> "Chance":
        is_used = sales.entries_by_band > 0
        baskets = np.ascontiguousarray(sales.baskets_by_band[:, is_used], float)
        other_entries = np.maximum(sales.entries_by_band[is_used] - baskets, 1)
        entries = sales.entries_by_period
        return cls(
            supports=sales.baskets_by_band.sum(axis=1),
            baskets_by_band=baskets,
            reach_by_band=np.ascontiguousarray(
                sales.other_places_by_band[:, is_used] / other_entries
            ),
            baskets_by_period=sales.baskets_by_period,
            period_weights=np.where(entries > 0, entries.sum() / np.maximum(entries, 1), 0),
            period_count=int(np.count_nonzero(entries)),
        )

    def expected(self, firsts: ItemIds, seconds: ItemIds, supports: Counts) -> Floats:
        """The supports that chance gives these pairs, whose true ones are given."""
        out = np.empty(len(supports))
        _expect(self, firsts.astype(np.int32), seconds.astype(np.int32), supports, out)
        return out


@kernel
def _expect(
    chance: Chance, firsts: ItemIds, seconds: ItemIds, supports: Counts, out: Floats
) -> None:
    for pair in range(len(out)):
        first = firsts[pair]
        second = seconds[pair]
        overlap = overlap_in_time(chance, first, second, supports[pair])
        out[pair] = expected_by_size(chance, first, second) * overlap


@step
def expected_by_size(chance: Chance, first: int, second: int) -> float:
    """The larger of the two directions, so that an item in every basket attracts nothing."""
    forth = 0.0
    back = 0.0
    for band in range(chance.baskets_by_band.shape[1]):
        forth += chance.reach_by_band[first, band] * chance.baskets_by_band[second, band]
        back += chance.reach_by_band[second, band] * chance.baskets_by_band[first, band]
    return max(forth, back)


@step
def overlap_in_time(chance: Chance, first: int, second: int, support: int) -> float:
    """How many times as often as at random a sale of each item falls in the same period; or 1.

    A basket with both is left out, or a pair's own attraction would pass for a season.
    """
    same_period = 0.0
    for period in range(len(chance.period_weights)):
        firsts = chance.baskets_by_period[first, period] * chance.period_weights[period]
        same_period += firsts * chance.baskets_by_period[second, period]
    same_period -= support * chance.period_count
    at_random = float(chance.supports[first]) * chance.supports[second] - support
    return max(same_period / max(at_random, 1.0), 1.0)
