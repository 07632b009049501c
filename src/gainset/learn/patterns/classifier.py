"""A logistic model on a few readable patterns."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from gainset.learn.patterns.classifier_file import load_classifier, save_classifier
from gainset.learn.patterns.features import (
    ROWS,
    features_like,
    fired,
    learn_features,
    pattern_lists,
)
from gainset.learn.patterns.gain_patterns import GainPatterns, accepts_tables
from gainset.learn.patterns.logistic import probabilities
from gainset.learn.patterns.selection import select
from gainset.model.arrays import Array
from gainset.model.columns import ITEMS, Column, Format
from gainset.model.errors import check_choice, whole_number
from gainset.model.figures import Weights
from gainset.model.keywords import PathLike
from gainset.model.messages import Option
from gainset.model.transactions import Origin
from gainset.results import Itemsets
from gainset.writing.display import preview


class PatternClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier that a person can read whole: `print` it, or see `itemsets_`.

    Parameters:
        selection: "residual" picks each pattern for what it adds to the others; "published" is
            THUIsl's ranking, as in `GainPatterns`.
        max_patterns: The most patterns.
        max_length: The most conditions in one.
        categorical: Numeric columns to take as levels, by name or position.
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
        max_patterns: int = 40,
        max_length: int = 3,
        categorical: Iterable[str | int] | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.selection = selection
        self.max_patterns = max_patterns
        self.max_length = max_length
        self.categorical = categorical
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        return accepts_tables(super().__sklearn_tags__())

    def fit(self, X: Any, y: Any) -> Self:
        check_choice(self.selection, "selection", ("residual", "published"))
        self.origin_ = Origin()
        most, longest = (
            whole_number(self.max_patterns, Option("max_patterns")),
            whole_number(self.max_length, Option("max_length")),
        )
        features, classes = learn_features(self, X, y, self.categorical)
        if self.selection == "published":
            # The ranking is given more patterns than it may keep, so that gain has a say.
            ranking = GainPatterns(
                bins=5,
                max_length=longest,
                top_k=10 * most,
                n_patterns=most,
                categorical=self.categorical,
            )
            patterns, self.ridge_ = ranking.fit(X, classes).patterns_, 1.0
        else:
            with threadpool_limits(1, "blas"):  # The matrices are too small to share out.
                patterns, self.ridge_ = select(features, classes, most, longest, self.random_state)

        # A column of zeros lets a model without patterns be fitted too.
        design = np.column_stack([fired(patterns, features), np.zeros(len(classes))])
        model = LogisticRegression(C=1 / self.ridge_, solver="newton-cg", max_iter=500).fit(
            design, classes
        )
        order = np.argsort(-np.abs(model.coef_[:, :-1]).max(axis=0), kind="stable")
        self.patterns_ = [patterns[at] for at in order]
        self.coef_, self.intercept_ = model.coef_[:, order], model.intercept_
        self.supports_ = design.sum(axis=0).astype(np.int64)[order]
        return self

    def _margins(self, X: Any) -> Array:
        check_is_fitted(self)
        margins: Array = (
            fired(self.patterns_, features_like(self, X)) @ self.coef_.T + self.intercept_
        )
        return margins

    def decision_function(self, X: Any) -> Array:
        margins = self._margins(X)
        return margins[:, 0] if margins.shape[1] == 1 else margins

    def predict_proba(self, X: Any) -> Array:
        chances = probabilities(self._margins(X).T).T
        return np.column_stack([1 - chances, chances]) if chances.shape[1] == 1 else chances

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    @property
    def itemsets_(self) -> Itemsets:
        """The patterns, with their weights in log-odds and their support in training."""
        classes = self.classes_.tolist()
        if len(classes) == 2:
            title, ending = f"Patterns for {classes[1]} against {classes[0]}", "the log-odds."
            columns = [Column("weight", Format.WEIGHT, "What the pattern adds to the log-odds.")]
        else:
            title, ending = "Patterns for each class", "each class's score."
            meaning = "What the pattern adds to this class's score."
            columns = [Column(f"weight_{label}", Format.WEIGHT, meaning) for label in classes]
        start = ", ".join(f"{value:+.2f}" for value in self.intercept_)
        return Itemsets(
            title,
            {
                ITEMS: pattern_lists(self.patterns_, self.columns_),
                **dict(zip(columns, self.coef_, strict=True)),
                ROWS: self.supports_,
            },
            remarks=(
                f"Start from {start}, and add the weight of each pattern that a row meets, to "
                f"get {ending}",
            ),
            facts={"classes": classes, "intercept": self.intercept_.tolist()},
            origin=self.origin_,
            figure=Weights(tuple(columns), tuple(map(str, classes))),
        )

    def __str__(self) -> str:
        return (
            preview(self.itemsets_, len(self.patterns_), as_html=False)
            if hasattr(self, "coef_")
            else repr(self)
        )

    def plot(self) -> Any:
        """An Altair chart of the weights."""
        return self.itemsets_.plot()

    def explain(self, X: Any, row: int = 0) -> Itemsets:
        """The patterns that one row of X meets. Their weights and the intercept give its score."""
        chances = self.predict_proba(X)[row]
        met: Array = fired(self.patterns_, features_like(self, X))[row]
        return self.itemsets_[met].with_remarks(
            f"Predicted: {self.classes_[chances.argmax()]}, with probability {chances.max():.1%}."
        )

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
