"""`top_k` and `high_utility`, beside brute force and on small cases that are known."""

import itertools
import random
from collections import defaultdict

import brute
import numpy as np
import pytest
from brute import B, parse, rows

import gainset
from gainset import InputError, high_utility, top_k
from gainset.engine.rows.postings import Part
from gainset.engine.search.walk import Goal, walk
from gainset.execution.threads import Local
from gainset.mining.datasets import Dataset
from gainset.model.progress import WORK_CLOCK
from gainset.model.ragged import Rows

PAPER = gainset.read(
    parse(
        "b:4 d:3 e:1 | a:1 b:3 e:2 | c:3 d:1 | a:3 b:1 c:4 f:2 g:1 | a:1 b:2 | b:1 c:3 d:4 f:2 "
        "| a:4 e:1 g:2"
    ),
    profits={"a": 1, "b": 3, "c": 2, "d": 4, "e": 2, "f": 1, "g": 2},
)


def utilities(result):
    """Each itemset, spelt as "a b", with its utility."""
    return {" ".join(map(str, row.items)): row.utility for row in result}


def test_the_papers_example():
    assert list(utilities(top_k(PAPER, 3, target=["b", "d"])).items()) == [
        ("b d", 43),
        ("b c d f", 27),
        ("b d e", 26),
    ]
    assert utilities(high_utility(PAPER, 25)) == {
        "b d": 43,
        "b": 33,
        "d": 32,
        "c d": 32,
        "b e": 27,
        "b c d f": 27,
        "b d e": 26,
        "b c d": 25,
    }


def check_against_brute_force(count, threads):
    for rng, baskets, options in brute.cases(count):
        options["closed"] = rng.random() < 0.3
        min_utility = rng.choice([1, 1, 5, 20])
        k = rng.choice([1, 2, 5, 20, 500])
        everything = brute.ranked(baskets, min_utility, **options)
        data = gainset.read(baskets)
        best = top_k(data, k, min_utility=min_utility, threads=threads, **options)
        assert rows(best) == everything[:k], (baskets, options, k)
        ranked_utilities = [utility for _, utility, _ in everything]
        next_ties = len(everything) > k and ranked_utilities[k] == ranked_utilities[k - 1]
        assert best.tie_cut == next_ties
        assert best.complete
        assert rows(high_utility(data, min_utility, threads=threads, **options)) == everything


def test_equals_brute_force():
    check_against_brute_force(1200, threads=1)


def test_equals_brute_force_when_work_is_split(short_turns):
    check_against_brute_force(250, threads=3)


def test_equals_brute_force_when_a_smaller_k_suggests_the_threshold(monkeypatch):
    monkeypatch.setattr("gainset.execution.plan.PILOT_FROM_K", 16)
    check_against_brute_force(300, threads=1)


@pytest.mark.parametrize("too_high", [1, 3])
def test_a_threshold_from_a_sample_changes_nothing(monkeypatch, too_high):
    rng = np.random.default_rng(0)
    data = gainset.read(rng.integers(-1, 5, (25_000, 9)))
    true_guess = Local.likely_threshold
    guesses = []

    def inflated_guess(store, plan, k, budget):
        guesses.append(true_guess(store, plan, k, budget))
        return too_high * guesses[-1]

    monkeypatch.setattr(Local, "likely_threshold", inflated_guess)
    best = top_k(data, 50, threads=1)
    assert rows(best) == rows(high_utility(data, 1))[:50]
    assert 0.7 < guesses[0] / best[-1].utility < 1


def test_a_guess_depends_on_the_work_allowed_and_not_on_the_clock(monkeypatch):
    data = gainset.read(np.random.default_rng(0).integers(-1, 5, (25_000, 12)))
    true_guess = Local.likely_threshold
    guesses = []

    def noted_guess(*arguments):
        guesses.append(true_guess(*arguments))
        return guesses[-1]

    monkeypatch.setattr(Local, "likely_threshold", noted_guess)
    top_k(data, 50, threads=1)
    hours = itertools.count(step=3600)
    monkeypatch.setattr(WORK_CLOCK, "seconds", lambda: next(hours))
    top_k(data, 50, threads=1)
    monkeypatch.setattr("gainset.execution.threads._SAMPLE_WORK_FOR_AN_ENTRY", 0)
    top_k(data, 50, threads=1)
    usual, on_a_slow_machine, with_little_work = guesses
    assert usual == on_a_slow_machine > with_little_work


def sparse_baskets(rng, item_count):
    """Short baskets, in which the low items are the common ones."""

    def basket():
        length = rng.randint(1, 6)
        return {int(item_count * rng.random() ** 2): rng.randint(-2, 9) for _ in range(length)}

    return [basket() for _ in range(max(item_count, 400))]


