"""Itemsets with a high average outcome at a low average cost."""

import math
import random
import re
from fractions import Fraction
from typing import NamedTuple

import brute
import numpy as np
import polars as pl
import pytest
from conftest import SHARED, expected_rows, needs_shared

import gainset
from gainset import InputError, low_cost
from gainset.engine.objectives.cost import merits

# The example in SPMF's documentation.
EXAMPLE = """\
3 5 1 2 4 6:40:1 3 5 10 6 5
3 5 2 4:20:3 3 8 6
3 1 4:18:1 5 2
3 5 1 7:37:6 6 10 5
3 5 2 7:21:2 3 4 2
"""


class Exact(NamedTuple):
    """A row of the brute-force answer."""

    items: tuple
    outcome: Fraction
    cost: Fraction
    support: int


def cost_data(baskets, outcomes):
    lines = [
        (order, item, cost, outcomes[order])
        for order, basket in enumerate(baskets)
        for item, cost in basket.items()
    ]
    table = pl.DataFrame(lines, ["order", "item", "hours", "grade"], orient="row")
    return gainset.read(table, cost="hours", utility="grade")


def plain_low_cost(baskets, outcomes, min_utility=None, max_cost=None, **options):
    least = None if min_utility is None else Fraction(min_utility)
    most = None if max_cost is None else Fraction(max_cost)
    return [Exact._make(row) for row in brute.low_cost(baskets, outcomes, least, most, **options)]


def rows(result):
    return [(row.items, row.average_utility, row.average_cost, row.support) for row in result]


def floats(answer):
    return [(row.items, float(row.outcome), float(row.cost), row.support) for row in answer]


def ratio(row):
    if row.cost:
        return row.outcome / row.cost
    return math.copysign(math.inf, row.outcome) if row.outcome else 0


def frontier(answer):
    """Return the rows that no other beats on one average and matches on the other."""
    points = {(row.outcome, row.cost) for row in answer}

    def is_beaten(row):
        others = points - {(row.outcome, row.cost)}
        return any(outcome >= row.outcome and cost <= row.cost for outcome, cost in others)

    return [row for row in answer if not is_beaten(row)]


def check_against_brute_force(count, threads):
    for costs in (range(10), [0, 1], range(1, 40)):
        for rng, baskets, options in brute.cases(count, values=costs):
            possible_outcomes = rng.choice([range(30), [5, 6], range(-5, 6)])
            outcomes = [rng.choice(possible_outcomes) for _ in baskets]
            options["min_utility"] = rng.choice([None, "0", "5.5", "15"])
            options["max_cost"] = rng.choice([None, "1", "7.5", "20", "60"])
            k = rng.choice([1, 4, 30])
            answer = plain_low_cost(baskets, outcomes, **options)
            by_ratio = sorted(answer, key=lambda row: (-ratio(row), len(row.items), row.items))

            data = cost_data(baskets, outcomes)
            options["threads"] = threads
            assert rows(low_cost(data, **options)) == floats(answer)
            assert rows(low_cost(data, k=k, **options)) == floats(answer[:k])
            assert rows(low_cost(data, k=k, by="ratio", **options)) == floats(by_ratio[:k])
            assert rows(low_cost(data, frontier=True, **options)) == floats(frontier(answer))


def test_low_cost_equals_brute_force():
    check_against_brute_force(100, threads=1)


def test_low_cost_equals_brute_force_when_split_and_sifted_often(short_turns, monkeypatch):
    monkeypatch.setattr("gainset.engine.search.collectors.SPARE_ROWS", 0)
    check_against_brute_force(25, threads=3)


def test_the_best_k_are_found_among_the_ties_of_a_giant_basket():
    rng = random.Random(0)
    baskets = [dict.fromkeys(rng.sample(range(100), 60), 1) for _ in range(6)]
    result = low_cost(cost_data(baskets, range(6)), k=20, time_limit=60)
    short = plain_low_cost(baskets, range(6), max_length=2)
    assert short[19].outcome == 5  # The highest outcome, so no longer itemset comes before.
    assert result.complete
    assert rows(result) == floats(short[:20])


def test_the_documented_example_has_15_rows(cli, file, tmp_path):
    assert cli("run", "LCIM", file(EXAMPLE), "out", 10, 10, "0.30").status == 0
    lines = (tmp_path / "out").read_text().splitlines()
    assert len(lines) == 15
    assert lines[:2] == [
        "7 #AUTIL: 29.0 #ACOST: 3.5 #SUP: 2",
        "7 5 #AUTIL: 29.0 #ACOST: 8.0 #SUP: 2",
    ]
    assert "1 4 3 #AUTIL: 29.0 #ACOST: 10.0 #SUP: 2" in lines


