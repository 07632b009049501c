"""A fitted classifier as tables for a person."""

from dataclasses import replace

import numpy as np

from gainset.learn.patterns.conditions import ROWS, as_item_lists, pattern_labels
from gainset.learn.patterns.fitted import FittedClassifier
from gainset.model.arrays import TINY, Floats, Positions
from gainset.model.columns import ITEMS, Column, Format
from gainset.model.figures import Weights
from gainset.model.messages import Caution, Text
from gainset.model.tables import Cells
from gainset.results import Itemsets

_ROW = Column("row", Format.COUNT, "Its place in X, from 0.")


def _largest_weights(model: FittedClassifier) -> Floats:
    """Return the size of each pattern's largest weight."""
    largest: Floats = np.abs(model.coef_).max(axis=0, initial=0)
    return largest


def column_importances(model: FittedClassifier) -> Floats:
    """Return each column's share of how far the patterns move the scores of the training rows.

    A pattern with the weight w, which a share p of the rows meet, moves them with a standard
    deviation of |w|·√(p·(1 − p)). That is divided equally among its conditions.
    """
    row_shares = np.minimum(model.supports_ / max(model.rows_, 1), 1)
    deviations = _largest_weights(model) * np.sqrt(row_shares * (1 - row_shares))
    importances = np.zeros(len(model.columns_))
    for pattern, deviation in zip(model.patterns_, deviations, strict=True):
        for condition in pattern:
            importances[condition.column] += deviation / len(pattern)
    return importances / max(float(importances.sum()), TINY)


def order_by_column(model: FittedClassifier) -> Positions:
    """Return the patterns' order: by their most important column, then by falling weight."""
    most_important_first = np.argsort(-column_importances(model), kind="stable")
    rank_of_column = np.argsort(most_important_first)
    best_ranks = [
        min(rank_of_column[condition.column] for condition in pattern)
        for pattern in model.patterns_
    ]
    return np.lexsort((-_largest_weights(model), best_ranks))  # The last key leads.


def _weight_columns(model: FittedClassifier) -> list[Column]:
    """Return a column for each score."""
    if len(model.classes_) == 2:
        return [Column("weight", Format.WEIGHT, "What the pattern adds to the log-odds.")]
    meaning = "What the pattern adds to this class's score."
    return [Column(f"weight_{label}", Format.WEIGHT, meaning) for label in model.classes_.tolist()]


def _title(model: FittedClassifier) -> str:
    if len(model.classes_) == 2:
        negative, positive = model.classes_.tolist()
        outcome = f"{model.label_} = {positive}" if model.label_ else positive
        return f"Patterns for {outcome} against {negative}"
    if model.label_:
        return f"Patterns for each class of {model.label_}"
    return "Patterns for each class"


def _how_to_read(model: FittedClassifier) -> str:
    if not model.patterns_:
        return "No pattern predicts the label better than chance."
    if len(model.classes_) == 2:
        outcome = "the log-odds."
    else:
        outcome = "each class's score. Its probability is exp(score), over the sum of those."
    start = ", ".join(f"{value:+.2f}" for value in model.intercept_)
    return (
        f"Start from {start}, and add the weight of each pattern that a row meets, to get {outcome}"
    )


def patterns_table(model: FittedClassifier) -> Itemsets:
    """Return a row for each pattern, with its weights and its support in training."""
    classes = model.classes_.tolist()
    weight_columns = _weight_columns(model)
    cells: dict[Column, Cells] = {
        ITEMS: as_item_lists(pattern_labels(model.patterns_, model.columns_))
    }
    cells.update(zip(weight_columns, model.coef_, strict=True))
    cells[ROWS] = model.supports_

    remarks: list[Text] = [_how_to_read(model)]
    if not model.complete_:
        remarks.append(Caution("Incomplete: the time limit stopped the choice of patterns."))
    return Itemsets(
        _title(model),
        cells,
        complete=model.complete_,
        remarks=tuple(remarks),
        facts={"classes": classes, "intercept": model.intercept_.tolist()},
        origin=model.origin_,
        figure=Weights(tuple(weight_columns), tuple(str(label) for label in classes)),
    )


def explanation(
    model: FittedClassifier, *, rows: Positions, terms: Floats, term_weights: Floats
) -> Itemsets:
    """Return a line for each term that one of the rows meets, with what it adds to the scores.

    `terms` is a matrix of those rows by terms, and `term_weights` one of scores by terms.
    """
    unknown_labels = [[f"{model.columns_[column]} is unknown"] for column in model.fallbacks_]
    term_labels = pattern_labels(model.patterns_, model.columns_) + unknown_labels
    term_supports = np.append(model.supports_, np.zeros(len(unknown_labels), np.int64))

    row_of_line, term_of_line = terms.nonzero()
    contributions = term_weights[:, term_of_line] * terms[row_of_line, term_of_line]
    cells: dict[Column, Cells] = {
        _ROW: rows[row_of_line],
        ITEMS: as_item_lists(term_labels).take(term_of_line),
    }
    cells.update(zip(_weight_columns(model), contributions, strict=True))
    cells[ROWS] = term_supports[term_of_line]
    return replace(patterns_table(model), cells=cells)
