"""The classifier beside its peers on data/tables: five stratified folds, default settings.

Needs `pip install hugiml-core pandas`. A cell is AUC (accuracy with more than two
classes) / model size / seconds a fit. Size is patterns, weights or tree leaves.
"""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
from harness import arguments, row, table, timed
from hugiml import HUGIMLClassifier
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_validate

from gainset import GainPatterns, PatternClassifier
from gainset.learn.patterns.validation import FOLDS, plain_logistic_regression
from gainset.reading.labelled import read_labelled

LABELS = {
    "wine": "-1",
    "glass": "-1",
    "vehicle": "-1",
    "penguins": "species",
    "letter": "letter",
    "titanic": "Survived",
    "pima": "-1",
    "german": "-1",
    "heloc": "RiskPerformance",
    "bank": "y",
    "adult": "-1",
}
NOISE = [
    (100, 4, [0.5, 0.5]),
    (500, 20, [0.5, 0.5]),
    (1000, 8, [0.9, 0.1]),
    (300, 8, [0.4, 0.3, 0.3]),
]
NOISE_TABLES = 30


class Model(NamedTuple):
    make: Callable  # From the features.
    size: Callable  # Of a fitted one.


def count_leaves(boosting) -> int:
    return sum(tree.get_n_leaf_nodes() for trees in boosting._predictors for tree in trees)


MODELS = {
    "Ours": Model(
        make=lambda features: PatternClassifier(),
        size=lambda model: len(model.patterns_),
    ),
    "Ours, published": Model(
        make=lambda features: PatternClassifier(selection="published"),
        size=lambda model: len(model.patterns_),
    ),
    "hugiml-core": Model(
        make=lambda features: HUGIMLClassifier(),
        size=lambda model: len(model.get_hug_features()),
    ),
    "Logistic": Model(
        make=plain_logistic_regression,
        size=lambda pipeline: pipeline[-1].coef_.size,
    ),
    "Boosting": Model(
        make=lambda features: HistGradientBoostingClassifier(random_state=0),
        size=count_leaves,
    ),
}


class Cases(NamedTuple):
    features: pl.DataFrame
    frame: pd.DataFrame  # The same, as the peers take it.
    classes: np.ndarray  # Numbered from 0.

    @property
    def is_binary(self) -> bool:
        return self.classes.max() == 1


def load(shared: Path, name: str) -> Cases:
    data = read_labelled(shared / "data" / "tables" / f"{name}.csv", LABELS[name])
    categorical = [column.name for column in data.features if not column.dtype.is_numeric()]
    frame = pd.DataFrame(data.features.to_dict(as_series=False))
    frame = frame.astype(dict.fromkeys(categorical, "category"))
    _, classes = np.unique(data.labels.to_numpy(), return_inverse=True)
    return Cases(data.features, frame, classes)


def evaluate(model_name: str, cases: Cases) -> tuple[float, str]:
    """The model's mean score over the folds, and its cell in the table."""
    model = MODELS[model_name]
    folds = cross_validate(
        model.make(cases.features),
        cases.frame,
        cases.classes,
        cv=FOLDS,
        scoring="roc_auc" if cases.is_binary else "accuracy",
        return_estimator=True,
    )
    score = folds["test_score"].mean()
    size = np.mean([model.size(fitted) for fitted in folds["estimator"]])
    return score, f"{score:.3f} / {size:,.0f} / {np.median(folds['fit_time']):.2f}"


def compare_classifiers(shared: Path) -> None:
    table("Table", *MODELS)
    warm_up = load(shared, "wine")
    PatternClassifier().fit(warm_up.frame, warm_up.classes)
    aucs_by_table = []
    for name in LABELS:
        cases = load(shared, name)
        outcomes = [evaluate(model_name, cases) for model_name in MODELS]
        if cases.is_binary:
            aucs_by_table.append([score for score, _ in outcomes])
        row([name] + [cell for _, cell in outcomes])
    means = np.mean(aucs_by_table, axis=0)
    row(["Mean AUC"] + [f"{mean:.4f}" for mean in means])


def compare_miners(shared: Path) -> None:
    """Times the mining alone. A model that costs nothing replaces hugiml-core's logistic fit."""
    bins = 5
    top_k = 100
    table("Table", "L", "GainPatterns, ms", "hugiml-core, ms", "Ratio")
    for name in ("titanic", "heloc", "adult"):
        cases = load(shared, name)
        for length in (1, 2, 3):
            miner = GainPatterns(bins=bins, max_length=length, top_k=top_k)
            ours = timed(miner.fit, cases.frame, cases.classes)
            peer = HUGIMLClassifier(
                B=bins,
                L=length,
                G=1e-4,
                topK=top_k,
                adaptive_binning=False,
                augmented_pair_transforms=False,
                base_estimator=DummyClassifier(),
                execution_mode="production",
            )
            theirs = timed(peer.fit, cases.frame, cases.classes)
            ratio = theirs.seconds / ours.seconds
            row([name, length, ours.milliseconds, theirs.milliseconds, ratio])


def on_noise() -> None:
    """Counts the tables whose labels are drawn at random, and that give any pattern."""
    table("Noise: rows", "Columns", "Shares of the classes", "Tables", "With a pattern")
    for rows, columns, shares in NOISE:
        with_patterns = 0
        for seed in range(NOISE_TABLES):
            rng = np.random.default_rng(seed)
            labels = rng.choice(len(shares), rows, p=shares)
            model = PatternClassifier().fit(rng.normal(size=(rows, columns)), labels)
            with_patterns += bool(model.patterns_)
        row([rows, columns, " / ".join(map(str, shares)), NOISE_TABLES, with_patterns])


def main() -> None:
    warnings.simplefilter("ignore")
    shared = arguments(__doc__).shared
    on_noise()
    compare_miners(shared)
    compare_classifiers(shared)


if __name__ == "__main__":
    main()
