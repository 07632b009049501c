"""Association rules."""

import random
from itertools import combinations

import brute
import pandas as pd
import pytest
from conftest import SHARED, needs_shared
from mlxtend.frequent_patterns import association_rules, fpgrowth
from mlxtend.preprocessing import TransactionEncoder

import gainset
from gainset import InputError, frequent

ONE_LONG_BASKET = [range(60)]


def is_redundant(antecedent, consequent, every_rule):
    confidence, _ = every_rule[antecedent, consequent]
    return any(
        other_consequent == consequent
        and set(other_antecedent) < set(antecedent)
        and other_confidence >= confidence
        for (other_antecedent, other_consequent), (other_confidence, _) in every_rule.items()
    )


def sides_of(result):
    return [(rule.antecedent, rule.consequent) for rule in result]


@pytest.mark.parametrize("words", [0, 8])
def test_classic_rules_equal_brute_force(monkeypatch, words):
    monkeypatch.setattr("gainset.engine.rows.counting._WORDS_FOR_AN_ENTRY", words)
    for rng, baskets, options in brute.cases(80, items=6):
        options = {"min_support": 1} | options
        min_confidence = rng.choice([0, 0.5, 1])
        min_lift = rng.choice([0, 1, 1.25])
        non_redundant = rng.random() < 0.4
        fixed_consequent = options.pop("target", [])[:1]

        every_rule = brute.rules(baskets, **options)
        expected = {
            (antecedent, consequent): (float(confidence), float(lift))
            for (antecedent, consequent), (confidence, lift) in every_rule.items()
            if confidence >= min_confidence
            and lift >= min_lift
            and set(fixed_consequent) <= set(consequent)
            and not (non_redundant and is_redundant(antecedent, consequent, every_rule))
        }
        result = gainset.rules(
            baskets,
            min_confidence=min_confidence,
            min_lift=min_lift,
            consequent=fixed_consequent,
            non_redundant=non_redundant,
            by="lift",
            **options,
        )
        measured = {(row.antecedent, row.consequent): (row.confidence, row.lift) for row in result}
        assert measured == expected
        assert result["lift"].tolist() == sorted(result["lift"], reverse=True)
        for row in gainset.measures(result):
            assert row.bond == float(brute.bond(baskets, row.items))


@needs_shared
@pytest.mark.parametrize(("name", "count"), [("groceries.csv", 120), ("bakery.csv", None)])
def test_equals_mlxtend(name, count):
    data = gainset.read(SHARED / "data/baskets" / name)
    baskets = [list(basket) for basket in data.baskets()]
    encoder = TransactionEncoder().fit(baskets)
    one_hot = pd.DataFrame(encoder.transform(baskets), columns=encoder.columns_)

    their_itemsets = fpgrowth(one_hot, min_support=0.005, use_colnames=True)
    their_shares = dict(zip(their_itemsets["itemsets"], their_itemsets["support"], strict=True))
    our_shares = {frozenset(row.items): row.share for row in frequent(data, 0.005)}
    assert our_shares == pytest.approx(their_shares)

    our_rules = gainset.rules(data, min_support=0.005, min_confidence=0.5)
    their_rules = association_rules(their_itemsets, min_threshold=0.5 - 1e-12)
    assert len(our_rules) == len(their_rules)
    if count is not None:
        assert len(our_rules) == count
    their_rules = their_rules.set_index(["antecedents", "consequents"])
    for measure in ("confidence", "lift", "leverage", "conviction"):
        ours = {
            (frozenset(rule.antecedent), frozenset(rule.consequent)): rule[measure]
            for rule in our_rules
        }
        assert ours == pytest.approx(their_rules[measure].to_dict())


def every_split(itemset):
    for size in range(1, len(itemset)):
        for antecedent in combinations(itemset, size):
            yield antecedent, tuple(item for item in itemset if item not in antecedent)


