"""Cells as labels and as numbers. Each distinct spelling is looked at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from gainset.model.arrays import Array
from gainset.reading.tables.grids import Grid

MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-"]
_CURRENCY = r"\p{Sc}|\b(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|kr|zł)\b"
_WHOLE = r"(?:\d+|[1-9]\d{0,2}(?:G\d{2,3})*G\d{3})"
_SPELLING = rf"^[-+]?(?:{_WHOLE}(?:D\d*)?|D\d+)(?:[eE][-+]?\d+)?$"
_TIDY = r"^[!-&(-~]([ -~]*[!-~])?$"  # Plain ASCII, not padded, with no apostrophe first.
_MARKS = {"point": (".", ","), "comma": (",", ".")}  # The decimal mark, and the one that groups.


class Coded(NamedTuple):
    """A column as its distinct values, and each row's place among them: -1 where it is blank."""

    codes: Array
    distinct: pl.Series

    def spread(self, values: Array, blank: object) -> Array:
        """From a value for each distinct one to a value for each row."""
        return np.append(values, np.array(blank, values.dtype))[self.codes]

    def first_row(self, marked: pl.Series) -> tuple[int, str]:
        """The first row with one of the marked distinct values, and that value."""
        row = int(self.spread(marked.fill_null(False).to_numpy(), False).argmax())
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
    if column.dtype.is_integer() or (
        column.dtype == pl.String and column.str.contains(_TIDY).all()
    ):
        return column
    # A leading apostrophe is how spreadsheets, and our own CSV, keep "=x" from being a formula.
    text = column.cast(pl.String).str.strip_chars().str.normalize("NFC")
    return text.str.replace(r"^'('*[-+=@])", "$1").replace("", None)


def labels_of(column: pl.Series, grid: Grid) -> Coded:
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        raise grid.error(
            0, column.name, "expected one label in each cell. Give a line for each item."
        )
    spelt = factorize(column)
    tidied = tidy(spelt.distinct)
    if tidied.equals(spelt.distinct, check_dtypes=True):
        return spelt
    merged = factorize(tidied)
    return Coded(spelt.spread(merged.codes, -1), merged.distinct)


def _bare(text: pl.Series) -> pl.Series:
    """Without currency and spacing, and with any way of writing a minus as a leading one."""
    bare = (
        text.str.normalize("NFKC")
        .str.replace_all(_CURRENCY, "")
        .str.replace_all(r"[−–]", "-")
        .str.strip_chars()
    )
    bare = bare.str.replace_all(r"[\s'’](\d{3})", "$1").str.replace(r"^([-+(])\s+", "$1")
    return bare.str.replace(r"^\((.*?)\s*\)$|^(.*\d)\s*-$", "-$1$2")


def _is_missing(text: pl.Series) -> pl.Series:
    return text.str.strip_chars().str.to_lowercase().is_in(MISSING)


def _fits(bare: pl.Series, style: str) -> pl.Series:
    decimal, group = _MARKS[style]
    return bare.str.contains(_SPELLING.replace("D", f"[{decimal}]").replace("G", f"[{group}]"))


def is_numeric(column: pl.Series) -> bool:
    if column.dtype != pl.String:
        return column.dtype.is_numeric()
    text = column.drop_nulls().unique()
    bare = _bare(text.filter(~_is_missing(text)))
    return len(bare) > 0 and bool((_fits(bare, "point") | _fits(bare, "comma")).all())


def numbers_of(
    columns: Sequence[pl.Series], grid: Grid, decimal: str | None
) -> list[tuple[Array, Array]]:
    """Each column's numbers, and which are blank. Text columns settle the decimal mark together."""
    texts = {c.name: factorize(c.cast(pl.String)) for c in columns if _is_text(c, grid)}
    bare = {
        name: _bare(coded.distinct).set(_is_missing(coded.distinct), None)
        for name, coded in texts.items()
    }
    fitting = {
        name: [style for style in _MARKS if _fits(cells, style).all()]
        for name, cells in bare.items()
    }
    shown = {styles[0] for styles in fitting.values() if len(styles) == 1}

    results = []
    for column in columns:
        if column.name in texts:
            coded, cells = texts[column.name], bare[column.name]
            _refuse_mixed_currencies(coded, grid, column.name)
            style = decimal or _decimal_style(
                coded, cells, fitting[column.name], shown, grid, column.name
            )
            if not (fits := _fits(cells, style)).all():
                row, cell = coded.first_row(~fits)
                example = f"1234{_MARKS[style][0]}5"
                raise grid.error(
                    row,
                    column.name,
                    f"{cell!r} is not a number like {example}. "
                    "Correct it, or choose another column.",
                )
            cells = cells.str.replace_all(_MARKS[style][1], "", literal=True).str.replace(
                ",", ".", literal=True
            )
            whole = cells.cast(pl.Int64, strict=False)
            parsed = whole if whole.null_count() == cells.null_count() else cells.cast(pl.Float64)
            values, blank = (
                coded.spread(parsed.fill_null(0).to_numpy(), 0),
                coded.spread(parsed.is_null().to_numpy(), True),
            )
        else:
            parsed = (
                column
                if column.dtype.is_integer() and column.dtype != pl.Int128
                else column.cast(pl.Float64).fill_nan(None)
            )
            values, blank = parsed.fill_null(0).to_numpy(), parsed.is_null().to_numpy()
        if np.isinf(values).any():
            raise grid.error(
                int(np.isinf(values).argmax()), column.name, "the number is infinite. Correct it."
            )
        results.append((values, blank))
    return results


def _is_text(column: pl.Series, grid: Grid) -> bool:
    # Single floats go through their shortest spelling, or 1.1 would become 1.100000023.
    if column.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null, pl.Float32):
        return True
    if not column.dtype.is_numeric() and column.dtype != pl.Boolean:
        raise grid.error(
            0, column.name, f"expected numbers, not {column.dtype}. Choose another column."
        )
    return False


def _decimal_style(
    coded: Coded, cells: pl.Series, fitting: list[str], shown: set[str], grid: Grid, name: str
) -> str:
    if not fitting:
        return max(_MARKS, key=lambda style: _fits(cells, style).sum())
    if len(fitting) == 1:
        return fitting[0]
    if len(shown) == 1:
        return next(iter(shown))
    doubtful = cells.str.contains("[.,]" if grid.separator == ";" else ",")
    if doubtful.any():
        row, cell = coded.first_row(doubtful)
        raise grid.error(
            row,
            name,
            f"the mark in {cell!r} may start decimals or group thousands. "
            "Say which with --decimal point or --decimal comma.",
        )
    return "point"


def _refuse_mixed_currencies(coded: Coded, grid: Grid, name: str) -> None:
    signs = coded.distinct.str.extract(f"({_CURRENCY})")
    if (used := signs.drop_nulls().unique(maintain_order=True)).len() > 1:
        row, cell = coded.first_row(signs == used[1])
        raise grid.error(
            row,
            name,
            f"{cell!r} is not in {used[0]}, as earlier lines are. Convert all to one currency.",
        )
