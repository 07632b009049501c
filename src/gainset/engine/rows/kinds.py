"""Kinds of product, of each of which an itemset may hold only one."""

import numpy as np

from gainset.engine.runtime.jit import step
from gainset.model.arrays import ItemIds

NO_KINDS: ItemIds = np.empty(0, np.int32)  # In the place of a kind for each item.


@step
def are_of_one_kind(kinds: ItemIds, item: int, other_item: int) -> bool:
    """An item whose kind is negative has none, and may meet any other."""
    return bool(len(kinds) > 0 and kinds[item] >= 0 and kinds[item] == kinds[other_item])
