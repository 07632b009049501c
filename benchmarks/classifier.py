"""The classifier beside its peers on data/tables: five stratified folds, default settings.

Needs `pip install hugiml-core interpret-core pandas`. A cell is AUC (accuracy with more than two
classes) / model size / seconds a fit. Size is patterns, weights, tree leaves or the EBM's bins.
"""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from harness import arguments, row, table, timed
from hugiml import HUGIMLClassifier
from interpret.glassbox import ExplainableBoostingClassifier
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
EBM_ROWS = 20_000  # Past this, or with many classes, one fit takes minutes.
MODELS = {  # How to make each, and how to size it.
    "Ours": (lambda _: PatternClassifier(), lambda model: len(model.patterns_)),
    "Ours, published": (
        lambda _: PatternClassifier(selection="published"),
        lambda model: len(model.patterns_),
    ),
    "hugiml-core": (lambda _: HUGIMLClassifier(), lambda model: len(model.get_hug_features())),
    "Logistic": (plain_logistic_regression, lambda model: model[-1].coef_.size),
    "Boosting": (
        lambda _: HistGradientBoostingClassifier(random_state=0),
        lambda model: sum(tree.get_n_leaf_nodes() for trees in model._predictors for tree in trees),
    ),
    "EBM": (
        lambda _: ExplainableBoostingClassifier(),
        lambda model: sum(term.size for term in model.term_scores_),
    ),
}


def load(shared: Path, name: str):
    data = read_labelled(shared / "data" / "tables" / f"{name}.csv", LABELS[name])
    frame = pd.DataFrame(data.features.to_dict(as_series=False))
    frame = frame.astype(
        {column.name: "category" for column in data.features if not column.dtype.is_numeric()}
    )
    return data.features, frame, np.unique(data.labels.to_numpy(), return_inverse=True)[1]


def compare_classifiers(shared: Path) -> None:
    table("Table", *MODELS)
    aucs = []
    PatternClassifier().fit(*load(shared, "wine")[1:])
    for name in LABELS:
        features, frame, labels = load(shared, name)
        scoring, scores, cells = "roc_auc" if labels.max() == 1 else "accuracy", [], []
        for model, (make, size) in MODELS.items():
            if model == "EBM" and (scoring == "accuracy" or len(labels) > EBM_ROWS):
                scores.append(np.nan)
                cells.append("not run")
                continue
            runs = cross_validate(
                make(features), frame, labels, cv=FOLDS, scoring=scoring, return_estimator=True
            )
            scores.append(runs["test_score"].mean())
            sizes = np.mean(list(map(size, runs["estimator"])))
            cells.append(f"{scores[-1]:.3f} / {sizes:,.0f} / {np.median(runs['fit_time']):.2f}")
        aucs += [scores] * (scoring == "roc_auc")
        row([name, *cells])
    row(["Mean AUC", *(f"{mean:.4f}".replace("nan", "") for mean in np.mean(aucs, axis=0))])


def compare_miners(shared: Path) -> None:
    """hugiml-core's own logistic fit is replaced by a model that costs nothing."""
    from sklearn.dummy import DummyClassifier

    table("Table", "L", "GainPatterns, ms", "hugiml-core, ms", "Ratio")
    for name in ("titanic", "heloc", "adult"):
        _, frame, labels = load(shared, name)
        for length in (1, 2, 3):
            ours, _ = timed(GainPatterns(bins=5, max_length=length, top_k=100).fit, frame, labels)
            peer = HUGIMLClassifier(
                B=5,
                L=length,
                G=1e-4,
                topK=100,
                adaptive_binning=False,
                augmented_pair_transforms=False,
                base_estimator=DummyClassifier(),
                execution_mode="production",
            )
            theirs, _ = timed(peer.fit, frame, labels)
            row([name, length, 1000 * ours, 1000 * theirs, theirs / ours])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    given = arguments(__doc__)
    compare_miners(given.shared)
    compare_classifiers(given.shared)
