"""Gathers the lines of each order into a transaction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gainset.model.amounts import Amounts, at_one_scale
from gainset.model.arrays import (
    Array,
    ItemIds,
    Labels,
    Positions,
    Times,
    Units,
    stable_order,
    starts_of_repeats,
)
from gainset.model.catalog import Catalog
from gainset.model.ragged import Ragged
from gainset.model.transactions import Customers, Transactions
from gainset.reading.cells.labels import Coded
from gainset.reading.finishing.assortment import numbers_in
from gainset.reading.layouts.assembly import merged
from gainset.reading.order_lines import OrderLines

_DAY = np.timedelta64(1, "D")


class Entries(NamedTuple):
    """The sound lines, with items and customers as numbers: all that a transaction needs."""

    orders: Coded
    items: ItemIds  # -1 stands for an empty basket.
    values: Amounts
    times: Times | None = None
    customers: Positions | None = None
    classes: Coded | None = None
    outcomes: Units | None = None

    @classmethod
    def of(cls, lines: OrderLines, catalog: Catalog) -> "Entries":
        entries = cls(
            orders=lines.orders,
            items=lines.items.spread(numbers_in(catalog, lines.items.distinct), -1),
            values=lines.values,
            times=lines.times,
            customers=None if lines.customers is None else lines.customers.codes,
            classes=lines.classes,
            outcomes=lines.outcomes,
        )
        sound = lines.sound
        return entries if sound.all() else entries.take(np.flatnonzero(sound))

    @classmethod
    def joined(cls, parts: Sequence["Entries"]) -> "Entries":
        """Parts of one table, which have neither classes nor outcomes."""
        times = [part.times for part in parts if part.times is not None]
        customers = [part.customers for part in parts if part.customers is not None]
        return cls(
            orders=Coded.joined([part.orders for part in parts]),
            items=np.concatenate([part.items for part in parts]),
            values=_joined_amounts([part.values for part in parts]),
            times=np.concatenate(times) if times else None,
            customers=np.concatenate(customers) if customers else None,
        )

    def take(self, lines: Positions) -> "Entries":
        return Entries._make(None if column is None else column.take(lines) for column in self)


@dataclass(frozen=True)
class Grouped:
    """What grouping came to. Those of several buckets add up to that of the whole."""

    transactions: int
    entries: int
    repeats: int  # Lines that were added to another of the same item.
    on_several_days: int

    def __add__(self, other: "Grouped") -> "Grouped":
        return Grouped(
            self.transactions + other.transactions,
            self.entries + other.entries,
            self.repeats + other.repeats,
            self.on_several_days + other.on_several_days,
        )


def group(
    entries: Entries, catalog: Catalog, customers: Labels | None, source: str
) -> tuple[Transactions, Grouped]:
    """A transaction has the latest time of its lines. `customers` are their labels."""
    codes = entries.orders.codes
    if (codes[1:] < codes[:-1]).any():
        entries = entries.take(stable_order(codes))
        codes = entries.orders.codes
    starts = starts_of_repeats(codes)
    first_lines = starts[:-1]
    orders = codes[first_lines]

    def highest(by_line: Array) -> Array:
        """For each order. A blank time or customer is below all others."""
        return np.maximum.reduceat(by_line, first_lines)

    has_item = entries.items >= 0
    items = Ragged(starts, entries.items).keep(has_item)
    data = merged(
        items,
        entries.values.take(has_item),
        catalog,
        source=source,
        ids=entries.orders.distinct.gather(orders).to_numpy(),
    )
    on_several_days = 0
    if entries.times is not None:
        latest = highest(entries.times.view(np.int64)).view(entries.times.dtype)
        data = replace(data, times=latest)
        if latest.dtype.kind == "M":
            on_several_days = int((latest - entries.times[first_lines] >= _DAY).sum())
    if entries.customers is not None and customers is not None:
        buyers = highest(entries.customers).astype(np.int32)
        data = replace(data, customers=Customers(buyers, customers))
    if entries.classes is not None:
        classes = entries.classes.take(first_lines)
        data = replace(data, classes=classes.spread(classes.texts.to_numpy(), ""))
    if entries.outcomes is not None:
        data = replace(data, outcomes=entries.outcomes[first_lines], holds_costs=True)
    repeats = len(items.flat) - len(data.values)
    return data, Grouped(len(data), len(data.values), repeats, on_several_days)


def _joined_amounts(parts: Sequence[Amounts]) -> Amounts:
    """By halves, so that each amount is copied only a few times."""
    if len(parts) == 1:
        return parts[0]
    middle = len(parts) // 2
    earlier, later = at_one_scale(_joined_amounts(parts[:middle]), _joined_amounts(parts[middle:]))
    return replace(earlier, units=np.concatenate([earlier.units, later.units]))