def test_rules_equals_brute_force():
    for rng, baskets, _ in brute.cases(80, items=6):
        itemsets = gainset.top_k(baskets, 8)
        min_confidence = rng.choice([0, 0.5, 1])
        expected = {}
        for row in itemsets:
            for antecedent, consequent in every_split(row.items):
                confidence = row.support / len(brute.holders(baskets, antecedent))
                lift = confidence * len(baskets) / len(brute.holders(baskets, consequent))
                if confidence >= min_confidence:
                    figures = (row.utility, row.support, confidence, lift)
                    expected[antecedent, consequent] = pytest.approx(figures)

        result = gainset.rules(baskets, itemsets, min_confidence=min_confidence)
        measured = {
            (row.antecedent, row.consequent): (row.utility, row.support, row.confidence, row.lift)
            for row in result
        }
        assert measured == expected
        assert len(result) == len(expected)


def test_a_rule_is_redundant_though_the_itemsets_between_are_not_given():
    baskets = [list("abcd"), list("ab")]
    closed = frequent(baskets, 1, closed=True)
    assert closed["items"].tolist() == [tuple("ab"), tuple("abcd")]
    every_rule = set(sides_of(gainset.rules(baskets, closed)))
    kept = set(sides_of(gainset.rules(baskets, closed, non_redundant=True)))
    assert every_rule - kept == {(tuple("acd"), ("b",)), (tuple("bcd"), ("a",))}


def test_rules_of_a_long_itemset_are_refused_or_limited():
    longest = gainset.top_k(ONE_LONG_BASKET, 1)
    with pytest.raises(InputError, match="max_consequent=1"):
        gainset.rules(ONE_LONG_BASKET, longest)
    assert len(gainset.rules(ONE_LONG_BASKET, longest, max_consequent=1)) == 60
    assert len(gainset.rules(ONE_LONG_BASKET, longest, max_consequent=1, non_redundant=True)) == 60
    assert len(gainset.rules(ONE_LONG_BASKET, longest, max_consequent=2, max_results=1830)) == 1830
    for confidence in (0, 0.5):
        with pytest.raises(InputError, match="over 1,829 rules"):
            gainset.rules(ONE_LONG_BASKET, longest, min_confidence=confidence, max_results=1829)


@pytest.mark.parametrize("threshold", [{"min_support": 1}, {"min_utility": 1}])
@pytest.mark.parametrize(
    "condition",
    [
        {"min_lift": 4},
        {"min_confidence": 1, "max_consequent": 1, "max_antecedent": 4},
        {"antecedent": 0, "consequent": [1, 2]},
        {"max_antecedent": 1},
        {"non_redundant": True},
    ],
)
def test_max_results_bounds_the_rules_in_the_answer(threshold, condition):
    rng = random.Random(0)
    baskets = [rng.sample(range(9), 5) for _ in range(20)]
    unlimited = gainset.rules(baskets, **threshold, **condition)
    count = len(unlimited)

    just_fitting = gainset.rules(baskets, **threshold, **condition, max_results=count)
    assert just_fitting.complete
    assert list(just_fitting) == list(unlimited)
    with pytest.raises(InputError, match=f"over {count - 1:,} rules"):
        gainset.rules(baskets, **threshold, **condition, max_results=count - 1)


@pytest.mark.parametrize("non_redundant", [False, True])
def test_a_low_max_results_does_not_cut_short_the_itemsets(non_redundant):
    baskets = [list(range(8))] * 5 + [[98, 99]]
    assert len(frequent(baskets, 1)) > 250
    result = gainset.rules(
        baskets, min_support=1, min_lift=2, non_redundant=non_redundant, max_results=2
    )
    assert result.complete
    assert sorted(sides_of(result)) == [((98,), (99,)), ((99,), (98,))]


def test_the_rules_of_the_example_shop_fit_a_limit_that_its_splits_do_not(lines):
    assert len(gainset.rules(lines, min_support="2%")) > 200
    assert len(gainset.rules(lines, min_support="2%", min_lift=3, max_results=200)) == 172


def test_too_many_rules_are_refused_after_few_itemsets():
    counts = []
    with (
        gainset.watching(lambda task, done, count: counts.append(count)),
        pytest.raises(InputError, match="over 200 rules"),
    ):
        gainset.rules(ONE_LONG_BASKET, min_support=1, min_confidence=0.5, max_results=200)
    assert max(counts) < 10_000


