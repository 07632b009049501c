"""The file of a classifier: JSON with a format version."""

import json
import math
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from gainset.learn.patterns.features import Condition
from gainset.model.arrays import objects
from gainset.model.errors import InputError
from gainset.model.keywords import PathLike
from gainset.writing.files import whole_file

FORMAT, VERSION = "gainset pattern classifier", 1
Model = TypeVar("Model")


def save_classifier(model: Any, path: PathLike) -> None:
    patterns = [
        {
            "conditions": list(map(_condition_as_json, pattern)),
            "weights": weights,
            "support": support,
        }
        for pattern, weights, support in zip(
            model.patterns_, model.coef_.T.tolist(), model.supports_.tolist(), strict=True
        )
    ]
    document = {
        "format": FORMAT,
        "version": VERSION,
        "parameters": model.get_params(),
        "columns": model.columns_,
        "numeric": model.numeric_,
        "named_columns": hasattr(model, "feature_names_in_"),
        "classes": model.classes_.tolist(),
        "ridge": model.ridge_,
        "intercept": model.intercept_.tolist(),
        "patterns": patterns,
    }
    with whole_file(path) as stream:
        stream.write(
            json.dumps(
                document, indent=1, default=lambda value: np.asarray(value).tolist()
            ).encode()
            + b"\n"
        )


def load_classifier(blank: Model, path: PathLike) -> Model:
    try:
        document = json.loads(Path(path).read_bytes())
        if document["format"] != FORMAT:
            raise ValueError
        if document["version"] <= VERSION:
            _fill(blank, document)
            return blank
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (KeyError, TypeError, ValueError, IndexError):
        raise InputError(
            f"{path} is damaged, or is not a saved classifier. Save the model again."
        ) from None
    raise InputError(
        f"{path} has format version {document['version']}, and this gainset reads up to {VERSION}. "
        "Upgrade gainset."
    )


def _fill(model: Any, document: dict[str, Any]) -> None:
    model.set_params(**document["parameters"])
    patterns = document["patterns"]
    model.columns_, model.numeric_, model.ridge_ = (
        document["columns"],
        document["numeric"],
        document["ridge"],
    )
    model.n_features_in_ = len(model.columns_)
    if document["named_columns"]:
        model.feature_names_in_ = objects(model.columns_)
    model.classes_, model.intercept_ = (
        np.array(document["classes"]),
        np.array(document["intercept"], float),
    )
    model.patterns_ = [
        tuple(map(_condition_from_json, pattern["conditions"])) for pattern in patterns
    ]
    outputs = 1 if len(model.classes_) == 2 else len(model.classes_)
    model.coef_ = (
        np.array([pattern["weights"] for pattern in patterns], float)
        .reshape(len(patterns), outputs)
        .T
    )
    model.supports_ = np.array([pattern["support"] for pattern in patterns], np.int64)
    kinds_fit = all(
        model.numeric_[c.column] == (c.levels is None)
        for pattern in model.patterns_
        for c in pattern
    )
    if not (
        kinds_fit
        and len(model.numeric_) == len(model.columns_)
        and model.intercept_.shape == (outputs,)
    ):
        raise ValueError


def _condition_as_json(condition: Condition) -> dict[str, Any]:
    return {
        key: value
        for key, value in vars(condition).items()
        if value not in (None, math.inf, -math.inf)
    }


def _condition_from_json(fields: dict[str, Any]) -> Condition:
    levels = tuple(map(str, fields["levels"])) if "levels" in fields else None
    return Condition(
        int(fields["column"]),
        float(fields.get("low", "-inf")),
        float(fields.get("high", "inf")),
        levels,
    )
