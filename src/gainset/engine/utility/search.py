"""Starts the search for high-utility itemsets."""

import numpy as np

from gainset.engine.batches import SUPPORT, UTILITY
from gainset.engine.collectors import Best, Collector
from gainset.engine.scheduler import TURN
from gainset.engine.tree.root import Source
from gainset.engine.tree.search import TreeSearch, Walker
from gainset.engine.tree.structures import Rules
from gainset.engine.utility.walk import walk
from gainset.model.arrays import Array
from gainset.model.progress import Budget

_SAMPLED_FROM, _SAMPLE_EVERY = 20_000, 32
_MOST_PASSES, _WORK_OF_A_TURN = 10, 20_000  # The sample may cost as much as building the root.
_DENSE = 0.02  # The share of all items that a row holds.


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


def likely_floor(source: Source, rules: Rules, k: int) -> int:
    """A little under what a sample says that the k-th itemset is worth; or 0.

    Only on many dense rows is a sample both telling and cheap. There a floor at the start leaves
    the root so few items that its rows merge.
    """
    entries = int((source.starts[source.rows + 1] - source.starts[source.rows]).sum())
    if len(source.rows) < _SAMPLED_FROM or entries < _DENSE * len(source.rows) * source.item_count:
        return 0
    sample = np.random.default_rng(0).choice(
        source.rows, len(source.rows) // _SAMPLE_EVERY, replace=False
    )
    rules = rules._replace(min_support=-(-rules.min_support // _SAMPLE_EVERY))
    best = Best(1, k)
    search = open_root(source._replace(rows=np.sort(sample)), rules, best, Budget(1))
    work = _MOST_PASSES * entries
    while work > 0 and not search.done:
        best.add(search.advance(best.bar, best.batch_size, TURN))
        work -= TURN - search.state["work"] + _WORK_OF_A_TURN
    found = best.result()
    if found.size < k:
        return 0
    margin = 2 / np.sqrt(found.scores[:, SUPPORT].min())
    return max(int(found.scores[-1, UTILITY] * (1 - margin) * _SAMPLE_EVERY), 0)
