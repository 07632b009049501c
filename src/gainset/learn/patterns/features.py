"""Checks the X and y that an estimator is given, and turns them into features and classes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Union

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, column_or_1d, validate_data

from gainset.learn.patterns.conditions import (
    BLANK,
    CategoricalFeature,
    Feature,
    NumericFeature,
    Pattern,
    distinct_conditions,
)
from gainset.learn.patterns.fitted import TableEstimator
from gainset.model.arrays import Array, Labels, Positions, objects
from gainset.model.errors import InputError, suggestion
from gainset.model.messages import Setting
from gainset.model.query import as_labels
from gainset.reading.cells.labels import labels_of
from gainset.reading.labelled_dates import date_style_of, dates_as_numbers, durations_as_days
from gainset.reading.sources.frames import grid_of_frame

if TYPE_CHECKING:
    from narwhals.typing import IntoFrame

TableLike = Union["IntoFrame", ArrayLike, Sequence[Sequence[object]]]

_MOST_NUMBERS_AS_LEVELS = 20
_PLAIN_TRUTH_VALUES = {"True": "true", "TRUE": "true", "False": "false", "FALSE": "false"}
_OTHER_TRUTH_SPELLING = {"1": "true", "0": "false", "true": "1", "false": "0"}


def accepts_tables(tags: Tags) -> Tags:
    """Return scikit-learn's tags for an estimator that needs y, and takes text and blanks."""
    tags.input_tags.allow_nan = True
    tags.input_tags.string = True
    tags.target_tags.required = True
    tags.transformer_tags.preserves_dtype = []
    return tags


def learn_features(
    estimator: TableEstimator,
    X: TableLike,
    y: ArrayLike | None,
    *,
    categorical: Iterable[str | int] | None,
    flags_as_levels: bool = False,
) -> tuple[list[Feature], Positions]:
    """Check the training data, and return its features and the class number of each row.

    It sets the estimator's `classes_`, `columns_`, `numeric_`, `date_styles_` and
    `number_spellings_`. A *flag* is a column of 0 and 1.
    """
    if y is None:
        raise ValueError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    columns = _columns(estimator, X, reset=True)
    labels = _checked_labels(y, columns[0])
    estimator.classes_, classes = np.unique(labels, return_inverse=True)
    if len(estimator.classes_) < 2:
        raise InputError("The label has only one class, so there is nothing to predict.")

    estimator.columns_ = [column.name for column in columns]
    as_levels = _categorical_columns(categorical, estimator.columns_)
    if flags_as_levels:
        as_levels |= {number for number, column in enumerate(columns) if _is_flag(column)}
    estimator.number_spellings_ = {
        number: None for number, column in enumerate(columns) if column.dtype == pl.Duration
    }
    estimator.date_styles_ = {
        number: style
        for number, column in enumerate(columns)
        if number not in as_levels and (style := date_style_of(column, order=None))
    }
    columns = _with_dates_as_numbers(estimator, columns, orders_are_known=False)
    estimator.numeric_ = [
        number not in as_levels and _holds_numbers(column) for number, column in enumerate(columns)
    ]
    return _features(estimator, columns), classes


def features_like(estimator: TableEstimator, X: TableLike) -> list[Feature]:
    """Return the features of new rows, with each column taken as it was in training."""
    columns = _columns(estimator, X, reset=False)
    features = _features(
        estimator, _with_dates_as_numbers(estimator, columns, orders_are_known=True)
    )
    for feature, named_levels in unmet_levels(estimator.patterns_, features):
        _refuse_other_spellings(feature, named_levels)
    return features


def unmet_levels(
    patterns: Sequence[Pattern], features: Sequence[Feature]
) -> Iterator[tuple[CategoricalFeature, dict[str, str]]]:
    """Yield each column that has none of the levels which the patterns name for it.

    With it come those levels, by their lower case.
    """
    named: dict[int, set[str]] = {}
    for condition in distinct_conditions(patterns):
        if condition.levels:
            named.setdefault(condition.column, set()).update(condition.levels)
    for column, levels in sorted(named.items()):
        feature = features[column]
        if isinstance(feature, CategoricalFeature) and levels.isdisjoint(feature.levels):
            yield feature, {level.casefold(): level for level in levels}


def _refuse_other_spellings(feature: CategoricalFeature, named_levels: dict[str, str]) -> None:
    """Raise if the column has a named level in another case, or 1 for true, or the like."""
    for level in feature.levels:
        other_spelling = _OTHER_TRUTH_SPELLING.get(level, level.casefold())
        known = named_levels.get(other_spelling)
        if known:
            raise InputError(
                f"The column {feature.name!r} has {level!r} where the model knows {known!r}. "
                "Spell its values as they were in training."
            )


def column_number(column: str | int, names: Sequence[str], parameter: str) -> int:
    """Return the position of a column that a `parameter` gives by name, or by position from 0."""
    if isinstance(column, str):
        if column in names:
            return names.index(column)
    elif 0 <= column < len(names):
        return int(column)
    raise InputError(f"{parameter}: there is no column {column!r}.{suggestion(str(column), names)}")


def plain_level(level: str) -> str:
    """Return the one spelling of a truth value or a whole number: TRUE is true, and 2.0 is 2."""
    if level in _PLAIN_TRUTH_VALUES:
        return _PLAIN_TRUTH_VALUES[level]
    return re.sub(r"^(-?\d+)\.0+$", r"\1", level)


