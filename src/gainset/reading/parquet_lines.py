"""Order lines in Parquet files, read in parts: by target, or a run of rows at a time."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl

from gainset.model.catalog import Catalog
from gainset.model.keywords import Label
from gainset.model.messages import Option, Text
from gainset.model.query import as_labels
from gainset.model.transactions import Transactions
from gainset.reading.guessing.checking import roles_of_lines
from gainset.reading.guessing.items import Item
from gainset.reading.guessing.keys import Key
from gainset.reading.guessing.roles import Roles
from gainset.reading.layouts.lines import Lines, no_lines, refuse_mixed_currencies
from gainset.reading.layouts.names import commonest_names
from gainset.reading.layouts.order_lines import NAME_COUNTS, transactions_of
from gainset.reading.layouts.recognition import layout_of
from gainset.reading.opening import parquet_of
from gainset.reading.reader import absolute, own_options, side_paths, with_names, with_profits
from gainset.reading.sources.locating import Located
from gainset.reading.sources.parquet import Parquet
from gainset.reading.tables.cells import label_texts
from gainset.reading.tables.conditions import Condition
from gainset.reading.tables.grids import Grid

RUN_LINES = 1_000_000


class Survey(NamedTuple):
    """What must be known of all lines, though no process holds them all."""

    names: pl.DataFrame  # How many kept lines have each label and name.
    absent: frozenset[str]
    left_out: Counter[str]
    unmet: set[tuple[Condition, str]]
    currencies: set[str]

    def combined(self, other: "Survey") -> "Survey":
        return Survey(
            pl.concat([self.names, other.names]).group_by("label", "name").sum(),
            self.absent | other.absent,
            self.left_out + other.left_out,
            self.unmet & other.unmet,
            self.currencies | other.currencies,
        )


@dataclass(frozen=True, eq=False)
class ParquetLines:
    parquet: Parquet
    roles: Roles
    options: dict[str, Any]

    @classmethod
    def of(cls, located: Located, options: dict[str, Any]) -> "ParquetLines | None":
        """None if a line's meaning depends on the others, as that of "1.250" or "01/02/24" does."""
        joins_products = {"names", "where"} <= options.keys() or len(
            as_labels(options.get("name"))
        ) > 1
        if (
            options.get("returns") == "net"
            or options.keys() & {"sheet", "cost", "level"}
            or joins_products
        ):
            return None
        tables = {
            key: options[key]
            for key in ("profits", "names")
            if isinstance(options.get(key), str | os.PathLike)
        }
        options = options | {
            key: Path(path).expanduser().absolute() for key, path in tables.items()
        }
        parquet = parquet_of(located)
        grid = parquet.grid(stream=parquet.lazy)
        layout, columns = layout_of(grid, own_options(options))
        if layout != "lines" or any(kind.is_nested() for kind in parquet.schema.values()):
            return None
        roles = roles_of_lines(grid, own_options(options), *columns)
        worth, key, item = roles.worth, cast(Key, roles.key), cast(Item, roles.item)
        typed = [*worth.factors, worth.quantity, worth.discount, key.day]
        typed += [
            condition.column for condition in roles.conditions if condition.sign not in ("=", "!=")
        ]
        if options.keys() & {"since", "until"}:
            typed.append(roles.time)
        kinds = [parquet.schema[column] for column in typed if column]
        is_typed = all(kind.is_numeric() or kind.is_temporal() for kind in kinds)
        return (
            cls(parquet, roles, options)
            if is_typed and not (item.name_stands_in or roles.first_line_only)
            else None
        )

    @property
    def paths(self) -> tuple[Path, ...]:
        files = [file for file in self.parquet.files if isinstance(file, Path)]
        return absolute([*files, *side_paths(self.options)])

    def runs(self) -> Iterator[tuple["ParquetLines", int, int]]:
        """Each run of lines as its file, its first line, and how many it has."""
        for file in self.parquet.files:
            one = self.parquet.only(file)
            rows = one.collect(one.lazy().select(pl.len())).item()
            for first in range(0, rows, RUN_LINES):
                yield replace(self, parquet=one), first, min(RUN_LINES, rows - first)

    def read_run(self, first: int, count: int) -> tuple[Transactions, Survey]:
        """Its transactions may have further lines elsewhere."""
        return self._read(
            self.parquet.grid(
                lambda lines: lines.slice(first, count), place=lambda row: f"row {first + row + 1}"
            )
        )

    def _read(self, grid: Grid) -> tuple[Transactions, Survey]:
        lines = Lines(grid, self.roles, self.options, whole=False)
        data, names = transactions_of(lines)
        unnamed = pl.DataFrame(
            {"label": data.catalog.texts.tolist(), "name": None, "len": 0}, NAME_COUNTS
        )
        survey = Survey(
            pl.concat([unnamed, names]),
            data.catalog.absent,
            lines.left_out,
            lines.unmet,
            set(lines.currencies),
        )
        return with_profits(data, self.options), survey

    def catalog(self, survey: Survey | None) -> tuple[Catalog, list[Text]]:
        """From the survey of all parts; and notes on it."""
        notes: list[Text] = []
        for condition, value in sorted(survey.unmet if survey else (), key=str):
            column = self.parquet.lazy().select(pl.selectors.by_name(condition.column)).unique()
            notes.append(
                condition.unmet(
                    value, label_texts(self.parquet.collect(column).to_series()).drop_nulls()
                )
            )
        if survey is None or survey.names.is_empty():
            raise no_lines(self.parquet.name, survey.left_out if survey else Counter())
        refuse_mixed_currencies(
            self.parquet.name, self.roles.currency or "", sorted(survey.currencies)
        )
        catalog = replace(
            Catalog.of(survey.names["label"].unique().to_list())[0], absent=survey.absent
        )
        if cast(Item, self.roles.item).name:
            catalog = catalog.named(commonest_names(survey.names))
        catalog, on_names = with_names(catalog, self.options)
        return catalog, [*notes, *on_names]

    def holding(self, target: Sequence[Label]) -> Transactions:
        """The transactions with the rarest of these items, under the catalog of all the data."""
        roles, everything = self.roles, self.parquet.lazy()
        key, (item_column, name_column, _) = cast(Key, roles.key).columns[0], cast(Item, roles.item)
        order, item = (pl.selectors.by_name(column).as_expr() for column in (key, item_column))
        name = pl.selectors.by_name(name_column).as_expr() if name_column else pl.lit(None)
        counts = self.parquet.collect(
            everything.select(spelt=item, name=name).group_by(pl.all()).len()
        )
        counts = counts.with_columns(
            label=label_texts(counts["spelt"]), name=label_texts(counts["name"])
        )
        # Which items there are, and their commonest names, depend on the lines that are kept.
        if roles.conditions or roles.marks or self.options.keys() & {"since", "until", "returns"}:
            surveys = (lines.read_run(first, count)[1] for lines, first, count in self.runs())
            survey = reduce(Survey.combined, surveys)
        else:
            survey = Survey(counts.drop_nulls("label"), frozenset(), Counter(), set(), set())
        catalog, notes = self.catalog(survey)
        labels = catalog.texts[catalog.find(target, Option("target"))]
        spellings = (counts.filter(label=label) for label in labels)
        rarest = min(spellings, key=lambda spelling: spelling["len"].sum())["spelt"].unique()

        # Ids that differ only in padding are one. Taking too many lines does no harm.
        if self.parquet.schema[key] in (pl.String, pl.Categorical):
            order = (
                order.cast(pl.String)
                .str.strip_chars()
                .str.strip_chars_start("'")
                .str.normalize("NFC")
                .str.replace_all("\u00a0", " ")
            )
        orders = self.parquet.collect(
            everything.filter(item.is_in(rarest.implode())).select(order.unique())
        )
        grid = self.parquet.grid(
            lambda lines: lines.filter(order.is_in(orders.to_series().implode())),
            place=lambda _: "in a transaction with the target",
        )
        data, _ = self._read(grid)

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
