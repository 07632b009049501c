"""Tests pairs of items against chance, one leading item at a time.

A leader's transactions are added into one row of *tallies*, so memory does not grow with the pairs.
Those are never cleared: each leader counts up from a `zero` that no earlier tally exceeds.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainset.engine.rows.chance import Chance, expected_by_size, overlap_in_time
from gainset.engine.rows.postings import Part
from gainset.engine.rows.scoring import first_at_least
from gainset.engine.runtime.jit import kernel, signed, slicer, step, unsigned
from gainset.engine.runtime.ordering import prefetch_itemsets
from gainset.model.arrays import Counts, ItemIds, Mask, Positions, Records
from gainset.model.catalog import NO_ITEM
from gainset.model.ragged import Ragged

_SLACK = 1 - 1e-12  # A threshold is inclusive, though an expectation is rounded.
_NEGLIGIBLE = 1e-12  # As a term of a series that starts from 1.
_NO_DESIGN_EFFECT = 1.0  # As if each order were another customer's.
_MARKS_A_SEARCH = 16  # Looking up so many rows' marks costs as much as searching for one row.
FAILS = math.inf  # In the place of a `log_chance`: the pair does not pass.
# `log_chance` is the logarithm of the probability that chance gives so high a support.
PAIR = np.dtype([("leader", "i4"), ("other", "i4"), ("log_chance", "f8")])


class PairTest(NamedTuple):
    """What a pair must reach."""

    chance: Chance
    is_eligible: Mask  # By item, as the second of a pair.
    min_support: int
    min_attraction: float
    # The logarithm of the significance level, which `log_chance` may not exceed. With 0, a pair
    # needs only more support than is expected.
    log_level: float


class Repeats(NamedTuple):
    """What it takes to count each customer's orders of a pair."""

    holders: Ragged  # For each item, the rows that hold it.
    buyers: NDArray[np.int32]  # By row; or empty, if the data has no customers.
    orders: Counts  # By customer, and zero between pairs.
    shared_rows: NDArray[np.int32]  # Room for the rows that hold a pair.
    is_marked: Mask  # By row: whether it holds
    marked_item: ItemIds  # this one item.

    @classmethod
    def of(cls, part: Part) -> "Repeats":
        buyers = np.empty(0, np.int32) if part.rows.buyers is None else part.rows.buyers
        return cls(
            holders=part.postings.rows,
            buyers=np.asarray(buyers, np.int32),
            orders=np.zeros(buyers.max(initial=-1) + 1, np.int64),
            shared_rows=np.empty(len(buyers) + 1, np.int32),
            is_marked=np.zeros(len(buyers), bool),
            marked_item=np.array([NO_ITEM], np.int32),
        )


@step
def judge(
    test: PairTest, repeats: Repeats, leader: int, other: int, support: int
) -> tuple[float, float]:
    """Return the pair's `log_chance`, or `FAILS`, and its expected support.

    Each correction only makes a pair less surprising, so the cheap ones are tried first.
    """
    expected = expected_by_size(test.chance, leader, other)
    if _log_chance(test, support, expected, _NO_DESIGN_EFFECT) == FAILS:
        return FAILS, expected
    expected *= overlap_in_time(test.chance, leader, other, support)
    log_chance = _log_chance(test, support, expected, _NO_DESIGN_EFFECT)
    if log_chance == FAILS or test.log_level == 0 or len(repeats.buyers) == 0:
        return log_chance, expected
    design_effect = _sum_of_squared_orders(repeats, leader, other) / support
    return _log_chance(test, support, expected, design_effect), expected


@step
def _log_chance(test: PairTest, support: int, expected: float, design_effect: float) -> float:
    """Return the logarithm of Poisson's tail, or `FAILS` if the pair does not pass the test.

    With n and m for the support and the expected support, each over the design effect,

        P(X ≥ n) = mⁿ exp(-m) / Γ(n + 1) × (1 + m / (n + 1) + m² / ((n + 1)(n + 2)) + ...)

    which is defined for an n that is not whole, too.
    """
    if support * _SLACK <= expected or support < test.min_attraction * expected * _SLACK:
        return FAILS
    if test.log_level == 0:
        return 0.0
    count = support / design_effect
    mean = expected / design_effect
    # The tail is its first term times a series whose terms fall ever faster.
    log_first = count * math.log(mean) - mean - math.lgamma(count + 1)
    if log_first > test.log_level:
        return FAILS
    series = 1.0
    term = 1.0
    while term > _NEGLIGIBLE:
        count += 1
        term *= mean / count
        series += term
    log_tail = log_first + math.log(series)
    return log_tail if log_tail <= test.log_level else FAILS


