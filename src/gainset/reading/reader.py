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
from gainset.model.keywords import PathLike, documented
from gainset.model.messages import Option, counted
from gainset.model.transactions import Deferred, Transactions
from gainset.reading.layouts.spmf import read_spmf
from gainset.reading.options import ColumnName, ReadOptions, given, refuse_unused
from gainset.reading.sources import File, open_file

if TYPE_CHECKING:
    from narwhals.typing import IntoFrame

    from gainset.reading.tables.grids import Grid


# The last two are any DataFrame that Narwhals knows, and baskets or a matrix.
Source = Union[PathLike, Transactions, Deferred, "IntoFrame", Iterable[Any]]


@documented(ReadOptions)
def read(
    source: Source,
    *,
    transaction: ColumnName = None,
    item: ColumnName = None,
    name: ColumnName = None,
    quantity: ColumnName = None,
    price: ColumnName = None,
    utility: ColumnName = None,
    count: bool = False,
    cost: ColumnName = None,
    time: ColumnName = None,
    customer: ColumnName = None,
    label: ColumnName = None,
    where: Mapping[str, Any] | Iterable[str] | None = None,
    since: str | date | int | None = None,
    until: str | date | int | None = None,
    returns: str | None = None,
    names: Any = None,
    profits: Any = None,
    input_format: str | None = None,
    encoding: str | None = None,
    no_header: bool = False,
    sheet: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
) -> Transactions:
    """Read transactions. `summary` tells which columns were used, and what was left out.

    Parameters:
        source: A path ("-" is standard input), a DataFrame, a list of baskets or of
            `{item: value}`, or a matrix with a column an item.

    Examples:
        >>> lines = pl.DataFrame({"bill": [1, 1], "sku": ["tea", "mug"], "worth": [4, 6]})
        >>> gainset.read(lines, transaction="bill", utility="worth").baskets()
        [{'tea': 4, 'mug': 6}]
    """
    chosen = given(locals())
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
        data,
        catalog=catalog,
        remarks=data.remarks + notes,
        paths=absolute([*paths, *side_paths(chosen)]),
    )


def as_transactions(data: Source) -> Transactions:
    if isinstance(data, Transactions):
        return data.whole.read() if data.whole else data
    return data.read() if isinstance(data, Deferred) else read(data)


def _from_file(file: File, options: dict[str, Any]) -> Transactions:
    if file.format == "spmf":
        refuse_unused(options, ("since", "until"), "an SPMF file")
        return _within_period(read_spmf(file.content, file.name), options)

    from gainset.reading.layouts.baskets import read_basket_lines
    from gainset.reading.tables.opening import grid_of_file

    if file.format == "baskets" or (file.format is None and _holds_baskets(file, options)):
        refuse_unused(options, (), "a file of baskets")
        return read_basket_lines(file)
    return _from_grid(grid_of_file(file, options), options)


def _holds_baskets(file: File, options: dict[str, Any]) -> bool:
    """Text holds baskets if it has no header that we know, and its lines are of many lengths."""
    from gainset.reading.layouts.roles import is_known_header
    from gainset.reading.tables.delimited import find_separator, first_rows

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
    from gainset.reading.layouts.baskets import read_basket_column
    from gainset.reading.layouts.order_lines import Lines, transactions_of
    from gainset.reading.layouts.roles import Roles

    roles = Roles(grid, options)
    if "items" not in roles:
        return transactions_of(Lines(grid, roles, options))
    usable = ("label", "time", "where", "since", "until", "date_order", "sheet")
    refuse_unused(options, usable, "a table with a basket in each row")
    return read_basket_column(grid, roles, options)


def _from_object(source: Any, options: dict[str, Any]) -> Transactions:
    from gainset.reading.layouts.baskets import as_one_hot, from_lists, from_matrix
    from gainset.reading.tables.opening import grid_of_frame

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

    catalog, note = named_from(catalog, options["names"], options.get("name"))
    return catalog, (note,)


def own_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Without `name` if that is a column of the table of names."""
    return {key: value for key, value in options.items() if key != "name" or "names" not in options}


def side_paths(options: Mapping[str, Any]) -> list[Path]:
    tables = (options.get(key) for key in ("profits", "names"))
    return [Path(table) for table in tables if isinstance(table, str | os.PathLike)]


def absolute(paths: Iterable[Path]) -> tuple[Path, ...]:
    return tuple(path.expanduser().absolute() for path in paths)
