"""All itemsets that reach a threshold of utility."""

from typing import TYPE_CHECKING

from gainset.mining.datasets import Dataset, budget_of, opened
from gainset.mining.evidence import with_evidence_in_time
from gainset.mining.planning import MAX_RESULTS
from gainset.mining.utility import all_itemsets, with_ranking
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
def high_utility(
    data: Source | Dataset,
    min_utility: Number,
    *,
    target: Items = None,
    exclude: Items = None,
    across: str | None = None,
    min_length: int | None = None,
    max_length: int | None = None,
    min_support: Number | None = None,
    min_attraction: Number | None = None,
    min_customers: int | None = None,
    holdout: str | int | None = None,
    losses: bool = False,
    min_bond: Number | None = None,
    min_all_confidence: Number | None = None,
    closed: bool = False,
    maximal: bool = False,
    by: str = "utility",
    max_results: int = MAX_RESULTS,
    threads: int | None = None,
    time_limit: float | None = None,
    client: "Client | None" = None,
) -> Itemsets:
    """All itemsets worth at least `min_utility`, in the order of `top_k`.

    Parameters:
        data: A path, a table, baskets, or what `read` or `scan` gives.
        max_results: Past so many the search stops, and the result is marked incomplete.
        by: "utility", or "average" for utility per item, to which `min_utility` then applies.
        client: A Dask client, whose workers do the search, and read the data if it is Parquet.

    Examples:
        >>> gainset.high_utility([{"tea": 4, "mug": 6}, {"tea": 8}], 10)["items"].tolist()
        [('tea',), ('mug', 'tea')]
    """
    query = with_ranking(Query.of(locals()), by)
    limit = whole_number(max_results, Option("max_results"))
    with opened(data, query, client, whole=False) as dataset:
        result = all_itemsets(dataset, query, limit, budget_of(query))
        return with_evidence_in_time(dataset, result, query)
