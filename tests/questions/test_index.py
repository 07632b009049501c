"""The pattern index."""

import random

import brute
import pytest
from brute import B, rows
from conftest import ROOT

from gainset import InputError, PatternIndex
from gainset.engine.index.lookup import Strategies
from gainset.questions import pattern_index

STORED = ROOT / "tests" / "stored"


def test_index_equals_brute_force(tmp_path, short_turns):
    for rng, baskets, options in brute.cases(150):
        extent = rng.choice([{"min_utility": 1}, {"min_utility": 12}, {"size": 9}, {"size": 40}])
        PatternIndex.build(baskets, **extent).save(tmp_path / "index")
        index = PatternIndex.load(tmp_path / "index")
        k = rng.choice([1, 3, 10])
        known = brute.ranked(baskets, min_utility=index.coverage.floor, **options)
        strategies = Strategies(
            twu=rng.random() < 0.7, remaining=rng.random() < 0.7, order=rng.random() < 0.7
        )
        best = index.query(k, strategies=strategies, **options)
        assert rows(best) == known[:k]
        assert best.complete == (len(known) >= k or index.coverage.floor == 1)
        above = index.query(min_utility=15, strategies=strategies, **options)
        assert rows(above) == [
            (items, utility, support) for items, utility, support in known if utility >= 15
        ]
        assert above.complete == (index.coverage.floor <= 15)


def test_each_strategy_saves_nodes():
    rng = random.Random(0)
    baskets = [{item: rng.randint(1, 9) for item in rng.sample(range(14), 6)} for _ in range(80)]
    index = PatternIndex.build(baskets, min_utility=1)

    def nodes_visited(strategies):
        return index.query(5, target=[3, 7], strategies=strategies).facts["nodes_visited"]

    none = Strategies(twu=False, remaining=False, order=False)
    for name in Strategies._fields:
        only_this = none._replace(**{name: True})
        assert nodes_visited(Strategies()) <= nodes_visited(only_this) < nodes_visited(none)


def test_the_conditions_of_an_index_hold_for_its_answers():
    index = PatternIndex.build(B, min_utility=1, max_length=2, exclude="jam")
    assert rows(index.query(10)) == brute.ranked(B, max_length=2, exclude=["jam"])
    assert "without jam" in index.query(10).title
    with pytest.raises(InputError, match="built with max_length=2"):
        index.query(10, max_length=3)


@pytest.mark.parametrize("option", ["min_length", "min_support"])
def test_a_lower_floor_than_that_of_the_index_is_refused(option):
    index = PatternIndex.build(B, min_utility=1, **{option: 2})
    assert rows(index.query(10)) == brute.ranked(B, **{option: 2})
    with pytest.raises(InputError, match=f"built with {option}=2. Build another for 1"):
        index.query(10, **{option: 1})


def test_an_index_of_format_version_1_still_opens():
    index = PatternIndex.load(STORED / "version-1.index")
    assert rows(index.query(min_utility=9)) == brute.ranked(B, 9)
    assert index.query(1, target="Tea pot")[0].names == ("Mug", "Tea pot")


def test_damage_is_refused_or_harmless(file):
    whole = (STORED / "version-1.index").read_bytes()
    refused = 0
    for place in random.Random(0).sample(range(len(whole)), 300):
        truncated = whole[:place]
        flipped = bytearray(whole)
        flipped[place] ^= 0xFF
        for content in (truncated, bytes(flipped)):
            try:
                answer = PatternIndex.load(file(content)).query(min_utility=9)
            except InputError:
                refused += 1
            else:
                assert rows(answer) == brute.ranked(B, 9)
    assert refused > 400


def test_a_newer_index_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(pattern_index, "_FILE", pattern_index._FILE._replace(version=99))
        PatternIndex.build(B, size=3).save(tmp_path / "index")
    with pytest.raises(InputError, match="Upgrade gainset"):
        PatternIndex.load(tmp_path / "index")


def test_commands(cli, shop):
    assert cli("index", shop, "--min-utility", 13, "-o", "shop.index").status == 0
    shop.unlink()
    short = cli("query", "shop.index", "--target", "jam", "-k", 3, "--format", "json")
    assert [row["utility"] for row in short.json["itemsets"]] == [18, 13]
    assert (short.status, short.json["complete"]) == (3, False)
    assert "nothing worth less than 13" in short.err
    assert cli("query", "shop.index", "--target", "jam", "-k", 2).status == 0
    assert cli("query", "shop.index", "-o", "shop.index", "--format", "csv").status == 2


def test_an_index_of_release_0_2_0_still_opens():
    index = PatternIndex.load(STORED / "version-1-of-release-0.2.0.index")
    assert rows(index.query(min_utility=10)) == brute.ranked(B, 10)
