"""Frequent itemsets."""

from functools import partial

import brute

from gainset import frequent


def support_in(baskets, itemset):
    return len(brute.holders(baskets, itemset))


def rows(result):
    return [(row.items, row.support) for row in result]


def test_frequent_equals_brute_force():
    for _, baskets, options in brute.with_family_options(350):
        ranked = brute.family(baskets, partial(support_in, baskets), **options)
        expected = [(items, support) for items, _, support in ranked]
        options = {"min_support": 1} | options
        assert rows(frequent(baskets, **options)) == expected
        assert rows(frequent(baskets, k=4, **options)) == expected[:4]
