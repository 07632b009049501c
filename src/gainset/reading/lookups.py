"""Side tables by item: names, and unit profits."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from gainset.model.amounts import Amounts, to_amounts
from gainset.model.catalog import Catalog
from gainset.model.errors import InputError
from gainset.model.messages import Option, counted
from gainset.reading.layouts.roles import headers_like
from gainset.reading.layouts.spmf import read_names
from gainset.reading.sources import open_file
from gainset.reading.tables.cells import is_numeric, labels_of, numbers_of, tidy
from gainset.reading.tables.delimited import read_delimited
from gainset.reading.tables.grids import Grid, looks_like_data
from gainset.reading.tables.opening import grid_of_file, grid_of_frame


def _open(table: Any, option: Option) -> Grid:
    if isinstance(table, str | os.PathLike):
        file = open_file(table)
        if file.format == "spmf":
            table = read_names(file.content)
        else:
            grid = grid_of_file(file, {})
            headerless = grid.separator and looks_like_data(grid.headers)
            return read_delimited(file, has_header=False) if headerless else grid
    if isinstance(table, Mapping):
        columns = {"item": list(map(str, table)), "value": list(map(str, table.values()))}
        table = pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
    if (frame := grid_of_frame(table)) is None:
        raise InputError(
            option, f" must be a path, a DataFrame or a dict, not {type(table).__name__}."
        )
    return frame


def _key_and_value(grid: Grid, option: Option, candidates: list[str], remedy: str) -> pl.DataFrame:
    key = (headers_like("code", grid.headers) or grid.headers)[0]
    others = [header for header in grid.headers if header != key]
    candidates = others if len(others) == 1 else [header for header in candidates if header != key]
    if len(candidates) != 1:
        raise InputError(
            option,
            f": it is not clear which column of {grid.source} to use, among "
            f"{grid.listing()}. {remedy}",
        )
    return grid.load([key, candidates[0]], None)[[key, candidates[0]]]


def named_from(catalog: Catalog, table: Any, column: Any) -> tuple[Catalog, str]:
    grid = _open(table, Option("names"))
    candidates = headers_like("name", grid.headers) or [
        h for h in grid.headers if h.lower() == "name"
    ]
    candidates = candidates if column is None else [grid.find(column, "name")]
    keys, names = _key_and_value(
        grid, Option("names"), candidates, "Choose it with --name."
    ).get_columns()
    pairs = pl.DataFrame(
        {"key": tidy(keys).cast(pl.String), "name": tidy(names).cast(pl.String)}
    ).drop_nulls()
    by_label = dict(pairs.reverse().iter_rows())
    unnamed = sum(label not in by_label for label in catalog.texts)
    if unnamed == len(catalog):
        raise InputError(
            f"--names: the column {keys.name!r} of {grid.source} holds none of the items. "
            "Put their codes first."
        )
    return catalog.named(
        by_label
    ), f"Names: from {grid.source}; {counted(unnamed, 'item')} without one."


def unit_profits(catalog: Catalog, table: Any, decimal: str | None) -> Amounts:
    """The profit of one unit of each item."""
    grid = _open(table, Option("profits"))
    candidates = headers_like("price", grid.headers) + headers_like("utility", grid.headers)
    candidates = candidates or [
        header for header in grid.headers if is_numeric(grid.sample[header])
    ]
    keys, cells = _key_and_value(
        grid, Option("profits"), candidates, "Keep two: the item and its profit."
    ).get_columns()
    ((profits, blank),) = numbers_of([cells], grid, decimal)
    labels = labels_of(keys, grid)
    items = labels.spread(
        np.array([catalog.number_of(label) for label in labels.distinct], np.int64), -1
    )
    rows = np.flatnonzero((items >= 0) & ~blank)
    row_of_item = np.full(len(catalog), -1)
    row_of_item[items[rows]] = rows
    for row in rows[profits[rows] != profits[row_of_item[items[rows]]]]:
        raise grid.error(
            int(row), cells.name, f"{keys[int(row)]!r} has another profit further down. Keep one."
        )
    if len(lacking := catalog.texts[row_of_item < 0]):
        raise InputError(
            f"--profits: {grid.source} lacks {counted(len(lacking), 'item')}, such as "
            f"{lacking[0]!r}. Add a line for each."
        )
    return to_amounts(profits[row_of_item])
