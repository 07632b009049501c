"""Suggestions for a cart: their hit rate beside EASE, and their speed beside `implicit`.

Needs `pip install implicit`. Models learn from all but the last 90 days, or the last month of the
bakery. From later orders of 2 to 50 products one is hidden, and ten are suggested.
"""

from pathlib import Path

import numpy as np
import polars as pl
from harness import SCRATCH, arguments, in_turn, peak_megabytes, row, table
from implicit.nearest_neighbours import CosineRecommender
from scipy import sparse

import gainset
from gainset.mining.measures.holdout import split_off
from gainset.model.catalog import ItemLists
from gainset.model.indicators import indicator_matrix
from gainset.model.query import Query
from gainset.model.ragged import Ragged
from gainset.recommending.fitting import sales_of
from gainset.recommending.hit_rates import trials_of

K = 10
EASE_RIDGE = 500
LEADING_PRODUCTS = 5000
NEIGHBOURS = 50  # For `implicit`, as many as we keep.
CARTS = 20_000
FIT = "import gainset, sys; gainset.Recommender().fit(sys.argv[1])"


def hit_rate_of_ease(data: gainset.Transactions, holdout: str) -> float:
    earlier, later = split_off(data, holdout)
    trials = trials_of(sales_of(later.data, Query()))
    catalog = data.catalog
    orders = indicator_matrix(sales_of(earlier, Query()).items, len(catalog)).astype(float)
    sold = np.flatnonzero(orders.sum(axis=0))
    orders = orders[:, sold]
    inverse = np.linalg.inv((orders.T @ orders).toarray() + EASE_RIDGE * np.eye(len(sold)))
    weights = -inverse / np.diag(inverse)

    carts = Ragged.of([list(map(catalog.number_of, cart)) for cart in trials.carts])
    carts = indicator_matrix(carts, len(catalog))[:, sold]
    scores = carts @ weights.astype(np.float32)
    scores[carts.nonzero()] = -np.inf
    suggested = catalog.labels[sold[np.argpartition(-scores, K, axis=1)[:, :K]]]
    return (suggested == trials.hidden[:, np.newaxis]).any(axis=1).mean()


def hit_rates(folder: Path) -> None:
    grocery = folder / "sales" / "grocery_lines.parquet"
    products = folder / "sales" / "grocery_products.parquet"
    all_products = gainset.read(grocery)
    leading = np.argsort(-all_products.item_supports)[:LEADING_PRODUCTS]
    shops = {
        "Online Retail": (gainset.read(folder / "sales" / "online_retail.csv.gz"), "90d"),
        "Grocery types": (gainset.read(grocery, names=products, level="product_type"), "90d"),
        "Grocery, leading 5,000": (
            all_products.keep_entries(np.isin(all_products.items.flat, leading)),
            "90d",
        ),
        "A bakery of 95 products": (gainset.read(folder / "baskets" / "bakery.csv"), "30d"),
    }
    table("Data", "Best-sellers", "EASE", "The cart", "Ratio", "With the customer", "Ratio")
    for name, (data, holdout) in shops.items():
        ease = hit_rate_of_ease(data, holdout)
        best_sellers, *ours = gainset.Recommender().evaluate(data, holdout, K)["hit_rate"]
        cells = [cell for rate in ours for cell in (rate, rate / ease)]
        row([name, best_sellers, ease, *cells] + [""] * (4 - len(cells)))


def fitting_speed(parquet: Path) -> None:
    path = SCRATCH / "grocery.csv"
    pl.read_parquet(parquet).write_csv(path)
    data = gainset.read(path)
    reading, fitting = in_turn(
        lambda: gainset.read(path),
        lambda: gainset.Recommender().fit(data.take(np.arange(len(data)))),  # With nothing kept.
        runs=3,
    )
    table("Products", "Fitting, s", "Times the reading of the CSV", "Peak MB, reading included")
    row(
        [
            len(data.catalog),
            fitting.seconds,
            fitting.seconds / reading.seconds,
            peak_megabytes(FIT, path),
        ]
    )


def answering(name: str, data: gainset.Transactions) -> None:
    ours = gainset.Recommender().fit(data)
    orders = sparse.csr_matrix(indicator_matrix(data.items, len(data.catalog)), dtype=float)
    theirs = CosineRecommender(K=NEIGHBOURS)
    theirs.fit(orders, show_progress=False)
    chosen = np.flatnonzero(data.items.lengths > 1)[:CARTS]
    carts = ItemLists(data.items.take(chosen), data.catalog).tolist()
    matrix = orders[chosen]
    singles = [matrix[number] for number in range(len(carts) // 20)]

    table(f"Answering: {name}", "Ours, ms", "implicit, ms", "Times its speed")
    our_one, their_one = in_turn(
        lambda: [ours.recommend(cart, K) for cart in carts[: len(singles)]],
        lambda: [theirs.recommend(0, single, N=K) for single in singles],
    )
    each = [timing.milliseconds / len(singles) for timing in (our_one, their_one)]
    row(["One cart", *each, their_one.seconds / our_one.seconds])
    our_batch, their_batch = in_turn(
        lambda: ours.recommend_many(carts, K),
        lambda: theirs.recommend(np.arange(len(carts)), matrix, N=K),
    )
    both = [our_batch.milliseconds, their_batch.milliseconds]
    row([f"{len(carts):,} carts", *both, their_batch.seconds / our_batch.seconds])


def main() -> None:
    folder = arguments(__doc__).shared / "data"
    hit_rates(folder)
    grocery = folder / "sales" / "grocery_lines.parquet"
    fitting_speed(grocery)
    answering("grocery", gainset.read(grocery))
    answering("Online Retail", gainset.read(folder / "sales" / "online_retail.csv.gz"))


if __name__ == "__main__":
    main()
