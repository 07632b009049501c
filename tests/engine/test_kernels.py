"""Kernels beside plain twins. They do not check their indices, so CI turns Numba's checks on."""

import os
import random
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations, product

import brute
import numpy as np
import polars as pl
import pytest
from conftest import ROOT

import gainset
from gainset.engine.rows import scoring, shards
from gainset.engine.rows.blocks import BLOCK
from gainset.engine.rows.postings import Postings
from gainset.engine.supervised.residuals import UNUSED, Coding, propose
from gainset.execution.threads import part_of
from gainset.model.progress import using_threads
from gainset.model.ragged import Ragged
from gainset.reading.cells.labels import factorize

RIDGE = 2.0


def spaced(words):
    return " ".join(map(str, words))


@pytest.mark.skipif(os.environ.get("NUMBA_BOUNDSCHECK") != "1", reason=".ci/run checks bounds")
def test_a_kernel_that_leaves_its_arrays_is_caught():
    with pytest.raises(IndexError):
        Postings.of(Ragged(np.array([0, 2]), np.zeros(1, np.int32)), item_count=1)


@dataclass
class PlainColumn:
    """One column of codes within one parent pattern, whose proposals are found by trying all."""

    codes: np.ndarray
    moments: np.ndarray  # For each row: 1, its weight, and then its residuals.
    least_rows: int

    def totals(self, taken_codes):
        """The count, the weight and the residuals of the rows with these codes."""
        sums = self.moments[np.isin(self.codes, taken_codes)].sum(axis=0)
        return sums[0], sums[1], sums[2:]

    def score(self, taken_codes):
        count, weight, residuals = self.totals(taken_codes)
        all_count, all_weight, all_residuals = self.totals(self.codes)
        if not self.least_rows <= count < all_count:
            return 0
        share = weight / (all_weight + RIDGE)
        alone = (residuals**2).sum() / (weight + RIDGE)
        beside = ((residuals - share * all_residuals) ** 2).sum() / (weight * (1 - share) + RIDGE)
        return max(alone, beside)

    def by_mean_residual(self, size):
        """The codes that occur, by their mean of the residual in which a code stands out most."""
        present = [code for code in range(size) if code in self.codes]
        if not present:
            return []
        totals = [self.totals([code]) for code in present]
        weights = np.array([weight for _, weight, _ in totals])
        residuals = np.array([residuals for _, _, residuals in totals])
        leading = np.abs(residuals).max(axis=0).argmax()
        means = residuals[:, leading] / (weights + RIDGE)
        return [present[place] for place in np.argsort(means, kind="stable")]

    def best_scores(self, size, is_ordered):
        """The best score of any run of codes from the low end, and that from the high end."""
        order = list(range(size)) if is_ordered else self.by_mean_residual(size)
        lengths = range(1, len(order) + 1)
        return [
            max((self.score(from_end[:length]) for length in lengths), default=0)
            for from_end in (order, order[::-1])
        ]


def test_proposals_equal_plain_ones():
    rng = np.random.default_rng(0)
    column_count = 3
    parent_shares = np.array([[1], [0.5]])  # Of the rows, in each of two parent patterns.
    proposed = 0
    for _ in range(40):
        row_count = rng.choice([6, 60])
        sizes = rng.integers(1, 9, column_count)
        is_unused = rng.random((row_count, column_count)) < 0.1
        codes = np.where(is_unused, UNUSED, rng.integers(0, sizes, (row_count, column_count)))
        is_ordered = rng.random(column_count) < 0.5
        coding = Coding(codes.astype(np.uint8), sizes, is_ordered)
        residuals = rng.normal(size=(row_count, rng.choice([1, 3])))
        moments = np.column_stack([np.ones(row_count), rng.random(row_count), residuals])
        parents = rng.random((len(parent_shares), row_count)) < parent_shares
        least_rows = int(rng.choice([1, 4]))

        scores, taken = propose(coding, parents, moments, RIDGE, least_rows)
        for parent, column in product(range(len(parents)), range(column_count)):
            in_parent = parents[parent]
            plain = PlainColumn(codes[in_parent, column], moments[in_parent], least_rows)
            best_scores = plain.best_scores(sizes[column], is_ordered[column])
            taken_scores = [plain.score(np.flatnonzero(side)) for side in taken[parent, column]]
            assert scores[parent, column] == pytest.approx(best_scores)
            assert taken_scores == pytest.approx(best_scores)
            proposed += best_scores[0] > 0
    assert proposed > 100


def with_values_of_one(baskets):
    """Baskets in which every itemset has a positive utility, and so can be found."""
    return [dict.fromkeys(basket, 1) for basket in baskets]


def test_spelt_lines_equal_plain_ones(tmp_path):
    for rng, whole_baskets, _ in brute.cases(60):
        divisor = rng.choice([1, 8, 1000])
        name = rng.choice(["", "x", "a_long_item_name_"])
        baskets = [
            {f"{name}{item}": value / divisor for item, value in basket.items()}
            for basket in whole_baskets
        ]
        result = gainset.score(gainset.top_k(with_values_of_one(baskets), 30), baskets)
        result.write(tmp_path / "out.txt")
        places = result.data.scale
        assert (tmp_path / "out.txt").read_text().splitlines() == [
            f"{spaced(row.items)} #UTIL: {row.utility:.{places}f}" for row in result
        ]


