"""THUIsl as a scikit-learn transformer."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from gainset.engine.runtime import scheduler
from gainset.engine.runtime.batches import SUPPORT, UTILITY
from gainset.engine.search.collectors import Best
from gainset.engine.supervised.gain import GAIN, DistinctRows, GainSearch, Problem
from gainset.learn.patterns import weighting
from gainset.learn.patterns.features import (
    ROWS,
    Feature,
    column_number,
    features_like,
    fired,
    input_names,
    learn_features,
    pattern_lists,
    pattern_names,
)
from gainset.model.amounts import Amounts
from gainset.model.arrays import Array
from gainset.model.columns import ITEMS, Column, Format
from gainset.model.errors import LARGEST_COUNT, InputError, check_choice, whole_number
from gainset.model.figures import Weights
from gainset.model.messages import Option
from gainset.model.progress import Budget
from gainset.results import Itemsets

_UTILITY = Column(
    "utility",
    Format.AMOUNT,
    "Its support, times the sum of its conditions' weights.",
    spmf_tag="UTIL",
)
_GAIN = Column(
    "gain",
    Format.NUMBER,
    "What it tells of the label, in nats, among the rows that meet all but its last two "
    "conditions.",
)
_MOST_BINS = 10_000


def accepts_tables(tags: Any) -> Any:
    tags.input_tags.allow_nan = tags.input_tags.string = tags.target_tags.required = True
    tags.transformer_tags.preserves_dtype = []
    return tags


class GainPatterns(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns a table into 0/1 columns: its most valuable patterns that tell about the label.

    After `fit`, `itemsets_` is the table of patterns.

    Parameters:
        bins: The paper's B: how many a numeric column gets. "auto" tries 2 to 20 for each.
        binning: "quantile" or "uniform".
        edges: Given bins, by column name or position. Values outside them are in no bin.
        max_length: L: the most conditions in a pattern, or None for any number.
        min_gain: G: the information gain, in nats, that a pattern must exceed.
        top_k: topK: how many patterns to find, by utility, or None for all.
        n_patterns: fsK: how many of those to keep, by gain, or None for all.
        categorical: Numeric columns to take as levels, by name or position.

    Examples:
        >>> patterns = gainset.GainPatterns(bins=2, top_k=1).fit([[1], [2], [8], [9]], [0, 0, 1, 1])
        >>> patterns.get_feature_names_out().tolist()
        ['x0 >= 8']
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
        return accepts_tables(super().__sklearn_tags__())

    def fit(self, X: Any, y: Any) -> Self:
        features, classes = learn_features(self, X, y, self.categorical)
        longest = (
            len(features)
            if self.max_length is None
            else whole_number(self.max_length, Option("max_length"))
        )
        k = LARGEST_COUNT if self.top_k is None else whole_number(self.top_k, Option("top_k"))
        kept = (
            None
            if self.n_patterns is None
            else whole_number(self.n_patterns, Option("n_patterns"), 0)
        )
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
        best = Best(k, DistinctRows(problem))
        scheduler.run(GainSearch(problem), best, Budget(threads=1))

        found = best.result()
        gains = found.scores[:, GAIN].view(np.float64)
        rows = np.argsort(-gains.round(12), kind="stable")[:kept]  # Equal gains go by utility.
        self.patterns_ = [
            tuple(self.items_[item].condition for item in by_twu[found.itemsets.at(row)])
            for row in rows
        ]
        self.itemsets_ = Itemsets(
            "The most valuable patterns, by information gain",
            {
                ITEMS: pattern_lists(self.patterns_, self.columns_),
                _UTILITY: Amounts(found.scores[rows, UTILITY], weighting.DECIMALS),
                _GAIN: gains[rows],
                ROWS: found.scores[rows, SUPPORT],
            },
            figure=Weights((_GAIN,)),
        )
        return self

    def _items(self, features: list[Feature], classes: Array) -> list[weighting.Item]:
        check_choice(self.binning, "binning", ("quantile", "uniform"))
        bins = (
            None if self.bins == "auto" else whole_number(self.bins, Option("bins"), 2, _MOST_BINS)
        )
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
        return pattern_names(self.patterns_, input_names(self, self.columns_, input_features))
