"""Every forecast method on the real sales data.

The next four weeks' top 100 pairs are predicted from weeks 24, 28, … 48, among the 3,000 most
valuable items, on positive lines without postage and fees. A cell is the share of the true top 100
found / the utility of the predicted pairs over that of the true ones.
"""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from harness import arguments, row, table

import gainset
from gainset.forecasting.reshaping import METHODS
from gainset.mining.measures.fees import looks_like_a_fee

K = 100
PAIRS = {"k": K, "min_length": 2, "max_length": 2, "min_support": 1}
LEADING_ITEMS = 3000
HORIZON_WEEKS = 4
FIRST_WEEKS = (24, 28, 32, 36, 40, 44, 48)  # Of the windows that are predicted.
ALL_METHODS = ["best", *METHODS]
RETAIL = "online_retail.csv.gz"
GROCERY = "grocery_lines.parquet"


class Evaluation(NamedTuple):
    cells: dict[str, str]  # By method.
    choices: Counter  # How often "best" stood for each method.


def leading_sales(path: Path) -> gainset.Transactions:
    """The positive lines of the most valuable items, none of which is a fee."""
    data = gainset.read(path, returns="drop")
    is_fee = np.array([looks_like_a_fee(name) for name in data.catalog.shown])
    totals = np.where(is_fee, 0, data.item_totals)
    is_leading = np.isin(data.items.flat, np.argsort(-totals)[:LEADING_ITEMS])
    return data.keep_entries(is_leading & (data.values > 0))


def evaluate(path: Path) -> Evaluation:
    data = leading_sales(path)
    first_day = data.times.min().astype("datetime64[D]")
    weeks = (data.times - first_day) / np.timedelta64(7, "D")
    hit_shares = {method: [] for method in ALL_METHODS}
    utility_shares = {method: [] for method in ALL_METHODS}
    choices = Counter()
    for week in FIRST_WEEKS:
        past = data.take(np.flatnonzero(weeks < week))
        future = data.take(np.flatnonzero((week <= weeks) & (weeks < week + HORIZON_WEEKS)))
        truth = gainset.top_k(future, **PAIRS)
        for method in ALL_METHODS:
            predicted = gainset.forecast(past, f"{HORIZON_WEEKS}w", method=method, **PAIRS)
            hits = set(predicted.lists.tolist()) & set(truth.lists.tolist())
            utility = gainset.score(predicted, future).units.sum()
            hit_shares[method].append(len(hits) / K)
            utility_shares[method].append(utility / truth.units.sum())
            if method == "best":
                choices.update(predicted.facts["methods"])
    cells = {
        method: f"{np.mean(hit_shares[method]):.3f} / {np.mean(utility_shares[method]):.3f}"
        for method in ALL_METHODS
    }
    return Evaluation(cells, choices)


def main() -> None:
    folder = arguments(__doc__).shared / "data" / "sales"
    retail = evaluate(folder / RETAIL)
    grocery = evaluate(folder / GROCERY)
    table("Method", RETAIL, GROCERY)
    for method in ALL_METHODS:
        row([method, retail.cells[method], grocery.cells[method]])
    retail_choices = dict(retail.choices.most_common())
    grocery_choices = dict(grocery.choices.most_common())
    print("\nThe backtest chose:", retail_choices, grocery_choices)


if __name__ == "__main__":
    main()
