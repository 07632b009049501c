"""Cells as dates, and the periods that options choose."""

import re
from datetime import date, datetime
from typing import NamedTuple

import numpy as np
import polars as pl

from gainset.model.arrays import Mask, Times
from gainset.model.errors import InputError
from gainset.model.messages import Option, Setting
from gainset.model.timeline import Timeline, Unit
from gainset.model.transactions import BLANK_TIME
from gainset.reading.cells.date_styles import ORDERS, parse_dates
from gainset.reading.cells.grids import Grid
from gainset.reading.cells.headers import is_like
from gainset.reading.cells.labels import Coded, factorize, holds_labels, label_texts
from gainset.reading.cells.number_styles import is_missing
from gainset.reading.options import Moment

SECONDS_A_DAY = 86_400

_STARTS_WITH_A_YEAR = re.compile(r"\d{4}-|\d{1,4}$")
_EIGHT_DIGIT_DAY = r"^(19|20)\d{6}$"
_DAY_OR_MONTH_FIRST = r"^\D*\d\d?[-/ ]\d"  # Perhaps after a weekday.
_ONLY_NUMBERS = r"^[-+]?[\d\s,]*\.?\d*$"  # Such as 2019.12, or the list 3,4,12.

# For a guess, a column holds dates if so few of its cells are none, and its years are likely.
_MOST_STRAYS = 0.1
_CELLS_TO_JUDGE_BY = 100
_LIKELY_YEARS = (1970, 2099)


class _PeriodCode(NamedTuple):
    shape: str
    first_day: str  # Added to a code, it makes a date.
    format: str


# 202403 is a month, unless others like it can only be weeks. As plain numbers they would jump.
_PERIOD_CODES = (
    _PeriodCode(shape=r"^(19|20)\d\d(0[1-9]|1[0-2])$", first_day="01", format="%Y%m%d"),
    _PeriodCode(shape=r"^(19|20)\d\d[0-5]\d$", first_day="1", format="%G%V%u"),
)

# A spreadsheet's date that has lost its format counts days. This range is from 1954 to 2119.
_SPREADSHEET_EPOCH = pl.datetime(1899, 12, 30)
FIRST_SPREADSHEET_DAY = 20_000
LAST_SPREADSHEET_DAY = 80_000


def times_of(column: pl.Series, grid: Grid, order: str | None) -> Times:
    """The column as dates to the second, or as whole numbers if it counts periods.

    `order` is "dmy" or "mdy". Without it, dates like 01/02/2024 must show their order themselves.
    """
    if column.dtype in (pl.Date, pl.Datetime):
        return _from_typed(column)
    if not holds_labels(column):
        raise grid.error(0, column.name, "expected a date in each cell.")
    coded = factorize(column)
    texts = _texts_of(coded.distinct)
    times = _from_numbers(texts, coded)
    if times is None:
        dates = _from_spelt_dates(texts, order, coded, grid)
        times = coded.spread(_in_seconds(dates), blank="NaT")
    return times


def _texts_of(cells: pl.Series) -> pl.Series:
    """The cells as tidy text, with null for a word such as "n/a"."""
    texts = label_texts(cells)
    return texts.set(is_missing(texts), None)


def _from_typed(column: pl.Series) -> Times:
    if isinstance(column.dtype, pl.Datetime):
        column = column.dt.replace_time_zone(None)
    return _in_seconds(column)


def _in_seconds(dates: pl.Series) -> Times:
    return dates.to_numpy().astype("datetime64[s]")


def _from_numbers(texts: pl.Series, coded: Coded) -> Times | None:
    """Each row's time, if the `texts` of `coded` are numbers that stand for days or periods."""
    header = coded.distinct.name
    dates = from_spreadsheet_days(texts) if _is_headed_as_dates(header) else None
    if dates is None:
        dates = _from_period_codes(texts)
    if dates is not None:
        return coded.spread(_in_seconds(dates), blank="NaT")
    if _count_periods(texts):
        periods = texts.cast(pl.Int64).fill_null(BLANK_TIME)
        return coded.spread(periods.to_numpy(), blank=BLANK_TIME)
    return None


