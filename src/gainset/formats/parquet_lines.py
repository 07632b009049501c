"""Order lines in Parquet files, read in parts: by target, or a run of rows at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from gainset.formats.cells import tidy
from gainset.formats.grids import Grid
from gainset.formats.order_lines import NAME_COUNTS, Lines, commonest_names, transactions_of
from gainset.formats.reader import own_options, side_paths, with_names, with_profits
from gainset.formats.roles import Roles
from gainset.formats.sources import File
from gainset.formats.tabular import parquet_grid, refusing_bad_parquet, scan_parquet
from gainset.model.catalog import Catalog, Label
from gainset.model.transactions import Transactions


class Part(NamedTuple):
    """A run of lines. Its transactions may have further lines elsewhere."""

    data: Transactions
    items: pl.DataFrame  # How many lines have each label and name.
    left_out: Counter[str]
    unmatched: set[tuple[str, str]]  # The `where` conditions that no line met.


@dataclass(frozen=True, eq=False)
class ParquetLines:
    file: File
    options: dict[str, Any]

    def roles(self, grid: Grid | None = None) -> Roles:
        return Roles(grid or parquet_grid(self.file), own_options(self.options))

    def runs(self, most: int) -> Iterator[tuple["ParquetLines", int, int]]:
        """Runs of at most so many lines: the file, the first line, and how many."""
        for path in self.file.paths:
            one = replace(self.file, name=str(path), paths=(path.resolve(),))
            with refusing_bad_parquet(one):
                rows = scan_parquet(one).select(pl.len()).collect().item()
            for first in range(0, rows, most):
                yield replace(self, file=one), first, min(most, rows - first)

    def read_run(self, first: int, count: int) -> Part:
        grid = parquet_grid(self.file, lambda lines: lines.slice(first, count))
        return self._part(replace(grid, place=lambda row: f"row {first + row + 1}"))

    def _part(self, grid: Grid) -> Part:
        lines = Lines(grid, self.roles(grid), self.options, whole=False)
        data = with_profits(transactions_of(lines), self.options)
        unnamed = pl.DataFrame(
            {"label": data.catalog.texts.tolist(), "name": None, "len": 0}, NAME_COUNTS
        )
        return Part(data, pl.concat([unnamed, lines.name_counts]), lines.left_out, lines.unmatched)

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
        name = (
            pl.selectors.by_name(roles["name"]).as_expr()
            if "name" in roles
            else pl.lit(None, pl.String)
        )
        with refusing_bad_parquet(self.file):
            counts = (
                everything.select(spelt=item, name=name)
                .group_by("spelt", "name")
                .len()
                .collect(engine="streaming")
            )
            counts = counts.with_columns(
                label=tidy(counts["spelt"]).cast(pl.String),
                name=tidy(counts["name"]).cast(pl.String),
            ).drop_nulls("label")
            catalog, notes = self.catalog(counts)
            spellings = (
                counts.filter(label=label)
                for label in catalog.texts[catalog.find(target, "--target")]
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
            baskets = (
                everything.filter(item.is_in(rarest.implode()))
                .select(basket.unique())
                .collect(engine="streaming")
            )
        grid = parquet_grid(
            self.file, lambda lines: lines.filter(basket.is_in(baskets.to_series().implode()))
        )
        part = self._part(replace(grid, place=lambda _: "in a transaction with the target"))
        for column, value in sorted(part.unmatched):
            with refusing_bad_parquet(self.file):
                present = (
                    everything.select(pl.selectors.by_name(column))
                    .unique()
                    .collect(engine="streaming")
                )
            Lines.check_condition(
                column, value, tidy(present.to_series()).cast(pl.String).drop_nulls()
            )

        data = part.data
        numbers = np.array([catalog.number_of(label) for label in data.catalog.texts], np.int32)
        note = (
            f"Only the transactions with the target were read, from {counts['len'].sum():,} lines."
        )
        return replace(
            data,
            items=numbers[data.items],
            catalog=catalog,
            paths=(*self.file.paths, *side_paths(self.options)),
            notes=(note, *data.notes, *notes),
        )
