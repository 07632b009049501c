"""Looks for cliffs: in top-k over k, targets and limits; and in commands, at two sizes.

A search is stopped at 10 s, and then marked with a +.
"""

import shlex
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from harness import GAINSET, SCRATCH, arguments, process, row, table

import gainset
from gainset.cli.call import CUT_SHORT

SECONDS, TIMES = 10, 10
SALES = {
    "online_retail.csv.gz": {},
    "grocery_lines.parquet": {},
    "superstore.csv": {"utility": "Profit"},
}
QUESTIONS = {
    **{f"k={k:,}": {"k": k} for k in (1, 100, 10_000, 1_000_000)},
    **{f"≤{n} items": {"max_length": n} for n in (2, 4, 8, 16)},
    **{f"≥{n} items": {"min_length": n} for n in (3, 10)},
    **{f"support {n}": {"min_support": n} for n in (3, 10, 30, "1%")},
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
mine FILE --min-utility WORTH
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
bundles FILE -o report.html
"""


def milliseconds(data: gainset.Transactions, **question: object) -> str:
    start = time.perf_counter()
    result = gainset.top_k(data, **{"k": 100, "time_limit": SECONDS} | question)
    return f"{1000 * (time.perf_counter() - start):,.0f}{'+' * (not result.complete)}"


def sweep_top_k(folder: Path) -> None:
    """Milliseconds, on loaded data."""
    sources = {
        path: {} for path in sorted((folder / "utility").glob("*.txt")) if "names" not in path.name
    }
    sources |= {folder / "sales" / name: options for name, options in SALES.items()}
    table("Data", "Target", *QUESTIONS)
    for path, options in sources.items():
        data = gainset.read(path, **options)
        ranked = data.catalog.labels[np.argsort(-data.item_supports, kind="stable")].tolist()
        gainset.top_k(data, 1, target=ranked[-1])
        targets = {"none": None, "frequent": ranked[0], "rare": ranked[len(ranked) * 3 // 4]}
        for kind, target in targets.items():
            cells = [milliseconds(data, target=target, **asked) for asked in QUESTIONS.values()]
            row([path.name, kind, *cells])


def shops(folder: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Each shop's words, for its lines as Parquet, and for copies with new orders and buyers."""
    retail = pl.read_csv(
        folder / "online_retail.csv.gz",
        schema_overrides={"InvoiceNo": pl.String},
        try_parse_dates=True,
    ).with_columns(Kind=pl.col("StockCode").str.slice(0, 3))
    grocery = pl.read_parquet(folder / "grocery_lines.parquet").join(
        pl.read_parquet(folder / "grocery_products.parquet"), on="product_id"
    )
    retail_words = {
        "ITEM": "22423",
        "DATE": "2011-07-01",
        "GROUP": "Country=France",
        "LEVELS": "--level Kind --level StockCode",
        "SHARE": "0.5%",
        "WORTH": "0.2%",
    }
    grocery_words = {
        "ITEM": "1082185",
        "DATE": "2017-07-01",
        "GROUP": "store_id=367",
        "LEVELS": "--level department --level product_category --level product_type",
        "SHARE": "0.02%",
        "WORTH": "0.01%",
    }
    for name, lines, (order, buyer, cost), words in (
        ("Retail", retail, ("InvoiceNo", "CustomerID", "UnitPrice"), retail_words),
        ("Grocery", grocery, ("basket_id", "household_id", "sales_value"), grocery_words),
    ):
        lines = lines.with_columns(effort=pl.col(cost).abs(), outcome=pl.len().over(order))
        for times in (1, TIMES):
            path = SCRATCH / f"{name}{times}.parquet"
            copies = [
                lines.with_columns(pl.col(order, buyer).cast(pl.String) + str(copy))
                for copy in range(times)
            ]
            pl.concat(copies).write_parquet(path)
            own = {"FILE": shlex.quote(str(path)), "COSTS": "--cost effort --utility outcome"}
            yield f"{name} × {times}", words | own


def seconds(command: str, words: dict[str, str], folder: Path) -> str:
    line = shlex.split(" ".join(words.get(word, word) for word in command.split()))
    folder.mkdir(exist_ok=True)
    run = process("env", "-C", folder, *GAINSET, *line)
    if run.status not in (0, CUT_SHORT):
        raise RuntimeError(f"{command} failed: {run.output[-2000:]}")
    return run.mark(run.whole) + "+" * (run.status == CUT_SHORT)


def sweep_commands(folder: Path) -> None:
    """Seconds, as whole processes."""
    data = dict(shops(folder / "sales"))
    table("Command", *data)
    for commands, limit in ((SEARCHES, f" --time-limit {SECONDS}"), (OTHERS, "")):
        for command in commands.strip().splitlines():
            cells = [seconds(command + limit, data[name], SCRATCH / name) for name in data]
            row([f"`{command.replace(' FILE', '')}`", *cells])


if __name__ == "__main__":
    given = arguments(__doc__, commands="sweep the commands, and not top-k")
    (sweep_commands if given.commands else sweep_top_k)(given.shared / "data")
