"""Greedy covering: picks, again and again, the itemset that adds the most to those before it.

A pick covers the positive values of its items in the rows that hold it. An itemset's *gain* is its
utility in the values that are not yet covered. In the baskets {tea 4, mug 6} and {tea 4, mug 6,
jam 3}, tea + mug gains 20. After that, tea + jam gains only the jam's 3.

Gains only fall. One search therefore gives a pool of candidates, which serves for as long as its
best, scored anew, is above all that the pool left out.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gainset.engine.rows.postings import Part
from gainset.engine.runtime.batches import UTILITY, Batch, empty_batch, join
from gainset.engine.search.collectors import Best
from gainset.engine.search.constraints import NO_ITEMS
from gainset.execution.plan import Found, Plan, Store, run, scores_of
from gainset.execution.threads import Local
from gainset.model.arrays import ItemIds, Mask, Positions
from gainset.model.catalog import Catalog
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged

_FIRST_POOL = 128
_SMALLEST_POOL = 8
_LARGEST_POOL = 8192
_POOL_FACTOR = 4
_FIRST_RESCORED = 4


class _Pool(NamedTuple):
    """Itemsets with their gains. A stale gain may be too high, as a pick has covered an item."""

    candidates: Batch
    is_stale: Mask

    def take(self, rows: Positions) -> "_Pool":
        return _Pool(self.candidates.take(rows), self.is_stale[rows])

    def after_first_pick(self, covered_items: ItemIds) -> "_Pool":
        itemsets = self.candidates.itemsets
        has_covered_item = itemsets.sums(np.isin(itemsets.flat, covered_items)) > 0
        pool = _Pool(self.candidates, self.is_stale | has_covered_item)
        return pool.take(np.arange(1, itemsets.size))


def cover(plan: Plan, catalog: Catalog, k: int, budget: Budget) -> Found:
    """Return up to k picks, each with its gain in the place of its utility."""
    rows = plan.rows.changed(Part.holding, plan.constraints.target)
    min_gain = plan.objective.least_utility(plan.objective.first_threshold())
    picks: list[Batch] = []
    pool_size = _FIRST_POOL
    while len(picks) < k:
        budget.begin_stage(len(picks), k)
        if len(picks) == k - 1:
            pool_size = 1
        found = run(
            replace(plan, rows=rows, collector=partial(Best, pool_size), is_partial=False), budget
        )
        pool = _Pool(found.batch, is_stale=np.zeros(found.batch.size, bool))
        finished = found.finished

        # What a full pool left out may be worth as much as its last, so a pick must beat that.
        has_every_candidate = found.batch.size < pool_size
        threshold = min_gain if has_every_candidate else found.batch.scores[-1, UTILITY] + 1
        earlier_picks = len(picks)
        while pool.candidates.size:
            picks.append(pool.candidates.head(1))
            if len(picks) == k:
                break
            if budget.seconds_to_finish < 0:  # In large data, a pick takes long itself.
                finished = False
                break
            itemset = pool.candidates.itemsets.at(0)
            relatives = _relatives(catalog, itemset)
            # The first pick copies the values. A cluster may run a task again, so it always does.
            in_place = isinstance(rows, Local) and len(picks) > 1
            rows = rows.changed(_covered, itemset, relatives, in_place)
            covered_items = np.concatenate([itemset, *relatives.ancestors, relatives.descendants])
            pool = _best_first(pool.after_first_pick(covered_items), rows, threshold)

        if has_every_candidate or not finished:
            break
        if budget.spent:
            finished = len(picks) == k
            break
        pool_size = _next_pool_size(pool_size, picks_made=len(picks) - earlier_picks)
    return Found(join([empty_batch(), *picks]), finished and not plan.is_partial)


def covered_total(part: Part, catalog: Catalog, itemsets: Ragged) -> int:
    """Return what these itemsets gain together, each taken after those before it."""
    total = 0
    for row in range(itemsets.size):
        itemset = itemsets.at(row)
        _, entries = part.postings.locate(itemset)
        total += int(part.rows.values[entries].sum())
        part = _covered(part, itemset, _relatives(catalog, itemset), in_place=row > 0)
    return total


def _next_pool_size(pool_size: int, picks_made: int) -> int:
    """Grow a pool that gave several picks, and shrink one that gave no more than any search."""
    wanted = pool_size * _POOL_FACTOR if picks_made > 1 else pool_size // _POOL_FACTOR
    return min(max(wanted, _SMALLEST_POOL), _LARGEST_POOL)


def _best_first(pool: _Pool, rows: Store, threshold: int) -> _Pool:
    """Return the pool with its true best first, and without what has fallen under the threshold.

    This is lazy evaluation: old gains are upper bounds, so only the leading ones are scored anew.
    """
    count_to_rescore = _FIRST_RESCORED
    while True:
        pool = pool.take(np.flatnonzero(pool.candidates.scores[:, UTILITY] >= threshold))
        if not pool.candidates.size or not pool.is_stale[0]:
            return pool

        candidates = pool.candidates
        stale = np.flatnonzero(pool.is_stale)[:count_to_rescore]
        candidates.scores[stale, UTILITY] = scores_of(rows, candidates.itemsets.take(stale)).utility
        pool.is_stale[stale] = False
        pool = pool.take(candidates.order(candidates.scores[:, UTILITY]))
        count_to_rescore *= 2


class _Relatives(NamedTuple):
    """The items above and below an itemset's, where the data has several levels of category."""

    ancestors: list[ItemIds]  # For each item of the itemset. With one level the list is empty.
    descendants: ItemIds  # Of any of its items.


def _relatives(catalog: Catalog, itemset: ItemIds) -> _Relatives:
    if catalog.kin is None or catalog.depths is None:
        return _Relatives(ancestors=[], descendants=NO_ITEMS)
    ancestors = []
    descendants = []
    for item in itemset:
        kin = catalog.kin.at(item)
        ancestors.append(kin[catalog.depths[kin] < catalog.depths[item]])
        descendants.append(kin[catalog.depths[kin] > catalog.depths[item]])
    return _Relatives(ancestors, np.concatenate(descendants))


def _covered(part: Part, itemset: ItemIds, relatives: _Relatives, in_place: bool) -> Part:
    """Return the part with the itemset's positive values set to zero, in the rows that hold it.

    What is covered at one level is covered at all, so that it is not gained twice: an item's
    ancestors lose its value, and its descendants are covered with it.
    """
    values = part.rows.values if in_place else part.rows.values.copy()
    holders, entries = part.postings.locate(itemset)  # `entries` has a column for each item.

    for column, ancestors in enumerate(relatives.ancestors):
        covered_values = np.maximum(values[entries[:, column]], 0)
        for ancestor in ancestors:
            _, entries_with_ancestor = part.postings.locate(np.append(ancestor, itemset))
            ancestor_entries = entries_with_ancestor[:, 0]
            values[ancestor_entries] -= covered_values

    if len(relatives.descendants):
        holder_entries = part.rows.items.entries_of(holders).flat
        is_descendant = np.isin(part.rows.items.flat[holder_entries], relatives.descendants)
        entries = np.append(entries, holder_entries[is_descendant])
    values[entries] = np.minimum(values[entries], 0)
    return part.with_values(values)
