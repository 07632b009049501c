"""Which items may share an itemset. The walk drops the others as soon as it has counted them."""

from typing import NamedTuple

import numpy as np

from gainset.engine.rows.kinds import NO_KINDS, are_of_one_kind
from gainset.engine.rows.scoring import first_at_least
from gainset.engine.runtime.jit import step
from gainset.engine.search.scratch import DROPPED, Bins
from gainset.engine.search.structures import NO_PERFECT_EXTENSIONS, State
from gainset.model.arrays import Counts, ItemIds, Positions, Records
from gainset.model.ragged import Ragged


class Compatibility(NamedTuple):
    """Rules on pairs of items, and on the support beside each item. By default there are none."""

    pairs: Ragged = Ragged.of([])  # For each item, the ascending items that it is paired with.
    only_these: bool = False  # True if only those pairs may meet, and False if only they may not.
    needs: Counts = np.empty(0, np.int64)  # By item: the least support of an itemset that holds it.
    kinds: ItemIds = NO_KINDS  # By item. Two of one kind may not meet.

    @classmethod
    def of(cls, pairs: Ragged, only_these: bool) -> "Compatibility":
        """Rules on pairs alone."""
        return cls(pairs, only_these, needs=np.zeros(pairs.size, np.int64))

    @property
    def restricts(self) -> bool:
        return len(self.needs) > 0

    def loners(self) -> ItemIds:
        """The items that may meet no other."""
        is_alone = (self.pairs.lengths == 0) & self.only_these
        return np.flatnonzero(is_alone).astype(np.int32)

    def may_join(self, items: Positions, target: ItemIds) -> Positions:
        """Those of the items that may meet every item of the target."""
        if not self.restricts:
            return items
        for target_item in target:
            is_paired = np.isin(items, self.pairs.at(target_item))
            items = items[is_paired == self.only_these]
            if len(self.kinds) and self.kinds[target_item] >= 0:
                items = items[self.kinds[items] != self.kinds[target_item]]
        return items


@step
def _may_meet(compatibility: Compatibility, item: int, other_item: int) -> bool:
    if are_of_one_kind(compatibility.kinds, item, other_item):
        return False
    partners = compatibility.pairs.flat
    start = compatibility.pairs.starts[item]
    stop = compatibility.pairs.starts[item + 1]
    place = first_at_least(partners, start, stop, other_item)
    is_paired = place < stop and partners[place] == other_item
    return bool(is_paired == compatibility.only_these)


@step
def keep_compatible(
    compatibility: Compatibility, columns: Records, prefix: ItemIds, bins: Bins, state: State
) -> bool:
    """Empty the bins of the items that may not join the prefix. False if the prefix itself fails.

    The child then has no perfect extensions, as two items that are in every row need not suit each
    other.
    """
    prefix_need = 0
    for position in range(1, state.length + 1):
        prefix_need = max(prefix_need, compatibility.needs[prefix[position]])

    kept_count = 0
    for place in range(state.bin_count):
        column = bins.in_use[place]
        item = columns[column].item
        totals = bins.by_column[column]
        may_join = totals.support >= max(prefix_need, compatibility.needs[item])
        # The newest item goes first, as it is the likeliest to refuse.
        for position in range(state.length, 0, -1):
            may_join = may_join and _may_meet(compatibility, prefix[position], item)
        if may_join:
            bins.in_use[kept_count] = column
            kept_count += 1
        else:
            totals.support = 0
            totals.utility = 0
            totals.local_utility = 0
            totals.child_column = DROPPED

    state.work -= state.bin_count * state.length
    state.bin_count = kept_count
    state.perfect_support = NO_PERFECT_EXTENSIONS
    return state.support >= prefix_need
