"""What a read keeps, so that its data can be narrowed or regrouped without the source."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gainset.model.arrays import Mask
from gainset.model.catalog import Kinds
from gainset.model.errors import InputError
from gainset.model.messages import Option, Question, counted
from gainset.model.transactions import BLANK_TIME, Transactions
from gainset.reading.options import Moment, ReadOptions
from gainset.reading.settings import Settings
from gainset.reading.spec import ReadSpec

# Polars is loaded only for tables, so that SPMF files start sooner.
if TYPE_CHECKING:
    from gainset.reading.cells.grids import Grid
    from gainset.reading.order_lines import OrderLines


@dataclass(frozen=True, eq=False)
class Reading:
    """It stays with the data that `read` gives, and never travels with a result."""

    spec: ReadSpec
    # A source that has no lines, such as an SPMF file, is its transactions of products.
    content: "OrderLines | Transactions"
    paths: tuple[Path, ...] = ()
    products: "Grid | None" = None  # The table of names.
    profits: "Grid | None" = None
    since: Moment = None  # As the latest narrowing by time had it, with any `last` worked out.
    until: Moment = None
    last_time: int | None = None  # Of the source before any narrowing, as a whole number.

    @classmethod
    def of(cls, data: Transactions) -> "Reading":
        """Data that no longer has its lines has its side tables and levels applied already."""
        return data.reading or cls(ReadSpec("python"), data, data.paths)

    @property
    def lines(self) -> "OrderLines | None":
        return None if isinstance(self.content, Transactions) else self.content

    def first_moment(self, options: ReadOptions) -> Moment:
        """The `since` of the options, or the start of their `last` period if that is later."""
        if options.last is None:
            return options.since

        from gainset.reading.cells.dates import start_of_period
        from gainset.reading.choosing import required_times

        if isinstance(self.content, Transactions):
            times = self.content.require_times("a period")
        else:
            times = required_times(self.content)
        return start_of_period(times, options.since, options.until, options.last)

    def narrowed(
        self, where: tuple[str, ...], since: Moment = None, until: Moment = None
    ) -> "Reading":
        """With only those of its lines that meet the conditions and lie in the period."""
        if not where and since is None and until is None:
            return self
        kept = self if since is None else replace(self, since=since)
        times = self.content.times
        if self.last_time is None and times is not None:
            kept = replace(kept, last_time=int(times.view(np.int64).max(initial=BLANK_TIME)))
        kept = kept if until is None else replace(kept, until=until)
        if isinstance(self.content, Transactions):
            if where:
                raise has_no_columns(self.content, "where")
            return replace(kept, content=_within_period(self.content, since, until))

        from gainset.reading.choosing import narrow

        lines, spec = narrow(self.content, self.spec, self.products, where, since, until)
        return replace(kept, content=lines, spec=spec)

    def transactions(self) -> Transactions:
        """Groups the lines, and then applies unit profits, names and levels."""
        if isinstance(self.content, Transactions):
            data = self.content
        else:
            from gainset.reading.finishing.transactions import transactions_of

            data = transactions_of(self.content, self.spec)
            data = replace(data, categories=self.content.others.categories())
        data = self.with_side_tables(data)
        if self.spec.level:
            from gainset.reading.finishing.levels import at_levels, level_of

            data.require_one_level(Question("read"))
            columns = self.spec.level
            levels = [level_of(c, data.catalog, self.lines, self.products) for c in columns]
            data = at_levels(data, levels)
        data = replace(data, paths=self.paths, read_as=Settings(self.spec, self.paths))
        return data.keeping(self)

    def with_side_tables(self, data: Transactions) -> Transactions:
        if self.profits is None and self.products is None:
            return data

        from gainset.reading.finishing.lookups import named_from, unit_profits, with_profits

        if self.profits is not None:
            data = with_profits(data, unit_profits(data.catalog, self.profits, self.spec.decimal))
        if self.products is not None:
            catalog, notes = named_from(data.catalog, self.products, self.spec)
            categories = (*data.categories, *self.products.headers[1:])
            data = replace(data, catalog=catalog, categories=categories).with_remarks(*notes)
        return data


def has_no_columns(data: Transactions, option: str) -> InputError:
    return InputError(
        Option(option),
        f" chooses by the columns of a table, and those of {data.source} are not at hand. Only "
        "a table keeps them, as ",
        Question("read"),
        " gave it.",
    )


def _within_period(data: Transactions, since: Moment, until: Moment) -> Transactions:
    from gainset.reading.cells.dates import in_period

    rows = np.flatnonzero(in_period(data.require_times("a period"), since, until))
    if not len(rows):
        raise InputError(
            f"{data.source} has no transactions in the period. Widen ",
            Option("since"),
            " and ",
            Option("until"),
            ".",
        )
    note = f"Left out: {counted(len(data) - len(rows), 'transaction')} outside the period."
    return data.take(rows).with_remarks(note)


def holds_profits(data: Transactions) -> bool:
    """Whether the header of the values says so. A negative one is then a sale too."""
    column = Reading.of(data).spec.value.money
    if column is None:
        return False
    from gainset.reading.cells.headers import mentions

    return mentions(column, "profit")


def members_of(data: Transactions, conditions: Sequence[str], option: str) -> Mask:
    """Which transactions have a line that meets all the conditions, given in this `option`."""
    reading = Reading.of(data)
    if reading.lines is None:
        raise has_no_columns(data, option)
    from gainset.reading.choosing import orders_meeting

    orders = set(orders_meeting(reading.lines, reading.spec, reading.products, conditions, option))
    ids = data.id_of(np.arange(len(data))).tolist()
    return np.array([order in orders for order in ids], bool)


def kinds_in(data: Transactions, column: str) -> Kinds:
    """Each item's kind, from a column of the lines or of the table of names."""
    from gainset.reading.finishing.levels import kinds_of, level_of

    reading = Reading.of(data)
    if reading.lines is None and reading.products is None:
        raise has_no_columns(data, "across")
    products = data.catalog
    if reading.spec.level:
        products = replace(reading, spec=replace(reading.spec, level=())).transactions().catalog
    levels = [level_of(c, products, reading.lines, reading.products) for c in reading.spec.level]
    of_kinds = level_of(column, products, reading.lines, reading.products, option="across")
    return kinds_of(of_kinds, levels, products)


def conditions_together(
    data: Transactions, earlier: Sequence[str], later: Sequence[str]
) -> tuple[str, ...]:
    """One `where` for the data's source, which chooses as the one after the other does."""
    from gainset.reading.choosing import Filters, as_one_list

    reading = Reading.of(data)
    if reading.lines is None:
        raise has_no_columns(data, "where")
    grid = reading.lines.others.grid
    return as_one_list(
        Filters.of(earlier, grid, reading.products, reading.spec).conditions,
        Filters.of(later, grid, reading.products, reading.spec).conditions,
    )
