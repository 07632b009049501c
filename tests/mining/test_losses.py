"""Itemsets that lose money."""

import brute
from brute import rows

import gainset
from gainset import high_utility


def test_losses_equal_brute_force():
    for rng, baskets, options in brute.cases(200, values=range(-9, 7)):
        negated = [{item: -value for item, value in basket.items()} for basket in baskets]
        floor = rng.choice([1, 6])
        result = high_utility(baskets, floor, losses=True, **options)
        largest_losses = brute.ranked(negated, floor, **options)
        assert rows(result) == [(items, -loss, support) for items, loss, support in largest_losses]

        for row in result[:3]:
            basket_total = sum(sum(basket.values()) for basket in brute.holders(baskets, row.items))
            assert row.rest_utility == basket_total - row.utility
            assert row.paid_back == (basket_total >= 0)

        limits = {"min_length": 1, "max_length": 3, "min_support": 1}
        bundles = gainset.bundles(baskets, 3, losses=True, **limits)
        expected = [(items, -loss) for items, loss, _, _ in brute.bundles(negated, 3, **limits)]
        assert [(row.items, row.gain) for row in bundles] == expected


def test_a_negative_threshold_points_to_losses(cli, shop):
    assert "--losses" in cli("mine", shop, "--min-utility", "-5").err
