"""Top-k beside SPMF, on the untargeted rows of expected/top-k.tsv. Times are in seconds."""

import os
import sys
from pathlib import Path

from harness import (
    GAINSET,
    SCRATCH,
    Run,
    arguments,
    expected,
    fastest_threshold_miner,
    geometric_mean,
    process,
    row,
    spmf,
    table,
    timed,
    utilities_in,
)

import gainset

CAP = 20.0  # Seconds for a peer.
OUT = SCRATCH / "ours.txt"
PAMI = """
import sys, time
from PAMI.highUtilityPattern.basic.EFIM import EFIM
start = time.perf_counter()
miner = EFIM(sys.argv[1], int(sys.argv[2]), " ")
miner.mine()
print("RESULT", time.perf_counter() - start, len(miner.getPatterns()))
"""


def file_to_file(path: Path, k: int) -> gainset.Itemsets:
    result = gainset.top_k(gainset.read(path), k)
    result.write(OUT)
    return result


def only_read_and_write(path: Path, result: gainset.Itemsets) -> None:
    gainset.read(path)
    result.write(OUT)


def pami(path: Path, threshold: str) -> Run:
    run = process(sys.executable, "-c", PAMI, path, threshold, cap=CAP)
    if not run.stopped:
        run.own = float(run.output.split("RESULT")[1].split()[0])
    return run


def start_up(jar: Path) -> None:
    tiny = SCRATCH / "tiny.txt"
    tiny.write_text("1 2:8:5 3\n1 3:9:5 4\n")
    command = [*GAINSET, "top", tiny, "-k", 3, "-o", OUT]
    process(*command)
    ours = min(process(*command).whole for _ in range(5))
    theirs = min(spmf(jar, "THUI", tiny, 3)[0].whole for _ in range(5))
    first = process("env", f"NUMBA_CACHE_DIR={SCRATCH / 'cache'}", *command).whole
    print(
        f"\nA tiny file, whole process: {ours:.2f} s, SPMF {theirs:.2f} s. With compilation: "
        f"{first:.1f} s."
    )


def main() -> None:
    given = arguments(
        __doc__,
        jar=True,
        paths={"dphim": "add DPHIM's program, told the final threshold"},
        told="add the threshold miners, told the final threshold",
        tenth="ask for a tenth of each k",
        pami="add PAMI's EFIM, told it too",
    )
    print(f"{os.cpu_count()} cores")
    start_up(given.jar)
    ratios: dict[str, list[float]] = {
        "THUI, where it finishes": [],
        "the best told": [],
        "PAMI": [],
        "DPHIM, where it finishes": [],
        "our floor": [],
    }
    table(
        *(
            "Data",
            "k",
            "Ours",
            "Floor",
            "THUI",
            "Ratio",
            "Our process",
            "THUI's",
            "Our MB",
            "THUI's",
        ),
        *["Best told", "Ratio", "Its process"] * given.told,
        *["DPHIM", "Ratio"] * bool(given.dphim),
        *["PAMI"] * given.pami,
    )
    for case in expected(given.shared, "top-k.tsv"):
        if case["target"] != "-":
            continue
        path, k = given.shared / "data" / "utility" / f"{case['data']}.txt", int(case["k"])
        assert file_to_file(path, k).units[-1] == int(case["kth"])
        k //= 10 if given.tenth else 1
        ours, result = timed(file_to_file, path, k)
        floor, _ = timed(only_read_and_write, path, result)
        whole = process(*GAINSET, "top", path, "-k", k, "-o", OUT)
        utilities = result.units.tolist()
        assert utilities_in(OUT) == utilities
        threshold = str(utilities[-1])
        ratios["our floor"].append(ours / floor)

        thui, out = spmf(given.jar, "THUI", path, k, cap=CAP)
        agrees = thui.stopped or utilities_in(out)[:k] == utilities
        ratios["THUI, where it finishes"] += [thui.own / ours] * (not thui.stopped)
        cells = [
            case["data"],
            k,
            ours,
            floor,
            thui.mark(thui.own) + " (differs)" * (not agrees),
            thui.own / ours,
        ]
        cells += [
            whole.whole,
            thui.mark(thui.whole),
            whole.megabytes,
            "" if thui.stopped else thui.megabytes,
        ]
        if given.told:
            dense = len(result.data.values) > 15 * len(result.data)
            name, told, found = fastest_threshold_miner(given.jar, path, threshold, dense, CAP)
            assert told.stopped or found[:k] == utilities
            ratios["the best told"].append(told.own / ours)
            cells += [f"{told.mark(told.own)} {name}", told.own / ours, told.whole]
        if given.dphim:
            options = "-a", "efim", "-s", "sp", "-t", os.cpu_count(), "-m", threshold
            peer = process(given.dphim, *options, "-i", path, "-o", SCRATCH / "dphim.txt", cap=CAP)
            assert peer.stopped or not peer.status, peer.output
            ratios["DPHIM, where it finishes"] += [peer.whole / ours] * (not peer.stopped)
            cells += [peer.mark(peer.whole), peer.whole / ours]
        if given.pami:
            python = pami(path, threshold)
            ratios["PAMI"].append(python.own / ours)  # At least this, where it was stopped.
            cells.append(python.mark(python.own))
        row(cells)
    print(
        "\nGeometric means:",
        "; ".join(f"{name} {geometric_mean(r)}" for name, r in ratios.items() if r),
    )


if __name__ == "__main__":
    main()
