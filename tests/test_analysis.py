"""Levels, losses and comparisons."""

import random
from fractions import Fraction

import brute
import polars as pl
import pytest
from brute import rows
from conftest import SHARED, needs_shared

import gainset
from gainset import InputError, compare, high_utility, read, top_k
from gainset.mining.differences import DifferenceTest


def with_categories(count):
    """Products p0.., kinds k0.. and halls h0.., in a random tree."""
    for rng, baskets, _ in brute.cases(count, items=5):
        baskets = [{f"p{item}": value for item, value in own.items()} for own in baskets if own]
        parents = {f"p{item}": f"k{rng.randrange(3)}" for item in range(5)}
        parents |= {f"k{kind}": f"h{rng.randrange(2)}" for kind in range(3)}
        table = [(f"p{item}", *brute.ancestors(f"p{item}", parents)) for item in range(5)]
        products = pl.DataFrame(table, ["sku", "kind", "hall"], orient="row")
        yield rng, baskets, parents, products


@pytest.mark.kernels
def test_levels_equal_brute_force():
    for rng, baskets, parents, products in with_categories(150):
        extended = brute.across_levels(baskets, parents)
        options, closed = brute.random_options(rng, extended), rng.random() < 0.3
        options["target"], sign = options.get("target", [])[:1], rng.choice([1, 1, -1])

        def is_allowed(itemset, parents=parents):
            return not any(
                own in itemset for item in itemset for own in brute.ancestors(item, parents)
            )

        signed = [{item: sign * value for item, value in own.items()} for own in extended]
        everything = []
        for itemset, utility, support in brute.ranked(signed, **options):
            common = set.intersection(*map(set, brute.holders(extended, itemset)))
            joiners = common - {*itemset, *options.get("exclude", ())}
            if is_allowed(itemset) and not (
                closed and any(is_allowed([*itemset, own]) for own in joiners)
            ):
                everything.append((itemset, sign * utility, support))
        data = read(baskets, names=products, level=["sku", "hall", "kind"])
        options |= {"closed": closed, "losses": sign < 0}
        assert rows(top_k(data, 5, **options)) == everything[:5]
        assert rows(high_utility(data, 1, **options)) == everything


def test_one_level_equals_the_joined_table():
    for _, baskets, _, products in with_categories(15):
        lines = brute.as_lines(baskets)
        joined = lines.join(products, left_on="item", right_on="sku", maintain_order="left")
        expected = read(joined, item="kind", utility="value").baskets()
        assert read(lines, utility="value", names=products, level="kind").baskets() == expected
        assert read(joined, utility="value", level="kind").baskets() == expected


def test_bundles_across_levels_gain_nothing_twice():
    for _, baskets, _, products in with_categories(40):
        data = read(baskets, names=products, level=["hall", "kind", "sku"])
        assert gainset.bundles(data, 50, min_length=1)["gain"].sum() <= read(baskets).positive_total


PRODUCTS = pl.DataFrame(
    [
        ("1", "Nuts", "Bulk", "Acme"),
        ("2", "Sweets", "Bulk", "Own"),
        ("3", "Tea", "Tea", "Own"),
        ("5", "Tea", "Chai", "Acme"),
    ],
    ["sku", "aisle", "kind", "brand"],
    orient="row",
)
LINES = brute.as_lines([{1: 2, 2: 3, 3: 5, 4: 7}, {4: 1}, {5: 0}])


def test_labels_that_collide_stay_apart():
    data = read(LINES, names=PRODUCTS, level=["aisle", "kind"])
    assert data.baskets()[:1] == [
        {
            "Nuts": 2,
            "Bulk (in Nuts)": 2,
            "Sweets": 3,
            "Bulk (in Sweets)": 3,
            "Tea (aisle)": 5,
            "Tea (kind)": 5,
        }
    ]
    one = read(LINES, names=PRODUCTS, level="kind")
    assert one.baskets() == [{"Bulk": 5, "Tea": 5}, {"Chai": 0}]
    assert "1 item worth 8" in " ".join(one.summary)
    with pytest.raises(InputError, match="hold one another"):
        top_k(data, target=["Nuts", "Bulk (in Nuts)"])


def test_a_product_with_two_categories_is_named():
    twice = pl.concat([PRODUCTS, PRODUCTS[2].with_columns(kind=pl.lit("Herbs"))])
    with pytest.raises(InputError, match="product '3' has the kind 'Tea', and also 'Herbs'"):
        read(LINES, names=twice, level="kind")


def test_the_table_of_products_chooses_lines_and_names_them():
    data = read(LINES, names=PRODUCTS, name=["brand", "aisle"], where="brand=Own")
    assert top_k(data, 1)[0].names == ("Own, Sweets", "Own, Tea")
    assert read(LINES, names=PRODUCTS, where="brand!=Own").total_utility == 10


@pytest.mark.kernels
def test_losses_equal_brute_force():
    for rng, baskets, options in brute.cases(200, values=range(-9, 7)):
        negated = [{item: -value for item, value in own.items()} for own in baskets]
        floor = rng.choice([1, 6])
        result = high_utility(baskets, floor, losses=True, **options)
        assert rows(result) == [(s, -u, n) for s, u, n in brute.ranked(negated, floor, **options)]
        for row in result[:3]:
            whole = sum(sum(own.values()) for own in brute.holders(baskets, row.items))
            assert (row.rest_utility, row.paid_back) == (whole - row.utility, whole >= 0)
        lengths = {"min_length": 1, "max_length": 3, "min_support": 1}
        assert [
            (r.items, -r.gain) for r in gainset.bundles(baskets, 3, losses=True, **lengths)
        ] == [row[:2] for row in brute.bundles(negated, 3, **lengths)]


def test_a_negative_threshold_points_to_losses(cli, shop):
    assert "--losses" in cli("mine", shop, "--min-utility", "-5").err


@pytest.mark.kernels
def test_compare_equals_brute_force(monkeypatch):
    monkeypatch.setattr(DifferenceTest, "_levels", lambda _, lengths: 0.5 + 0.5 * (lengths > 0))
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
