"""Bond and all-confidence: how seldom an itemset's items are bought apart.

    bond           = support / transactions with any of the items
    all-confidence = support / support of the commonest item

If tea is in 8 baskets, mug in 4 and both in 2, the bond is 2 / 10 and the all-confidence 2 / 8.
"""

from fractions import Fraction
from functools import reduce
from typing import NamedTuple

import numpy as np

from gainset.engine.rows.counting import count_reach, count_supports
from gainset.execution.plan import Store
from gainset.model.amounts import MAX_TOTAL, share
from gainset.model.arrays import Counts, Floats, Mask, ratio
from gainset.model.columns import Column, Format
from gainset.model.messages import Option
from gainset.model.query import Query
from gainset.model.ragged import Ragged

BOND = Column("bond", Format.NUMBER, "The support, over the transactions with any of the items.")
ALL_CONFIDENCE = Column(
    "all_confidence", Format.SHARE, "The support, over that of the commonest item."
)


class CorrelationFloors(NamedTuple):
    """Zero stands for no floor."""

    bond: Fraction
    all_confidence: Fraction


def least_shares(query: Query) -> CorrelationFloors:
    """Return the query's least bond and least all-confidence, checked."""
    return CorrelationFloors(
        bond=share(query.min_bond or 0, Option("min_bond")),
        all_confidence=share(query.min_all_confidence or 0, Option("min_all_confidence")),
    )


def needed_supports(supports: Counts, factor: Fraction) -> Counts:
    """Return each support times the factor, rounded up: 60% of 7 transactions needs 5."""
    largest = int(np.abs(supports).max(initial=1))
    fits = max(largest * factor.numerator, factor.denominator) < MAX_TOTAL
    # Python's integers cannot overflow, and a numerator may have many digits.
    products = supports.astype(np.int64 if fits else object) * factor.numerator
    rounded_up = (products + (factor.denominator - 1)) // factor.denominator
    return np.asarray(rounded_up, np.int64)


def supports_of(rows: Store, itemsets: Ragged) -> Counts:
    """Count the transactions that hold all of each itemset's items."""
    return reduce(np.add, rows.each(count_supports, itemsets))


def disjunctive_supports(rows: Store, itemsets: Ragged) -> Counts:
    """Count the transactions that hold any of each itemset's items."""
    return reduce(np.add, rows.each(count_reach, itemsets))


def supports_by_entry(itemsets: Ragged, item_supports: Counts) -> Counts:
    """Return the support of the item at each entry. An item that the data lacks has none."""
    with_a_last_zero = np.append(item_supports, 0)  # Such an item has the number -1.
    return with_a_last_zero[itemsets.flat]


def are_bonded(rows: Store, min_bond: Fraction, itemsets: Ragged) -> Mask:
    """Mark the itemsets that have at least this bond."""
    needed = needed_supports(disjunctive_supports(rows, itemsets), min_bond)
    return supports_of(rows, itemsets) >= needed


def all_confidences(itemsets: Ragged, supports: Counts, item_supports: Counts) -> Floats:
    """Return each itemset's support, over that of its commonest item."""
    by_entry = supports_by_entry(itemsets, item_supports)
    commonest = np.maximum.reduceat(by_entry, itemsets.starts[:-1])
    return ratio(supports, commonest)
