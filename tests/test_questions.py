"""Bundles, evidence and rules."""

import math
import random
from functools import partial
from itertools import combinations

import brute
import pytest
from brute import B, parse, rows

import gainset
from gainset.model.messages import COMMAND


@pytest.mark.kernels
@pytest.mark.parametrize("pool", [2, 128])
def test_bundles_equals_brute_force(monkeypatch, pool):
    monkeypatch.setattr("gainset.mining.covering._FIRST_POOL", pool)
    monkeypatch.setattr("gainset.mining.covering._SMALLEST_POOL", 1)
    for rng, baskets, options in brute.cases(250):
        options = {"min_length": 1, "max_length": 6, "min_support": 1} | options
        k = rng.choice([1, 3, 30])
        result = gainset.bundles(baskets, k, **options)
        assert [(r.items, r.gain, r.utility, r.support) for r in result] == brute.bundles(
            baskets, k, **options
        )


def test_bundles_tell_their_defaults_and_what_they_cover():
    result = gainset.bundles(B)
    assert [(row.items, row.gain) for row in result] == [(("mug", "tea"), 20), (("jam", "tea"), 14)]
    assert result[-1].covered == pytest.approx(34 / 46)
    assert "2 to 4 items" in result.title
    assert "73.9%" in result.notes[1]


def test_the_support_floor_of_bundles_gives_way():
    common = [{"a": 1, "b": 1}] * 300
    by_value = partial(gainset.bundles, min_attraction=0)
    assert by_value([*common, {"x": 900, "y": 900}])[0].items == ("a", "b")
    assert by_value([*[{"a": 1}] * 300, {"x": 9, "y": 9}])[0].items == ("x", "y")


@pytest.mark.kernels
def test_measures_equals_brute_force(short_turns):
    for _, baskets, _ in brute.cases(60):
        for row in gainset.measures(gainset.top_k(baskets, 15)):
            alone = [len(brute.holders(baskets, [item])) for item in row.items]
            holders = brute.holders(baskets, row.items)
            assert row.lift == pytest.approx(
                row.support / len(baskets) / math.prod(n / len(baskets) for n in alone)
            )
            assert row.bond == row.support / sum(
                bool(basket.keys() & row.items) for basket in baskets
            )
            assert row.all_confidence == row.support / max(alone)
            assert (
                row.largest_transaction_share
                == max(brute.utility([b], row.items) for b in holders) / row.utility
            )
            assert row.item_shares == tuple(
                sum(b[item] for b in holders) / row.utility for item in row.items
            )


def test_explain(shop):
    result = gainset.explain(shop, ["tea", "mug"])
    assert rows(result) == [(("mug", "tea"), 20, 2)]
    assert [(row.transaction, row.utility) for row in result.details["transactions"]] == [
        ("001", 10),
        ("003", 10),
    ]
    jam_and_tea = gainset.explain(shop, ["jam", "tea"])[0]
    assert (jam_and_tea.lift, jam_and_tea.bond) == pytest.approx((4 / 3, 2 / 3))
    assert gainset.explain(parse("a:1 | b:1"), ["a", "b"]).notes == (
        "No transaction holds all of these items.",
    )


@pytest.mark.kernels
def test_score_equals_brute_force():
    for rng, baskets, _ in brute.cases(60):
        other, found = brute.random_baskets(rng), gainset.top_k(baskets, 10)
        answer = [
            (r.items, brute.utility(other, r.items), len(brute.holders(other, r.items)))
            for r in found
        ]
        assert rows(gainset.score(found, other)) == answer


def test_score_matches_by_name_where_files_are_numbered_apart(file):
    first = file("@ITEM=1=tea\n@ITEM=2=mug\n1 2:10:4 6\n", "first.txt")
    second = file("@ITEM=1=jam\n@ITEM=2=tea\n@ITEM=3=mug\n1 2 3:13:1 5 7\n", "second.txt")
    best = gainset.top_k(first, 1)
    assert [
        row.utility
        for data in (second, parse("jam:1 mug:7 tea:5"))
        for row in gainset.score(best, data)
    ] == [12, 12]


def test_score_follows_a_code_through_a_renaming():
    best = gainset.top_k(gainset.read([{1: 4, 2: 6}], names={1: "tea", 2: "mug"}), 1)
    assert (
        gainset.score(best, gainset.read([{1: 5, 2: 7}], names={1: "tea", 2: "big mug"}))[0].utility
        == 12
    )


@pytest.mark.kernels
def test_rules_equals_brute_force():
    for rng, baskets, _ in brute.cases(80, items=6):
        itemsets, least = gainset.top_k(baskets, 8), rng.choice([0, 0.5, 1])
        answer = {}
        for row in itemsets:
            for left in (
                side for size in range(1, len(row.items)) for side in combinations(row.items, size)
            ):
                right = tuple(item for item in row.items if item not in left)
                confidence = row.support / len(brute.holders(baskets, left))
                lift = confidence * len(baskets) / len(brute.holders(baskets, right))
                if confidence >= least:
                    answer[left, right] = pytest.approx(
                        (row.utility, row.support, confidence, lift)
                    )
        found = gainset.rules(baskets, itemsets, min_confidence=least)
        assert {
            (r.antecedent, r.consequent): (r.utility, r.support, r.confidence, r.lift)
            for r in found
        } == answer
        assert len(found) == len(answer)


def test_rules_of_a_long_itemset_are_refused_or_limited():
    baskets = [range(60)]
    longest = gainset.top_k(baskets, 1)
    with pytest.raises(gainset.InputError, match="max_consequent=1"):
        gainset.rules(baskets, longest)
    assert len(gainset.rules(baskets, longest, max_consequent=1)) == 60
    assert len(gainset.rules(baskets, longest, max_consequent=2, max_results=1830)) == 1830
    for confidence in (0, 0.5):
        with pytest.raises(gainset.InputError, match="over 1,829 rules"):
            gainset.rules(baskets, longest, min_confidence=confidence, max_results=1829)


def test_splitting_into_rules_obeys_the_time_limit():
    baskets = [range(60)]
    found = gainset.rules(
        baskets,
        k=1,
        min_support=1,
        min_length=60,
        max_length=60,
        min_confidence=0.5,
        time_limit=0.01,
    )
    assert not found.complete
    assert any("rules are missing" in note for note in found.notes)


def test_hints_are_worded_for_python_and_for_the_command():
    rng = random.Random(0)
    ordinary = [{f"p{item}": 5 for item in rng.sample(range(30), 3)} for _ in range(300)]
    assert gainset.top_k(ordinary, 19).worded_for(COMMAND).notes in [
        (),
        ("More itemsets tie with the last row. Raise -k to see them.",),
    ]
    giant = gainset.top_k([*ordinary, {f"p{item}": 900 for item in range(30)}])
    assert "`gainset.bundles`" in giant.notes[-1]
    assert "`gainset bundles`" in giant.worded_for(COMMAND).notes[-1]
    posted = [basket | {"Post age": 9} for basket in ordinary]
    assert gainset.top_k(posted).notes[-1].endswith("exclude=['Post age']")
    assert gainset.top_k(posted).worded_for(COMMAND).notes[-1].endswith("--exclude 'Post age'")
    assert "exclude" not in str(gainset.top_k(posted, target="Post age"))