def test_the_command_reads_a_long_table(cli, file):
    path = file(
        "order,item,hours,grade\nann,maths,1.5,80\nann,art,2,80\nbob,maths,0.5,\nbob,art,9,61\n"
    )
    run = cli(
        "low-cost",
        path,
        "--cost",
        "hours",
        "--utility",
        "grade",
        "--max-cost",
        1,
        "--format",
        "json",
    )
    assert run.json["itemsets"] == [
        {
            "items": ["maths"],
            "average_utility": 70.5,
            "average_cost": 1,
            "support": 2,
            "utility": 141,
            "average_without": None,
            "advantage_low": None,
            "advantage_high": None,
            "beyond_chance": False,
        }
    ]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("1,a,1,80\n1,b,1,70", "line 3.*another outcome"),
        ("1,a,1,80\n1,b,-1,80", "line 3.*negative"),
    ],
)
def test_bad_tables(file, lines, message):
    with pytest.raises(InputError, match=message):
        gainset.read(file("order,item,hours,grade\n" + lines), cost="hours", utility="grade")


def test_data_without_costs_is_refused(file):
    with pytest.raises(InputError, match="`cost`"):
        low_cost(brute.B)
    with pytest.raises(InputError, match="transaction 2 has a negative cost"):
        low_cost(file("1:5:1\n1 2:5:1 -1\n"))


def test_one_long_transaction():
    data = cost_data([dict.fromkeys(range(60), 1)], [7])
    assert [row.items for row in low_cost(data, k=2)] == [(0,), (1,)]
    assert [row.items for row in low_cost(data, k=2, by="ratio")] == [(0,), (1,)]
    assert len(low_cost(data, frontier=True)) == 60
    assert not low_cost(data, max_results=100).complete


def test_fractions_that_floats_cannot_tell_apart():
    order = merits(np.array([2**55, 2**55 + 1, 2**56, 1]), np.array([3, 3, 6, 0]))
    assert order[0] == order[2] < order[1] < order[3]


def spmf_rows(path):
    """Return each line's set of items with its figures, so that no order matters."""
    itemsets = set()
    for line in path.read_text().splitlines():
        items, figures = line.split(" #", maxsplit=1)
        itemsets.add((frozenset(items.split()), figures))
    return itemsets


@needs_shared
def test_the_cases_that_isolate_spmfs_faults(cli, tmp_path):
    inputs = list((SHARED / "expected" / "lcim").glob("*.input.txt"))
    assert inputs
    for path in inputs:
        parameters = re.search(r"minutil(.*)_maxcost(.*)_minsup(.*)\.input", path.name)
        min_utility, max_cost, min_support = parameters.groups()
        cli("run", "LCIM", path, "out", min_utility, max_cost, min_support)
        correct = path.with_name(path.name.replace("input", "correct"))
        assert spmf_rows(tmp_path / "out") == spmf_rows(correct)


@pytest.mark.parametrize("row", expected_rows("low-cost.tsv"))
def test_outside_answers(row):
    result = low_cost(
        SHARED / "data" / f"{row['data']}.txt",
        min_utility=row["min_utility"],
        max_cost=row["max_cost"],
        min_support=row["min_support"],
    )
    assert len(result) == int(row["itemsets"])
    assert result["support"].sum() == int(row["sum_of_supports"])


def students(rng, count, grade_of):
    """Lines of students who take 5 of 20 courses, with the grade that `grade_of` gives each."""
    lines = []
    for student in range(count):
        courses = rng.sample(range(20), 5)
        grade = grade_of(set(courses))
        lines += [(student, course, rng.randint(1, 9), grade) for course in courses]
    frame = pl.DataFrame(lines, ["student", "course", "hours", "grade"], orient="row")
    return gainset.read(frame, transaction="student", item="course", cost="hours", utility="grade")


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: round(rng.gauss(60, 15)),
        lambda rng: int(rng.random() < 0.1),
        lambda rng: round(rng.lognormvariate(3, 1.5)),
        lambda rng: 7,
    ],
    ids=["bell", "rare", "skewed", "constant"],
)
def test_outcomes_drawn_at_random_are_all_within_chance(draw):
    for seed in range(10):
        rng = random.Random(seed)
        data = students(rng, 400, lambda courses, rng=rng: draw(rng))
        result = gainset.low_cost(data, min_support=2)
        assert len(result) > 500
        assert not result["beyond_chance"].any()
        assert "every row" in " ".join(result.notes)


def test_a_planted_pair_beats_chance_and_a_lucky_few_do_not():
    rng = random.Random(0)
    data = students(rng, 2000, lambda taken: round(rng.gauss(60, 10) + 15 * ({3, 4} <= taken), 1))
    result = gainset.low_cost(data, min_support=3)
    assert not result[0].beyond_chance
    assert all({3, 4} & set(row.items) for row in result[result["beyond_chance"]])

    (pair,) = [row for row in result if row.items == (3, 4)]
    grades = data.outcomes / 10
    others = [not {3, 4} <= basket.keys() for basket in data.baskets()]
    assert pair.average_without == pytest.approx(grades[others].mean())
    assert pair.beyond_chance
    assert 5 < pair.advantage_low < 15 < pair.advantage_high < 25


def test_an_itemset_in_every_transaction_has_nothing_to_beat(file):
    (row,) = gainset.low_cost(file("1:40:1\n1:20:5\n", "costs.txt"))
    assert math.isnan(row.average_without)
    assert not row.beyond_chance
