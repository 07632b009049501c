"""Looks for cliffs: in top-k over k, targets and limits; and in commands, at two sizes.

A + marks an answer that a limit cut short: of time, or of the number of itemsets.
"""

import shlex
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from harness import GAINSET, SCRATCH, arguments, process, row, table

import gainset
from gainset.cli.call import CUT_SHORT

TIME_LIMIT = 10
COMMAND_LIMIT = 90  # So long that every command runs to its end.
USUAL_K = 100
COPIES = (1, 10)
SALES = {  # With the options that read each.
    "online_retail.csv.gz": {},
    "grocery_lines.parquet": {},
    "superstore.csv": {"utility": "Profit"},
}
QUESTIONS = {
    **{f"k={k:,}": {"k": k} for k in (1, 100, 10_000, 1_000_000)},
    **{f"≤{length} items": {"max_length": length} for length in (2, 4, 8, 16)},
    **{f"≥{length} items": {"min_length": length} for length in (3, 10)},
    **{f"support {support}": {"min_support": support} for support in (3, 10, 30, "1%")},
    "closed": {"closed": True},
}
# In a command, FILE is the data, and any other word in capitals comes from that data's own words.
SEARCHES = """
bundles FILE
bundles FILE --holdout 3m
bundles FILE --target ITEM --measures
bundles FILE --min-attraction 0 -k 100
bundles FILE --min-customers 20
bundles FILE --losses
bundles FILE LEVELS
offers FILE --off 10% --margin 40% --audience audience.csv
partners FILE
partners FILE --by value
compare FILE --split DATE
compare FILE --group GROUP
forecast FILE
top FILE
top FILE --by average
top FILE --losses
top FILE --closed
top FILE --min-attraction 1.5
top FILE --min-customers 20
top FILE --min-bond 0.2
top FILE --min-all-confidence 0.2
top FILE --maximal --min-support SHARE
top FILE --maximal
top FILE LEVELS
top FILE -k 1000 --measures --holdout 3m
mine FILE --min-utility WORTH -o mined.txt
frequent FILE
frequent FILE --min-support SHARE
frequent FILE --min-support SHARE --closed
frequent FILE --min-support SHARE --maximal
rules FILE
rules FILE --min-support SHARE --min-confidence 0.6 --non-redundant
low-cost FILE COSTS -k 20 --min-support 0.1%
low-cost FILE COSTS --frontier --min-support 0.1%
index FILE --size 100000 -o index.gainset
"""
OTHERS = """
query index.gainset --target ITEM
info FILE
convert FILE lines.txt
explain FILE ITEM
clusters FILE
dictionary FILE
recommend FILE --cart ITEM
report FILE --off 10% --margin 40% -o month.html
bundles FILE -o report.html
"""


def top_k_cell(data: gainset.Transactions, target: object, question: dict) -> str:
    """The milliseconds of one search."""
    keywords = {"k": USUAL_K} | question
    start = time.perf_counter()
    result = gainset.top_k(data, target=target, time_limit=TIME_LIMIT, **keywords)
    milliseconds = 1000 * (time.perf_counter() - start)
    mark = "" if result.complete else "+"
    return f"{milliseconds:,.0f}{mark}"


def sweep_top_k(folder: Path) -> None:
    """Times every question on loaded data: with no target, a frequent one and a rare one."""
    spmf_files = sorted((folder / "utility").glob("*.txt"))
    sources = {path: {} for path in spmf_files if "names" not in path.name}
    sources |= {folder / "sales" / name: options for name, options in SALES.items()}
    table("Data", "Target", *QUESTIONS)
    for path, options in sources.items():
        data = gainset.read(path, **options)
        by_support = data.catalog.labels[np.argsort(-data.item_supports, kind="stable")].tolist()
        gainset.top_k(data, 1, target=by_support[-1])  # To warm up.
        last_quartile = len(by_support) * 3 // 4
        targets = {"none": None, "frequent": by_support[0], "rare": by_support[last_quartile]}
        for kind, target in targets.items():
            cells = [top_k_cell(data, target, question) for question in QUESTIONS.values()]
            row([path.name, kind, *cells])