@step
def _sum_of_squared_orders(repeats: Repeats, leader: int, other: int) -> int:
    """Return Σx², where x is a customer's orders of the pair. An order with no customer adds 1."""
    shared_rows = repeats.shared_rows[: _list_shared_rows(repeats, leader, other)]
    squares = 0
    for row in shared_rows:
        buyer = repeats.buyers[row]
        if buyer < 0:
            squares += 1
        else:
            squares += 2 * repeats.orders[buyer] + 1  # From x² to (x + 1)².
            repeats.orders[buyer] += 1
    for row in shared_rows:
        if repeats.buyers[row] >= 0:
            repeats.orders[repeats.buyers[row]] = 0
    return squares


@step
def _list_shared_rows(repeats: Repeats, leader: int, other: int) -> int:
    """Write the rows that hold both items to `shared_rows`, and return how many they are."""
    rows_of_leader = _rows_of(repeats.holders, leader)
    rows_of_other = _rows_of(repeats.holders, other)
    count = 0
    # A row is always written, and kept only if it is shared, which spares a jump.
    if len(rows_of_other) > _MARKS_A_SEARCH * len(rows_of_leader):
        last_place = len(rows_of_other) - 1
        place = signed(0)
        for row in rows_of_leader:
            place = first_at_least(rows_of_other, place, last_place, row)
            repeats.shared_rows[unsigned(count)] = row
            count += rows_of_other[place] == row
    else:
        _mark_rows(repeats, leader)
        for row in rows_of_other:
            repeats.shared_rows[unsigned(count)] = row
            count += repeats.is_marked[unsigned(row)]
    return count


@step
def _mark_rows(repeats: Repeats, item: int) -> None:
    """Move the marks to this item's rows. They stay there for all of its pairs."""
    marked_item = repeats.marked_item[0]
    if marked_item == item:
        return
    if marked_item != NO_ITEM:
        for row in _rows_of(repeats.holders, signed(marked_item)):
            repeats.is_marked[unsigned(row)] = False
    for row in _rows_of(repeats.holders, item):
        repeats.is_marked[unsigned(row)] = True
    repeats.marked_item[0] = item


@slicer
def _rows_of(holders: Ragged, item: int) -> Positions:
    return holders.flat[holders.starts[item] : holders.starts[item + 1]]


def passing_pairs(part: Part, leaders: ItemIds, test: PairTest, once: bool) -> Records:
    """Return the pairs that pass, as `PAIR`.

    With `once`, a leader meets only rarer items, and each pair has its lower item first.
    """
    repeats = Repeats.of(part)
    met = np.empty(part.item_count + 1, np.int32)
    out = np.empty(2 * part.item_count, PAIR)  # Half of it holds all the pairs of any one leader.
    batches = [np.empty(0, PAIR)]
    while len(leaders):
        leaders_done, pair_count = _find_pairs(
            items=part.rows.items,
            leaders=leaders,
            test=test,
            once=once,
            repeats=repeats,
            tallies=np.zeros(part.item_count, np.int32),
            met=met,
            out=out,
        )
        batches.append(out[:pair_count].copy())
        leaders = leaders[leaders_done:]
    return np.concatenate(batches)


@kernel
def _find_pairs(
    items: Ragged,
    leaders: ItemIds,
    test: PairTest,
    once: bool,
    repeats: Repeats,
    tallies: NDArray[np.int32],
    met: ItemIds,
    out: Records,
) -> tuple[int, int]:
    """Write the leaders' pairs that pass to `out`, until it is half full.

    Returns how many leaders were done, and how many pairs were written. `tallies` is by item, and
    `met` is room for the items that occur often enough with one leader.
    """
    holders = repeats.holders
    leaders_done = 0
    pair_count = 0
    zero = 0
    while leaders_done < len(leaders) and pair_count < len(tallies):
        leader = signed(leaders[leaders_done])
        met_count = 0
        for place in range(holders.starts[leader], holders.starts[leader + 1]):
            prefetch_itemsets(items, holders.flat, place, len(holders.flat), signed(0))
            row = unsigned(holders.flat[unsigned(place)])
            for entry in range(items.starts[row], items.starts[row + 1]):
                item = items.flat[unsigned(entry)]
                tally = max(tallies[unsigned(item)], zero) + 1
                tallies[unsigned(item)] = tally
                met[unsigned(met_count)] = item  # Written always, and kept once: no branch.
                met_count += tally == zero + test.min_support

        for item in met[:met_count]:
            is_other = _is_rarer(test.chance.supports, item, leader) if once else item != leader
            if not (is_other and test.is_eligible[item]):
                continue
            log_chance, _ = judge(test, repeats, leader, signed(item), tallies[item] - zero)
            if log_chance != FAILS:
                out[pair_count].leader = min(leader, item) if once else leader
                out[pair_count].other = max(leader, item) if once else item
                out[pair_count].log_chance = log_chance
                pair_count += 1
        zero += holders.starts[leader + 1] - holders.starts[leader]
        leaders_done += 1
    return leaders_done, pair_count


@step
def _is_rarer(supports: Counts, item: int, leader: int) -> bool:
    if supports[item] == supports[leader]:
        return item > leader
    return bool(supports[item] < supports[leader])
