"""Order lines in Parquet files, read in parts: by target, or a run of rows at a time."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import NamedTuple

import polars as pl

from gainset.model.amounts import Amounts
from gainset.model.catalog import Catalog
from gainset.model.errors import InputError
from gainset.model.keywords import Label
from gainset.model.messages import Option, Text
from gainset.model.transactions import Deferred, Transactions
from gainset.reading.cells.dates import start_of_period, times_of
from gainset.reading.cells.grids import Grid
from gainset.reading.cells.labels import label_texts, spellings_of
from gainset.reading.choosing import Filters, choose
from gainset.reading.finishing.assortment import NAME_COUNTS, Assortment
from gainset.reading.finishing.lookups import named_from, unit_profits
from gainset.reading.finishing.summary import Tally
from gainset.reading.finishing.transactions import transactions_of
from gainset.reading.inference.checking import infer_lines
from gainset.reading.inference.layout import infer_layout
from gainset.reading.kept import Reading
from gainset.reading.layouts.lines import read_lines
from gainset.reading.layouts.records import unpacker_of
from gainset.reading.opening import parquet_of
from gainset.reading.options import ReadOptions
from gainset.reading.order_lines import OrderLines
from gainset.reading.reader import read_with
from gainset.reading.request import Request
from gainset.reading.sources.locating import Located
from gainset.reading.sources.parquet import Parquet, Stamp, stamp_of
from gainset.reading.spec import IN_MEMORY, ReadSpec, named
from gainset.reading.tables import checked_against

RUN_LINES = 1_000_000


@dataclass(frozen=True)
class Part:
    """How any part of the lines is typed and chosen. It is small, as it travels to workers."""

    parquet: Parquet
    spec: ReadSpec
    filters: Filters
    notes: tuple[Text, ...]

    def lines(
        self, narrowed: Callable[[pl.LazyFrame], pl.LazyFrame], place: Callable[[int], str]
    ) -> OrderLines:
        grid = self.parquet.grid(narrowed, place=place)
        lines = choose(read_lines(grid, self.spec), self.filters).with_notes(*self.notes)
        grid.release()
        return lines


class Run(NamedTuple):
    """Some rows of one file. Its orders may have further lines elsewhere."""

    part: Part
    first: int
    length: int

    def lines(self) -> OrderLines:
        return self.part.lines(
            lambda rows: rows.slice(self.first, self.length),
            lambda row: f"row {self.first + row + 1}",
        )


@dataclass(frozen=True, eq=False)
class ParquetLines:
    part: Part
    request: Request
    located: Located

    @classmethod
    def of(cls, located: Located, options: ReadOptions) -> "ParquetLines | None":
        """None if a line's meaning depends on the others, as that of "1.250" or "01/02/24" does."""
        request = Request.of(options).with_paths(located.paths)
        parquet = parquet_of(located)
        if request.spec.sheet or any(kind.is_nested() for kind in parquet.schema.values()):
            return None
        grid = parquet.grid(stream=parquet.lazy)
        if unpacker_of(grid):
            return None
        notes: tuple[Text, ...] = ()
        if options.settings:
            spec = checked_against(request.spec, grid, options)
        else:
            spec = infer_layout(grid, request.options, request.spec)
            if spec.layout == "lines":
                spec, notes = infer_lines(grid, request.options, spec, request.products)
        saved = Filters.of(spec.where, grid, request.products, spec)
        given = Filters.of(options.where, grid, request.products, spec)
        since = options.since
        if options.last is not None:
            if spec.time is None or not _are_typed([spec.time], parquet):
                return None
            distinct = parquet.collect(parquet.lazy().select(_column(spec.time).unique()))
            times = times_of(distinct.to_series(), grid, spec.date_order)
            since = start_of_period(times, since, options.until, options.last)
        filters = Filters(
            on_lines=saved.on_lines + given.on_lines,
            formats=given.formats,
            since=since,
            until=options.until,
        )
        if saved.on_products or given.on_products or not _splits(spec, filters, parquet):
            return None
        notes += tuple(_notes_on_absent_values(filters, parquet, grid))
        return cls(Part(parquet, spec, filters, notes), request, located)

    @property
    def spec(self) -> ReadSpec:
        return self.part.spec

    @property
    def source(self) -> str:
        return self.part.parquet.name

    def runs(self) -> Iterator[Run]:
        for file in self.part.parquet.files:
            parquet = self.part.parquet.only(file)
            row_count = parquet.collect(parquet.lazy().select(pl.len())).item()
            for first in range(0, max(row_count, 1), RUN_LINES):
                length = min(RUN_LINES, row_count - first)
                yield Run(replace(self.part, parquet=parquet), first, length)

    def named(self, catalog: Catalog) -> tuple[Catalog, tuple[str, ...]]:
        """The catalog with the names of the side table, and notes about them."""
        if self.request.products is None:
            return catalog, ()
        return named_from(catalog, self.request.products, self.spec)

    def profits(self, catalog: Catalog) -> Amounts | None:
        if self.request.profits is None:
            return None
        return unit_profits(catalog, self.request.profits, self.spec.decimal)

    def holding(self, target: Sequence[Label]) -> Transactions:
        """The transactions with the rarest of these items, under the catalog of all the data."""
        counts = self._count_items()
        assortment = self._assortment(counts)
        catalog, _ = self.named(assortment.catalog())
        labels = catalog.texts[catalog.find(target, Option("target"))]
        rarest = min((counts.filter(label=label) for label in labels), key=_line_count)

        order = self._order_ids()
        is_rarest = _column(self.spec.item).is_in(rarest["spelling"].unique().implode())
        parquet = self.part.parquet
        orders = parquet.collect(parquet.lazy().filter(is_rarest).select(order.unique()))
        lines = self.part.lines(
            lambda rows: rows.filter(order.is_in(orders.to_series().implode())),
            lambda row: "in a transaction with the target",
        )
        data = transactions_of(lines, self.spec, assortment)
        request = self.request
        data = Reading(self.spec, data, (), request.products, request.profits).with_side_tables(
            data
        )
        only = (
            f"Only the transactions with the target were read, from {_line_count(counts):,} lines."
        )
        return replace(data, paths=request.paths, remarks=(only, *data.remarks))

    def whole(self) -> "Unchanged":
        """The way to all of the data, from wherever the program has moved to since."""
        options = self.request.options
        side_tables = {
            option: path
            for option in ("names", "profits")
            if (path := getattr(self.spec, option)) not in (None, IN_MEMORY)
        }
        options = replace(options, name=options.name or self.spec.name_in_names, **side_tables)
        if options.settings:
            options = replace(options, settings=Path(options.settings).expanduser().absolute())
        stamps = {path: stamp_of(path) for path in self.request.paths}
        return Unchanged(self.located.absolute_sources, options, stamps)

    def _count_items(self) -> pl.DataFrame:
        """How many lines, and lines with a value, have each spelling of an item and its name."""
        spec, parquet = self.spec, self.part.parquet
        name, has_value = pl.lit(None), pl.lit(True)
        if spec.name:
            name = _column(spec.name[0])
            for factor in spec.value.factors:
                has_value &= _column(factor) != 0
        lines = parquet.lazy().select(spelling=_column(spec.item), name=name, valued=has_value)
        counts = parquet.collect(
            lines.group_by("spelling", "name").agg(lines=pl.len(), valued=pl.sum("valued"))
        )
        return counts.with_columns(
            label=label_texts(counts["spelling"]), name=label_texts(counts["name"])
        )

    def _assortment(self, counts: pl.DataFrame) -> Assortment:
        """Where lines may be left out, only reading them all shows which items remain."""
        spec, filters = self.spec, self.part.filters
        may_leave_out = spec.status or spec.cancelled or spec.returns == "drop"
        if may_leave_out or filters.conditions or filters.has_period:
            surveys = [survey(run.lines()) for run in self.runs()]
            tally, assortment = combined(surveys)
            tally.check(spec, self.source)
            return assortment
        counts = counts.drop_nulls("label")
        names = counts.drop_nulls("name").select(NAME_COUNTS.names()).cast(NAME_COUNTS)
        return Assortment(counts["label"].unique(), names if spec.name else None)

    def _order_ids(self) -> pl.Expr:
        """Ids that differ only in padding are one. Taking too many lines does no harm."""
        key = self.spec.transaction[0]
        if self.part.parquet.schema[key] not in (pl.String, pl.Categorical):
            return _column(key)
        bare = _column(key).cast(pl.String).str.strip_chars().str.strip_chars_start("'")
        return bare.str.normalize("NFC").str.replace_all("\u00a0", " ")


