"""Sorting inside kernels. NumPy's sorts allocate, and take Numba seconds to compile."""

import numpy as np
from numpy.typing import NDArray

from gainset.engine.runtime.instructions import LANES, bit_count, lanes_below
from gainset.engine.runtime.jit import step
from gainset.model.arrays import Records

PAIR = np.dtype([("key", np.int64), ("index", np.int64)])
_INSERTION_SORT_UP_TO = 24
_GAP_FACTOR = 3  # Knuth's gaps: 1, 4, 13, 40 and so on.
_MOST_GAPS_IN_THE_WHOLE = 4  # The first gap is at least this part of the count.


@step
def sort_pairs(pairs: Records, count: int) -> None:
    """Shell-sort the first `count` records by `key`, then by `index`."""
    gap = 1
    if count > _INSERTION_SORT_UP_TO:
        while gap * _MOST_GAPS_IN_THE_WHOLE < count:
            gap = gap * _GAP_FACTOR + 1
    while gap > 0:
        for position in range(gap, count):
            key = pairs[position].key
            index = pairs[position].index
            hole = position
            while hole >= gap:
                before = pairs[hole - gap]
                if before.key < key or (before.key == key and before.index <= index):
                    break
                pairs[hole].key = before.key
                pairs[hole].index = before.index
                hole -= gap
            pairs[hole].key = key
            pairs[hole].index = index
        gap //= _GAP_FACTOR


@step
def rank_among(numbers: NDArray[np.int32], count: int, number: int) -> int:
    """How many of the first `count` numbers are lower. The array must have `LANES` more.

    This sorts a few distinct numbers sooner than any method whose jumps depend on them.
    """
    rank = 0
    start = 0
    while start + LANES < count:
        rank += bit_count(lanes_below(numbers, start, number))
        start += LANES
    lanes_left = (1 << (count - start)) - 1
    return rank + bit_count(lanes_below(numbers, start, number) & lanes_left)
