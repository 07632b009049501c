"""Pairs of items beside what chance gives, one leading item at a time.

A leader's transactions are added into one row of counts, so memory does not grow with the pairs.
"""

import math
from typing import NamedTuple

import numpy as np

from gainset.engine.rows.postings import Part, Postings, entries_beside
from gainset.engine.runtime.jit import kernel, step, unsigned
from gainset.model.arrays import Array, starts_from
from gainset.model.ragged import Ragged

_BANDS = 17  # Of sizes 1, 2-3, 4-7 and so on, to the longest transaction allowed.
_SLACK = 1 - 1e-12  # A threshold is inclusive, though an expectation is rounded.
_NEGLIGIBLE = 1e-12
PARTNER = np.dtype(
    [("item", "i4"), ("support", "i8"), ("utility", "i8"), ("expected", "f8"), ("merit", "f8")],
    align=True,
)


class Chance(NamedTuple):
    """By item and band of basket size: a pair expects the product of two such rows."""

    counts: Array
    reach: Array  # The other places in its baskets, over all the entries of other items.

    @classmethod
    def of(cls, bands: Array) -> "Chance":
        """From the sum of `band_totals` over all parts."""
        (counts, places), entries = bands[:, :-1], bands[0, -1]
        used = entries > 0
        reach = places / np.maximum(entries - counts, 1)
        return cls(*(np.ascontiguousarray(table[:, used], float) for table in (counts, reach)))

    @property
    def supports(self) -> Array:
        return np.asarray(self.counts.sum(axis=1), np.int64)

    def expected(self, ones: Array, others: Array) -> Array:
        """The larger of the two directions, so that an item in every basket attracts nothing."""
        ways = (self.reach[a] * self.counts[b] for a, b in ((ones, others), (others, ones)))
        return np.asarray(np.maximum(*(way.sum(axis=1) for way in ways)))


def band_totals(part: Part, is_counted: Array | None) -> Array:
    """Each item's baskets by band, and their other places. A last row has the band's entries."""
    items = part.rows.items
    sizes = items.lengths if is_counted is None else items.sums(is_counted[items.flat])
    bands = np.maximum(np.frexp(sizes)[1] - 1, 0)
    totals = np.zeros((2, part.item_count + 1, _BANDS), np.int64)
    _add_bands(items, sizes, bands.astype(np.int64), totals)
    return totals


@kernel
def _add_bands(items: Ragged, sizes: Array, bands: Array, totals: Array) -> None:
    for row in range(len(sizes)):
        totals[0, -1, bands[row]] += sizes[row]
        for item in items.flat[items.starts[row] : items.starts[row + 1]]:
            totals[0, item, bands[row]] += 1
            totals[1, item, bands[row]] += max(sizes[row] - 1, 0)


class PairTest(NamedTuple):
    """What a pair must reach."""

    chance: Chance
    is_eligible: Array  # By item, as the second of a pair.
    min_support: int
    min_attraction: float
    log_level: float  # Of the chance of so high a support. 0 asks only for more than is expected.
    log_factorials: Array

    @classmethod
    def of(
        cls, chance: Chance, is_eligible: Array, support: int, attraction: float, level: float
    ) -> "PairTest":
        numbers = np.arange(1, chance.supports.max(initial=0) + 1)
        log_factorials = np.append(0, np.log(numbers).cumsum())
        return cls(chance, is_eligible, support, attraction, math.log(level), log_factorials)


@step
def _expected(chance: Chance, one: int, other: int) -> float:
    forth = back = 0.0
    for band in range(chance.counts.shape[1]):
        forth += chance.reach[one, band] * chance.counts[other, band]
        back += chance.reach[other, band] * chance.counts[one, band]
    return max(forth, back)


@step
def _passes(test: PairTest, support: int, expected: float) -> bool:
    if support * _SLACK <= expected or support < test.min_attraction * expected * _SLACK:
        return False
    if test.log_level == 0:
        return True
    # Poisson's tail is its first term times a series that falls ever faster.
    log_first = support * math.log(expected) - expected - test.log_factorials[support]
    if log_first > test.log_level:
        return False
    series = term = 1.0
    while term > _NEGLIGIBLE:
        support += 1
        term *= expected / support
        series += term
    return bool(log_first + math.log(series) <= test.log_level)


