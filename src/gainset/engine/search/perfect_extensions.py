"""Lists a child's own itemsets: its prefix P with any subset S of its perfect extensions.

A perfect extension is an item that is in every row of P. LCM never branches on those, as all the
itemsets P ∪ S have the same rows (its hypercube decomposition). For the same reason each extension
e has one fixed gain:

    gain(e) = u(Pe) - u(P)        u(P ∪ S) = u(P) + Σ gain(e) over S

Pruning the subsets by the threshold is ours. The extensions are ranked by falling gain, then by
item, and the subsets are visited depth-first. The best way to complete a subset from rank r on is
then a run of the ranks r, r + 1, ...: all that gain, or as many as the limits on length ask for.
If that completion misses the threshold, so does any other from r or a later rank, ties included.

For example, let u(P) = 10, with the gains 5, 2 and -1, and a threshold of 15. From rank 0 the best
is 10 + 5 + 2, so the subsets with the first extension are visited. From rank 1 it is 10 + 2, and
the listing ends.
"""

from gainset.engine.runtime.batches import SUPPORT, UTILITY, Batch
from gainset.engine.runtime.jit import signed, step, unsigned
from gainset.engine.runtime.sorting import rank_among, sort_pairs
from gainset.engine.search.constraints import Constraints, accepts
from gainset.engine.search.scratch import Bins, Listing, Scratch
from gainset.engine.search.structures import State
from gainset.engine.search.threshold import UtilityThreshold
from gainset.model.arrays import ItemIds, Records

_NOT_BEGUN = -1  # As `State.next_rank`.
_WORK_OF_A_MEMBER = 8  # In entries visited.
_WORK_OF_A_SUBSET = 4


@step
def begin_subsets(
    columns: Records, prefix: ItemIds, least_utility: int, scratch: Scratch, state: State
) -> bool:
    """Rank the counted child's perfect extensions. False if no subset reaches `least_utility`."""
    pairs = scratch.pairs
    best_utility = _find_extensions(columns, scratch.bins, pairs, state)
    if best_utility < least_utility:
        return False

    extensions = scratch.listing.extensions
    extension_count = state.extension_count
    sort_pairs(pairs, extension_count)
    extensions[0].gain_before = 0
    for rank in range(extension_count):
        gain = -pairs[rank].key
        extensions[rank + 1].gain_before = extensions[rank].gain_before + gain

    # Itemsets are reported and compared with ascending items, so the members are sorted by item.
    items = scratch.items
    member_count = extension_count + state.length
    for rank in range(extension_count):
        items[rank] = pairs[rank].index
    for place in range(state.length):
        items[extension_count + place] = prefix[place + 1]
    for place in range(member_count):
        item = signed(items[unsigned(place)])
        member = unsigned(rank_among(items, member_count, item))
        scratch.listing.members[member] = item
        scratch.listing.is_taken[member] = place >= extension_count
        extensions[unsigned(place)].member = member  # It is never read for the prefix's items.

    state.picked_count = 0
    state.next_rank = _NOT_BEGUN
    state.subset_utility = state.utility
    state.work -= _WORK_OF_A_MEMBER * member_count
    return True


@step
def _find_extensions(columns: Records, bins: Bins, pairs: Records, state: State) -> int:
    """Put each perfect extension in `pairs`, as its negated gain and its item.

    Returns the utility of the prefix with all the extensions that gain.
    """
    extension_count = 0
    gaining_count = 0
    best_utility = state.utility
    for place in range(state.bin_count):
        column = bins.in_use[place]
        totals = bins.by_column[column]
        if totals.support == state.perfect_support and column > state.column:
            gain = totals.utility - state.utility
            pairs[extension_count].key = -gain
            pairs[extension_count].index = columns[column].item
            extension_count += 1
            gaining_count += gain > 0
            best_utility += max(gain, 0)
    state.extension_count = extension_count
    state.gaining_count = gaining_count
    return best_utility


