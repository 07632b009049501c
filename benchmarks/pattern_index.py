"""The TMKU paper's workloads: the direct search beside the paper's route, and its pruning."""

from harness import arguments, row, table, timed

import gainset
from gainset.engine.index.lookup import Strategies

# Chainstore is not at hand, so grocery stands in for it.
WORKLOADS = [
    ("ecommerce", 150561222, 5000),
    ("ecommerce", 150561222, 30000),
    ("foodmart", 1340, 1000),
    ("mushroom", 110, 1000),
    ("mushroom", 110, 6000),
    ("mushroom", [90, 110], 1000),
    ("retail", 976, 100),
    ("t10i4d100k", 71, 100),
    ("grocery", 7837, 210),
]
VARIANTS = {
    "Nodes": Strategies(),
    "Without 3": Strategies(twu=False),
    "Without 4": Strategies(remaining=False),
    "Without 5": Strategies(order=False),
    "With none": Strategies(False, False, False),
}


def main() -> None:
    given = arguments(__doc__)
    print(
        "The index is told the highest floor that still answers. "
        "Nodes are counted for a tenth of k."
    )
    table("Data", "Target", "k", "Direct, ms", "Stored", "Build, ms", "Query, ms", *VARIANTS)
    for name, target, k in WORKLOADS:
        data = gainset.read(given.shared / "data" / "utility" / f"{name}.txt")
        direct, answer = timed(gainset.top_k, data, k, target=target)
        cells = [name, str(target), k, 1000 * direct]
        try:
            build, index = timed(
                gainset.PatternIndex.build, data, min_utility=answer[-1].utility, runs=1
            )
        except gainset.InputError:
            row([*cells, "over 5,000,000", *[""] * 7])
            continue
        query, again = timed(index.query, k, target=target)
        assert list(again) == list(answer)
        nodes = [
            index.query(k // 10, target=target, strategies=on).facts["nodes_visited"]
            for on in VARIANTS.values()
        ]
        row([*cells, len(index), 1000 * build, 1000 * query, *nodes])


if __name__ == "__main__":
    main()
