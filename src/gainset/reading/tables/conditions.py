"""The conditions of `where`: which lines they choose."""

import math
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import polars as pl

from gainset.model.amounts import exact
from gainset.model.arrays import Array
from gainset.model.errors import InputError, suggestion
from gainset.model.keywords import Label
from gainset.model.messages import Message, Option
from gainset.model.query import as_labels
from gainset.model.transactions import BLANK_TIME
from gainset.reading.tables.cells import labels_of
from gainset.reading.tables.dates import rough_times, span_of, times_of
from gainset.reading.tables.grids import Grid
from gainset.reading.tables.numbers import is_numeric, numbers_of, rough_numbers

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r"(.+?)\s*(!=|<=|>=|=|<|>)(.*)", re.DOTALL)
_DATE = re.compile(r"\d{4}-\d\d(-\d\d([T ][\d:]+)?)?")
_NUMBER = re.compile(r"[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)")
_WHERE = Option("where")
_HOW = "=, !=, <, <=, > or >=, as in Country=France or Quantity>=10"


@dataclass(frozen=True)
class Condition:
    column: str
    sign: str
    values: tuple[str, ...]  # Several are alternatives for "=".

    @property
    def failure(self) -> str:
        values = " or ".join(value or "blank" for value in self.values)
        wording = {"=": "is not", "!=": "is"}.get(self.sign, f"is not {self.sign}")
        return f"where {self.column} {wording} {values}"

    def holds(
        self, column: pl.Series, grid: Grid, options: Mapping[str, Any]
    ) -> tuple[Array, list[str]]:
        """For each line; and the values that no line has."""
        if self.sign in _ORDERS:
            return _compared(column, self.sign, self.values[0], grid, options), []
        matches = {value: _equal(column, value, grid, options) for value in self.values}
        unmet = [value for value, lines in matches.items() if value and not lines.any()]
        equal = np.logical_or.reduce(list(matches.values()))
        return (equal if self.sign == "=" else ~equal), unmet

    def unmet(self, value: str, present: Iterable[str]) -> str:
        """A likely slip is refused. To leave out what is not there only needs saying."""
        hint, lacking = (
            suggestion(value, present),
            f"no line has {value!r} in the column {self.column!r}.",
        )
        if value[0] in "=<>":
            raise InputError(_WHERE, f" compares with {_HOW}; not with {self.sign}{value[0]}.")
        if hint or self.sign == "=":
            raise InputError(_WHERE, f": {lacking}{hint}")
        return f"Nothing to leave out: {lacking}"


def conditions_in(
    where: Any, find: Callable[[str], str], headers: Iterable[str]
) -> list[Condition]:
    if isinstance(where, Mapping):
        triples = [
            (column, "=", value)
            for column, values in where.items()
            for value in as_labels(values) or [""]
        ]
    else:
        triples = [_parsed(str(text), headers) for text in as_labels(where)]
    conditions: list[Condition] = []
    alternatives: dict[str, list[str]] = {}
    for column, sign, value in triples:
        if sign == "=":
            alternatives.setdefault(find(column), []).append(str(value).strip())
        else:
            conditions.append(Condition(find(column), sign, (str(value).strip(),)))
    return [
        Condition(column, "=", tuple(values)) for column, values in alternatives.items()
    ] + conditions


def _parsed(text: str, headers: Iterable[str]) -> tuple[str, str, Label]:
    own = max((header for header in headers if text.startswith(header)), key=len, default="")
    match = _CONDITION.fullmatch(text[max(len(own) - 1, 0) :])  # A header may hold a sign itself.
    if not match or (re.search(r"[~^*|&]$", match[1]) and len(match[1]) > 1):
        raise InputError(_WHERE, f" needs a column, a value, and one of {_HOW}; not {text!r}.")
    return text[: max(len(own) - 1, 0)] + match[1], match[2], match[3]


def _equal(column: pl.Series, value: str, grid: Grid, options: Mapping[str, Any]) -> Array:
    coded = labels_of(column, grid, nulls=False)
    if column.dtype == pl.Boolean:
        value = value.lower()
    lines = coded.where(coded.texts == value, blank=not value)
    if _NUMBER.fullmatch(value) and not coded.distinct.dtype.is_integer():
        # 10 is 10.0, but an id keeps its zeros, and a long one every digit.
        numbers = pl.Series(rough_numbers(coded.distinct, options.get("decimal")) == float(value))
        lines |= coded.where(numbers & ~coded.texts.str.contains(r"^(0\d|\d{16})"))
    elif _NUMBER.fullmatch(value) and Fraction(value).denominator == 1:
        lines |= coded.where(coded.texts == str(Fraction(value)))
    is_time = _DATE.fullmatch(value) or (
        column.dtype.is_temporal() and re.fullmatch(r"\d{4}", value)
    )
    if is_time and (column.dtype.is_temporal() or rough_times(column, grid, None) is not None):
        times = times_of(column, grid, options.get("date_order"))
        if times.dtype.kind == "M":
            start, end = span_of(value, _WHERE, times)
            lines |= (start <= times) & (times < end)
    return lines


def _compared(
    column: pl.Series, sign: str, value: str, grid: Grid, options: Mapping[str, Any]
) -> Array:
    """A blank meets no comparison."""
    if value[:1] in ("=", "<", ">"):
        raise InputError(_WHERE, f" compares with {_HOW}; not with {sign}{value[0]}.")
    is_dated = column.dtype in (pl.Date, pl.Datetime) or _DATE.fullmatch(value)
    if is_dated or (not is_numeric(column) and rough_times(column, grid, None) is not None):
        times = times_of(column, grid, options.get("date_order"))
        start, end = span_of(value, _WHERE, times)
        known = times.view(np.int64) != BLANK_TIME
        return np.asarray(
            known
            & {"<": times < start, "<=": times < end, ">": times >= end, ">=": times >= start}[sign]
        )
    limit = exact(value, Message(_WHERE, f": what follows {column.name}{sign}"))
    (numbers,) = numbers_of([column], grid, options.get("decimal"), "compare with = or !=")
    if numbers.values.dtype.kind == "f":
        return np.asarray(~numbers.blank & _ORDERS[sign](numbers.values, float(limit)))
    scaled = limit * 10**numbers.scale
    whole = math.ceil(scaled) if sign in ("<", ">=") else math.floor(scaled)
    return np.asarray(~numbers.blank & _ORDERS[sign](numbers.values, whole))
