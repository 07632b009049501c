"""Clusters of transactions, by affinity."""

import math
import random
from collections import Counter, defaultdict
from fractions import Fraction
from functools import partial
from itertools import combinations, product

import pytest
from conftest import SHARED, needs_shared

import gainset
from gainset.clustering.settled import settled_clusters


def affinity(first, second):
    return sum(
        min(Fraction(first[item], first.total()), Fraction(second[item], second.total()))
        for item in first
    )


def merge_plainly(gains, min_affinity):
    """Return the profile of each cluster, by the rows in it."""
    profiles = {(row,): gain for row, gain in enumerate(gains) if gain}
    while len(profiles) > 1:
        affinity_by_pair = {
            (first, second): affinity(profiles[first], profiles[second])
            for first, second in combinations(sorted(profiles), 2)
        }
        first, second = max(affinity_by_pair, key=affinity_by_pair.get)
        if affinity_by_pair[first, second] < min_affinity:
            break
        profiles[tuple(sorted(first + second))] = profiles.pop(first) + profiles.pop(second)
    return profiles


def plain_clusters(baskets, min_affinity, min_share):
    """Return each basket's label, and its highest affinity to a kept cluster."""
    gains = [
        Counter({item: value for item, value in basket.items() if value > 0}) for basket in baskets
    ]
    profiles = merge_plainly(gains, Fraction(min_affinity))
    ranked = sorted(profiles, key=lambda rows: (-profiles[rows].total(), rows))
    least_utility = Fraction(min_share) * profiles[ranked[0]].total()
    kept = [rows for rows in ranked if profiles[rows].total() >= least_utility]

    labels = [0] * len(baskets)
    for label, rows in enumerate(kept, start=1):
        for row in rows:
            labels[row] = label
    affinities = [float(max(affinity(gain, profiles[rows]) for rows in kept)) for gain in gains]
    return labels, affinities


@pytest.mark.parametrize("seed", range(3))
def test_clustering_equals_brute_force(seed):
    rng = random.Random(seed)
    for _ in range(25):
        values = rng.choice([[1], [1, 2], [-2, 0, 1, 3, 8, 20]])
        baskets = [
            {item: rng.choice(values) for item in rng.sample(range(9), rng.randint(0, 4))}
            for _ in range(rng.randint(0, 18))
        ]
        baskets.append({1: 1})
        min_affinity = rng.choice(["0.1", "0.3", "0.5", "0.75", "1"])
        min_share = rng.choice(["0", "0.2", "0.5"])

        result = gainset.clusters(baskets, min_affinity=min_affinity, min_cluster_share=min_share)
        labels, affinities = plain_clusters(baskets, min_affinity, min_share)
        assert result.labels.tolist() == labels
        assert result.assignments["affinity"] == pytest.approx(affinities)


def test_a_worked_example():
    # The first two have an affinity of min(.6, .2) + min(.4, .3), and merge into a 8, b 7, c 5.
    baskets = [{"a": 6, "b": 4}, {"a": 2, "b": 3, "c": 5}, {"c": 1, "d": 3}, {"a": -5}]
    assert len(gainset.clusters(baskets, min_affinity=0.51)) == 3
    result = gainset.clusters(baskets, min_affinity=0.5, min_cluster_share=0.25)
    assert [(row.items, row.size, row.utility) for row in result] == [(("a", "b", "c"), 2, 20)]
    assert "1 transaction with no positive value" in str(result)
    # Their affinities to that cluster are .75, .75, .25 and none.
    assert gainset.reshape_static(baskets, result, strength=2).baskets() == [
        {"a": 15, "b": 10},
        {"a": 5, "b": 7.5, "c": 12.5},
        {"c": 1.5, "d": 4.5},
        {"a": -5},
    ]


def test_a_sample_finds_planted_kinds_the_same_way_each_time():
    rng = random.Random(0)
    kinds = [row % 3 for row in range(900)]
    baskets = [[10 * kind + item for item in rng.sample(range(6), 3)] for kind in kinds]
    published = partial(gainset.clusters, min_cluster_share="2%", sample=90)
    result = published(baskets)
    assert not result.facts["exact"]
    assert len(result) == 3
    assert len(set(zip(kinds, result.labels, strict=True))) == 3
    assert (published(baskets).labels == result.labels).all()


def test_at_most_twelve_clusters_are_kept_unless_a_share_is_given():
    unrelated = [{item: 100 - item} for item in range(15)]
    result = gainset.clusters(unrelated)
    assert result.labels.tolist() == [*range(1, 13), 0, 0, 0]
    assert result.facts["min_cluster_share"] == 89 / 100
    assert len(gainset.clusters(unrelated, min_cluster_share="2%")) == 15


