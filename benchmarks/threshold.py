"""All itemsets above a threshold, file to written file, beside SPMF and DPHIM, in seconds."""

from functools import partial
from pathlib import Path

from harness import (
    GAINSET,
    SCRATCH,
    arguments,
    dphim,
    expected,
    fastest_threshold_miner,
    geometric_mean,
    is_dense,
    median_run,
    process,
    row,
    table,
    timed,
)

import gainset

CASES = 6  # The first rows of expected/threshold.tsv.
LARGE_ANSWERS = [
    ("mushroom", 100_000),
    ("chess", 350_000),
    ("connect", 14_000_000),
    ("chess", 280_000),
]
NO_LIMIT = 10**8  # On the number of itemsets.


def file_to_file(path: Path, threshold: str) -> gainset.Itemsets:
    result = gainset.high_utility(path, threshold)
    result.write(SCRATCH / "ours.txt")
    return result


def beside_dphim(folder: Path, program: Path) -> None:
    table("Whole processes", "Threshold", "Ours", "DPHIM", "Ratio", "Our peak MB", "DPHIM's")
    ratios = []
    for name, threshold in LARGE_ANSWERS:
        path = folder / f"{name}.txt"
        limits = ["--min-utility", threshold, "--max-results", NO_LIMIT]
        command = [*GAINSET, "mine", path, *limits, "-o", SCRATCH / "ours.txt"]
        ours = median_run(partial(process, *command))
        theirs = median_run(partial(dphim, program, path, threshold))
        ratios.append(theirs.seconds / ours.seconds)
        seconds = [ours.seconds, theirs.seconds]
        row([name, threshold, *seconds, ratios[-1], ours.megabytes, theirs.megabytes])
    print(f"\nGeometric mean: {geometric_mean(ratios)}")


def main() -> None:
    options = arguments(__doc__, needs_jar=True, paths={"dphim": "add DPHIM's program"})
    if options.dphim:
        beside_dphim(options.shared / "data" / "utility", options.dphim)
    table("Data", "Threshold", "Itemsets", "Ours", "SPMF's fastest", "Ratio")
    ratios = []
    for case in expected(options.shared, "threshold.tsv")[:CASES]:
        path = options.shared / "data" / "utility" / f"{case['data']}.txt"
        threshold = case["min_utility"]
        seconds, result = timed(file_to_file, path, threshold, runs=3)
        algorithm, peer, utilities = fastest_threshold_miner(
            options.jar, path, threshold, dense=is_dense(result.data)
        )
        assert peer.stopped or utilities == result.units.tolist()
        ratio = peer.reported_seconds / seconds
        ratios.append(ratio)
        fastest = f"{peer.mark(peer.reported_seconds)} {algorithm}"
        row([case["data"], int(threshold), len(result), seconds, fastest, ratio])
    print(f"\nGeometric mean: {geometric_mean(ratios)}")


if __name__ == "__main__":
    main()
