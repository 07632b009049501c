"""All itemsets above a threshold, file to written file, beside SPMF's fastest, in seconds."""

from pathlib import Path

from harness import (
    SCRATCH,
    arguments,
    expected,
    fastest_threshold_miner,
    geometric_mean,
    row,
    table,
    timed,
)

import gainset


def file_to_file(path: Path, threshold: str) -> gainset.Itemsets:
    result = gainset.high_utility(path, threshold)
    result.write(SCRATCH / "ours.txt")
    return result


def main() -> None:
    given, ratios = arguments(__doc__, jar=True), []
    table("Data", "Threshold", "Itemsets", "Ours", "SPMF's fastest", "Ratio")
    for case in expected(given.shared, "threshold.tsv")[:6]:
        path = given.shared / "data" / "utility" / f"{case['data']}.txt"
        ours, result = timed(file_to_file, path, case["min_utility"], runs=3)
        dense = len(result.data.values) > 15 * len(result.data)
        name, peer, found = fastest_threshold_miner(given.jar, path, case["min_utility"], dense)
        assert peer.stopped or found == result.units.tolist()
        ratios.append(peer.own / ours)
        row(
            [
                case["data"],
                int(case["min_utility"]),
                len(result),
                ours,
                f"{peer.mark(peer.own)} {name}",
                ratios[-1],
            ]
        )
    print(f"\nGeometric mean: {geometric_mean(ratios)}")


if __name__ == "__main__":
    main()