def passing_pairs(part: Part, leaders: Array, test: PairTest, once: bool) -> Array:
    """Two rows of items. With `once`, a leader is paired only with later items."""
    found, counts = [], np.zeros(part.item_count, np.int32)
    out, done = np.empty((2, 2 * part.item_count), np.int32), 0
    while done < len(leaders):
        led, pairs = _find_pairs(
            part.rows.items, part.postings.rows, leaders[done:], test, once, counts, out
        )
        found.append(out[:, :pairs].copy())
        done += led
    return np.hstack([out[:, :0], *found])


@kernel
def _find_pairs(
    items: Ragged,
    holders: Ragged,
    leaders: Array,
    test: PairTest,
    once: bool,
    counts: Array,
    out: Array,
) -> tuple[int, int]:
    """Until `out` is half full. Returns how many leaders were done, and how many pairs found."""
    led = found = 0
    while led < len(leaders) and found < len(counts):
        leader, end = leaders[led], found
        for row in holders.flat[holders.starts[leader] : holders.starts[leader + 1]]:
            for item in items.flat[items.starts[row] : items.starts[row + 1]]:
                out[1, unsigned(end)] = item
                end += counts[unsigned(item)] == 0
                counts[unsigned(item)] += 1
        for at in range(found, end):
            item = out[1, at]
            support, counts[item] = counts[item], 0
            is_other = item > leader if once else item != leader
            may_pass = is_other and support >= test.min_support and test.is_eligible[item]
            if may_pass and _passes(test, support, _expected(test.chance, leader, item)):
                out[0, found], out[1, found] = leader, item
                found += 1
        led += 1
    return led, found


def best_partners(
    part: Part, leaders: Array, test: PairTest, k: int, by_value: bool, kin: Ragged
) -> tuple[Array, Array]:
    """Each partner's leader, and the partners, the best of each leader first."""
    rows, postings = part.rows, part.postings
    sums, touched = (
        np.zeros((part.item_count, 2), np.int64),
        np.empty(part.item_count + 1, np.int32),
    )
    # A leader has no more partners than its transactions have entries.
    room = np.minimum(entries_beside(part, leaders), k)
    best, counts = Ragged(starts_from(room), np.empty(room.sum(), PARTNER)), np.zeros_like(room)
    _rank_partners(
        rows.items, rows.values, postings, leaders, test, by_value, kin, sums, touched, best, counts
    )
    is_filled = np.arange(len(best.flat)) < best.spread(best.starts[:-1] + counts)
    return np.repeat(leaders, counts), best.flat[is_filled]


@kernel
def _rank_partners(
    items: Ragged,
    values: Array,
    postings: Postings,
    leaders: Array,
    test: PairTest,
    by_value: bool,
    kin: Ragged,
    sums: Array,
    touched: Array,
    best: Ragged,
    counts: Array,
) -> None:
    for place, leader in enumerate(leaders):
        met = 0
        for at in range(postings.rows.starts[leader], postings.rows.starts[leader + 1]):
            row, own = postings.rows.flat[at], values[postings.entries[at]]
            for entry in range(items.starts[row], items.starts[row + 1]):
                item = unsigned(items.flat[unsigned(entry)])
                touched[unsigned(met)] = item
                met += sums[item, 0] == 0
                sums[item, 0] += 1
                sums[item, 1] += own + values[unsigned(entry)]
        sums[leader, 0] = 0
        for item in kin.flat[kin.starts[leader] : kin.starts[leader + 1]]:
            sums[item, 0] = 0
        kept = best.flat[best.starts[place] : best.starts[place + 1]]
        for item in touched[:met]:
            support, utility = sums[item, 0], sums[item, 1]
            sums[item, 0] = sums[item, 1] = 0
            most = utility if by_value else support
            is_full = counts[place] == len(kept)
            if support < test.min_support or most <= 0 or (is_full and most < kept[-1].merit):
                continue
            expected = _expected(test.chance, leader, item)
            if test.is_eligible[item] and _passes(test, support, expected):
                merit = most * (1 - expected / support)
                counts[place] = _insert(
                    kept, counts[place], item, support, utility, expected, merit
                )


@step
def _insert(
    kept: Array, count: int, item: int, support: int, utility: int, expected: float, merit: float
) -> int:
    """By higher merit, then by item. Returns how many are kept."""
    at = count
    while at and (
        merit > kept[at - 1].merit or (merit == kept[at - 1].merit and item < kept[at - 1].item)
    ):
        if at < len(kept):
            kept[at] = kept[at - 1]
        at -= 1
    if at < len(kept):
        new = kept[at]
        new.item, new.support, new.utility = item, support, utility
        new.expected, new.merit = expected, merit
    return min(count + 1, len(kept))
