"""DSI and CDSI: against their brute-force twin, the paper's examples, and as a transformer."""

import itertools
import math
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.utils.estimator_checks import parametrize_with_checks

import gainset
from gainset import InputError, ItemsetDictionary, read
from gainset.engine.dictionary import improving
from gainset.engine.dictionary.coding import replace_atoms
from gainset.engine.dictionary.finder import Finder
from gainset.engine.dictionary.greedy import Limits, choose_pairs
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged

PAPER = [list("qrvwx"), list("qrvyz"), list("qrvwyz")]
CANDIDATES = ["qr", "vw", "vy", "yz"]
FIRST_SYMBOL = 1000  # Above every item of the random baskets.
NEW_ITEM = 77


def max_set_cover(basket, atoms, sparsity):
    """Return the basket's code, and the items that it leaves uncovered."""
    inside = [atom for atom in atoms if set(atom) <= basket]
    code = []
    uncovered = set(basket)
    for _ in range(sparsity):
        best = max(inside, key=lambda atom: len(uncovered & set(atom)), default=())
        if uncovered & set(best):
            code.append(best)
            uncovered -= set(best)
    return code, uncovered


def plain_dictionary(baskets, candidates, n_atoms, sparsity):
    """Return the atoms of one layer by the paper's Algorithm 1, with every loss counted afresh."""

    def loss(atoms):
        total = 0
        for basket in baskets:
            _, uncovered = max_set_cover(basket, atoms, sparsity)
            total += len(uncovered)
        return total

    def loss_and_overlap(candidate):
        in_dictionary = set().union(*atoms)
        return loss([*atoms, candidate]), len(in_dictionary & set(candidate))

    atoms = []
    while len(atoms) < n_atoms and candidates:
        best = min(candidates, key=loss_and_overlap)
        if loss([*atoms, best]) >= loss(atoms):
            break
        atoms.append(best)
    return atoms


def chi_square_pairs(baskets):
    """Return the pairs that are positively associated, at the level 0.05."""
    pairs = []
    for first, second in itertools.combinations(sorted(set().union(*baskets)), 2):
        observed = np.zeros((2, 2))
        for basket in baskets:
            observed[int(first in basket), int(second in basket)] += 1
        expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / len(baskets)
        if observed[1, 1] <= expected[1, 1]:
            continue
        chi_square = ((observed - expected) ** 2 / expected).sum()
        if stats.chi2.sf(chi_square, df=1) < 0.05:
            pairs.append((first, second))
    return pairs


def plain_layers(baskets, *, candidates, n_layers, n_atoms, sparsity):
    """Return the distinct atoms of all layers, in the items of the data."""
    items_of_symbol = {item: (item,) for basket in baskets for item in basket}
    atoms = []
    for layer in range(n_layers):
        if layer > 0 or not candidates:
            candidates = chi_square_pairs(baskets)
        for symbols in plain_dictionary(baskets, candidates, n_atoms, sparsity):
            items = tuple(sorted(item for part in symbols for item in items_of_symbol[part]))
            new_symbol = FIRST_SYMBOL + len(atoms)
            items_of_symbol[new_symbol] = items
            atoms.append(items)
            baskets = [with_symbol(basket, set(symbols), new_symbol) for basket in baskets]
    return list(dict.fromkeys(atoms))


def with_symbol(basket, atom, symbol):
    return (basket - atom) | {symbol} if atom <= basket else basket


def themed_baskets(rng):
    """Return baskets that each have most of the items of a few themes."""
    themes = [rng.sample(range(11), rng.randint(2, 6)) for _ in range(rng.randint(2, 5))]
    baskets = []
    for _ in range(rng.choice([15, 40, 120])):
        basket = set()
        for theme in themes:
            if rng.random() < 0.35:
                basket.update(item for item in theme if rng.random() < 0.9)
        baskets.append(basket)
    return baskets


@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize("seed", range(2))
def test_the_dictionary_equals_brute_force_and_decodes(seed, given, short_turns):
    rng = random.Random(seed)
    atoms_compared = 0
    for _ in range(10):
        baskets = themed_baskets(rng)
        items = sorted(set().union(*baskets))
        sizes = [min(rng.randint(1, 4), len(items)) for _ in range(12)]
        settings = {
            "candidates": [tuple(rng.sample(items, size)) for size in sizes] if given else None,
            "n_layers": rng.randint(1, 3),
            "n_atoms": rng.choice([1, 3, 9]),
            "sparsity": rng.randint(1, 4),
        }
        model = ItemsetDictionary(**settings, published=True).fit(baskets)
        assert model.atoms_ == plain_layers(baskets, **settings)

        new_baskets = [basket | {NEW_ITEM} for basket in themed_baskets(rng)]
        codes = model.encode(new_baskets)
        assert model.decode(codes) == [sorted(basket) for basket in new_baskets]
        for row, basket in zip(codes, new_baskets, strict=True):
            code, uncovered = max_set_cover(basket, model.atoms_, model.sparsity)
            assert [model.atoms_[number - 1] for number in row.atoms] == code
            assert set(row.remainder) == uncovered
        assert model.loss_ == model.encode(baskets).loss
        atoms_compared += len(model.atoms_)
    assert atoms_compared > 15


