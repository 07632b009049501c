"""What the estimators know once they are fitted, for the modules that read or restore it."""

from collections.abc import Mapping
from typing import Any, Protocol, Self

from gainset.learn.patterns.conditions import Pattern
from gainset.learn.patterns.unknowns import Fallback
from gainset.model.arrays import Counts, Floats, Labels, Objects
from gainset.model.transactions import Origin
from gainset.reading.labelled_dates import DateStyle
from gainset.reading.labelled_numbers import Spellings


class TableEstimator(Protocol):
    """Either of `GainPatterns` and `PatternClassifier`."""

    columns_: list[str]  # The names of the columns of X.
    numeric_: list[bool]  # By column: whether it was taken as numbers, and not as levels.
    date_styles_: dict[int, DateStyle]  # For the columns of dates.
    number_spellings_: Spellings
    classes_: Labels  # Sorted.
    patterns_: list[Pattern]


class FittedClassifier(TableEstimator, Protocol):
    """A `PatternClassifier`. It has one *score* for two classes, and else one for each class."""

    intercept_: Floats  # By score.
    coef_: Floats  # Scores by patterns.
    ridge_: float  # The penalty with which those were fitted.
    supports_: Counts  # By pattern.
    fallbacks_: dict[int, Fallback]  # For each column that the patterns use.
    rows_: int  # Of the training data.
    label_: str  # The name of y, if it had one.
    table_width_: int  # The columns of the training file, or 0 if there was none.
    complete_: bool  # False if the time limit stopped the choice of patterns.
    origin_: Origin

    # These follow scikit-learn.
    n_features_in_: int
    feature_names_in_: Objects  # Absent if the columns had no names.
    class_weight: Mapping[Any, float] | str | None

    def get_params(self) -> dict[str, object]: ...

    def set_params(self, **parameters: object) -> Self: ...