def baskets_with_a_dense_core(rng, item_count):
    """Each has 8 of 9 common items, and a rare one. So the last columns of a wide node merge."""
    common_items = range(9)
    rare_items = range(9, item_count)
    baskets = []
    for rare_item in rng.choices(rare_items, k=100):
        items = [*rng.sample(common_items, 8), rare_item]
        baskets.append({item: rng.randint(-2, 9) for item in items})
    return baskets


def ranked_by_basket(baskets, closed):
    """The rows of `brute.ranked`, from each basket's subsets. All the items have too many."""
    holders_of = defaultdict(list)
    for basket in baskets:
        for itemset, _ in brute.candidates([basket]):
            holders_of[itemset].append(basket)
    ranked = []
    for itemset, holders in holders_of.items():
        utility = brute.utility(holders, itemset)
        if utility > 0 and (not closed or brute.is_closed(holders, itemset)):
            ranked.append((itemset, utility, len(holders)))

    def place(row):
        itemset, utility, _ = row
        return -utility, len(itemset), itemset

    return sorted(ranked, key=place)


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize(
    ("seed", "make_baskets", "item_count"),
    [
        (0, sparse_baskets, 70),
        (1, sparse_baskets, 100),
        (2, sparse_baskets, 300),
        (3, sparse_baskets, 9000),
        (4, baskets_with_a_dense_core, 150),
    ],
)
def test_equals_brute_force_on_wide_data(closed, seed, make_baskets, item_count):
    """Over 64 and over 4,096 items, where rows no longer fit one bit mask."""
    baskets = make_baskets(random.Random(seed), item_count)
    everything = ranked_by_basket(baskets, closed)
    up_to_pairs = [row for row in everything if len(row[0]) <= 2]
    assert rows(high_utility(baskets, 1, closed=closed)) == everything
    assert rows(top_k(baskets, 150, closed=closed)) == everything[:150]
    assert rows(top_k(baskets, 150, closed=closed, max_length=2)) == up_to_pairs[:150]


def test_equals_brute_force_where_many_rows_end_alike():
    for seed in range(60):
        rng = random.Random(seed)
        values = rng.choice([range(1, 9), range(-6, 9)])
        shares = [rng.random() for _ in range(8)]
        in_every_basket = {8: 1}
        baskets = [
            {item: rng.choice(values) for item, share in enumerate(shares) if rng.random() < share}
            | in_every_basket
            for _ in range(80)
        ]
        options = brute.random_options(rng, baskets) | {"closed": seed % 2 == 0}
        everything = brute.ranked(baskets, **options)
        for k in (3, 500):
            assert rows(top_k(baskets, k, **options)) == everything[:k]


def test_weights_and_bases_equal_repeated_rows_and_an_item_in_each():
    for rng, baskets, options in brute.cases(200):
        data = gainset.read(baskets)
        k = rng.choice([1, 4, 50])
        weights = [rng.choice([1, 2, 5]) for _ in baskets]
        bases = [rng.choice([-3, 0, 7]) for _ in baskets]
        weighted = Rows(data.items, data.values, weights=np.array(weights), bases=np.array(bases))
        dataset = Dataset.of(data, Local(Part(weighted, len(data.catalog))))
        everything = brute.weighted(baskets, weights, bases, **options)
        assert rows(top_k(dataset, k, **options)) == everything[:k]


def test_ties_are_settled_alike_when_there_are_thousands():
    rng = random.Random(1)
    baskets = [dict.fromkeys(rng.sample(range(15), 13), 1) for _ in range(2)]
    everything = brute.ranked(baskets, min_length=7, max_length=7)
    for k in (1, 30, 400):
        assert rows(top_k(baskets, k, min_length=7, max_length=7)) == everything[:k]


def test_row_order_and_threads_change_nothing():
    rng = random.Random(2)
    baskets = [{item: rng.randint(1, 3) for item in rng.sample(range(40), 20)} for _ in range(1500)]
    first = rows(top_k(baskets, 3000, threads=1))
    rng.shuffle(baskets)
    assert rows(top_k(baskets, 3000, threads=4)) == first


def test_a_guess_leaves_a_closed_search_its_time(steady_clock):
    rng = np.random.default_rng(0)
    shape = (8000, 54)
    is_bought = rng.random(shape) < 0.55
    data = gainset.read(is_bought * rng.integers(1, 10, shape))
    assert len(top_k(data, 20, min_length=6, closed=True, time_limit=1)) == 20


