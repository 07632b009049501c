"""Top-k beside SPMF, on the untargeted rows of expected/top-k.tsv. Times are in seconds."""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from harness import (
    GAINSET,
    SCRATCH,
    Run,
    arguments,
    dphim,
    expected,
    fastest_threshold_miner,
    geometric_mean,
    is_dense,
    median_run,
    process,
    row,
    spmf,
    table,
    timed,
    utilities_in,
)

import gainset

CAP = 20.0  # Seconds for a peer.
START_UP_RUNS = 5
OUT = SCRATCH / "ours.txt"
# The geometric means of the last line, in their order.
MEANS = (
    "THUI, where it finishes",
    "the best told, where one finishes",
    "PAMI",
    "DPHIM, where it finishes",
    "our floor",
    "THUI, as whole processes",
    "DPHIM, as whole processes",
)
PAMI = """
import sys, time
from PAMI.highUtilityPattern.basic.EFIM import EFIM
start = time.perf_counter()
miner = EFIM(sys.argv[1], int(sys.argv[2]), " ")
miner.mine()
print("RESULT", time.perf_counter() - start, len(miner.getPatterns()))
"""


class Ours(NamedTuple):
    """Our answer to one case, and what it took."""

    path: Path
    k: int
    utilities: list[int]
    dense: bool
    seconds: float
    floor_seconds: float  # To read the file and write the result, with no search.
    process: Run

    @property
    def threshold(self) -> int:
        return self.utilities[-1]


class Comparison(NamedTuple):
    cells: list[object]
    ratio: float | None  # The peer's time over ours, if that counts toward the mean.
    process_ratio: float | None = None  # The same, of both whole processes.


class Peer(NamedTuple):
    name: str
    headings: list[str]
    compare: Callable[[Ours], Comparison]


def file_to_file(path: Path, k: int) -> gainset.Itemsets:
    result = gainset.top_k(gainset.read(path), k)
    result.write(OUT)
    return result


def only_read_and_write(path: Path, result: gainset.Itemsets) -> None:
    gainset.read(path)
    result.write(OUT)


def measure_ours(path: Path, k: int) -> Ours:
    seconds, result = timed(file_to_file, path, k, runs=11)
    floor = timed(only_read_and_write, path, result)
    run = median_run(partial(process, *GAINSET, "top", path, "-k", k, "-o", OUT))
    utilities = result.units.tolist()
    assert utilities_in(OUT) == utilities
    return Ours(
        path=path,
        k=k,
        utilities=utilities,
        dense=is_dense(result.data),
        seconds=seconds,
        floor_seconds=floor.seconds,
        process=run,
    )


def beside_thui(ours: Ours, jar: Path) -> Comparison:
    thui, out = spmf(jar, "THUI", ours.path, ours.k, cap=CAP)
    thui_seconds = thui.mark(thui.reported_seconds)
    if not thui.stopped and utilities_in(out)[: ours.k] != ours.utilities:
        thui_seconds += " (differs)"
    ratio = thui.reported_seconds / ours.seconds
    cells = [
        thui_seconds,
        ratio,
        ours.process.seconds,
        thui.mark(thui.seconds),
        ours.process.megabytes,
        "" if thui.stopped else thui.megabytes,
    ]
    if thui.stopped:
        return Comparison(cells, None)
    return Comparison(cells, ratio, thui.seconds / ours.process.seconds)


def beside_threshold_miners(ours: Ours, jar: Path) -> Comparison:
    algorithm, run, utilities = fastest_threshold_miner(
        jar, ours.path, ours.threshold, dense=ours.dense, cap=CAP
    )
    assert run.stopped or utilities[: ours.k] == ours.utilities
    ratio = run.reported_seconds / ours.seconds
    cells = [f"{run.mark(run.reported_seconds)} {algorithm}", ratio, run.seconds]
    return Comparison(cells, None if run.stopped else ratio)