def planted(rng, kinds, count, noise=0.2):
    """Baskets that draw most of their items from one kind's ten, and each basket's kind."""
    kind_of_basket = [rng.randrange(kinds) for _ in range(count)]
    baskets = []
    for kind in kind_of_basket:
        shelves = [rng.randrange(kinds) if rng.random() < noise else kind for _ in range(6)]
        baskets.append({10 * shelf + rng.randrange(10): rng.randint(1, 9) for shelf in shelves})
    return baskets, kind_of_basket


@pytest.mark.parametrize(("kinds", "count"), [(2, 60), (3, 600), (7, 3000)])
def test_planted_kinds_are_found_and_named_by_their_own_items(kinds, count):
    baskets, kind_of_basket = planted(random.Random(kinds), kinds, count)
    for basket in baskets:
        basket[999] = 4  # The most valuable item of every cluster, which sets none apart.
    result = gainset.clusters(baskets)
    assert result.title == f"{kinds} clusters, each a steady kind of basket"
    assert min(result["steadiness"]) > 0.8
    commonest = Counter(zip(kind_of_basket, result.labels, strict=True)).most_common(kinds)
    assert sum(basket_count for _, basket_count in commonest) > 0.9 * count
    for (kind, label), _ in commonest:
        assert result[int(label) - 1].items[0] == 999
        assert {item // 10 for item in result[int(label) - 1].distinctive} == {kind}


def test_a_giant_basket_counts_once():
    baskets, _ = planted(random.Random(0), 3, 600)
    with_a_giant = [*baskets, dict.fromkeys([0, 1, 500], 10**7)]
    result = gainset.clusters(with_a_giant)
    assert len(result) == 3
    assert min(result["size"]) > 150


@pytest.mark.parametrize("skew", [0, 1, 2])
@pytest.mark.parametrize(("items", "count"), [(8, 300), (40, 5000), (600, 20_000)])
def test_baskets_drawn_at_random_have_no_kinds(skew, items, count):
    rng = random.Random(skew)
    weights = [(rank + 1) ** -skew for rank in range(items)]
    prices = [rng.randint(1, 20) for _ in range(items)]
    baskets = [
        {item: prices[item] for item in rng.choices(range(items), weights, k=rng.randint(1, 12))}
        for _ in range(count)
    ]
    result = gainset.clusters(baskets)
    assert result.title.startswith("No kinds of basket")
    assert result.facts["has_kinds"] is False
    assert result["size"].tolist() == [count]


def test_the_seed_changes_no_cluster():
    baskets, _ = planted(random.Random(0), 5, 400, noise=0.45)
    results = [gainset.clusters(baskets, seed=seed) for seed in (0, 1)]
    assert results[0].labels.tolist() == results[1].labels.tolist()
    assert results[0]["steadiness"].tolist() != results[1]["steadiness"].tolist()


def cohesion(baskets, clusters):
    """The total length of the clusters' sums, where each basket is a vector of length 1."""
    sums = defaultdict(Counter)
    for basket, cluster in zip(baskets, clusters, strict=True):
        for item, value in basket.items():
            sums[cluster][item] += math.sqrt(value / sum(basket.values()))
    return sum(math.hypot(*vector.values()) for vector in sums.values())


def test_no_single_move_adds_to_the_cohesion_of_settled_clusters():
    for seed in range(6):
        rng = random.Random(seed)
        baskets = [
            {item: rng.randint(1, 30) for item in [0, *rng.sample(range(1, 25), rng.randint(1, 5))]}
            for _ in range(30)
        ]
        clusterings = [each.tolist() for each in settled_clusters(gainset.read(baskets))]
        assert [len(set(each)) for each in clusterings[-4:]] == [4, 3, 2, 1]
        for clusters in clusterings[-5:]:
            settled = cohesion(baskets, clusters)
            for basket, other in product(range(len(baskets)), set(clusters)):
                moved = [*clusters[:basket], other, *clusters[basket + 1 :]]
                assert cohesion(baskets, moved) < settled + 1e-3


@needs_shared
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("online_retail.csv.gz", {}),
        (
            "grocery_lines.parquet",
            {"names": SHARED / "data/sales/grocery_products.parquet", "level": "product_category"},
        ),
    ],
)
def test_real_shops_have_steady_kinds(name, options):
    result = gainset.clusters(gainset.read(SHARED / "data/sales" / name, **options), seed=1)
    assert len(result) >= 4
    assert result["steadiness"].mean() >= 0.8
    assert result["steadiness"].min() >= 0.6
