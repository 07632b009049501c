"""Low-cost itemsets beside SPMF's LCIM, file to result, on the rows of expected/low-cost.tsv."""

import sys

from harness import arguments, expected, geometric_mean, process, row, spmf, table, timed

import gainset

ALONE = "import gainset, sys; gainset.low_cost(*sys.argv[1:4], min_support=sys.argv[4])"


def main() -> None:
    given, ratios = arguments(__doc__, jar=True), []
    table("Data", "Our itemsets", "SPMF's", "Ours, s", "SPMF, s", "Ratio", "Our peak MB")
    for case in expected(given.shared, "low-cost.tsv"):
        path = given.shared / "data" / f"{case['data']}.txt"
        limits = case["min_utility"], case["max_cost"], case["min_support"]
        ours, result = timed(gainset.low_cost, path, *limits[:2], min_support=limits[2], runs=3)
        assert len(result) == int(case["itemsets"])
        peer, out = spmf(given.jar, "LCIM", path, *limits)
        ratios.append(peer.own / ours)
        memory = process(sys.executable, "-c", ALONE, path, *limits).megabytes
        row(
            [
                path.stem,
                len(result),
                out.read_text().count("\n"),
                ours,
                peer.mark(peer.own),
                ratios[-1],
                memory,
            ]
        )
    print(f"\nGeometric mean: {geometric_mean(ratios)}")


if __name__ == "__main__":
    main()
