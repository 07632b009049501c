"""Reading order lines beside Polars' own read and group-by; and bundles beside reading."""

import sys
from functools import partial
from pathlib import Path

import polars as pl
from harness import SCRATCH, arguments, in_turn, process, row, table, timed

import gainset
from gainset.mining.hints import near_copies

GROCERY = ["basket_id", "product_id", "sales_value", "transaction_timestamp", "household_id"]
RETAIL = [
    "InvoiceNo",
    "StockCode",
    "Description",
    "Quantity",
    "UnitPrice",
    "InvoiceDate",
    "CustomerID",
]


def polars_alone(path: Path) -> pl.DataFrame:
    if "grocery" in path.name:
        lines = (pl.read_parquet if path.suffix == ".parquet" else pl.read_csv)(
            path, columns=GROCERY
        )
        return lines.group_by(GROCERY[:2]).agg(
            pl.col(GROCERY[2]).sum(), pl.col(GROCERY[3:]).first()
        )
    lines = pl.read_csv(path, columns=RETAIL, schema_overrides={"InvoiceNo": pl.String})
    value = (pl.col("Quantity") * pl.col("UnitPrice")).sum()
    return lines.group_by(RETAIL[:2]).agg(value, pl.col("Description", *RETAIL[-2:]).first())


def main() -> None:
    sales = arguments(__doc__).shared / "data" / "sales"
    retail, grocery = sales / "online_retail.csv.gz", sales / "grocery_lines.parquet"
    lines = pl.read_parquet(grocery)
    lines.write_csv(SCRATCH / "grocery.csv", datetime_format="%F %T")
    copies = [lines.with_columns(pl.col("basket_id") + copy * 10**11) for copy in range(10)]
    pl.concat(copies).write_parquet(SCRATCH / "grocery_times_10.parquet")

    table("File", "Ours, s", "Polars, s", "Ratio", "Our peak MB")
    for path in (retail, SCRATCH / "grocery.csv", grocery, SCRATCH / "grocery_times_10.parquet"):
        (ours, data), (theirs, groups) = in_turn(
            partial(gainset.read, path), partial(polars_alone, path)
        )
        assert len(data.values) == len(groups)
        memory = process(
            sys.executable, "-c", "import gainset, sys; gainset.read(sys.argv[1])", path
        ).megabytes
        row([path.name, ours, theirs, ours / theirs, memory])

    reading, data = timed(gainset.read, retail, runs=3)
    table("Bundles of Online Retail", "Seconds", "Times the reading", "Near-copies among 20")
    for target in (None, "REGENCY CAKESTAND 3 TIER", "JUMBO BAG RED RETROSPOT"):
        seconds, result = timed(gainset.bundles, data, 20, target=target, runs=3)
        row([target or "No target", seconds, seconds / reading, near_copies(result)])


if __name__ == "__main__":
    main()
