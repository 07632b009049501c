"""Bought together beyond chance, by many customers, and in later months too."""

import random
from datetime import date, timedelta
from functools import partial

import brute
import numpy as np
import pytest
from brute import B, rows
from brute_chance import Shop
from conftest import SHARED, needs_shared

import gainset
from gainset import InputError, bundles, high_utility, top_k


@pytest.fixture
def short_periods(monkeypatch):
    monkeypatch.setattr("gainset.mining.measures.calendar._FEWEST_ORDERS_IN_A_PERIOD", 30)


def shops(count):
    """Some customers come often, and item 0 sells mostly late."""
    for seed in range(count):
        rng = random.Random(seed)
        baskets = brute.clumped_baskets(rng)
        customers = [None] * rng.choice([0, 9]) + [0] * rng.choice([1, 9]) + list(range(40))
        buyers = [rng.choice(customers) for _ in baskets]
        buyers = [None if buyer is None else f"c{buyer}" for buyer in buyers]
        days = [rng.choice([None, *range(12 if 0 in basket else 0, 30)]) for basket in baskets]
        dates = [None if day is None else date(2024, 1, 1 + day) for day in days]
        lines = brute.as_lines(baskets, customer=buyers, date=dates)
        data = gainset.read(lines, utility="value", customer="customer", time="date")
        yield rng, Shop(baskets, buyers, days, 30), data, brute.random_options(rng, baskets)


def test_the_constraints_equal_brute_force(short_periods):
    found = 0
    for rng, shop, data, options in shops(40):
        floor = rng.choice([0, 1, 1.5, 3])
        customers = rng.choice([0, 0, 2, 5])
        options["closed"] = rng.random() < 0.3
        everything = [
            row
            for row in brute.ranked(shop.baskets, **options)
            if len(brute.by_customer(shop.baskets, shop.buyers, row[0])) >= customers
            and (not floor or shop.is_real(row[0], floor, options.get("target", ())))
        ]
        options |= {"min_attraction": floor, "min_customers": customers}
        assert rows(top_k(data, 4, **options)) == everything[:4], options
        assert rows(high_utility(data, 1, **options)) == everything
        found += bool(floor) and any(len(items) > 2 for items, *_ in everything)
    assert found > 5


def test_strict_partners_equal_brute_force(short_periods):
    for _, shop, data, _ in shops(8):
        result = gainset.partners(data, 20, min_attraction=1.2, min_support=1)
        expected = {
            (item, partner): float(attraction)
            for pair, (attraction, _) in shop.pairs.items()
            for item, partner in (pair, pair[::-1])
            if item in shop.testable and shop.is_real(pair, 1.2, [item])
        }
        assert {(row.item, row.partner): row.attraction for row in result} == pytest.approx(
            expected
        )


@pytest.mark.parametrize("customers", [3, 30])
def test_repeat_orders_count_alike_from_a_rare_item_and_a_common_one(customers):
    """One's rows are searched for among the other's, or else marked."""
    baskets = [["tea", "pot"]] * 30 + [["tea", "bun"]] * 600 + [["jam", "rye"]] * 3000
    buyers = [f"c{order % customers}" if order < 30 else f"d{order}" for order in range(3630)]
    lines = brute.as_lines([dict.fromkeys(basket, 1) for basket in baskets], customer=buyers)
    data = gainset.read(lines, utility="value", customer="customer")
    pairs = {(row.item, row.partner) for row in gainset.partners(data, min_attraction=1.5)}
    # Each of the three has bought the pair ten times, which is too little evidence.
    assert (("pot", "tea") in pairs) == (("tea", "pot") in pairs) == (customers == 30)


def is_offered(shop, target, itemset):
    return shop.is_real(itemset, 1.5, target) and brute.is_broad(shop.baskets, shop.buyers, itemset)


