"""The lengths and the floors that a list for a merchant has, unless it is given others."""

import math
from collections.abc import Callable
from dataclasses import replace

from gainset.engine.rows.postings import Part
from gainset.mining.datasets import Dataset
from gainset.mining.measures.attraction import FEWEST_TO_TELL, USUAL_ATTRACTION, attraction_floor
from gainset.mining.unoffered import Offerable, without_unoffered
from gainset.model.arrays import ItemIds
from gainset.model.messages import Caution, Message, Setting
from gainset.model.query import Query
from gainset.model.tables import Overall
from gainset.results import Itemsets

_USUAL_MIN_LENGTH = 2
_USUAL_MAX_LENGTH = 4
_USUAL_MIN_SUPPORT = 5
_TRANSACTIONS_PER_SUPPORT = 50  # In small data the floor is 1 for every so many transactions.
_HUNDREDTHS = 100

_NOT_TESTED = Caution(
    f"Under {FEWEST_TO_TELL} transactions are too few to tell chance from attraction, so "
    "these rows were not tested for it."
)

Search = Callable[[Query], Itemsets]


def as_for_bundles(dataset: Dataset, query: Query) -> Offerable:
    """Return the query for what can be offered, beats chance and is bought broadly.

    A least attraction of 0 turns all of that off. Small data is not tested, unless the query asks.
    """
    if query.min_attraction is not None and not attraction_floor(query.min_attraction):
        return Offerable(query, ())
    query, remarks = without_unoffered(dataset, query)
    if query.min_attraction is None:
        if dataset.totals.transactions < FEWEST_TO_TELL:
            return Offerable(query, (_NOT_TESTED, *remarks))
        query = replace(query, min_attraction=USUAL_ATTRACTION)
    return Offerable(replace(query, broad=True), remarks)


def beyond_chance(dataset: Dataset, query: Query, search: Search) -> Itemsets:
    """Search with all the defaults of bundles. If nothing passes, say what would."""
    query, remarks = as_for_bundles(dataset, query)
    result = with_bundle_defaults(dataset, query, search)
    if len(result):
        return result.with_remarks(*remarks)
    result = result.with_remarks(*(remark for remark in remarks if remark != _NOT_TESTED))
    if not (query.broad and result.complete):
        return result
    return replace(result, overall=Overall((_on_nothing_found(dataset, query, search),)))


def _on_nothing_found(dataset: Dataset, query: Query, search: Search) -> Message:
    def gives_rows(hundredths: int) -> bool:
        lower = replace(query, min_attraction=f"{hundredths / _HUNDREDTHS:.2f}")
        return len(with_bundle_defaults(dataset, lower, search)) > 0

    floor = attraction_floor(query.min_attraction)
    passing = _HUNDREDTHS
    failing = math.ceil(floor * _HUNDREDTHS)
    if failing <= passing or not gives_rows(passing):
        return Message(
            "Nothing that meets these conditions is bought together beyond chance, and broadly. "
            "To list by value alone: ",
            Setting(min_attraction=0),
        )
    while failing - passing > 1:
        middle = (passing + failing) // 2
        if gives_rows(middle):
            passing = middle
        else:
            failing = middle
    return Message(
        f"Nothing that meets these conditions is bought together {floor:g} times as often as by "
        "chance. The highest floor that gives rows: ",
        Setting(min_attraction=passing / _HUNDREDTHS),
    )


def with_bundle_defaults(dataset: Dataset, query: Query, search: Search) -> Itemsets:
    """Search for 2 to 4 items with a small support floor, where the query leaves those open.

    The floor is 5, or 2% of the transactions with the target if that is less. With no test of
    chance, it is halved for as long as nothing is found.
    """
    asked = dataset.constraints(query)
    if query.min_length is None:
        query = replace(query, min_length=min(_USUAL_MIN_LENGTH, asked.max_length))
    if query.max_length is None:
        target_and_another = len(asked.target) + 1
        max_length = max(_USUAL_MAX_LENGTH, asked.min_length, target_and_another)
        query = replace(query, max_length=max_length)
    if query.min_support is not None:
        return _search_and_record_limits(dataset, query, search)

    holders = sum(dataset.rows.each(_count_holders, asked.target))
    min_support = max(min(holders // _TRANSACTIONS_PER_SUPPORT, _USUAL_MIN_SUPPORT), 1)
    while True:
        result = _search_and_record_limits(dataset, replace(query, min_support=min_support), search)
        found_nothing = result.complete and not len(result)
        may_lower = min_support > 1 and not query.broad
        if not (found_nothing and may_lower):
            return result
        min_support //= 2


def _search_and_record_limits(dataset: Dataset, query: Query, search: Search) -> Itemsets:
    """Search, and add the lengths and the support that applied to the result's facts."""
    result = search(query)
    used = dataset.constraints(query)
    facts = {
        **result.facts,
        "min_length": used.min_length,
        "max_length": used.max_length,
        "min_support": used.min_support,
    }
    return replace(result, facts=facts)


def _count_holders(part: Part, itemset: ItemIds) -> int:
    return len(part.holders(itemset))
