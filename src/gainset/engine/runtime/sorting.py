"""Sorting inside kernels. NumPy's sorts allocate, and take Numba seconds to compile."""

import numpy as np

from gainset.engine.runtime.jit import step
from gainset.model.arrays import Array

PAIR = np.dtype([("key", "i8"), ("index", "i8")])
_INSERTION_SORT_UP_TO = 24


@step
def sort_pairs(pairs: Array, count: int) -> None:
    """Shell-sort the first records by `key`, then by `index`."""
    gap = 1
    while count > _INSERTION_SORT_UP_TO and gap * 4 < count:
        gap = gap * 3 + 1
    while gap > 0:
        for position in range(gap, count):
            key, index = pairs[position].key, pairs[position].index
            at = position
            while at >= gap:
                before = pairs[at - gap]
                if before.key < key or (before.key == key and before.index <= index):
                    break
                pairs[at].key, pairs[at].index = before.key, before.index
                at -= gap
            pairs[at].key, pairs[at].index = key, index
        gap //= 3
