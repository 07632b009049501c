"""A classifier as one SELECT, in what SQLite and DuckDB share.

The query is a chain of steps, each of which adds columns to the one before: the values that the
patterns use, the terms, the odds, their total, and last the probability of each class.
"""

import re
import unicodedata
from collections import ChainMap
from collections.abc import Collection, Iterable

import numpy as np

from gainset.learn.patterns.conditions import Condition, distinct_conditions
from gainset.learn.patterns.fitted import FittedClassifier
from gainset.learn.patterns.sql_dates import Step, date_steps, first_minute_from
from gainset.model.arrays import Floats
from gainset.model.catalog import PLAIN_INTEGER
from gainset.model.errors import InputError
from gainset.reading.cells.labels import NULL_WORDS
from gainset.reading.cells.number_styles import MISSING
from gainset.reading.labelled_dates import DateStyle
from gainset.reading.labelled_numbers import MINUS_SIGNS, NumberSpelling

_NO_BREAK_SPACE = "\u00a0"
_WHITE_SPACE = (  # As Unicode has it, and so as the reader trims.
    " \t\n\v\f\r\x85\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009"
    "\u200a\u2028\u2029\u202f\u205f\u3000"
)
_LIKE_A_FORMULA = re.compile(r"'*[-+=@]")
_FRACTION = re.compile(r"-?\d{1,15}\.\d+")
_DIGITS_IN_SQLITE = 15  # Of a float that it makes text.
_MOST_ZERO_DECIMALS = 4
_TRUTH_SPELLINGS = {"true": ["True", "TRUE", "1"], "false": ["False", "FALSE", "0"]}
# A limit keeps SQLite from pasting each step into the next, many times over.
_NO_REAL_LIMIT = 2**62


def as_query(model: FittedClassifier, term_weights: Floats, table: str) -> str:
    """Return the query on this table. `term_weights` is a matrix of scores by terms."""
    terms = _term_step(model)
    odds = _odds_step(model, list(terms), term_weights)
    # With two classes only the second has a score, and the odds of the first are 1.
    odds_by_class = ["1", *odds] if len(model.classes_) == 2 else list(odds)
    total = {"gainset_total": " + ".join([*odds_by_class, *_nulls_if_unreadable(model)])}
    probabilities = {
        f"probability_{label}": f"{class_odds} / gainset_total"
        for label, class_odds in zip(model.classes_, odds_by_class, strict=True)
    }

    qualified_table = ".".join(_identifier(part) for part in table.split("."))
    query = f"SELECT * FROM {qualified_table}"
    for step in (*_value_steps(model), terms, odds, total, probabilities):
        if step:  # A model with no patterns has no values and no terms.
            added = [f"  {formula} AS {_identifier(name)}" for name, formula in step.items()]
            columns = ",\n".join(["*", *added])
            query = f"SELECT {columns}\nFROM ({query} LIMIT {_NO_REAL_LIMIT}) AS step"
    return query


def _value_steps(model: FittedClassifier) -> list[Step]:
    """Return the steps that make each column which the patterns use a number, or tidy text."""
    texts = {}
    values = {}
    steps_of_dates = []
    for column in _used_columns(model):
        # With its table, so that SQLite does not take an unknown column for a string.
        cell = f"step.{_identifier(model.columns_[column])}"
        text = _text_name(column)
        trimmed = f"TRIM(CAST({cell} AS TEXT), {_string(_WHITE_SPACE)})"
        texts[text] = f"COALESCE(REPLACE({trimmed}, {_string(_NO_BREAK_SPACE)}, ' '), '')"

        name = _value_name(column)
        if not model.numeric_[column]:
            values[name] = text
        elif column in model.date_styles_:
            steps_of_dates.append(date_steps(text, _readable_date_style(model, column), name))
        else:
            values[name] = _number_in(cell, text, _readable_spelling(model, column))
    # The dates' steps go side by side, as SQLite limits how deeply queries may nest.
    side_by_side = [dict(ChainMap(*steps)) for steps in zip(*steps_of_dates, strict=True)]
    return [texts, *side_by_side, values]


def _used_columns(model: FittedClassifier) -> list[int]:
    return sorted({condition.column for condition in distinct_conditions(model.patterns_)})


def _number_in(cell: str, text: str, spelling: NumberSpelling | None) -> str:
    """Return the cell's number; or NULL if it is blank, or is text that cannot be read."""
    as_it_is = f"CAST({cell} AS DOUBLE)"
    if spelling is None:
        is_number = f"LTRIM({text}, '0123456789.+-eE') = ''"
        from_text = as_it_is
    else:
        digits = text
        for mark in spelling.others:
            digits = f"REPLACE({digits}, {_string(mark)}, '')"
        # The text has plain spaces in the place of those that do not break.
        digits = f"REPLACE(REPLACE({digits}, ' ', ''), {_string(spelling.decimal)}, '.')"
        is_negative = " OR ".join(f"INSTR({text}, '{sign}') > 0" for sign in MINUS_SIGNS)
        is_number = f"{digits} <> '' AND LTRIM({digits}, '0123456789.-') = ''"
        sign = _case(is_negative, then="-1", otherwise="1")
        from_text = f"{sign} * ABS(CAST({digits} AS DOUBLE))"
    return (
        f"CASE WHEN {_is_blank(text)} THEN NULL "
        f"WHEN LOWER(typeof({cell})) NOT IN ('text', 'varchar') THEN {as_it_is} "
        f"WHEN {is_number} THEN {from_text} END"
    )


