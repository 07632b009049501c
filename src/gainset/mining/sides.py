"""The two sides of a comparison, under one catalog and at one scale."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any, NamedTuple, cast

import numpy as np

from gainset.mining.matching import items_in
from gainset.model.amounts import at_one_scale
from gainset.model.arrays import Array
from gainset.model.catalog import Catalog, ItemLists
from gainset.model.errors import InputError
from gainset.model.messages import Option, counted
from gainset.model.query import as_labels
from gainset.model.ragged import Ragged
from gainset.model.transactions import Origin, Transactions
from gainset.reading.reader import Source, as_transactions, read
from gainset.reading.scanning import scan


class Sides(NamedTuple):
    a: Transactions
    b: Transactions
    names: tuple[str, str]
    origin: Origin


def two_sources(one: Source, other: Source) -> Sides:
    a, b = as_transactions(one), as_transactions(other)
    names = (a.source, b.source) if a.source != b.source else ("a", "b")
    return Sides(*_aligned(a, b), names, a.origin + b.origin)


def split_at(source: Source, day: str | date | int) -> Sides:
    """The later side is the first, so that a riser is above zero."""
    from gainset.reading.tables.dates import span_of

    data = as_transactions(source)
    times = data.require_times("a split")
    start, _ = span_of(day, Option("split"), times)
    later, earlier = (np.flatnonzero(data.timed & side) for side in (times >= start, times < start))
    if blank := int((~data.timed).sum()):
        data = data.with_remarks(f"Left out: {counted(blank, 'transaction')} with no time.")
    return Sides(
        data.take(later), data.take(earlier), (f"from {day}", f"before {day}"), data.origin
    )


def groups(source: Source, group: Any, against: Any) -> Sides:
    """A transaction is in a group if any of its lines meets the conditions."""
    scanned = scan(source)
    data = scanned.read()

    def members(conditions: Any) -> Array:
        ids = cast(Array, read(scanned.source, **scanned.options | {"where": conditions}).ids)
        return np.fromiter(
            map(set(ids.tolist()).__contains__, data.id_of(np.arange(len(data))).tolist()), bool
        )

    inside = members(group)
    outside = ~inside if against is None else members(against)
    if both := int((inside & outside).sum()):
        raise InputError(
            f"The two sides share {counted(both, 'transaction')}. Change ",
            Option("against"),
            ", or leave it out.",
        )
    a, b = (data.take(np.flatnonzero(side)) for side in (inside, outside))
    return Sides(
        a, b, (_worded(group), "the rest" if against is None else _worded(against)), data.origin
    )


def _worded(conditions: Any) -> str:
    if isinstance(conditions, Mapping):
        conditions = [
            f"{key}={value}" for key, own in conditions.items() for value in as_labels(own)
        ]
    return ", ".join(map(str, as_labels(conditions)))


def _aligned(a: Transactions, b: Transactions) -> tuple[Transactions, Transactions]:
    catalog, maps = _united(a.catalog, b.catalog)
    amounts = at_one_scale(a.amounts(a.values), b.amounts(b.values))
    a, b = (
        replace(
            data,
            items=data.items.holding(numbers[data.items.flat]),
            values=own.units,
            scale=own.scale,
            catalog=catalog,
        )
        for data, numbers, own in zip((a, b), maps, amounts, strict=True)
    )
    return a, b


def _united(one: Catalog, other: Catalog) -> tuple[Catalog, list[Array]]:
    """And the new number of each one's items. They are matched as `score` matches them."""
    everything = ItemLists(Ragged.of([range(len(other))]), other)
    twins = items_in(everything, one).flat
    own = np.where(np.isin(other.texts, one.texts), other.texts + " (b)", other.texts)
    texts = np.where(twins >= 0, one.texts[twins], own)
    catalog, numbers = Catalog.of([*one.texts, *texts])
    maps = np.split(numbers, [len(one)])
    catalog = replace(catalog, absent=one.absent | other.absent)
    if one.names is not None or other.names is not None:
        catalog = catalog.named(
            dict(zip([*texts, *one.texts], [*other.shown, *one.shown], strict=True))
        )
    if one.kin and other.kin:
        depths, pairs = np.zeros(len(catalog), np.int64), []
        for side, new in zip((one, other), maps, strict=True):
            depths[new], kin = cast(Array, side.depths), side.relatives()
            pairs.append(new[np.array([kin.entry_rows(), kin.flat])])
        once = np.unique(np.sort(np.hstack(pairs), axis=0), axis=1)
        catalog = replace(catalog, depths=depths, kin=Ragged.of_pairs(once, len(catalog)))
    return catalog, maps