def test_bundles_equal_brute_force(short_periods):
    found = 0
    for _, shop, data, options in shops(16):
        options = {"min_length": 2, "max_length": 4, "min_support": 1} | options
        options["min_length"] = min(options["min_length"], options["max_length"])

        allowed = partial(is_offered, shop, options.get("target", ()))
        result = bundles(data, 3, min_attraction=1.5, **options)
        expected = brute.bundles(shop.baskets, 3, allowed, **options)
        assert [(row.items, row.gain, row.utility, row.support) for row in result] == expected
        for row in result:
            made = brute.by_customer(shop.baskets, shop.buyers, row.items)
            assert row.customers == len(made)
            assert row.top_customer_share == max(0, *made.values(), 0) / row.utility
            if None in shop.buyers:
                anonymous = 1 - sum(made.values()) / row.utility
                assert row.anonymous_share == pytest.approx(min(max(anonymous, 0), 1))
        found += len(result)
    assert found > 20


def noise(count=3000):
    rng = random.Random(0)
    return [rng.sample(range(60), rng.choice([2, 3])) for _ in range(count)]


def test_a_planted_pair_is_found_and_an_item_in_every_basket_attracts_nothing():
    baskets = [["bag", *basket] for basket in noise() + [[7, 8]] * 40]
    result = bundles(baskets)
    assert result["items"].tolist() == [("7", "8")]
    assert "beyond chance" in result.title
    assert "bag" in bundles(baskets, min_attraction=0)[0].items
    assert {row.items for row in gainset.rules(baskets)} == {("7", "8")}


def test_chance_alone_gives_nothing_and_says_how_to_list_by_value():
    for ask in (bundles, gainset.rules):
        result = ask(noise())
        assert len(result) == 0
        assert "min_attraction=0" in result.notes[0]


def test_the_floors_give_way_only_in_a_small_file():
    assert "too few to tell" in bundles(noise(249)).notes[0]
    assert len(bundles(noise(249))) == 20
    assert len(bundles(noise(250))) == len(bundles(B, min_attraction=1.5)) == 0


def test_what_one_customer_buys_is_no_bundle():
    baskets = [dict.fromkeys(basket, 1) for basket in noise() + [[70, 71]] * 30 + [[80, 81]] * 20]
    buyers = [*range(3000), *[1] * 30, *[None] * 20]
    data = gainset.read(brute.as_lines(baskets, customer=buyers))
    assert bundles(data)["items"].tolist() == [(80, 81)]
    with pytest.raises(InputError, match="`customer`"):
        top_k(B, min_customers=2)


def test_postage_is_in_no_bundle_unless_it_is_asked_for():
    baskets = noise() + [["Postage", "vase"]] * 40
    assert (len(bundles(baskets)), len(bundles(baskets, target="Postage"))) == (0, 1)
    assert "Postage (40)" in bundles(baskets).notes[0]


def test_a_holdout_shows_what_held(cli):
    baskets = noise() + [[70, 71]] * 40 + [[80, 81]] * 30
    days = [*(at % 360 for at in range(3000)), *range(0, 360, 9), *range(30)]
    dates = [date(2024, 1, 1) + timedelta(day) for day in days]
    brute.as_lines([dict.fromkeys(basket, 1) for basket in baskets], date=dates).write_csv(
        "shop.csv"
    )
    outcome = cli(
        "bundles", "shop.csv", "--holdout", "3m", "--keep-discontinued", "--format", "json"
    )
    assert [
        (row["items"], row["support"], row["later_support"], row["held"])
        for row in outcome.json["itemsets"]
    ] == [([70, 71], 30, 10, True), ([80, 81], 30, 0, False)]
    assert "1 of 2 held" in outcome.err
    assert (
        "no test" in cli("bundles", "shop.csv", "--until", "2024-06", "--score-on", "shop.csv").err
    )


@needs_shared
@pytest.mark.parametrize("name", ["groceries.csv", "bakery.csv"])
def test_shuffled_real_baskets_give_at_most_one_bundle(name):
    data = gainset.read(SHARED / "data/baskets" / name)
    shuffled = data.items.holding(np.random.default_rng(0).permutation(data.items.flat))
    assert len(bundles(shuffled.tolist())) <= 1 < len(bundles(data))


