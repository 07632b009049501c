"""A column for each item: true or false, or a quantity."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from gainset.model.amounts import Amounts, to_amounts
from gainset.model.errors import InputError
from gainset.model.messages import Option, counted, some_names
from gainset.model.query import as_labels
from gainset.model.transactions import Transactions
from gainset.reading.guessing.checking import roles_of_rows
from gainset.reading.guessing.headers import has_a_meaning, is_an_id
from gainset.reading.guessing.shapes import NO, YES
from gainset.reading.layouts.baskets import USABLE, read_rows
from gainset.reading.layouts.grouping import Entries
from gainset.reading.layouts.lines import Lines
from gainset.reading.options import refuse_unused
from gainset.reading.tables.cells import Coded, holds_labels
from gainset.reading.tables.grids import Grid
from gainset.reading.tables.numbers import is_numeric, numbers_of, rough_numbers
from gainset.reading.tables.stacking import PART

_FEWEST_GAPS = 1 / 3  # Of the cells. Few baskets hold most of the items.
_MOST_OTHER_COLUMNS = 1 / 3
_SURELY_NO_CHANCE = 5  # So many rising numbers are an id.


def item_columns(grid: Grid, options: Mapping[str, Any]) -> list[str]:
    """Those of a one-hot or quantity table; none if it is not such a table."""
    named = [
        grid.find(c, role)
        for role in ("transaction", "time", "customer", "label")
        for c in as_labels(options.get(role))
    ]
    sample = grid.sample.drop(pl.selectors.by_name(named))
    flags = {column.name for column in sample if _is_flag(column)}
    numeric = [column for column in sample if column.name not in flags and is_numeric(column)]
    amounts = [column for column in numeric if not _is_about_the_row(column, grid)]
    items = flags | {column.name for column in amounts}
    columns = [header for header in sample.columns if header in items]
    if options.get("layout") == "matrix":
        return columns
    others = [
        header for header in sample.columns[1:] if header not in items and not has_a_meaning(header)
    ]
    if (
        not columns
        or len(others) > _MOST_OTHER_COLUMNS * len(columns)
        or (len(columns) == 1 < sample.width)
    ):
        return []
    gaps = [np.nan_to_num(rough_numbers(column)) == 0 for column in amounts]
    return (
        columns
        if not amounts
        or (np.mean(gaps) >= _FEWEST_GAPS and len(sample) > 1)
        or (2 * len(flags) >= len(columns) and all(gap.any() for gap in gaps))
        else []
    )


def _is_flag(column: pl.Series) -> bool:
    if not holds_labels(column) or column.dtype.is_temporal():
        return False
    return bool(_words(column).is_in([*YES, *NO]).all())


def _holds_words(column: pl.Series) -> bool:
    return not (_is_flag(column) or is_numeric(column))


def _words(column: pl.Series) -> pl.Series:
    return (
        column.fill_nan(None).cast(pl.String).fill_null("")
        if column.dtype.is_float()
        else column.cast(pl.String).str.strip_chars().str.to_lowercase().fill_null("")
    )


def _is_about_the_row(column: pl.Series, grid: Grid) -> bool:
    """Such as its id, its total, or the index without a header that pandas writes."""
    is_unnamed = column.name == str(grid.headers.index(column.name) + 1)
    numbers = rough_numbers(column)
    steps = np.diff(numbers[~np.isnan(numbers)])
    is_rising = len(steps) > 1 and bool((steps > 0).all())
    counts_rows = column.name == grid.headers[0] and (
        bool((steps == 1).all()) or len(steps) >= _SURELY_NO_CHANCE
    )
    return (
        has_a_meaning(column.name)
        or is_an_id(column.name)
        or (is_rising and (is_unnamed or counts_rows))
    )


def read_matrix(grid: Grid, columns: list[str], options: Mapping[str, Any]) -> Transactions:
    refuse_unused(options, [*USABLE, "decimal"], "a table with a column for each item")
    if not columns:
        raise InputError(
            f"{grid.source} has no columns of true and false, or of quantities. Leave out ",
            Option("layout"),
            ".",
        )
    table = grid.frame(columns)
    # A column that begins with blanks shows only now what it holds.
    texts = [c.name for c in table if not grid.sample[c.name].count() and _holds_words(c)]
    table, columns = table.drop(pl.selectors.by_name(texts)), [c for c in columns if c not in texts]
    owners, amounts, is_filled = [], [], np.zeros(len(table), bool)
    for column in table:
        if column.dtype == pl.String and _is_flag(column.unique()):
            column = _words(column).is_in(YES).set(column.is_null(), None)
        (numbers,) = numbers_of([column], grid, options.get("decimal"))
        owners.append(np.flatnonzero(numbers.values))
        amounts.append(
            numbers.values[owners[-1]] / 10**numbers.scale
            if numbers.scale
            else numbers.values[owners[-1]]
        )
        is_filled |= ~numbers.blank
    rows, values = np.concatenate(owners), to_amounts(np.concatenate(amounts))
    if "count" in options:
        values = Amounts(np.ones(len(rows), np.int64))
    items = Coded(np.repeat(np.arange(len(columns)), list(map(len, owners))), pl.Series(columns))
    sizes = np.bincount(rows, minlength=len(table))

    lines = Lines(grid, roles_of_rows(grid, options, columns, sizes), options)
    lines.notes.insert(0, lines.roles.note(options, f"each of {counted(len(columns), 'column')}"))
    used = {*columns, *lines.roles.columns, PART}
    if unused := [header for header in grid.headers if header not in used]:
        lines.notes.append(f"Columns that are not items: {some_names(unused)}.")
    # A row with no item is an empty basket, unless it is blank.
    lines.sound &= is_filled | (lines.orders.codes >= 0 if lines.roles.key else not grid.separator)
    return read_rows(lines, Entries(items, values, rows))
