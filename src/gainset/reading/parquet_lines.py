"""Order lines in Parquet files, read in parts: by target, or a run of rows at a time."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from gainset.model.catalog import Catalog
from gainset.model.errors import InputError
from gainset.model.keywords import Label
from gainset.model.messages import Option
from gainset.model.transactions import Transactions
from gainset.reading.layouts.order_lines import (
    NAME_COUNTS,
    Lines,
    commonest_names,
    no_line_with,
    transactions_of,
)
from gainset.reading.layouts.roles import Roles
from gainset.reading.reader import absolute, own_options, side_paths, with_names, with_profits
from gainset.reading.sources import File
from gainset.reading.tables.cells import tidy
from gainset.reading.tables.grids import Grid
from gainset.reading.tables.opening import (
    parquet_grid,
    refusing_bad_parquet,
    scan_parquet,
    with_schemas,
)

RUN_LINES = 1_000_000


class Run(NamedTuple):
    """A run of lines. Its transactions may have further lines elsewhere."""

    data: Transactions
    items: pl.DataFrame  # How many lines have each label and name.
    left_out: Counter[str]
    unmatched: set[tuple[str, str]]  # The `where` conditions that no line met.


@dataclass(frozen=True, eq=False)
class ParquetLines:
    file: File
    options: dict[str, Any]

    @classmethod
    def of(cls, file: File, options: dict[str, Any]) -> "ParquetLines | None":
        """None if a line's meaning depends on the others, as that of "1.250" or "01/02/24" does."""
        if options.get("returns") == "net" or "sheet" in options:
            return None
        if isinstance(profits := options.get("profits"), str | os.PathLike):
            options = options | {"profits": Path(profits).expanduser().absolute()}
        lines = cls(with_schemas(file), options)
        roles, types = lines.roles(), scan_parquet(lines.file).collect_schema()
        typed = {
            "quantity",
            "price",
            "utility",
            *["time"] * bool(options.keys() & {"since", "until"}),
        }
        kinds = [types[roles[role]] for role in typed & roles.keys()]
        by_parts = all(kind.is_numeric() or kind.is_temporal() for kind in kinds)
        return lines if by_parts and not roles.keys() & {"items", "cost"} else None

    @property
    def paths(self) -> tuple[Path, ...]:
        return absolute([*self.file.paths, *side_paths(self.options)])

    def roles(self, grid: Grid | None = None) -> Roles:
        return Roles(grid or parquet_grid(self.file), own_options(self.options))

    def runs(self) -> Iterator[tuple["ParquetLines", int, int]]:
        """Each run of lines as its file, its first line, and how many it has."""
        for path in self.file.paths:
            one = replace(self.file, name=str(path), paths=(path.absolute(),))
            with refusing_bad_parquet(one):
                rows = scan_parquet(one).select(pl.len()).collect().item()
            for first in range(0, rows, RUN_LINES):
                yield replace(self, file=one), first, min(RUN_LINES, rows - first)

    def read_run(self, first: int, count: int) -> Run:
        grid = parquet_grid(self.file, lambda lines: lines.slice(first, count))
        return self._part(replace(grid, place=lambda row: f"row {first + row + 1}"))

    def _part(self, grid: Grid) -> Run:
        lines = Lines(grid, self.roles(grid), self.options, whole=False)
        data = with_profits(transactions_of(lines), self.options)
        unnamed = pl.DataFrame(
            {"label": data.catalog.texts.tolist(), "name": None, "len": 0}, NAME_COUNTS
        )
        return Run(data, pl.concat([unnamed, lines.name_counts]), lines.left_out, lines.unmatched)

    def catalog(self, counts: pl.DataFrame) -> tuple[Catalog, tuple[str, ...]]:
        """From the counts of all parts; and a note on the names."""
        catalog = Catalog.of(counts["label"].unique().to_list())[0]
        if "name" in self.roles():
            catalog = catalog.named(commonest_names(counts))
        return with_names(catalog, self.options)

    def holding(self, target: Sequence[Label]) -> Transactions:
        """The transactions with the rarest of these items, under the catalog of all the data."""
        roles, everything = self.roles(), scan_parquet(self.file)
        basket, item = (
            pl.selectors.by_name(roles[role]).as_expr() for role in ("transaction", "item")
        )
        name = pl.selectors.by_name(roles["name"]).as_expr() if "name" in roles else pl.lit(None)
        counts = self._collect(everything.select(spelt=item, name=name).group_by(pl.all()).len())
        counts = counts.with_columns(label=_texts(counts["spelt"]), name=_texts(counts["name"]))
        selects = (
            self.options.keys() & {"where", "since", "until"}
            or self.options.get("returns") == "drop"
        )
        catalog, notes = self.catalog(
            self._counts_of_kept_lines() if selects else counts.drop_nulls("label")
        )
        spellings = (
            counts.filter(label=label)
            for label in catalog.texts[catalog.find(target, Option("target"))]
        )
        rarest = min(spellings, key=lambda spelling: spelling["len"].sum())["spelt"].unique()

        # Ids that differ only in padding are one. Taking too many lines does no harm.
        if not everything.collect_schema()[roles["transaction"]].is_numeric():
            basket = (
                basket.cast(pl.String)
                .str.strip_chars()
                .str.strip_chars_start("'")
                .str.normalize("NFC")
            )
        baskets = self._collect(
            everything.filter(item.is_in(rarest.implode())).select(basket.unique())
        )
        grid = parquet_grid(
            self.file, lambda lines: lines.filter(basket.is_in(baskets.to_series().implode()))
        )
        data = self._part(replace(grid, place=lambda _: "in a transaction with the target")).data

        numbers = np.array([catalog.number_of(label) for label in data.catalog.texts], np.int32)
        note = (
            f"Only the transactions with the target were read, from {counts['len'].sum():,} lines."
        )
        return replace(
            data,
            items=data.items.holding(numbers[data.items.flat]),
            catalog=catalog,
            paths=self.paths,
            remarks=(note, *data.remarks, *notes),
        )

    def _counts_of_kept_lines(self) -> pl.DataFrame:
        """Which items there are, and their commonest names, depend on the lines that are kept."""
        counts, unmatched = pl.DataFrame(schema=NAME_COUNTS), []
        for lines, first, count in self.runs():
            part = lines.read_run(first, count)
            counts = added_counts(counts, part.items)
            unmatched.append(part.unmatched)
        self.refuse_unmatched(set.intersection(*unmatched) if unmatched else set())
        if counts.is_empty():
            raise InputError(f"{self.file.name} has no lines to use. Choose more lines.")
        return counts

    def refuse_unmatched(self, conditions: set[tuple[str, str]]) -> None:
        for column, value in sorted(conditions):
            present = self._collect(
                scan_parquet(self.file).select(pl.selectors.by_name(column)).unique()
            )
            raise no_line_with(value, column, _texts(present.to_series()).drop_nulls())

    def _collect(self, lines: pl.LazyFrame) -> pl.DataFrame:
        with refusing_bad_parquet(self.file):
            return lines.collect(engine="streaming")


def added_counts(one: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([one, other]).group_by("label", "name").sum()


def _texts(column: pl.Series) -> pl.Series:
    return tidy(column).cast(pl.String)
