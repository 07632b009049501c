"""A classifier as one SELECT, in what SQLite and DuckDB share."""

import math
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import Any

from gainset.learn.patterns.features import Condition
from gainset.model.arrays import Array
from gainset.model.catalog import PLAIN_INTEGER

_DATES = (10_000_101, 30_000_000)  # As the model has them: 20240601.
_TRUTH_SPELLINGS = {"true": ["True", "TRUE", "1"], "false": ["False", "FALSE", "0"]}


def as_query(model: Any, weights: Array, table: str) -> str:
    """The table's columns, the steps, and last the probability of each class."""
    conditions = list(dict.fromkeys(chain.from_iterable(model.patterns_)))
    values = {
        f"gainset_value_{column}": _value(model, column, conditions)
        for column in sorted({own.column for own in conditions})
    }
    unknown = {column: _is_unknown(model, column) for column in model.fallbacks_}
    terms = {
        f"gainset_pattern_{at}": " * ".join(_degree(model, own, unknown) for own in pattern)
        for at, pattern in enumerate(model.patterns_, 1)
    }
    terms |= {f"gainset_unknown_{column}": _either(test, 1, 0) for column, test in unknown.items()}
    odds = {
        f"gainset_odds_{at}": "exp("
        + " + ".join(
            [
                _number(start),
                *(f"{_number(w)} * {term}" for w, term in zip(own, terms, strict=True)),
            ]
        )
        + ")"
        for at, (start, own) in enumerate(zip(model.intercept_, weights, strict=True))
    }
    parts = ["1", *odds] if len(odds) == 1 else list(odds)
    chances = {
        f"probability_{label}": f"{part} / gainset_total"
        for label, part in zip(model.classes_, parts, strict=True)
    }
    query = f"SELECT * FROM {'.'.join(map(_name, table.split('.')))}"
    for step in filter(None, [values, terms, odds, {"gainset_total": " + ".join(parts)}, chances]):
        added = ",\n".join(f"  {formula} AS {_name(name)}" for name, formula in step.items())
        # A limit keeps SQLite from pasting each step into the next, many times over.
        query = f"SELECT *,\n{added}\nFROM ({query} LIMIT {2**62}) AS step"
    return query


def _name(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _texts(levels: Iterable[str], known: Collection[str]) -> str:
    """With the other ways in which a database spells a whole number or a truth value."""
    spellings = []
    for level in levels:
        others = [own for own in _TRUTH_SPELLINGS.get(level, []) if own not in known]
        spellings += [level, *others, *([level + ".0"] if PLAIN_INTEGER.fullmatch(level) else [])]
    return "(" + ", ".join("'" + own.replace("'", "''") + "'" for own in spellings) + ")"


def _number(value: float) -> str:
    return f"{value:.17e}"


def _either(test: str, one: object, other: object) -> str:
    return f"CASE WHEN {test} THEN {one} ELSE {other} END"


def _value(model: Any, column: int, conditions: list[Condition]) -> str:
    # With its table, so that SQLite does not take an unknown column for a string.
    cell = f"step.{_name(model.columns_[column])}"
    text = f"TRIM(CAST({cell} AS TEXT))"
    if not model.numeric_[column]:
        return f"COALESCE({text}, '')"
    number = f"CASE WHEN {text} <> '' THEN NULLIF(CAST({cell} AS DOUBLE), 'NaN') END"
    cuts = [cut for own in conditions if own.column == column for cut in (own.low, own.high)]
    if not any(_DATES[0] <= cut < _DATES[1] for cut in cuts):
        return number
    day, hour, minute = (
        f"CAST('0' || {part} AS DOUBLE)"
        for part in (
            f"REPLACE(SUBSTR({text}, 1, 10), '-', '')",
            f"SUBSTR({text}, 12, 2)",
            f"SUBSTR({text}, 15, 2)",
        )
    )
    moment, plain = f"{day} + ({hour} + {minute} / 60) / 24", f"CAST(NULLIF({text}, '') AS DOUBLE)"
    return _either(f"{text} LIKE '____-__-__%'", moment, plain)


def _is_unknown(model: Any, column: int) -> str:
    known, value = model.fallbacks_[column].known, f"gainset_value_{column}"
    if model.numeric_[column]:
        return "1 = 0" if known else f"{value} IS NULL"
    return f"{value} NOT IN {_texts(known, known)}"


def _degree(model: Any, condition: Condition, unknown: Mapping[int, str]) -> str:
    value, fallback = f"gainset_value_{condition.column}", model.fallbacks_.get(condition.column)
    if condition.levels is not None:
        test = f"{value} IN {_texts(condition.levels, fallback.known if fallback else ())}"
    else:
        bounds = [
            f"{value} {sign} {_number(cut)}"
            for sign, cut in ((">=", condition.low), ("<", condition.high))
            if math.isfinite(cut)
        ]
        test = " AND ".join(bounds) or f"{value} IS NOT NULL"
    if fallback is None:
        return _either(test, 1, 0)
    return _either(
        unknown[condition.column], _number(fallback.shares[condition]), _either(test, 1, 0)
    )
