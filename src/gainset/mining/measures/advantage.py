"""How much better the transactions with an itemset do than the others, and if chance explains it.

An itemset's *advantage* is their mean outcome, less that of the transactions without it. Of many
itemsets, some have a few lucky transactions. So its interval is as wide as chance could make the
advantage of any itemset that might have been listed.

Of the n items that are common enough, C(n, L) itemsets have L items, and those share a part
1 / (L × (L + 1)) of the level. By Chernoff's bound, the mean of s outcomes that are drawn at random
lies t above the mean of all with a probability of at most

    exp(-s × (λt - K(λ)))   for any λ > 0, where K(λ) = log mean(exp(λ × deviation))

That holds for outcomes of any shape, such as a few very large ones, where the bell curve does not.
"""

import math
from typing import NamedTuple

import numpy as np

from gainset.engine.rows.numbering import number_by_first_places
from gainset.model.arrays import Counts, Floats, Units, ratio

_LEVEL = 0.025  # On each side, for all itemsets together.
_RATES = np.geomspace(1e-3, 1e3, 80)  # The λ that are tried, for deviations in standard ones.


class Advantages(NamedTuple):
    """By itemset, in the outcomes' units. All are NaN if every transaction holds it."""

    mean_without: Floats
    least: Floats
    most: Floats


def advantages(
    outcomes: Units, totals: Units, supports: Counts, lengths: Counts, item_count: int
) -> Advantages:
    """Return them for itemsets whose transactions' outcomes add up to `totals`."""
    others = len(outcomes) - supports
    mean_without = ratio(int(outcomes.sum()) - totals, others)
    advantage = totals / supports - mean_without

    # Millions of itemsets have few different supports and lengths.
    kinds = number_by_first_places(supports * (lengths.max(initial=0) + 1) + lengths)
    sizes = supports[kinds.first_places]
    other_sizes = others[kinds.first_places]
    surprises = _needed_surprises(lengths[kinds.first_places], item_count)
    upward = _Luck.of(outcomes - outcomes.mean())
    downward = _Luck.of(outcomes.mean() - outcomes)

    def margins(luck: _Luck, opposite: _Luck) -> Floats:
        # What some transactions have above the mean, the others have below it.
        excess = np.minimum(luck.most(sizes, surprises), opposite.most(other_sizes, surprises))
        return ratio(excess * len(outcomes), sizes * other_sizes).take(kinds.numbers)

    least = advantage - margins(upward, downward)
    advantage += margins(downward, upward)
    return Advantages(mean_without, least, most=advantage)


def _needed_surprises(lengths: Counts, item_count: int) -> Floats:
    """Return minus the logarithm of the level at which an itemset of each length is tested."""
    by_length = [
        math.log(max(math.comb(item_count, length) * length * (length + 1), 1)) - math.log(_LEVEL)
        for length in range(lengths.max(initial=0) + 1)
    ]
    return np.array(by_length)[lengths]


class _Luck(NamedTuple):
    """What Chernoff's bound needs of the outcomes' deviations from their mean."""

    spread: float  # Their standard deviation.
    log_moments: Floats  # K(λ), for each of the rates.

    @classmethod
    def of(cls, deviations: Floats) -> "_Luck":
        spread = float(deviations.std()) or 1.0  # If all are equal, any will do.
        distinct, counts = np.unique(deviations / spread, return_counts=True)
        shares = counts / len(deviations)
        highest = distinct[-1]  # It is taken out first, so that no power overflows.
        log_moments = [
            rate * highest + math.log(shares @ np.exp(rate * (distinct - highest)))
            for rate in _RATES
        ]
        return cls(spread, np.array(log_moments))

    def most(self, counts: Counts, surprises: Floats) -> Floats:
        """Return the total that so many deviations pass with a probability of exp(-surprise)."""
        totals: Floats = np.full(len(counts), np.inf)
        for rate, log_moment in zip(_RATES, self.log_moments, strict=True):
            np.minimum(totals, (surprises + counts * log_moment) / rate, out=totals)
        totals *= self.spread
        return totals
