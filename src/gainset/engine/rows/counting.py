"""Counts the transactions with all, or any, of an itemset's items. Dense data goes by bits."""

import numpy as np

from gainset.engine.rows.postings import Part
from gainset.engine.rows.scoring import score_itemsets
from gainset.engine.runtime.jit import bit_count, kernel, signed
from gainset.engine.runtime.scheduler import in_turns
from gainset.model.arrays import Array
from gainset.model.ragged import Ragged

_MOST_WORDS = 1 << 25  # Of all the items' bits together.
_WORDS_FOR_AN_ENTRY = 8  # So many are read in the time that one transaction is looked up.


def count_supports(part: Part, itemsets: Ragged) -> Array:
    counts = _by_bits(part, itemsets, np.minimum)
    return score_itemsets(part, itemsets).support if counts is None else counts[0]


def count_reach(part: Part, itemsets: Ragged) -> Array:
    if (counts := _by_bits(part, itemsets, np.maximum)) is not None:
        return np.asarray(counts[1])
    reach, seen = np.zeros(itemsets.size, np.int64), np.full(part.rows.size, -1)
    holders, weights = part.postings.rows, part.rows.row_weights()
    in_turns(_count_reach, itemsets.size, "Scoring", itemsets, holders, weights, seen, reach)
    return reach


def _by_bits(part: Part, itemsets: Ragged, deciding: np.ufunc) -> Array | None:
    """None if looking up the transactions of each itemset's `deciding` item is quicker."""
    if part.rows.weights is not None or not itemsets.size or itemsets.flat.min() < 0:
        return None
    holders, words = part.postings.rows, part.rows.size // 64 + 1
    used = np.flatnonzero(np.bincount(itemsets.flat))
    lookups = deciding.reduceat(holders.lengths[itemsets.flat], itemsets.starts[:-1]).mean()
    if words > _WORDS_FOR_AN_ENTRY * lookups or len(used) * words > _MOST_WORDS:
        return None
    bits, counts = np.zeros((len(used), words), np.int64), np.zeros((2, itemsets.size), np.int64)
    _set_bits(holders, used, bits)
    places = itemsets.holding(np.searchsorted(used, itemsets.flat))
    in_turns(
        _count_bits, itemsets.size, "Scoring", places, bits, np.empty((2, words), np.int64), counts
    )
    return counts


@kernel
def _set_bits(holders: Ragged, items: Array, bits: Array) -> None:
    for at, item in enumerate(items):
        for row in holders.flat[holders.starts[item] : holders.starts[item + 1]]:
            bits[at, row >> 6] |= 1 << signed(row & 63)


@kernel
def _count_bits(
    itemset: int, work: int, itemsets: Ragged, bits: Array, sets: Array, out: Array
) -> int:
    every, some = sets[0], sets[1]
    while itemset < out.shape[1] and work > 0:
        for word in range(len(every)):
            every[word], some[word] = -1, 0
        for item in itemsets.flat[itemsets.starts[itemset] : itemsets.starts[itemset + 1]]:
            own = bits[item]
            for word in range(len(every)):
                every[word] &= own[word]
                some[word] |= own[word]
            work -= len(every) // 4 + 1
        support = reach = 0
        for word in range(len(every)):
            support += bit_count(every[word])
            reach += bit_count(some[word])
        out[0, itemset], out[1, itemset] = support, reach
        itemset += 1
    return itemset


@kernel
def _count_reach(
    itemset: int,
    work: int,
    itemsets: Ragged,
    holders: Ragged,
    weights: Array,
    seen: Array,
    out: Array,
) -> int:
    while itemset < len(out) and work > 0:
        for item in itemsets.flat[itemsets.starts[itemset] : itemsets.starts[itemset + 1]]:
            if item >= 0:
                for row in holders.flat[holders.starts[item] : holders.starts[item + 1]]:
                    out[itemset] += weights[row] * (seen[row] != itemset)
                    seen[row] = itemset
                work -= holders.starts[item + 1] - holders.starts[item]
        itemset += 1
    return itemset
