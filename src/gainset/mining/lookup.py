"""Finds the transactions that hold an itemset, in time that does not grow with the others."""

from weakref import WeakKeyDictionary

import numpy as np

from gainset.engine.ragged import Postings, invert
from gainset.model.arrays import Array
from gainset.model.transactions import Transactions

_postings: WeakKeyDictionary[Transactions, Postings] = WeakKeyDictionary()


def postings_of(data: Transactions) -> Postings:
    if data not in _postings:
        _postings[data] = invert(data.starts, data.items, data.item_supports)
    return _postings[data]


def rows_holding(data: Transactions, itemset: Array) -> Array:
    return postings_of(data).locate(itemset)[0] if len(itemset) else np.arange(len(data))
