"""Reading order lines beside Polars' own read and group-by; and bundles beside reading."""

import gzip
import time
from functools import partial
from pathlib import Path
from statistics import median

import polars as pl
from harness import SCRATCH, arguments, in_turn, peak_megabytes, row, table, timed

import gainset
from gainset.mining.hints import near_copies

COPIES = 10
PAST_ANY_BASKET_ID = 10**11
BUNDLES = 20


def grocery_by_polars(path: Path) -> pl.DataFrame:
    key = ["basket_id", "product_id"]
    about_the_order = ["transaction_timestamp", "household_id"]
    read = pl.read_parquet if path.suffix == ".parquet" else pl.read_csv
    lines = read(path, columns=[*key, "sales_value", *about_the_order])
    return lines.group_by(key).agg(pl.col("sales_value").sum(), pl.col(about_the_order).first())


def retail_by_polars(path: Path) -> pl.DataFrame:
    key = ["InvoiceNo", "StockCode"]
    about_the_order = ["InvoiceDate", "CustomerID"]
    columns = [*key, "Description", "Quantity", "UnitPrice", *about_the_order]
    lines = pl.read_csv(path, columns=columns, schema_overrides={"InvoiceNo": pl.String})
    value = (pl.col("Quantity") * pl.col("UnitPrice")).sum()
    return lines.group_by(key).agg(value, pl.col("Description", *about_the_order).first())


def beside_polars(retail: Path, grocery: Path) -> None:
    grocery_as_csv = SCRATCH / "grocery.csv"
    larger_grocery = SCRATCH / f"grocery_times_{COPIES}.parquet"
    lines = pl.read_parquet(grocery)
    lines.write_csv(grocery_as_csv, datetime_format="%F %T")
    copies = [
        lines.with_columns(pl.col("basket_id") + copy * PAST_ANY_BASKET_ID)
        for copy in range(COPIES)
    ]
    pl.concat(copies).write_parquet(larger_grocery)

    retail_as_csv = SCRATCH / "online_retail.csv"
    retail_as_csv.write_bytes(gzip.decompress(retail.read_bytes()))

    table("File", "Ours, s", "Polars, s", "Ratio", "With settings", "Our peak MB")
    settings = SCRATCH / "settings.toml"
    for path in (retail_as_csv, retail, grocery_as_csv, grocery, larger_grocery):
        by_polars = retail_by_polars if "retail" in path.name else grocery_by_polars
        gainset.read(path).settings.save(settings)
        ours, with_settings, theirs = in_turn(
            partial(gainset.read, path),
            partial(gainset.read, path, settings=settings),
            partial(by_polars, path),
        )
        assert len(ours.result.values) == len(theirs.result)
        ratios = [ours.seconds / theirs.seconds, with_settings.seconds / theirs.seconds]
        megabytes = peak_megabytes("import gainset, sys; gainset.read(sys.argv[1])", path)
        row([path.name, ours.seconds, theirs.seconds, *ratios, megabytes])


def bundles_beside_reading(retail: Path) -> None:
    reading = timed(gainset.read, retail, runs=3)
    table(
        "Bundles of Online Retail", "Seconds", "Times the reading", f"Near-copies among {BUNDLES}"
    )
    for target in (None, "REGENCY CAKESTAND 3 TIER", "JUMBO BAG RED RETROSPOT"):
        seconds, bundles = timed(gainset.bundles, reading.result, BUNDLES, target=target, runs=3)
        row([target or "No target", seconds, seconds / reading.seconds, near_copies(bundles)])


def narrowing_beside_reading(grocery: Path) -> None:
    """To the largest store. The first narrowing by a column also types that column."""
    reading, first, later = [], [], []
    for _ in range(5):
        start = time.perf_counter()
        data = gainset.read(grocery)
        reading.append(time.perf_counter() - start)
        for seconds in (first, later):
            start = time.perf_counter()
            gainset.read(data, where="store_id=367")
            seconds.append(time.perf_counter() - start)
    table("Narrowing grocery to one store", "Seconds", "Times the reading")
    for name, seconds in {"The first time": first, "Later": later}.items():
        row([name, median(seconds), median(seconds) / median(reading)])


def main() -> None:
    sales = arguments(__doc__).shared / "data" / "sales"
    retail = sales / "online_retail.csv.gz"
    beside_polars(retail, grocery=sales / "grocery_lines.parquet")
    narrowing_beside_reading(SCRATCH / "grocery.csv")
    bundles_beside_reading(retail)


if __name__ == "__main__":
    main()
