"""How a table of cases wrote its numbers, so that a query can read them too."""

from typing import NamedTuple

import polars as pl

from gainset.reading.cells.cell_types import TYPED
from gainset.reading.cells.number_styles import STYLES, is_missing

MINUS_SIGNS = "-−–("  # A bracket is an accountant's minus.


class NumberSpelling(NamedTuple):
    """In ($1,200.50) the decimal mark is the point, and the others are $(),"""

    decimal: str
    others: str  # Every character that is neither that nor a digit, once.


# For each column that is not plain numbers. None if no spelling gives its numbers.
Spellings = dict[int, NumberSpelling | None]


def is_plain(column: pl.Series) -> bool:
    """Whether a column that holds numbers has them as a database would."""
    if column.dtype != pl.String:
        return column.dtype != pl.Duration
    texts = column.unique().drop_nulls().str.strip_chars().str.strip_suffix(TYPED)
    return not texts.filter(~is_missing(texts)).cast(pl.Float64, strict=False).has_nulls()


def spelling_of(column: pl.Series, numbers: pl.Series) -> NumberSpelling | None:
    """Return the spelling by which the column's text gives these numbers, if there is one."""
    if column.dtype != pl.String:
        return None
    cells = pl.DataFrame({"text": column, "number": numbers}).drop_nulls().unique()
    texts = cells["text"].str.strip_chars()
    marks = set("".join(texts.str.replace_all("[0-9]", "").unique()))
    is_negative = texts.str.contains_any(list(MINUS_SIGNS))
    for decimal, _ in STYLES.values():
        digits = texts.str.replace_all(f"[^0-9{decimal}]", "").str.replace(",", ".")
        sizes = digits.cast(pl.Float64, strict=False)
        if (-sizes).zip_with(is_negative, sizes).is_close(cells["number"]).all(ignore_nulls=False):
            return NumberSpelling(decimal, "".join(sorted(marks - {decimal})))
    return None
