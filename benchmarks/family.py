"""Frequent itemsets beside PyFIM; the other utility problems, and levels, beside SPMF."""

import sys
from functools import partial
from pathlib import Path

import fim
import polars as pl
from harness import (
    GAINSET,
    SCRATCH,
    arguments,
    geometric_mean,
    in_turn,
    process,
    row,
    spmf,
    table,
    timed,
)

import gainset
from gainset.spmf.mining import Job

SUPPORTS = {
    "retail": 10,
    "t10i4d100k": 50,
    "mushroom": 800,
    "chess": 1900,
    "connect": 57000,
    "grocery": 10,
}
PROBLEMS = {
    "CHUI-MinerMax": {"chess": [500000], "retail": [5000]},
    "HAUI-Miner": {"mushroom": [40000], "retail": [2000]},
    "FCHM_bond": {"chess": [300000, 0.7], "retail": [2000, 0.1]},
    "FCHM_allconfidence": {"chess": [300000, 0.7], "retail": [2000, 0.1]},
}
LEVELS = ["department", "product_category", "product_type"]


def beside_pyfim(folder: Path) -> None:
    table("From a list of baskets", "Itemsets", "Ours, s", "Of that, reading", "PyFIM, s", "Ratio")
    ratios = []
    for name, support in SUPPORTS.items():
        baskets = list(map(list, gainset.read(folder / f"{name}.txt").baskets()))
        (ours, found), (reading, _), (theirs, _) = in_turn(
            partial(gainset.frequent, baskets, support),
            partial(gainset.read, baskets),
            partial(fim.fpgrowth, baskets, supp=-support),
            runs=3,
        )
        ratios.append(theirs / ours)
        row([name, len(found), ours, reading, theirs, ratios[-1]])
    print(f"\nGeometric mean: {geometric_mean(ratios)}")


def run(name: str, *given: object) -> int:
    job = Job.of(name, list(map(str, given)))
    job.write(result := job.solve(job.read()))
    return len(result)


def beside_spmf(folder: Path, jar: Path) -> None:
    table("Problem", "Data", "Itemsets", "Ours, s", "Our peak MB", "SPMF, s", "Ratio")
    for name, cases in PROBLEMS.items():
        for data, parameters in cases.items():
            files = folder / f"{data}.txt", SCRATCH / "ours.txt"
            ours, count = timed(run, name, *files, *parameters, runs=3)
            memory = process(*GAINSET, "run", name, *files, *parameters).megabytes
            peer, _ = spmf(jar, name, files[0], *parameters, cap=20)
            row([name, data, count, ours, memory, peer.mark(peer.own), peer.mark(peer.own / ours)])


def levels(sales: Path, jar: Path) -> None:
    lines, products = sales / "grocery_lines.parquet", sales / "grocery_products.parquet"
    joined = pl.read_parquet(lines).join(
        pl.read_parquet(products), on="product_id", maintain_order="left"
    )
    joined.write_parquet(SCRATCH / "joined.parquet")
    (one, _), (before, _) = in_turn(
        lambda: gainset.top_k(gainset.read(lines, names=products, level=LEVELS[-1]), 100),
        lambda: gainset.top_k(gainset.read(SCRATCH / "joined.parquet", item=LEVELS[-1]), 100),
        runs=3,
    )
    ours, best = timed(
        lambda: gainset.top_k(gainset.read(lines, names=products, level=LEVELS), 100), runs=3
    )
    data, depths = best.data, best.catalog.depths
    finest = data.keep_entries(data.catalog.finest[data.items.flat])
    with (SCRATCH / "types.txt").open("w") as out:
        for items, values in zip(
            finest.items.tolist(), finest.items.holding(finest.values).tolist(), strict=True
        ):
            if items:
                print(*(item + 1 for item in items), end=f":{sum(values)}:", file=out)
                print(*values, file=out)
    with (SCRATCH / "tree.txt").open("w") as out:
        for child, kin in enumerate(data.catalog.kin.tolist()):
            out.writelines(
                f"{child + 1},{own + 1}\n" for own in kin if depths[own] == depths[child] - 1
            )
    peer, _ = spmf(jar, "FEACP", SCRATCH / "types.txt", best.units[-1], "tree.txt", cap=60)
    reading = f"gainset.read({str(lines)!r}, names={str(products)!r}, level={LEVELS})"
    script = f"import gainset; gainset.top_k({reading}, 100)"
    table("Top 100 of grocery, from Parquet", "Ours, s", "Beside", "Its seconds", "Our peak MB")
    row(["One level", one, "The joined table", before, ""])
    row(
        [
            "Three levels",
            ours,
            "FEACP, told the threshold",
            peer.mark(peer.own),
            process(sys.executable, "-c", script).megabytes,
        ]
    )


def main() -> None:
    given = arguments(__doc__, jar=True)
    beside_pyfim(given.shared / "data" / "utility")
    beside_spmf(given.shared / "data" / "utility", given.jar)
    levels(given.shared / "data" / "sales", given.jar)


if __name__ == "__main__":
    main()
