"""The one reader. It loads Polars only for tables, so that SPMF files start sooner."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

import numpy as np

from gainset.model.catalog import Catalog
from gainset.model.errors import InputError
from gainset.model.forking import require_polars_threads
from gainset.model.keywords import PathLike, documented
from gainset.model.messages import Option, Question, counted
from gainset.model.query import as_labels
from gainset.model.transactions import Deferred, Transactions
from gainset.reading.layouts.spmf import names_in, read_spmf_files
from gainset.reading.options import ColumnName, ReadOptions, given, refuse_unused
from gainset.reading.sources.locating import Located, locate, paths_in

if TYPE_CHECKING:
    from narwhals.typing import IntoFrame

    from gainset.reading.tables.grids import Grid


# The last two are any DataFrame that Narwhals knows, and baskets or a matrix.
Source = Union[PathLike, Transactions, Deferred, "IntoFrame", Iterable[Any]]


@documented(ReadOptions)
def read(
    source: Source,
    *,
    transaction: ColumnName | Iterable[str | int] = None,
    item: ColumnName = None,
    name: ColumnName | Iterable[str | int] = None,
    level: ColumnName | Iterable[str | int] = None,
    quantity: ColumnName = None,
    price: ColumnName = None,
    utility: ColumnName = None,
    discount: ColumnName = None,
    count: bool = False,
    cost: ColumnName = None,
    time: ColumnName = None,
    customer: ColumnName = None,
    label: ColumnName = None,
    where: Mapping[str, Any] | Iterable[str] | None = None,
    since: str | date | int | None = None,
    until: str | date | int | None = None,
    returns: str | None = None,
    keep_cancelled: bool = False,
    sql: str | None = None,
    names: Any = None,
    profits: Any = None,
    input_format: str | None = None,
    encoding: str | None = None,
    no_header: bool = False,
    sheet: str | Iterable[str] | None = None,
    layout: str | None = None,
    item_separator: str | None = None,
    discount_as: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
) -> Transactions:
    """Read transactions. `summary` tells which columns were used, and what was left out.

    Parameters:
        source: A path, a pattern or a list of paths ("-" is standard input); a DataFrame or a
            database cursor; a list of baskets or of `{item: value}`; or a matrix.

    Examples:
        >>> lines = pl.DataFrame({"bill": [1, 1], "sku": ["tea", "mug"], "worth": [4, 6]})
        >>> gainset.read(lines, transaction="bill", utility="worth").baskets()
        [{'tea': 4, 'mug': 6}]
    """
    chosen = given(locals())
    if chosen.get("returns") == "keep":
        del chosen["returns"]
    sides = side_paths(chosen)
    if "names" in chosen:
        from gainset.reading.lookups import open_table

        chosen["names"] = open_table(chosen["names"], Option("names"))
    if "sql" in chosen:
        data, paths = _from_database(source, own_options(chosen))
    elif sources := paths_in(source):
        located = locate(sources, chosen.get("input_format"))
        data, paths = _from_files(located, own_options(chosen)), located.paths
    else:
        data = _from_object(source, own_options(chosen))
        paths = data.paths
    data = with_profits(data, chosen)
    catalog, notes = with_names(data.catalog, chosen)
    data = replace(
        data, catalog=catalog, remarks=data.remarks + notes, paths=absolute([*paths, *sides])
    )
    if table := chosen.get("names"):
        data = replace(data, categories=(*data.categories, *table.headers[1:]))
    if "level" not in chosen:
        return data
    from gainset.reading.levels import at_levels
    from gainset.reading.lookups import level_from

    data.require_one_level(Question("read"))
    levels = [
        catalog.levels.get(str(column)) or level_from(catalog, chosen.get("names"), column)
        for column in as_labels(chosen["level"])
    ]
    return at_levels(data, levels)


def as_transactions(data: Source) -> Transactions:
    if isinstance(data, Transactions):
        return data.whole.read() if data.whole else data
    return data.read() if isinstance(data, Deferred) else read(data)


def _from_database(source: Any, options: dict[str, Any]) -> tuple[Transactions, tuple[Path, ...]]:
    from gainset.reading.sources.databases import database_file, grid_of_query

    require_polars_threads()
    if len(sources := paths_in(source)) != 1:
        raise InputError(Option("sql"), " reads one database: give its file or its address.")
    data = _from_grid(grid_of_query(sources[0], options["sql"]), options)
    return data, tuple(filter(None, [database_file(sources[0])]))


def _from_files(located: Located, options: dict[str, Any]) -> Transactions:
    files = [] if located.is_parquet and "sheet" not in options else located.files(options)
    if files and all(file.format == "spmf" for file in files):
        refuse_unused(options, ("since", "until"), "an SPMF file")
        return _within_period(read_spmf_files(files, located.name), options)

    require_polars_threads()
    from gainset.reading.opening import grid_of_files, parquet_of

    if not files:
        return _from_grid(parquet_of(located).grid(), options)
    if any(file.format == "spmf" for file in files):
        raise InputError(f"{located.name}: only some of these are SPMF files. Read them apart.")
    data = _from_grid(grid_of_files(located.name, files, options), options)
    names = names_in([file for file in files if file.format == "spmf-plain"])
    return replace(data, catalog=data.catalog.named(names)) if names else data


def _from_grid(grid: "Grid", options: dict[str, Any]) -> Transactions:
    from gainset.reading.layouts.recognition import transactions_in

    return transactions_in(grid, options)


def _from_object(source: Any, options: dict[str, Any]) -> Transactions:
    from gainset.reading.layouts.memory import from_lists, from_matrix
    from gainset.reading.sources.frames import grid_of_cursor, grid_of_frame

    if isinstance(source, Transactions | Deferred):
        refuse_unused(options, ("since", "until"), "data that is already read")
        return _within_period(as_transactions(source), options)
    require_polars_threads()
    if grid := grid_of_frame(source.to_frame() if hasattr(source, "to_frame") else source):
        return _from_grid(grid, options)
    if hasattr(source, "fetchall"):
        return _from_grid(grid_of_cursor(source), options)
    refuse_unused(options, (), "baskets")
    if hasattr(source, "tocsr") or (
        isinstance(source, np.ndarray) and source.ndim == 2 and source.dtype.kind in "biuf"
    ):
        return from_matrix(source)
    if isinstance(source, Iterable) and not isinstance(source, bytes | dict):
        return from_lists(source)
    raise InputError(
        f"Cannot read a {type(source).__name__}. Give a path, a DataFrame, a list of baskets or "
        f"a matrix."
    )


def _within_period(data: Transactions, options: dict[str, Any]) -> Transactions:
    if not options.keys() & {"since", "until"}:
        return data
    from gainset.reading.tables.dates import in_period

    rows = np.flatnonzero(in_period(data.require_times("a period"), options))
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


def with_profits(data: Transactions, options: Mapping[str, Any]) -> Transactions:
    if "profits" not in options:
        return data
    from gainset.reading.lookups import unit_profits

    profits = unit_profits(data.catalog, options["profits"], options.get("decimal"))
    values = data.amounts(data.values).times(profits.take(data.items.flat))
    rounding = ", with rounding" if values.rounded else ""
    note = f"Those amounts are quantities, and were multiplied by the unit profits{rounding}."
    return replace(
        data,
        values=values.units,
        scale=values.scale,
        rounded=data.rounded or values.rounded,
        outcomes=None,
        holds_costs=False,
        remarks=(*data.remarks, note),
    )


def with_names(catalog: Catalog, options: Mapping[str, Any]) -> tuple[Catalog, tuple[str, ...]]:
    """And a note on them."""
    if "names" not in options:
        return catalog, ()
    from gainset.reading.lookups import named_from

    return named_from(catalog, options)


def own_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Without `name` if that is a column of the table of names."""
    return {key: value for key, value in options.items() if key != "name" or "names" not in options}


def side_paths(options: Mapping[str, Any]) -> list[Path]:
    tables = (options.get(key) for key in ("profits", "names"))
    return [Path(table) for table in tables if isinstance(table, str | os.PathLike)]


def absolute(paths: Iterable[Path]) -> tuple[Path, ...]:
    return tuple(path.expanduser().absolute() for path in paths)
