"""Compares the output of `gainset run` with SPMF's, for every algorithm name, on real data."""

import re
from pathlib import Path
from typing import Any

from harness import GAINSET, SCRATCH, arguments, process, row, table

CASES = {
    "EFIM FHM FHM(float) HUI-Miner D2HUP HMiner ULB-Miner UPGrowth UPGrowth+ UPHist": (
        "foodmart",
        9000,
    ),
    "IHUP mHUIMiner UFH HUIM-SU Two-Phase HUINIV-Mine": ("foodmart", 9000),
    "EFIM-Closed CHUD CHUI-Miner CLSMiner CHUI-MinerMax": ("foodmart", 9000),
    "HUP-Miner": ("foodmart", 9000, 2),
    "FHN": ("mushroom_negative", 300000),
    "FHM+": ("mushroom", 300000, 2, 5),
    "FHMFreq": ("mushroom", 400000, 0.22),
    "HAUI-Miner HAUIM-GMU EHAUPM": ("foodmart", 4000),
    "FCHM_bond FCHM_allconfidence": ("mushroom", 100000, 0.5),
    "FEACP CLHMiner MLHUIMiner": ("short", 60000, "taxonomy.txt"),
    "TKU TKO THUI": ("foodmart", 100),
    "Apriori Eclat dEclat FPGrowth_itemsets LCMFreq HMine": ("plain", "40%"),
    "FPClose LCM AprioriClose FPMax": ("plain", "40%"),
    "FPGrowth_association_rules Apriori_association_rules": ("plain", "40%", "90%"),
    "FPGrowth_association_rules_with_lift": ("plain", "40%", "90%", 1.1),
}


def lines_of(path: Path) -> set[tuple[Any, ...]]:
    """Each as its sides and its fields, to six digits."""
    lines = path.read_text().splitlines() if path.exists() else []
    return {
        (
            *(frozenset(side.split()) for side in line.split("#")[0].split("==>")),
            *(
                (tag, f"{float(number):.6g}")
                for tag, number in re.findall(r"#(\w+): ([\d.E-]+)", line)
            ),
        )
        for line in lines
    }


def main() -> None:
    given = arguments(__doc__, jar=True)
    folder = given.shared / "data" / "utility"
    sorted_lines = [
        sorted(map(int, line.split(":")[0].split()))
        for line in (folder / "mushroom.txt").read_text().splitlines()
    ]
    (SCRATCH / "plain.txt").write_text(
        "".join(" ".join(map(str, line)) + "\n" for line in sorted_lines)
    )
    short = (folder / "foodmart.txt").read_text().splitlines(keepends=True)[:300]
    (SCRATCH / "short.txt").write_text("".join(short))
    parents = [(item, 2000 + item % 100) for item in range(1, 1560)] + [
        (2000 + kind, 3000 + kind % 10) for kind in range(100)
    ]
    (SCRATCH / "taxonomy.txt").write_text(
        "".join(f"{child},{parent}\n" for child, parent in parents)
    )
    table("Algorithm", "Data", "In both", "Only ours", "Only SPMF's")
    for names, (data, *parameters) in CASES.items():
        source = (SCRATCH if data in ("plain", "short") else folder) / f"{data}.txt"
        for name in names.split():
            outputs = []
            for program in (GAINSET, ["java", "-jar", given.jar]):
                (out := SCRATCH / "out.txt").unlink(missing_ok=True)
                process(*program, "run", name, source, out, *parameters, cap=20)
                outputs.append(lines_of(out))
            ours, theirs = outputs
            row([name, data, len(ours & theirs), len(ours - theirs), len(theirs - ours)])


if __name__ == "__main__":
    main()
