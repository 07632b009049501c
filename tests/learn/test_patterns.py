"""THUIsl: against its brute-force twin and the reference's outputs."""

import itertools
import math
import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl
import pytest
from conftest import SHARED, needs_shared
from sklearn.utils.estimator_checks import parametrize_with_checks

from gainset import GainPatterns, InputError
from gainset.learn.patterns.conditions import Condition
from gainset.learn.patterns.features import features_like

REFERENCE = SHARED / "expected" / "thuisl"


def entropy(labels):
    shares = [count / len(labels) for count in Counter(labels).values()]
    return -sum(share * math.log(share) for share in shares)


def information_gain(rows, base, labels):
    """Return what it tells of the label, within the base, to know which are these rows."""
    within_parts = sum(len(part) * entropy(labels[list(part)]) for part in (rows, base - rows))
    return entropy(labels[list(base)]) - within_parts / len(base)


class PlainItem(NamedTuple):
    condition: Condition
    utility: int
    rows: frozenset


class PlainPattern(NamedTuple):
    conditions: tuple
    utility: int
    gain: float


def items_by_twu(model, table):
    features = features_like(model, table)
    items = []
    for item, utility in zip(model.items_, model.utilities_.tolist(), strict=True):
        rows = frozenset(np.flatnonzero(item.condition.holds(features)))
        items.append(PlainItem(item.condition, utility, rows))
    row_utilities = [
        sum(item.utility for item in items if row in item.rows) for row in range(len(table))
    ]
    return sorted(items, key=lambda item: sum(row_utilities[row] for row in item.rows))


def brute_force(model, table, labels):
    """Return the patterns that the method's rules select, on the model's own items.

    Here a pattern is a tuple of ascending places in the order of TWU.
    """
    items = items_by_twu(model, table)
    all_rows = frozenset(range(len(labels)))
    eligible = {}

    def rows_of(pattern):
        return all_rows.intersection(*(items[place].rows for place in pattern))

    def has_eligible_parents(pattern):
        without_last = pattern[:-1]
        without_last_but_one = pattern[:-2] + pattern[-1:]
        return without_last in eligible and without_last_but_one in eligible

    def repeats_a_sibling(pattern):
        siblings = [(*pattern[:-1], earlier) for earlier in range(pattern[-1])]
        rows = rows_of(pattern)
        return any(sibling in eligible and rows_of(sibling) == rows for sibling in siblings)

    max_length = model.max_length or table.width
    for length in range(1, max_length + 1):
        for pattern in itertools.combinations(range(len(items)), length):
            if length > 1 and (not has_eligible_parents(pattern) or repeats_a_sibling(pattern)):
                continue
            rows = rows_of(pattern)
            base = rows_of(pattern[:-2])
            if not rows or rows == base:
                continue
            gain = information_gain(rows, base, labels)
            if gain > model.min_gain:
                conditions = tuple(items[place].condition for place in pattern)
                utility = len(rows) * sum(items[place].utility for place in pattern)
                eligible[pattern] = PlainPattern(conditions, utility, gain)

    def by_falling_utility(pattern):
        return -eligible[pattern].utility, len(pattern), pattern

    best_by_rows = {}
    for pattern in sorted(eligible, key=by_falling_utility):
        best_by_rows.setdefault(rows_of(pattern), eligible[pattern])
    top = list(best_by_rows.values())[: model.top_k]
    return sorted(top, key=lambda pattern: -round(pattern.gain, 12))[: model.n_patterns]


def random_table(rng):
    """Return a table of levels and of numbers with blanks, and labels of two or three classes."""
    rows = rng.choice([8, 30, 90, 300])
    columns = {}
    for number in range(rng.integers(1, 3)):
        columns[f"level{number}"] = rng.choice(list("abc"), rows)
    for number in range(rng.integers(1, 3)):
        is_blank = rng.random(rows) < 0.1
        columns[f"number{number}"] = np.where(is_blank, np.nan, rng.integers(-3, 6, rows))
    class_count = rng.integers(2, 4)
    return pl.DataFrame(columns), rng.permutation(np.arange(rows) % class_count)


@pytest.mark.parametrize("seed", range(4))
def test_the_search_equals_brute_force(seed, short_turns):
    rng = np.random.default_rng(seed)
    choices = {
        "bins": ["auto", 2, 3],
        "binning": ["quantile", "uniform"],
        "max_length": [1, 2, 3, None],
        "min_gain": [1e-4, 0.02],
        "top_k": [1, 5, 30, None],
        "n_patterns": [None, 3],
    }
    patterns_compared = 0
    for _ in range(12):
        table, labels = random_table(rng)
        settings = {name: values[rng.integers(len(values))] for name, values in choices.items()}
        model = GainPatterns(**settings).fit(table, labels)
        expected = brute_force(model, table, labels)
        assert model.patterns_ == [pattern.conditions for pattern in expected], settings
        assert model.itemsets_.units.tolist() == [pattern.utility for pattern in expected]
        assert model.itemsets_["gain"] == pytest.approx([pattern.gain for pattern in expected])
        patterns_compared += len(expected)
    assert patterns_compared > 20


def reference_patterns(run):
    """Return the utility and the gain of each of the run's patterns, by its labels."""
    text = (REFERENCE / run / "titanic_util_fs_mapped.txt").read_text()
    patterns = {}
    for utility, name, gain in re.findall(r"^(\S+) '(.*)' (\S+)$", text, re.MULTILINE):
        labels = frozenset(in_our_spelling(label) for label in name.split(", "))
        patterns[labels] = (float(utility), float(gain))
    return patterns


