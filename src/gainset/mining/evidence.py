"""The columns that show how a result's rows met the query."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from gainset.execution.plan import scores_of
from gainset.mining.datasets import Dataset, budget_of
from gainset.mining.measures.attraction import ATTRACTION, attraction_floor, attractions
from gainset.mining.measures.correlation import (
    ALL_CONFIDENCE,
    BOND,
    all_confidences,
    disjunctive_supports,
)
from gainset.mining.measures.customers import customer_cells
from gainset.mining.measures.holdout import with_holdout
from gainset.mining.measures.losses import payback_cells
from gainset.model.arrays import TINY, ItemIds, ratio
from gainset.model.columns import SUPPORT, Column
from gainset.model.messages import Caution, Text
from gainset.model.progress import WORK_CLOCK, Budget
from gainset.model.query import Query
from gainset.model.ragged import Ragged
from gainset.model.tables import Cells
from gainset.results import Itemsets

_FIRST_TRIAL = 250  # Rows.
_TRIAL_GROWTH = 16


def with_evidence(
    dataset: Dataset, result: Itemsets, query: Query, *, always: bool = False
) -> Itemsets:
    """Return the result with a column for each measure that the query tests or asks about.

    With `always`, attraction and customers are added though the query has no floor for them.
    """
    rows = dataset.rows
    itemsets = result.lists.numbers
    target = dataset.constraints(query).target

    if always or attraction_floor(query.min_attraction):
        attraction = attractions(rows, dataset.chance, itemsets, target)
        result = result.with_cells({ATTRACTION: attraction}).drawn_with(ATTRACTION)
        if len(target) > 1 and len(result):
            result = result.with_remarks(_on_untested_targets(dataset, target))

    cells: dict[Column, Cells] = {}
    if dataset.has_customers and (always or query.min_customers or query.broad):
        cells |= customer_cells(rows, itemsets, scores_of(rows, itemsets))
    if query.min_bond is not None:
        cells[BOND] = ratio(result[SUPPORT], disjunctive_supports(rows, itemsets))
    if query.min_all_confidence is not None:
        cells[ALL_CONFIDENCE] = all_confidences(itemsets, result[SUPPORT], dataset.item_supports)
    if query.losses:
        cells |= payback_cells(rows, dataset.catalog, itemsets, dataset.amounts(result.units))
    result = result.with_cells(cells).with_remarks(*dataset.kinds(query).remarks)

    if dataset.later is None:
        return result
    return with_holdout(result, dataset.later, target)


def with_evidence_in_time(
    dataset: Dataset, result: Itemsets, query: Query, *, always: bool = False
) -> Itemsets:
    """As `with_evidence`, but only for as many of the best rows as the time limit allows."""
    measure = partial(with_evidence, dataset, query=query, always=always)
    return measured_in_time(result, measure, budget_of(query))


def measured_in_time(
    result: Itemsets, measure: Callable[[Itemsets], Itemsets], budget: Budget
) -> Itemsets:
    """Add columns to the best rows, as far as time allows. Ever longer trials show a row's cost."""
    if budget.seconds_to_finish == math.inf:
        return measure(result)
    row_count = min(_FIRST_TRIAL, len(result))
    while True:
        start = WORK_CLOCK.seconds()
        measured = measure(result[:row_count])
        end = WORK_CLOCK.seconds()
        if row_count == len(result):
            return measured
        seconds_a_row = max(end - start, TINY) / row_count
        affordable = budget.seconds_to_finish / seconds_a_row
        has_nothing_to_measure = measured.columns == result.columns
        if has_nothing_to_measure or affordable >= len(result):
            return measure(result)
        if affordable < 2 * row_count:
            cut = Caution(
                f"Incomplete: the time limit left time to measure only the best {row_count:,} rows."
            )
            return replace(measured, complete=False).with_remarks(cut)
        row_count = int(min(affordable, _TRIAL_GROWTH * row_count))


def _on_untested_targets(dataset: Dataset, target: ItemIds) -> Text:
    (attraction,) = attractions(dataset.rows, dataset.chance, Ragged.of([target]))
    names = " and ".join(dataset.catalog.shown[target])
    return Caution(
        f"The targets, {names}, were not tested against chance. "
        f"Their attraction is {attraction:.2f}."
    )
