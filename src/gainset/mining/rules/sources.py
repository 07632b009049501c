"""Finds all the itemsets above a threshold, to be split into rules."""

from dataclasses import replace

from gainset.mining.datasets import Dataset, budget_of
from gainset.mining.planning import MAX_RESULTS
from gainset.mining.rules.selection import RuleOptions, select_rules
from gainset.mining.support import frequent_with_utilities
from gainset.mining.utility import all_itemsets
from gainset.model.columns import SUPPORT
from gainset.model.progress import Budget
from gainset.model.query import Query
from gainset.model.transactions import MAX_ITEMS_PER_TRANSACTION
from gainset.results import Itemsets

SHARE_FOR_SEARCHING = 0.5  # Of a time limit. The rest is for splitting.
_LIMIT_GROWTH = 16


def qualifying_itemsets(dataset: Dataset, query: Query, options: RuleOptions) -> Itemsets:
    """Return every itemset that meets the query, or refuse if some already give too many rules.

    Few rules may come from many itemsets, so a low `max_results` does not limit the itemsets.
    But the search does begin with that limit, and raises it in steps. A hopeless question is
    then refused after a few itemsets, and not after millions.
    """
    longest_rule = options.max_antecedent + options.max_consequent
    if query.max_length is None and longest_rule < MAX_ITEMS_PER_TRANSACTION:
        query = replace(query, max_length=longest_rule)

    budget = budget_of(query).for_first_step(SHARE_FOR_SEARCHING)
    last_limit = max(options.max_results, MAX_RESULTS)
    # Some of the itemsets prove nothing here: the others may make their rules redundant.
    limit = last_limit if options.non_redundant else options.max_results
    while True:
        itemsets = _search(dataset, query, limit, budget)
        if itemsets.complete or budget.spent or limit == last_limit:
            return itemsets
        # This refuses too many rules.
        select_rules(dataset, itemsets.lists, options, budget, itemsets[SUPPORT])
        limit = min(limit * _LIMIT_GROWTH, last_limit)


def _search(dataset: Dataset, query: Query, limit: int, budget: Budget) -> Itemsets:
    """Return up to `limit` itemsets: those of high utility if a floor is given, else frequent."""
    if query.min_utility is None:
        return frequent_with_utilities(dataset, query, limit, budget)
    return all_itemsets(dataset, query, limit, budget)
