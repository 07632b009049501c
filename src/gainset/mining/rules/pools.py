"""The items that each side of a rule may be drawn from."""

from typing import NamedTuple

import numpy as np

from gainset.model.arrays import Counts, ItemIds, Mask
from gainset.model.ragged import Ragged


class SidePools(NamedTuple):
    """None allows any item."""

    antecedent: ItemIds | None
    consequent: ItemIds | None

    @property
    def restrict(self) -> bool:
        return self.antecedent is not None or self.consequent is not None

    def allow(self, antecedents: Ragged, consequents: Ragged) -> Mask:
        """Mark the rules whose sides are wholly of their pools."""
        allowed: Mask = _counts_in(self.antecedent, antecedents) == antecedents.lengths
        allowed &= _counts_in(self.consequent, consequents) == consequents.lengths
        return allowed

    def can_split(self, itemsets: Ragged) -> Mask:
        """Mark the itemsets that have such a rule: each item has a side, and each side an item."""
        either = None
        if self.antecedent is not None and self.consequent is not None:
            either = np.union1d(self.antecedent, self.consequent)
        can_split: Mask = _counts_in(either, itemsets) == itemsets.lengths
        for pool in self:
            can_split &= _counts_in(pool, itemsets) > 0
        return can_split


def _counts_in(pool: ItemIds | None, lists: Ragged) -> Counts:
    return lists.lengths if pool is None else lists.sums(np.isin(lists.flat, pool))
