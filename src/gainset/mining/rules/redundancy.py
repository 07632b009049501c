"""Finds the rules that a more general one makes redundant.

A → C is redundant if there is a rule B → C, where B is a proper subset of A, with at least its
confidence. If tea → mug holds in 80% of cases, then tea + jam → mug is redundant at 80% or less.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from gainset.mining.rules.splitting import CountedItemsets, Splits
from gainset.model.arrays import Mask

Side = tuple[int, ...]
# A trie of antecedents, each with its confidence. Every beginning of an antecedent is a key too,
# with a confidence of zero unless it is an antecedent itself.
Trie = dict[Side, float]


class GeneralRules:
    """The rules of shorter itemsets, against which those of longer ones are tested.

    Redundant rules need not be added: whatever one of them makes redundant, so does the rule that
    made it redundant.
    """

    def __init__(self, itemsets: CountedItemsets) -> None:
        self._itemsets = itemsets
        self._trie_by_consequent: dict[Side, Trie] = defaultdict(dict)

    def add(self, splits: Splits) -> None:
        """Store these rules. Only rules of longer itemsets may be tested afterwards."""
        for antecedent, consequent, confidence in self._each_rule(splits):
            trie = self._trie_by_consequent[consequent]
            for length in range(1, len(antecedent)):
                trie.setdefault(antecedent[:length], 0)
            trie[antecedent] = confidence

    def make_redundant(self, splits: Splits) -> Mask:
        """Mark those of these rules that a stored one makes redundant."""
        is_redundant = np.zeros(splits.size, bool)
        if not self._trie_by_consequent:
            return is_redundant
        for rule, (antecedent, consequent, confidence) in enumerate(self._each_rule(splits)):
            trie = self._trie_by_consequent.get(consequent)
            if trie is not None:
                is_redundant[rule] = _has_confident_subset(trie, antecedent, confidence)
        return is_redundant

    def _each_rule(self, splits: Splits) -> Iterator[tuple[Side, Side, float]]:
        """Yield the antecedent, the consequent and the confidence of each rule."""
        sides = self._itemsets.sides(splits)
        antecedents = sides.antecedents.tolist()
        consequents = sides.consequents.tolist()
        confidences = self._itemsets.supports[splits.parents] / splits.antecedent_supports
        return zip(antecedents, consequents, confidences.tolist(), strict=True)


def _has_confident_subset(trie: Trie, antecedent: Side, confidence: float) -> bool:
    """Say whether the trie has a subset of the antecedent with at least this confidence.

    Only subsets that are in the trie are extended, so a long antecedent does not try all of them.
    """
    subsets: list[Side] = [()]
    for item in antecedent:
        for subset in subsets.copy():
            extended = (*subset, item)
            if extended in trie:
                if trie[extended] >= confidence:
                    return True
                subsets.append(extended)
    return False
