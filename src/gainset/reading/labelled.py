"""Tables with a row for each case, for the classifier."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from gainset.model.arrays import Mask
from gainset.model.catalog import PLAIN_INTEGER
from gainset.model.errors import InputError
from gainset.model.keywords import PathLike
from gainset.model.messages import PYTHON, Message, Option, counted
from gainset.reading.cells.grids import Grid, looks_like_data, simplified
from gainset.reading.cells.labels import holds_labels, tidy
from gainset.reading.cells.number_styles import MISSING
from gainset.reading.cells.numbers import is_numeric, numbers_of
from gainset.reading.labelled_dates import (
    DateStyle,
    date_style_of,
    dates_as_numbers,
    durations_as_days,
)
from gainset.reading.labelled_numbers import NumberSpelling, is_plain, spelling_of
from gainset.reading.opening import parquet_of, table_of_files
from gainset.reading.options import TableOptions
from gainset.reading.sources.locating import locate

_MOST_CLASSES = 50
_FEWEST_TO_JUDGE = 20  # Fewer values than this do not show what kind of column they are.
_MOSTLY_NUMBERS = 0.95  # Of the cells of a column of numbers with a few stray words.
_MOSTLY_CONSECUTIVE = 0.9  # Of the numbers of a column that counts the rows.
_ID_ENDING = re.compile("(id|no|nr|number|code|key|index)$")


@dataclass(frozen=True)
class Labelled:
    """Cases to learn from. A feature is floats, or else text whose values are its levels."""

    features: pl.DataFrame
    labels: pl.Series
    summary: tuple[str, ...]
    width: int  # Of the file.
    date_styles: dict[str, DateStyle]  # Of the features that are dates.
    number_spellings: dict[str, NumberSpelling | None]  # Of those that are no plain numbers.


def read_labelled(
    source: PathLike,
    label: str,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    options: TableOptions = TableOptions(),
) -> Labelled:
    """The features and labels in a file, without unlabelled rows and columns of identifiers."""
    grid = open_cases(source, options, by_position=bool(re.fullmatch(r"-?\d+", label)))
    label = grid.find(label, "label")
    ignored = [grid.find(column, "ignore") for column in ignore]
    categorical = [grid.find(column, "categorical") for column in categorical]
    columns = [header for header in grid.headers if header == label or header not in ignored]
    is_numeric_by_header = dict.fromkeys([label, *categorical], False)
    cells = grid.load(columns, None)
    date_styles = {
        column.name: style
        for column in cells
        if column.name not in is_numeric_by_header
        and (style := date_style_of(column, options.date_order))
    }
    date_orders = dict.fromkeys(date_styles, options.date_order)
    table = typed(grid, columns, is_numeric_by_header, options.decimal, date_orders)

    notes = [PYTHON.word(note) for note in grid.notes]
    if not grid.has_header:
        notes.append("There is no header, so columns go by position.")
    if unlabelled := table[label].null_count():
        notes.append(f"Left out: {counted(unlabelled, 'row')} with no label.")
    table = table.filter(table[label].is_not_null())
    labels = _classes(table.drop_in_place(label))

    surely_kept = {*categorical, *date_styles}
    identifiers = [
        column.name for column in table if column.name not in surely_kept and _is_identifier(column)
    ]
    if identifiers:
        notes.append(f"Left out as identifiers: {', '.join(identifiers)}.")
    features = table[[header for header in table.columns if header not in identifiers]]
    if features.is_empty():
        raise InputError(
            f"{grid.source} has no rows, or no columns beside the label, to learn from. "
            f"{' '.join(notes)}"
        )
    size = f"{counted(len(features), 'row')}, {counted(features.width, 'column')}"
    summary = (f"{size} in {grid.source}; label = {label}", *notes)
    numeric = [column.name for column in features if column.dtype.is_numeric()]
    others = [cells[header] for header in numeric if header not in date_styles]
    spellings = _number_spellings(others, grid, options.decimal)
    return Labelled(features, labels, summary, len(grid.headers), date_styles, spellings)


def _number_spellings(
    columns: Sequence[pl.Series], grid: Grid, decimal: str | None
) -> dict[str, NumberSpelling | None]:
    """With a decimal comma, 1.500 is not as plain as it looks."""
    may_have_commas = decimal == "comma" or grid.separator == ";"
    written = [
        column
        for column in columns
        if not is_plain(column) or (may_have_commas and column.dtype == pl.String)
    ]
    floats = _as_floats(list(map(durations_as_days, written)), grid, decimal)
    return {
        column.name: spelling_of(column, floats[column.name])
        for column in written
        if not floats[column.name].equals(column.cast(pl.Float64, strict=False))
        or column.dtype == pl.Duration
    }


def _classes(labels: pl.Series) -> pl.Series:
    """The labels, as integers if all of them are. Too many distinct ones are an error."""
    if all(map(PLAIN_INTEGER.fullmatch, labels.unique())):
        labels = labels.cast(pl.Int64)
    if labels.n_unique() > _MOST_CLASSES:
        raise InputError(
            Option("label"),
            f": {labels.name!r} has {labels.n_unique():,} values, and the limit is "
            f"{_MOST_CLASSES} classes. Choose another column.",
        )
    return labels


def _is_identifier(column: pl.Series) -> bool:
    """Whether the column names the cases, so that a model could only learn it by heart.

    Text does if it is mostly distinct. Distinct whole numbers do if they count the rows, or if
    their header ends as an id's does.
    """
    known = column.drop_nulls()
    if len(known) < _FEWEST_TO_JUDGE:
        return False
    if column.dtype == pl.String:
        return known.n_unique() > len(known) / 2
    if known.n_unique() < len(known) or (known != known.round()).any():
        return False
    return _counts_rows(known) or bool(_ID_ENDING.search(simplified(column.name)))


def _counts_rows(numbers: pl.Series) -> bool:
    """Whether the numbers are mostly consecutive."""
    consecutive = (numbers.sort().diff() == 1).sum()
    return consecutive > _MOSTLY_CONSECUTIVE * len(numbers)


def open_cases(source: PathLike, options: TableOptions, by_position: bool) -> Grid:
    """The file's table. Where columns are meant by position, a first row like the data is data."""
    located = locate([source], options.input_format)
    if located.is_parquet and not options.sheet:
        return parquet_of(located).grid()
    files = located.files(options.input_format, options.encoding)
    has_header = not options.no_header
    grid = table_of_files(located.name, files, has_header=has_header, sheets=options.sheet)
    may_lack_header = by_position and grid.has_header and files[0].format not in ("parquet", "json")
    if may_lack_header and (looks_like_data(grid.headers) or _headers_recur(grid)):
        return table_of_files(located.name, files, has_header=False, sheets=options.sheet)
    return grid


