"""Atoms that tell classes apart, each found by one exact search.

Say that a class has the share p of the transactions. An itemset that tells nothing has that share
among its own too, and a *telling* one has q = 1 - (1 - p) / 10. The log of the likelihood ratio
between the two is a sum over the transactions that hold the itemset:

    log(q / p) for each of the class, and log(1 / 10) for each other.

With p = 0.5 those are +0.64 and -2.30. That sum is a utility, in which items are worth nothing and
each transaction has a signed base value. By chance it reaches t with a probability of at most
exp(-t), which gives a floor that allows for all itemsets. Once an atom holds a transaction of its
class, that one counts for nothing, so the next atom tells something new.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import special

from gainset.engine.dictionary.gains import PAIR_LENGTH
from gainset.engine.objectives.utility import Utility
from gainset.engine.rows.postings import Part
from gainset.engine.search.collectors import Best
from gainset.engine.search.constraints import Constraints
from gainset.execution.plan import Plan, run
from gainset.execution.threads import Local
from gainset.learn.dictionary.layers import Itemset
from gainset.model.arrays import Mask
from gainset.model.progress import Budget

_SHARE_OF_OTHERS_KEPT = 0.1
_LEVEL = 0.05  # For all classes together.
_UNITS_A_NAT = 1_000_000

# An atom may have four items, or three where the search would meet too many sets of four.
_MOST_ITEMS = 4
_MOST_SUBSETS = 2e9


def longest_atom(part: Part, class_count: int) -> int:
    subsets = class_count * special.comb(part.rows.items.lengths, _MOST_ITEMS).sum()
    return _MOST_ITEMS if subsets <= _MOST_SUBSETS else _MOST_ITEMS - 1


def telling_atoms(
    part: Part, in_class: Mask, *, max_length: int, budget: Budget
) -> Iterator[Itemset]:
    """Yield the class's atoms, the most telling first, while chance does not explain them."""
    class_share = float(in_class.mean())
    telling_share = 1 - _SHARE_OF_OTHERS_KEPT * (1 - class_share)
    for_own = _in_units(math.log(telling_share / class_share))
    for_other = _in_units(math.log(_SHARE_OF_OTHERS_KEPT))
    bases = np.where(in_class, for_own, for_other)
    no_values = np.zeros_like(part.rows.values)

    lengths = range(PAIR_LENGTH, max_length + 1)
    itemset_count = sum(math.comb(part.item_count, length) for length in lengths)
    floor = _in_units(math.log(max(itemset_count, 1) / (_LEVEL * class_share)))
    constraints = Constraints(min_length=PAIR_LENGTH, max_length=max_length)
    while True:
        rows = Local(part.with_values(no_values, bases))
        best = run(Plan(rows, constraints, Utility(floor), partial(Best, 1)), budget).batch
        if not best.size:
            return
        atom = np.sort(best.itemsets.at(0))
        yield tuple(atom.tolist())
        holders = part.holders(atom)
        bases[holders[in_class[holders]]] = 0


def _in_units(nats: float) -> int:
    return math.floor(nats * _UNITS_A_NAT)