def test_the_papers_examples():
    model = ItemsetDictionary(n_layers=1, n_atoms=3, sparsity=2, candidates=CANDIDATES).fit(PAPER)
    assert ["".join(atom) for atom in model.atoms_] == ["qr", "vw", "yz"]
    assert model.itemsets_["layer_loss"].tolist() == [10, 6, 4]
    for basket, sparsity, code, loss in [
        ("qrvwx", 1, (1,), 3),
        ("qrvwx", 2, (1, 2), 1),
        ("qrvwyz", 2, (1, 2), 2),
    ]:
        codes = model.set_params(sparsity=sparsity).encode([list(basket)])
        assert codes[0].atoms == code
        assert codes.loss == loss


def test_the_papers_transformed_database():
    items = "qrvwxyz"
    symbols = items + "αβγ"

    def numbered(words):
        return Ragged.of([[items.index(letter) for letter in word] for word in words])

    atoms = Finder.of(numbered(["qr", "vw", "yz"]), len(items))
    rows = replace_atoms(numbered(PAPER), atoms)
    spelt = ["".join(symbols[number] for number in row) for row in rows.tolist()]
    assert spelt == ["xαβ", "vαγ", "αβγ"]


@pytest.mark.parametrize("min_support", [1, 16, 100])
def test_a_pair_below_the_support_threshold_can_still_win(min_support):
    # After (0, 1), the commoner (0, 2) gains 1 in each of 20 rows, and (3, 4) gains 2 in 15.
    rows = Ragged.of([[0, 1, 2]] * 20 + [[3, 4]] * 15)
    limits = Limits(atoms=2, sparsity=2)
    chosen = choose_pairs(rows, 5, min_support=min_support, limits=limits, budget=Budget())
    assert [choice.items.tolist() for choice in chosen] == [[0, 1], [3, 4]]
    assert [choice.gain for choice in chosen] == [40, 30]


def test_a_round_trip_keeps_order_and_empty_baskets():
    baskets = [list("abc")] * 5 + [list("ab")] * 3 + [["d"], []]
    model = ItemsetDictionary().fit(baskets)
    assert model.atoms_[0] == ("a", "b")
    assert model.decode(model.encode(baskets)) == baskets
    assert model.transform([[]]).nnz == 0


def test_a_wide_dictionary():
    pairs = [(2 * n, 2 * n + 1) for n in range(3000)]
    assert ItemsetDictionary(n_atoms=3000).fit(pairs * 10).atoms_ == pairs


def test_every_kind_of_input_gives_the_same_features():
    baskets = [sorted(basket) for basket in themed_baskets(random.Random(4))]
    items = sorted(set().union(*baskets))
    matrix = np.array([[item in basket for item in items] for basket in baskets])
    model = ItemsetDictionary(sparse_output=False).fit(baskets)
    held = [[set(atom) <= set(basket) for atom in model.atoms_] for basket in baskets]
    for X in (baskets, read(baskets), pd.Series(baskets), matrix, sparse.csr_array(matrix)):
        assert (ItemsetDictionary().fit_transform(X).toarray() == np.hstack([matrix, held])).all()


def test_features_have_readable_names_in_the_frames_order():
    frame = pd.DataFrame({"tea": [1] * 6 + [0] * 6, "jam": [0, 1] * 6, "mug": [1] * 6 + [0] * 6})
    model = ItemsetDictionary(sparse_output=False).set_output(transform="pandas")
    expected = frame.to_dict("list") | {"mug + tea": frame["tea"].tolist()}
    assert model.fit_transform(frame).to_dict("list") == expected


def test_classes_show_pairs_that_the_whole_hides():
    baskets = [["a", "b"], ["c"], ["a"], ["b"]] * 10
    labels = ["x", "x", "y", "y"] * 10
    assert ItemsetDictionary().fit(baskets, labels).atoms_ == []
    atoms = ItemsetDictionary(by_class=True, published=True).fit(baskets, labels).itemsets_
    assert atoms["items"].tolist() == [("a", "b")]
    assert atoms["class"].tolist() == ["x"]
    with pytest.raises(InputError, match="labels"):
        ItemsetDictionary(by_class=True).fit(baskets)


def loss_of(baskets, atoms, sparsity):
    return sum(len(max_set_cover(basket, atoms, sparsity)[1]) for basket in baskets)


@pytest.mark.parametrize("rows_a_thread", [5, 500])
def test_improving_keeps_the_loss_exact_and_never_raises_it(rows_a_thread, monkeypatch):
    monkeypatch.setattr(improving, "_ROWS_A_THREAD", rows_a_thread)
    rng = random.Random(rows_a_thread)
    gains = []
    for _ in range(12):
        baskets = themed_baskets(rng)
        size = {"n_layers": rng.randint(1, 3), "n_atoms": 3, "sparsity": rng.randint(1, 4)}
        published = ItemsetDictionary(**size, published=True).fit(baskets)
        model = ItemsetDictionary(**size).fit(baskets)
        atoms = model.atoms_
        assert len(atoms) <= len(published.atoms_)
        assert model.loss_ == loss_of(baskets, atoms, model.sparsity)
        for row in model.itemsets_:
            assert len(row.items) >= 2
            assert row.layer_loss == loss_of(baskets, atoms[: row.atom], model.sparsity)
            assert all(set(atoms[part - 1]) < set(row.items) for part in row.parts)
        gains.append(published.loss_ - model.loss_)
    assert min(gains) >= 0
    assert sum(gain > 0 for gain in gains) > 6


