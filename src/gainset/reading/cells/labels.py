"""Cells as labels. Each distinct spelling is looked at once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from gainset.engine.rows.numbering import number_by_first_places
from gainset.model.arrays import Array, Mask, Positions
from gainset.model.errors import InputError
from gainset.reading.cells.cell_types import TYPED, WHOLE_FLOATS_END
from gainset.reading.cells.grids import Grid
from gainset.reading.cells.number_styles import DASHES

BLANK_CODE = -1
# What databases, spreadsheets and pandas write for nothing. NA is a real code, of a country too.
_SPREADSHEET_ERRORS = ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?"]
NULL_WORDS = ["NULL", "null", "\\N", "NaN", "nan", "<NA>", *_SPREADSHEET_ERRORS, *DASHES]
_ALREADY_TIDY = r"^[!-&(-~]([ -~]*[!-~])?$"  # Plain ASCII, not padded, with no apostrophe first.


class Coded(NamedTuple):
    """A column as its distinct values, and each row's place among them.

    The cells tea, mug, blank, tea have the `codes` 0, 1, -1, 0 and the `distinct` values tea, mug.
    """

    codes: Positions
    distinct: pl.Series

    @classmethod
    def joined(cls, parts: Sequence["Coded"]) -> "Coded":
        """The parts' rows one after another, with their values as text."""
        merged = factorize(pl.concat([part.texts for part in parts]))
        ends = np.cumsum([len(part.distinct) for part in parts])
        new_codes_by_part = np.split(merged.codes, ends[:-1])
        codes_by_part = [
            part.spread(new_codes, blank=BLANK_CODE)
            for part, new_codes in zip(parts, new_codes_by_part, strict=True)
        ]
        return cls(np.concatenate(codes_by_part), merged.distinct)

    def take(self, rows: Positions) -> "Coded":
        return Coded(self.codes.take(rows), self.distinct)

    def compacted(self) -> "Coded":
        """The same rows, without the values that none of them has. No row may be blank."""
        used, codes = np.unique(self.codes, return_inverse=True)
        return Coded(codes.astype(np.int32), self.distinct.gather(used))

    def spread(self, values: Array, blank: object) -> Array:
        """A value for each row, from one for each distinct value and one for blank rows."""
        with_blank_last = np.append(values, np.array(blank, values.dtype))  # Where -1 points.
        return with_blank_last.take(self.codes)

    def where(self, marked: pl.Series, blank: bool = False) -> Mask:
        """Which rows have one of the marked distinct values. Blank rows count as `blank` says."""
        return self.spread(marked.fill_null(False).to_numpy(), blank)

    @property
    def texts(self) -> pl.Series:
        """The distinct values as text."""
        return self.distinct.cast(pl.String)

    def first_row(self, marked: pl.Series) -> tuple[int, str]:
        """The first row with one of the marked distinct values, and that value."""
        row = int(self.where(marked).argmax())
        return row, str(self.distinct[int(self.codes[row])])


def factorize(column: pl.Series) -> Coded:
    """The column as codes, with its distinct values in the order in which they first appear."""
    if not column.has_nulls():
        return _factorize_filled(column)
    filled = _factorize_filled(column.drop_nulls())
    codes = np.full(len(column), BLANK_CODE, np.int32)
    codes[column.is_not_null().to_numpy()] = filled.codes
    return Coded(codes, filled.distinct)


def _factorize_filled(column: pl.Series) -> Coded:
    """Cells are numbered by their hashes, which is several times as quick as Polars' own coding."""
    are_own_keys = column.dtype in (pl.Int32, pl.Int64)
    seed = 0
    while True:
        keys = column.to_numpy() if are_own_keys else column.hash(seed).to_numpy().view(np.int64)
        numbering = number_by_first_places(keys)
        distinct = column.gather(numbering.first_places)
        if are_own_keys or distinct.gather(numbering.numbers).equals(column):
            return Coded(numbering.numbers, distinct)
        seed += 1  # Two values had one hash, which happens about once in 10¹⁹ pairs.


def tidy(column: pl.Series) -> pl.Series:
    """The cells as whole numbers, or else as trimmed text with blanks as nulls."""
    _require_labels(column, grid=None)
    if column.dtype.is_float():
        column = _integers_or_text(column.fill_nan(None))
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    if column.dtype.is_integer() and column.dtype not in (pl.Int128, pl.UInt128):
        return column
    return _tidy_text(column.cast(pl.String))


def _integers_or_text(floats: pl.Series) -> pl.Series:
    """Floats as integers if all are whole, and else as text in which 7.0 is "7"."""
    is_whole = (floats == floats.round()) & (floats.abs() < WHOLE_FLOATS_END)
    if is_whole.all():
        return floats.cast(pl.Int64)
    return floats.cast(pl.String).str.strip_suffix(".0")


