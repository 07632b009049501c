"""Finds a result's items in other data."""

import numpy as np

from gainset.model.catalog import Catalog, ItemLists
from gainset.model.ragged import Ragged


def items_in(lists: ItemLists, other: Catalog) -> Ragged:
    """The itemsets in the other catalog's numbers, with -1 for an item that it lacks."""
    itemsets, own = lists
    if own is other:
        return itemsets
    used, entries = np.unique(itemsets.flat, return_inverse=True)
    if _share_codes(own, other):
        numbers = [other.number_of(label) for label in own.labels[used]]
    else:
        namesakes = map(other.named_items, own.shown[used])
        numbers = [items[0] if len(items) == 1 else -1 for items in namesakes]
    return itemsets.holding(np.array(numbers, np.int32)[entries])


def _share_codes(own: Catalog, other: Catalog) -> bool:
    """Codes survive a renaming, but files that were numbered apart agree only in their names."""
    if own.names is None and other.names is None:
        return True
    by_name = same_code = by_code = 0
    for label, name in zip(own.texts, own.shown, strict=True):
        item, namesakes = other.number_of(label), other.named_items(name)
        by_name += bool(namesakes)
        same_code += item in namesakes
        by_code += item >= 0
    if own.names is None or other.names is None:
        return by_code >= by_name
    return 2 * same_code >= by_name > 0
