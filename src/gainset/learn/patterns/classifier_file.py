"""The file of a classifier: JSON with a format version."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from gainset.files.output import whole_file
from gainset.learn.patterns.conditions import BLANK, Condition, Pattern, distinct_conditions
from gainset.learn.patterns.features import plain_level
from gainset.learn.patterns.fitted import FittedClassifier
from gainset.learn.patterns.logistic import score_count
from gainset.learn.patterns.unknowns import Fallback
from gainset.model.arrays import objects
from gainset.model.errors import InputError
from gainset.model.keywords import PathLike
from gainset.reading.labelled_dates import DateStyle
from gainset.reading.labelled_numbers import NumberSpelling

FORMAT = "gainset pattern classifier"
VERSION = 3

# A cut may lie between two months, as 20240600 does. But 20000000 is likelier to be an amount.
_LIKE_A_DATE = re.compile(r"(?!20000000)(19|20)\d\d(0\d|1[0-2])\d\d(\.\d+)?$")

JsonObject = dict[str, Any]


def save_classifier(model: FittedClassifier, path: PathLike) -> None:
    """Write the model to this path, whole or not at all."""
    document = {
        "format": FORMAT,
        "version": VERSION,
        "parameters": _parameters_as_json(model),
        "columns": model.columns_,
        "numeric": model.numeric_,
        "dates": list(model.date_styles_.items()),
        "numbers": list(model.number_spellings_.items()),
        "named_columns": hasattr(model, "feature_names_in_"),
        "classes": model.classes_.tolist(),
        "ridge": model.ridge_,
        "intercept": model.intercept_.tolist(),
        "patterns": [_pattern_as_json(model, number) for number in range(len(model.patterns_))],
        "label": model.label_,
        "rows": model.rows_,
        "table_width": model.table_width_,
        "fallbacks": [
            _fallback_as_json(column, fallback) for column, fallback in model.fallbacks_.items()
        ],
    }
    text = json.dumps(document, indent=1, default=_as_plain_value)
    with whole_file(path) as stream:
        stream.write(f"{text}\n".encode())


def _as_plain_value(value: object) -> object:
    """Return an array, an index or a NumPy number as what JSON can hold."""
    return np.asarray(value).tolist()


def _parameters_as_json(model: FittedClassifier) -> JsonObject:
    parameters = model.get_params()
    if isinstance(model.class_weight, Mapping):  # JSON's keys are text, and classes need not be.
        parameters["class_weight"] = list(model.class_weight.items())
    return parameters


def _pattern_as_json(model: FittedClassifier, number: int) -> JsonObject:
    return {
        "conditions": [_condition_as_json(condition) for condition in model.patterns_[number]],
        "weights": model.coef_[:, number].tolist(),
        "support": int(model.supports_[number]),
    }


def _fallback_as_json(column: int, fallback: Fallback) -> JsonObject:
    return {
        "column": column,
        "known": fallback.known,
        "shares": [
            [_condition_as_json(condition), share] for condition, share in fallback.shares.items()
        ],
        "offset": fallback.offset,
    }


def _condition_as_json(condition: Condition) -> JsonObject:
    """An open end is left out, as JSON has no infinity."""
    fields: JsonObject = {"column": condition.column}
    if condition.has_low:
        fields["low"] = condition.low
    if condition.has_high:
        fields["high"] = condition.high
    if condition.levels is not None:
        fields["levels"] = condition.levels
    return fields


def load_classifier(model: FittedClassifier, path: PathLike) -> None:
    """Give a new model the parameters and the fitted attributes that the file holds."""
    with _refusing_bad_file(path):
        document = json.loads(Path(path).read_bytes())
        if document["format"] != FORMAT:
            raise ValueError("It is another kind of file.")
        is_version_known = document["version"] <= VERSION
    if not is_version_known:
        raise InputError(
            f"{path} has format version {document['version']}, "
            f"and this gainset reads up to {VERSION}. Upgrade gainset."
        )
    with _refusing_bad_file(path):
        _restore(model, _migrated(document))
        _check_consistency(model)


@contextmanager
def _refusing_bad_file(path: PathLike) -> Iterator[None]:
    """Turn the errors that an unreadable or damaged file causes into an `InputError`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (KeyError, TypeError, ValueError, IndexError):
        raise InputError(
            f"{path} is damaged, or is not a saved classifier. Save the model again."
        ) from None


