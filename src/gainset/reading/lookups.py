"""Side tables by item: names, and unit profits."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from gainset.model.amounts import Amounts
from gainset.model.catalog import Catalog, Level
from gainset.model.errors import InputError
from gainset.model.messages import Message, Option, Text, counted
from gainset.model.query import as_labels
from gainset.reading.guessing.headers import headers_like, key_of_products
from gainset.reading.layouts.spmf import names_in
from gainset.reading.opening import grid_of_files, parquet_of
from gainset.reading.sources.frames import grid_of_frame
from gainset.reading.sources.locating import locate
from gainset.reading.tables.cells import labels_of, tidy
from gainset.reading.tables.grids import Grid, looks_like_data
from gainset.reading.tables.numbers import is_numeric, numbers_of
from gainset.reading.tables.products import joined_names, level_of


def open_table(table: Any, option: Option) -> Grid:
    if isinstance(table, Grid):
        return table
    if isinstance(table, str | os.PathLike):
        located = locate([table])
        files = [] if located.is_parquet else located.files({})
        if files and all(file.format in ("spmf", "spmf-plain") for file in files):
            table = names_in(files)
        else:
            grid = (
                grid_of_files(located.name, files, {}, only_tables=True)
                if files
                else parquet_of(located).grid()
            )
            if grid.separator and looks_like_data(grid.headers):
                return grid_of_files(located.name, files, {"no_header": True}, only_tables=True)
            return grid
    if isinstance(table, Mapping):
        columns = {"item": list(map(str, table)), "value": list(map(str, table.values()))}
        table = pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
    if (frame := grid_of_frame(table)) is None:
        raise InputError(
            option, f" must be a path, a DataFrame or a dict, not {type(table).__name__}."
        )
    return frame


def _key_and_value(grid: Grid, option: Option, candidates: list[str], remedy: Text) -> pl.DataFrame:
    key = key_of_products(grid.headers)
    others = [header for header in grid.headers if header != key]
    candidates = others if len(others) == 1 else [header for header in candidates if header != key]
    if len(candidates) != 1:
        raise InputError(
            option,
            f": it is not clear which column of {grid.source} to use, among {grid.listing()}. ",
            remedy,
        )
    return grid.load([key, candidates[0]], None)[[key, candidates[0]]]


def level_from(catalog: Catalog, table: Grid | None, column: str | int) -> Level:
    if table is None:
        raise InputError(
            Option("level"),
            f": there is no column {column!r}. Give a table of products with ",
            Option("names"),
            ".",
        )
    key, header = key_of_products(table.headers), table.find(column, "level")
    if header == key:
        return Level(header)
    items, labels = (labels_of(own, table) for own in table.frame([key, header]))
    return level_of(header, items, labels, catalog, table)


def named_from(catalog: Catalog, options: Mapping[str, Any]) -> tuple[Catalog, tuple[str, ...]]:
    """And a note. A table that is there for its other columns need not have names."""
    grid, columns = open_table(options["names"], Option("names")), as_labels(options.get("name"))
    candidates = headers_like("name", grid.headers) or [
        h for h in grid.headers if h.lower() == "name"
    ]
    if columns:
        key, headers = key_of_products(grid.headers), [grid.find(own, "name") for own in columns]
        frame = grid.frame([key, *headers])
        keys, names = frame[key], joined_names([frame[header] for header in headers])
    elif (
        len(candidates) != 1
        and options.keys() & {"level", "where"}
        and ("level" in options or len(grid.headers) > 2)
    ):
        return catalog, ()
    else:
        remedy = Message("Choose it with ", Option("name"), ".")
        keys, names = _key_and_value(grid, Option("names"), candidates, remedy)
    pairs = pl.DataFrame(
        {"key": tidy(keys).cast(pl.String), "name": tidy(names).cast(pl.String)}
    ).drop_nulls()
    by_label = dict(pairs.reverse().iter_rows())
    unnamed = sum(label not in by_label for label in catalog.texts)
    if unnamed == len(catalog):
        raise InputError(
            Option("names"),
            f": the column {keys.name!r} of {grid.source} holds none of the items. "
            "Put their codes first.",
        )
    absent = catalog.absent | {by_label[label] for label in catalog.absent if label in by_label}
    note = f"Names: from {grid.source}; {counted(unnamed, 'item')} without one."
    return replace(catalog.named(by_label), absent=absent), (note,)


def unit_profits(catalog: Catalog, table: Any, decimal: str | None) -> Amounts:
    """The profit of one unit of each item."""
    grid = open_table(table, Option("profits"))
    candidates = (
        headers_like("price", grid.headers)
        + headers_like("profit", grid.headers)
        + headers_like("total", grid.headers)
    )
    candidates = candidates or [
        header for header in grid.headers if is_numeric(grid.sample[header])
    ]
    keys, cells = _key_and_value(
        grid, Option("profits"), candidates, "Keep two: the item and its profit."
    ).get_columns()
    (numbers,) = numbers_of([cells], grid, decimal)
    profits, blank = numbers.values, numbers.blank
    labels = labels_of(keys, grid)
    items = labels.spread(
        np.array([catalog.number_of(label) for label in labels.distinct], np.int64), -1
    )
    rows = np.flatnonzero((items >= 0) & ~blank)
    row_of_item = np.full(len(catalog), -1)
    row_of_item[items[rows]] = rows
    if len(differing := rows[profits[rows] != profits[row_of_item[items[rows]]]]):
        row = differing[0]
        raise grid.error(
            int(row), cells.name, f"{keys[int(row)]!r} has another profit further down. Keep one."
        )
    if len(lacking := catalog.texts[row_of_item < 0]):
        raise InputError(
            Option("profits"),
            f": {grid.source} lacks {counted(len(lacking), 'item')}, such as "
            f"{lacking[0]!r}. Add a line for each.",
        )
    return numbers._replace(values=profits[row_of_item]).amounts(np.array(True))