def _tidy_text(texts: pl.Series) -> pl.Series:
    if texts.str.ends_with(TYPED).any():
        texts = texts.str.replace(rf"^(-?\d+\.\d+){TYPED}$", "$1")
    if texts.str.contains(r"^\d+\.0$").all():  # As pandas writes whole numbers beside a blank.
        return texts.str.strip_suffix(".0")
    if texts.str.contains(_ALREADY_TIDY).all():
        return texts
    texts = texts.str.strip_chars().str.normalize("NFC").str.replace_all("\u00a0", " ")
    # A leading apostrophe is how spreadsheets, and our own CSV, keep "=x" from being a formula.
    texts = texts.str.replace(r"^'('*[-+=@])", "$1")
    return texts.replace("", None)


def blank_as_null(column: pl.Series) -> pl.Series:
    """The column with any text trimmed, and with nulls for the cells that leaves empty."""
    return column.str.strip_chars().replace("", None) if column.dtype == pl.String else column


def holds_labels(column: pl.Series) -> bool:
    """Whether each cell is one plain value, and not a list or a record."""
    return not (column.dtype.is_nested() or column.dtype == pl.Object)


def _without_null_words(labels: pl.Series) -> pl.Series:
    if labels.dtype != pl.String:
        return labels
    return labels.set(labels.is_in(NULL_WORDS), None)


def label_texts(column: pl.Series) -> pl.Series:
    """Each cell's label as text. A word such as NULL is a blank."""
    return _without_null_words(tidy(column)).cast(pl.String)


def labels_of(column: pl.Series, grid: Grid | None = None, nulls: bool = True) -> Coded:
    """The column's tidy labels, coded. With `nulls`, a word such as NULL is a blank."""
    return tidied(spellings_of(column, grid), nulls=nulls)


def spellings_of(column: pl.Series, grid: Grid | None = None) -> Coded:
    """The cells just as they are written, coded. The grid gives an error its place."""
    _require_labels(column, grid)
    return factorize(column)


def _require_labels(column: pl.Series, grid: Grid | None) -> None:
    if holds_labels(column):
        return
    problem = "expected one label in each cell, and not a list or a record. Choose another column."
    if grid is None:
        raise InputError(f"The column {column.name!r}: {problem}")
    raise grid.error(0, column.name, problem)


def tidied(spellings: Coded, nulls: bool = True) -> Coded:
    """The same rows as labels. Spellings that differ only in padding and the like become one."""
    labels = tidy(spellings.distinct)
    if nulls:
        labels = _without_null_words(labels)
    if labels.equals(spellings.distinct, check_dtypes=True):
        return spellings
    merged = factorize(labels)
    return Coded(spellings.spread(merged.codes, blank=BLANK_CODE), merged.distinct)


def of_distinct(cells: Coded, grid: Grid) -> Grid:
    """The grid for errors about a distinct value, which name the first row that has it."""

    def place(code: int) -> str:
        first_row = int((cells.codes == code).argmax())
        return grid.place(first_row)

    return replace(grid, place=place)


def joined_names(columns: Sequence[pl.Series]) -> pl.Series:
    """One name for each row from several columns, as "Acme, Tea". Blanks are passed over."""
    if len(columns) == 1:
        return columns[0]
    texts = [label_texts(column) for column in columns]
    joined = pl.select(pl.concat_str(texts, separator=", ", ignore_nulls=True)).to_series()
    return joined.replace("", None)


def first_rows_of(codes: Positions) -> Positions:
    """For each row, the first row with its code. A blank row is its own."""
    rows = np.arange(len(codes))
    by_code = np.zeros(int(codes.max(initial=0)) + 2, np.int64)  # The blank code, -1, is the last.
    by_code[codes[::-1]] = rows[::-1]  # The last to be written is the first.
    return np.where(codes != BLANK_CODE, by_code[codes], rows)


def continued(codes: Positions, ids: Positions) -> Positions:
    """The codes, in which a blank takes the code above it while the id stays the same.

    Some exports give an order's date or shop on its first line only.
    """
    continues = codes == BLANK_CODE
    if not continues.any():
        return codes
    continues[0] = False
    continues[1:] &= ids[1:] == ids[:-1]
    source_rows = np.maximum.accumulate(np.where(continues, 0, np.arange(len(codes))))
    return codes[source_rows]


def combined(columns: Sequence[Coded]) -> Coded:
    """One label for each row from several columns, as "7 / north". It is blank where any is."""
    if len(columns) == 1:
        return columns[0]
    codes = columns[0].codes
    for column in columns[1:]:
        codes = _codes_of_pairs(codes, column)
    first_rows = _first_rows(codes)
    parts = [column.distinct.gather(column.codes[first_rows]).cast(pl.String) for column in columns]
    return Coded(codes, pl.select(pl.concat_str(parts, separator=" / ")).to_series())


def _codes_of_pairs(codes: Positions, column: Coded) -> Positions:
    """A code for each distinct pair of a row's code and its value in the column."""
    pairs = pl.Series(codes.astype(np.int64) * len(column.distinct) + column.codes)
    is_blank = pl.Series((codes == BLANK_CODE) | (column.codes == BLANK_CODE))
    return factorize(pairs.set(is_blank, None)).codes


def _first_rows(codes: Positions) -> Positions:
    """For each code from 0 up, the first row that has it."""
    distinct_codes, first_rows = np.unique(codes, return_index=True)
    is_filled: Mask = distinct_codes != BLANK_CODE
    return first_rows[is_filled]
