"""Bundles across kinds, offers and their audiences, against plain counting."""

import math
import random
from datetime import date, timedelta

import brute
import polars as pl
import pytest

import gainset
from gainset import InputError

TERMS = {"off": "10%", "margin": 0.4}


def random_shop(rng, lowest_value=-3):
    """Returns its lines, its baskets, each item's kind, and each basket's customer."""
    kinds = {item: rng.choice(["x", "y", "z", None]) for item in range(8)} | {0: "x"}
    baskets = [
        {item: rng.randint(lowest_value, 9) for item in rng.sample(range(8), rng.randint(1, 6))}
        for _ in range(40)
    ]
    customers = [rng.choice([None, *range(1, 26)]) for _ in baskets]
    lines = [
        (order, item, value, kinds[item], customers[order])
        for order, basket in enumerate(baskets)
        for item, value in basket.items()
    ]
    frame = pl.DataFrame(lines, ["order", "item", "value", "kind", "customer"], orient="row")
    data = gainset.read(
        frame, transaction="order", item="item", utility="value", customer="customer"
    )
    return data, baskets, kinds, customers


def is_across(kinds):
    def test(itemset):
        own_kinds = [kinds[item] for item in itemset if kinds[item]]
        return len(own_kinds) == len(set(own_kinds))

    return test


@pytest.mark.parametrize("seed", range(4))
def test_across_equals_brute_force(seed, short_turns):
    rng = random.Random(seed)
    data, baskets, kinds, _ = random_shop(rng)
    allowed = is_across(kinds)
    for options in ({}, {"target": [0]}, {"closed": True}, {"min_length": 2, "min_support": 3}):
        everything = brute.ranked(baskets, **options)
        expected = [row for row in everything if allowed(row[0])]
        assert len(expected) < len(everything)
        found = gainset.high_utility(data, 1, across="kind", **options)
        assert [(row.items, row.utility, row.support) for row in found] == expected
        assert list(gainset.top_k(data, 5, across="kind", **options)) == list(found[:5])

    sizes = {"min_length": 2, "max_length": 4, "min_support": 2}
    found = gainset.bundles(data, 6, across="kind", **sizes)
    expected = brute.bundles(baskets, 6, allowed, **sizes)
    assert [(row.items, row.gain, row.utility, row.support) for row in found] == expected

    common = {row.items for row in gainset.frequent(data, 2)}
    assert {row.items for row in gainset.frequent(data, 2, across="kind")} == set(
        filter(allowed, common)
    )
    all_pairs = [(row.item, row.partner) for row in gainset.partners(data, 8)]
    pairs = [(row.item, row.partner) for row in gainset.partners(data, 8, across="kind")]
    assert pairs == list(filter(allowed, all_pairs))


def test_across_takes_a_table_of_names_a_level_and_a_holdout(lines):
    plain = gainset.bundles(lines, 5, across="Kind", holdout="3m")
    assert plain["held"].all()
    products = pl.read_csv(lines).select("SKU", "Product", Sort="Kind").unique()
    named = gainset.bundles(gainset.read(lines, names=products), 5, across="Sort", holdout="3m")
    assert named["items"].tolist() == plain["items"].tolist()

    # Picnic and Knives are all equipment, and Tea is mixed.
    by_category = gainset.read(lines, level="Category")
    pairs = gainset.frequent(by_category, 1, across="Kind", min_length=2, max_length=2)
    assert ("Knives", "Picnic") not in pairs["items"].tolist()
    assert ("Knives", "Tea") in pairs["items"].tolist()
    assert "With no one Kind, and so free to meet any: 5 items." in pairs.notes


def test_across_is_refused_where_it_cannot_hold(lines):
    with pytest.raises(InputError, match="have one Kind"):
        gainset.top_k(lines, target=["Cake tin", "Mixing bowl"], across="Kind")
    with pytest.raises(InputError, match=r"`across`.*Kind"):
        gainset.top_k(lines, across="Kinds of")
    with pytest.raises(InputError, match="`across` chooses by the columns"):
        gainset.top_k(brute.B, across="Kind")


