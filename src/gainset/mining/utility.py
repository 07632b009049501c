"""The most valuable itemsets: the best k, or all that reach a threshold."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from gainset.engine.objectives.utility import Utility
from gainset.engine.runtime import batches
from gainset.engine.search.collectors import Best, Everything
from gainset.execution.plan import Found, Plan, run
from gainset.mining.datasets import Dataset, budget_of, opened
from gainset.mining.hints import with_hints
from gainset.mining.ranking import OUT_OF_TIME, UTILITY_BARS, cut_at, utility_cells
from gainset.model.amounts import spell
from gainset.model.errors import whole_number
from gainset.model.keywords import Items, Number, documented
from gainset.model.messages import Message, Option, Question, Setting, Text
from gainset.model.progress import Budget
from gainset.model.query import Query
from gainset.model.tables import Overall
from gainset.reading.reader import Source
from gainset.results import Itemsets

if TYPE_CHECKING:
    from distributed import Client

MAX_RESULTS = 5_000_000
_SECONDS_FOR_A_HINT = 2
_SHARE_TO_KEEP = 0.01  # Of too many itemsets, by the threshold that is suggested.


@documented(Query)
def top_k(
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
    closed: bool = False,
    threads: int | None = None,
    time_limit: float | None = None,
    client: "Client | None" = None,
) -> Itemsets:
    """The k most valuable itemsets that meet the options.

    They are ordered by higher utility, then fewer items, then their sorted labels.

    Parameters:
        data: A path, a table, baskets, or what `read` or `scan` gives.
        k: How many itemsets.
        client: A Dask client, whose workers do the search, and read the data if it is Parquet.

    Examples:
        >>> baskets = [{"tea": 4, "mug": 6}, {"tea": 8, "jam": 3}, {"tea": 4, "mug": 6, "jam": 3}]
        >>> gainset.top_k(baskets, 2, target="jam")
        Top 2 itemsets by utility, with jam
        utility  support  items
             18        2  jam + tea
             13        1  jam + mug + tea
    """
    query = Query.of(locals())
    k = whole_number(k, Option("k"))
    with opened(data, query, client, whole=False) as dataset:
        result = dataset.with_evidence(best_itemsets(dataset, query, k, budget_of(query)), query)
    return with_hints(result, query, varied=False)


@documented(Query)
def high_utility(
    data: Source | Dataset,
    min_utility: Number,
    *,
    target: Items = None,
    exclude: Items = None,
    min_length: int | None = None,
    max_length: int | None = None,
    min_support: Number | None = None,
    min_attraction: Number | None = None,
    min_customers: int | None = None,
    holdout: str | int | None = None,
    losses: bool = False,
    closed: bool = False,
    max_results: int = MAX_RESULTS,
    threads: int | None = None,
    time_limit: float | None = None,
    client: "Client | None" = None,
) -> Itemsets:
    """All itemsets worth at least `min_utility`, in the order of `top_k`.

    Parameters:
        data: A path, a table, baskets, or what `read` or `scan` gives.
        max_results: Past so many the search stops, and the result is marked incomplete.
        client: A Dask client, whose workers do the search, and read the data if it is Parquet.

    Examples:
        >>> gainset.high_utility([{"tea": 4, "mug": 6}, {"tea": 8}], 10)["items"].tolist()
        [('tea',), ('mug', 'tea')]
    """
    query = Query.of(locals())
    limit = whole_number(max_results, Option("max_results"))
    with opened(data, query, client, whole=False) as dataset:
        return dataset.with_evidence(all_itemsets(dataset, query, limit, budget_of(query)), query)


def best_itemsets(dataset: Dataset, query: Query, k: int, budget: Budget) -> Itemsets:
    plan = dataset.plan(query, partial(Best, k + 1))  # One more shows whether a tie is cut.
    found = run(plan, budget)
    title = (
        f"Top {k:,} itemsets by {'loss' if query.losses else 'utility'}{dataset.conditions(query)}"
    )
    overall = cut_at(k, found, plan.objective)
    return _result(dataset, query, plan, title, found._replace(batch=found.batch.head(k)), overall)


def all_itemsets(dataset: Dataset, query: Query, limit: int, budget: Budget) -> Itemsets:
    plan = dataset.plan(query, partial(Everything, limit))
    found = run(plan, budget)
    result = _result(
        dataset, query, plan, f"All itemsets{dataset.conditions(query)}", found, Overall()
    )
    if not found.full:
        return result
    units = np.abs(result.units)
    higher = min(units[int(len(result) * _SHARE_TO_KEEP)] + 1, units[0])
    stopped = Message(
        f"Incomplete: stopped at the limit of {len(result):,} itemsets, which need not be the "
        "best. Try ",
        Setting(min_utility=spell(higher, dataset.totals.scale, grouped=False)),
        " or more, ",
        Setting(closed=True),
        " or ",
        Question("top", "top_k"),
        ", or raise ",
        Option("max_results"),
        ".",
    )
    return replace(result, remarks=(stopped,))


def _result(
    dataset: Dataset, query: Query, plan: Plan, title: str, found: Found, overall: Overall
) -> Itemsets:
    if found.finished and not found.batch.size:
        overall = replace(overall, remarks=(_why_empty(dataset, query, plan),))
    found.batch.scores[:, batches.UTILITY] *= query.sign
    return dataset.itemsets(
        title,
        utility_cells(found.batch, dataset.catalog, dataset.totals.scale),
        complete=found.finished,
        remarks=() if found.finished else (OUT_OF_TIME,),
        overall=overall,
        figure=UTILITY_BARS,
    )


def _why_empty(dataset: Dataset, query: Query, plan: Plan) -> Text:
    if plan.objective != Utility():
        unbounded = replace(plan, objective=Utility(), collector=partial(Best, 1))
        best, finished, _ = run(unbounded, Budget(time_limit=_SECONDS_FOR_A_HINT))
        if best.size:
            utility = spell(best.scores[0, batches.UTILITY], dataset.totals.scale)
            return Message(
                f"Nothing reaches that utility: the best {'is' if finished else 'seen is'} "
                f"{utility}. Lower ",
                Option("min_utility"),
                ".",
            )
    side = "below" if query.losses else "above"
    return f"No itemset with a utility {side} zero meets these conditions."
