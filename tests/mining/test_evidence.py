"""The time limit bounds a whole question, with its columns of evidence."""

import random
from dataclasses import replace

import pytest

import gainset
from gainset.mining import evidence
from gainset.mining.datasets import Dataset, budget_of
from gainset.model import progress
from gainset.model.query import Query

DATA = gainset.read([dict.fromkeys("abcd", 1), dict.fromkeys("abc", 2)])


@pytest.fixture
def measured_when_time_is_up(monkeypatch):
    monkeypatch.setattr(evidence, "_FIRST_TRIAL", 4)
    monkeypatch.setattr(progress, "_LEAST_GRACE", 0)

    def measure(**options):
        query = Query(time_limit=1e-9, **options)
        result = gainset.high_utility(DATA, 1)
        return evidence.with_evidence_in_time(Dataset.of(DATA), result, query)

    return measure


def test_only_the_best_rows_are_measured_and_the_result_says_so(measured_when_time_is_up):
    result = measured_when_time_is_up(min_bond=0.1)
    whole = gainset.high_utility(DATA, 1, min_bond=0.1)
    assert result.to_polars().equals(whole[:4].to_polars())
    assert not result.complete
    assert "only the best 4 rows" in " ".join(result.notes)


def test_no_row_is_lost_where_there_is_nothing_to_measure(measured_when_time_is_up):
    result = measured_when_time_is_up()
    assert (len(result), result.complete) == (15, True)


def test_all_rows_are_measured_where_there_is_time(monkeypatch):
    monkeypatch.setattr(evidence, "_FIRST_TRIAL", 4)
    result = gainset.high_utility(DATA, 1, min_bond=0.1, time_limit=600)
    assert (len(result["bond"]), result.complete) == (15, True)


def test_the_command_measures_only_the_rows_that_time_allows(cli, monkeypatch):
    monkeypatch.setattr(evidence, "_FIRST_TRIAL", 4)
    monkeypatch.setattr(progress.Budget, "seconds_to_finish", 0)
    gainset.convert(DATA, "data.txt")
    outcome = cli("top", "data.txt", "--measures", "--time-limit", "1e-9", "--format", "json")
    assert len(outcome.json["itemsets"]) == 4
    assert "lift" in outcome.json["itemsets"][0]
    assert not outcome.json["complete"]


def test_no_search_begins_once_the_grace_is_over(monkeypatch, steady_clock):
    assert len(gainset.top_k(DATA, time_limit=1e-9)) > 0
    monkeypatch.setattr(progress, "_LEAST_GRACE", 0)
    result = gainset.top_k(DATA, time_limit=1e-9)
    assert (len(result), result.complete) == (0, False)


def test_the_steps_of_a_question_share_its_limit(monkeypatch):
    now = [100.0]
    monkeypatch.setattr(progress.WORK_CLOCK, "seconds", lambda: now[0])
    query = Query(time_limit=10)
    first_step = budget_of(query).for_first_step(0.5)
    now[0] = 106
    later_step = budget_of(replace(query, min_length=2))
    assert first_step.spent
    assert not later_step.must_stop(seconds_needed=4)
    assert later_step.must_stop(seconds_needed=5)
    now[0] = 110.1
    assert later_step.spent


@pytest.mark.parametrize("ask", [gainset.bundles, gainset.top_k])
def test_an_answer_from_some_of_the_pairs_is_incomplete(ask, monkeypatch, steady_clock):
    monkeypatch.setattr("gainset.mining.planning._SHARE_FOR_PAIRING", 1e-5)  # Three looks.
    monkeypatch.setattr("gainset.execution.threads._ENTRIES_A_TASK", 1)
    rng = random.Random(0)
    baskets = [[pair, pair + 10] for pair in rng.choices(range(8), k=600)]
    options = {"min_attraction": 1.5, "min_length": 2}
    in_time = ask(baskets, time_limit=600, **options)
    assert 0 < len(in_time) < len(ask(baskets, **options)) == 8
    assert not in_time.complete
