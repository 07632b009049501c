"""The conditions of `where`: which rows they choose."""

import math
import operator
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import polars as pl

from gainset.model.amounts import exact
from gainset.model.arrays import Mask
from gainset.model.errors import InputError, suggestion
from gainset.model.messages import Message, Option
from gainset.model.transactions import BLANK_TIME
from gainset.reading.cells.dates import rough_times, span_of, times_of
from gainset.reading.cells.grids import Grid
from gainset.reading.cells.labels import Coded, labels_of, of_distinct
from gainset.reading.cells.numbers import is_numeric, numbers_of, rough_numbers

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SEARCHES = ("~", "!~")  # Contains, and does not contain.
_NEGATIONS = ("!=", "!~")
_WORDING_OF_FAILURE = {"=": "is not", "!=": "is", "~": "does not contain", "!~": "contains"}
_CONDITION = re.compile(r"(.*?)\s*(!=|!~|<=|>=|=|<|>|~)(.*)", re.DOTALL)
_OTHER_SIGNS = re.compile(r"[!^*|&]$")
_DATE = re.compile(r"\d{4}-\d\d(-\d\d([T ][\d:]+)?)?")
_NUMBER = re.compile(r"[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)")
_LOOKS_LIKE_AN_ID = r"^(0\d|\d{16})"
_SIGNS = "=, !=, ~, !~, <, <=, > or >=, as in Country=France, Name~bag or Quantity>=10"


class Formats(NamedTuple):
    """How the table writes numbers and dates, where that is known."""

    decimal: str | None = None
    date_order: str | None = None


@dataclass(frozen=True)
class Condition:
    column: str
    sign: str
    values: tuple[str, ...]  # Several are alternatives for "=".
    option: str = field(default="where", compare=False)  # For errors: where it was written.
    may_quote: bool = field(default=False, compare=False)  # Whether hints may show its cells.

    @property
    def is_comparison(self) -> bool:
        """Whether the cells are read as numbers or dates, and not as labels."""
        return self.sign in _COMPARISONS

    @property
    def texts(self) -> list[str]:
        """As the user would write it."""
        return [f"{self.column}{self.sign}{value}" for value in self.values]

    @property
    def failure(self) -> str:
        values = " or ".join(value or "blank" for value in self.values)
        wording = _WORDING_OF_FAILURE.get(self.sign, f"is not {self.sign}")
        return f"where {self.column} {wording} {values}"

    @property
    def holds_for_blank(self) -> bool:
        if self.is_comparison:
            return False
        return ("" in self.values) != (self.sign in _NEGATIONS)

    def is_on_dates(self, grid: Grid) -> bool:
        column = grid.sample[self.column].drop_nulls()
        is_dated = len(column) > 0 and _holds_dates(column)
        names_a_date = self.sign not in _SEARCHES and bool(_DATE.fullmatch(self.values[0]))
        return is_dated or names_a_date

    def holds(self, cells: Coded, grid: Grid, formats: Formats) -> Mask:
        """For each row. Each distinct cell is judged once."""
        distinct, grid = cells.distinct, of_distinct(cells, grid)
        if self.is_comparison:
            holds = self._compares(distinct, grid, formats)
        else:
            matches = [self._matches(distinct, value, grid, formats) for value in self.values]
            is_match = np.logical_or.reduce(matches)
            holds = ~is_match if self.sign in _NEGATIONS else is_match
        return cells.spread(holds, self.holds_for_blank)

    def check_values(self, cells: Coded, grid: Grid, formats: Formats) -> list[str]:
        """Notes on values that no row has. A likely slip is refused."""
        if self.is_comparison:
            return []
        grid = of_distinct(cells, grid)
        notes = []
        for value in filter(None, self.values):
            if self._matches(cells.distinct, value, grid, formats).any():
                continue
            self._refuse_second_sign(value)
            hint = self._hint(value, cells)
            lacking = f"no line has {value!r} in the column {self.column!r}."
            if hint or self.sign not in _NEGATIONS:
                raise InputError(Option(self.option), f": {lacking}{hint}")
            notes.append(f"Nothing to leave out: {lacking}")
        return notes

    def _hint(self, value: str, cells: Coded) -> str:
        """A sentence on the cells that a value may be a slip for. It is empty if there are none."""
        if self.sign in _SEARCHES:
            return ""
        hint = suggestion(value, labels_of(cells.distinct).texts)
        if hint and not self.may_quote:
            search = "!~" if self.sign in _NEGATIONS else "~"
            return f" Some come close. Check the spelling, or give a part of it after {search}."
        return hint

    def _refuse_second_sign(self, value: str) -> None:
        if value.startswith(("=", "<", ">", "~")):
            raise InputError(
                Option(self.option), f" compares with {_SIGNS}; not with {self.sign}{value[0]}."
            )

    def _matches(self, column: pl.Series, value: str, grid: Grid, formats: Formats) -> Mask:
        if self.sign not in _SEARCHES:
            return self._equals(column, value, grid, formats)
        labels = labels_of(column, grid, nulls=False)
        part = _caseless(pl.Series([value])).item()
        return labels.where(_caseless(labels.texts).str.contains(part, literal=True))

    def _equals(self, column: pl.Series, value: str, grid: Grid, formats: Formats) -> Mask:
        labels = labels_of(column, grid, nulls=False)
        if column.dtype == pl.Boolean:
            value = value.lower()
        equal = labels.where(labels.texts == value, blank=not value)
        if _NUMBER.fullmatch(value):
            equal |= labels.where(_is_the_number(labels, value, formats))
        is_year = column.dtype.is_temporal() and re.fullmatch(r"\d{4}", value)
        names_a_date = _DATE.fullmatch(value) or is_year
        if names_a_date and (is_numeric(column) or _holds_dates(column)):
            times = times_of(column, grid, formats.date_order)
            if times.dtype.kind == "M":
                start, end = span_of(value, Option(self.option), times)
                equal |= (start <= times) & (times < end)
        return equal

    def _compares(self, column: pl.Series, grid: Grid, formats: Formats) -> Mask:
        """A blank meets no comparison."""
        (value,) = self.values
        self._refuse_second_sign(value)
        if _DATE.fullmatch(value) or _holds_dates(column):
            return self._compares_times(column, grid, formats)
        limit = exact(
            value, Message(Option(self.option), f": what follows {self.column}{self.sign}")
        )
        (numbers,) = numbers_of([column], grid, None, "compare with = or !=", formats.decimal)
        compare = _COMPARISONS[self.sign]
        if numbers.values.dtype.kind == "f":
            return np.asarray(~numbers.blank & compare(numbers.values, float(limit)))
        # Among whole numbers, "< 2.5" is "< 3", and "<= 2.5" is "<= 2".
        scaled = limit * 10**numbers.scale
        whole_limit = math.ceil(scaled) if self.sign in ("<", ">=") else math.floor(scaled)
        return np.asarray(~numbers.blank & compare(numbers.values, whole_limit))

    def _compares_times(self, column: pl.Series, grid: Grid, formats: Formats) -> Mask:
        """A day, a month or a year stands for all of it."""
        times = times_of(column, grid, formats.date_order)
        start, end = span_of(self.values[0], Option(self.option), times)
        holds = {"<": times < start, "<=": times < end, ">": times >= end, ">=": times >= start}
        return np.asarray(holds[self.sign] & (times.view(np.int64) != BLANK_TIME))


