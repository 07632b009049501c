"""What the benchmarks share: their arguments, timers, SPMF, and tables in Markdown."""

import argparse
import csv
import os
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import timeit
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CAP = 60.0
GAINSET = [sys.executable, "-m", "gainset"]
_scratch = tempfile.TemporaryDirectory(prefix="gainset-")
SCRATCH = Path(_scratch.name)


def arguments(
    description: str | None, jar: bool = False, paths: dict[str, str] | None = None, **flags: str
) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--shared", type=Path, default=Path("../shared"), help="holds data/ and expected/"
    )
    parser.add_argument("--jar", type=Path, required=jar, help="spmf.jar")
    for flag, help in (paths or {}).items():
        parser.add_argument(f"--{flag}", type=Path, help=help)
    for flag, help in flags.items():
        parser.add_argument(f"--{flag}", action="store_true", help=help)
    return parser.parse_args()


def expected(shared: Path, name: str) -> list[dict[str, str]]:
    with (shared / "expected" / name).open() as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


def timed(
    job: Callable[..., Any], *values: Any, runs: int = 5, **keywords: Any
) -> tuple[float, Any]:
    """The median seconds of several runs after one to warm up, and the result."""
    result, seconds = job(*values, **keywords), []
    for _ in range(runs):
        del result
        start = time.perf_counter()
        result = job(*values, **keywords)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result


def in_turn(*jobs: Callable[[], Any], runs: int = 7) -> list[tuple[float, Any]]:
    """As `timed`, for jobs that take turns, so that a slow spell of the machine falls on all."""
    results = [job() for job in jobs]
    seconds = [[timeit.timeit(job, "gc.enable()", number=1) for job in jobs] for _ in range(runs)]
    return list(zip(map(statistics.median, zip(*seconds, strict=True)), results, strict=True))


@dataclass
class Run:
    whole: float
    megabytes: float
    output: str
    stopped: bool
    own: float = 0  # The time that a peer reports for itself.
    status: int = 0

    def mark(self, seconds: float) -> str:
        return f"{seconds:.2f}{' (stopped)' * self.stopped}"


# A child's peak memory starts at its parent's, so a small process in between does the measuring.
_MEASURE = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
seconds, code = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
print(f"\\n{seconds} {usage.ru_maxrss / 1024} {code}")
"""


def process(*command: object, cap: float = CAP) -> Run:
    line = [sys.executable, "-S", "-c", _MEASURE, *map(str, command)]
    with subprocess.Popen(
        line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, start_new_session=True
    ) as child:
        timer = threading.Timer(cap, os.killpg, (child.pid, 9))
        timer.start()
        output = child.communicate()[0]
        timer.cancel()
    if child.returncode:
        return Run(cap, float("nan"), output, True, cap)
    seconds, megabytes, status = output.split()[-3:]
    return Run(float(seconds), float(megabytes), output, False, status=int(status))


def spmf(
    jar: Path, algorithm: str, source: Path, *parameters: object, cap: float = CAP
) -> tuple[Run, Path]:
    """A run that is out of memory counts as stopped. Any other failure is an error."""
    out = SCRATCH / "spmf.txt"
    out.unlink(missing_ok=True)
    run = process(
        "java", "-Xmx10g", "-jar", jar, "run", algorithm, source, out, *parameters, cap=cap
    )
    reported = re.search(r"time\W*([\d.]+) ms", run.output, re.IGNORECASE)
    if not (run.stopped or reported or "OutOfMemory" in run.output):
        raise RuntimeError(f"SPMF's {algorithm} failed: {run.output[-2000:]}")
    if run.stopped or not reported:
        return Run(cap, run.megabytes, run.output, True, cap), out
    run.own = float(reported[1]) / 1000
    return run, out


def fastest_threshold_miner(
    jar: Path, source: Path, threshold: object, dense: bool, cap: float = CAP
) -> tuple[str, Run, list[int]]:
    """The best of SPMF's EFIM, D2HUP and HMiner. One that falls behind the best is stopped."""
    best: tuple[str, Run, list[int]] = ("none", Run(cap, float("nan"), "", True, cap), [])
    for algorithm in ["EFIM", "HMiner", "D2HUP"] if dense else ["D2HUP", "HMiner", "EFIM"]:
        run, out = spmf(jar, algorithm, source, threshold, cap=min(cap, best[1].whole + 1))
        if not run.stopped and run.own < best[1].own:
            best = (algorithm, run, utilities_in(out))
    return best


def utilities_in(path: Path) -> list[int]:
    return sorted(
        (round(float(found)) for found in re.findall(r"#UTIL: ?(\S+)", path.read_text())),
        reverse=True,
    )


def geometric_mean(ratios: Iterable[float]) -> str:
    return f"{statistics.geometric_mean(ratios):.3g}×"


def table(*headings: str) -> None:
    print()
    row(headings)
    row(["---"] * len(headings))


def row(cells: Sequence[object]) -> None:
    def spelt(cell: object) -> str:
        if isinstance(cell, float):
            return f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"
        return f"{cell:,}" if isinstance(cell, int) else str(cell)

    print(f"| {' | '.join(map(spelt, cells))} |", flush=True)
