"""A fitted classifier as tables for a person."""

from dataclasses import replace
from typing import Any

import numpy as np

from gainset.learn.patterns.features import ROWS, labelled_lists, pattern_lists
from gainset.model.arrays import TINY, Array
from gainset.model.columns import ITEMS, Column, Format
from gainset.model.figures import Weights
from gainset.model.tables import Cells
from gainset.results import Itemsets

_ROW = Column("row", Format.COUNT, "Its place in X, from 0.")


def column_importances(model: Any) -> Array:
    """How far each pattern moves the scores of the training rows, shared among its columns."""
    shares = np.minimum(model.supports_ / max(model.rows_, 1), 1)
    moves = np.abs(model.coef_).max(axis=0, initial=0) * np.sqrt(shares * (1 - shares))
    importances = np.zeros(len(model.columns_))
    for pattern, move in zip(model.patterns_, moves, strict=True):
        np.add.at(importances, [condition.column for condition in pattern], move / len(pattern))
    return importances / max(importances.sum(), TINY)


def by_column(model: Any) -> Array:
    """The patterns under their most important column; the shorter and the weightier first."""
    ranks = np.argsort(np.argsort(-column_importances(model), kind="stable"))
    leaders = [min(ranks[condition.column] for condition in own) for own in model.patterns_]
    return np.lexsort((-np.abs(model.coef_).max(axis=0, initial=0), leaders))


def _weight_columns(classes: list[Any]) -> list[Column]:
    if len(classes) == 2:
        return [Column("weight", Format.WEIGHT, "What the pattern adds to the log-odds.")]
    meaning = "What the pattern adds to this class's score."
    return [Column(f"weight_{label}", Format.WEIGHT, meaning) for label in classes]


def patterns_table(model: Any) -> Itemsets:
    classes, label = model.classes_.tolist(), model.label_
    columns = _weight_columns(classes)
    if len(classes) == 2:
        title = f"Patterns for {label and label + ' = '}{classes[1]} against {classes[0]}"
        ending = "the log-odds."
    else:
        title = f"Patterns for each {f'class of {label}' if label else 'class'}"
        ending = "each class's score. Its probability is exp(score), over the sum of those."
    start = ", ".join(f"{value:+.2f}" for value in model.intercept_)
    how = (
        f"Start from {start}, and add the weight of each pattern that a row meets, to get {ending}"
    )
    remarks = [how if model.patterns_ else "No pattern predicts the label better than chance."]
    if not model.complete_:
        remarks.append("Incomplete: the time limit stopped the choice of patterns.")
    return Itemsets(
        title,
        {
            ITEMS: pattern_lists(model.patterns_, model.columns_),
            **dict(zip(columns, model.coef_, strict=True)),
            ROWS: model.supports_,
        },
        complete=model.complete_,
        remarks=tuple(remarks),
        facts={"classes": classes, "intercept": model.intercept_.tolist()},
        origin=model.origin_,
        figure=Weights(tuple(columns), tuple(map(str, classes))),
    )


def explanation(model: Any, terms: Array, weights: Array, rows: Array) -> Itemsets:
    """`terms` has a line for each of the `rows`: the patterns, then which columns are unknown."""
    table, columns = patterns_table(model), _weight_columns(model.classes_.tolist())
    labels = [
        *table["items"],
        *([f"{model.columns_[column]} is unknown"] for column in model.fallbacks_),
    ]
    places, met = terms.nonzero()
    cells: dict[Column, Cells] = {
        _ROW: rows[places],
        ITEMS: labelled_lists(labels).take(met),
        **dict(zip(columns, weights[:, met] * terms[places, met], strict=True)),
        ROWS: np.append(model.supports_, np.zeros(len(model.fallbacks_), np.int64))[met],
    }
    return replace(table, cells=cells)
