"""Whether default bundles hold in later months, and partners beside DuckDB and fastapriori."""

import sys
from collections import Counter
from functools import partial
from pathlib import Path

import duckdb
import polars as pl
from fastapriori import find_associations
from harness import arguments, in_turn, process, row, table

import gainset

SELF_JOIN = """
    select a.item, b.item as partner, count(*) as support
    from lines a join lines b on a.basket = b.basket and a.item <> b.item
    group by a.item, b.item having support >= 5
    qualify row_number() over (partition by a.item order by support desc) <= 5
"""


def holdouts(sales: Path) -> None:
    grocery, products = sales / "grocery_lines.parquet", sales / "grocery_products.parquet"
    table("Default bundles, chosen on nine months", "Held of 20", "By value alone")
    for name, data in {
        "Online Retail": gainset.read(sales / "online_retail.csv.gz"),
        "Grocery products": gainset.read(grocery),
        "Grocery product types": gainset.read(grocery, names=products, level="product_type"),
    }.items():
        ask = partial(gainset.bundles, data, holdout="3m")
        row([name, *(int(ask(min_attraction=floor)["held"].sum()) for floor in (None, 0))])


def hit_rates(retail: Path) -> None:
    """Of a later order's products, the share that have one of their five partners beside them."""
    earlier = gainset.read(retail, until="2011-08", returns="drop")
    later = gainset.read(retail, since="2011-09", returns="drop").baskets()
    table("Partners by", "Hit rate", "Products that get the commonest partner")
    for by in ("orders", "value"):
        partners: dict[object, set[object]] = {}
        for found in gainset.partners(earlier, 5, by=by):
            partners.setdefault(found.item, set()).add(found.partner)
        hits = [
            not partners[item].isdisjoint(basket)
            for basket in later
            for item in basket
            if 2 <= len(basket) <= 50 and item in partners
        ]
        given = Counter(partner for own in partners.values() for partner in own)
        row([by, sum(hits) / len(hits), f"{max(given.values()) / len(partners):.1%}"])


def speeds(sales: Path) -> None:
    grocery, retail = sales / "grocery_lines.parquet", sales / "online_retail.csv.gz"
    frames = {
        grocery: pl.read_parquet(grocery).select(basket="basket_id", item="product_id"),
        retail: pl.read_csv(retail, infer_schema=False).select(
            basket="InvoiceNo", item="StockCode"
        ),
    }
    table(
        "Partners from a DataFrame",
        "Ours, s",
        "Times fastapriori's speed",
        "Times DuckDB's",
        "Our peak MB",
    )
    for path, frame in frames.items():
        lines, database = frame.unique(maintain_order=True), duckdb.connect()
        database.register("lines", lines)
        share, table_for_pandas = 5 / lines["basket"].n_unique(), lines.to_pandas()
        (ours, _), (rust, _), (sql, _) = in_turn(
            lambda lines=lines: gainset.partners(lines, 5, min_support=5).to_polars(),
            partial(find_associations, table_for_pandas, "basket", "item", min_support=share),
            lambda database=database: database.sql(SELF_JOIN).pl(),
            runs=3,
        )
        script = "import gainset, sys; gainset.partners(sys.argv[1])"
        row(
            [
                path.name,
                ours,
                rust / ours,
                sql / ours,
                process(sys.executable, "-c", script, path).megabytes,
            ]
        )


def main() -> None:
    sales = arguments(__doc__).shared / "data" / "sales"
    hit_rates(sales / "online_retail.csv.gz")
    speeds(sales)
    holdouts(sales)


if __name__ == "__main__":
    main()