def _headers_recur(grid: Grid) -> bool:
    """Whether most of the supposed headers are among their own columns' values."""
    recurs = [column.name in column.cast(pl.String).str.strip_chars() for column in grid.sample]
    return sum(recurs) > len(recurs) / 2


def typed(
    grid: Grid,
    columns: Sequence[str],
    numeric: Mapping[str, bool],
    decimal: str | None,
    date_orders: Mapping[str, str | None],
) -> pl.DataFrame:
    """These columns, each as floats or as tidy text, without the rows that are wholly blank.

    `numeric` says which of the two a column is. One that it lacks is what it mostly holds.
    `date_orders` has the columns of dates, each with its order if that is known.
    """
    table = grid.load(grid.headers, None)
    for header in columns:
        if not holds_labels(table[header]):
            raise InputError(
                f"{grid.source}: the column {header!r} holds lists or records. Give one value in "
                "each cell, or name the column in ",
                Option("ignore"),
                ".",
            )
    dates = {
        header: dates_as_numbers(table[header], grid, order)
        for header, order in date_orders.items()
    }
    may_be_numeric = [
        header for header in columns if numeric.get(header, True) and header not in dates
    ]
    plain_numbers = _plain_numbers(table, may_be_numeric, grid, decimal)

    typed_columns = dates | plain_numbers
    other_numbers = []
    for header in columns:
        if header in typed_columns:
            continue
        said_numeric = numeric.get(header)
        column = table[header] if said_numeric is False else durations_as_days(table[header])
        if said_numeric or (said_numeric is None and _is_mostly_numeric(column)):
            other_numbers.append(column)
        else:
            typed_columns[header] = tidy(column).cast(pl.String)
    typed_columns |= _as_floats(other_numbers, grid, decimal)

    frame = pl.DataFrame([typed_columns[header] for header in columns])
    return frame.filter(_filled_rows(table, plain_numbers))


def _plain_numbers(
    table: pl.DataFrame, headers: list[str], grid: Grid, decimal: str | None
) -> dict[str, pl.Series]:
    """Those of these columns of text that are all like 12.5, as floats, by header.

    They are cast at once, because a table may have thousands of them.
    """
    if decimal == "comma" or grid.separator == ";":
        return {}
    schema = table.schema
    texts = table[[header for header in headers if schema[header] == pl.String]]
    plain_numbers = {}
    for text, floats in zip(texts, texts.cast(pl.Float64, strict=False), strict=True):
        filled = text.count()
        if filled and np.isfinite(floats.to_numpy()).sum() == filled:
            plain_numbers[text.name] = floats
    return plain_numbers


def _as_floats(
    columns: Sequence[pl.Series], grid: Grid, decimal: str | None
) -> dict[str, pl.Series]:
    """Columns of numbers in any style as floats, by header."""
    remedy = Message("name the column in ", Option("ignore"), " or ", Option("categorical"))
    floats_by_header = {}
    for column, numbers in zip(columns, numbers_of(columns, grid, decimal, remedy), strict=True):
        floats = pl.Series(column.name, numbers.values / 10**numbers.scale, pl.Float64)
        floats_by_header[column.name] = floats.set(pl.Series(numbers.blank), None)
    return floats_by_header


def _filled_rows(table: pl.DataFrame, plain_numbers: Mapping[str, pl.Series]) -> Mask:
    """Which rows have anything in any column, even in one that is not used."""
    is_filled = np.zeros(len(table), bool)
    for column in table:
        if not holds_labels(column):
            continue
        cells = plain_numbers[column.name] if column.name in plain_numbers else tidy(column)
        is_filled |= cells.is_not_null().to_numpy()
    return is_filled


def _is_mostly_numeric(column: pl.Series) -> bool:
    """Whether the column is numbers, perhaps with a few stray words.

    Such a word must not turn numbers into levels in silence, so it is left to be an error.
    """
    if is_numeric(column):
        return True
    texts = column.drop_nulls().cast(pl.String).str.strip_chars()
    texts = texts.filter(~texts.str.to_lowercase().is_in(MISSING))
    if texts.n_unique() <= _FEWEST_TO_JUDGE:
        return False
    numbers = texts.str.contains(r"^[-+]?[\d.,]+$").sum()
    return numbers > _MOSTLY_NUMBERS * len(texts)
