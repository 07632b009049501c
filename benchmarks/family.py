"""The other utility problems, and levels, beside SPMF."""

from functools import partial
from pathlib import Path

import polars as pl
from harness import (
    GAINSET,
    SCRATCH,
    arguments,
    in_turn,
    peak_megabytes,
    process,
    row,
    spmf,
    table,
    timed,
)

import gainset
from gainset.spmf.mining import Job

PROBLEMS = {  # For each algorithm, its parameters on each data set.
    "CHUI-MinerMax": {"chess": [500000], "retail": [5000]},
    "HAUI-Miner": {"mushroom": [40000], "retail": [2000]},
    "FCHM_bond": {"chess": [300000, 0.7], "retail": [2000, 0.1]},
    "FCHM_allconfidence": {"chess": [300000, 0.7], "retail": [2000, 0.1]},
}
LEVELS = ["department", "product_category", "product_type"]
K = 100


def run_in_this_process(algorithm: str, job_arguments: list[str]) -> int:
    """Does what `gainset run` does, and returns the number of itemsets."""
    job = Job.of(algorithm, job_arguments)
    result = job.solve(job.read())
    job.write(result)
    return len(result)


def beside_spmf(folder: Path, jar: Path) -> None:
    table("Problem", "Data", "Itemsets", "Ours, s", "Our peak MB", "SPMF, s", "Ratio")
    for algorithm, cases in PROBLEMS.items():
        for name, parameters in cases.items():
            source = folder / f"{name}.txt"
            job_arguments = [str(word) for word in (source, SCRATCH / "ours.txt", *parameters)]
            seconds, count = timed(run_in_this_process, algorithm, job_arguments, runs=3)
            megabytes = process(*GAINSET, "run", algorithm, *job_arguments).megabytes
            peer, _ = spmf(jar, algorithm, source, *parameters, cap=20)
            peer_seconds = peer.mark(peer.reported_seconds)
            ratio = peer.mark(peer.reported_seconds / seconds)
            row([algorithm, name, count, seconds, megabytes, peer_seconds, ratio])


def write_finest_level(data: gainset.Transactions, path: Path) -> None:
    """Writes the transactions as SPMF's lines, with the items of the finest level from 1."""
    finest = data.keep_entries(data.catalog.finest[data.items.flat])
    items_by_row = finest.items.tolist()
    values_by_row = finest.items.holding(finest.values).tolist()
    with path.open("w") as out:
        for items, values in zip(items_by_row, values_by_row, strict=True):
            if items:
                item_field = " ".join(str(item + 1) for item in items)
                value_field = " ".join(map(str, values))
                out.write(f"{item_field}:{sum(values)}:{value_field}\n")


def write_taxonomy(data: gainset.Transactions, path: Path) -> None:
    """Writes a line `child,parent` for each item below the coarsest level."""
    depths = data.catalog.depths
    with path.open("w") as out:
        for child, relatives in enumerate(data.catalog.kin.tolist()):
            for relative in relatives:
                if depths[relative] == depths[child] - 1:
                    out.write(f"{child + 1},{relative + 1}\n")


def levels(sales: Path, jar: Path) -> None:
    lines = sales / "grocery_lines.parquet"
    products = sales / "grocery_products.parquet"
    joined = SCRATCH / "joined.parquet"
    joined_lines = pl.read_parquet(lines).join(
        pl.read_parquet(products), on="product_id", maintain_order="left"
    )
    joined_lines.write_parquet(joined)

    def top_of(source: Path, **options: object) -> gainset.Itemsets:
        return gainset.top_k(gainset.read(source, **options), K)

    one_level, joined_table = in_turn(
        partial(top_of, lines, names=products, level=LEVELS[-1]),
        partial(top_of, joined, item=LEVELS[-1]),
        runs=3,
    )
    seconds, best = timed(top_of, lines, names=products, level=LEVELS, runs=3)

    write_finest_level(best.data, SCRATCH / "types.txt")
    write_taxonomy(best.data, SCRATCH / "tree.txt")
    threshold = best.units[-1]
    peer, _ = spmf(jar, "FEACP", SCRATCH / "types.txt", threshold, "tree.txt", cap=60)
    peer_seconds = peer.mark(peer.reported_seconds)
    reading = f"gainset.read({str(lines)!r}, names={str(products)!r}, level={LEVELS})"
    megabytes = peak_megabytes(f"import gainset; gainset.top_k({reading}, {K})")

    table(f"Top {K} of grocery, from Parquet", "Ours, s", "Beside", "Its seconds", "Our peak MB")
    row(["One level", one_level.seconds, "The joined table", joined_table.seconds, ""])
    row(["Three levels", seconds, "FEACP, told the threshold", peer_seconds, megabytes])


def main() -> None:
    options = arguments(__doc__, needs_jar=True)
    folder = options.shared / "data"
    beside_spmf(folder / "utility", options.jar)
    levels(folder / "sales", options.jar)


if __name__ == "__main__":
    main()