def in_our_spelling(label):
    """`Embarked=` becomes `Embarked=(missing)`, and `Age=[35.0-38.0]` becomes `Age=[35, 38)`."""
    label = re.sub("=$", "=(missing)", label)
    return re.sub(r"\[(.+?)(\.0)?-(.+?)(\.0)?\]", r"[\1, \3)", label)


def fit_as_the_reference(run, **settings):
    """Return a model that was fitted with the run's own bins, and its table."""
    data, bins, _, _ = run.split("_")
    source = "titanic.csv" if data == "titanic" else "contextUBTGenTitanicSample.csv"
    table = pl.read_csv(REFERENCE / "inputs" / source)
    edges = {}
    items = (REFERENCE / f"{data}_{bins}_L1_K30" / "titanic_colNamesNew.txt").read_text()
    for name, low, high in re.findall(r"(\w+)=\[(.+)-(.+)\]", items):
        edges[name] = sorted({*edges.get(name, []), float(low), float(high)})
    features = table[[*edges, "Pclass", "Sex", "Embarked"]]
    model = GainPatterns(edges=edges, categorical=["Pclass"], **settings)
    return model.fit(features, table["Survived"]), features


@needs_shared
@pytest.mark.parametrize(
    "run",
    [
        "sample_B-1_L1_K30",
        "sample_B5_L1_K30",
        "sample_B5_L2_K100",
        "sample_B5_L3_K100000",
        "titanic_B5_L1_K30",
        "titanic_B5_L2_K100",
    ],
)
def test_patterns_are_the_references(run):
    limits = re.search(r"_L(?P<max_length>\d+)_K(?P<top_k>\d+)", run)
    model, table = fit_as_the_reference(
        run, max_length=int(limits["max_length"]), top_k=int(limits["top_k"])
    )
    features = features_like(model, table)
    rows_of_label = {}
    utility_of_label = {}
    for item, units in zip(model.items_, model.utilities_, strict=True):
        label = item.condition.label(model.columns_)
        rows_of_label[label] = item.condition.holds(features)
        utility_of_label[label] = units / 1e6

    def rows_of(pattern):
        return np.logical_and.reduce([rows_of_label[label] for label in pattern])

    ours = {rows_of(row.items).tobytes(): row for row in model.itemsets_}
    theirs = reference_patterns(run)
    for pattern, (utility, gain) in theirs.items():
        row_utility = sum(utility_of_label[label] for label in pattern)
        assert rows_of(pattern).sum() * row_utility == pytest.approx(utility, abs=2e-3)
        # Of patterns with the same rows the reference keeps the worst, and we keep the best.
        with_same_rows = ours[rows_of(pattern).tobytes()]
        assert with_same_rows.utility >= utility - 2e-3
        if set(with_same_rows.items) == pattern or len(with_same_rows.items) < 3:
            assert with_same_rows.gain == pytest.approx(gain, abs=1e-7)
    assert len(ours) == len(theirs)


@pytest.mark.parametrize("binning", ["quantile", "uniform"])
@pytest.mark.parametrize(
    "values", [[0, 1] * 10, [0] * 19 + [7], [-5] + [0] * 19, list(range(-10, 10))]
)
def test_every_value_falls_in_the_bin_that_its_label_names(values, binning):
    labels = np.array(values) > np.mean(values)
    model = GainPatterns(bins=4, binning=binning).fit(pl.DataFrame({"x": values}), labels)
    numbers = [*values, -1e9, 1e9]
    features = features_like(model, pl.DataFrame({"x": [*numbers, None]}, strict=False))
    holds = np.array([item.condition.holds(features) for item in model.items_])
    assert holds.sum(axis=0).tolist() == [1] * len(numbers) + [0]
    for item, rows in zip(model.items_, holds, strict=True):
        as_python = re.sub(r"x=\[(.+), (.+)\)", r"\1 <= x < \2", item.condition.label(["x"]))
        assert [eval(as_python, {"x": x}) for x in numbers] == rows[:-1].tolist()


def test_values_outside_given_edges_get_no_item():
    model = GainPatterns(edges={0: [0, 2, 4]})
    model.fit([[0], [1], [2], [3], [4]], ["a", "a", "b", "b", "b"])
    assert sorted(model.get_feature_names_out()) == ["x0=[0, 2)", "x0=[2, 4)"]
    assert model.transform([[-1], [0], [3.9], [4]]).sum(axis=1).tolist() == [0, 1, 1, 0]
    with pytest.raises(InputError, match="rising edges"):
        GainPatterns(edges={0: [2, 0]}).fit([[0], [1]], [0, 1])


def test_text_labels_and_row_order_change_nothing():
    table, labels = random_table(np.random.default_rng(7))
    words = np.array(["no", "perhaps", "yes"])[labels]
    plain = GainPatterns(max_length=2).fit(table, labels)
    reversed_with_words = GainPatterns(max_length=2).fit(table[::-1], words[::-1])
    assert list(plain.itemsets_) == list(reversed_with_words.itemsets_)


def test_output_can_be_a_named_frame():
    table, labels = random_table(np.random.default_rng(1))
    model = GainPatterns().set_output(transform="pandas")
    frame = model.fit_transform(table.to_pandas(), labels)
    assert frame.sum().to_dict() == {row.items[0]: row.support for row in model.itemsets_}


@parametrize_with_checks([GainPatterns()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)
