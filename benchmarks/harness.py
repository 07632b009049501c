"""What the benchmarks share: their arguments, timers, SPMF, and tables in Markdown."""

import argparse
import csv
import math
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import timeit
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

CAP = 60.0  # Seconds, after which a process is stopped.
GAINSET = [sys.executable, "-m", "gainset"]
_scratch = tempfile.TemporaryDirectory(prefix="gainset-")
SCRATCH = Path(_scratch.name)

_LONG_RUN = 4  # Seconds.
_DENSE_LENGTH = 15  # Data is dense if its transactions have more items than this, on average.
_OUTPUT_QUOTED = 2000  # Characters from the end of a failed process's output.


def arguments(
    description: str | None,
    *,
    needs_jar: bool = False,
    paths: dict[str, str] | None = None,
    switches: dict[str, str] | None = None,
) -> argparse.Namespace:
    """Parses the command line. `paths` and `switches` are further options, each with its help."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--shared", type=Path, default=Path("../shared"), help="holds data/ and expected/"
    )
    parser.add_argument("--jar", type=Path, required=needs_jar, help="spmf.jar")
    for name, help in (paths or {}).items():
        parser.add_argument(f"--{name}", type=Path, help=help)
    for name, help in (switches or {}).items():
        parser.add_argument(f"--{name}", action="store_true", help=help)
    return parser.parse_args()


def expected(shared: Path, name: str) -> list[dict[str, str]]:
    """The rows of a table of outside answers."""
    with (shared / "expected" / name).open() as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


class Timing(NamedTuple):
    seconds: float
    result: Any

    @property
    def milliseconds(self) -> float:
        return 1000 * self.seconds


def timed(job: Callable[..., Any], *values: Any, runs: int = 5, **keywords: Any) -> Timing:
    """The median time of `job(*values, **keywords)` over several runs, after one to warm up."""
    result = job(*values, **keywords)
    seconds = []
    for _ in range(runs):
        del result  # So that the time to free it is not counted.
        start = time.perf_counter()
        result = job(*values, **keywords)
        seconds.append(time.perf_counter() - start)
    return Timing(statistics.median(seconds), result)


def in_turn(*jobs: Callable[[], Any], runs: int = 7) -> list[Timing]:
    """Times jobs that take turns, so that a slow spell of the machine falls on all of them."""
    results = [job() for job in jobs]
    seconds_by_job = [[] for _ in jobs]
    for _ in range(runs):
        for job, seconds in zip(jobs, seconds_by_job, strict=True):
            seconds.append(timeit.timeit(job, setup="gc.enable()", number=1))
    return [
        Timing(statistics.median(seconds), result)
        for seconds, result in zip(seconds_by_job, results, strict=True)
    ]


@dataclass(frozen=True)
class Run:
    """What was measured of a process."""

    seconds: float  # From its start to its end.
    megabytes: float  # Its peak memory.
    output: str
    stopped: bool = False
    reported_seconds: float = 0  # The time that a peer reports for itself.
    status: int = 0

    @classmethod
    def stopped_at(cls, cap: float, output: str = "", megabytes: float = math.nan) -> "Run":
        return cls(cap, megabytes, output, stopped=True, reported_seconds=cap)

    def mark(self, figure: float) -> str:
        """A figure that rests on this run, with a mark if that makes it only a lower bound."""
        return f"{figure:.2f} (stopped)" if self.stopped else f"{figure:.2f}"

    def failure(self, name: str) -> RuntimeError:
        return RuntimeError(f"{name} failed: {self.output[-_OUTPUT_QUOTED:]}")


# A child's peak memory starts at its parent's, so a small process in between does the measuring.
_MEASURE = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:])
_, status, usage = os.wait4(child.pid, 0)
seconds = time.perf_counter() - start
megabytes = usage.ru_maxrss / 1024
print(f"\\n{seconds} {megabytes} {os.waitstatus_to_exitcode(status)}")
"""


