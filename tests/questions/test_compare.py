"""What differs between two groups or periods."""

import math
import random
import subprocess
import sys
from fractions import Fraction

import brute
import pytest
from conftest import SHARED, needs_shared

from gainset import InputError, compare, read
from gainset.mining.differences import DifferenceTest


def test_compare_equals_brute_force(monkeypatch):
    monkeypatch.setattr(DifferenceTest, "fewest_customers", 1)
    monkeypatch.setattr("gainset.mining.differences._LEVEL", math.inf)
    for rng, a, options in brute.cases(120, items=6):
        b = brute.random_baskets(rng, items=6)
        options = {"min_length": 1, "max_length": 9} | options | {"min_support": 1}
        expected = set()
        for more, less in ((a, b), (b, a)):
            signed = [{item: value * len(less) for item, value in own.items()} for own in more]
            signed += [{item: -value * len(more) for item, value in own.items()} for own in less]
            chosen = brute.bundles(
                signed, 99, lambda s, more=more: brute.holders(more, s), **options
            )
            expected |= {row[0] for row in chosen}
        result = compare(a, b, 99, **options)
        assert {row.items for row in result} == expected
        for row in result:
            one, other = (Fraction(brute.utility(own, row.items), len(own)) for own in (a, b))
            assert row.difference == pytest.approx(float(one - other))


def population(seed, count):
    rng = random.Random(seed)
    families = [[rng_item, rng_item + 1] for rng_item in range(0, 40, 2)]
    return [
        {
            item: round(rng.lognormvariate(1, 1), 2)
            for item in [*rng.choice(families), rng.randrange(40)]
        }
        for _ in range(count)
    ]


def test_a_planted_difference_is_found_each_way_and_chance_is_not():
    for seed in range(4):
        assert len(compare(population(seed, 3000), population(seed + 9, 600))) <= 1
    a, b = population(0, 3000) + [{50: 3, 51: 3}] * 200, population(1, 600) + [{60: 3, 61: 3}] * 20
    assert [(row.items, row.difference > 0) for row in compare(a, b)] == [
        ((50, 51), True),
        ((60, 61), False),
    ]


def test_groups_and_periods_on_the_command_line(cli):
    baskets = population(0, 900) + [{50: 3, 51: 3}] * 60
    lands, days = (
        ["FR", "UK", "DE"] * 300 + ["FR"] * 60,
        ["2024-01-05", "2024-06-05"] * 450 + ["2024-06-05"] * 60,
    )
    brute.as_lines(baskets, land=lands, date=days).write_csv("shop.csv")
    for way, above in [
        (["--group", "land=FR"], True),
        (["--group", "land=UK", "--against", "land=FR"], False),
        (["--split", "2024-03-01"], True),
    ]:
        (row,) = cli("compare", "shop.csv", *way, "--format", "json").json["itemsets"]
        assert (row["items"], row["difference"] > 0) == ([50, 51], above)
    assert "--group" in cli("compare", "shop.csv").err


@needs_shared
def test_the_gift_shops_autumn_riser():
    (best,) = compare(SHARED / "data/sales/online_retail.csv.gz", k=1, split="2011-09-01")
    assert all(name.startswith("PAPER CHAIN KIT") for name in best.names)


def regional_lines():
    """In the west, tea and mug sell together; in the east, ice and jug. Half are single units."""
    lines = ["order,item,quantity,price,currency,region"]
    for order in range(240):
        region, items = ("West", ["tea", "mug"]) if order % 2 else ("East", ["ice", "jug"])
        currency = "USD" if order >= 200 else "EUR"
        lines += [f"{order},{item},2,3,{currency},{region}" for item in items]
        lines.append(f"{order},bag,{1 + order % 4 // 2},1,{currency},{region}")
    return "\n".join(lines)


def test_a_group_is_found_in_standard_input():
    command = [sys.executable, "-m", "gainset", "compare", "-", "--group", "region=West"]
    command += ["--where", "currency=EUR"]
    run = subprocess.run(command, input=regional_lines(), capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "region=West, with 100 transactions" in run.stderr


def test_a_group_is_found_among_the_lines_that_were_chosen(file):
    data = read(file(regional_lines()), where=["currency=EUR", "quantity>=2"])
    assert "item=bag, with 100 transactions" in compare(data, group="item=bag").notes[-1]


def test_a_fault_in_a_group_names_that_option(file):
    data = read(file(regional_lines()), where="currency=EUR")
    with pytest.raises(InputError, match=r"^`group`: no line has 'Wset'"):
        compare(data, group="region=Wset")
    with pytest.raises(InputError, match=r"^`against`: .* has no column 'zone'"):
        compare(data, group="region=West", against="zone=East")
    with pytest.raises(InputError, match=r"^`group` chooses by the columns of a table"):
        compare([["tea"], ["mug"]], group="region=West")