@dataclass(frozen=True)
class Unchanged(Deferred):
    """The files that a part was read from, for as long as they stay the same."""

    sources: tuple[Path, ...]
    options: ReadOptions
    stamps: dict[Path, Stamp]

    def read(self) -> Transactions:
        for path, stamp in self.stamps.items():
            if stamp_of(path) != stamp:
                raise InputError(f"{path} has changed since this result was found. Ask again.")
        return read_with(self.sources, self.options)


class Survey(NamedTuple):
    """What must be known of all lines, though no process holds them all."""

    tally: Tally
    assortment: Assortment


def survey(lines: OrderLines) -> Survey:
    return Survey(Tally.of(lines), Assortment.of(lines))


def combined(surveys: Sequence[Survey]) -> Survey:
    return Survey(
        reduce(operator.add, (part.tally for part in surveys)),
        reduce(operator.add, (part.assortment for part in surveys)),
    )


def _splits(spec: ReadSpec, filters: Filters, parquet: Parquet) -> bool:
    """Whether each line can be read without the others."""
    has_columns_of_orders = spec.first_line_only or spec.order_refund or spec.cost
    needs_whole_orders = has_columns_of_orders or spec.returns == "net"
    needs_all_items = spec.level or spec.name_if_no_code or len(spec.name) > 1
    if spec.layout != "lines" or needs_whole_orders or needs_all_items:
        return False
    worth = spec.value
    compared = [c.column for c in filters.on_lines if c.is_comparison]
    period = spec.time if filters.has_period else None
    parsed = named(
        *worth.factors, worth.quantity, worth.discount, spec.transaction_day, period, *compared
    )
    return _are_typed(parsed, parquet)


def _are_typed(columns: Sequence[str], parquet: Parquet) -> bool:
    """Whether the columns hold true numbers or dates, and no text."""
    kinds = [parquet.schema[column] for column in columns]
    return all(kind.is_numeric() or kind.is_temporal() for kind in kinds)


def _notes_on_absent_values(filters: Filters, parquet: Parquet, grid: Grid) -> Iterator[str]:
    for condition in filters.on_lines:
        if not condition.is_comparison:
            values = parquet.collect(parquet.lazy().select(_column(condition.column).unique()))
            cells = spellings_of(values.to_series(), grid)
            yield from condition.check_values(cells, grid, filters.formats)


def _column(header: str | None) -> pl.Expr:
    """By its very name, which Polars would otherwise take for a pattern if it looks like one."""
    return pl.selectors.by_name(header or "").as_expr()


def _line_count(counts: pl.DataFrame) -> int:
    return int(counts["lines"].sum())