def beside_dphim(ours: Ours, program: Path) -> Comparison:
    run = median_run(partial(dphim, program, ours.path, ours.threshold, cap=CAP))
    ratio = run.seconds / ours.seconds
    cells = [run.mark(run.seconds), ratio]
    if run.stopped:
        return Comparison(cells, None)
    return Comparison(cells, ratio, run.seconds / ours.process.seconds)


def beside_pami(ours: Ours) -> Comparison:
    """Where PAMI was stopped, its ratio is a lower bound."""
    run = process(sys.executable, "-c", PAMI, ours.path, ours.threshold, cap=CAP)
    if run.stopped:
        seconds = CAP
    else:
        _, _, report = run.output.partition("RESULT")
        seconds = float(report.split()[0])
    return Comparison([run.mark(seconds)], seconds / ours.seconds)


def chosen_peers(options) -> list[Peer]:
    headings = ["THUI", "Ratio", "Our process", "THUI's", "Our MB", "THUI's"]
    peers = [Peer("THUI, where it finishes", headings, partial(beside_thui, jar=options.jar))]
    if options.told:
        compare = partial(beside_threshold_miners, jar=options.jar)
        headings = ["Best told", "Ratio", "Its process"]
        peers.append(Peer("the best told, where one finishes", headings, compare))
    if options.dphim:
        compare = partial(beside_dphim, program=options.dphim)
        peers.append(Peer("DPHIM, where it finishes", ["DPHIM", "Ratio"], compare))
    if options.pami:
        peers.append(Peer("PAMI", ["PAMI"], beside_pami))
    return peers


def start_up(jar: Path) -> None:
    """Times whole processes on a tiny file, and ours once more with an empty cache."""
    tiny = SCRATCH / "tiny.txt"
    tiny.write_text("1 2:8:5 3\n1 3:9:5 4\n")
    k = 3
    command = [*GAINSET, "top", tiny, "-k", k, "-o", OUT]
    process(*command)
    ours = min(process(*command).seconds for _ in range(START_UP_RUNS))
    spmf_runs = [spmf(jar, "THUI", tiny, k) for _ in range(START_UP_RUNS)]
    theirs = min(run.seconds for run, _ in spmf_runs)
    compiling = process("env", f"NUMBA_CACHE_DIR={SCRATCH / 'cache'}", *command).seconds
    print(
        f"\nA tiny file, whole process: {ours:.2f} s, SPMF {theirs:.2f} s. With compilation: "
        f"{compiling:.1f} s."
    )


def main() -> None:
    options = arguments(
        __doc__,
        needs_jar=True,
        paths={"dphim": "add DPHIM's program, told the final threshold"},
        switches={
            "told": "add the threshold miners, told the final threshold",
            "tenth": "ask for a tenth of each k",
            "pami": "add PAMI's EFIM, told it too",
        },
    )
    print(f"{os.cpu_count()} cores")
    start_up(options.jar)

    peers = chosen_peers(options)
    ratios = {name: [] for name in MEANS}
    peer_headings = [heading for peer in peers for heading in peer.headings]
    table("Data", "k", "Ours", "Floor", *peer_headings)
    for case in expected(options.shared, "top-k.tsv"):
        if case["target"] != "-":
            continue
        path = options.shared / "data" / "utility" / f"{case['data']}.txt"
        k = int(case["k"])
        assert file_to_file(path, k).units[-1] == int(case["kth"])
        ours = measure_ours(path, k // 10 if options.tenth else k)
        ratios["our floor"].append(ours.seconds / ours.floor_seconds)
        cells = [case["data"], ours.k, ours.seconds, ours.floor_seconds]
        for peer in peers:
            comparison = peer.compare(ours)
            cells += comparison.cells
            if comparison.ratio is not None:
                ratios[peer.name].append(comparison.ratio)
            if comparison.process_ratio is not None:
                program = peer.name.partition(",")[0]
                ratios[f"{program}, as whole processes"].append(comparison.process_ratio)
        row(cells)
    means = [f"{name} {geometric_mean(values)}" for name, values in ratios.items() if values]
    print("\nGeometric means:", "; ".join(means))


if __name__ == "__main__":
    main()
