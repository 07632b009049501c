"""A short, varied list: each bundle adds the most utility that earlier ones have not covered."""

from functools import partial
from typing import TYPE_CHECKING

from gainset.mining.datasets import Dataset, budget_of, opened
from gainset.mining.defaults import beyond_chance
from gainset.mining.evidence import with_evidence_in_time
from gainset.mining.hints import with_hints
from gainset.mining.variety import varied_itemsets
from gainset.model.errors import whole_number
from gainset.model.keywords import Items, Number, documented
from gainset.model.messages import Option
from gainset.model.progress import within_threads
from gainset.model.query import Query
from gainset.reading.reader import Source
from gainset.results import Itemsets

if TYPE_CHECKING:
    from distributed import Client


@documented(Query)
@within_threads
def bundles(
    data: Source | Dataset,
    k: int = 20,
    *,
    target: Items = None,
    exclude: Items = None,
    across: str | None = None,
    min_length: int | None = None,
    max_length: int | None = None,
    min_support: Number | None = None,
    min_utility: Number | None = None,
    min_attraction: Number | None = None,
    min_customers: int | None = None,
    keep_fees: bool = False,
    keep_discontinued: bool = False,
    holdout: str | int | None = None,
    losses: bool = False,
    threads: int | None = None,
    time_limit: float | None = None,
    client: "Client | None" = None,
) -> Itemsets:
    """Up to k itemsets of 2 to 4 items, each the one that adds most to those before it.

    Only those that are bought together beyond chance, and not mostly by one buyer, are listed,
    and none with a fee or a discontinued product.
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
        search = partial(varied_itemsets, dataset, k=k, budget=budget_of(query))
        result = beyond_chance(dataset, query, search)
        result = with_evidence_in_time(dataset, result, query, always=True)
    return with_hints(result, query, varied=True)