class Shop(NamedTuple):
    name: str
    lines: pl.DataFrame
    order_column: str
    buyer_column: str
    cost_column: str
    words: dict[str, str]  # What the commands' words in capitals stand for.


def retail_shop(folder: Path) -> Shop:
    lines = pl.read_csv(
        folder / "online_retail.csv.gz",
        schema_overrides={"InvoiceNo": pl.String},
        try_parse_dates=True,
    )
    return Shop(
        name="Retail",
        lines=lines.with_columns(Kind=pl.col("StockCode").str.slice(0, 3)),
        order_column="InvoiceNo",
        buyer_column="CustomerID",
        cost_column="UnitPrice",
        words={
            "ITEM": "22423",
            "DATE": "2011-07-01",
            "GROUP": "Country=France",
            "LEVELS": "--level Kind --level StockCode",
            "SHARE": "0.5%",
            "WORTH": "0.2%",
        },
    )


def grocery_shop(folder: Path) -> Shop:
    lines = pl.read_parquet(folder / "grocery_lines.parquet")
    products = pl.read_parquet(folder / "grocery_products.parquet")
    return Shop(
        name="Grocery",
        lines=lines.join(products, on="product_id"),
        order_column="basket_id",
        buyer_column="household_id",
        cost_column="sales_value",
        words={
            "ITEM": "1082185",
            "DATE": "2017-07-01",
            "GROUP": "store_id=367",
            "LEVELS": "--level department --level product_category --level product_type",
            "SHARE": "0.02%",
            "WORTH": "0.01%",
        },
    )


def write_copies(shop: Shop, copies: int) -> dict[str, str]:
    """Writes the lines so many times, with new orders and buyers, and returns the file's words."""
    lines = shop.lines.with_columns(
        effort=pl.col(shop.cost_column).abs(), outcome=pl.len().over(shop.order_column)
    )
    ids = pl.col(shop.order_column, shop.buyer_column).cast(pl.String)
    path = SCRATCH / f"{shop.name}{copies}.parquet"
    pl.concat([lines.with_columns(ids + str(copy)) for copy in range(copies)]).write_parquet(path)
    return shop.words | {"FILE": shlex.quote(str(path)), "COSTS": "--cost effort --utility outcome"}


def command_cell(command: str, words: dict[str, str], folder: Path) -> str:
    """The seconds of one command, as a whole process that runs in this folder."""
    filled_in = " ".join(words.get(word, word) for word in command.split())
    folder.mkdir(exist_ok=True)
    run = process("env", "-C", folder, *GAINSET, *shlex.split(filled_in), cap=2 * COMMAND_LIMIT)
    if run.status not in (0, CUT_SHORT):
        raise run.failure(command)
    mark = "+" if run.status == CUT_SHORT else ""
    return run.mark(run.seconds) + mark


def sweep_commands(folder: Path) -> None:
    """Times every command on each shop, at each size."""
    words_by_data = {
        f"{shop.name} × {copies}": write_copies(shop, copies)
        for shop in (retail_shop(folder / "sales"), grocery_shop(folder / "sales"))
        for copies in COPIES
    }
    table("Command", *words_by_data)

    def sweep(commands: str, suffix: str = "") -> None:
        for command in commands.strip().splitlines():
            cells = [
                command_cell(command + suffix, words, folder=SCRATCH / name)
                for name, words in words_by_data.items()
            ]
            row([f"`{command.replace(' FILE', '')}`", *cells])

    sweep(SEARCHES, suffix=f" --time-limit {COMMAND_LIMIT}")
    sweep(OTHERS)


def main() -> None:
    options = arguments(__doc__, switches={"commands": "sweep the commands, and not top-k"})
    if options.commands:
        sweep_commands(options.shared / "data")
    else:
        sweep_top_k(options.shared / "data")


if __name__ == "__main__":
    main()
