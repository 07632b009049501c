"""Frequent, maximal, average and correlated itemsets, and classic rules."""

from fractions import Fraction
from functools import partial
from pathlib import Path

import brute
import pandas as pd
import pytest
from conftest import SHARED, needs_shared
from mlxtend.frequent_patterns import association_rules, fpgrowth
from mlxtend.preprocessing import TransactionEncoder

import gainset
from gainset import frequent, high_utility, top_k


def with_family_options(count):
    for rng, baskets, options in brute.cases(count, items=7):
        more = {
            "closed": True,
            "maximal": True,
            "min_bond": rng.choice([0.2, 0.5]),
            "min_all_confidence": rng.choice([0.3, 0.75]),
        }
        yield (
            rng,
            baskets,
            options | {name: own for name, own in more.items() if rng.random() < 0.3},
        )


def worth(baskets, sign, by, itemset):
    return Fraction(sign * brute.utility(baskets, itemset), len(itemset) if by == "average" else 1)


@pytest.mark.kernels
def test_utility_problems_equal_brute_force(short_turns):
    for rng, baskets, options in with_family_options(350):
        by, sign, least = (
            rng.choice(["utility", "average"]),
            rng.choice([1, 1, -1]),
            rng.choice([0, 2.5, 8]),
        )
        found = brute.family(baskets, partial(worth, baskets, sign, by), least, **options)
        expected = [(items, brute.utility(baskets, items), support) for items, _, support in found]
        options |= {"by": by, "losses": sign < 0, "min_utility": least, "threads": 2}
        best = top_k(baskets, 3, **options)
        assert brute.rows(best) == expected[:3], (baskets, options)
        assert best.tie_cut == (len(found) > 3 and found[2][1] == found[3][1])
        assert brute.rows(high_utility(baskets, **options)) == expected


@pytest.mark.kernels
def test_frequent_equals_brute_force():
    for _, baskets, options in with_family_options(350):
        found = brute.family(baskets, lambda s, own=baskets: len(brute.holders(own, s)), **options)
        expected, options = [row[:2] for row in found], {"min_support": 1} | options
        assert [(row.items, row.support) for row in frequent(baskets, **options)] == expected
        assert [(row.items, row.support) for row in frequent(baskets, k=4, **options)] == expected[
            :4
        ]


@pytest.mark.kernels
@pytest.mark.parametrize("words", [0, 8])
def test_classic_rules_equal_brute_force(monkeypatch, words):
    monkeypatch.setattr("gainset.engine.rows.counting._WORDS_FOR_AN_ENTRY", words)
    for rng, baskets, options in brute.cases(80, items=6):
        options = {"min_support": 1} | options
        least, lift, shortest = (
            rng.choice([0, 0.5, 1]),
            rng.choice([0, 1, 1.25]),
            rng.random() < 0.4,
        )
        right = options.pop("target", [])[:1]
        every = brute.rules(baskets, **options)
        expected = {
            sides: own
            for sides, own in every.items()
            if own[0] >= least
            and own[1] >= lift
            and set(right) <= set(sides[1])
            and not (
                shortest
                and any(
                    b == sides[1] and set(a) < set(sides[0]) and other[0] >= own[0]
                    for (a, b), other in every.items()
                )
            )
        }
        result = gainset.rules(
            baskets,
            min_confidence=least,
            min_lift=lift,
            consequent=right,
            non_redundant=shortest,
            by="lift",
            **options,
        )
        assert {(r.antecedent, r.consequent): (r.confidence, r.lift) for r in result} == {
            sides: tuple(map(float, own)) for sides, own in expected.items()
        }
        assert result["lift"].tolist() == sorted(result["lift"], reverse=True)
        assert all(
            row.bond == float(brute.bond(baskets, row.items)) for row in gainset.measures(result)
        )