def _is_headed_as_dates(header: str) -> bool:
    return "date" in header.lower() or is_like(header, "time")


def from_spreadsheet_days(texts: pl.Series) -> pl.Series | None:
    """The dates, if all texts are a spreadsheet's days: 45376.5 is noon on 25 March 2024."""
    days = texts.cast(pl.Float64, strict=False)
    if days.null_count() != texts.null_count():
        return None
    if not days.is_between(FIRST_SPREADSHEET_DAY, LAST_SPREADSHEET_DAY).all():
        return None
    seconds = (pl.lit(days) * SECONDS_A_DAY).round().cast(pl.Int64)
    return pl.select(_SPREADSHEET_EPOCH + pl.duration(seconds=seconds)).to_series()


def _from_period_codes(texts: pl.Series) -> pl.Series | None:
    """The first day of each period, if all texts are months or weeks like 202403."""
    for code in _PERIOD_CODES:
        if texts.str.contains(code.shape).all():
            days = (texts + code.first_day).str.to_date(code.format, strict=False)
            if days.null_count() == texts.null_count():
                return days
    return None


def _count_periods(texts: pl.Series) -> bool:
    """Whether the texts are whole numbers, and none is a date like 20240325."""
    are_whole = texts.str.contains(r"^[0-9]{1,18}$").all()
    return are_whole and not texts.str.contains(_EIGHT_DIGIT_DAY).any()


def _are_most(marked: pl.Series) -> bool:
    """Whether over half of those that are not null are marked."""
    return 2 * int(marked.sum()) > marked.count()


def _from_spelt_dates(texts: pl.Series, order: str | None, coded: Coded, grid: Grid) -> pl.Series:
    """The dates in the one order that fits all. `texts` are the distinct values of `coded`."""
    header = coded.distinct.name
    best, *rivals = _readings(texts, order)
    if best.null_count() > texts.null_count():
        row, cell = coded.first_row(best.is_null() & texts.is_not_null())
        may_be_a_name = not (best.count() or _is_headed_as_dates(header) or "infinity" in cell)
        if may_be_a_name:
            raise grid.error(row, header, "it holds no dates like 2024-03-31. Choose another.")
        problem = f"{cell!r} is not a date, or not in the order of the others. "
        raise grid.error(row, header, problem, "Write it like 2024-03-31.")
    for rival in rivals:
        if rival.null_count() == best.null_count() and not rival.equals(best):
            row, cell = coded.first_row(rival != best)
            raise grid.error(
                row,
                header,
                f"{cell!r} may start with the day or the month. Say which with ",
                Setting(date_order="dmy"),
                " or ",
                Setting(date_order="mdy"),
                ".",
            )
    return best


def _readings(texts: pl.Series, order: str | None) -> list[pl.Series]:
    """The dates in each order that they may have. The order that reads the most comes first."""
    if order:
        return [parse_dates(texts, order)]
    if not texts.str.contains(_DAY_OR_MONTH_FIRST).any():
        return [parse_dates(texts, "dmy")]  # Dates with dots put the day first.
    return sorted((parse_dates(texts, each) for each in ORDERS), key=pl.Series.null_count)


def rough_times(column: pl.Series, order: str | None) -> Times | None:
    """Times for a guess to go by, or None if the column holds something else.

    Day and month come in the order that fits best, and a few cells that are no dates are blank.
    Plain numbers, but for 20240325, are times only under a header that says so.
    """
    if column.dtype in (pl.Date, pl.Datetime):
        return _from_typed(column)
    if not holds_labels(column) or not _may_be_times(column, order):
        return None
    coded = factorize(column)
    texts = _texts_of(coded.distinct)
    times = _from_numbers(texts, coded)
    if times is not None:
        return times
    dates, *_ = _readings(texts, order)
    strays = int(coded.where(dates.is_null() & texts.is_not_null()).sum())
    dated = int(coded.where(dates.is_not_null()).sum())
    if strays >= dated or strays > max(_MOST_STRAYS * (dated + strays), 1):
        return None
    return coded.spread(_in_seconds(dates), blank="NaT")