def _is_blank(text: str) -> str:
    blanks = sorted({word.lower() for word in [*MISSING, *NULL_WORDS]})
    return f"LOWER({text}) IN ({', '.join(map(_string, blanks))})"


def _nulls_if_unreadable(model: FittedClassifier) -> list[str]:
    """Return a 0 for each column of numbers or dates, or a NULL where Python would refuse a row."""
    return [
        f"CASE WHEN {_value_name(column)} IS NOT NULL OR {_is_blank(_text_name(column))} THEN 0 END"
        for column in _used_columns(model)
        if model.numeric_[column]
    ]


def _readable_spelling(model: FittedClassifier, column: int) -> NumberSpelling | None:
    """Return None for plain numbers."""
    spelling = model.number_spellings_.get(column)
    if spelling is None and column in model.number_spellings_:
        raise InputError(
            f"A query cannot read the values of {model.columns_[column]!r}. Make them plain "
            "numbers, and fit again."
        )
    return spelling


def _text_name(column: int) -> str:
    return f"gainset_text_{column}"


def _value_name(column: int) -> str:
    return f"gainset_value_{column}"


def _readable_date_style(model: FittedClassifier, column: int) -> DateStyle:
    style = model.date_styles_[column]
    if style is DateStyle.OTHER:
        raise InputError(
            f"A query cannot read dates as they are written in {model.columns_[column]!r}. Make "
            "them dates, or write them like 2024-03-31, and fit again."
        )
    return style


def _term_step(model: FittedClassifier) -> Step:
    """Return how far a row meets each pattern, and then whether each column is unknown."""
    step = {}
    for number, pattern in enumerate(model.patterns_, start=1):
        factors = [_degree(model, condition) for condition in pattern]
        step[f"gainset_pattern_{number}"] = " * ".join(factors)
    for column in model.fallbacks_:
        step[f"gainset_unknown_{column}"] = _indicator(_is_unknown(model, column))
    return step


def _degree(model: FittedClassifier, condition: Condition) -> str:
    """Return a formula for how far a row meets the condition: 0, 1, or a share if it is unknown."""
    fallback = model.fallbacks_.get(condition.column)
    if fallback is None:
        return _indicator(_holds(model, condition, known_levels=()))
    return _case(
        _is_unknown(model, condition.column),
        then=_number(fallback.shares[condition]),
        otherwise=_indicator(_holds(model, condition, known_levels=fallback.known)),
    )


def _holds(model: FittedClassifier, condition: Condition, known_levels: Collection[str]) -> str:
    value = _value_name(condition.column)
    if condition.levels is not None:
        return f"{value} IN {_level_list(condition.levels, known_levels)}"

    def cut(number: float) -> str:
        is_date = condition.column in model.date_styles_
        return _number(first_minute_from(number) if is_date else number)

    bounds = []
    if condition.has_low:
        bounds.append(f"{value} >= {cut(condition.low)}")
    if condition.has_high:
        bounds.append(f"{value} < {cut(condition.high)}")
    return " AND ".join(bounds) if bounds else f"{value} IS NOT NULL"


def _is_unknown(model: FittedClassifier, column: int) -> str:
    value = _value_name(column)
    known = model.fallbacks_[column].known
    if not model.numeric_[column]:
        return f"{value} NOT IN {_level_list(known, known)}"
    knows_blanks = bool(known)
    return "1 = 0" if knows_blanks else f"{value} IS NULL"


def _odds_step(model: FittedClassifier, term_names: list[str], term_weights: Floats) -> Step:
    """Return exp(score) for each score."""
    step = {}
    for score, intercept in enumerate(model.intercept_):
        summands = [_number(intercept)]
        for weight, term in zip(term_weights[score], term_names, strict=True):
            summands.append(f"{_number(weight)} * {term}")
        step[f"gainset_odds_{score}"] = f"exp({' + '.join(summands)})"
    return step


def _level_list(levels: Iterable[str], known_levels: Collection[str]) -> str:
    """Return a list for IN, with the other ways in which a database may spell each level.

    So true is also 'TRUE' and '1', unless those are levels of their own; and 2 is also '2.0'.
    An accent may be a character of its own, and a spreadsheet puts an apostrophe before '=x'.
    """
    spellings: list[str] = []
    for level in levels:
        spellings += dict.fromkeys([level, unicodedata.normalize("NFD", level)])
        if _LIKE_A_FORMULA.match(level):
            spellings.append(f"'{level}")
        for spelling in _TRUTH_SPELLINGS.get(level, []):
            if spelling not in known_levels:
                spellings.append(spelling)
        if PLAIN_INTEGER.fullmatch(level):
            spellings += [f"{level}.{'0' * zeros}" for zeros in range(1, _MOST_ZERO_DECIMALS + 1)]
        elif _FRACTION.fullmatch(level):
            as_double_and_single = (float(level), float(np.float32(level)))
            rounded = {f"{number:.{_DIGITS_IN_SQLITE}g}" for number in as_double_and_single}
            spellings += sorted(rounded.difference([level], known_levels))
    return f"({', '.join(_string(spelling) for spelling in spellings)})"


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _number(value: float) -> str:
    """With an exponent, so that it is read as a float; and with digits enough to be exact."""
    return f"{value:.17e}"


def _case(test: str, *, then: str, otherwise: str) -> str:
    return f"CASE WHEN {test} THEN {then} ELSE {otherwise} END"


def _indicator(test: str) -> str:
    return _case(test, then="1", otherwise="0")
