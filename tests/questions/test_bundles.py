"""The short, varied list."""

from functools import partial

import brute
import pytest
from brute import B

import gainset


@pytest.mark.parametrize("pool", [2, 128])
def test_bundles_equals_brute_force(monkeypatch, pool):
    monkeypatch.setattr("gainset.mining.covering._FIRST_POOL", pool)
    monkeypatch.setattr("gainset.mining.covering._SMALLEST_POOL", 1)
    for rng, baskets, options in brute.cases(250):
        options = {"min_length": 1, "max_length": 6, "min_support": 1} | options
        k = rng.choice([1, 3, 30])
        result = gainset.bundles(baskets, k, **options)
        rows = [(row.items, row.gain, row.utility, row.support) for row in result]
        assert rows == brute.bundles(baskets, k, **options)


def test_bundles_tell_their_defaults_and_what_they_cover():
    result = gainset.bundles(B)
    assert [(row.items, row.gain) for row in result] == [(("mug", "tea"), 20), (("jam", "tea"), 14)]
    assert result[-1].covered == pytest.approx(34 / 46)
    assert "2 to 4 items" in result.title
    assert "73.9%" in result.notes[1]


def test_the_support_floor_of_bundles_gives_way():
    by_value = partial(gainset.bundles, min_attraction=0)
    rare_pair = {"x": 900, "y": 900}
    common_pairs = [{"a": 1, "b": 1}] * 300
    assert by_value([*common_pairs, rare_pair])[0].items == ("a", "b")
    single_items = [{"a": 1}] * 300
    assert by_value([*single_items, {"x": 9, "y": 9}])[0].items == ("x", "y")


def test_covering_leaves_the_data_as_it_was():
    data = gainset.read(brute.B)
    values = data.values.tolist()
    assert len(gainset.bundles(data, 3)) > 1
    assert data.values.tolist() == values
