"""What a table's columns of numbers are: quantities, unit prices, or amounts of lines or orders."""

from collections.abc import Sequence
from enum import Enum
from functools import cached_property

import numpy as np
import polars as pl

from gainset.model.arrays import Floats
from gainset.reading.cells.headers import (
    MONEY_HEADERS,
    Meaning,
    has_a_meaning,
    headers_like,
    headers_like_any,
    is_an_id,
    is_like,
    mentions,
)
from gainset.reading.inference.evidence import Evidence
from gainset.reading.inference.groups import Groups
from gainset.reading.inference.multiples import Multiple, are_close, multiples_in

_FEWEST_ORDERS = 3  # With several lines, to show that a price is the same on all of them.
_FEWEST_ORDERS_TO_A_FLAT_PRICE = 3  # For each distinct price, where all items cost much the same.
_MOST_ITEMS_NUMBERED_BY_CHANCE = 5  # So few items may well cost 1, 2, 3 and so on.
_MOSTLY = 0.8
_LEAST_QUANTITY = 5  # Some line has no more than this.
_USUAL_QUANTITY = 50  # The median of a column of quantities is seldom higher.
_LEVEL = 0.3  # An amount with a lower elasticity is a unit's.
_IN_STEP = 0.7  # An amount with a higher elasticity is the line's.
_ERROR_OF_A_MEDIAN = 1.86  # Times the median deviation, over the root of the count.
_ERRORS_IN_A_MARGIN = 2  # For a confidence of about 95%.


class Growth(Enum):
    """How an item's amount changes with its quantity."""

    LEVEL = "level"
    IN_STEP = "in step"
    BETWEEN = "between"
    UNKNOWN = "unknown"


def multiples_among(evidence: Evidence, columns: Sequence[str]) -> list[Multiple]:
    """The quantities, prices and totals among the columns whose headers do not rule that out."""
    possible = [
        column
        for column in evidence.among(columns)
        if is_like(column, "quantity", *MONEY_HEADERS) or not has_a_meaning(column)
    ]
    return multiples_in(evidence, possible)