@step
def next_subset(
    constraints: Constraints,
    threshold: UtilityThreshold,
    max_length: int,
    batch: Batch,
    listing: Listing,
    state: State,
) -> bool:
    """Move to the next subset that may lead to the threshold, and report it if it counts.

    Returns False when none is left. The first subset is the empty one. A search for closed
    itemsets has only one subset, that of all the extensions.
    """
    if state.next_rank == _NOT_BEGUN:
        state.next_rank = 0
        if constraints.closed:
            for _ in range(state.extension_count):
                _pick_next(listing, state)
    elif constraints.closed:
        return False
    else:
        while True:
            length = state.length + state.picked_count
            gaining_left = state.gaining_count - state.next_rank
            best_run = max(gaining_left, constraints.min_length - length, 1)
            best_run = min(best_run, max_length - length)
            is_possible = 0 < best_run <= state.extension_count - state.next_rank
            if is_possible and _reaches_with_run(threshold, best_run, listing, state):
                break
            # Later ranks are no better, so all that begins with this subset is done.
            if state.picked_count == 0:
                return False
            _drop_last_pick(listing, state)
        _pick_next(listing, state)

    state.work -= _WORK_OF_A_SUBSET
    length = state.length + state.picked_count
    qualifies = length <= max_length and accepts(constraints, length, state.support)
    if qualifies and _reaches_with_run(threshold, signed(0), listing, state):
        report_subset(batch, listing, state)
    return True


@step
def _pick_next(listing: Listing, state: State) -> None:
    """Add the extension of the next rank to the subset."""
    extensions = listing.extensions
    rank = state.next_rank
    extensions[state.picked_count].nth_pick = rank
    listing.is_taken[extensions[rank].member] = True
    state.subset_utility += extensions[rank + 1].gain_before - extensions[rank].gain_before
    state.picked_count += 1
    state.next_rank = rank + 1


@step
def _drop_last_pick(listing: Listing, state: State) -> None:
    """Take the last extension out of the subset, and go on from the rank after it."""
    extensions = listing.extensions
    state.picked_count -= 1
    rank = extensions[state.picked_count].nth_pick
    listing.is_taken[extensions[rank].member] = False
    state.subset_utility -= extensions[rank + 1].gain_before - extensions[rank].gain_before
    state.next_rank = rank + 1


@step
def _reaches_with_run(
    threshold: UtilityThreshold, run: int, listing: Listing, state: State
) -> bool:
    """Whether the current itemset, with the next `run` extensions added, reaches the threshold."""
    extensions = listing.extensions
    start = state.next_rank
    stop = start + run
    utility = state.subset_utility + extensions[stop].gain_before - extensions[start].gain_before
    if utility != threshold.utility:
        return bool(utility > threshold.utility)
    length = state.length + state.picked_count + run
    if length != threshold.length:
        return length < threshold.length

    for rank in range(start, stop):
        listing.is_taken[extensions[rank].member] = True
    wins_tie = _comes_no_later(threshold.items, listing, state)
    for rank in range(start, stop):
        listing.is_taken[extensions[rank].member] = False
    return wins_tie


@step
def _comes_no_later(items: ItemIds, listing: Listing, state: State) -> bool:
    """Whether the taken members equal these equally many items, or come before them in order."""
    member_count = state.length + state.extension_count
    state.work -= member_count
    place = 0
    for member in range(member_count):
        if listing.is_taken[member]:
            if listing.members[member] != items[place]:
                return bool(listing.members[member] < items[place])
            place += 1
    return True


@step
def report_subset(batch: Batch, listing: Listing, state: State) -> None:
    """Add the current itemset to the batch, with its utility and support."""
    member_count = state.length + state.extension_count
    entry = batch.itemsets.starts[state.reported]
    for member in range(member_count):
        # Always written, and kept only if it is taken, which spares a jump.
        batch.itemsets.flat[unsigned(entry)] = listing.members[member]
        entry += listing.is_taken[member]
    batch.scores[state.reported, UTILITY] = state.subset_utility
    batch.scores[state.reported, SUPPORT] = state.support
    state.reported += 1
    batch.itemsets.starts[state.reported] = entry
    state.work -= member_count
