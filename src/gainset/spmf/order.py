"""The order in which SPMF's LCIM lists itemsets."""

import numpy as np

from gainset.model.arrays import Array
from gainset.model.catalog import ItemLists
from gainset.model.columns import ITEMS
from gainset.results import Itemsets
from gainset.writing.dataframes import nested


def in_search_order(result: Itemsets, supports: Array) -> Itemsets:
    """Items by ascending support, and each itemset before its extensions."""
    itemsets, catalog = result.lists
    rank_of = np.argsort(np.argsort(supports, kind="stable")).astype(np.int32)
    ranks = itemsets.holding(rank_of[itemsets.flat])
    entries = ranks.order_within_rows()
    rows = nested(ranks.holding(ranks.flat[entries])).arg_sort().to_numpy().astype(np.int64)
    reordered = ItemLists(itemsets.holding(itemsets.flat[entries]), catalog)
    return result.with_cells({ITEMS: reordered})[rows]
