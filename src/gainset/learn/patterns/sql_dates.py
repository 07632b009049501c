"""Reads a date in SQL, by arithmetic alone, as SQLite and DuckDB share no function for dates.

The cell's text is cut into its numbers, and those give the minutes since 1970 in UTC.
"""

from bisect import bisect_left
from datetime import datetime, timedelta
from string import ascii_lowercase

from gainset.reading.cells.dates import FIRST_SPREADSHEET_DAY, LAST_SPREADSHEET_DAY
from gainset.reading.labelled_dates import MONTHS, DateStyle

Step = dict[str, str]  # Formulas, by the names of the columns that they add.

_DIGITS = "0123456789"
_BETWEEN_NUMBERS = f"{ascii_lowercase} ,.-"
_EPOCH = datetime(1970, 1, 1)
_EPOCH_AS_SPREADSHEET_DAY = 25_569
_EPOCH_AS_DAY_OF_ERA = 719_469  # Counted as in `_days_since_epoch`.
_MINUTES_SEARCHED = range(-40_000_000, 70_000_000)  # From before 1900 to after 2100.
_FIRST_SHORT_YEAR_OF_1900S = 70


def first_minute_from(cut: float) -> int:
    """Return the first minute since 1970 that a model's number, such as 20240601.5, reaches."""

    def as_number(minute: int) -> float:
        time = _EPOCH + timedelta(minutes=minute)
        return int(f"{time:%Y%m%d}") + (time.hour + time.minute / 60) / 24

    return _MINUTES_SEARCHED.start + bisect_left(_MINUTES_SEARCHED, cut, key=as_number)


def date_steps(text: str, style: DateStyle, name: str) -> list[Step]:
    """Return the steps that end with the minutes as the column `name`; NULL if there is no date."""
    first, second, third, hour, minute, ending, number, year, month, day = (
        f"{name}_{part}"
        for part in (
            *("first", "second", "third", "hour", "minute", "ending", "number"),
            *("year", "month", "day"),
        )
    )
    figures, named_month = f"{name}_figures", f"{name}_named_month"
    spelling = _in_figures(f"LOWER({text})", figures, named_month)
    text = figures

    rest = text
    cutting = {}
    for part in (first, second, third, hour):
        cutting[part] = _leading_number(rest)
        rest = _after_leading_number(rest)
    cutting[minute] = _leading_number(rest)
    cutting[ending] = f"UPPER(REPLACE(LTRIM({rest}, '{_DIGITS}:. '), ':', ''))"  # PM, or +0200.
    has_under_three_parts = f"{_after_leading_number(_after_leading_number(text))} = ''"
    cutting[number] = (
        f"CASE WHEN {has_under_three_parts} AND LTRIM({text}, '{_DIGITS}.') = '' "
        f"THEN CAST('0' || {text} AS DOUBLE) END"
    )

    def either(in_number: str, year_first: str, year_last: str) -> str:
        return (
            f"CASE WHEN {number} IS NOT NULL THEN {in_number} "
            f"WHEN {first} > 31 THEN {year_first} ELSE {year_last} END"
        )

    is_day_first = f"{named_month} IS NOT NULL"
    is_month_first = "1 = 1"
    if style is DateStyle.DAY_FIRST:
        is_day_first = "1 = 1"
    elif style is DateStyle.YEAR_FIRST:  # Training showed no order, so a date must show its own.
        is_day_first += f" OR {first} > 12 OR {first} = {second} OR INSTR({text}, '.') IN (2, 3)"
        is_month_first = f"{second} > 12"
    day_part = f"CASE WHEN {is_day_first} THEN {first} WHEN {is_month_first} THEN {second} END"
    month_part = f"CASE WHEN {is_day_first} THEN {second} WHEN {is_month_first} THEN {first} END"
    century = (
        f"CASE WHEN {third} > 99 THEN 0 "
        f"WHEN {third} >= {_FIRST_SHORT_YEAR_OF_1900S} THEN 1900 ELSE 2000 END"
    )
    third_or_one = f"CASE {third} WHEN 0 THEN 1 ELSE {third} END"  # 2024-03 starts on the first.
    naming = {
        year: either(f"FLOOR({first} / 10000)", first, f"{third} + {century}"),
        month: either(f"FLOOR({first} / 100) % 100", second, month_part),
        day: either(f"{first} % 100", third_or_one, day_part),
    }

    midnight = f"1440 * ({_days_since_epoch(year, month, day)})"
    minutes = (
        f"CASE WHEN {first} = 0 THEN NULL "
        f"WHEN {number} BETWEEN {FIRST_SPREADSHEET_DAY} AND {LAST_SPREADSHEET_DAY} "
        f"THEN {_whole_minutes(f'{number} - {_EPOCH_AS_SPREADSHEET_DAY}')} "
        f"WHEN {month} NOT BETWEEN 1 AND 12 THEN NULL "
        f"WHEN {number} IS NOT NULL THEN {midnight} + {_whole_minutes(f'{number} - {first}')} "
        f"ELSE {midnight} + {_minutes_in_utc(hour, minute, ending)} END"
    )
    return [spelling, cutting, naming, {name: minutes}]