def test_k_beyond_what_exists():
    assert list(utilities(top_k(B, 100)).items()) == [
        ("mug", 24),
        ("mug tea", 20),
        ("jam tea", 18),
        ("tea", 16),
        ("jam mug tea", 13),
        ("jam mug", 9),
        ("jam", 6),
    ]


def test_an_empty_result_keeps_its_columns_and_names_the_best():
    result = high_utility(B, 25)
    assert result.to_polars().columns == ["items", "utility", "support"]
    assert len(result) == 0
    assert "the best is 24" in result.notes[0]


def test_target():
    assert rows(top_k(B, 2, target="jam", min_length=2)) == [
        (("jam", "tea"), 18, 2),
        (("jam", "mug", "tea"), 13, 1),
    ]
    with pytest.raises(InputError, match="Did you mean 'jam'"):
        top_k(B, 2, target=["jamm"])


def test_one_long_basket():
    basket = [{item: item for item in range(1, 61)}]
    assert [row.utility for row in top_k(basket, 3)] == [1830, 1829, 1828]
    assert [len(row.items) for row in high_utility(basket, 1, closed=True)] == [60]
    cut = high_utility(basket, 1, max_results=1000)
    assert (len(cut), cut.complete) == (1000, False)
    assert "limit of 1,000" in cut.notes[0]


def test_a_result_of_exactly_the_limit_is_complete():
    assert high_utility(B, 1, max_results=7).complete
    assert not high_utility(B, 1, max_results=6).complete


def test_ties():
    result = top_k(parse("b:5 | a:5 | c:5"), 2)
    assert (utilities(result), result.tie_cut) == ({"a": 5, "b": 5}, True)


def test_astronomically_many_ties():
    zeros = [{"a": 5} | {f"z{n:03}": 0 for n in range(200)}]
    assert list(utilities(top_k(zeros, 10))) == ["a", *(f"a z{n:03}" for n in range(9))]
    assert list(utilities(top_k([range(1000)], 2, max_length=5))) == ["0 1 2 3 4", "0 1 2 3 5"]


@pytest.mark.parametrize(
    ("baskets", "options", "answer"),
    [
        ("a:10 b:-8 | a:10 b:-8 c:5", {"min_utility": 15}, {"a": 20, "a c": 15}),
        ("a:1500000000 b:5 | a:1500000000 b:5", {}, {"a b": 3000000010, "a": 3000000000, "b": 10}),
        (
            "a:1 b:1 |" * 7 + "|".join(["c:1"] * 93),
            {"min_support": 0.07},
            {"c": 93, "a b": 14, "a": 7, "b": 7},
        ),
        ("a:2 b:3 c:4 | a:2 b:3 c:4 | a:5", {"closed": True}, {"a b c": 18, "a": 9}),
        ("a:30 | b:20 | c:50 d:-40", {"min_utility": "30%"}, {"c": 50, "a": 30}),
    ],
)
def test_small_cases(baskets, options, answer):
    assert utilities(top_k(parse(baskets), 10, **options)) == answer


def test_many_items():
    baskets = [{"bag": 1, f"item{n}": 2} for n in range(200_000)]
    assert rows(top_k(baskets, 1)) == [(("bag",), 200_000, 200_000)]


def test_a_time_limit_gives_right_values_marked_incomplete(steady_clock):
    rng = np.random.default_rng(0)
    baskets = [
        {int(item): int(rng.integers(1, 10)) for item in rng.permutation(100)[:60]}
        for _ in range(2000)
    ]
    shares = []
    with gainset.watching(lambda task, done, found: shares.append(done)):
        result = top_k(baskets, 5, min_length=12, time_limit=0.3)
    assert not result.complete
    assert shares and all(0 <= share < 1 for share in shares)
    assert len(result) == 5
    assert all(row.utility == brute.utility(baskets, row.items) for row in result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "`k` must be a whole number of at least 1"),
        ({"min_support": 1.0}, "Write 1 or 100%"),
        ({"min_support": "2.5"}, "count"),
        ({"min_utility": "lots"}, "must be a number"),
        ({"min_length": 3, "max_length": 2}, "less than min_length=3"),
        ({"target": ["tea", "mug"], "max_length": 1}, "less than the number of targets"),
        ({"target": "tea", "exclude": "tea"}, "both a target and excluded"),
        ({"threads": 0}, "`threads`"),
        ({"time_limit": -1}, "`time_limit`"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        top_k(B, **options)


def test_the_walk_is_compiled_once_for_an_objective():
    top_k(B, np.int32(2), min_length=np.int8(2), min_support=np.int16(1), closed=np.True_)
    high_utility(B, 1)
    objectives = {goal.types[Goal._fields.index("objective")] for _, goal, *_ in walk.signatures}
    assert len(objectives) == len(walk.signatures)
