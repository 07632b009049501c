"""High-utility association rules: the ways to split valuable itemsets in two."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from gainset.mining.datasets import Dataset, budget_of, opened
from gainset.mining.defaults import beyond_chance, with_bundle_defaults
from gainset.mining.evidence import with_evidence_in_time
from gainset.mining.given import require_itemsets
from gainset.mining.planning import MAX_RESULTS
from gainset.mining.ranking import USUAL_K
from gainset.mining.rules.pools import SidePools
from gainset.mining.rules.selection import RuleOptions, select_rules
from gainset.mining.rules.sources import SHARE_FOR_SEARCHING, qualifying_itemsets
from gainset.mining.rules.table import ORDERS, rule_table
from gainset.mining.utility import best_itemsets
from gainset.model.amounts import exact, share
from gainset.model.arrays import ItemIds
from gainset.model.columns import SUPPORT
from gainset.model.errors import InputError, check_choice, whole_number
from gainset.model.keywords import Items, Number, documented, keywords_of
from gainset.model.messages import Option
from gainset.model.progress import within_threads
from gainset.model.query import RESOURCES, Query, as_labels
from gainset.model.transactions import MAX_ITEMS_PER_TRANSACTION
from gainset.reading.reader import Source
from gainset.results import Itemsets

if TYPE_CHECKING:
    from distributed import Client


@documented(Query)
@within_threads
def rules(
    data: Source | Dataset,
    itemsets: Itemsets | None = None,
    *,
    k: int | None = None,
    min_confidence: Number = 0,
    min_lift: Number = 0,
    by: str = "utility",
    antecedent: Items = None,
    consequent: Items = None,
    antecedent_from: Items = None,
    consequent_from: Items = None,
    max_antecedent: int | None = None,
    max_consequent: int | None = None,
    non_redundant: bool = False,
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
    closed: bool = False,
    max_results: int = MAX_RESULTS,
    threads: int | None = None,
    time_limit: float | None = None,
    client: "Client | None" = None,
) -> Itemsets:
    """Association rules, antecedent → consequent, each with its itemset's utility and support.

    Given `min_support` or `min_utility` and no `k`, these are all the rules that qualify. Given
    neither, they come from the best itemsets of 2 to 4 items that beat chance.

    Parameters:
        data: A path, a table, baskets, or what `read` or `scan` gives.
        itemsets: A result to split, in place of a search.
        k: How many of the most valuable itemsets to split: 20, unless a threshold is given.
        min_confidence: The least confidence, as a share: 0.6 or 60%.
        min_lift: The least lift.
        by: The order: utility, support, confidence, lift, leverage, conviction, kulczynski,
            imbalance_ratio or zhangs_metric.
        antecedent: An item that every rule has on its left; or several.
        consequent: An item that every rule has on its right; or several.
        antecedent_from: The items that a left side is drawn from: any of them, and no other.
        consequent_from: The items that a right side is drawn from.
        max_antecedent: The most items on a rule's left side.
        max_consequent: The most items on a rule's right side.
        non_redundant: Drop a rule if one with a shorter left side is at least as confident.
        max_results: An answer of more rules than this is refused.
        client: A Dask client, whose workers do the search, and read the data if it is Parquet.

    Examples:
        >>> (rule,) = gainset.rules([["tea", "jam"], ["tea"]], min_confidence="60%")
        >>> rule.antecedent, rule.consequent, rule.confidence
        (('jam',), ('tea',), 1.0)
    """
    query = Query.of(locals())
    check_choice(by, "by", ORDERS)
    max_results = whole_number(max_results, Option("max_results"))
    max_antecedent = _longest_side(max_antecedent, Option("max_antecedent"))
    max_consequent = _longest_side(max_consequent, Option("max_consequent"))
    confidence_floor = share(min_confidence, Option("min_confidence"))
    lift_floor = exact(min_lift, Option("min_lift"))
    if itemsets is not None:
        require_itemsets(itemsets)
        _refuse_options_that_choose_itemsets(query, k)

    with opened(data, query, client) as dataset:
        dataset.require_utilities()
        options = RuleOptions(
            min_confidence=confidence_floor,
            min_lift=lift_floor,
            antecedent=dataset.catalog.find(as_labels(antecedent), Option("antecedent")),
            consequent=dataset.catalog.find(as_labels(consequent), Option("consequent")),
            pools=SidePools(
                _pool(dataset, antecedent_from, Option("antecedent_from")),
                _pool(dataset, consequent_from, Option("consequent_from")),
            ),
            max_antecedent=max_antecedent,
            max_consequent=max_consequent,
            non_redundant=bool(non_redundant),
            max_results=max_results,
        )
        splitting_budget = budget_of(query, "Splitting")

        if itemsets is not None:
            selected = select_rules(dataset, itemsets.lists, options, splitting_budget)
            return rule_table(dataset, itemsets, selected, options, by, splitting_budget)

        query = _for_sides(query, dataset, options)
        found = _find_itemsets(dataset, query, k, options)
        selected = select_rules(dataset, found.lists, options, splitting_budget, found[SUPPORT])
        result = rule_table(dataset, found, selected, options, by, splitting_budget, found.units)
        return with_evidence_in_time(dataset, result, query, always=not _has_threshold(query))


def _pool(dataset: Dataset, items: Items, option: Option) -> ItemIds | None:
    return None if items is None else dataset.catalog.find(as_labels(items), option, several=True)


def _longest_side(given: int | None, option: Option) -> int:
    """Return the most items that a side may have, checked."""
    return MAX_ITEMS_PER_TRANSACTION if given is None else whole_number(given, option)


def _refuse_options_that_choose_itemsets(query: Query, k: int | None) -> None:
    """Refuse what has no meaning for given itemsets. Options about resources still have one."""
    keywords = keywords_of(Query)
    refused = [name for name in query.given() if keywords[name].group != RESOURCES]
    if k is not None:
        refused.append("k")
    if refused:
        raise InputError(
            Option(refused[0]), " is for finding itemsets, and they are given. Leave it out."
        )


def _for_sides(query: Query, dataset: Dataset, options: RuleOptions) -> Query:
    """Narrow the query to the itemsets that can have sides as they are asked for."""
    fixed_items = [*options.antecedent, *options.consequent]
    fixed_labels = dataset.catalog.labels[fixed_items].tolist()
    screen = options.pools.can_split if options.pools.restrict else None
    return replace(query, target=as_labels(query.target) + fixed_labels, screen=screen)


def _has_threshold(query: Query) -> bool:
    return query.min_support is not None or query.min_utility is not None


def _find_itemsets(dataset: Dataset, query: Query, k: int | None, options: RuleOptions) -> Itemsets:
    """Return the itemsets to split: all above a threshold, or else the k most valuable."""
    if _has_threshold(query) and k is None:
        return qualifying_itemsets(dataset, query, options)
    k = USUAL_K if k is None else whole_number(k, Option("k"))
    search = partial(
        best_itemsets, dataset, k=k, budget=budget_of(query).for_first_step(SHARE_FOR_SEARCHING)
    )
    if _has_threshold(query):
        return with_bundle_defaults(dataset, query, search)
    return beyond_chance(dataset, query, search)