def _checked_labels(y: ArrayLike, any_column: pl.Series) -> Labels:
    """Return y as an array of classes, with one for each row."""
    labels: Labels = column_or_1d(y, warn=True)
    check_consistent_length(any_column.to_numpy(), labels)
    if any(_is_missing_label(label) for label in set(labels.tolist())):
        raise InputError("Some labels in y are missing or NaN. Leave those rows out.")
    if labels.dtype == object and not isinstance(labels[0], str):
        labels = np.array(labels.tolist())  # scikit-learn refuses numbers that are held as objects.
    check_classification_targets(labels)
    return labels


def _is_missing_label(label: object) -> bool:
    """NaN differs from itself, and pandas' NA answers a comparison with NA."""
    return label is None or (label == label) is not True


def _categorical_columns(categorical: Iterable[str | int] | None, names: list[str]) -> set[int]:
    """Return the positions of the columns that are given by name, by position or as a mask."""
    given = as_labels(categorical)
    is_mask = bool(given) and all(isinstance(entry, bool | np.bool_) for entry in given)
    if not is_mask:
        return {column_number(column, names, "categorical") for column in given}
    if len(given) != len(names):
        raise InputError(
            f"categorical: a mask needs a True or False for each of the {len(names)} columns."
        )
    return set(np.flatnonzero(given).tolist())


def _is_flag(column: pl.Series) -> bool:
    return column.dtype.is_numeric() and set(column.drop_nulls().unique()) == {0, 1}


def _holds_numbers(column: pl.Series) -> bool:
    """Text counts if it is many different decimals, as a pandas column of objects can be."""
    if column.dtype != pl.String:
        return column.dtype.is_numeric()
    if column.n_unique() <= _MOST_NUMBERS_AS_LEVELS:
        return False
    all_are_numbers = column.cast(pl.Float64, strict=False).count() == column.count()
    return all_are_numbers and column.str.contains(".", literal=True).any()


def _columns(estimator: TableEstimator, X: TableLike, *, reset: bool) -> list[pl.Series]:
    """Return the columns of a frame or an array, once scikit-learn has checked their names.

    `reset` is its word for training data. A new frame may have spare columns, which are left out.
    """
    grid = grid_of_frame(X, as_features=True)
    if grid is not None:
        known = [] if reset else list(getattr(estimator, "feature_names_in_", ()))
        has_spare_columns = bool(known) and set(known) < set(grid.headers)
        if not has_spare_columns:
            validate_data(estimator, X, reset=reset, skip_check_array=True)
        frame = grid.load(known if has_spare_columns else grid.headers, None)
        if frame.is_empty():
            raise InputError("The table is empty. Give at least one row and one column.")
        return frame.get_columns()
    if isinstance(X, list):
        X = np.array(X, object)  # So that numbers beside text stay numbers.
    array = validate_data(estimator, X, reset=reset, dtype=None, ensure_all_finite=False)
    return [_series(f"x{number}", values) for number, values in enumerate(array.T)]


def _with_dates_as_numbers(
    estimator: TableEstimator, columns: list[pl.Series], *, orders_are_known: bool
) -> list[pl.Series]:
    """In training, the dates themselves must show whether the day or the month comes first."""
    columns = list(map(durations_as_days, columns))
    for number, style in estimator.date_styles_.items():
        grid = grid_of_frame(columns[number].to_frame(), as_features=True)
        assert grid is not None
        order = style.order if orders_are_known else None
        try:
            columns[number] = dates_as_numbers(columns[number], grid, order)
        except InputError as error:
            asks_for_order = any(isinstance(part, Setting) for part in error.args)
            if not asks_for_order:  # For which an estimator has no option.
                raise
            raise InputError(
                f"The dates in {columns[number].name!r} may start with the day or the month. "
                "Convert the column to dates first."
            ) from None
    return columns


def _series(name: str, values: Array) -> pl.Series:
    """Return a column of an array: as text if any cell is not a number, and else as floats."""
    if np.issubdtype(values.dtype, np.character):
        return pl.Series(name, values)
    if values.dtype == object:
        cells = values.tolist()
        if not all(cell is None or isinstance(cell, int | float | np.number) for cell in cells):
            return pl.Series(name, [_text_or_none(cell) for cell in cells], pl.String)
    return pl.Series(name, values.astype(float))


def _text_or_none(cell: object) -> str | None:
    is_nan = cell != cell
    return None if cell is None or is_nan else str(cell)


def _features(estimator: TableEstimator, columns: list[pl.Series]) -> list[Feature]:
    return [
        _feature(column, name, is_numeric=is_numeric)
        for column, name, is_numeric in zip(
            columns, estimator.columns_, estimator.numeric_, strict=True
        )
    ]


def _feature(column: pl.Series, name: str, *, is_numeric: bool) -> Feature:
    if not is_numeric:
        coded = labels_of(column, nulls=False)
        texts = [plain_level(text) for text in coded.texts]
        if (coded.codes < 0).any():
            texts.append(BLANK)  # A blank has the code -1, and so takes the last text.
        levels, level_of_text = np.unique(objects(texts), return_inverse=True)
        return CategoricalFeature(name, level_of_text[coded.codes], levels)
    numbers = column.cast(pl.Float64, strict=False)
    has_text = numbers.null_count() > column.null_count()
    if has_text or numbers.is_infinite().any():
        raise InputError(
            f"The column {name!r} must hold finite numbers, or blanks. It holds text or inf."
        )
    return NumericFeature(name, numbers.to_numpy())
