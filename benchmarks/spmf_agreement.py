"""Compares the output of `gainset run` with SPMF's, for every algorithm name, on real data."""

import re
from pathlib import Path

from harness import GAINSET, SCRATCH, arguments, process, row, table

CASES = [
    *(
        (name, "foodmart", [9000])
        for name in ["EFIM", "FHM", "HUI-Miner", "D2HUP", "HMiner", "ULB-Miner"]
    ),
    ("FHN", "mushroom_negative", [300000]),
    ("FHM+", "mushroom", [300000, 2, 5]),
    ("FHMFreq", "mushroom", [400000, 0.22]),
    ("EFIM-Closed", "mushroom", [300000]),
    ("CHUI-Miner", "mushroom", [300000]),
    *((name, "foodmart", [100]) for name in ["TKU", "TKO", "THUI"]),
]


def lines_of(path: Path) -> set[tuple[frozenset[str], tuple[str, ...]]]:
    lines = path.read_text().splitlines() if path.exists() else []
    return {
        (frozenset(line.split("#")[0].split()), tuple(re.findall(r"#\w+: \d+", line)))
        for line in lines
    }


def main() -> None:
    given = arguments(__doc__, jar=True)
    table("Algorithm", "Data", "Parameters", "In both", "Only ours", "Only SPMF's")
    for name, data, parameters in CASES:
        source, outputs = given.shared / "data" / "utility" / f"{data}.txt", []
        for program in (GAINSET, ["java", "-jar", given.jar]):
            (out := SCRATCH / "out.txt").unlink(missing_ok=True)
            process(*program, "run", name, source, out, *parameters)
            outputs.append(lines_of(out))
        ours, theirs = outputs
        row(
            [
                name,
                data,
                " ".join(map(str, parameters)),
                len(ours & theirs),
                len(ours - theirs),
                len(theirs - ours),
            ]
        )


if __name__ == "__main__":
    main()
