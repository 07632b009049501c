"""Cells as numbers. Text and decimals keep every digit that fits."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gainset.model.amounts import MAX_SCALE, MAX_TOTAL, Amounts, to_amounts
from gainset.model.arrays import Floats, Mask, Positions
from gainset.model.messages import Setting, Text
from gainset.reading.cells.grids import Grid
from gainset.reading.cells.headers import is_like
from gainset.reading.cells.labels import Coded, factorize
from gainset.reading.cells.number_styles import (
    CURRENCY,
    STYLES,
    TYPED_NUMBER,
    bare_numbers,
    fits,
    fitting_styles,
    is_missing,
    likeliest_style,
    plain_numbers,
)

MIXED_CURRENCIES = "Its amounts are in several currencies, which do not add up."
_TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)
_SIGNIFICANT_DIGITS = r"^[-+]?0*(?<whole>\d*)\.?(?<decimals>\d*?)0*$"
_MOST_EXACT_DIGITS = 18  # So many always fit in 64 bits.
_MOST_MEANT_DECIMALS = 12  # More are the noise of a float that was printed in full.

FloatsOrUnits = NDArray[Any]


class Numbers(NamedTuple):
    """A column of numbers, each of which is `values[row] / 10**scale`. Floats have no scale."""

    values: FloatsOrUnits  # Zero where blank.
    blank: Mask
    scale: int = 0
    are_bare: bool = True  # No cell has a currency, or anything else beside its number.

    def amounts(self, keep: Mask | bool = True) -> Amounts:
        """Exact amounts, at the smallest scale that holds the kept ones. The others become zero."""
        trimmed = Amounts(self.values * keep, self.scale).trimmed()
        if not trimmed.scale:
            return to_amounts(trimmed.units)
        is_too_large = np.abs(trimmed.units, dtype=float).sum() >= MAX_TOTAL / 2
        if is_too_large:
            return replace(to_amounts(trimmed.numbers()), rounded=True)
        return trimmed


def is_numeric(column: pl.Series) -> bool:
    """Whether the column has a type of numbers, or has text that is all numbers and blanks."""
    if column.dtype != pl.String:
        return column.dtype.is_numeric()
    bare = _bare_or_null(column.unique()).drop_nulls()
    return len(bare) > 0 and _is_number(bare).all()


def _is_number(bare: pl.Series) -> pl.Series:
    return fits(bare, "point") | fits(bare, "comma")


def rough_numbers(column: pl.Series, decimal: str | None = None) -> Floats:
    """Floats for a guess to go by, with NaN wherever a cell is no number. "5%" is 5."""
    if column.dtype.is_numeric():
        return column.cast(pl.Float64).to_numpy()
    if column.dtype not in _TEXT_TYPES:
        return np.full(len(column), np.nan)
    coded = factorize(column.cast(pl.String))
    if decimal != "comma" and _are_plain(coded.distinct):
        return coded.spread(coded.distinct.cast(pl.Float64).to_numpy(), blank=np.nan)
    bare = _bare_or_null(coded.distinct).str.strip_chars_end(" %")
    styles = fitting_styles(bare, coded.distinct) or [likeliest_style(bare)]
    style = decimal or styles[0]
    is_number = fits(bare, style).fill_null(False)
    plain = plain_numbers(bare.set(~is_number, None), style)
    return coded.spread(plain.cast(pl.Float64, strict=False).to_numpy(), blank=np.nan)


def decimal_mark_of(columns: Sequence[pl.Series]) -> str | None:
    """The style "point" or "comma", if some of these columns show it and none shows the other."""
    shown_styles = set()
    for column in columns:
        if column.dtype != pl.String:
            continue
        texts = factorize(column).distinct
        styles = fitting_styles(_bare_or_null(texts).str.strip_chars_end(" %"), texts)
        if len(styles) == 1:
            shown_styles.add(styles[0])
    return shown_styles.pop() if len(shown_styles) == 1 else None


def _are_plain(texts: pl.Series) -> bool:
    """Whether all are like -12.5, as most are. That spares a dozen passes over them."""
    return texts.str.contains(r"^-?[0-9]+(\.[0-9]+)?$").all()


def _bare_or_null(texts: pl.Series) -> pl.Series:
    if _are_plain(texts):
        return texts
    bare = bare_numbers(texts)
    return bare.set(is_missing(texts) | (bare == "-"), None)  # Accountants write "$ -".


class _TextColumn(NamedTuple):
    """A column of text that is to become numbers. Each distinct text is looked at once."""

    header: str
    coded: Coded
    bare: pl.Series  # For each distinct text, its bare number, or null if it stands for none.
    styles: list[str]  # Those that fit every cell.

    @classmethod
    def of(cls, column: pl.Series) -> "_TextColumn":
        coded = factorize(column.cast(pl.String))
        bare = _bare_or_null(coded.distinct)
        return cls(column.name, coded, bare, fitting_styles(bare, coded.distinct))


def numbers_of(
    columns: Sequence[pl.Series],
    grid: Grid,
    decimal: str | None,
    remedy: Text = "choose another column",
    likely: str | None = None,
) -> list[Numbers]:
    """The numbers in each column. A cell that is none is an error, which ends with the `remedy`.

    Unless `decimal` gives it, the columns of text settle the decimal mark together: "1,5" in one
    shows that "1,234" in another has decimals too. Where none shows it, it is the `likely` one.
    """
    texts = {column.name: _TextColumn.of(column) for column in columns if _is_text(column, grid)}
    shown_styles = {text.styles[0] for text in texts.values() if len(text.styles) == 1}
    if likely and not shown_styles:
        shown_styles = {likely}

    parsed = []
    for column in columns:
        if column.name in texts:
            text = texts[column.name]
            style = decimal or _style_of(text, shown_styles, grid)
            numbers = _from_text(text, style, grid, remedy)
        else:
            numbers = _from_typed(column)
        _refuse_infinity(numbers, column.name, grid)
        parsed.append(numbers)
    return parsed


def _is_text(column: pl.Series, grid: Grid) -> bool:
    """Whether the column is read as text. One that is neither text nor numbers is an error."""
    # Single floats go through their shortest spelling, or 1.1 would become 1.100000023.
    if column.dtype in (*_TEXT_TYPES, pl.Null, pl.Float32):
        return True
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return False
    problem = f"expected numbers, not {column.dtype}. Choose another column."
    raise grid.error(0, column.name, problem)


def _style_of(text: _TextColumn, shown_styles: set[str], grid: Grid) -> str:
    """The style that the column shows; or else the one that the other columns agree on."""
    if not text.styles:
        return likeliest_style(text.bare)  # The cells that do not fit it are refused later.
    if len(text.styles) == 1:
        return text.styles[0]
    if len(shown_styles) == 1:
        return next(iter(shown_styles))

    # A point starts decimals. But between semicolons a decimal comma is usual, and money seldom
    # has three decimals.
    doubts_a_point = grid.separator == ";" or has_currency_sign(text.coded.distinct)
    doubtful_mark = "[.,]" if doubts_a_point else ","
    is_doubtful = text.bare.str.contains(doubtful_mark) & ~text.bare.str.contains(TYPED_NUMBER)
    if is_doubtful.any():
        row, cell = text.coded.first_row(is_doubtful)
        problem = f"the mark in {cell!r} may start decimals or group thousands. Add one of these:"
        choices = [Setting(decimal=style) for style in STYLES]
        raise grid.error(row, text.header, problem, choices=choices)
    return "point"


def _from_text(text: _TextColumn, style: str, grid: Grid, remedy: Text) -> Numbers:
    is_number = fits(text.bare, style)
    if not is_number.all():
        row, cell = text.coded.first_row(~is_number)
        example = f"1234{STYLES[style].decimal}5"
        problem = f"{cell!r} is not a number like {example}. Correct it, or "
        holds_words = not _is_number(text.bare).any()
        if holds_words and not is_like(text.header, "quantity", "price", "total"):
            problem = (
                f"it holds no numbers like {example}. Correct it, or "  # Perhaps it has names.
            )
        raise grid.error(row, text.header, problem, remedy, ".")
    distinct = _from_typed(_in_most_exact_type(plain_numbers(text.bare, style)))
    return Numbers(
        values=text.coded.spread(distinct.values, blank=0),
        blank=text.coded.spread(distinct.blank, blank=True),
        scale=distinct.scale,
        are_bare=text.bare.equals(text.coded.distinct),
    )


def _in_most_exact_type(plain: pl.Series) -> pl.Series:
    """Texts of numbers as integers; or else as decimals, if their digits fit; or else as floats."""
    integers = plain.cast(pl.Int64, strict=False)
    if integers.null_count() == plain.null_count():
        return integers
    digits = plain.str.extract_groups(_SIGNIFICANT_DIGITS).struct.unnest()
    has_exponents = digits["whole"].null_count() > plain.null_count()
    decimals = _greatest_length(digits["decimals"])
    all_digits = _greatest_length(digits["whole"]) + decimals
    if has_exponents or decimals > _MOST_MEANT_DECIMALS or all_digits > _MOST_EXACT_DIGITS:
        return plain.cast(pl.Float64)
    return plain.cast(pl.Decimal(scale=decimals))


def _greatest_length(texts: pl.Series) -> int:
    length = texts.str.len_bytes().max()
    return length if isinstance(length, int) else 0


def _from_typed(column: pl.Series) -> Numbers:
    """Integers and decimals stay exact where they fit in 64 bits. All else becomes floats."""
    if isinstance(column.dtype, pl.Decimal):
        units, scale = _at_smallest_scale(column.to_physical(), column.dtype.scale)
        if scale <= MAX_SCALE and (units.abs() < MAX_TOTAL).all():
            return _with_blanks(units.cast(pl.Int64), scale)
    if column.dtype.is_integer() and column.dtype not in (pl.Int128, pl.UInt128):
        return _with_blanks(column)
    return _with_blanks(column.cast(pl.Float64).fill_nan(None))


def _at_smallest_scale(units: pl.Series, scale: int) -> tuple[pl.Series, int]:
    """Drops the zeros that all end in: 1500 and 250 at scale 3 are 150 and 25 at scale 2."""
    ten = pl.Series([10], dtype=pl.Int128)
    while scale and (units % ten == 0).all():
        units = units // ten
        scale -= 1
    return units, scale


def _with_blanks(column: pl.Series, scale: int = 0) -> Numbers:
    return Numbers(
        values=column.fill_null(0).to_numpy(), blank=column.is_null().to_numpy(), scale=scale
    )


def _refuse_infinity(numbers: Numbers, header: str, grid: Grid) -> None:
    if numbers.values.dtype.kind != "f":
        return
    is_infinite = np.isinf(numbers.values)
    if is_infinite.any():
        raise grid.error(int(is_infinite.argmax()), header, "the number is infinite. Correct it.")


def refuse_mixed_signs(column: pl.Series, rows: Positions, grid: Grid) -> None:
    """Refuses a column whose cells in these rows have the signs of several currencies."""
    if column.dtype != pl.String:
        return
    cells = column if len(rows) == len(column) else column.gather(rows)
    signs = _signs_in(cells.unique(maintain_order=True)).drop_nulls().unique(maintain_order=True)
    if len(signs) <= 1:
        return
    first_sign, second_sign = signs.head(2)
    first_with_second_sign = (_signs_in(cells) == second_sign).arg_true()[0]
    row = int(rows[first_with_second_sign])
    problem = f"{column[row]!r} is not in {first_sign}, as earlier lines are. "
    raise grid.error(row, column.name, problem, "Convert all to one currency.")


def _signs_in(texts: pl.Series) -> pl.Series:
    """Each text's currency, or null. "Rp." is "Rp"."""
    return texts.str.normalize("NFKC").str.extract(f"({CURRENCY})").str.strip_suffix(".")


def has_currency_sign(column: pl.Series) -> bool:
    """Whether any cell is a number with a currency."""
    if column.dtype != pl.String:
        return False
    with_signs = column.filter(column.str.contains(CURRENCY)).unique()
    return _is_number(bare_numbers(with_signs)).any()
