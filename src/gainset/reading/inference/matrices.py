"""Whether a table has a column for each item, and which columns those are."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from gainset.reading.cells.grids import Grid
from gainset.reading.cells.headers import has_a_meaning, is_an_id, is_like
from gainset.reading.cells.marks import is_flag
from gainset.reading.cells.numbers import is_numeric, rough_numbers
from gainset.reading.inference.columns import column_in_key
from gainset.reading.layouts.baskets import are_numbers
from gainset.reading.options import ReadOptions

_FEWEST_GAPS = 1 / 3  # Of the cells of quantities. Few baskets hold most of the items.
_MOST_UNEXPLAINED_COLUMNS = 1 / 3  # For each column of an item.
_MOST_FULL_COLUMNS = 1 / 4  # Of the columns of quantities, the share with no gap at all.
_STEPS_BEYOND_CHANCE = 5  # A first column that rises so many times is an id.
_FEWEST_ROWS_TO_JUDGE = 8  # In fewer, an item may be in every basket by chance.


def matrix_columns(grid: Grid, options: ReadOptions) -> list[str]:
    """The items' columns, if it is a one-hot table or one of quantities; and else an empty list."""
    sample = grid.sample.drop(pl.selectors.by_name(_named_columns(grid, options)))
    flags = []
    quantities = []
    flawed = []  # Numbers with a stray word. Reading them names that cell, and no item is lost.
    for column in sample:
        if is_flag(column):
            flags.append(column)
        elif is_numeric(column) and not _is_about_the_row(column, grid):
            quantities.append(column)
        elif _has_stray_words(column) and not _is_about_the_row(column, grid):
            flawed.append(column.name)
    items = {column.name for column in flags + quantities}
    item_headers = [header for header in sample.columns if header in items or header in flawed]
    if options.layout == "matrix":
        return item_headers
    if _are_the_bulk(items, sample.columns) and _are_sparse(quantities, flag_count=len(flags)):
        return item_headers
    return []


def _has_stray_words(column: pl.Series) -> bool:
    """Whether it is text that is nearly all numbers, with zeros or blanks as quantities have."""
    if column.dtype != pl.String or not are_numbers(column):
        return False
    return column.has_nulls() or bool((rough_numbers(column) == 0).any())


def _named_columns(grid: Grid, options: ReadOptions) -> list[str]:
    """The columns to which the options give another role."""
    named = [column_in_key(grid, part) for part in options.transaction]
    column_by_role = {"time": options.time, "customer": options.customer, "label": options.label}
    for role, column in column_by_role.items():
        if column is not None:
            named.append(grid.find(column, role))
    return named


def _is_about_the_row(column: pl.Series, grid: Grid) -> bool:
    """Whether a column of numbers is the row's id or total, or the index that pandas writes."""
    numbers = rough_numbers(column)
    # Nearly every row has its time or its total. Jam may be a product, though it means an hour.
    is_sparse = np.mean(np.nan_to_num(numbers) == 0) >= _FEWEST_GAPS
    may_be_a_product = is_sparse and is_like(column.name, "clock", "calendar", "shop", "time")
    if (has_a_meaning(column.name) and not may_be_a_product) or is_an_id(column.name):
        return True
    steps = np.diff(numbers[~np.isnan(numbers)])
    is_rising = len(steps) > 1 and (steps > 0).all()
    if not is_rising:
        return False
    position = grid.headers.index(column.name) + 1
    is_unnamed = column.name == str(position)
    counts_rows = bool((steps == 1).all()) or len(steps) >= _STEPS_BEYOND_CHANCE
    return is_unnamed or (position == 1 and counts_rows)


def _are_the_bulk(items: set[str], headers: Sequence[str]) -> bool:
    """Whether few other columns are unexplained. The first may be an id, whatever its name."""
    is_lone_among_others = len(items) == 1 and len(headers) > 1
    if not items or is_lone_among_others:
        return False
    unexplained = [
        header for header in headers[1:] if header not in items and not has_a_meaning(header)
    ]
    return len(unexplained) <= _MOST_UNEXPLAINED_COLUMNS * len(items)


def _are_sparse(quantities: Sequence[pl.Series], flag_count: int) -> bool:
    """Whether the columns have enough zeros and blanks to be quantities, and not measurements.

    Beside at least as many columns of yes and no, one such gap in each is enough.
    """
    if not quantities:
        return True
    gaps = np.array([np.nan_to_num(rough_numbers(column)) == 0 for column in quantities])
    # Order lines have a quantity and a price on every row, whatever else is mostly zero.
    full_columns = np.count_nonzero(~gaps.any(axis=1))
    if len(quantities[0]) >= _FEWEST_ROWS_TO_JUDGE and full_columns > max(
        1, _MOST_FULL_COLUMNS * len(quantities)
    ):
        return False
    has_several_rows = len(quantities[0]) > 1
    if has_several_rows and gaps.mean() >= _FEWEST_GAPS:
        return True
    return flag_count >= len(quantities) and bool(gaps.any(axis=1).all())


def without_columns_of_words(grid: Grid, columns: list[str]) -> list[str]:
    """The columns, but for those that are blank in the first rows and have words further down."""
    blank_at_first = [header for header in columns if not grid.sample[header].count()]
    of_words = {
        column.name
        for column in grid.frame(blank_at_first)
        if not (is_flag(column) or is_numeric(column))
    }
    return [header for header in columns if header not in of_words]