@pytest.mark.parametrize(
    ("first", "best"),
    [("ab", "abcd"), ("abcde", "abcd"), ("xy", "abcd")],
    ids=["grows", "shrinks", "is swapped"],
)
def test_an_atom_reaches_the_planted_one(first, best):
    def numbered(words):
        return Ragged.of([[ord(letter) - ord("a") for letter in word] for word in words])

    rows = numbered(["abcd"] * 20 + ["abcde"] * 5 + ["xy"] * 6)
    atoms = improving.improved(rows, 26, numbered([first]), sparsity=1)
    assert atoms.tolist() == numbered([best]).tolist()


def plain_telling_atoms(baskets, in_class):
    """Return a class's atoms, with every itemset of two to four items scored afresh."""
    items = sorted(set().union(*baskets))
    itemsets = [each for size in (2, 3, 4) for each in itertools.combinations(items, size)]
    holders = np.array([[set(each) <= basket for basket in baskets] for each in itemsets])
    share = in_class.mean()
    weights = np.where(in_class, math.log((0.9 + 0.1 * share) / share), math.log(0.1))
    atoms = []
    while True:
        scores = (holders @ weights).round(6)
        if scores.max() < math.log(len(itemsets) / 0.05 / share):
            return atoms
        atoms.append(itemsets[scores.argmax()])
        weights[holders[scores.argmax()] & in_class] = 0


def random_baskets(rng, count):
    return [set(rng.sample(range(10), 5)) for _ in range(count)]


@pytest.mark.parametrize("seed", range(5))
def test_atoms_by_class_equal_brute_force_and_find_planted_rules(seed):
    rng = random.Random(seed)
    baskets = random_baskets(rng, 800)
    rules = [(0, 1), (2, 3, 4)]
    labels = np.array(
        [any(set(rule) <= basket for rule in rules) or rng.random() < 0.05 for basket in baskets]
    )
    atoms = ItemsetDictionary(by_class=True).fit(baskets, labels).itemsets_
    for label in (False, True):
        of_class = [row.items for row in atoms[atoms["class"] == str(label)]]
        assert of_class == plain_telling_atoms(baskets, labels == label)
    assert of_class == rules


@pytest.mark.parametrize("shares", [(1, 1), (19, 1), (1, 1, 1, 1, 1), (1,)])
def test_labels_drawn_at_random_give_no_atoms(shares):
    rng = random.Random(len(shares))
    for _ in range(10):
        labels = rng.choices(range(len(shares)), shares, k=400)
        model = ItemsetDictionary(by_class=True).fit(random_baskets(rng, 400), labels)
        assert model.atoms_ == []
        assert "Beyond chance, no itemset singles out the classes 0" in model.itemsets_.notes[0]


@pytest.mark.filterwarnings("ignore:X looks like measurements")
@parametrize_with_checks([ItemsetDictionary(), ItemsetDictionary(by_class=True)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_command_prints_a_hierarchy_and_writes_codes(cli, file):
    source = file("tea,mug,jam,pot\n" * 6 + "egg\n" * 9, "baskets.csv")
    outcome = cli("dictionary", source, "--codes", "codes.csv")
    _header, *lines = outcome.out.splitlines()
    after_support = [line.split("6  ")[-1] for line in lines]
    assert after_support == ["jam + mug + pot + tea", "├ jam + mug", "└ pot + tea"]
    assert "24 of the 33 items" in outcome.err
    assert Path("codes.csv").read_text().splitlines()[6:8] == ["6,[3],[]", '7,[],"[""egg""]"']
    top = cli("dictionary", source, "--format", "json").json["itemsets"][-1]
    assert (top["items"], top["parts"], top["use"]) == (["jam", "mug", "pot", "tea"], [1, 2], 6)
    assert cli("dictionary", source, "--codes", source).status == 2


def test_rows_of_flags_are_a_matrix_and_features_turn_back():
    flags = [[1, 1, 0]] * 6 + [[0, 0, 1]] * 6
    model = ItemsetDictionary(sparse_output=False).fit(flags)
    assert model.inverse_transform(model.transform(flags)).tolist() == flags
    baskets = [["a", "b"]] * 6 + [["c"]] * 6
    assert model.inverse_transform(model.fit_transform(baskets)) == baskets
    with pytest.warns(UserWarning, match="measurements"):
        model.fit([[0.3, 1.7], [2.2, 0.9]])


def test_a_result_may_be_the_candidates():
    baskets = [["a", "b"]] * 5 + [["c"]] * 5
    pairs = gainset.frequent(baskets, 2, min_length=2)
    assert ("a", "b") in ItemsetDictionary(candidates=pairs).fit(baskets).atoms_
