"""A short, varied list: each bundle adds the most utility that earlier ones have not covered."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from gainset.engine.runtime import batches
from gainset.engine.search.collectors import Best
from gainset.execution.plan import scores_of
from gainset.mining.covering import cover
from gainset.mining.datasets import Dataset, budget_of, opened
from gainset.mining.defaults import beyond_chance
from gainset.mining.grounds import with_evidence
from gainset.mining.hints import with_hints
from gainset.mining.planning import utility_plan
from gainset.mining.ranking import OUT_OF_TIME
from gainset.model.amounts import money
from gainset.model.catalog import ItemLists
from gainset.model.columns import ITEMS, SUPPORT, UTILITY, Column, Format
from gainset.model.errors import whole_number
from gainset.model.figures import Bars
from gainset.model.keywords import Items, Number, documented
from gainset.model.messages import Option, Text
from gainset.model.progress import Budget
from gainset.model.query import Query
from gainset.model.tables import Overall
from gainset.reading.reader import Source
from gainset.results import Itemsets

if TYPE_CHECKING:
    from distributed import Client

GAIN = Column(
    "gain",
    Format.AMOUNT,
    "The part of the utility that no earlier row covers.",
    plainly="Value added",
)
COVERED = Column(
    "covered",
    Format.SHARE,
    "The gains so far, as a share of all positive value.",
    plainly="Share so far",
)


@documented(Query)
def bundles(
    data: Source | Dataset,
    k: int = 20,
    *,
    target: Items = None,
    exclude: Items = None,
    min_length: int | None = None,
    max_length: int | None = None,
    min_support: Number | None = None,
    min_utility: Number | None = None,
    min_attraction: Number | None = None,
    min_customers: int | None = None,
    holdout: str | int | None = None,
    losses: bool = False,
    threads: int | None = None,
    time_limit: float | None = None,
    client: "Client | None" = None,
) -> Itemsets:
    """Up to k itemsets of 2 to 4 items, each the one that adds most to those before it.

    Only those that are bought together beyond chance, and not mostly by one buyer, are listed.
    A bundle covers the positive values of its items in the transactions that hold it; losses
    always count.

    Parameters:
        data: A path, a table, baskets, or what `read` or `scan` gives.
        k: How many bundles.
        min_utility: The least that a bundle must add, as an amount or a share such as 0.5%.
        min_attraction: How many times as often as by chance each pair is bought: 1.5, unless
            given. 0 lists by value alone.
        client: A Dask client, whose workers do the search, and read the data if it is Parquet.

    Examples:
        >>> baskets = [{"tea": 4, "mug": 6}, {"tea": 8, "jam": 3}, {"tea": 4, "mug": 6, "jam": 3}]
        >>> [(row.items, row.gain) for row in gainset.bundles(baskets)]
        [(('mug', 'tea'), 20), (('jam', 'tea'), 14)]
    """
    query = Query.of(locals())
    k = whole_number(k, Option("k"))
    with opened(data, query, client) as dataset:
        ask = partial(varied_itemsets, dataset, k=k, budget=budget_of(query))
        result = with_evidence(dataset, beyond_chance(dataset, query, ask), query, always=True)
    return with_hints(result, query, varied=True)


def varied_itemsets(dataset: Dataset, query: Query, k: int, budget: Budget) -> Itemsets:
    picks, finished, _ = cover(
        utility_plan(dataset, query, partial(Best, 1)), dataset.catalog, k, budget
    )
    gains = picks.scores[:, batches.UTILITY] * query.sign
    shares = np.abs(gains).cumsum() / max(dataset.totals_for(query).positive_utility, 1)
    worth, whole = ("loss", "losses") if query.losses else ("utility", "positive utility")
    totals: list[Text] = []
    if picks.size:
        totals.append(
            f"Their gains add up to {money(gains.sum(), dataset.totals.scale)}, which is "
            f"{shares[-1]:.1%} of all {whole}."
        )
    if finished and not picks.size:
        totals.append("No itemset meets these conditions.")
    elif finished and picks.size < k:
        totals.append(f"No further itemset that meets these conditions adds {worth}.")
    return dataset.itemsets(
        f"Top {k:,} bundles by added {worth}{dataset.conditions(query)}",
        {
            ITEMS: ItemLists(picks.itemsets, dataset.catalog),
            GAIN: dataset.amounts(gains),
            UTILITY: dataset.amounts(scores_of(dataset.rows, picks.itemsets).utility),
            SUPPORT: picks.scores[:, batches.SUPPORT],
            COVERED: shares,
        },
        complete=finished,
        remarks=() if finished else (OUT_OF_TIME,),
        overall=Overall(tuple(totals)),
        figure=Bars((ITEMS,), (GAIN,)),
    )