@pytest.mark.parametrize("count", [1, BLOCK, 2 * BLOCK + 3])
def test_scores_by_blocks_equal_plain_ones(count, monkeypatch):
    monkeypatch.setattr(scoring, "_are_dense", lambda part, itemsets: True)
    rng = random.Random(count)
    baskets = [
        {item: rng.randrange(-5, 20) for item in rng.sample(range(8), 6)} for _ in range(count)
    ]
    itemsets = gainset.top_k(with_values_of_one(baskets), 50)
    assert [(row.utility, row.support) for row in gainset.score(itemsets, baskets)] == [
        (brute.utility(baskets, row.items), len(brute.holders(baskets, row.items)))
        for row in itemsets
    ]


def test_a_cut_equals_a_plain_one():
    all_roles = [shards.DROPPED, shards.KEPT, shards.LEADING]
    for rng, baskets, _ in brute.cases(100):
        data = gainset.read(baskets)
        roles = np.array([rng.choice(all_roles) for _ in data.catalog.labels], np.uint8)
        role_of = dict(zip(data.catalog.labels.tolist(), roles, strict=True))
        cut = shards.cut(part_of(data), roles)
        assert replace(data, items=cut.items, values=cut.values).baskets() == [
            {item: value for item, value in basket.items() if role_of[item] != shards.DROPPED}
            for basket in baskets
            if any(role_of[item] == shards.LEADING for item in basket)
        ]


@pytest.mark.parametrize("highest", [50, 10**15])
def test_parsed_ids_equal_plain_ones(file, highest):
    rng = random.Random(0)
    baskets = [
        {rng.randrange(highest): rng.randrange(-9, 99) for _ in range(4)} for _ in range(9000)
    ]
    lines = [
        f"{spaced(basket)}:{sum(basket.values())}:{spaced(basket.values())}" for basket in baskets
    ]
    assert gainset.read(file("\n".join(lines))).baskets() == baskets


def test_no_kernel_freezes_the_length_of_a_turn():
    """A global is compiled in, so the tests could not shorten it."""
    for path in (ROOT / "src").rglob("*.py"):
        assert not re.search(r"import .*\bTURN\b", path.read_text()), path


def test_repeats_are_merged_alike_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr("gainset.engine.runtime.parallel.ENTRIES_A_THREAD", 1)
    monkeypatch.setattr("gainset.model.progress._usable_cores", lambda: 4)
    rng = random.Random(0)
    for _ in range(40):
        baskets = [rng.choices(range(5), k=rng.choice([0, 1, 3, 12])) for _ in range(12)] + [[0]]
        assert gainset.read(baskets).baskets() == [Counter(basket) for basket in baskets]


def test_postings_and_chance_are_alike_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr("gainset.engine.runtime.parallel.ENTRIES_A_THREAD", 1)
    rng = random.Random(0)
    for _ in range(20):
        baskets = [rng.sample(range(6), rng.choice([0, 1, 3, 6])) for _ in range(12)] + [[0, 1]]
        with using_threads(4):
            postings = Postings.of(Ragged.of(baskets), item_count=7)
        holders = [[row for row in range(13) if item in baskets[row]] for item in range(7)]
        assert list(map(list, postings.rows.tolist())) == holders
        alone, shared = (gainset.partners(baskets, threads=threads) for threads in (1, 4))
        assert list(alone) == list(shared)


@pytest.mark.parametrize("width", [70, 150, 5000])
def test_wide_nodes_equal_plain_ones(width):
    """Rows of every length are sorted into a root of over 64 columns, and grouped by length."""
    rng = random.Random(width)
    baskets = [
        {item: rng.randint(-3, 20) for item in [*rng.sample(range(2, width), length), 0, 1]}
        for length in [*rng.choices(range(40), k=150), min(width - 2, 140)]
    ]
    utilities = Counter()
    for basket in baskets:
        for size in (1, 2):
            for itemset in combinations(sorted(basket), size):
                utilities[itemset] += sum(basket[item] for item in itemset)
    expected = {itemset: utility for itemset, utility in utilities.items() if utility >= 30}
    result = gainset.high_utility(baskets, 30, max_length=2)
    assert {row.items: row.utility for row in result} == expected


def test_cells_with_one_hash_stay_apart(monkeypatch):
    true_hash = pl.Series.hash

    def colliding_hash(column, seed):
        return true_hash(column, seed) if seed else true_hash(column) % 2

    monkeypatch.setattr(pl.Series, "hash", colliding_hash)
    coded = factorize(pl.Series(["tea", "mug", None, "jam", "tea"]))
    assert coded.codes.tolist() == [0, 1, -1, 2, 0]
    assert coded.distinct.to_list() == ["tea", "mug", "jam"]


@pytest.mark.parametrize("max_length", range(1, 8))
def test_every_length_limit_equals_brute_force(max_length):
    """A few largest values are kept in registers, and more in an array."""
    rng = random.Random(max_length)
    for _ in range(4):
        baskets = [
            {item: rng.randint(-4, 30) for item in rng.sample(range(10), rng.randint(6, 9))}
            for _ in range(12)
        ]
        result = gainset.top_k(baskets, 5, max_length=max_length)
        expected = brute.ranked(baskets, max_length=max_length)[:5]
        assert [(row.items, row.utility, row.support) for row in result] == expected
