"""Splits itemsets into an antecedent and a consequent, in every way that is confident enough."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from gainset.engine.rules.growth import Level, Parents, Sides, grow, sides_of
from gainset.engine.rules.supports import UNKNOWN, KnownSupports, Places
from gainset.engine.runtime.parallel import in_order, slices_of
from gainset.execution.plan import Store
from gainset.mining.measures.correlation import needed_supports, supports_of
from gainset.model.arrays import Counts, Mask, Positions
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged

_ENTRIES_AT_A_TIME = 400_000


class Splits(NamedTuple):
    """Rules, a row each.

    A consequent lists places in its itemset and not items, so that a rule can be spelt both in the
    data's catalog and in that of the result which was split.
    """

    parents: Parents
    places: Ragged
    antecedent_supports: Counts
    consequent_supports: Counts  # Some may be `UNKNOWN`, until they are needed.

    @classmethod
    def of(cls, level: Level) -> "Splits":
        places = Ragged.of_matrix(level.places)
        return cls(level.parents, places, level.antecedent_supports, level.consequent_supports)

    @classmethod
    def joined(cls, parts: Sequence["Splits"]) -> "Splits":
        """Return the rules of all the parts, in order. There may be no parts."""
        if not parts:
            nothing = np.empty(0, np.int64)
            return cls(nothing, Ragged.of([]), nothing, nothing)
        return cls(
            parents=np.concatenate([part.parents for part in parts]),
            places=Ragged.joined([part.places for part in parts]),
            antecedent_supports=np.concatenate([part.antecedent_supports for part in parts]),
            consequent_supports=np.concatenate([part.consequent_supports for part in parts]),
        )

    @property
    def size(self) -> int:
        return len(self.parents)

    def take(self, rules: Positions) -> "Splits":
        return Splits._make(column.take(rules) for column in self)

    def where(self, is_kept: Mask) -> "Splits":
        """Return the marked rules."""
        return self if is_kept.all() else self.take(np.flatnonzero(is_kept))


@dataclass(frozen=True, eq=False)
class CountedItemsets:
    """Itemsets to be split, with their supports in the rows that their sides are counted in."""

    rows: Store
    known: KnownSupports

    @property
    def items(self) -> Ragged:
        return self.known.itemsets

    @property
    def supports(self) -> Counts:
        return self.known.supports

    def sides(self, splits: Splits) -> Sides:
        return sides_of(self.items, splits.parents, splits.places)

    def with_antecedent_supports(self, splits: Splits) -> Splits:
        """Return the rules, once the antecedents that are not among the itemsets are counted."""
        unknown = np.flatnonzero(splits.antecedent_supports == UNKNOWN)
        if len(unknown):
            antecedents = self.sides(splits.take(unknown)).antecedents
            splits.antecedent_supports[unknown] = self._counted(antecedents)
        return splits

    def with_consequent_supports(self, splits: Splits) -> Splits:
        """Do as `with_antecedent_supports`, for the consequents."""
        unknown = np.flatnonzero(splits.consequent_supports == UNKNOWN)
        if len(unknown):
            consequents = self.sides(splits.take(unknown)).consequents
            splits.consequent_supports[unknown] = self._counted(consequents)
        return splits

    def _counted(self, sides: Ragged) -> Counts:
        """Return the support of each side. One that many rules share is counted once."""
        lengths = sides.lengths
        supports = np.empty(sides.size, np.int64)
        for length in np.unique(lengths).tolist():
            of_this_length = np.flatnonzero(lengths == length)
            matrix = sides.take(of_this_length).flat.reshape(-1, length)
            # Rows as byte strings sort much faster than with np.unique(axis=0).
            keys = matrix.view(f"V{matrix[0].nbytes}").ravel()
            _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
            distinct_sides = Ragged.of_matrix(matrix[firsts])
            supports[of_this_length] = supports_of(self.rows, distinct_sides)[inverse]
        return supports


def most_antecedent_supports(
    supports: Counts, min_confidence: Fraction, transactions: int
) -> Counts:
    """Return, for each itemset, the highest support of an antecedent that is confident enough.

    At 60%, an itemset in 4 transactions allows 6, as 4 / 7 is too low.
    """
    # No confidence is under 1 / transactions, and a far lower floor would overflow.
    min_confidence = max(min_confidence, Fraction(1, transactions + 1))
    return -needed_supports(-supports, 1 / min_confidence)  # Rounding the negative up rounds down.


def confident_splits(
    itemsets: CountedItemsets,
    most_supports: Counts,
    length: int,
    max_consequent: int,
    budget: Budget,
) -> Iterator[Splits]:
    """Yield, in batches, the confident rules of the itemsets that have this length.

    The confidence of A → C is support(A and C) / support(A). It can only fall as an item moves
    from A to C. So, as in Apriori, consequents grow by one item a level, and only those of
    confident rules grow further.
    """

    def grown(parents: Parents, places: Places, batch: slice) -> Splits:
        return Splits.of(grow(itemsets.known, most_supports, parents[batch], places[batch], length))

    parents = np.flatnonzero((itemsets.items.lengths == length) & (itemsets.supports > 0))
    places: Places = np.empty((len(parents), 0), np.int32)
    # A rule grows into at most `length` others, of `length` entries each.
    rules_a_batch = max(_ENTRIES_AT_A_TIME // length**2, 1)
    for consequent_length in range(1, min(length - 1, max_consequent) + 1):
        if not len(parents):
            return
        batches = slices_of(len(parents), rules_a_batch)
        threads = budget.threads_for(len(batches))
        next_parents = []
        next_places = []
        for candidates in in_order(partial(grown, parents, places), batches, threads):
            splits = itemsets.with_antecedent_supports(candidates)
            splits = splits.where(splits.antecedent_supports <= most_supports[splits.parents])
            yield splits
            next_parents.append(splits.parents)
            next_places.append(splits.places.flat)
        parents = np.concatenate(next_parents)
        places = np.concatenate(next_places).reshape(-1, consequent_length)
