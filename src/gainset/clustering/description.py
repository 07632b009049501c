"""The items by which a person knows a cluster: what it is worth most by, and what sets it apart."""

import numpy as np
from scipy import sparse

from gainset.clustering.grouping import Grouping
from gainset.clustering.profiles import holder_counts
from gainset.model.arrays import Array, Positions
from gainset.model.ragged import Ragged

_ITEMS_LISTED = 4
_LEAST_TIMES_AS_COMMON = 1.5


def most_valuable_items(grouping: Grouping) -> Ragged:
    """Return the first few items of each cluster, by falling utility."""
    return Ragged.of([_first_items(*row) for row in _rows_of(grouping.profiles)])


def distinctive_items(grouping: Grouping) -> Ragged:
    """Return the items that say most of each cluster: common in its baskets, and rare in others.

    With p and q for the shares of its own and of the other baskets that hold an item, they go by
    p × log(p / q). So one in 30% of them and 1% of the others beats one in 60% and 20%.
    """
    gains = grouping.gains
    basket_count = np.count_nonzero(gains.items.lengths)
    sizes = np.bincount(grouping.labels)[1:]
    holders = holder_counts(gains, grouping.labels)
    item_lists = []
    for size, (items, counts) in zip(sizes, _rows_of(holders), strict=True):
        shares = counts / size
        # One more holder among the others keeps a share of theirs above zero.
        other_shares = (gains.item_supports[items] - counts + 1) / (basket_count - size + 1)
        stands_out = shares >= _LEAST_TIMES_AS_COMMON * other_shares
        merits = shares * np.log(shares / other_shares)
        item_lists.append(_first_items(items[stands_out], merits[stands_out]))
    return Ragged.of(item_lists)


def _rows_of(matrix: sparse.csr_array) -> list[tuple[Positions, Array]]:
    """Return the columns and the values of each row."""
    cuts = matrix.indptr[1:-1]
    return list(zip(np.split(matrix.indices, cuts), np.split(matrix.data, cuts), strict=True))


def _first_items(items: Positions, merits: Array) -> Positions:
    """Return the first few items, by falling merit and then by number."""
    if len(items) > _ITEMS_LISTED:
        may_be_first = merits >= np.partition(merits, -_ITEMS_LISTED)[-_ITEMS_LISTED]
        items = items[may_be_first]
        merits = merits[may_be_first]
    first: Positions = items[np.lexsort((items, -merits))[:_ITEMS_LISTED]]
    return first
