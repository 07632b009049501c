"""Cells as labels. Each distinct spelling is looked at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from gainset.model.arrays import Array
from gainset.model.errors import InputError
from gainset.reading.tables.cell_types import TYPED
from gainset.reading.tables.grids import Grid

# What databases, spreadsheets and pandas write for nothing. NA is a real code, of a country too.
_NULLS = ["NULL", "null", "\\N", "#N/A", "NaN", "nan", "<NA>"]
_TIDY = r"^[!-&(-~]([ -~]*[!-~])?$"  # Plain ASCII, not padded, with no apostrophe first.


class Coded(NamedTuple):
    """A column as its distinct values, and each row's place among them: -1 where it is blank."""

    codes: Array
    distinct: pl.Series

    def spread(self, values: Array, blank: object) -> Array:
        """From a value for each distinct one to a value for each row."""
        return np.append(values, np.array(blank, values.dtype))[self.codes]

    def where(self, marked: pl.Series, blank: bool = False) -> Array:
        """The rows with one of the marked distinct values."""
        return self.spread(marked.fill_null(False).to_numpy(), blank)

    @property
    def texts(self) -> pl.Series:
        return self.distinct.cast(pl.String)

    def first_row(self, marked: pl.Series) -> tuple[int, str]:
        """The first row with one of the marked distinct values, and that value."""
        row = int(self.where(marked).argmax())
        return row, str(self.distinct[int(self.codes[row])])


def factorize(column: pl.Series) -> Coded:
    """Distinct values in the order in which they first appear."""
    # An order's lines mostly follow one another, so only the first of each run is looked up.
    begins = (
        column.ne_missing(column.shift()).scatter(0, True)
        if len(column)
        else pl.Series([], dtype=pl.Boolean)
    )
    column = column.filter(begins).alias("value")
    distinct = column.unique(maintain_order=True).drop_nulls()
    numbered = distinct.to_frame().with_columns(code=pl.int_range(pl.len(), dtype=pl.Int32))
    codes = column.to_frame().join(numbered, on="value", how="left", maintain_order="left")["code"]
    return Coded(
        codes.fill_null(-1).to_numpy()[begins.to_numpy().cumsum(dtype=np.int32) - 1], distinct
    )


def tidy(column: pl.Series) -> pl.Series:
    """Labels as whole numbers, or else as trimmed text with blanks as nulls."""
    if column.dtype.is_float():
        column = column.fill_nan(None)
        if ((column == column.round()) & (column.abs() < 2**53)).all():
            column = column.cast(pl.Int64)
        else:
            column = column.cast(pl.String).str.strip_suffix(".0")
    if column.dtype in (pl.Int128, pl.UInt128):
        column = column.cast(pl.String)
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    if column.dtype.is_integer():
        return column
    column = column.cast(pl.String)
    if column.str.ends_with(TYPED).any():
        column = column.str.replace(rf"^(-?\d+\.\d+){TYPED}$", "$1")
    if column.str.contains(r"^\d+\.0$").all():  # As pandas writes whole numbers beside a blank.
        return column.str.strip_suffix(".0")
    if column.str.contains(_TIDY).all():
        return column
    # A leading apostrophe is how spreadsheets, and our own CSV, keep "=x" from being a formula.
    text = column.str.strip_chars().str.normalize("NFC").str.replace_all("\u00a0", " ")
    return text.str.replace(r"^'('*[-+=@])", "$1").replace("", None)


def holds_labels(column: pl.Series) -> bool:
    return not (column.dtype.is_nested() or column.dtype == pl.Object)


def without_nulls(labels: pl.Series) -> pl.Series:
    return labels.set(labels.is_in(_NULLS), None) if labels.dtype == pl.String else labels


def label_texts(column: pl.Series) -> pl.Series:
    return without_nulls(tidy(column)).cast(pl.String)


def labels_of(column: pl.Series, grid: Grid | None = None, nulls: bool = True) -> Coded:
    """With `nulls`, a word such as NULL is a blank."""
    if not holds_labels(column):
        problem = "expected one label in each cell. Give a line for each item."
        raise (
            grid.error(0, column.name, problem) if grid else InputError(f"{column.name}: {problem}")
        )
    spelt = factorize(column)
    tidied = without_nulls(tidy(spelt.distinct)) if nulls else tidy(spelt.distinct)
    if tidied.equals(spelt.distinct, check_dtypes=True):
        return spelt
    merged = factorize(tidied)
    return Coded(spelt.spread(merged.codes, -1), merged.distinct)


def combined(columns: Sequence[Coded]) -> Coded:
    """One label for the values of several columns. It is blank where any of them is."""
    if len(columns) == 1:
        return columns[0]
    codes = columns[0].codes
    for column in columns[1:]:
        pairs = pl.Series(codes.astype(np.int64) * len(column.distinct) + column.codes)
        codes = factorize(pairs.set(pl.Series((codes < 0) | (column.codes < 0)), None)).codes
    firsts = np.unique(np.append(codes, -1), return_index=True)[1][1:]
    parts = [column.distinct.gather(column.codes[firsts]).cast(pl.String) for column in columns]
    return Coded(codes, pl.select(pl.concat_str(parts, separator=" / ")).to_series())
