"""Every benchmark runs to its end on tiny data, so that none can rot. No time is looked at."""

import contextlib
import importlib.util
import io
import sys
from functools import partial

import pytest
from conftest import ROOT
from stand_ins import PYTHON_PEERS, TABLES, run_here, write_shared

FOLDER = ROOT / "benchmarks"
BENCHMARKS = sorted(path.stem for path in FOLDER.glob("*.py") if path.stem != "harness")
FURTHER_ARGUMENTS = {
    "top_k": ["--told", "--dphim", "dphim"],
    "threshold": ["--dphim", "dphim"],
    "other_checkout": ["--other", ROOT],
}
# In the place of constants that suit only the real data, or would take long.
SMALL_CONSTANTS = {
    "classifier": {"LABELS": TABLES, "NOISE_TABLES": 1},
    "cores": {"RUNS": 1},
    "explorer": {"PRODUCTS": 2},
    "exports": {"SUPPORTS": {"chess": 3}},
    "family": {"PROBLEMS": {"FCHM_bond": {"chess": [20, 0.1]}}},
    "forecast": {"FIRST_WEEKS": (40,)},
    "frequent": {"SUPPORTS": {"chess": 3}, "RULE_SUPPORTS": {"baskets/groceries.csv": 3}},
    "large_data": {"LINES": 4000, "FILES": 2, "COPIES": (1, 2), "TARGET_RANK": 3, "ITEMS": 600},
    "other_checkout": {"FEWEST_RUNS": 1, "SECONDS_A_CASE": 0},
    "recommend": {"CARTS": 50},
    "sweep": {"COPIES": (1,), "QUESTIONS": {"k=5": {"k": 5}}},
    "threshold": {"LARGE_ANSWERS": [("chess", 20)]},
}


@pytest.fixture(scope="module")
def shared(tmp_path_factory, lines):
    folder = tmp_path_factory.mktemp("shared")
    write_shared(folder, lines)
    return folder


def loaded(name):
    """The script as a module, which is kept apart from any other of its name."""
    spec = importlib.util.spec_from_file_location(name, FOLDER / f"{name}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def harness(monkeypatch):
    monkeypatch.setitem(sys.modules, "harness", None)  # For `dataclass`, and to be put back.
    spec = importlib.util.spec_from_file_location("harness", FOLDER / "harness.py")
    sys.modules["harness"] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    yield module
    module._scratch.cleanup()


@pytest.fixture
def run_benchmark(harness, shared, monkeypatch, capfd):
    """Runs a benchmark in this process, with each job timed once. Returns its tables' rows."""

    def process(*command, cap=None):
        output, status = run_here(*command)
        return harness.Run(seconds=1.0, megabytes=1.0, output=output, status=status)

    def once(timer):
        return lambda *jobs, runs=None, **keywords: timer(*jobs, runs=1, **keywords)

    monkeypatch.setattr(harness, "process", process)
    for timer in ("timed", "in_turn", "median_run"):
        monkeypatch.setattr(harness, timer, once(getattr(harness, timer)))
    for name, stand_in in PYTHON_PEERS.items():
        monkeypatch.setitem(sys.modules, name, stand_in)

    def run(name, *arguments):
        module = loaded(name)
        for constant, value in SMALL_CONSTANTS.get(name, {}).items():
            monkeypatch.setattr(module, constant, value)
        if name == "large_data":
            keep_in_this_process(module, monkeypatch)
        if name == "pattern_index":
            module.WORKLOADS = [module.Workload("chess", target=5, k=20)]
        common = ["--shared", shared, "--jar", "spmf.jar"]
        monkeypatch.setattr("sys.argv", list(map(str, [name, *common, *arguments])))
        module.main()
        return [line for line in capfd.readouterr().out.splitlines() if line.startswith("|")]

    return run


def keep_in_this_process(large_data, monkeypatch):
    """Gives it workers that are threads, and a short search."""
    monkeypatch.setattr(
        large_data, "cluster", partial(large_data.cluster, processes=False, protocol="tcp")
    )
    monkeypatch.setattr(large_data, "LONG_SEARCH", {"k": 5, "max_length": 2})
    monkeypatch.setattr(large_data, "WORKER_MEMORY", "100GB")
    process = large_data.process

    def process_or_workers(*command, cap=None):
        if "--on-small-workers" not in command:
            return process(*command)
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            large_data.on_small_workers(str(command[-1]))
        return sys.modules["harness"].Run(1.0, 1.0, printed.getvalue())

    monkeypatch.setattr(large_data, "process", process_or_workers)


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks measure memory as Linux tells")
class TestOnTinyData:
    @pytest.mark.parametrize("name", BENCHMARKS)
    def test_a_benchmark_prints_its_tables(self, run_benchmark, name):
        headings, rule, first_row, *_ = run_benchmark(name, *FURTHER_ARGUMENTS.get(name, []))
        assert headings.count("|") == rule.count("|") == first_row.count("|")

    def test_the_sweep_runs_every_command(self, run_benchmark):
        assert len(run_benchmark("sweep", "--commands")) > 40

    def test_a_process_is_measured_or_stopped(self, harness):
        run = harness.process(sys.executable, "-c", "print(len(bytearray(200 * 2**20))); exit(3)")
        assert (run.output.split()[0], run.status, run.stopped) == ("209715200", 3, False)
        assert run.megabytes > 200
        assert harness.process("sleep", 60, cap=0.1).stopped