def _may_be_times(column: pl.Series, order: str | None) -> bool:
    """A quick test of some cells from all over the column."""
    filled = column.drop_nulls()
    texts = _texts_of(filled.gather_every(len(filled) // _CELLS_TO_JUDGE_BY + 1)).drop_nulls()
    if not _are_most(texts.str.contains(r"\d")):
        return False
    is_number = texts.str.contains(_ONLY_NUMBERS) & ~texts.str.contains(_EIGHT_DIGIT_DAY)
    if _are_most(is_number):
        return _is_headed_as_dates(column.name) or is_like(column.name, "clock", "calendar")
    dates, *_ = _readings(texts, order)
    return _are_most(dates.dt.year().is_between(*_LIKELY_YEARS).fill_null(False))


def date_order_of(column: pl.Series) -> str | None:
    """The order "dmy" or "mdy", if the column has dates like 25/03/2024 that fit one better."""
    if column.dtype != pl.String or not column.str.contains(r"^\D*\d\d?[-/. ]\d").any():
        return None
    texts = _texts_of(column.unique())
    read_by_order = {order: parse_dates(texts, order).count() for order in ORDERS}
    if read_by_order["dmy"] == read_by_order["mdy"]:
        return None
    return max(ORDERS, key=lambda order: read_by_order[order])


class Span(NamedTuple):
    """The times from `start` up to `end`, which is not among them."""

    start: np.datetime64 | int
    end: np.datetime64 | int


def span_of(value: str | date | int, option: Option, times: Times) -> Span:
    """The year, month, day or moment that an option gives: "2024-03" is all of March.

    Where the `times` count periods, the value must be a whole number.
    """
    if isinstance(value, datetime):
        text = value.replace(tzinfo=None).isoformat()
    else:
        text = str(value).strip()
    are_dates = times.dtype.kind == "M"
    try:
        start = _as_date(text) if are_dates else int(text)
    except ValueError:
        if are_dates:
            expected = "a date like 2024-03-31"
        else:
            expected = "a whole number, as the times in the data are"
        raise InputError(option, f" must be {expected}, not {text!r}.") from None
    return Span(start, start + 1)  # A date steps by its own unit, such as a month.


def _as_date(text: str) -> np.datetime64:
    """The text as a date. NumPy alone would also take "today", and 20240331 as a year."""
    if not _STARTS_WITH_A_YEAR.match(text):
        raise ValueError(text)
    return np.datetime64(text)


def in_period(times: Times, since: Moment, until: Moment) -> Mask:
    """Which times lie from `since` to `until`, both included. A blank time lies in no period."""
    is_inside: Mask = times.view(np.int64) != BLANK_TIME
    if since is not None:
        is_inside &= times >= span_of(since, Option("since"), times).start
    if until is not None:
        is_inside &= times < span_of(until, Option("until"), times).end
    return is_inside


def start_of_period(times: Times, since: Moment, until: Moment, last: str | int) -> Moment:
    """The `since` that also keeps to the `last` "3m" or so.

    That length ends with the latest of the times, or with the latest up to `until`.
    """
    candidates = times[in_period(times, since=None, until=until)]
    if not len(candidates):
        return since
    unit = Unit.SECOND if times.dtype.kind == "M" else Unit.NUMBER
    ticks = candidates.astype(unit.value, copy=False).view(np.int64)
    timeline = Timeline(unit, start=int(ticks.min()), end=int(ticks.max()) + 1, step=1)
    first_tick = max(timeline.start_of_last(last, "last"), timeline.start)
    (start,) = timeline.times([first_tick])
    if since is not None and span_of(since, Option("since"), times).start > start:
        return since
    return str(start).removesuffix("T00:00:00")