def _in_figures(text: str, figures: str, named_month: str) -> Step:
    """Make "13-3-2025 4:15" of "thu, march 13th, 2025 4:15". Text with no month is unchanged."""
    cases = [
        f"WHEN INSTR({text}, '{month}') > 0 THEN '-{number}-'"
        for number, month in enumerate(MONTHS, start=1)
    ]
    month = f"CASE {' '.join(cases)} END"
    from_first = f"LTRIM({text}, '{_BETWEEN_NUMBERS}')"
    from_second = f"LTRIM(LTRIM({from_first}, '{_DIGITS}'), '{_BETWEEN_NUMBERS}')"
    in_figures = f"{_leading_digits(from_first)} || {month} || {from_second}"
    return {figures: f"COALESCE({in_figures}, {text})", named_month: month}


def _leading_number(text: str) -> str:
    """The added zero makes 0 of a text that starts with no digit."""
    return f"CAST('0' || {_leading_digits(text)} AS DOUBLE)"


def _leading_digits(text: str) -> str:
    return f"SUBSTR({text}, 1, LENGTH({text}) - LENGTH(LTRIM({text}, '{_DIGITS}')))"


def _after_leading_number(text: str) -> str:
    """Return the text without its first digits and the one mark that follows them."""
    return f"SUBSTR(LTRIM({text}, '{_DIGITS}'), 2)"


def _whole_minutes(days: str) -> str:
    return f"FLOOR(ROUND(({days}) * 86400) / 60)"


def _days_since_epoch(year: str, month: str, day: str) -> str:
    """Years are counted from March, so that a leap day is the last of its year."""
    year = f"({year} - CASE WHEN {month} < 3 THEN 1 ELSE 0 END)"
    leap_days = f"FLOOR({year} / 4) - FLOOR({year} / 100) + FLOOR({year} / 400)"
    days_since_march = f"FLOOR((153 * (({month} + 9) % 12) + 2) / 5.0)"
    return f"365 * {year} + {leap_days} + {days_since_march} + {day} - {_EPOCH_AS_DAY_OF_ERA}"


def _minutes_in_utc(hour: str, minute: str, ending: str) -> str:
    hour = (
        f"CASE {ending} WHEN 'AM' THEN {hour} % 12 WHEN 'PM' THEN {hour} % 12 + 12 ELSE {hour} END"
    )
    sign = f"CASE SUBSTR({ending}, 1, 1) WHEN '+' THEN 1 WHEN '-' THEN -1 ELSE 0 END"
    offset_hours = _leading_number(f"SUBSTR({ending}, 2, 2)")
    offset_minutes = _leading_number(f"SUBSTR({ending}, 4, 2)")
    return f"60 * ({hour}) + {minute} - ({sign}) * (60 * {offset_hours} + {offset_minutes})"
