"""Whether two sides differ in an itemset by more than chance explains.

The customer is the unit of evidence, and an order with no customer is a customer of its own.
docs/analysis.md has the formulas.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from gainset.engine.rows.buyers import UNKNOWN, Buyers
from gainset.engine.rows.postings import Part
from gainset.engine.search.constraints import Constraints
from gainset.execution.plan import scores_of
from gainset.execution.threads import Local, part_of
from gainset.mining.measures.customers import FEWEST_CUSTOMERS, purchases_in_runs
from gainset.model.arrays import TINY, Counts, Floats, ItemIds, Mask
from gainset.model.ragged import Ragged
from gainset.model.transactions import Transactions

_LEVEL = 0.05 / 4  # For two directions, and two tests in each.
_NO_PAIR = -1  # As a key, so that a list of them is never empty.


class _Sums(NamedTuple):
    """For each itemset, over one side's customers: x is one's orders, and v their value."""

    customers: Floats
    orders: Floats  # Σx
    squared_orders: Floats  # Σx²
    value: Floats  # Σv
    squared_value: Floats  # Σv²

    @property
    def design_effect(self) -> Floats:
        """Σx² / Σx: how many orders it takes to make one piece of evidence."""
        return np.maximum(self.squared_orders / np.maximum(self.orders, 1), 1)


@dataclass(frozen=True, eq=False)
class Sample:
    """One side's transactions, each with a customer."""

    data: Transactions

    @cached_property
    def buyers(self) -> Buyers:
        if self.data.customers is None:
            return np.arange(len(self.data), dtype=np.int32)
        buyers = self.data.customers.numbers.astype(np.int32)
        is_unknown = buyers == UNKNOWN
        buyers[is_unknown] = buyers.max() + 1 + np.arange(is_unknown.sum())
        return buyers

    @cached_property
    def design_effect(self) -> float:
        """That of an itemset which is in every order."""
        return float(np.square(np.bincount(self.buyers)).sum() / len(self.data))

    @cached_property
    def _rows(self) -> Local:
        part = part_of(self.data)
        with_buyers = Part(part.rows._replace(buyers=self.buyers), part.item_count)
        with_buyers.postings = part.postings
        return Local(with_buyers)

    def sums(self, itemsets: Ragged) -> _Sums:
        sums = _Sums._make(np.zeros((len(_Sums._fields), itemsets.size)))
        supports = scores_of(self._rows, itemsets).support
        for run, bought in purchases_in_runs(self._rows, itemsets, supports):
            orders = bought.orders.astype(float)
            values = bought.utilities.astype(float)
            terms = _Sums(np.ones(len(orders)), orders, orders**2, values, values**2)
            for total, term in zip(sums, terms, strict=True):
                total[run] = np.bincount(bought.itemsets, weights=term, minlength=len(run))
        return sums


