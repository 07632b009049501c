"""The itemsets that are in the most transactions, whatever their values."""

from typing import TYPE_CHECKING

from gainset.mining.datasets import Dataset, budget_of, opened
from gainset.mining.evidence import with_evidence_in_time
from gainset.mining.planning import MAX_RESULTS
from gainset.mining.ranking import k_or_all
from gainset.mining.support import frequent_itemsets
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
def frequent(
    data: Source | Dataset,
    min_support: Number | None = None,
    *,
    k: int | None = None,
    target: Items = None,
    exclude: Items = None,
    across: str | None = None,
    min_length: int | None = None,
    max_length: int | None = None,
    min_attraction: Number | None = None,
    min_customers: int | None = None,
    min_bond: Number | None = None,
    min_all_confidence: Number | None = None,
    closed: bool = False,
    maximal: bool = False,
    max_results: int = MAX_RESULTS,
    threads: int | None = None,
    time_limit: float | None = None,
    client: "Client | None" = None,
) -> Itemsets:
    """The itemsets that reach `min_support`, or the k commonest, whatever their values.

    They are ordered by higher support, then fewer items, then their sorted labels.

    Parameters:
        data: A path, a table, baskets, or what `read` or `scan` gives.
        k: How many itemsets: 20, unless `min_support` is given.
        max_results: Past so many the search stops, and the result is marked incomplete.
        client: A Dask client, whose workers do the search, and read the data if it is Parquet.

    Examples:
        >>> gainset.frequent([["tea", "mug"], ["tea", "mug"], ["tea", "jam"]], 2, closed=True)
        Frequent itemsets, in at least 2 transactions, closed
        support   share  items
              3  100.0%  tea
              2   66.7%  mug + tea
    """
    query = Query.of(locals())
    limit = whole_number(max_results, Option("max_results"))
    k = k_or_all(k, threshold=min_support)
    with opened(data, query, client) as dataset:
        result = frequent_itemsets(dataset, query, k=k, limit=limit, budget=budget_of(query))
        return with_evidence_in_time(dataset, result, query)
