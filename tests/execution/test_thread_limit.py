"""A limit of one thread holds for every step of a question, reading included."""

from functools import partial

import pytest

import gainset
from gainset.engine.runtime import parallel

QUESTIONS = {
    "backtest": partial(gainset.backtest, horizon="4w", k=5, windows=1),
    "bundles": gainset.bundles,
    "compare": partial(gainset.compare, group="Country=Italy"),
    "forecast": partial(gainset.forecast, horizon="4w", k=5),
    "frequent": gainset.frequent,
    "high_utility": partial(gainset.high_utility, min_utility=10_000),
    "index": partial(gainset.PatternIndex.build, size=100),
    "offers": partial(gainset.offers, off="10%", margin="40%"),
    "partners": gainset.partners,
    "report": gainset.report,
    "rules": gainset.rules,
    "top_k": gainset.top_k,
    "fit": lambda data, threads: gainset.Recommender(threads=threads).fit(data),
    "evaluate": lambda data, threads: gainset.Recommender(threads=threads).evaluate(data),
}


@pytest.fixture
def started(monkeypatch):
    """The jobs given to other threads, on a machine where even a small shop would use four."""
    jobs = []
    submit = parallel._pool.submit
    monkeypatch.setattr(parallel._pool, "submit", lambda *job: jobs.append(job) or submit(*job))
    monkeypatch.setattr("gainset.model.progress._usable_cores", lambda: 4)
    monkeypatch.setattr("gainset.engine.runtime.parallel.ENTRIES_A_THREAD", 100)
    monkeypatch.setattr("gainset.reading.layouts.rows._ROWS_A_THREAD", 100)
    return jobs


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_question_starts_no_other_thread(name, lines, started):
    QUESTIONS[name](lines, threads=1)
    assert started == []


def test_a_command_starts_no_other_thread(cli, lines, started):
    assert cli("report", lines, "--threads", 1, "-o", "month.html").status == 0
    assert started == []


def test_the_limit_ends_with_the_question(lines, started):
    gainset.top_k(lines, threads=1)
    gainset.read(lines)
    assert started != []