@needs_shared
@pytest.mark.parametrize(("name", "count"), [("groceries.csv", 120), ("bakery.csv", None)])
def test_equals_mlxtend(name, count):
    data = gainset.read(SHARED / "data/baskets" / name)
    encoder = TransactionEncoder().fit(baskets := list(map(list, data.baskets())))
    theirs = fpgrowth(
        pd.DataFrame(encoder.transform(baskets), columns=encoder.columns_), 0.005, use_colnames=True
    )
    assert {frozenset(row.items): row.share for row in frequent(data, 0.005)} == pytest.approx(
        dict(zip(theirs["itemsets"], theirs["support"], strict=True))
    )
    ours = gainset.rules(data, min_support=0.005, min_confidence=0.5)
    rules = association_rules(theirs, min_threshold=0.5 - 1e-12)
    assert len(ours) == len(rules) == (count or len(rules))
    for measure in ("confidence", "lift", "leverage", "conviction"):
        assert {
            (frozenset(r.antecedent), frozenset(r.consequent)): r[measure] for r in ours
        } == pytest.approx(rules.set_index(["antecedents", "consequents"])[measure].to_dict())


@pytest.mark.parametrize(
    ("arguments", "count", "first"),
    [
        ("Two-Phase 15", 5, "1 3 #SUP: 0.6 #UTIL: 18"),
        ("CHUI-MinerMax 15", 2, "2 3 4 #SUP: 2 #UTIL: 18"),
        ("HAUI-Miner 6", 10, "3 #AUTIL: 16.0"),
        ("FCHM_bond 10 0.5", 5, "1 3 #UTIL: 18 #BOND: 0.6"),
        ("FCHM_allconfidence 10 0.5", 5, "1 3 #UTIL: 18 #ALLCONF: 0.6"),
        ("FEACP 20 tree.txt", 3, "7 #UTIL: 32"),
        ("MLHUIMiner 19 tree.txt", 3, "7 #UTIL: 32"),
        ("Eclat 40% false 2", 9, "3 #SUP: 5"),
        ("FPClose 40%", 5, "3 #SUP: 5"),
        ("FPMax 0.4", 2, "1 2 3 #SUP: 2"),
        ("FPGrowth_association_rules 40% 60%", 19, "1 ==> 3 #SUP: 3 #CONF: 1.0"),
    ],
)
def test_spmfs_names(cli, file, arguments, count, first):
    file("1 2 3:11:5 4 2\n1 3:7:1 6\n2 3 4:9:3 3 3\n1 2 3 4:10:1 2 3 4\n3:2:2\n", "in.txt")
    file("1,5\n2,5\n3,6\n5,7\n6,7\n", "tree.txt")
    name, *parameters = arguments.split()
    assert cli("run", name, "in.txt", "out.txt", *parameters).status == 0
    lines = Path("out.txt").read_text().splitlines()
    assert (len(lines), lines[0]) == (count, first)


@pytest.mark.parametrize("taxonomy", ["tree.txt", "data/tree.txt"])
def test_a_taxonomy_is_found_beside_the_input_or_as_given(cli, taxonomy):
    Path("data").mkdir()
    Path("data/in.txt").write_text("1 2:9:5 4\n")
    Path("data/tree.txt").write_text("1,5\n2,5\n")
    assert cli("run", "FEACP", "data/in.txt", "out.txt", "9", taxonomy).status == 0
    assert Path("out.txt").read_text() == "5 #UTIL: 9\n1 2 #UTIL: 9\n"


def test_a_problem_that_we_do_not_solve_is_named(cli):
    assert "does not solve" in cli("run", "MinFHM", "in.txt", "out.txt", 5).err


def test_very_long_itemsets_reach_the_limit_sooner(monkeypatch):
    monkeypatch.setattr("gainset.engine.search.collectors._ITEMS_ANYWAY", 0)
    result = high_utility([range(1000)], "50%", max_results=50_000)
    assert not result.complete
    assert len(result) < 10_000
