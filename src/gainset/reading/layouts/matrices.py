"""Tables with a column for each item: true or false, or a quantity."""

from typing import NamedTuple

import numpy as np
import polars as pl

from gainset.engine.rows.postings import Postings
from gainset.model.amounts import Amounts, to_amounts
from gainset.model.arrays import Array, Mask, Positions, starts_from
from gainset.model.errors import InputError
from gainset.model.messages import Option, counted
from gainset.model.ragged import Ragged
from gainset.reading.cells.grids import Grid
from gainset.reading.cells.labels import Coded
from gainset.reading.cells.marks import YES, flag_words, is_flag
from gainset.reading.cells.numbers import numbers_of
from gainset.reading.layouts.baskets import Baskets, item_columns_of
from gainset.reading.spec import ReadSpec


class _Holders(NamedTuple):
    """The rows that hold one item, with its amount in each; and the rows that are not blank."""

    rows: Positions
    amounts: Array
    is_filled: Mask | bool


def baskets_in_matrix(grid: Grid, spec: ReadSpec) -> Baskets:
    columns = item_columns_of(grid, spec)
    if not columns:
        raise InputError(
            f"{grid.source} has no columns of true and false, or of quantities. Leave out ",
            Option("layout"),
            ".",
        )
    table = grid.frame(columns)
    # In a file of text, a row of blanks is an empty line. In a frame it is an empty basket.
    is_basket = np.full(len(table), not grid.separator)
    by_item = [_holders_in(column, grid, spec) for column in table]
    for holders in by_item:
        is_basket |= holders.is_filled

    # Lists of rows by item become lists of items by row, just as postings are made the other way.
    lengths = np.array([len(holders.rows) for holders in by_item])
    rows = np.concatenate([holders.rows for holders in by_item], dtype=np.int32)
    items, entries = Postings.of(Ragged(starts_from(lengths), rows), len(table))
    if spec.value.count or set(table.dtypes) == {pl.Boolean}:
        values = Amounts(np.ones(len(rows), np.int64))
    else:
        values = to_amounts(np.concatenate([holders.amounts for holders in by_item])).take(entries)
    return Baskets(
        items=Coded(items.flat, pl.Series(columns)),
        rows=items.entry_rows(),
        values=values,
        is_basket=is_basket,
        columns=tuple(columns),
        description=f"each of {counted(len(columns), 'column')}",
    )


def _holders_in(column: pl.Series, grid: Grid, spec: ReadSpec) -> _Holders:
    if column.dtype == pl.String and is_flag(column.unique()):
        column = flag_words(column).is_in(YES).set(column.is_null(), None)
    if column.dtype == pl.Boolean:
        rows = column.arg_true().to_numpy()
        is_filled = column.is_not_null().to_numpy() if column.has_nulls() else True
        return _Holders(rows, np.ones(len(rows), np.int8), is_filled)
    (numbers,) = numbers_of([column], grid, spec.decimal)
    rows = np.flatnonzero(numbers.values)
    units = numbers.values[rows]
    return _Holders(rows, units / 10**numbers.scale if numbers.scale else units, ~numbers.blank)
