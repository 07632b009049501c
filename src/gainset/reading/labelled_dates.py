"""Dates in a table of cases. A model has noon on 1 June 2024 as the number 20240601.5.

A time with a zone is taken in UTC, as that is all that a database keeps of it.
"""

from enum import StrEnum

import numpy as np
import polars as pl

from gainset.model.arrays import Times
from gainset.reading.cells.dates import (
    SECONDS_A_DAY,
    date_order_of,
    from_spreadsheet_days,
    rough_times,
    times_of,
)
from gainset.reading.cells.grids import Grid
from gainset.reading.cells.labels import holds_labels, label_texts
from gainset.reading.cells.number_styles import is_missing

EARLIEST_DATE = 1900_01_01
LATEST_DATE = 2100_12_31

_OFFSET = r"(?:UTC|GMT)?(?<sign>[-+])(?<hours>\d\d):?(?<minutes>\d\d)?"
_CLOCK_WITH_OFFSET = rf":\d\d(?:\.\d+)? ?{_OFFSET}$"

# The spellings that a query can read.
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"({'|'.join(MONTHS)})(r?uary|ch|il|e|y|ust|t|t?ember|ober)?\.?"
_WEEKDAY = r"((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY = r"\d\d?(st|nd|rd|th)?"
_CLOCK = r"([T ]\d\d?:\d\d(:\d\d(\.\d+)?)? ?([AP]M|Z|UTC|[-+]\d\d(:?\d\d)?)?)?"
_IN_FIGURES = rf"(?i)^(\d{{1,4}}[-./]\d\d?[-./]\d{{1,4}}{_CLOCK}|\d{{4}}[-/]\d\d)$"
_YEAR_LAST = rf"({_DAY}[- ]?{_MONTH}|{_MONTH}[- ]{_DAY}[- ,]),?[- ]?\d{{2,4}}"
_WITH_A_MONTH = rf"(?i)^{_WEEKDAY}({_YEAR_LAST}|\d{{4}}[- ]{_MONTH}[- ]{_DAY}){_CLOCK}$"


class DateStyle(StrEnum):
    """How a column of training gave its dates."""

    YEAR_FIRST = "ymd"  # Also others with no order to know: typed, serial, or with Mar or March.
    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"
    OTHER = "other"

    @property
    def order(self) -> str | None:
        """As the reader's `date_order`."""
        return self.value if self in (DateStyle.DAY_FIRST, DateStyle.MONTH_FIRST) else None


def date_style_of(column: pl.Series, order: str | None) -> DateStyle | None:
    """Return None unless the column holds dates."""
    if column.dtype in (pl.Date, pl.Datetime):
        return DateStyle.YEAR_FIRST
    if not (column.dtype == pl.String or column.dtype.is_numeric()) or not column.count():
        return None
    numbers = _as_numbers(column)
    if numbers is not None and _dates_of_numbers(numbers) is None:
        return None
    if rough_times(column, order) is None:
        return None
    if numbers is not None:
        return DateStyle.YEAR_FIRST

    texts = _filled_texts(column)
    if texts.str.contains(_WITH_A_MONTH).all():
        return DateStyle.YEAR_FIRST
    if not texts.str.contains(_IN_FIGURES).all():
        return DateStyle.OTHER
    if texts.str.contains(r"^\d{4}").all():
        return DateStyle.YEAR_FIRST
    return DateStyle(order or date_order_of(column) or DateStyle.DAY_FIRST)


def dates_as_numbers(column: pl.Series, grid: Grid, order: str | None) -> pl.Series:
    """Return a column that is meant to hold dates as a model's numbers, or say what is wrong."""
    if isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone:
        column = column.dt.convert_time_zone("UTC")
    numbers = _as_numbers(column) if holds_labels(column) else None
    if numbers is None:
        dates = _in_utc(times_of(column, grid, order), column)
    elif (dates_of_numbers := _dates_of_numbers(numbers)) is not None:
        dates = dates_of_numbers
    else:
        problem = (
            "the model has dates here, and these numbers are none. Write them like 2024-03-31."
        )
        raise grid.error(int(numbers.is_not_null().arg_max() or 0), column.name, problem)
    return number_of_dates(dates).alias(column.name)


def number_of_dates(dates: pl.Series) -> pl.Series:
    days = dates.dt.to_string("%Y%m%d").cast(pl.Int64)
    hours = dates.dt.hour() + dates.dt.minute() / 60
    return days + hours / 24


def durations_as_days(column: pl.Series) -> pl.Series:
    """Any other column stays as it is."""
    return column.dt.total_seconds() / SECONDS_A_DAY if column.dtype == pl.Duration else column


def _filled_texts(column: pl.Series) -> pl.Series:
    texts = label_texts(column.unique()).drop_nulls()
    return texts.filter(~is_missing(texts))


def _as_numbers(column: pl.Series) -> pl.Series | None:
    """Return the column as floats, if all that it holds is plain numbers."""
    if column.dtype.is_numeric():
        return column.cast(pl.Float64).fill_nan(None)
    if column.dtype.is_temporal():
        return None
    if _filled_texts(column).cast(pl.Float64, strict=False).has_nulls():
        return None
    return label_texts(column).cast(pl.Float64, strict=False).fill_nan(None)


def _dates_of_numbers(numbers: pl.Series) -> pl.Series | None:
    """Return the dates, if all are like 20240601.5 or all are a spreadsheet's days."""
    if not numbers.is_between(EARLIEST_DATE, LATEST_DATE + 1).all():
        return from_spreadsheet_days(numbers)
    days = numbers.cast(pl.Int64).cast(pl.String).str.to_datetime("%Y%m%d", strict=False)
    if days.count() < numbers.count():
        return None
    seconds = (numbers % 1 * SECONDS_A_DAY).round().cast(pl.Int64)
    return pl.select(pl.lit(days) + pl.duration(seconds=pl.lit(seconds))).to_series()


def _in_utc(times: Times, column: pl.Series) -> pl.Series:
    """Return the times, less any offset such as +02:00 that their cells end in."""
    dates = pl.Series(times.astype(np.dtype("datetime64[ms]")))
    if column.dtype != pl.String:
        return dates
    offsets = column.str.strip_chars().str.extract_groups(_CLOCK_WITH_OFFSET).struct.unnest()
    hours = (pl.col("sign") + pl.col("hours")).cast(pl.Int64).fill_null(0)
    minutes = (pl.col("sign") + pl.col("minutes")).cast(pl.Int64).fill_null(0)
    return offsets.select(pl.lit(dates) - pl.duration(hours=hours, minutes=minutes)).to_series()
