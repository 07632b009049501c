"""Tables with a column for each item: true or false, or a quantity."""

from functools import reduce
from typing import NamedTuple

import numpy as np
import polars as pl

from gainset.engine.rows.postings import Postings
from gainset.model.amounts import to_amounts
from gainset.model.arrays import Array, Mask, Positions, starts_from
from gainset.model.errors import InputError
from gainset.model.messages import Option, counted
from gainset.model.ragged import Ragged
from gainset.reading.cells.grids import Grid
from gainset.reading.cells.labels import Coded, blank_as_null
from gainset.reading.cells.marks import YES, flag_words, is_flag
from gainset.reading.cells.numbers import numbers_of
from gainset.reading.layouts.baskets import Baskets, item_columns_of
from gainset.reading.spec import ReadSpec


class _Holders(NamedTuple):
    """The rows that hold one item, with its amount in each."""

    rows: Positions
    amounts: Array | None = None  # None if the column says only yes or no.
    is_filled: Mask | None = None  # By row of the table. None if no cell is blank.


def baskets_in_matrix(grid: Grid, spec: ReadSpec) -> Baskets:
    columns = item_columns_of(grid, spec)
    if not columns:
        raise InputError(
            f"{grid.source} has no columns of true and false, or of quantities. Leave out ",
            Option("layout"),
            ".",
        )
    by_item, is_basket = _holders_of(columns, grid, spec)

    # Lists of rows by item become lists of items by row, just as postings are made the other way.
    lengths = np.array([len(holders.rows) for holders in by_item])
    rows = np.concatenate([holders.rows for holders in by_item], dtype=np.int32)
    items, entries = Postings.of(Ragged(starts_from(lengths), rows), len(is_basket))
    if spec.value.count or all(holders.amounts is None for holders in by_item):
        values = None
    else:
        values = to_amounts(np.concatenate(list(map(_amounts_of, by_item)))).take(entries)
    return Baskets(
        items=Coded(items.flat, pl.Series(columns)),
        starts=items.starts,
        values=values,
        is_basket=is_basket,
        columns=tuple(columns),
        description=f"each of {counted(len(columns), 'column')}",
    )


def _holders_of(columns: list[str], grid: Grid, spec: ReadSpec) -> tuple[list[_Holders], Mask]:
    """The holders of each column's item, and which rows are baskets even with no item."""
    if grid.flags:
        by_item = [_Holders(np.flatnonzero(grid.flags[column])) for column in columns]
        return by_item, np.ones(len(grid.flags[columns[0]]), bool)
    table = grid.frame(columns)
    by_item = [_holders_in(column, grid, spec) for column in table]
    # In a file of text, a row of blanks is an empty line. In a frame it is an empty basket.
    fills = [holders.is_filled for holders in by_item if holders.is_filled is not None]
    if not grid.separator or len(fills) < len(by_item):
        return by_item, np.ones(len(table), bool)
    return by_item, reduce(np.logical_or, fills)


def _amounts_of(holders: _Holders) -> Array:
    return np.ones(len(holders.rows), np.int8) if holders.amounts is None else holders.amounts


def _holders_in(column: pl.Series, grid: Grid, spec: ReadSpec) -> _Holders:
    if column.dtype == pl.String and is_flag(column.unique()):
        column = flag_words(column).is_in(YES).set(blank_as_null(column).is_null(), None)
    if column.dtype == pl.Boolean:
        rows = column.arg_true().to_numpy()
        is_filled = column.is_not_null().to_numpy() if column.has_nulls() else None
        return _Holders(rows, is_filled=is_filled)
    (numbers,) = numbers_of([column], grid, spec.decimal)
    rows = np.flatnonzero(numbers.values)
    units = numbers.values[rows]
    return _Holders(rows, units / 10**numbers.scale if numbers.scale else units, ~numbers.blank)
