"""Top-k and low-cost beside another checkout of gainset, taking turns so that noise hits both."""

import os
import subprocess
import sys
from pathlib import Path

from harness import SCRATCH, arguments, expected, geometric_mean, row, table

WORKER = """
import sys, time, gainset
for line in sys.stdin:
    start = time.perf_counter()
    eval(line)
    print(time.perf_counter() - start, flush=True)
"""
SECONDS_A_CASE = 4


def worker(source: Path) -> subprocess.Popen:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    environment = os.environ | {"PYTHONPATH": str(source)}
    return subprocess.Popen([sys.executable, "-c", WORKER], env=environment, **pipes)


def seconds(process: subprocess.Popen, job: str) -> float:
    print(job, file=process.stdin)
    return float(process.stdout.readline())


def main() -> None:
    given = arguments(__doc__, paths={"other": "the root of the other checkout"})
    data, out = given.shared / "data", str(SCRATCH / "out.txt")
    jobs = {"top-k": {}, "low-cost": {}}
    for case in expected(given.shared, "top-k.tsv"):
        if case["target"] == "-":
            path = str(data / "utility" / f"{case['data']}.txt")
            jobs["top-k"][case["data"]] = f"gainset.top_k({path!r}, {case['k']}).write({out!r})"
    for case in expected(given.shared, "low-cost.tsv"):
        limits = str(data / f"{case['data']}.txt"), case["min_utility"], case["max_cost"]
        jobs["low-cost"][case["data"]] = (
            f"gainset.low_cost(*{limits}, min_support={case['min_support']!r})"
        )

    with worker(Path(__file__).parents[1] / "src") as ours, worker(given.other / "src") as other:
        for question, cases in jobs.items():
            table(question, "This checkout, s", "The other, s", "Speed-up")
            ratios = []
            for name, job in cases.items():
                runs = []
                while len(runs) < 3 or sum(map(sum, runs[1:])) < SECONDS_A_CASE:
                    runs.append((seconds(ours, job), seconds(other, job)))
                mine, theirs = map(min, zip(*runs, strict=True))
                ratios.append(theirs / mine)
                row([name, mine, theirs, ratios[-1]])
            print(f"\nGeometric mean: {geometric_mean(ratios)}")


if __name__ == "__main__":
    main()
