"""THUIsl as a scikit-learn transformer."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from gainset.engine import scheduler
from gainset.engine.batches import SUPPORT, UTILITY
from gainset.engine.supervised.gain import GAIN, BestWithDistinctRows, GainSearch, Problem
from gainset.learn import weighting
from gainset.learn.features import (
    Feature,
    column_number,
    features_like,
    fired,
    input_names,
    learn_features,
    pattern_lists,
)
from gainset.model.amounts import Amounts
from gainset.model.arrays import Array, objects
from gainset.model.errors import InputError, whole_number
from gainset.model.itemsets import Itemsets
from gainset.model.progress import Budget


def accepts_tables(tags: Any) -> Any:
    tags.input_tags.allow_nan = tags.input_tags.string = tags.target_tags.required = True
    return tags


class GainPatterns(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns a table into 0/1 columns: its most valuable patterns that tell about the label.

    bins (B): how many a numeric column gets; "auto" tries 2 to 20 for each.
    binning: "quantile" or "uniform".
    edges: given bins, by column name or position. Values outside them are in no bin.
    max_length (L): the most conditions in a pattern; None for any number.
    min_gain (G): the information gain, in nats, that a pattern must exceed.
    top_k (topK): how many patterns to find, by utility; None for all.
    n_patterns (fsK): how many of those to keep, by gain; None for all.
    categorical: numeric columns to take as levels, by name or position.

    After `fit`, `itemsets_` is the table of patterns.
    """

    def __init__(
        self,
        *,
        bins: int | str = "auto",
        binning: str = "quantile",
        edges: Mapping[Any, Sequence[float]] | None = None,
        max_length: int | None = 1,
        min_gain: float = 1e-4,
        top_k: int | None = 30,
        n_patterns: int | None = None,
        categorical: Iterable[str | int] | None = None,
    ) -> None:
        self.bins = bins
        self.binning = binning
        self.edges = edges
        self.max_length = max_length
        self.min_gain = min_gain
        self.top_k = top_k
        self.n_patterns = n_patterns
        self.categorical = categorical

    def __sklearn_tags__(self) -> Any:
        tags = accepts_tables(super().__sklearn_tags__())
        tags.transformer_tags.preserves_dtype = []
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        features, classes = learn_features(self, X, y, self.categorical)
        longest = (
            len(features)
            if self.max_length is None
            else whole_number(self.max_length, "max_length")
        )
        k = 2**62 if self.top_k is None else whole_number(self.top_k, "top_k")
        kept = None if self.n_patterns is None else whole_number(self.n_patterns, "n_patterns", 0)
        self.items_ = [item for item in self._items(features, classes) if item.weight > 0]
        self.utilities_ = weighting.utilities(self.items_)

        holds = fired([(item.condition,) for item in self.items_], features).T
        row_totals = np.zeros(len(classes), np.int64)
        for rows, utility in zip(holds, self.utilities_, strict=True):
            row_totals += rows * utility
        by_twu = np.argsort([row_totals @ rows for rows in holds], kind="stable")
        problem = Problem.of(
            holds[by_twu],
            classes,
            self.utilities_[by_twu],
            self.min_gain,
            min(longest, len(features)),
        )
        best = BestWithDistinctRows(problem, k)
        scheduler.run(GainSearch(problem), best, Budget(threads=1))

        found = best.result()
        gains = found.scores[:, GAIN].view(np.float64)
        rows = np.argsort(-gains.round(12), kind="stable")[:kept]  # Equal gains go by utility.
        self.patterns_ = [
            tuple(self.items_[item].condition for item in by_twu[found.itemset(row)])
            for row in rows
        ]
        self.itemsets_ = Itemsets(
            "The most valuable patterns, by information gain",
            {
                "items": pattern_lists(self.patterns_, self.columns_),
                "utility": Amounts(found.scores[rows, UTILITY], 6),
                "gain": gains[rows],
                "support": found.scores[rows, SUPPORT],
            },
            kind="patterns",
        )
        return self

    def _items(self, features: list[Feature], classes: Array) -> list[weighting.Item]:
        if self.binning not in ("quantile", "uniform"):
            raise InputError(f"binning must be 'quantile' or 'uniform', not {self.binning!r}.")
        bins = None if self.bins == "auto" else whole_number(self.bins, "bins", 2, 10_000)
        given = {
            column_number(key, self.columns_, "edges"): np.array(edges, float)
            for key, edges in (self.edges or {}).items()
        }
        for column, edges in given.items():
            if not (
                self.numeric_[column]
                and len(edges) > 1
                and np.isfinite(edges).all()
                and (np.diff(edges) > 0).all()
            ):
                raise InputError(
                    f"edges: {self.columns_[column]!r} must be numeric, with two or more finite, "
                    "rising edges."
                )

        items, self.edges_ = [], {}
        for column, feature in enumerate(features):
            if feature.levels is not None:
                items += weighting.level_items(column, feature, classes)
                continue
            learnt = column not in given
            edges = (
                weighting.learn_edges(feature.values, classes, bins, self.binning == "uniform")
                if learnt
                else given[column]
            )
            items += weighting.bin_items(column, feature.values, classes, edges, open_ends=learnt)
            self.edges_[column] = edges
        return items

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        return fired(self.patterns_, features_like(self, X)).astype(np.uint8)

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> Array:
        check_is_fitted(self)
        names = input_names(self, self.columns_, input_features)
        return objects(
            [
                " & ".join(condition.label(names) for condition in pattern)
                for pattern in self.patterns_
            ]
        )
