"""The one test of whether items are bought together beyond chance. docs/bundles.md defines it."""

import math
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from gainset.engine.rows.chance import Chance, Sales, count_sales
from gainset.engine.rows.pairs import PAIR, PairTest, passing_pairs
from gainset.engine.rows.postings import Part
from gainset.engine.search.constraints import NO_ITEMS, Constraints
from gainset.execution.plan import Store
from gainset.mining.measures.calendar import Calendar, Days, periods_of
from gainset.mining.measures.correlation import supports_of
from gainset.mining.measures.customers import FEWEST_CUSTOMERS, have_enough_customers
from gainset.model.amounts import MAX_TOTAL, exact
from gainset.model.arrays import TINY, Floats, ItemIds, Mask, Positions, Records
from gainset.model.catalog import Catalog
from gainset.model.columns import Column, Format
from gainset.model.errors import InputError
from gainset.model.keywords import Number
from gainset.model.messages import Option
from gainset.model.progress import Budget, using_threads
from gainset.model.ragged import Ragged

ATTRACTION = Column(
    "attraction",
    Format.NUMBER,
    "How many times as often as by chance its weakest pair is bought, allowing for basket size "
    "and season.",
    plainly="Times chance",
)
USUAL_ATTRACTION = 1.5
FEWEST_TO_TELL = 250  # Transactions.
_LEVEL = 0.05  # The chance that data with nothing in it gives any pair.
_MOST_STEPS = 10  # Of Benjamini and Hochberg's procedure. More would let a large shop's level soar.
_PAIRS_AT_A_TIME = 1_000_000


@dataclass(frozen=True, eq=False)
class Background:
    """What all the transactions say of each item. Each part is worked out when first needed."""

    rows: Store
    catalog: Catalog
    has_customers: bool

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar.of(self.rows)

    @cached_property
    def chance(self) -> Chance:
        parts = self.rows.each(_sales_in, self.catalog.finest, self.calendar.period_starts())
        return Chance.of(reduce(Sales.combined, parts))

    @cached_property
    def is_testable(self) -> Mask:
        """Items with few customers could hardly pass, so the level is not spent on them."""
        if self.has_customers:
            return have_enough_customers(self.rows)
        return self.chance.supports >= FEWEST_CUSTOMERS

    @property
    def log_level_with_target(self) -> float:
        return math.log(_LEVEL / max(int(self.is_testable.sum()), 1))

    @property
    def log_level(self) -> float:
        pair_count = math.comb(int(self.is_testable.sum()), 2)
        return math.log(_LEVEL / max(pair_count, 1))


def _sales_in(part: Part, is_counted: Mask | None, period_starts: Days) -> Sales:
    return count_sales(part, is_counted, periods_of(part, period_starts), len(period_starts) + 1)


def attraction_floor(value: Number | None) -> float:
    floor = 0 if value is None else exact(value, Option("min_attraction"))
    if floor < 0:
        raise InputError(Option("min_attraction"), f" must be 0 or more, such as 1.5; not {value}.")
    return float(min(floor, MAX_TOTAL))


def real_pairs(
    rows: Store, background: Background, constraints: Constraints, floor: float, budget: Budget
) -> ItemIds:
    """Two rows of items: the pairs that may be in an itemset, or some if time runs out."""
    if budget.spent:  # Counting the sales of large data takes long itself.
        return np.empty((2, 0), np.int32)
    with using_threads(budget.threads):
        chance = background.chance
    target = constraints.target
    is_eligible = background.is_testable & (chance.supports >= constraints.min_support)
    is_eligible[constraints.excluded] = False
    is_eligible[target] = False
    level = background.log_level_with_target
    test = PairTest(chance, is_eligible, constraints.min_support, floor, level)
    pairs = _passing(rows, test, target, budget, once=False)

    if constraints.max_length >= len(target) + 2:
        suits_all_targets = np.bincount(pairs["other"], minlength=len(is_eligible)) == len(target)
        test = test._replace(is_eligible=is_eligible & suits_all_targets)
        pairs = np.append(pairs, _real_among(rows, background, test, budget))
    return np.array([pairs["leader"], pairs["other"]])


def _real_among(rows: Store, background: Background, test: PairTest, budget: Budget) -> Records:
    """The real pairs of the eligible items, by Benjamini and Hochberg's procedure.

    If r pairs of the whole data reach r times the level, then all that reach it are real. Mostly
    the pairs that were asked about settle that. Where they do not, the others are counted too, so
    that a pair's verdict does not depend on the question.
    """
    test = test._replace(log_level=background.log_level + math.log(_MOST_STEPS))
    pairs = _passing(rows, test, np.flatnonzero(test.is_eligible), budget, once=True)
    level = _stepped_up(background.log_level, pairs)
    if (pairs["log_chance"] > level).any():
        anything = test._replace(
            is_eligible=background.is_testable, min_support=1, min_attraction=1.0
        )
        everyone = np.flatnonzero(background.is_testable)
        level = _stepped_up(
            background.log_level, _passing(rows, anything, everyone, budget, once=True)
        )
    return pairs[pairs["log_chance"] <= level]


def _stepped_up(log_level: float, pairs: Records) -> float:
    """The level times the highest r, up to the most steps, at which r of these pairs pass."""
    most_surprising = np.sort(pairs["log_chance"])[:_MOST_STEPS]
    levels = log_level + np.log(np.arange(1, len(most_surprising) + 1))
    return float(levels[most_surprising <= levels].max(initial=log_level))


def _passing(
    rows: Store, test: PairTest, leaders: Positions, budget: Budget, once: bool
) -> Records:
    runs = [np.empty(0, PAIR)]
    for run in rows.by_item(passing_pairs, leaders.astype(np.int32), budget, test, once):
        runs.append(run)
        if budget.spent:
            break
    return np.concatenate(runs)


def attractions(
    rows: Store, chance: Chance, itemsets: Ragged, target: ItemIds = NO_ITEMS
) -> Floats:
    """That of each itemset's weakest pair, or NaN for one item.

    A pair of two targets counts only in an itemset that has nothing else.
    """
    weakest = np.full(itemsets.size, np.nan)
    for length in np.unique(itemsets.lengths[itemsets.lengths > 1]):
        first_places, second_places = np.triu_indices(length, 1)
        alike = np.flatnonzero(itemsets.lengths == length)
        for run in np.array_split(alike, len(alike) * len(first_places) // _PAIRS_AT_A_TIME + 1):
            matrix = itemsets.take(run).flat.reshape(-1, length)
            firsts = matrix[:, first_places]
            seconds = matrix[:, second_places]
            by_pair = _of_pairs(rows, chance, firsts.ravel(), seconds.ravel()).reshape(firsts.shape)
            if length > len(target):
                by_pair[np.isin(firsts, target) & np.isin(seconds, target)] = np.nan
            weakest[run] = np.fmin.reduce(by_pair, axis=1)
    return weakest


def _of_pairs(rows: Store, chance: Chance, firsts: ItemIds, seconds: ItemIds) -> Floats:
    """Many itemsets share a pair, which is counted once."""
    keys = (firsts.astype(np.int64) + 1) << 32 | (seconds + 1)  # An unknown item is -1.
    _, distinct, places = np.unique(keys, return_index=True, return_inverse=True)
    firsts = firsts[distinct]
    seconds = seconds[distinct]
    supports = supports_of(rows, Ragged.of_matrix(np.column_stack([firsts, seconds])))
    by_pair: Floats = supports / np.maximum(chance.expected(firsts, seconds, supports), TINY)
    return by_pair[places]