def dated(baskets, dates):
    return brute.as_lines([dict.fromkeys(basket, 1) for basket in baskets], date=dates)


def test_a_bundle_that_slows_to_a_trickle_did_not_hold():
    days = [*(order % 366 for order in range(3000)), *range(274), *range(274, 366, 8)]
    baskets = noise() + [[70, 71]] * (len(days) - 3000)
    dates = [date(2024, 1, 1) + timedelta(day) for day in days]
    (row,) = bundles(dated(baskets, dates), 1, holdout="3m")
    later = sum(day >= 274 for day in days)
    assert (row.support, row["later_support"], row.held) == (274, 12, False)
    assert row.later_pace == pytest.approx((12 / later) / (274 / (len(days) - later)))
    assert row["later_attraction"] > 10


@pytest.mark.parametrize(
    ("step", "last", "length", "period"),
    [
        (1, date(2024, 12, 31), "3m", "2024-10-01 to 2024-12-31"),
        (1, date(2024, 5, 30), "3m", "2024-03-01 to 2024-05-30"),
        (7, date(2024, 12, 23), "3m", "2024-09-30 to 2024-12-29"),
        (7, date(2024, 12, 23), "10d", "2024-12-20 to 2024-12-29"),
        (1, date(2024, 12, 31), "1y", "2024-01-01 to 2024-12-31"),
    ],
)
def test_a_holdout_goes_by_the_calendar(step, last, length, period):
    dates = [last - timedelta(days) for days in range(0, 500, step)]
    result = top_k(dated([["tea"]] * len(dates), dates), holdout=length)
    assert f"from {period}." in " ".join(result.summary)


def test_the_highest_floor_that_gives_rows_is_named():
    rng = random.Random(0)
    baskets = [rng.sample(range(8), 2) for _ in range(14000)] + [[0, 1]] * 230
    (note,) = bundles(baskets).notes
    floor = float(note.rpartition("=")[2])
    assert 1.2 < floor < 1.5
    assert bundles(baskets, min_attraction=floor)["items"].tolist() == [(0, 1)]
    assert len(bundles(baskets, min_attraction=round(floor + 0.01, 2))) == 0


def test_two_targets_show_their_attraction_and_are_not_said_to_beat_chance():
    baskets = noise(6000)
    result = bundles(baskets, target=[0, 1])
    (row,) = result
    attraction = gainset.explain(baskets, [0, 1])[0].attraction
    assert row.attraction == attraction < 1.5
    assert "bought together" not in result.title
    assert f"not tested against chance. Their attraction is {attraction:.2f}." in result.notes[0]


def test_shares_stay_within_the_whole_and_nobodys_orders_are_told():
    baskets = [{"tea": 10}, {"tea": -6}, {"tea": 1}, {"mug": 1}, {"mug": 9}]
    lines = brute.as_lines(baskets, customer=["Ann", "Bob", None, "Ann", None])
    tea, mug = gainset.explain(lines, "tea")[0], gainset.explain(lines, "mug")[0]
    assert (tea.top_customer_share, tea.anonymous_share) == (1, 0.2)
    assert (mug.top_customer_share, mug.anonymous_share) == (0.1, 0.9)
    notes = gainset.info(lines).notes
    assert "Known customers: 2. Anonymous: 2 transactions, with 66.7% of the value." in notes
    assert "anonymous_share" not in dict(gainset.explain(lines.drop_nulls(), "tea")[0])


@needs_shared
def test_a_small_shop_keeps_its_bundles_and_what_sets_it_apart():
    retail = gainset.read(SHARED / "data/sales/online_retail.csv.gz")
    assert len(bundles(gainset.read(retail, where="Country=France"))) >= 5
    assert len(gainset.compare(retail, group="Country=France")) >= 1
    assert len(gainset.compare(retail, group="Country=Netherlands")) == 0
