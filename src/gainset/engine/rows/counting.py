"""Counts an itemset's support, the transactions with all its items, and its reach, those with any.

On dense data each item's rows become a bit set, and the counts are those of their AND and OR.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from gainset.engine.rows.postings import Part
from gainset.engine.rows.scoring import score_itemsets
from gainset.engine.runtime.instructions import bit_count
from gainset.engine.runtime.jit import (
    ALL_BITS,
    BIT_IN_WORD,
    WORD_BITS,
    WORD_SHIFT,
    Words,
    kernel,
    signed,
)
from gainset.engine.runtime.scheduler import in_turns
from gainset.model.arrays import Counts, Positions
from gainset.model.ragged import Ragged

_MOST_WORDS = 1 << 25  # Of all the items' bits together.
_WORDS_FOR_AN_ENTRY = 8  # So many are read in the time that one transaction is looked up.
_WORDS_FOR_A_UNIT_OF_WORK = 4
_NO_ITEMSET = -1


class _BitCounts(NamedTuple):
    supports: Counts
    reaches: Counts


def count_supports(part: Part, itemsets: Ragged) -> Counts:
    """For each itemset, the transactions that hold all its items."""
    if _are_bits_quicker(part, itemsets, lookups_of=np.minimum):
        return _count_by_bits(part, itemsets).supports
    return score_itemsets(part, itemsets).support


def count_reach(part: Part, itemsets: Ragged) -> Counts:
    """For each itemset, the transactions that hold any of its items."""
    if _are_bits_quicker(part, itemsets, lookups_of=np.maximum):
        return _count_by_bits(part, itemsets).reaches
    reaches = np.zeros(itemsets.size, np.int64)
    job = partial(
        _count_reach,
        itemsets=itemsets,
        holders=part.postings.rows,
        weights=part.rows.row_weights(),
        last_itemset_of=np.full(part.rows.size, _NO_ITEMSET),
        out=reaches,
    )
    in_turns(job, itemsets.size, "Scoring")
    return reaches


def _word_count(part: Part) -> int:
    """The length of a bit set of the part's rows."""
    return part.rows.size // WORD_BITS + 1


def _used_items(itemsets: Ragged) -> Positions:
    return np.flatnonzero(np.bincount(itemsets.flat))


def _are_bits_quicker(part: Part, itemsets: Ragged, lookups_of: np.ufunc) -> bool:
    """Whether bit sets can give the counts, fit in memory, and beat looking up transactions.

    `lookups_of` takes the supports of an itemset's items to the number of lookups that it needs.
    """
    if part.rows.weights is not None or itemsets.size == 0 or itemsets.flat.min() < 0:
        return False
    item_supports = part.postings.supports_of(itemsets.flat)
    mean_lookups = lookups_of.reduceat(item_supports, itemsets.starts[:-1]).mean()
    word_count = _word_count(part)
    if word_count > _WORDS_FOR_AN_ENTRY * mean_lookups:
        return False
    return len(_used_items(itemsets)) * word_count <= _MOST_WORDS


def _count_by_bits(part: Part, itemsets: Ragged) -> _BitCounts:
    used_items = _used_items(itemsets)
    word_count = _word_count(part)
    bits = np.zeros((len(used_items), word_count), np.int64)
    _set_bits(part.postings.rows, used_items, out=bits)

    counts = _BitCounts(
        supports=np.zeros(itemsets.size, np.int64), reaches=np.zeros(itemsets.size, np.int64)
    )
    job = partial(
        _count_bits,
        itemsets=itemsets.holding(np.searchsorted(used_items, itemsets.flat)),
        bits=bits,
        with_all=np.empty(word_count, np.int64),
        with_any=np.empty(word_count, np.int64),
        out=counts,
    )
    in_turns(job, itemsets.size, "Scoring")
    return counts


@kernel
def _set_bits(holders: Ragged, items: Positions, out: Words) -> None:
    """Make `out[n]` the bit set of the rows that hold `items[n]`."""
    for place, item in enumerate(items):
        for row in holders.flat[holders.starts[item] : holders.starts[item + 1]]:
            out[place, row >> WORD_SHIFT] |= 1 << signed(row & BIT_IN_WORD)


@kernel
def _count_bits(
    itemset: int,
    work: int,
    itemsets: Ragged,
    bits: Words,
    with_all: Words,
    with_any: Words,
    out: _BitCounts,
) -> int:
    """Count itemsets, whose items index `bits`, until the work is spent. Returns the next."""
    word_count = len(with_all)
    while itemset < len(out.supports) and work > 0:
        for word in range(word_count):
            with_all[word] = ALL_BITS
            with_any[word] = 0
        for item in itemsets.flat[itemsets.starts[itemset] : itemsets.starts[itemset + 1]]:
            with_item = bits[item]
            for word in range(word_count):
                with_all[word] &= with_item[word]
                with_any[word] |= with_item[word]
            work -= word_count // _WORDS_FOR_A_UNIT_OF_WORK + 1

        support = 0
        reach = 0
        for word in range(word_count):
            support += bit_count(with_all[word])
            reach += bit_count(with_any[word])
        out.supports[itemset] = support
        out.reaches[itemset] = reach
        itemset += 1
    return itemset


@kernel
def _count_reach(
    itemset: int,
    work: int,
    itemsets: Ragged,
    holders: Ragged,
    weights: Counts,
    last_itemset_of: Positions,
    out: Counts,
) -> int:
    """Count itemsets until the work is spent, and return the next.

    `last_itemset_of` has for each row the last itemset that counted it, so that none does twice.
    """
    while itemset < len(out) and work > 0:
        for item in itemsets.flat[itemsets.starts[itemset] : itemsets.starts[itemset + 1]]:
            if item < 0:
                continue
            rows = holders.flat[holders.starts[item] : holders.starts[item + 1]]
            for row in rows:
                is_new = last_itemset_of[row] != itemset
                out[itemset] += weights[row] * is_new
                last_itemset_of[row] = itemset
            work -= len(rows)
        itemset += 1
    return itemset