def conditions_in(texts: Iterable[str], tables: Sequence[Grid], option: str) -> list[Condition]:
    """Each on a column of the first table that has it. Values after "=" are alternatives."""
    headers = [header for table in tables for header in table.headers]
    alternatives: dict[str, list[str]] = {}
    others = []
    singles = [single for text in texts for single in _split_at_and(text, headers, option)]
    for text in singles:
        name, sign, value = _parts_of(text, headers, option)
        table = next((table for table in tables if table.has(name)), tables[0])
        column = table.find(name, option)
        if sign == "=":
            alternatives.setdefault(column, []).append(value)
        else:
            others.append(Condition(column, sign, (value,), option))
    equalities = [
        Condition(column, "=", tuple(values), option) for column, values in alternatives.items()
    ]
    return equalities + others


def _split_at_and(text: str, headers: Sequence[str], option: str) -> list[str]:
    """The conditions in "Region!=West and Segment=Consumer". Any other joining is refused.

    Only a word that a column and a sign follow joins conditions, so "Name=Salt and pepper" is one.
    """
    a_condition = rf"(?=(?:{'|'.join(map(re.escape, headers))})\s*(?:!=|!~|[=<>~]))"
    parts = re.split(rf"(?i)(?:\s+and\s+|\s*&&?\s*){a_condition}", text)
    for part in parts:
        if joint := re.search(rf"(?i)(\sor\s|[,;|]+)\s*{a_condition}", part):
            raise InputError(
                Option(option),
                f" joins conditions only with 'and', and not with {joint[1].strip()!r}. Several "
                "with = on one column are alternatives.",
            )
    return parts


def _parts_of(text: str, headers: Iterable[str], option: str) -> tuple[str, str, str]:
    """The column, the sign and the value. A header may hold a sign itself."""
    header = max((header for header in headers if text.startswith(header)), key=len, default="")
    match = _CONDITION.fullmatch(text.removeprefix(header))
    if not match or not (header or match[1]) or _OTHER_SIGNS.search(match[1]):
        raise InputError(
            Option(option), f" needs a column, a value, and one of {_SIGNS}; not {text!r}."
        )
    column, sign, value = header + match[1], match[2], match[3].strip()
    if sign in _SEARCHES and not value:
        raise InputError(Option(option), f" needs some text after {sign}, as in Name{sign}bag.")
    return column, sign, value


def _caseless(texts: pl.Series) -> pl.Series:
    """The texts in capitals, which also make one of ß and ss, and of the Turkish kinds of i."""
    return texts.str.normalize("NFKC").str.to_uppercase().str.replace_all("İ", "I")


def _holds_dates(column: pl.Series) -> bool:
    if column.dtype in (pl.Date, pl.Datetime):
        return True
    return not is_numeric(column) and rough_times(column, None) is not None


def _is_the_number(labels: Coded, value: str, formats: Formats) -> pl.Series:
    """10 is 10.0, but an id keeps its zeros, and a long one every digit."""
    if labels.distinct.dtype.is_integer():
        return labels.texts == str(Fraction(value))
    is_equal = pl.Series(rough_numbers(labels.distinct, formats.decimal) == float(value))
    return is_equal & ~labels.texts.str.contains(_LOOKS_LIKE_AN_ID)
