"""The items that order lines hold, with their names: what a catalog is made from."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from gainset.model.arrays import ItemIds, Mask
from gainset.model.catalog import PLAIN_INTEGER, Catalog
from gainset.reading.cells.labels import Coded
from gainset.reading.finishing.names import commonest_names
from gainset.reading.order_lines import OrderLines

# For each label and name: how many lines have them, and how many of those are not worth zero.
NAME_COUNTS = pl.Schema(
    {"label": pl.String, "name": pl.String, "lines": pl.Int64, "valued": pl.Int64}
)


@dataclass(frozen=True, eq=False)
class Assortment:
    """Those of several parts add up to that of the whole."""

    labels: pl.Series  # Each once.
    names: pl.DataFrame | None = None  # Of NAME_COUNTS.
    absent: frozenset[str] = frozenset()  # Labels and names on lines that were left out.

    @classmethod
    def of(cls, lines: OrderLines) -> "Assortment":
        sound = lines.sound
        is_used = _used(lines.items, sound)
        labels = lines.items.distinct.filter(is_used)
        absent = frozenset(lines.items.texts.filter(~is_used))
        if lines.names is None:
            return cls(labels, None, absent)
        absent |= frozenset(lines.names.texts.filter(~_used(lines.names, sound)))
        return cls(labels, _name_counts(lines, lines.names), absent)

    def __add__(self, other: "Assortment") -> "Assortment":
        labels = pl.concat([self.labels.cast(pl.String), other.labels.cast(pl.String)])
        names = None
        if self.names is not None and other.names is not None:
            names = pl.concat([self.names, other.names]).group_by("label", "name").sum()
        return Assortment(labels.unique(), names, self.absent | other.absent)

    def catalog(self) -> Catalog:
        """Each item goes by its commonest name."""
        integers = _plain_integers(self.labels)
        if not integers.has_nulls():
            catalog, _ = Catalog.of(integers.to_numpy())
        else:
            catalog, _ = Catalog.of(self.labels.cast(pl.String).to_list())
        if self.names is not None:
            catalog = catalog.named(commonest_names(self.names))
        return replace(catalog, absent=self.absent)


def numbers_in(catalog: Catalog, labels: pl.Series) -> ItemIds:
    """The item number of each label, or -1 if the catalog lacks it."""
    if catalog.labels.dtype != object:
        known = pl.Series(catalog.labels)
        labels = _plain_integers(labels)
    else:
        known = pl.Series(catalog.labels.tolist()).cast(pl.String)
        labels = labels.cast(pl.String)
    numbers = labels.replace_strict(known, np.arange(len(known)), default=-1)
    return numbers.cast(pl.Int32).to_numpy()


def _plain_integers(labels: pl.Series) -> pl.Series:
    """The labels as integers, with null for any that a catalog would keep as text, such as 007."""
    if labels.dtype.is_signed_integer():
        return labels.cast(pl.Int64)
    texts = labels.cast(pl.String)
    is_plain = texts.str.contains(f"^({PLAIN_INTEGER.pattern})$")
    return texts.cast(pl.Int64, strict=False).set(~is_plain, None)


def _used(column: Coded, sound: Mask) -> Mask:
    """Which of the distinct values are on a sound line."""
    is_used = np.zeros(len(column.distinct) + 1, bool)  # A blank, -1, marks the spare last place.
    is_used.put(column.codes if sound.all() else column.codes[sound], True)
    return is_used[:-1]


def _name_counts(lines: OrderLines, names: Coded) -> pl.DataFrame:
    pairs = pl.DataFrame(
        {"item": lines.items.codes, "name": names.codes, "valued": lines.values.units != 0}
    )
    counts = (
        pairs.filter(pl.Series(lines.sound & (names.codes >= 0)))
        .group_by("item", "name")
        .agg(lines=pl.len(), valued=pl.sum("valued"))
    )
    spelt = counts.select(
        label=lines.items.texts.gather(counts["item"]),
        name=names.texts.gather(counts["name"]),
        lines="lines",
        valued="valued",
    )
    return spelt.cast(NAME_COUNTS)