class AmountColumns:
    """A table's columns of numbers, and how they behave within its orders and items.

    The `columns` are those that have no other role. `quantity` is one that the user named.
    """

    def __init__(
        self,
        evidence: Evidence,
        orders: Groups,
        items: Groups,
        columns: Sequence[str],
        quantity: str | None,
    ) -> None:
        self.evidence = evidence
        self.orders = orders
        self.items = items
        self.numeric = list(filter(evidence.holds_numbers, evidence.among(columns)))
        # Where a price cannot be read, lines must not be valued by their quantity in silence.
        self.without_numbers = [
            column
            for column in columns
            if is_like(column, "price", "total") and column not in self.numeric
        ]
        with_quantity = [*self.numeric, quantity] if quantity else self.numeric
        self.multiples = multiples_among(evidence, with_quantity)
        self.quantity = quantity or self._clear_quantity()

    def like(self, *meanings: Meaning) -> list[str]:
        """The columns of numbers whose headers suggest these meanings, but for the quantity."""
        columns = headers_like_any(meanings, self.numeric)
        return [column for column in columns if column != self.quantity]

    def _clear_quantity(self) -> str | None:
        """A factor of a total, or a column that is called the quantity; best, one that is both."""
        factors = [multiple.quantity for multiple in self.multiples]
        called_so = headers_like("quantity", self.numeric)
        has_money = any(is_like(column, *MONEY_HEADERS) for column in self.numeric)
        # Some words, such as the Indonesian jumlah, are for a quantity or a sum alike.
        clearly_called_so = [
            column
            for column in called_so
            if not is_like(column, "total") or (has_money and self._looks_counted(column))
        ]
        factors_called_so = [column for column in called_so if column in factors]
        spoken_of = [
            column
            for column in self.numeric
            if _speaks_of_a_quantity(column)
            and self._looks_counted(column)
            and not self.items.determines(self.evidence.groups(column))
        ]
        likeliest = factors_called_so or clearly_called_so or factors or spoken_of
        return likeliest[0] if likeliest else None

    def _looks_counted(self, column: str) -> bool:
        """Whether the numbers are mostly whole and small, as quantities are."""
        sizes = np.abs(self.evidence.numbers(column))
        sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
        if not len(sizes):
            return False
        is_whole = np.mean(sizes % 1 == 0) >= _MOSTLY
        return bool(
            is_whole and sizes.min() <= _LEAST_QUANTITY and np.median(sizes) <= _USUAL_QUANTITY
        )

    @cached_property
    def unexplained(self) -> list[str]:
        """The numbers that no header explains, and that are no ids, flags or counters."""
        return [
            column
            for column in self.numeric
            if column != self.quantity and not has_a_meaning(column) and self._is_a_measure(column)
        ]

    def _is_a_measure(self, column: str) -> bool:
        evidence = self.evidence
        if is_an_id(column) or evidence.holds_dates(column) or evidence.numbers_rows(column):
            return False
        numbers = evidence.numbers(column)
        distinct_numbers = set(np.unique(numbers[np.isfinite(numbers)]))
        is_a_flag = distinct_numbers in ({0}, {0, 1})
        item_count = len(self.items)
        is_an_item_number = (
            item_count > _MOST_ITEMS_NUMBERED_BY_CHANCE
            and np.nanmax(numbers) == item_count
            and self.items.equals(evidence.groups(column))
        )
        if is_a_flag or is_an_item_number:
            return False
        return not evidence.counts_lines(column, self.orders)

    def possible_quantities(self) -> list[str]:
        """The columns of small, whole numbers that follow neither the order nor the item."""
        candidates = [*self.unexplained, *self.like("total")]
        return [
            column
            for column in candidates
            if self._looks_counted(column)
            and not self.is_the_orders(column)
            and not self.items.determines(self.evidence.groups(column))
            and not self.orders.determines(self.evidence.groups(column))
        ]

    def sizes(self, quantity: str | None) -> Floats:
        """The quantities without their signs. Zero counts as unknown."""
        if quantity is None:
            return np.ones(len(self.evidence))
        sizes = np.abs(self.evidence.numbers(quantity))
        return np.where(sizes > 0, sizes, np.nan)

    def is_the_orders(self, column: str) -> bool:
        """Whether the column belongs to whole orders, and not to their lines.

        It does if it is given once an order; or if it repeats on an order's lines, and the items
        do not explain that.
        """
        evidence = self.evidence
        orders = self.orders
        has_few_orders = orders.count_with_several_lines < _FEWEST_ORDERS
        is_flat = evidence.distinct(column) * _FEWEST_ORDERS_TO_A_FLAT_PRICE <= len(orders)
        if is_like(column, "price") and (has_few_orders or is_flat):
            return False
        if evidence.is_only_on_first_lines(column, orders):
            return True
        has_one_item_each = not orders.mixed_share(self.items)
        if has_one_item_each or not evidence.repeats_within(column, orders):
            return False
        amounts = evidence.numbers(column)
        by_unit = amounts / self.sizes(self.quantity)
        return not (self._is_the_items(amounts) or self._is_the_items(by_unit))

    def _is_the_items(self, amounts: Floats) -> bool:
        """Whether each item has the same amount on all of its lines, blanks aside."""
        is_alike = are_close(amounts, amounts[self.items.firsts])
        return bool((is_alike | np.isnan(amounts)).all())

    def add_up_to_an_order_total(self, values: Floats) -> bool:
        """Whether the values of each order's lines add up to some column of the order."""
        orders = self.orders
        if orders.count_with_several_lines < _FEWEST_ORDERS:
            return False
        sums = np.zeros(len(values))
        np.add.at(sums, orders.firsts, np.nan_to_num(values))
        first_lines = np.unique(orders.firsts[orders.is_later])
        for column in [*self.like("total"), *self.unexplained]:
            of_orders = np.abs(self.evidence.numbers(column)[first_lines])
            is_a_cost = mentions(column, "cost", "charge", "discount", "quantity")
            if not is_a_cost and are_close(sums[first_lines], of_orders).mean() >= _MOSTLY:
                return True
        return False

    def is_a_factor(self, column: str) -> bool:
        """Whether the column, times the quantity, gives some other column."""
        return any(
            multiple.price == column and multiple.quantity == self.quantity
            for multiple in self.multiples
        )

    def is_a_product(self, column: str) -> bool:
        """Whether the column is the quantity times some other column."""
        return any(
            multiple.total == column and multiple.quantity == self.quantity
            for multiple in self.multiples
        )

    def growth(self, column: str, quantity: str, fewest_lines: int) -> Growth:
        """Whether an item's amount stays level when more of it is bought, or rises in step.

        Each line with more than its item's least quantity has an elasticity: the log of how far
        its amount rose, over the log of how far its quantity did. That is 0 for a unit price and
        1 for a total: if one tea has the amount 4 and three have 12, it is log 3 / log 3. The
        median decides, if it is sure enough.
        """
        if self.is_a_product(column):
            return Growth.IN_STEP
        if self.is_a_factor(column):
            return Growth.LEVEL
        elasticities = self._elasticities(column, quantity)
        if len(elasticities) < fewest_lines:
            return Growth.UNKNOWN
        median = float(np.median(elasticities))
        deviation = float(np.median(np.abs(elasticities - median)))
        standard_error = _ERROR_OF_A_MEDIAN * deviation / np.sqrt(len(elasticities))
        margin = _ERRORS_IN_A_MARGIN * standard_error
        if median < _LEVEL and median + margin < 1:
            return Growth.LEVEL
        if median > _IN_STEP and median - margin > 0:
            return Growth.IN_STEP
        is_noise = median - margin <= 0 or median + margin >= 1
        return Growth.UNKNOWN if is_noise else Growth.BETWEEN

    def _elasticities(self, column: str, quantity: str) -> Floats:
        columns = {
            "item": self.items.codes,
            "size": self.sizes(quantity),
            "amount": np.abs(self.evidence.numbers(column)),
        }
        size = pl.col("size")
        amount = pl.col("amount")
        lines = pl.DataFrame(columns, nan_to_null=True)
        lines = lines.filter(pl.col("item") >= 0, size > 0, amount > 0)
        least_sizes = lines.group_by("item").agg(least_size=size.min())
        lines = lines.join(least_sizes, on="item", maintain_order="left")
        least_size = pl.col("least_size")
        larger = lines.filter(size > least_size)
        smallest = lines.filter(size == least_size).join(larger, on="item", how="semi")
        usual_amounts = smallest.group_by("item").agg(usual=amount.median())
        larger = larger.join(usual_amounts, on="item", maintain_order="left")
        slopes = (amount / pl.col("usual")).log() / (size / least_size).log()
        return larger.select(slopes).to_series().to_numpy()


def _speaks_of_a_quantity(header: str) -> bool:
    """Whether an unknown header is like "Qty despatched", and not like "Qty refunded"."""
    is_of_something_else = mentions(header, "refund", "cancelled", "total", "money", "order")
    return mentions(header, "quantity") and not has_a_meaning(header) and not is_of_something_else


def speaks_of_money(header: str) -> bool:
    """Whether a header with no known meaning has a word such as price or total."""
    is_not_the_sale = mentions(
        header, "cost", "charge", "discount", "refund", "percent", "quantity"
    )
    return mentions(header, "price", "total", "money") and not is_not_the_sale