def process(*command: object, cap: float = CAP) -> Run:
    """Runs a command and measures it. After `cap` seconds it is stopped, with its children."""
    measured_command = [sys.executable, "-S", "-c", _MEASURE, *map(str, command)]
    with subprocess.Popen(
        measured_command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as child:
        timer = threading.Timer(cap, os.killpg, args=(child.pid, signal.SIGKILL))
        timer.start()
        output, _ = child.communicate()
        timer.cancel()
    if child.returncode:
        return Run.stopped_at(cap, output)
    seconds, megabytes, status = output.splitlines()[-1].split()
    return Run(float(seconds), float(megabytes), output, status=int(status))


def peak_megabytes(script: str, *values: object) -> float:
    """The peak memory of a Python script, which gets the values as its arguments."""
    return process(sys.executable, "-c", script, *values).megabytes


def spmf(
    jar: Path, algorithm: str, source: Path, *parameters: object, cap: float = CAP
) -> tuple[Run, Path]:
    """A run of SPMF, and the file that it wrote.

    A run that is out of memory counts as stopped. Any other failure is an error.
    """
    out = SCRATCH / "spmf.txt"
    out.unlink(missing_ok=True)
    java = ["java", "-Xmx10g", "-jar", jar]
    run = process(*java, "run", algorithm, source, out, *parameters, cap=cap)
    reported = re.search(r"time\W*(?P<milliseconds>[\d.]+) ms", run.output, re.IGNORECASE)
    if reported and not run.stopped:
        return replace(run, reported_seconds=float(reported["milliseconds"]) / 1000), out
    if run.stopped or "OutOfMemory" in run.output:
        return Run.stopped_at(cap, run.output, run.megabytes), out
    raise run.failure(f"SPMF's {algorithm}")


def dphim(program: Path, source: Path, threshold: object, cap: float = CAP) -> Run:
    """A run of DPHIM's parallel EFIM, on every core."""
    search = ["-a", "efim", "-s", "sp", "-t", os.cpu_count(), "-m", threshold]
    run = process(program, *search, "-i", source, "-o", SCRATCH / "dphim.txt", cap=cap)
    if run.status:
        raise run.failure("DPHIM")
    return run


def median_run(job: Callable[[], Run], runs: int = 5) -> Run:
    """The run of middle length, among a few. A job that takes seconds is run only once."""
    done = [job()]
    while len(done) < runs and done[0].seconds < _LONG_RUN:
        done.append(job())
    return sorted(done, key=lambda run: run.seconds)[len(done) // 2]


class Fastest(NamedTuple):
    algorithm: str
    run: Run
    utilities: list[int]


def is_dense(data) -> bool:
    return len(data.values) > _DENSE_LENGTH * len(data)


def fastest_threshold_miner(
    jar: Path, source: Path, threshold: object, *, dense: bool, cap: float = CAP
) -> Fastest:
    """The best of SPMF's EFIM, D2HUP and HMiner. One that falls a second behind is stopped."""
    likeliest_first = ["EFIM", "HMiner", "D2HUP"] if dense else ["D2HUP", "HMiner", "EFIM"]
    best = Fastest("none", Run.stopped_at(cap), utilities=[])
    for algorithm in likeliest_first:
        run, out = spmf(jar, algorithm, source, threshold, cap=min(cap, best.run.seconds + 1))
        if not run.stopped and run.reported_seconds < best.run.reported_seconds:
            best = Fastest(algorithm, run, utilities_in(out))
    return best


def utilities_in(path: Path) -> list[int]:
    """The utilities in a file of SPMF's lines, the largest first."""
    texts = re.findall(r"#UTIL: ?(\S+)", path.read_text())
    return sorted((round(float(text)) for text in texts), reverse=True)


def geometric_mean(ratios: Iterable[float]) -> str:
    return f"{statistics.geometric_mean(ratios):.3g}×"


def table(*headings: str) -> None:
    """Starts a table. `row` prints each of its rows, as soon as that is measured."""
    print()
    row(headings)
    row(["---"] * len(headings))


def row(cells: Sequence[object]) -> None:
    print(f"| {' | '.join(map(_spelt, cells))} |", flush=True)


def _spelt(cell: object) -> str:
    """A float has three significant digits, or else all its whole ones."""
    if isinstance(cell, float):
        return f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"
    if isinstance(cell, int):
        return f"{cell:,}"
    return str(cell)
