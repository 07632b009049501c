"""Closed, maximal, average and correlated itemsets, as plans for the one walk."""

from fractions import Fraction
from functools import partial

import brute

from gainset import high_utility, top_k


def merit(baskets, itemset, *, by, losses):
    utility = brute.utility(baskets, itemset)
    if losses:
        utility = -utility
    return Fraction(utility, len(itemset) if by == "average" else 1)


def test_utility_problems_equal_brute_force(short_turns):
    for rng, baskets, options in brute.with_family_options(350):
        by = rng.choice(["utility", "average"])
        losses = rng.choice([False, False, True])
        floor = rng.choice([0, 2.5, 8])
        ranked = brute.family(
            baskets, partial(merit, baskets, by=by, losses=losses), floor, **options
        )
        expected = [(items, brute.utility(baskets, items), support) for items, _, support in ranked]
        merits = [itemset_merit for _, itemset_merit, _ in ranked]

        options |= {"by": by, "losses": losses, "min_utility": floor, "threads": 2}
        best = top_k(baskets, 3, **options)
        assert brute.rows(best) == expected[:3], (baskets, options)
        assert best.tie_cut == (len(merits) > 3 and merits[2] == merits[3])
        assert brute.rows(high_utility(baskets, **options)) == expected


def test_very_long_itemsets_reach_the_limit_sooner(monkeypatch):
    monkeypatch.setattr("gainset.engine.search.collectors._ITEMS_ANYWAY", 0)
    result = high_utility([range(1000)], "50%", max_results=50_000)
    assert not result.complete
    assert len(result) < 10_000
