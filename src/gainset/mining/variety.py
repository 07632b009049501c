"""A varied list: each itemset adds the most utility that earlier ones have not covered."""

from functools import partial

import numpy as np

from gainset.engine.runtime import batches
from gainset.engine.search.collectors import Best
from gainset.execution.plan import scores_of
from gainset.mining.covering import cover
from gainset.mining.datasets import Dataset
from gainset.mining.planning import utility_plan
from gainset.mining.ranking import LOSES_MOST, NOTHING_QUALIFIES, OUT_OF_TIME
from gainset.model.amounts import money
from gainset.model.catalog import ItemLists
from gainset.model.columns import ITEMS, SUPPORT, UTILITY, Column, Format
from gainset.model.figures import Bars
from gainset.model.messages import Text
from gainset.model.progress import Budget
from gainset.model.query import Query
from gainset.model.tables import Overall
from gainset.results import Itemsets

_GAIN = Column(
    "gain",
    Format.AMOUNT,
    "The part of its utility that no earlier row covers. It is already earned, and is no uplift.",
    plainly="Value counted once",
)
_COVERED = Column(
    "covered",
    Format.SHARE,
    "The gains so far, as a share of all positive value.",
    plainly="Share so far",
)
_BEST = "The best bundle is {name}: {size}{in_orders}."


def varied_itemsets(dataset: Dataset, query: Query, k: int, budget: Budget) -> Itemsets:
    """Return up to k itemsets, each the one that adds the most to those before it."""
    plan = utility_plan(dataset, query, partial(Best, 1))
    found = cover(plan, dataset.catalog, k, budget)
    picks = found.batch
    gains = picks.scores[:, batches.UTILITY] * query.sign
    coverable = max(dataset.totals_for(query).positive_utility, 1)
    covered_shares = np.abs(gains).cumsum() / coverable

    merit = "loss" if query.losses else "utility"
    notes: list[Text] = []
    if picks.size:
        total_gain = money(gains.sum(), dataset.totals.scale)
        whole = "losses" if query.losses else "positive utility"
        notes.append(
            f"Their gains add up to {total_gain}, which is {covered_shares[-1]:.1%} of all {whole}."
        )
    if found.finished and not picks.size:
        notes.append(NOTHING_QUALIFIES)
    elif found.finished and picks.size < k:
        notes.append(f"No further itemset that meets these conditions adds {merit}.")

    title = f"Top {picks.size:,} bundles by added {merit}" if picks.size else "No bundles"
    utilities = scores_of(dataset.rows, picks.itemsets).utility
    return dataset.itemsets(
        title + dataset.conditions(query),
        {
            ITEMS: ItemLists(picks.itemsets, dataset.catalog),
            _GAIN: dataset.amounts(gains),
            UTILITY: dataset.amounts(utilities),
            SUPPORT: picks.scores[:, batches.SUPPORT],
            _COVERED: covered_shares,
        },
        complete=found.finished,
        remarks=() if found.finished else (OUT_OF_TIME,),
        overall=Overall(tuple(notes)),
        figure=Bars((ITEMS,), (_GAIN,), headline=LOSES_MOST if query.losses else _BEST),
    )