@pytest.mark.parametrize("seed", range(6))
def test_offers_and_audiences_equal_plain_counting(seed):
    data, baskets, _, customers = random_shop(random.Random(seed), lowest_value=1)
    offers = gainset.offers(data, 5, **TERMS)
    assert len(offers) == 5
    for number, (offer, bundle) in enumerate(zip(offers, gainset.bundles(data, 5), strict=True), 1):
        assert {*offer.items, offer.add_on} == set(bundle.items)
        with_it = brute.holders(baskets, bundle.items)
        to_gain = {}
        for item in bundle.items:
            without = len(brute.holders(baskets, set(bundle.items) - {item})) - len(with_it)
            value = sum(basket[item] for basket in with_it)
            to_gain[item] = 0.3 * without * value / len(with_it) - 0.1 * value
            if item == offer.add_on:
                assert (offer.support, offer.without) == (len(with_it), without)
                assert offer.attach_rate == len(with_it) / (len(with_it) + without)
                assert offer.given_away == pytest.approx(0.1 * value)
                assert offer.break_even == pytest.approx(len(with_it) * 0.1 / (0.3 * without))
        assert to_gain[offer.add_on] == pytest.approx(max(to_gain.values()))

        bought = list(zip(customers, baskets, strict=True))
        have_it = {customer for customer, basket in bought if offer.add_on in basket}
        expected = {customer for customer, basket in bought if set(offer.items) <= basket.keys()}
        audience = offers.audience[offers.audience["offer"] == number]
        assert sorted(audience["customer"]) == sorted(expected - have_it - {None})
        assert audience["orders"].tolist() == sorted(audience["orders"], reverse=True)


def test_the_audience_leads_with_recent_buyers_and_skips_returns():
    start = date(2024, 1, 1)
    orders = [("both", 0, {"pot": 9, "tea": 50})] * 3
    orders += [("old", 0, {"pot": 9})] * 2 + [("new", 300, {"pot": 9}), ("back", 300, {"pot": -9})]
    lines = [
        (order, item, value, customer, start + timedelta(days=day))
        for order, (customer, day, basket) in enumerate(orders)
        for item, value in basket.items()
    ]
    frame = pl.DataFrame(lines, ["order", "item", "value", "customer", "date"], orient="row")
    assert gainset.offers(frame, 1, **TERMS).audience["customer"].tolist() == ["new", "old"]


def test_the_control_group_is_a_seeded_tenth_and_the_same_in_every_offer(lines):
    audience = gainset.offers(lines, 6, **TERMS).audience.to_polars()
    by_customer = audience.group_by("customer").agg(pl.col("control").mean())
    assert set(by_customer["control"]) == {0, 1}
    assert by_customer["control"].sum() == round(len(by_customer) / 10)

    backwards = pl.read_csv(lines).reverse()
    assert gainset.offers(backwards, 6, **TERMS).audience.to_polars().equals(audience)
    other = gainset.offers(lines, 6, **TERMS, seed=1).audience
    assert other["control"].tolist() != audience["control"].to_list()


def test_a_discount_that_takes_the_margin_never_breaks_even():
    offers = gainset.offers(brute.B, off=0.4, margin="40%")
    assert all(math.isnan(offer.break_even) for offer in offers)
    assert "No offer can break even" in " ".join(offers.notes)
    with pytest.raises(InputError, match="needs customers"):
        _ = offers.audience


@pytest.mark.parametrize("off", [10, 1, "-5%", "110%", "much"])
def test_a_discount_must_be_a_clear_share(off):
    with pytest.raises(InputError, match=r"as 0\.1 or 10%"):
        gainset.offers(brute.B, off=off, margin=0.4)


def test_the_command_needs_the_margin_and_keeps_customers_out_of_the_result(cli, lines):
    assert "--margin" in cli("offers", lines, "--off", "10%").err
    terms = ("offers", lines, "--off", "10%", "--margin", "40%")
    outcome = cli(*terms, "--audience", "who.csv", "--format", "json")
    customer = pl.read_csv("who.csv")["customer"][0]
    assert f'"{customer}"' not in outcome.out
    assert cli(*terms, "-o", "offers.html").status == cli(*terms, "-o", "offers.svg").status == 0
    assert cli(*terms, "--min-attraction", 99, "--audience", "none.csv").status == 0


def test_explain_lists_each_orders_customer():
    data, baskets, _, customers = random_shop(random.Random(0))
    orders = gainset.explain(data, [0]).details["transactions"]
    expected = {order: customers[order] for order, basket in enumerate(baskets) if 0 in basket}
    assert {row.transaction: row.customer for row in orders} == expected


def test_a_credit_note_is_no_order_without_the_add_on():
    sales = [{"pot": 30, "tea": 5}] * 3 + [{"pot": 30}] * 9
    with_returns = gainset.offers(sales + [{"pot": -30}] * 4, **TERMS)
    assert list(with_returns) == list(gainset.offers(sales, **TERMS))
    assert "4 transactions with no sale" in with_returns.notes[0]
    assert "no money" in gainset.offers([["pot", "tea"], ["pot"]], **TERMS).warnings[0]
