"""The k most valuable itemsets (TMKU)."""

from typing import TYPE_CHECKING

from gainset.mining.datasets import Dataset, budget_of, opened
from gainset.mining.evidence import with_evidence_in_time
from gainset.mining.hints import with_hints
from gainset.mining.utility import best_itemsets, with_ranking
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
def top_k(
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
    holdout: str | int | None = None,
    losses: bool = False,
    min_bond: Number | None = None,
    min_all_confidence: Number | None = None,
    closed: bool = False,
    maximal: bool = False,
    by: str = "utility",
    threads: int | None = None,
    time_limit: float | None = None,
    client: "Client | None" = None,
) -> Itemsets:
    """The k most valuable itemsets that meet the options.

    They are ordered by higher utility, then fewer items, then their sorted labels.

    Parameters:
        data: A path, a table, baskets, or what `read` or `scan` gives.
        k: How many itemsets.
        by: "utility", or "average" for utility per item, to which `min_utility` then applies.
        client: A Dask client, whose workers do the search, and read the data if it is Parquet.

    Examples:
        >>> baskets = [{"tea": 4, "mug": 6}, {"tea": 8, "jam": 3}, {"tea": 4, "mug": 6, "jam": 3}]
        >>> gainset.top_k(baskets, 2, target="jam")
        Top 2 itemsets by utility, with jam
        utility  support  items
             18        2  jam + tea
             13        1  jam + mug + tea
    """
    query = with_ranking(Query.of(locals()), by)
    k = whole_number(k, Option("k"))
    with opened(data, query, client, whole=False) as dataset:
        result = best_itemsets(dataset, query, k, budget_of(query))
        result = with_evidence_in_time(dataset, result, query)
    return with_hints(result, query, varied=False)
