"""A logistic model on a few readable patterns."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from gainset.learn.patterns.cases import Cases
from gainset.learn.patterns.classifier_file import load_classifier, save_classifier
from gainset.learn.patterns.description import (
    by_column,
    column_importances,
    explanation,
    patterns_table,
)
from gainset.learn.patterns.features import (
    Pattern,
    features_like,
    fired,
    input_names,
    learn_features,
    pattern_names,
)
from gainset.learn.patterns.gain_patterns import GainPatterns, accepts_tables
from gainset.learn.patterns.logistic import exact_weights, probabilities
from gainset.learn.patterns.selection import select
from gainset.learn.patterns.sql import as_query
from gainset.learn.patterns.unknowns import degrees, learn_fallbacks
from gainset.model.arrays import Array
from gainset.model.errors import InputError, check_choice, whole_number
from gainset.model.keywords import PathLike
from gainset.model.messages import Option, counted
from gainset.model.progress import Budget
from gainset.model.query import as_labels
from gainset.model.transactions import Origin
from gainset.results import Itemsets
from gainset.writing.display import preview

_USUAL_PATTERNS, _PATTERNS_FOR_A_CLASS, _MOST_BY_DEFAULT = 40, 20, 200
_MANY_CLASSES = 20


class PatternClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier that a person can read whole: `print` it, or see `itemsets_`.

    Parameters:
        selection: "residual" picks each pattern for what it adds to the others; "published" is
            THUIsl's ranking, as in `GainPatterns`.
        max_patterns: The most patterns: 40 for two classes and up to 200 for more, unless given.
        max_length: The most conditions in one.
        categorical: Numeric columns to take as levels, by name or position, or as a mask.
        class_weight: A weight by class, or "balanced".
        time_limit: Seconds, after which the patterns found so far are fitted.
        random_state: Seeds the validation folds.

    Examples:
        >>> ages = [[age] for age in range(20, 80)]
        >>> model = gainset.PatternClassifier().fit(ages, [age >= 50 for (age,) in ages])
        >>> model.predict([[30], [70]]).tolist()
        [False, True]
    """

    def __init__(
        self,
        *,
        selection: str = "residual",
        max_patterns: int | None = None,
        max_length: int = 3,
        categorical: Iterable[str | int] | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        time_limit: float | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.selection = selection
        self.max_patterns = max_patterns
        self.max_length = max_length
        self.categorical = categorical
        self.class_weight = class_weight
        self.time_limit = time_limit
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        return accepts_tables(super().__sklearn_tags__())

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        check_choice(self.selection, "selection", ("residual", "published"))
        budget = Budget(time_limit=self.time_limit, task="Choosing patterns")
        features, classes = learn_features(self, X, y, self.categorical, flags_as_levels=True)
        count = len(self.classes_)
        if count > _MANY_CLASSES and self.classes_.dtype.kind in "iuf":
            warnings.warn(
                f"The label's {count} numbers are taken as {count} classes, in no order. If it "
                f"is a quantity, put it in a few bands first.",
                stacklevel=2,
            )
        cases = Cases.of(features, classes, count, self._masses(classes, sample_weight))
        with threadpool_limits(1, "blas"):  # The matrices are too small to share out.
            self.patterns_ = self._choose(X, classes, cases, budget)
            weights = exact_weights(
                cases.design(self.patterns_).astype(float), cases.targets, cases.masses, self.ridge_
            )
            self.fallbacks_ = learn_fallbacks(self.patterns_, weights, cases)
        self.intercept_, self.coef_ = weights[0], weights[1:].T
        self.rows_, self.supports_ = len(classes), fired(self.patterns_, features).sum(axis=0)
        name = getattr(y, "name", None)
        self.label_, self.origin_, self.table_width_ = (
            name if isinstance(name, str) else "",
            Origin(),
            0,
        )
        order = by_column(self)
        self.patterns_ = [self.patterns_[at] for at in order]
        self.coef_, self.supports_ = self.coef_[:, order], self.supports_[order]
        return self

    def _masses(self, classes: Array, sample_weight: Any) -> Array:
        masses = np.ones(len(classes)) if sample_weight is None else np.array(sample_weight, float)
        if masses.shape != classes.shape or not (np.isfinite(masses) & (masses >= 0)).all():
            raise InputError("sample_weight must have a number of at least 0 for each row.")
        if not masses.any():
            raise InputError("Every sample_weight is zero. Give at least one a weight above zero.")
        if len(np.unique(classes[masses > 0])) < 2:
            raise InputError("Only one class has weight, so there is nothing to predict.")
        if self.class_weight is None:
            return masses
        by_class = compute_class_weight(
            self.class_weight, classes=self.classes_, y=self.classes_[classes], sample_weight=masses
        )
        return np.asarray(masses * np.nan_to_num(by_class, posinf=0)[classes])

    def _choose(self, X: Any, classes: Array, cases: Cases, budget: Budget) -> list[Pattern]:
        most = min(
            _USUAL_PATTERNS + _PATTERNS_FOR_A_CLASS * (len(self.classes_) - 2), _MOST_BY_DEFAULT
        )
        if self.max_patterns is not None:
            most = whole_number(self.max_patterns, Option("max_patterns"))
        longest = whole_number(self.max_length, Option("max_length"))
        if self.selection == "residual":
            patterns, self.ridge_ = select(cases, most, longest, self.random_state, budget)
        else:
            # The ranking is given more patterns than it may keep, so that gain has a say.
            levels = [not numeric for numeric in self.numeric_]
            ranking = GainPatterns(
                bins=5, max_length=longest, top_k=10 * most, n_patterns=most, categorical=levels
            )
            patterns, self.ridge_ = ranking.fit(X, classes).patterns_, 1.0
        self.complete_ = not budget.spent
        return patterns

    def _terms(self, X: Any) -> Array:
        """For each row: how far it meets each pattern, then whether each column is unknown."""
        check_is_fitted(self)
        features = features_like(self, X)
        unknown = {at: own.is_unknown(features[at]) for at, own in self.fallbacks_.items()}
        for at, rows in unknown.items():
            if rows.any():
                levels, value = features[at].levels, features[at].values[rows.argmax()]
                example = repr(levels[value]) if levels is not None and levels[value] else "a blank"
                warnings.warn(
                    f"In {counted(int(rows.sum()), 'row')}, {self.columns_[at]!r} has a value "
                    f"that training did not teach, such as {example}. It is taken as typical.",
                    stacklevel=4,
                )
        return np.column_stack(
            [degrees(self.patterns_, features, unknown, self.fallbacks_), *unknown.values()]
        )

    def _term_weights(self) -> Array:
        return np.vstack([self.coef_.T, *(own.offset for own in self.fallbacks_.values())]).T

    def _margins(self, X: Any) -> Array:
        return np.asarray(self._terms(X) @ self._term_weights().T + self.intercept_)

    def transform(self, X: Any) -> Array:
        """A column for each pattern: 0 or 1, or between where it rests on an unknown value."""
        return self._terms(X)[:, : len(self.patterns_)]

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> Array:
        check_is_fitted(self)
        return pattern_names(self.patterns_, input_names(self, self.columns_, input_features))

    def decision_function(self, X: Any) -> Array:
        margins = self._margins(X)
        return margins[:, 0] if margins.shape[1] == 1 else margins

    def predict_proba(self, X: Any) -> Array:
        return _chances(self._margins(X))

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    @property
    def itemsets_(self) -> Itemsets:
        """The patterns by column, with their weights and their support in training."""
        return patterns_table(self)

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of how far the patterns move the training rows' scores."""
        check_is_fitted(self)
        return column_importances(self)

    def __str__(self) -> str:
        return (
            preview(self.itemsets_, len(self.patterns_), as_html=False)
            if hasattr(self, "coef_")
            else repr(self)
        )

    def plot(self) -> Any:
        """An Altair chart of the weights."""
        return self.itemsets_.plot()

    def explain(self, X: Any, row: int | Iterable[int] | None = 0) -> Itemsets:
        """The patterns that a `row` of X meets; or several, or all for None.

        A row's weights and the intercept add up to its score.
        """
        terms, weights = self._terms(X), self._term_weights()
        rows = np.arange(len(terms))
        rows = rows if row is None else rows[np.array(as_labels(row), np.int64)]
        table = explanation(self, terms[rows], weights, rows)
        if len(rows) != 1:
            return table
        chances = _chances(terms[rows] @ weights.T + self.intercept_)[0]
        return table.with_remarks(
            f"Predicted: {self.classes_[chances.argmax()]}, with probability {chances.max():.1%}."
        )

    def to_sql(self, table: str) -> str:
        """One query on this `table`, whose last columns are the classes' probabilities."""
        check_is_fitted(self)
        return as_query(self, self._term_weights(), table)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, with a format version."""
        check_is_fitted(self)
        save_classifier(self, path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a model that any release saved to this `path`."""
        model = load_classifier(cls(), path)
        model.origin_ = Origin(paths=(Path(path).absolute(),))
        return model


def _chances(margins: Array) -> Array:
    chances = probabilities(margins.T).T
    return np.column_stack([1 - chances, chances]) if chances.shape[1] == 1 else chances
