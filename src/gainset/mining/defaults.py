"""The lengths and the support that a list for a merchant has, unless it is given others."""

from collections.abc import Callable
from dataclasses import replace

from gainset.engine.rows.postings import Part
from gainset.mining.datasets import Dataset
from gainset.model.arrays import Array
from gainset.model.query import Query
from gainset.results import Itemsets

SHORTEST, LONGEST, SUPPORT_FLOOR = 2, 4, 5
_TRANSACTIONS_FOR_A_STEP_OF_THE_FLOOR = 50


def with_bundle_defaults(
    dataset: Dataset, query: Query, ask: Callable[[Query], Itemsets]
) -> Itemsets:
    """Ask with 2 to 4 items and a small support floor, where the query leaves those open.

    The floor shrinks with the data, and gives way if nothing would be left.
    """
    given = dataset.constraints(query)
    if query.min_length is None:
        query = replace(query, min_length=min(SHORTEST, given.max_length))
    if query.max_length is None:
        query = replace(query, max_length=max(LONGEST, given.min_length, len(given.target) + 1))
    if query.min_support is not None:
        return _with_limits(dataset, query, ask)
    holders = sum(dataset.rows.each(_count_holders, given.target))
    floor = min(holders // _TRANSACTIONS_FOR_A_STEP_OF_THE_FLOOR, SUPPORT_FLOOR)
    while True:
        result = _with_limits(dataset, replace(query, min_support=max(floor, 1)), ask)
        if len(result) or floor <= 1 or not result.complete:
            return result
        floor //= 2


def _with_limits(dataset: Dataset, query: Query, ask: Callable[[Query], Itemsets]) -> Itemsets:
    result, used = ask(query), dataset.constraints(query)
    limits = {name: getattr(used, name) for name in ("min_length", "max_length", "min_support")}
    return replace(result, facts={**result.facts, **limits})


def _count_holders(part: Part, itemset: Array) -> int:
    return len(part.holders(itemset))
