"""A classifier put to use: its cross-validated scores, and its predictions for a file."""

from typing import Any

import numpy as np
import polars as pl
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from gainset.learn.patterns.classifier import PatternClassifier
from gainset.learn.patterns.features import features_like, fired, unmet_levels
from gainset.model.arrays import Array, objects, starts_from
from gainset.model.columns import Column, Format
from gainset.model.errors import InputError
from gainset.model.keywords import PathLike
from gainset.model.messages import Option
from gainset.model.ragged import Ragged
from gainset.model.tables import Cells
from gainset.reading.labelled import open_cases, typed
from gainset.results import Result

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
_SCORES = (
    Column("auc", Format.NUMBER, "The chance that a row of a class outranks one of another."),
    Column("accuracy", Format.NUMBER, "The share of rows whose class was predicted."),
)
_MODEL = Column("model", Format.TEXT, "What was fitted.")
_ROW = Column("row", Format.COUNT, "Its place in the table.")
_PREDICTION = Column("prediction", Format.TEXT, "The likeliest class.")
_PATTERNS = Column("patterns", Format.TEXT, "The patterns that the row meets.", listed=True)


def plain_logistic_regression(features: pl.DataFrame) -> Any:
    numeric = [column.name for column in features if column.dtype.is_numeric()]
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numeric),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return make_pipeline(columns, LogisticRegression(max_iter=2000))


def compare(classifier: Any, features: pl.DataFrame, labels: Array) -> Result:
    classes, counts = np.unique(labels, return_counts=True)
    if counts.min() < FOLDS.n_splits:
        raise InputError(
            Option("cv"),
            f" needs {FOLDS.n_splits} rows of each class, and {classes[counts.argmin()]!r} has "
            f"{counts.min()}.",
        )
    models = {
        "Patterns": classifier,
        "Plain logistic regression": plain_logistic_regression(features),
    }
    scoring = {"auc": "roc_auc" if len(classes) == 2 else "roc_auc_ovr", "accuracy": "accuracy"}
    runs = [
        cross_validate(model, features, labels, cv=FOLDS, scoring=scoring, error_score="raise")
        for model in models.values()
    ]
    cells: dict[Column, Cells] = {
        column: np.array([run[f"test_{column.name}"].mean() for run in runs]) for column in _SCORES
    }
    return Result(
        "Scores on held-out rows, over five folds", cells | {_MODEL: objects(list(models))}
    )


def predictions(model: PatternClassifier, source: PathLike, options: dict[str, Any]) -> Result:
    """A row for each of the file's: its class, the chance of each, and the patterns that fired."""
    grid = open_cases(source, options, by_position=all(name.isdecimal() for name in model.columns_))
    if (
        not grid.has_header
        and model.columns_[-1].isdecimal()
        and len(grid.headers) > (model.table_width_ or int(model.columns_[-1]) + 1)
    ):
        raise InputError(
            f"{grid.source} has {len(grid.headers)} columns and no header, and the model learnt "
            f"from fewer. Give it the same columns."
        )
    headers = [grid.find(name, "model") for name in model.columns_]
    frame = typed(
        grid, headers, dict(zip(headers, model.numeric_, strict=True)), options.get("decimal")
    )
    frame.columns = model.columns_
    features = features_like(model, frame)
    chances, met = model.predict_proba(frame), fired(model.patterns_, features)
    notes = tuple(
        f"No row has a value of {feature.name!r} that the model names, such as "
        f"{min(named.values())!r}."
        for feature, named in unmet_levels(model.patterns_, features)
        if not model.fallbacks_
    )
    names = objects([" & ".join(pattern) for pattern in model.itemsets_["items"]])
    cells: dict[Column, Cells] = {
        _ROW: np.arange(1, len(frame) + 1),
        _PREDICTION: objects(list(map(str, model.classes_[chances.argmax(axis=1)]))),
    }
    for label, chance in zip(model.classes_, chances.T, strict=True):
        cells[Column(f"probability_{label}", Format.NUMBER, "The chance of this class.")] = chance
    cells[_PATTERNS] = Ragged(starts_from(met.sum(axis=1)), names[met.nonzero()[1]])
    return Result(f"Predictions for {grid.source}", cells, remarks=notes, origin=model.origin_)
