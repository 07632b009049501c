"""Looks up the supports of a rule's sides among the itemsets that are being split.

Every subset of a frequent itemset is frequent too, so classic rules need no counting at all.

An itemset's hash is the sum of a random number for each item. So that of an antecedent is the
itemset's, less that of the consequent. A consequent is given by its *places*: where its items stand
in the itemset, ascending.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainset.engine.runtime.jit import kernel, signed, step, unsigned
from gainset.model.arrays import Counts, ItemIds
from gainset.model.ragged import Ragged

UNKNOWN = -1  # As the support of a side that is not among the itemsets.
_EMPTY = -1
_SLOTS_FOR_AN_ITEMSET = 2  # At least.

Hashes = NDArray[np.int64]
Places = NDArray[np.int32]


class KnownSupports(NamedTuple):
    """Itemsets in a hash table. All must list their items in one order."""

    itemsets: Ragged
    supports: Counts
    item_hashes: Hashes  # The last is for the item -1.
    hashes: Hashes  # By itemset.
    slots: NDArray[np.int32]  # Each has the number of an itemset, or is empty.

    @classmethod
    def of(cls, itemsets: Ragged, supports: Counts) -> "KnownSupports":
        item_count = int(itemsets.flat.max(initial=0)) + 1
        item_hashes = np.random.default_rng(0).integers(2**63, size=item_count + 1)
        slot_count = 1 << (_SLOTS_FOR_AN_ITEMSET * itemsets.size).bit_length()
        known = cls(
            itemsets,
            supports=np.ascontiguousarray(supports),
            item_hashes=item_hashes,
            hashes=np.empty(itemsets.size, np.int64),
            slots=np.full(slot_count, _EMPTY, np.int32),
        )
        _fill(known)
        return known


@kernel
def _fill(known: KnownSupports) -> None:
    itemsets = known.itemsets
    last_slot = len(known.slots) - 1
    for itemset in range(len(known.hashes)):
        itemset_hash = 0
        for entry in range(itemsets.starts[itemset], itemsets.starts[itemset + 1]):
            itemset_hash += known.item_hashes[itemsets.flat[entry]]
        known.hashes[itemset] = itemset_hash
        if known.supports[itemset] > 0:  # No other is the side of a rule, and many may be alike.
            slot = itemset_hash & last_slot
            while known.slots[slot] != _EMPTY:
                slot = (slot + 1) & last_slot
            known.slots[slot] = itemset


@step
def side_support(
    known: KnownSupports, side_hash: int, items: ItemIds, places: Places, is_consequent: bool
) -> int:
    """The support of one side of the rule that splits these items, or `UNKNOWN`."""
    last_slot = len(known.slots) - 1
    slot = side_hash & last_slot
    while known.slots[unsigned(slot)] != _EMPTY:
        itemset = unsigned(known.slots[unsigned(slot)])
        if known.hashes[itemset] == side_hash and _is_side(
            known.itemsets, signed(itemset), items, places, is_consequent
        ):
            return signed(known.supports[itemset])
        slot = (slot + 1) & last_slot
    return UNKNOWN


@step
def _is_side(
    itemsets: Ragged, itemset: int, items: ItemIds, places: Places, is_consequent: bool
) -> bool:
    """Whether an itemset has just the items at these places, or else just the others."""
    start = itemsets.starts[unsigned(itemset)]
    length = itemsets.starts[unsigned(itemset + 1)] - start
    if length != (len(places) if is_consequent else len(items) - len(places)):
        return False
    differences = 0
    for number in range(length):
        place = signed(places[number]) if is_consequent else _nth_other_place(places, number)
        differences |= itemsets.flat[unsigned(start + number)] ^ items[unsigned(place)]
    return differences == 0


@step
def _nth_other_place(places: Places, number: int) -> int:
    """The place of an antecedent's n-th item. Beside the places 0 and 2, those are 1, 3, 4, ..."""
    for taken in places:
        number += taken <= number
    return number
