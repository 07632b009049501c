"""What the benchmarks need around them: a tiny folder of data, and stand-ins for our peers."""

import contextlib
import gzip
import io
import random
import sys
from types import SimpleNamespace
from unittest.mock import patch

import pandas as pd
import polars as pl
from sklearn.dummy import DummyClassifier

import gainset
from gainset.cli.main import main

UTILITY_FILES = (
    "foodmart mushroom mushroom_negative chess connect retail t10i4d100k grocery ecommerce"
)
LABELLED_FILES = "wine tictactoe ionosphere aslgt"
TABLES = {"wine": "label", "titanic": "Survived", "heloc": "RiskPerformance", "adult": "label"}
K = 20


def write_shared(folder, shop_lines):
    """Writes files with the names and the columns of the real ones."""
    for part in ("utility", "cost", "baskets", "labelled", "tables", "sales"):
        (folder / "data" / part).mkdir(parents=True)
    (folder / "expected").mkdir()
    write_baskets(folder)
    write_sales(folder / "data" / "sales", pl.read_csv(shop_lines, try_parse_dates=True))


def write_baskets(folder):
    rng = random.Random(0)
    data = folder / "data"
    kinds = [row % 2 for row in range(60)]
    baskets = [sorted(rng.sample(range(1 + 4 * kind, 8 + 4 * kind), 4)) for kind in kinds]
    spelt = [" ".join(map(str, basket)) for basket in baskets]
    for name in UTILITY_FILES.split():
        lines = [f"{items}:10:1 2 3 4\n" for items in spelt]
        (data / "utility" / f"{name}.txt").write_text("".join(lines))
    costs = [f"{items}:{20 + row % 7}:1 2 3 4\n" for row, items in enumerate(spelt)]
    (data / "cost" / "random.txt").write_text("".join(costs))
    worded = "\n".join(" ".join(f"word{item}" for item in basket) for basket in baskets)
    (data / "baskets" / "groceries.csv").write_text("word1\n" + worded.replace(" ", ","))
    (data / "labelled" / "jmlr.txt").write_text(worded)
    for name in LABELLED_FILES.split():
        labelled = pl.DataFrame({"label": kinds, "items": spelt})
        labelled.write_csv(data / "labelled" / f"{name}.tsv", separator="\t")
    for name, label in TABLES.items():
        columns = {"low": [min(each) for each in baskets], "high": [max(each) for each in baskets]}
        pl.DataFrame(columns | {label: kinds}).write_csv(data / "tables" / f"{name}.csv")

    kth = gainset.top_k(data / "utility" / "chess.txt", K).units[-1]
    cheap = gainset.low_cost(data / "cost" / "random.txt", 1, 9, min_support=0.1)
    expected = {
        "top-k": {"data": "chess", "target": "-", "k": K, "kth": kth},
        "threshold": {"data": "chess", "min_utility": kth, "options": "-"},
        "low-cost": {"data": "cost/random", "min_utility": 1, "max_cost": 9, "min_support": 0.1},
    }
    expected["low-cost"]["itemsets"] = len(cheap)
    for name, row in expected.items():
        pl.DataFrame([row]).write_csv(folder / "expected" / f"{name}.tsv", separator="\t")


def write_sales(folder, lines):
    lines = lines.filter(pl.col("Order") % 4 == 0).with_columns(
        item=pl.col("SKU").rank("dense") + 100, value=pl.col("Quantity") * pl.col("Price")
    )
    customers = pl.col("Customer").rank("dense")

    def times_in(year):
        return pl.col("Date").cast(pl.Datetime).dt.offset_by(f"{year - 2024}y")

    names = {101: "REGENCY CAKESTAND 3 TIER", 102: "JUMBO BAG RED RETROSPOT"}
    retail = lines.select(
        InvoiceNo="Order",
        StockCode=pl.col("item").replace(101, 22423).cast(pl.String).replace("102", "85099B"),
        Description=pl.col("item").replace_strict(names, default=pl.col("Product")),
        Quantity="Quantity",
        InvoiceDate=times_in(2011),
        UnitPrice="Price",
        CustomerID=customers,
        Country="Country",
    )
    text = retail.write_csv(datetime_format="%F %T")
    (folder / "online_retail.csv.gz").write_bytes(gzip.compress(text.encode()))
    retail.write_parquet(folder / "online_retail_two_years.parquet")
    retail.rename({"UnitPrice": "Profit"}).write_csv(folder / "superstore.csv")

    grocery = lines.select(
        household_id=customers,
        store_id=366 + pl.col("Order").cast(pl.Int64) // 4 % 2,
        basket_id="Order",
        product_id=pl.col("item").replace(101, 1082185),
        sales_value="value",
        transaction_timestamp=times_in(2017),
    )
    lines.select("Order", "Date", "Product").write_csv(folder.parent / "baskets" / "bakery.csv")
    grocery.write_parquet(folder / "grocery_lines.parquet")
    product = pl.col("product_id")
    products = grocery.select(product.unique()).with_columns(
        department=pl.format("department {}", product % 2),
        product_category=pl.format("category {}", product % 4),
        product_type=pl.format("type {}", product % 12),
    )
    products.write_parquet(folder / "grocery_products.parquet")


def run_here(*command):
    """Does in this process what a command would, and returns its output and its status.

    `gainset run` stands in for SPMF, and DPHIM does nothing.
    """
    words = list(map(str, command))
    folder = "."
    if words[0] == "env":
        if words[1] == "-C":
            folder = words[2]
        words = words[words.index(sys.executable) :]
    printed = io.StringIO()
    with contextlib.chdir(folder):
        if words[0] == "java":
            return "Total time ~ 1 ms", status_of(words[words.index("run") :])
        if words[1:3] == ["-m", "gainset"]:
            return "", status_of(words[3:])
        if words[1] == "-c":
            with patch("sys.argv", words[2:]), contextlib.redirect_stdout(printed):
                exec(words[2], {})
    return printed.getvalue(), 0


def status_of(arguments):
    try:
        main(arguments)
    except SystemExit as stop:
        assert stop.code == 0, arguments
    return 0


class Slim:
    def __init__(self, max_time):
        pass

    def fit(self, baskets):
        return self

    def transform(self, baskets, singletons):
        return pd.DataFrame({"itemset": [basket[:2] for basket in baskets[:8]], "usage": 1})


class Classifier(DummyClassifier):
    def __init__(self, **settings):
        super().__init__()

    def get_hug_features(self):
        return []


def frequent_in_frame(frame, min_support, use_colnames):
    return gainset.frequent(frame, min_support).to_pandas()


class ItemToItem:
    def __init__(self, K):
        pass

    def fit(self, orders, show_progress):
        pass

    def recommend(self, users, carts, N):
        pass


PYTHON_PEERS = {
    "implicit": SimpleNamespace(),
    "implicit.nearest_neighbours": SimpleNamespace(CosineRecommender=ItemToItem),
    "fim": SimpleNamespace(fpgrowth=lambda *_, **__: [()], arules=lambda *_, **__: [()]),
    "rusket": SimpleNamespace(mine=frequent_in_frame, from_transactions=lambda frame, *_: frame),
    "fastapriori": SimpleNamespace(find_associations=lambda *_, **__: None),
    "hugiml": SimpleNamespace(HUGIMLClassifier=Classifier),
    "skmine": SimpleNamespace(),
    "skmine.itemsets": SimpleNamespace(SLIM=Slim),
}