@pytest.mark.parametrize("min_confidence", [0, 0.5])
def test_endless_splits_are_refused_though_none_would_be_kept(monkeypatch, min_confidence):
    monkeypatch.setattr("gainset.mining.rules.selection._MOST_WORK", 100_000)
    longest = gainset.top_k(ONE_LONG_BASKET, 1)
    options = {"min_confidence": min_confidence, "min_lift": 2}
    with pytest.raises(InputError, match="too many ways to test"):
        gainset.rules(ONE_LONG_BASKET, longest, max_results=200, **options)
    # These 1,830 splits are more work than that too, but no more than may be asked for.
    no_rules = gainset.rules(ONE_LONG_BASKET, longest, max_consequent=2, **options)
    assert no_rules.complete
    assert len(no_rules) == 0


def test_splitting_into_rules_obeys_the_time_limit(steady_clock):
    result = gainset.rules(
        ONE_LONG_BASKET,
        k=1,
        min_support=1,
        min_length=60,
        max_length=60,
        min_confidence=0.5,
        time_limit=0.01,
    )
    assert not result.complete
    assert any("rules are missing" in note for note in result.notes)
    assert not any("enough confidence" in note for note in result.notes)


def test_options_about_resources_apply_to_given_itemsets(steady_clock):
    best = gainset.top_k(brute.B)
    with_resources = gainset.rules(brute.B, best, time_limit=60, threads=1)
    assert list(with_resources) == list(gainset.rules(brute.B, best))

    longest = gainset.top_k(ONE_LONG_BASKET, 1)
    assert not gainset.rules(ONE_LONG_BASKET, longest, min_confidence=0.5, time_limit=0.01).complete
    with pytest.raises(InputError, match="`threads` must be"):
        gainset.rules(brute.B, best, threads=0)


@pytest.mark.parametrize(("name", "value"), [("k", 3), ("min_support", 1), ("closed", True)])
def test_options_that_choose_itemsets_are_refused_for_given_ones(name, value):
    with pytest.raises(InputError, match=f"`{name}` is for finding itemsets"):
        gainset.rules(brute.B, gainset.top_k(brute.B), time_limit=60, **{name: value})


def random_baskets(seed):
    rng = random.Random(seed)
    return [["always", *rng.sample("abcdef", rng.randint(1, 4))] for _ in range(60)]


@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning:mlxtend")
def test_further_measures_equal_mlxtends():
    baskets = random_baskets(0)
    encoder = TransactionEncoder().fit(baskets)
    one_hot = pd.DataFrame(encoder.transform(baskets), columns=encoder.columns_)
    theirs = association_rules(fpgrowth(one_hot, 0.1, use_colnames=True), min_threshold=0)
    ours = gainset.rules(baskets, min_support=0.1, by="zhangs_metric")
    by_sides = {(frozenset(rule.antecedent), frozenset(rule.consequent)): rule for rule in ours}
    assert len(by_sides) == len(theirs) > 100
    for _, expected in theirs.iterrows():
        rule = by_sides[expected["antecedents"], expected["consequents"]]
        left, right = expected["antecedent support"], expected["consequent support"]
        imbalance = abs(left - right) / (left + right - expected["support"])
        assert rule.kulczynski == pytest.approx(expected["kulczynski"])
        assert rule.zhangs_metric == pytest.approx(expected["zhangs_metric"], abs=1e-9)
        assert rule.imbalance_ratio == pytest.approx(imbalance)
    assert ours["zhangs_metric"].tolist() == sorted(ours["zhangs_metric"], reverse=True)
    assert "zhangs metric" in repr(ours)


@pytest.mark.parametrize(("left", "right"), [("abc", None), (None, "ef"), ("abc", "cd")])
def test_a_side_is_drawn_from_several_items(left, right):
    baskets = random_baskets(1)
    pools = {"antecedent_from": left and list(left), "consequent_from": right and list(right)}

    def is_allowed(rule):
        sides = zip((rule.antecedent, rule.consequent), (left, right), strict=True)
        return all(pool is None or set(side) <= set(pool) for side, pool in sides)

    every_rule = gainset.rules(baskets, min_support=2, max_length=4)
    expected = list(filter(is_allowed, every_rule))
    assert list(gainset.rules(baskets, min_support=2, max_length=4, **pools)) == expected

    best_itemsets = list(dict.fromkeys(rule.items for rule in expected))[:2]
    found = gainset.rules(baskets, k=2, min_support=2, **pools)
    assert {rule.items for rule in found} == set(best_itemsets)
