"""Words with which a table calls a line cancelled, a return or no sale, or its buyer unknown."""

import re
from collections.abc import Callable

import numpy as np
import polars as pl

from gainset.model.arrays import Mask
from gainset.reading.cells.labels import BLANK_CODE, Coded, holds_labels, labels_of
from gainset.reading.cells.words import cell_pattern, cell_words, plain_words

YES = {"true", "t", "yes", "y", "x", "1", "1.0"}
NO = {"false", "f", "no", "n", "0", "0.0", "?", "-", "", "na", "nan"}
MANGLED_ID = r"^\d([.,]\d+)?E\+\d\d$"  # What a spreadsheet leaves of a long id: 5.36E+11.
_NO_IN_OTHER_LANGUAGES = {"não", "nao", "non", "nein", "nee", "nie", "нет", "hayır", "tidak", "否"}
_NUMBERS_FOR_NOBODY = ("0", "-1", "-", "?")
_LONGEST_MARK = 60  # A longer cell is a sentence, which may mention a refund and not be one.


def is_word_for(concept: str, cell: str) -> bool:
    """Whether the whole cell is a word for the concept, such as "Purchase" for `sale`."""
    if len(cell) > _LONGEST_MARK:
        return False
    return cell_pattern(concept).fullmatch(plain_words(cell)) is not None


def _has_word_for(concept: str, cell: str) -> bool:
    return len(cell) <= _LONGEST_MARK and bool(cell_pattern(concept).search(plain_words(cell)))


def says_done(cell: str) -> bool:
    """Whether a status says that the order was paid or delivered."""
    return _has_word_for("done", cell)


def says_no_sale(cell: str) -> bool:
    """Whether a type of row is like "Product viewed" or "Other fee"."""
    return _has_word_for("no_sale", cell)


def says_undone(cell: str) -> bool:
    """Whether a status is like "Shipped - returned", and not like "Partly refunded"."""
    if len(cell) > _LONGEST_MARK:
        return False
    other_words, matches = cell_pattern("undone").subn(" ", plain_words(cell))
    return matches > 0 and not cell_pattern("qualifier").search(other_words)


def _rows_where(column: pl.Series, test: Callable[[str], bool]) -> Mask:
    coded = labels_of(column)
    return coded.where(pl.Series(map(test, coded.texts), dtype=pl.Boolean))


def marks_undone(column: pl.Series) -> Mask:
    """The rows whose status says cancelled, unpaid or refunded."""
    return _rows_where(column, says_undone)


def marks_flagged(column: pl.Series) -> Mask:
    """The rows with any entry but a no, in a column such as `cancelled at`."""
    coded = labels_of(column)
    return coded.where(~coded.texts.str.to_lowercase().is_in([*NO, *_NO_IN_OTHER_LANGUAGES]))


def marks_returns(column: pl.Series) -> Mask:
    """The rows whose type is a return."""
    return _rows_where(column, lambda cell: is_word_for("return", cell))


def marks_no_sale(column: pl.Series) -> Mask:
    """The rows whose type is a view, a payout or the like."""
    return _rows_where(column, says_no_sale)


def known_customers(customers: Coded) -> Coded:
    """The same with blanks where a till gives all unknown buyers one name, such as 0 or Guest."""
    words = [*_NUMBERS_FOR_NOBODY, *cell_words("nobody")]
    alternatives = ["[- ]".join(map(re.escape, word.split())) for word in words]
    is_nobody = customers.texts.str.contains(f"(?i)^({'|'.join(alternatives)})$")
    if not is_nobody.any():
        return customers
    codes = np.where(customers.where(is_nobody), BLANK_CODE, customers.codes)
    return Coded(codes, customers.distinct)


def is_flag(column: pl.Series) -> bool:
    """Whether every cell says yes or no."""
    if column.dtype == pl.Boolean:
        return True
    if not holds_labels(column) or column.dtype.is_temporal():
        return False
    return bool(flag_words(column).is_in([*YES, *NO]).all())


def flag_words(column: pl.Series) -> pl.Series:
    """The cells as `YES` and `NO` spell them."""
    if column.dtype.is_float():
        column = column.fill_nan(None)
    return column.cast(pl.String).str.strip_chars().str.to_lowercase().fill_null("")
