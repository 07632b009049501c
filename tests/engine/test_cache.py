"""The cache of compiled kernels, and the Numba that they need."""

import os
import subprocess
import sys
import tomllib
from types import SimpleNamespace

import numba
import pytest
from conftest import ROOT
from numba.core import event
from packaging.requirements import Requirement

import gainset.engine.runtime.jit  # noqa: F401 (It listens for compilations.)
from gainset.model import progress
from gainset.model.progress import Budget

FEW_KERNELS = "import gainset; print(gainset.read([['a', 'a']]).baskets())"
ITS_OUTPUT = "[{'a': 2}]\n"


def run_python(code, cache_folder):
    command = [sys.executable, "-c", code]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache_folder)}
    return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=120)


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_damaged_cache_is_compiled_again_and_mended(tmp_path, ending):
    run_python(FEW_KERNELS, tmp_path)
    for path in tmp_path.rglob(f"*.{ending}"):
        path.write_bytes(path.read_bytes()[:200])
    with_damage = run_python(FEW_KERNELS, tmp_path)
    after_mending = run_python(FEW_KERNELS, tmp_path)
    assert with_damage.stdout == after_mending.stdout == ITS_OUTPUT
    assert "Compiling" in with_damage.stderr
    assert after_mending.stderr == ""


@pytest.mark.parametrize(
    "harm",
    [
        "def full(*_): raise OSError(28, 'No space')\ncaching.IndexDataCacheFile.save = full",
        "del caching.Cache._load_overload",
    ],
)
def test_a_cache_that_cannot_be_written_or_has_changed_stops_nothing(tmp_path, harm):
    code = f"from numba.core import caching\n{harm}\n{FEW_KERNELS}"
    assert run_python(code, tmp_path).stdout == ITS_OUTPUT


def test_no_untested_numba_can_be_installed():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    requirements = [Requirement(line) for line in project["dependencies"]]
    versions_of = {requirement.name: requirement.specifier for requirement in requirements}
    allowed = versions_of["numba"]
    assert numba.__version__ in allowed
    assert "0.99" not in allowed


def test_compiling_counts_toward_no_time_limit(monkeypatch):
    now = [0]
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: now[0]))
    monkeypatch.setattr(progress.WORK_CLOCK, "_seconds_stopped", 0)
    budget = Budget(time_limit=2)
    with event.trigger_event("numba:compile", data={"dispatcher": numba.njit(lambda: None)}):
        now[0] += 3
        assert not budget.spent
    assert not budget.spent
    now[0] += 3
    assert budget.spent
