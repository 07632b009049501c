"""The threads that a job may use."""

from gainset.model import progress


def test_threads_keep_to_a_containers_quota(monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 3)
    monkeypatch.setattr(progress, "_usable_cores", progress._usable_cores.__wrapped__)
    assert progress.Budget().threads == 3
    assert progress.Budget(threads=8).threads == 8
