"""Categories in the place of products, and beside them."""

import brute
import polars as pl
import pytest
from brute import rows
from conftest import INPUTS

import gainset
from gainset import InputError, high_utility, read, top_k


def with_categories(count):
    """Random baskets of products p0, p1 …, in a random tree of kinds k0 … and halls h0 …."""
    skus = [f"p{item}" for item in range(5)]
    for rng, numbered_baskets, _ in brute.cases(count, items=len(skus)):
        baskets = [
            {skus[item]: value for item, value in basket.items()}
            for basket in numbered_baskets
            if basket
        ]
        parents = {sku: f"k{rng.randrange(3)}" for sku in skus}
        parents |= {f"k{kind}": f"h{rng.randrange(2)}" for kind in range(3)}
        table = [(sku, *brute.ancestors(sku, parents)) for sku in skus]
        products = pl.DataFrame(table, ["sku", "kind", "hall"], orient="row")
        yield rng, baskets, parents, products


def has_an_ancestor(itemset, parents):
    """Whether one of the items is a category of another."""
    return any(
        ancestor in itemset for item in itemset for ancestor in brute.ancestors(item, parents)
    )


def can_grow(itemset, baskets, parents, exclude):
    """Whether an unrelated item is in all of the itemset's baskets, so that it is not closed."""
    closure = set.intersection(*map(set, brute.holders(baskets, itemset)))
    joiners = closure - set(itemset) - set(exclude)
    return any(not has_an_ancestor([*itemset, joiner], parents) for joiner in joiners)


def test_levels_equal_brute_force():
    for rng, baskets, parents, products in with_categories(150):
        extended = brute.across_levels(baskets, parents)
        options = brute.random_options(rng, extended)
        options["target"] = options.get("target", [])[:1]  # Two might hold one another.
        closed = rng.random() < 0.3
        sign = rng.choice([1, 1, -1])

        signed = [{item: sign * value for item, value in basket.items()} for basket in extended]
        everything = []
        for itemset, utility, support in brute.ranked(signed, **options):
            if has_an_ancestor(itemset, parents):
                continue
            if closed and can_grow(itemset, extended, parents, options.get("exclude", ())):
                continue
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
        gains = gainset.bundles(data, 50, min_length=1)["gain"]
        assert gains.sum() <= read(baskets).positive_total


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
    assert data.baskets()[0] == {
        "Nuts": 2,
        "Bulk (in Nuts)": 2,
        "Sweets": 3,
        "Bulk (in Sweets)": 3,
        "Tea (aisle)": 5,
        "Tea (kind)": 5,
    }
    by_kind = read(LINES, names=PRODUCTS, level="kind")
    assert by_kind.baskets() == [{"Bulk": 5, "Tea": 5}, {"Chai": 0}]
    assert "1 item worth 8" in " ".join(by_kind.summary)
    with pytest.raises(InputError, match="hold one another"):
        top_k(data, target=["Nuts", "Bulk (in Nuts)"])


def test_a_product_with_two_categories_is_named():
    second_kind = PRODUCTS.filter(sku="3").with_columns(kind=pl.lit("Herbs"))
    twice = pl.concat([PRODUCTS, second_kind])
    with pytest.raises(InputError, match="product '3' has the kind 'Tea', and also 'Herbs'"):
        read(LINES, names=twice, level="kind")


def test_the_table_of_products_chooses_lines_and_names_them():
    data = read(LINES, names=PRODUCTS, name=["brand", "aisle"], where="brand=Own")
    assert top_k(data, 1)[0].names == ("Own, Sweets", "Own, Tea")
    assert read(LINES, names=PRODUCTS, where="brand!=Own").total_utility == 10


@pytest.mark.parametrize("option", ["target", "exclude"])
def test_a_label_on_two_levels_is_asked_about(option):
    data = read(INPUTS / "label-on-two-levels.csv", level=["Category", "Product"])
    with pytest.raises(InputError) as refusal:
        top_k(data, **{option: "Tea"})
    assert "Tea (Category)" in str(refusal.value)
    assert "Tea (Product)" in str(refusal.value)
