"""The one reader. It loads Polars only for tables, so that SPMF files start sooner."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from gainset.formats.options import ReadOptions, given, refuse_unused
from gainset.formats.sources import File, open_file
from gainset.formats.spmf import read_spmf
from gainset.model.amounts import counted
from gainset.model.catalog import Catalog
from gainset.model.errors import InputError
from gainset.model.transactions import Transactions

if TYPE_CHECKING:
    from gainset.formats.grids import Grid


class Deferred(ABC):
    """What `gainset.scan` gives."""

    @abstractmethod
    def read(self) -> Transactions: ...


def read(source: Any, **options: Unpack[ReadOptions]) -> Transactions:
    """Read transactions.

    `source` is a path (CSV, Excel, Parquet, SPMF or one basket a line; "-" is standard input), a
    DataFrame of order lines or of one-hot columns, a list of baskets or of `{item: value}`, or a
    sparse matrix. Columns are guessed where one reading is clear; `summary` tells which.
    """
    chosen = given(options)
    if chosen.get("returns") == "keep":
        del chosen["returns"]
    if isinstance(source, str | os.PathLike):
        file = open_file(source, chosen.get("input_format"), chosen.get("encoding"))
        data, paths = _from_file(file, own_options(chosen)), file.paths
    else:
        data = _from_object(source, own_options(chosen))
        paths = data.paths
    data = with_profits(data, chosen)
    catalog, notes = with_names(data.catalog, chosen)
    return replace(
        data, catalog=catalog, notes=data.notes + notes, paths=(*paths, *side_paths(chosen))
    )


def as_transactions(data: Any) -> Transactions:
    if isinstance(data, Transactions):
        return data.part_of.whole() if data.part_of else data
    return data.read() if isinstance(data, Deferred) else read(data)


def _from_file(file: File, options: dict[str, Any]) -> Transactions:
    if file.format == "spmf":
        refuse_unused(options, ("since", "until"), "an SPMF file")
        return _within_period(read_spmf(file.content, file.name), options)

    from gainset.formats.baskets import read_basket_lines
    from gainset.formats.tabular import grid_of_file

    if file.format == "baskets" or (file.format is None and _holds_baskets(file, options)):
        refuse_unused(options, (), "a file of baskets")
        return read_basket_lines(file)
    return _from_grid(grid_of_file(file, options), options)


def _holds_baskets(file: File, options: dict[str, Any]) -> bool:
    """Text holds baskets if it has no header that we know, and its lines are of many lengths."""
    from gainset.formats.delimited import find_separator, first_rows
    from gainset.formats.roles import is_known_header

    if options.keys() - {"encoding", "names", "profits"}:
        return False
    separator = find_separator(file.content)
    rows = [
        cells
        for row in first_rows(file.content, separator or " ")
        if (cells := list(filter(None, row)))
    ]
    widths = [len(row) for row in rows]
    uneven = max(map(widths.count, widths), default=0) < 0.8 * len(widths)
    if any(len(row) > 1 and is_known_header(row) for row in rows[:20]):
        return uneven and not separator  # Sentences may hold any word.
    return rows[:1] != [["items"]] and (uneven or not separator)


def _from_grid(grid: "Grid", options: dict[str, Any]) -> Transactions:
    from gainset.formats.baskets import read_basket_column
    from gainset.formats.order_lines import Lines, transactions_of
    from gainset.formats.roles import Roles

    roles = Roles(grid, options)
    if "items" not in roles:
        return transactions_of(Lines(grid, roles, options))
    usable = ("label", "time", "where", "since", "until", "date_order", "sheet")
    refuse_unused(options, usable, "a table with a basket in each row")
    return read_basket_column(grid, roles, options)


def _from_object(source: Any, options: dict[str, Any]) -> Transactions:
    from gainset.formats.baskets import as_one_hot, from_lists, from_matrix
    from gainset.formats.tabular import grid_of_frame

    if isinstance(source, Transactions | Deferred):
        refuse_unused(options, ("since", "until"), "data that is already read")
        return _within_period(as_transactions(source), options)
    if grid := grid_of_frame(source):
        one_hot = None if options.keys() - {"names", "profits"} else as_one_hot(grid)
        return _from_grid(grid, options) if one_hot is None else one_hot
    refuse_unused(options, (), "baskets")
    if hasattr(source, "tocsr") or (
        isinstance(source, np.ndarray) and source.ndim == 2 and source.dtype.kind in "biuf"
    ):
        return from_matrix(source)
    if isinstance(source, Iterable) and not isinstance(source, bytes | dict):
        return from_lists(source)
    raise InputError(
        f"Cannot read a {type(source).__name__}. "
        "Give a path, a DataFrame, a list of baskets or a matrix."
    )


def _within_period(data: Transactions, options: dict[str, Any]) -> Transactions:
    if not options.keys() & {"since", "until"}:
        return data
    from gainset.formats.dates import in_period

    rows = np.flatnonzero(in_period(data.require_times("--since and --until"), options))
    if not len(rows):
        raise InputError(
            f"{data.source} has no transactions in the period. Widen --since and --until."
        )
    note = f"Left out: {counted(len(data) - len(rows), 'transaction')} outside the period."
    return replace(data.take(rows), notes=(*data.notes, note))


def with_profits(data: Transactions, options: Mapping[str, Any]) -> Transactions:
    if "profits" not in options:
        return data
    from gainset.formats.lookups import unit_profits

    profits = unit_profits(data.catalog, options["profits"], options.get("decimal"))
    values = data.amounts(data.values).times(profits[data.items])
    rounding = ", with rounding" * values.rounded
    note = f"Those amounts are quantities, and were multiplied by the unit profits{rounding}."
    return replace(
        data,
        values=values.units,
        scale=values.scale,
        rounded=data.rounded or values.rounded,
        outcomes=None,
        holds_costs=False,
        notes=(*data.notes, note),
    )


def with_names(catalog: Catalog, options: Mapping[str, Any]) -> tuple[Catalog, tuple[str, ...]]:
    """And a note on them."""
    if "names" not in options:
        return catalog, ()
    from gainset.formats.lookups import named_from

    catalog, note = named_from(catalog, options["names"], options.get("name"))
    return catalog, (note,)


def own_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Without `name` if that is a column of the table of names."""
    return {key: value for key, value in options.items() if key != "name" or "names" not in options}


def side_paths(options: Mapping[str, Any]) -> list[Path]:
    tables = (options.get(key) for key in ("profits", "names"))
    return [Path(table) for table in tables if isinstance(table, str | os.PathLike)]
