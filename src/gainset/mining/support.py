"""Frequent itemsets: the same walk, with each transaction worth 1 to whatever it holds."""

from dataclasses import replace

import numpy as np

from gainset.engine.objectives.utility import Utility
from gainset.engine.rows.postings import Part
from gainset.engine.runtime import batches
from gainset.engine.runtime.ordering import ROWS_A_PIECE
from gainset.execution.plan import Found, Plan, run
from gainset.mining.datasets import Dataset
from gainset.mining.planning import collector_for, plan_for
from gainset.mining.ranking import NOTHING_QUALIFIES, cut_at, first_rows, why_incomplete
from gainset.model.amounts import MAX_TOTAL
from gainset.model.catalog import ItemLists
from gainset.model.columns import ITEMS, SUPPORT, UTILITY, Column, Format
from gainset.model.figures import Bars
from gainset.model.messages import Message, Option
from gainset.model.progress import Budget
from gainset.model.query import Query
from gainset.model.tables import Overall
from gainset.results import Itemsets

SHARE = Column("share", Format.SHARE, "The support, over all transactions.")


def frequent_itemsets(
    dataset: Dataset, query: Query, *, k: int | None, limit: int, budget: Budget
) -> Itemsets:
    """Return the k commonest itemsets that meet the query; or, without k, up to `limit` of them."""
    min_support = dataset.constraints(query).min_support
    plan = plan_for(
        dataset,
        query,
        collector=collector_for(query, k=k, limit=limit),
        objective=Utility(min_support),
        rows=dataset.rows.changed(_with_support_as_utility),
    )
    return _result(dataset, query, plan, run(plan, budget), k)


def frequent_with_utilities(dataset: Dataset, query: Query, limit: int, budget: Budget) -> Itemsets:
    """Return up to `limit` frequent itemsets, with the utilities that the walk adds up anyway."""
    plan = plan_for(
        dataset,
        query,
        collector=collector_for(query, k=None, limit=limit),
        objective=Utility(floor=-MAX_TOTAL),
        rows=dataset.rows,
    )
    found = run(plan, budget)
    threads = budget.threads_for(found.batch.size // ROWS_A_PIECE)
    by_support = found.batch.order(found.batch.scores[:, batches.SUPPORT], threads)
    found = found._replace(batch=found.batch.take(by_support, threads))
    utilities = dataset.amounts(found.batch.scores[:, batches.UTILITY])
    return _result(dataset, query, plan, found, k=None).with_cells({UTILITY: utilities})


def _result(dataset: Dataset, query: Query, plan: Plan, found: Found, k: int | None) -> Itemsets:
    shown = first_rows(found.batch, k)
    supports = shown.scores[:, batches.SUPPORT]

    overall = cut_at(k, found, plan.objective) if k else Overall()
    if found.finished and not shown.size:
        overall = replace(overall, remarks=(NOTHING_QUALIFIES,))
    title = f"Top {k:,} itemsets by support" if k else "Frequent itemsets"
    return dataset.itemsets(
        title + dataset.conditions(query),
        {
            ITEMS: ItemLists(shown.itemsets, dataset.catalog),
            SUPPORT: supports,
            SHARE: supports / dataset.totals.transactions,
        },
        complete=found.finished,
        remarks=why_incomplete(found, query, remedy=Message("Raise ", Option("min_support"))),
        overall=overall,
        figure=Bars((ITEMS,), (SUPPORT,)),
    )


def _with_support_as_utility(part: Part) -> Part:
    """Make the items worth nothing and each transaction worth 1, so that utility is support."""
    no_values = np.zeros(len(part.rows.values), np.int64)
    return part.with_values(no_values, bases=part.rows.row_weights())
