"""Lists a child's own itemsets, which are its path with any subset of the free items.

The free items are ranked by gain, then by item. The best way to complete a subset is then a run of
the next ones, so one comparison with the bar settles a whole family of subsets, ties included.
"""

from typing import Any, NamedTuple

from gainset.engine.runtime.batches import SUPPORT, UTILITY, Batch
from gainset.engine.runtime.jit import step, unsigned
from gainset.engine.runtime.sorting import sort_pairs
from gainset.engine.search.constraints import NO_ITEMS, Constraints, accepts
from gainset.engine.search.structures import Scratch
from gainset.model.arrays import Array

ANY_LENGTH = 2**31
_WORK_OF_A_MEMBER, _WORK_OF_A_SUBSET = 8, 4  # In entries visited.


class Bar(NamedTuple):
    """The last place that still counts. Length and items decide between equal utilities."""

    utility: int
    length: int = ANY_LENGTH
    items: Array = NO_ITEMS


@step
def begin_listing(columns: Array, path: Array, bar: Bar, scratch: Scratch, state: Any) -> bool:
    """Rank the free items. False if no subset of them can reach the bar."""
    pairs, free = scratch.pairs, scratch.free
    count = gainers = 0
    best = state.utility
    for at in range(state.touched):
        column = scratch.touched[at]
        tally = scratch.tallies[column]
        if tally.support == state.free_support and column > state.column:
            gain = tally.utility - state.utility
            pairs[count].key, pairs[count].index = -gain, columns[column].item
            count += 1
            gainers += gain > 0
            best += max(gain, 0)
    state.free, state.gainers = count, gainers
    if best < bar.utility:
        return False

    sort_pairs(pairs, count)
    free[0].before = 0
    for rank in range(count):
        free[rank + 1].before = free[rank].before - pairs[rank].key
        pairs[rank].key, pairs[rank].index = pairs[rank].index, rank
    for at in range(state.length):
        pairs[count + at].key, pairs[count + at].index = path[at + 1], -1
    members = count + state.length
    sort_pairs(pairs, members)
    for member in range(members):
        scratch.members[member], rank = pairs[member].key, pairs[member].index
        scratch.taken[member] = rank < 0
        if rank >= 0:
            free[rank].member = member
    state.picked, state.candidate, state.listed_utility = 0, -1, state.utility
    state.work -= _WORK_OF_A_MEMBER * members
    return True


@step
def _mark(scratch: Scratch, first: int, stop: int, taken: bool) -> None:
    for rank in range(first, stop):
        scratch.taken[scratch.free[rank].member] = taken


@step
def _wins_tie(bar: Bar, scratch: Scratch, state: Any) -> bool:
    state.work -= state.length + state.free
    at = 0
    for member in range(state.length + state.free):
        if scratch.taken[member]:
            if scratch.members[member] != bar.items[at]:
                return bool(scratch.members[member] < bar.items[at])
            at += 1
    return True


@step
def _clears(bar: Bar, first: int, stop: int, scratch: Scratch, state: Any) -> bool:
    """Whether the listed itemset clears the bar with the free items first..stop added."""
    utility = state.listed_utility + scratch.free[stop].before - scratch.free[first].before
    if utility != bar.utility:
        return bool(utility > bar.utility)
    length = state.length + state.picked + stop - first
    if length != bar.length:
        return bool(length < bar.length)
    _mark(scratch, first, stop, True)
    wins = _wins_tie(bar, scratch, state)
    _mark(scratch, first, stop, False)
    return wins


@step
def report(found: Batch, scratch: Scratch, state: Any) -> None:
    at = found.itemsets.starts[state.found]
    for member in range(state.length + state.free):
        found.itemsets.flat[unsigned(at)] = scratch.members[member]
        at += scratch.taken[member]
    found.scores[state.found, UTILITY] = state.listed_utility
    found.scores[state.found, SUPPORT] = state.support
    state.found += 1
    found.itemsets.starts[state.found] = at
    state.work -= state.length + state.free


@step
def _pick(rank: int, scratch: Scratch, state: Any) -> None:
    free = scratch.free
    free[state.picked].pick = rank
    scratch.taken[free[rank].member] = True
    state.listed_utility += free[rank + 1].before - free[rank].before
    state.picked += 1
    state.candidate = rank + 1


@step
def _unpick(scratch: Scratch, state: Any) -> None:
    free = scratch.free
    state.picked -= 1
    rank = free[state.picked].pick
    scratch.taken[free[rank].member] = False
    state.listed_utility -= free[rank + 1].before - free[rank].before
    state.candidate = rank + 1


@step
def list_next(
    constraints: Constraints, longest: int, bar: Bar, found: Batch, scratch: Scratch, state: Any
) -> bool:
    """Move to the next subset worth a look, and report it if it qualifies. False at the end."""
    if state.candidate < 0:
        state.candidate = 0
        if constraints.closed:
            for rank in range(state.free):
                _pick(rank, scratch, state)
    elif constraints.closed:
        return False
    else:
        while True:
            first, length = state.candidate, state.length + state.picked
            run = max(state.gainers - first, constraints.min_length - length, 1)
            stop = first + min(run, longest - length)
            if first < stop <= state.free and _clears(bar, first, stop, scratch, state):
                break
            # Later candidates are no better, so this level is finished.
            if state.picked == 0:
                return False
            _unpick(scratch, state)
        _pick(first, scratch, state)

    state.work -= _WORK_OF_A_SUBSET
    length = state.length + state.picked
    fits = length <= longest and accepts(constraints, length, state.support)
    if fits and _clears(bar, state.candidate, state.candidate, scratch, state):
        report(found, scratch, state)
    return True
