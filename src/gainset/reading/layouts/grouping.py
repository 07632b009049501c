"""From the kept lines of a table to transactions."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from gainset.model.amounts import Amounts
from gainset.model.arrays import Array, starts_from
from gainset.model.catalog import Catalog
from gainset.model.errors import InputError
from gainset.model.messages import Text, counted
from gainset.model.transactions import Customers, Transactions
from gainset.reading.layouts.assembly import assemble
from gainset.reading.layouts.lines import Lines
from gainset.reading.tables.cells import Coded

_DAY = 86_400


class Entries(NamedTuple):
    items: Coded
    values: Amounts
    lines: Array | None = None  # The line of each, unless they are the lines.


def group(
    lines: Lines, entries: Entries, outcomes: Array | None = None
) -> tuple[Transactions, Array]:
    """The transactions, and the item number of each distinct label, or -1."""
    orders, keep = lines.orders, lines.keep
    rows = _by_order(np.flatnonzero(keep), orders.codes)
    sizes = np.bincount(orders.codes[rows])
    kept, firsts = np.flatnonzero(sizes), starts_from(sizes[sizes > 0])
    places, starts = rows, firsts
    if entries.lines is not None:
        owners = orders.codes[entries.lines]
        places = _by_order(np.flatnonzero(keep[entries.lines] & (entries.items.codes >= 0)), owners)
        starts = starts_from(np.bincount(owners[places], minlength=len(sizes))[kept])

    codes = entries.items.codes[places]
    is_used = np.bincount(codes, minlength=len(entries.items.distinct)) > 0
    catalog, numbers = catalog_of(entries.items.distinct.filter(is_used))
    renumbered = np.full(len(is_used), -1, np.int32)
    renumbered[is_used] = numbers
    catalog = replace(catalog, absent=frozenset(entries.items.texts.filter(~is_used)))
    if lines.whole and not len(catalog):
        raise InputError(
            f"{lines.grid.source} holds no items. Give at least one basket that is not empty."
        )

    def of_order(by_line: Array) -> Array:
        return np.maximum.reduceat(by_line[rows], firsts[:-1])

    fields: dict[str, Any] = {}
    if lines.times is not None:
        fields["times"] = of_order(lines.times.view(np.int64)).view(lines.times.dtype)
        lines.notes += _on_several_days(lines, rows, firsts, fields["times"])
    if (buyers := lines.customers()) is not None:
        fields["customers"] = Customers(
            of_order(buyers.codes).astype(np.int32), buyers.distinct.to_numpy()
        )
    if lines.roles.label:
        classes = lines.labels(lines.roles.label)
        fields["classes"] = classes.spread(classes.texts.to_numpy(), "")[rows[firsts[:-1]]]
    if outcomes is not None:
        fields |= {"outcomes": outcomes[kept], "holds_costs": True}
    data = assemble(
        starts,
        renumbered[codes],
        entries.values.take(places),
        catalog,
        lines.notes,
        source=lines.grid.source,
        ids=orders.distinct.gather(kept).to_numpy(),
        time_problem=lines.time_problem,
        **fields,
    )
    return data, renumbered


def catalog_of(labels: pl.Series) -> tuple[Catalog, Array]:
    return Catalog.of(
        labels.to_numpy() if labels.dtype.is_signed_integer() else labels.cast(pl.String).to_list()
    )


def _by_order(places: Array, orders: Array) -> Array:
    codes = orders[places]
    return places[np.argsort(codes, kind="stable")] if (codes[1:] < codes[:-1]).any() else places


def _on_several_days(lines: Lines, rows: Array, firsts: Array, latest: Array) -> list[Text]:
    """Too few to change a guess, but not to be told."""
    if "transaction" in lines.options or lines.times is None or latest.dtype.kind != "M":
        return []
    first = lines.times[rows[firsts[:-1]]]
    if count := int((latest - first >= np.timedelta64(_DAY, "s")).sum()):
        return [f"Taken as one each: {counted(count, 'transaction')} with lines on several days."]
    return []
