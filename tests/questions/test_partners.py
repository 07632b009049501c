"""The best partners of each product."""

import random
from fractions import Fraction
from typing import NamedTuple

import brute
import pytest

import gainset


class Pair(NamedTuple):
    item: int
    partner: int
    support: int
    utility: int
    merit: Fraction


def plain_partners(baskets, k, by, min_support):
    return [Pair._make(row) for row in brute.partners(baskets, k, by, min_support)]


@pytest.mark.parametrize("by", ["orders", "value"])
def test_partners_equal_brute_force(by):
    for seed in range(12):
        rng = random.Random(seed)
        baskets = brute.clumped_baskets(rng)
        data = gainset.read(brute.as_lines(baskets), utility="value")
        k = rng.choice([1, 3, 50])
        min_support = rng.choice([1, 4])
        result = gainset.partners(data, k, by=by, min_support=min_support)

        # Partners of equal merit may come in any order, so it is their merits that are compared.
        every_pair = plain_partners(baskets, 50, by, min_support)
        by_items = {(pair.item, pair.partner): pair for pair in every_pair}
        chosen = [by_items[row.item, row.partner] for row in result]
        expected = plain_partners(baskets, k, by, min_support)
        assert [(pair.item, pair.merit) for pair in chosen] == [
            (pair.item, pair.merit) for pair in expected
        ]
        for row, pair in zip(result, chosen, strict=True):
            assert (row.support, row.utility) == (pair.support, pair.utility)

        first = result[0]
        by_chance = brute.expected_support(baskets, first.item, first.partner)
        assert first.rank == 1
        assert first.attraction == pytest.approx(first.support / by_chance)
