"""The evidence for itemsets: `explain`, `measures` and `score`."""

import math

import brute
import pytest
from brute import parse, rows

import gainset


def test_measures_equals_brute_force(short_turns):
    for _, baskets, _ in brute.cases(60):
        for row in gainset.measures(gainset.top_k(baskets, 15)):
            item_supports = [len(brute.holders(baskets, [item])) for item in row.items]
            expected_share = math.prod(support / len(baskets) for support in item_supports)
            assert row.lift == pytest.approx(row.support / len(baskets) / expected_share)
            assert row.all_confidence == row.support / max(item_supports)

            with_any_item = [basket for basket in baskets if basket.keys() & row.items]
            assert row.bond == row.support / len(with_any_item)

            holders = brute.holders(baskets, row.items)
            largest = max(brute.utility([basket], row.items) for basket in holders)
            assert row.largest_transaction_share == largest / row.utility
            item_utilities = [sum(basket[item] for basket in holders) for item in row.items]
            assert row.item_shares == tuple(utility / row.utility for utility in item_utilities)


def test_explain(shop):
    result = gainset.explain(shop, ["tea", "mug"])
    assert rows(result) == [(("mug", "tea"), 20, 2)]
    assert [(row.transaction, row.utility) for row in result.details["transactions"]] == [
        ("001", 10),
        ("003", 10),
    ]
    mug, tea = result.details["parts"]
    assert (mug["support_alone"], mug["utility_alone"]) == (1, 12)
    assert (tea["support_alone"], tea["utility_alone"]) == (1, 8)
    jam_and_tea = gainset.explain(shop, ["jam", "tea"])[0]
    assert (jam_and_tea.lift, jam_and_tea.bond) == pytest.approx((4 / 3, 2 / 3))
    assert gainset.explain(parse("a:1 | b:1"), ["a", "b"]).notes == (
        "No transaction holds all of these items.",
    )


def test_score_equals_brute_force():
    for rng, baskets, _ in brute.cases(60):
        other_baskets = brute.random_baskets(rng)
        best = gainset.top_k(baskets, 10)
        expected = [
            (items, brute.utility(other_baskets, items), len(brute.holders(other_baskets, items)))
            for items in best["items"]
        ]
        assert rows(gainset.score(best, other_baskets)) == expected


def test_score_matches_by_name_where_files_are_numbered_apart(file):
    first = file("@ITEM=1=tea\n@ITEM=2=mug\n1 2:10:4 6\n", "first.txt")
    second = file("@ITEM=1=jam\n@ITEM=2=tea\n@ITEM=3=mug\n1 2 3:13:1 5 7\n", "second.txt")
    best = gainset.top_k(first, 1)
    assert gainset.score(best, second)["utility"].tolist() == [12]
    assert gainset.score(best, parse("jam:1 mug:7 tea:5"))["utility"].tolist() == [12]


def test_score_follows_a_code_through_a_renaming():
    best = gainset.top_k(gainset.read([{1: 4, 2: 6}], names={1: "tea", 2: "mug"}), 1)
    renamed = gainset.read([{1: 5, 2: 7}], names={1: "tea", 2: "big mug"})
    assert gainset.score(best, renamed)[0].utility == 12


def test_explain_of_a_loss():
    evidence = gainset.explain(brute.parse("a:-9 b:2 c:20 | a:-30 b:3 | a:1 b:1 c:1"), ["a", "b"])
    assert (evidence[0].utility, evidence[0]["rest_utility"]) == (-32, 21)
    assert evidence.details["parts"]["share"].tolist() == [-38 / 32, 6 / 32]
    assert evidence.details["transactions"]["utility"].tolist() == [-27, -7, 2]