@dataclass(frozen=True, eq=False)
class Family:
    """How many itemsets could have been chosen in the place of one. They share the level."""

    item_count: int
    target_count: int
    # A column for each pair that is real on both sides together. That takes no look at who is on
    # which side, so a clique of such pairs competes only with other cliques.
    real_pairs: ItemIds | None

    def sizes(self, itemsets: Ragged) -> Floats:
        sizes = np.empty(itemsets.size)
        for length in np.unique(itemsets.lengths).tolist():
            alike = np.flatnonzero(itemsets.lengths == length)
            matrix = itemsets.take(alike).flat.reshape(-1, length)
            sizes[alike] = np.where(
                self._are_cliques(matrix), self.smallest(length), self._all(length)
            )
        return sizes

    def smallest(self, length: int) -> float:
        """A clique of this length is counted at each of its items, among that one's partners."""
        if self.real_pairs is None or length == 1:
            return self._all(length)
        items_by_partner_count = self._items_by_partner_count
        choices = special.comb(np.arange(len(items_by_partner_count)), length - 1)
        cliques = choices @ items_by_partner_count / length
        return float(min(max(cliques, 1), self._all(length)))

    # A search tests many small batches, and there may be millions of pairs. So these are kept.

    @cached_property
    def _items_by_partner_count(self) -> Counts:
        assert self.real_pairs is not None
        return np.bincount(np.bincount(self.real_pairs.ravel()))

    @cached_property
    def _sorted_pair_keys(self) -> Counts:
        assert self.real_pairs is not None
        return np.sort(np.append(_pair_keys(*self.real_pairs), _NO_PAIR))

    def _all(self, length: int) -> float:
        chosen = min(max(length - self.target_count, 1), self.item_count // 2)
        return float(min(special.comb(self.item_count, chosen), 1 / TINY))

    def _are_cliques(self, matrix: ItemIds) -> Mask:
        """For each row of items, whether every two of them are a real pair."""
        if self.real_pairs is None:
            return np.zeros(len(matrix), bool)
        first_places, second_places = np.triu_indices(matrix.shape[1], 1)
        keys = _pair_keys(matrix[:, first_places], matrix[:, second_places])
        real_keys = self._sorted_pair_keys
        nearest = real_keys.take(np.searchsorted(real_keys, keys), mode="clip")
        return np.asarray((nearest == keys).all(axis=1))


def _pair_keys(firsts: ItemIds, seconds: ItemIds) -> Counts:
    """One number for each pair, whichever item comes first."""
    lower = np.minimum(firsts, seconds).astype(np.int64)
    return np.asarray(lower << 32 | np.maximum(firsts, seconds))


@dataclass(frozen=True, eq=False)
class DifferenceTest:
    """Chance does not explain a difference if the orders, or their values, differ too much."""

    more: Sample
    less: Sample
    constraints: Constraints
    family: Family

    @property
    def share(self) -> float:
        """Of all orders, on the side that is to have more."""
        return len(self.more.data) / (len(self.more.data) + len(self.less.data))

    @cached_property
    def fewest_customers(self) -> int:
        """With fewer, chance could put all of them on this side."""
        level = _LEVEL / self.family.smallest(self.constraints.min_length)
        return max(math.ceil(math.log(level) / math.log(self.share)), FEWEST_CUSTOMERS)

    def passes(self, itemsets: Ragged) -> Mask:
        more = self.more.sums(itemsets)
        less = self.less.sums(itemsets)
        design_effect = self._design_effect(more, less)
        by_orders = special.betainc(
            more.orders / design_effect, less.orders / design_effect + 1, self.share
        )
        by_value = self._chance_of_values(more, less, design_effect)
        has_enough = (more.orders >= self.constraints.min_support) & (
            more.customers >= self.fewest_customers
        )
        differs = np.minimum(by_orders, by_value) <= _LEVEL / self.family.sizes(itemsets)
        return np.asarray(has_enough & differs)

    def _design_effect(self, more: _Sums, less: _Sums) -> Floats:
        """The larger of the sides'.

        A side that seldom buys the itemset shows little of its own, though it may be only a few
        customers. So it is also given what it would have if they were as loyal as the other's.
        """
        loyalty = (more.design_effect - 1) / max(self.more.design_effect - 1, TINY)
        borrowed = 1 + np.minimum(loyalty, 1) * (self.less.design_effect - 1)
        return np.asarray(np.maximum.reduce([more.design_effect, less.design_effect, borrowed]))

    def _chance_of_values(self, more: _Sums, less: _Sums, design_effect: Floats) -> Floats:
        """A normal test of the means an order, with the larger of two variances.

        Either can be too small for a rare itemset.
        """
        size_of_more = len(self.more.data)
        size_of_less = len(self.less.data)
        separate = (
            _variance(more.value, more.squared_value, size_of_more) / size_of_more
            + _variance(less.value, less.squared_value, size_of_less) / size_of_less
        )
        pooled = _variance(
            more.value + less.value,
            more.squared_value + less.squared_value,
            size_of_more + size_of_less,
        )
        pooled *= 1 / size_of_more + design_effect / more.design_effect / size_of_less
        difference = more.value / size_of_more - less.value / size_of_less
        standard_error = np.sqrt(np.maximum(np.maximum(separate, pooled), TINY))
        return np.asarray(special.ndtr(-difference / standard_error))


def _variance(total: Floats, squares: Floats, orders: int) -> Floats:
    return squares / orders - (total / orders) ** 2
