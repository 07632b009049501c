"""Starts the search for high-utility itemsets."""

import numpy as np

from gainset.engine.collectors import Best, Collector
from gainset.engine.tree.root import Source
from gainset.engine.tree.search import TreeSearch, Walker
from gainset.engine.tree.structures import Rules
from gainset.engine.utility.walk import walk
from gainset.model.arrays import Array
from gainset.model.progress import Budget


def open_root(source: Source, rules: Rules, collector: Collector, budget: Budget) -> TreeSearch:
    """Collect the root's own itemsets, and return the search of all that lies below it."""
    search = TreeSearch.at_root(Walker(walk, rules), source, collector.bar)
    if isinstance(collector, Best):
        collector.raise_bar(_single_extensions(search, rules))
    return search.below_root(collector, budget)


def _single_extensions(search: TreeSearch, rules: Rules) -> Array:
    """The utilities of the target with one more item, where such itemsets qualify."""
    if rules.closed or not rules.min_length <= search.state["length"] + 1 <= rules.max_length:
        return np.empty(0, np.int64)
    tallies = search.scratch.tallies
    return np.asarray(tallies["utility"][tallies["support"] >= rules.min_support])
