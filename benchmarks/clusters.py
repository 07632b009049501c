"""How steady the default clusters are, and what clusters and a forecast cost beside bundles."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from harness import GAINSET, SCRATCH, arguments, in_turn, process, row, table

import gainset

FOR_REPORT = ["--off", "10%", "--margin", "40%", "-o", SCRATCH / "month.html"]
OTHER_SEED = 1  # Its halves had no part in choosing the number of clusters.


def shuffled(data: gainset.Transactions) -> list[dict]:
    """Baskets of the same sizes, among which the lines are dealt out at random."""
    order = np.random.default_rng(0).permutation(len(data.values))
    items = data.items.holding(data.items.flat[order])
    return replace(data, items=items, values=data.values[order]).baskets()


def steadiness(sales: Path) -> None:
    grocery = partial(gainset.read, sales / "grocery_lines.parquet")
    products = sales / "grocery_products.parquet"
    shops = {
        "Online Retail": gainset.read(sales / "online_retail.csv.gz"),
        "Grocery categories": grocery(names=products, level="product_category"),
        "Grocery product types": grocery(names=products, level="product_type"),
        "Grocery products": grocery(),
    }
    table("Data", "Clusters", "Mean steadiness", "Least", "With the lines shuffled")
    for name, data in shops.items():
        steadiness = gainset.clusters(data, seed=OTHER_SEED)["steadiness"]
        by_chance = gainset.clusters(shuffled(data))
        verdict = f"{len(by_chance)} kinds" if by_chance.facts["has_kinds"] else "No kinds"
        row([name, len(steadiness), steadiness.mean(), steadiness.min(), verdict])


def cost(path: Path) -> None:
    data = gainset.read(path)
    questions = [gainset.bundles, gainset.clusters, gainset.forecast, gainset.report]
    # A copy of the data has kept nothing from the question before.
    jobs = [lambda ask=ask: ask(replace(data)) for ask in questions]
    timings = in_turn(*jobs, runs=3)
    table(path.name, "Loaded, s", "Times bundles", "Whole process, s", "Peak MB")
    for ask, timing in zip(questions, timings, strict=True):
        run = process(*GAINSET, ask.__name__, path, *(FOR_REPORT if ask is gainset.report else []))
        ratio = timing.seconds / timings[0].seconds
        row([ask.__name__, timing.seconds, ratio, run.seconds, run.megabytes])


def main() -> None:
    sales = arguments(__doc__).shared / "data" / "sales"
    steadiness(sales)
    cost(sales / "grocery_lines.parquet")
    cost(sales / "online_retail.csv.gz")


if __name__ == "__main__":
    main()
