"""Builds the root of a search, and collects its own itemsets.

The walk does it, as the one child of the start node, and writes the root over that node's rows.
"""

import numpy as np

from gainset.engine.objectives.utility import Utility
from gainset.engine.runtime import scheduler
from gainset.engine.runtime.scheduler import Collector
from gainset.engine.search.collectors import Best
from gainset.engine.search.constraints import Constraints
from gainset.engine.search.objective import Objective
from gainset.engine.search.root import Root, StartNode, start_node
from gainset.engine.search.root_slices import NO_LIMIT, RootSlices
from gainset.engine.search.seeds import accepted
from gainset.engine.search.structures import (
    CHOOSE,
    COUNT,
    DELIVER,
    LIST,
    OPEN,
    PROJECT,
    Arena,
    ArenaSize,
)
from gainset.engine.search.tree import TreeSearch
from gainset.engine.search.walk import Goal
from gainset.model.progress import Budget

_SPARE_PREFIX_PLACES = 2  # Index 0 holds no item, and scratch of this length needs one to spare.


def open_root(
    root: Root, constraints: Constraints, objective: Objective, collector: Collector, budget: Budget
) -> TreeSearch:
    """Collect the root's own itemsets, and return the search of all that lies below it."""
    start = start_node(root, constraints.min_customers > 0, budget)
    search = _search_from(start, root, constraints, objective)
    goal = Goal(constraints, objective, collector.threshold)
    slices = RootSlices(search, goal, start.slices) if len(start.slices) > 1 else None

    def advance_to(phase: int) -> bool:
        """Go on to a phase, and say whether the root reached it. No itemset is listed."""
        search.advance(collector.threshold, batch_size=0, work=NO_LIMIT, stop_at=phase)
        return bool(search.state["phase"] == phase)

    if slices and advance_to(COUNT):
        slices.count()
    advance_to(CHOOSE)
    if isinstance(collector, Best) and isinstance(objective, Utility):
        _raise_by_seeds(collector, search, constraints, target_length=len(root.target))

    while search.state["phase"] == LIST and not (collector.full or budget.spent):
        threshold = collector.threshold
        batch = search.advance(threshold, collector.batch_size, scheduler.TURN, stop_at=CHOOSE)
        collector.add(batch)
        budget.report(0, collector.count)
    if search.state["phase"] != CHOOSE:  # The root has failed, or the search was stopped.
        return search

    if slices and advance_to(PROJECT):
        slices.project()
        if advance_to(DELIVER):
            slices.deliver()
    advance_to(OPEN)
    if search.state["depth"] == 0:  # The root has no children.
        return search
    # Threads share the root from now on.
    stack = search.stack
    root_frame = stack.frames[1:2]
    return TreeSearch(constraints, objective, stack.private, root_frame, stack.prefix)


def _search_from(
    start: StartNode, root: Root, constraints: Constraints, objective: Objective
) -> TreeSearch:
    """A search of the start node, which will write the root over that node's rows and entries."""
    target_length = len(root.target)
    prefix = np.zeros(max(start.longest_row, target_length) + _SPARE_PREFIX_PLACES, np.int32)
    prefix[1 : target_length + 1] = root.target
    search = TreeSearch(constraints, objective, start.arena, start.frames, prefix)

    size = ArenaSize.up_to(start.frames[0])
    private = Arena.allocate(ArenaSize(columns=size.columns, occurrences=size.entries))
    private = private._replace(rows=start.arena.rows, entries=start.arena.entries)
    search.stack = search.stack._replace(private=private)
    return search


def _raise_by_seeds(
    collector: Best, search: TreeSearch, constraints: Constraints, target_length: int
) -> None:
    """Raise the threshold by the root's bins, which have the target with each further item.

    They do not tell whether that itemset is closed, or how many customers it has.
    """
    if constraints.closed or constraints.min_customers:
        return
    bins = search.scratch.bins.by_column
    lengths = np.full(len(bins), target_length + 1)
    qualifies = accepted(constraints, lengths, bins["support"])
    collector.raise_threshold(bins["utility"][qualifies])
