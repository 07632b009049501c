"""High-utility association rules: the ways to split valuable itemsets in two."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from gainset.execution.plan import scores_of
from gainset.mining.datasets import Dataset, budget_of, opened
from gainset.mining.defaults import beyond_chance, with_bundle_defaults
from gainset.mining.matching import items_in
from gainset.mining.utility import MAX_RESULTS, all_itemsets, best_itemsets
from gainset.model.amounts import share
from gainset.model.arrays import Array, ratio
from gainset.model.catalog import ItemLists
from gainset.model.columns import ITEMS, SUPPORT, UTILITY, Column, Format
from gainset.model.errors import InputError, whole_number
from gainset.model.figures import Bars
from gainset.model.keywords import Items, Number, documented
from gainset.model.messages import Option, Setting
from gainset.model.query import Query
from gainset.model.ragged import Ragged
from gainset.model.tables import Overall
from gainset.model.transactions import MAX_ITEMS_PER_TRANSACTION
from gainset.reading.reader import Source
from gainset.results import Itemsets

if TYPE_CHECKING:
    from distributed import Client

MAX_RULES, USUAL_ITEMSETS = 1_000_000, 20
_ENOUGH_SIZES = 64  # To count splits of more sizes would only pass the limit further.
ANTECEDENT = Column("antecedent", Format.ITEMS, "Whoever buys these,", names="antecedent_names")
CONSEQUENT = Column(
    "consequent", Format.ITEMS, "is likely to buy these too.", names="consequent_names"
)
CONFIDENCE = Column(
    "confidence", Format.SHARE, "How many of the antecedent's transactions hold the consequent."
)
_SUPPORT = replace(SUPPORT, spmf_tag="")
_LIFT = Column(
    "lift", Format.NUMBER, "The confidence, over the consequent's share of all transactions."
)


@documented(Query)
def rules(
    data: Source | Dataset,
    itemsets: Itemsets | None = None,
    *,
    k: int | None = None,
    min_confidence: Number = 0,
    max_consequent: int | None = None,
    target: Items = None,
    exclude: Items = None,
    min_length: int | None = None,
    max_length: int | None = None,
    min_support: Number | None = None,
    min_utility: Number | None = None,
    min_attraction: Number | None = None,
    min_customers: int | None = None,
    holdout: str | int | None = None,
    closed: bool = False,
    threads: int | None = None,
    time_limit: float | None = None,
    client: "Client | None" = None,
) -> Itemsets:
    """Every rule antecedent → consequent whose two sides make up one valuable itemset.

    A rule has its itemset's utility and support. Rules are ordered by utility, then confidence.

    Parameters:
        data: A path, a table, baskets, or what `read` or `scan` gives.
        itemsets: A result to split. Without one, the best itemsets of 2 to 4 items are found.
        k: How many itemsets to find: 20, unless `min_utility` is given.
        min_confidence: The least confidence, as a share: 0.6 or 60%.
        max_consequent: The most items on a rule's right side.
        client: A Dask client, whose workers do the search, and read the data if it is Parquet.

    Examples:
        >>> (rule,) = gainset.rules([["tea", "jam"], ["tea"]], min_confidence="60%")
        >>> rule.antecedent, rule.consequent, rule.confidence
        (('jam',), ('tea',), 1.0)
    """
    query = Query.of(locals())
    least = share(min_confidence, Option("min_confidence"))
    most = MAX_ITEMS_PER_TRANSACTION
    if max_consequent is not None:
        most = whole_number(max_consequent, Option("max_consequent"))
    if itemsets is not None and (given := query.given() or ([] if k is None else ["k"])):
        raise InputError(
            Option(given[0]), " is for finding itemsets, and they are given. Leave it out."
        )
    with opened(data, query, client) as dataset:
        dataset.require_utilities()
        if itemsets is not None:
            return _rules_from(dataset, itemsets, least, most)
        is_open = query.min_support is None and query.min_utility is None
        with_defaults = beyond_chance if is_open else with_bundle_defaults
        itemsets = with_defaults(dataset, query, partial(_itemsets, dataset, k))
        found = _rules_from(dataset, itemsets, least, most)
        return dataset.with_evidence(found, query, always=is_open)


def _itemsets(dataset: Dataset, k: int | None, query: Query) -> Itemsets:
    if k is None and query.min_utility is not None:
        return all_itemsets(dataset, query, MAX_RESULTS, budget_of(query))
    k = USUAL_ITEMSETS if k is None else whole_number(k, Option("k"))
    return best_itemsets(dataset, query, k, budget_of(query))


def _rules_from(dataset: Dataset, itemsets: Itemsets, least: Fraction, most: int) -> Itemsets:
    # Sides are lists of entries of the itemsets, so that they can be spelt in either catalog.
    lists, numbers = itemsets.lists, items_in(itemsets.lists, dataset.catalog)
    parents, antecedents, consequents = _splits(numbers.starts, most)
    whole = scores_of(dataset.rows, numbers)
    support, utility = whole.support[parents], whole.utility[parents]
    before, after = (
        scores_of(dataset.rows, side.holding(numbers.flat[side.flat])).support
        for side in (antecedents, consequents)
    )
    confidence = ratio(support, before)

    def spelt(side: Ragged) -> ItemLists:
        return ItemLists(side.holding(lists.numbers.flat[side.flat]), lists.catalog)

    condition = f" with a confidence of at least {float(least):.4g}" if least else ""
    every = dataset.itemsets(
        f"Rules{condition} from: {itemsets.title}",
        {
            replace(ITEMS, shown=False): lists.take(parents),
            ANTECEDENT: spelt(antecedents),
            CONSEQUENT: spelt(consequents),
            replace(UTILITY, spmf_tag=""): dataset.amounts(utility),
            _SUPPORT: support,
            CONFIDENCE: confidence,
            _LIFT: ratio(confidence * dataset.totals.transactions, after),
        },
        complete=itemsets.complete,
        remarks=itemsets.remarks,
        figure=Bars((ANTECEDENT, CONSEQUENT), (CONFIDENCE,), beside=(_SUPPORT,)),
        noun="rules",
    )
    confident = (
        support.astype(object) * least.denominator >= before.astype(object) * least.numerator
    )
    order = np.lexsort((-confidence, -utility))
    kept: Array = order[(confident.astype(bool) & (support > 0))[order]]
    found = every[kept]
    ties = (
        Overall(itemsets.overall.remarks, itemsets.overall.facts) if itemsets.tie_cut else Overall()
    )
    found = replace(found, origin=found.origin.guarding(itemsets.origin), overall=ties)
    if not len(itemsets):
        return replace(found, overall=Overall(itemsets.overall.remarks))
    if not len(found):
        return found.with_remarks(
            "No rule: it takes an itemset of two items or more, and enough confidence."
        )
    return found


def _splits(starts: Array, most: int) -> tuple[Array, Ragged, Ragged]:
    total = 0
    for length, count in zip(*np.unique(np.diff(starts), return_counts=True), strict=True):
        sizes = range(1, min(length, most + 1, _ENOUGH_SIZES))
        total += int(count) * sum(math.comb(length, size) for size in sizes)
    if total > MAX_RULES:
        raise InputError(
            f"These itemsets split into over {MAX_RULES:,} rules, the limit. "
            "Use fewer or shorter ones, or ",
            Setting(max_consequent=1),
            ".",
        )

    parents, antecedents, consequents = [], [], []
    for parent in range(len(starts) - 1):
        entries = range(starts[parent], starts[parent + 1])
        for size in range(1, min(len(entries), most + 1)):
            for consequent in combinations(entries, size):
                parents.append(parent)
                consequents.append(consequent)
                antecedents.append(tuple(entry for entry in entries if entry not in consequent))
    return np.array(parents, np.int64), Ragged.of(antecedents), Ragged.of(consequents)