def _migrated(document: JsonObject) -> JsonObject:
    """Return the document in the current version."""
    if document["version"] < 2:
        # It did not keep what training saw. So there are no fallbacks, and the rows are a guess.
        largest_support = max((pattern["support"] for pattern in document["patterns"]), default=0)
        document |= {"label": "", "rows": 2 * largest_support, "table_width": 0, "fallbacks": []}
    if document["version"] < 3:
        document["dates"] = [(column, DateStyle.YEAR_FIRST) for column in _dated_columns(document)]
        document["numbers"] = []
    return document


def _dated_columns(document: JsonObject) -> list[int]:
    """Return the columns whose cuts or levels are all like 20240601."""
    named_by_column: dict[int, list[float | str]] = {}
    for pattern in document["patterns"]:
        for fields in pattern["conditions"]:
            named = named_by_column.setdefault(fields["column"], [])
            named += [fields[end] for end in ("low", "high") if end in fields]
            named += [level for level in fields.get("levels", []) if level != BLANK]
    return [
        column
        for column, named in named_by_column.items()
        if named and all(_LIKE_A_DATE.match(str(each)) for each in named)
    ]


def _restore(model: FittedClassifier, document: JsonObject) -> None:
    model.set_params(**document["parameters"])
    if isinstance(model.class_weight, list):
        model.class_weight = dict(model.class_weight)

    model.columns_ = document["columns"]
    model.numeric_ = document["numeric"]
    model.date_styles_ = {int(column): DateStyle(style) for column, style in document["dates"]}
    model.number_spellings_ = {
        int(column): spelling and NumberSpelling(*map(str, spelling))
        for column, spelling in document["numbers"]
    }
    model.n_features_in_ = len(model.columns_)
    if document["named_columns"]:
        model.feature_names_in_ = objects(model.columns_)
    model.classes_ = np.array(document["classes"])
    model.label_ = str(document["label"])
    model.rows_ = int(document["rows"])
    model.table_width_ = int(document["table_width"])
    model.complete_ = True

    scores_per_row = score_count(len(model.classes_))
    patterns = document["patterns"]
    weights = np.array([pattern["weights"] for pattern in patterns], float)
    model.patterns_ = [_pattern_from_json(pattern) for pattern in patterns]
    model.supports_ = np.array([pattern["support"] for pattern in patterns], np.int64)
    model.coef_ = weights.reshape(len(patterns), scores_per_row).T
    model.intercept_ = np.array(document["intercept"], float)
    model.ridge_ = document["ridge"]
    model.fallbacks_ = {
        int(fields["column"]): _fallback_from_json(fields, scores_per_row)
        for fields in document["fallbacks"]
    }


def _pattern_from_json(fields: JsonObject) -> Pattern:
    return tuple(_condition_from_json(condition) for condition in fields["conditions"])


def _fallback_from_json(fields: JsonObject, scores_per_row: int) -> Fallback:
    shares = {
        _condition_from_json(condition): float(share) for condition, share in fields["shares"]
    }
    return Fallback(
        known=tuple(str(level) for level in fields["known"]),
        shares=shares,
        offset=np.array(fields["offset"], float).reshape(scores_per_row),
    )


def _condition_from_json(fields: JsonObject) -> Condition:
    levels = None
    if "levels" in fields:
        levels = tuple(plain_level(str(level)) for level in fields["levels"])
    return Condition(
        column=int(fields["column"]),
        low=float(fields.get("low", -math.inf)),
        high=float(fields.get("high", math.inf)),
        levels=levels,
    )


def _check_consistency(model: FittedClassifier) -> None:
    """Raise `ValueError` if the parts of a restored model do not fit together."""
    if len(model.numeric_) != len(model.columns_):
        raise ValueError("Each column must be numeric or not.")
    if model.intercept_.shape != (score_count(len(model.classes_)),):
        raise ValueError("Each score must have an intercept.")

    if not model.date_styles_.keys() <= set(range(len(model.columns_))):
        raise ValueError("Dates must be in one of the columns.")

    conditions = distinct_conditions(model.patterns_)
    for condition in conditions:
        is_on_numbers = condition.levels is None
        if is_on_numbers != model.numeric_[condition.column]:
            raise ValueError("A condition must be of its column's kind.")

    used = {(condition.column, condition) for condition in conditions}
    with_shares = {
        (column, condition)
        for column, fallback in model.fallbacks_.items()
        for condition in fallback.shares
    }
    if model.fallbacks_ and with_shares != used:
        raise ValueError("The fallbacks must have a share for each condition, and no others.")
