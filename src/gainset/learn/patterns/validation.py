"""A classifier put to use: its cross-validated scores, and its predictions for a file."""

import numpy as np
import polars as pl
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from gainset.learn.patterns.classifier import PatternClassifier
from gainset.learn.patterns.conditions import Feature, fired, pattern_names
from gainset.learn.patterns.features import features_like, unmet_levels
from gainset.model.arrays import Labels, objects, starts_from
from gainset.model.columns import Column, Format
from gainset.model.errors import InputError
from gainset.model.keywords import PathLike
from gainset.model.messages import Option
from gainset.model.ragged import Ragged
from gainset.model.tables import Cells
from gainset.reading.labelled import open_cases, typed
from gainset.reading.options import TableOptions
from gainset.results import Result

FOLDS = StratifiedKFold(n_splits=5, shuffle=True, random_state=0)
_AUC = Column("auc", Format.NUMBER, "The chance that a row of a class outranks one of another.")
_ACCURACY = Column("accuracy", Format.NUMBER, "The share of rows whose class was predicted.")
_MODEL = Column("model", Format.TEXT, "What was fitted.")
_ROW = Column("row", Format.COUNT, "Its place in the table.")
_PREDICTION = Column("prediction", Format.TEXT, "The likeliest class.")
_PATTERNS = Column("patterns", Format.TEXT, "The patterns that the row meets.", listed=True)


def plain_logistic_regression(features: pl.DataFrame) -> Pipeline:
    """Return the baseline, unfitted: numbers are filled in and scaled, and levels are one-hot."""
    numeric_columns = [column.name for column in features if column.dtype.is_numeric()]
    for_numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    for_levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    preparation = make_column_transformer((for_numbers, numeric_columns), remainder=for_levels)
    return make_pipeline(preparation, LogisticRegression(max_iter=2000))


def compare(classifier: PatternClassifier, features: pl.DataFrame, labels: Labels) -> Result:
    """Return the mean AUC and accuracy over five folds, of the classifier and of the baseline."""
    classes, class_sizes = np.unique(labels, return_counts=True)
    if class_sizes.min() < FOLDS.n_splits:
        rarest = classes[class_sizes.argmin()]
        raise InputError(
            Option("cv"),
            f" needs {FOLDS.n_splits} rows of each class, and {rarest!r} has {class_sizes.min()}.",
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
        _AUC: np.array([run["test_auc"].mean() for run in runs]),
        _ACCURACY: np.array([run["test_accuracy"].mean() for run in runs]),
        _MODEL: objects(list(models)),
    }
    return Result("Scores on held-out rows, over five folds", cells)


def predictions(model: PatternClassifier, source: PathLike, options: TableOptions) -> Result:
    """Return for each row of a file its class, the chance of each, and the patterns it meets."""
    by_position = all(name.isdecimal() for name in model.columns_)
    grid = open_cases(source, options, by_position)
    if not grid.has_header and _is_wider_than_in_training(len(grid.headers), model):
        raise InputError(
            f"{grid.source} has {len(grid.headers)} columns and no header, and the model learnt "
            f"from fewer. Give it the same columns."
        )
    headers = [grid.find(name, "model") for name in model.columns_]
    is_numeric = dict(zip(headers, model.numeric_, strict=True))
    date_orders = {
        headers[column]: options.date_order or style.order
        for column, style in model.date_styles_.items()
    }
    frame = typed(grid, headers, is_numeric, options.decimal, date_orders)
    frame.columns = model.columns_
    features = features_like(model, frame)
    chances = model.predict_proba(frame)

    likeliest = model.classes_[chances.argmax(axis=1)]
    cells: dict[Column, Cells] = {
        _ROW: np.arange(1, len(frame) + 1),
        _PREDICTION: objects([str(label) for label in likeliest]),
    }
    for label, class_chances in zip(model.classes_, chances.T, strict=True):
        column = Column(f"probability_{label}", Format.NUMBER, "The chance of this class.")
        cells[column] = class_chances
    cells[_PATTERNS] = _patterns_met(model, features)
    return Result(
        f"Predictions for {grid.source}",
        cells,
        remarks=_unmet_level_notes(model, features),
        origin=model.origin_,
    )


def _is_wider_than_in_training(width: int, model: PatternClassifier) -> bool:
    """Say whether a table has more columns than one that the model learnt from by position."""
    last_column = model.columns_[-1]
    if not last_column.isdecimal():
        return False
    # Where the width was not noted, allow for a label after the last column.
    training_width = model.table_width_ or int(last_column) + 1
    return width > training_width


def _patterns_met(model: PatternClassifier, features: list[Feature]) -> Ragged:
    """Return the names of the patterns that each row meets."""
    names = pattern_names(model.patterns_, model.columns_)
    meets = fired(model.patterns_, features)
    _, patterns_met = meets.nonzero()
    return Ragged(starts_from(meets.sum(axis=1)), names[patterns_met])


def _unmet_level_notes(model: PatternClassifier, features: list[Feature]) -> tuple[str, ...]:
    """Return a note for each column that has none of the levels which the model names."""
    if model.fallbacks_:  # Such a model warns of unknown values by itself.
        return ()
    return tuple(
        f"No row has a value of {feature.name!r} that the model names, such as "
        f"{min(named_levels.values())!r}."
        for feature, named_levels in unmet_levels(model.patterns_, features)
    )
