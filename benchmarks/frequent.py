"""Frequent itemsets beside PyFIM and rusket, and classic rules beside PyFIM.

Needs `pip install pyfim rusket pandas pyarrow`. Neither peer orders its answer, as ours is.
"""

from functools import partial
from pathlib import Path

import fim
import numpy as np
import pandas as pd
import rusket
from harness import arguments, geometric_mean, in_turn, row, table

import gainset

SUPPORTS = {
    "retail": 10,
    "t10i4d100k": 50,
    "mushroom": 800,
    "chess": 1900,
    "connect": 57000,
    "grocery": 10,
}
MOST_ITEMS_FOR_RUSKET = 1000  # With the 16,470 of retail it takes minutes.
RULE_SUPPORTS = {"baskets/groceries.csv": 3, "utility/retail.txt": 10, "utility/mushroom.txt": 2400}
CONFIDENCE_PERCENT = 50


def as_baskets(data: gainset.Transactions) -> list[list]:
    return [list(basket) for basket in data.baskets()]


def beside_pyfim(folder: Path) -> None:
    table("From a list of baskets", "Itemsets", "Ours, s", "Of that, reading", "PyFIM, s", "Ratio")
    ratios = []
    for name, support in SUPPORTS.items():
        baskets = as_baskets(gainset.read(folder / f"{name}.txt"))
        ours, reading, theirs = in_turn(
            partial(gainset.frequent, baskets, support),
            partial(gainset.read, baskets),
            partial(fim.fpgrowth, baskets, supp=-support),  # To PyFIM, a negative one is a count.
        )
        ratios.append(theirs.seconds / ours.seconds)
        row([name, len(ours.result), ours.seconds, reading.seconds, theirs.seconds, ratios[-1]])
    row(["Mean", "", "", "", "", geometric_mean(ratios)])


def frames_beside_rusket(data: gainset.Transactions, support: int) -> list[tuple[float, float]]:
    """Our seconds and rusket's: from a frame of order lines, and from a one-hot frame."""
    orders = data.items.entry_rows()
    lines = pd.DataFrame({"order": orders, "item": data.catalog.labels[data.items.flat]})
    holds = np.zeros((len(data), len(data.catalog)), bool)
    holds[orders, data.items.flat] = True
    one_hot = pd.DataFrame(holds, columns=[f"item {label}" for label in data.catalog.labels])
    mine = partial(rusket.mine, min_support=(support - 0.5) / len(data), use_colnames=True)

    timings = in_turn(
        lambda: gainset.frequent(lines, support).to_pandas(),
        lambda: mine(rusket.from_transactions(lines, "order", "item")),
        lambda: gainset.frequent(one_hot, support).to_pandas(),
        lambda: mine(one_hot),
    )
    assert len({len(timing.result) for timing in timings}) == 1
    seconds = [timing.seconds for timing in timings]
    return [(seconds[0], seconds[1]), (seconds[2], seconds[3])]


def beside_rusket(folder: Path) -> None:
    table("From frame to frame", "Order lines: ours, s", "Ratio", "One-hot: ours, s", "Ratio")
    ratios_by_data = []
    for name, support in SUPPORTS.items():
        data = gainset.read(folder / f"{name}.txt")
        if len(data.catalog) <= MOST_ITEMS_FOR_RUSKET:
            pairs = frames_beside_rusket(data, support)
            ratios_by_data.append([theirs / ours for ours, theirs in pairs])
            row([name, *(cell for ours, theirs in pairs for cell in (ours, theirs / ours))])
    from_lines, from_one_hot = map(geometric_mean, zip(*ratios_by_data, strict=True))
    row(["Mean", "", from_lines, "", from_one_hot])


def rules_beside_pyfim(folder: Path) -> None:
    """PyFIM's rules have one consequent, and ours have any number unless that is limited."""
    table("Rules", "With one consequent", "Ours, s", "PyFIM, s", "Ratio", "All", "Ours, s", "Ratio")
    for name, support in RULE_SUPPORTS.items():
        baskets = as_baskets(gainset.read(folder / name))
        rules = partial(
            gainset.rules, baskets, min_support=support, min_confidence=f"{CONFIDENCE_PERCENT}%"
        )
        single, every, theirs = in_turn(
            partial(rules, max_consequent=1),
            rules,
            partial(fim.arules, baskets, supp=-support, conf=CONFIDENCE_PERCENT, zmin=2, mode="o"),
        )
        their_rate = len(theirs.result) / theirs.seconds
        single_ratio = len(single.result) / single.seconds / their_rate
        every_ratio = len(every.result) / every.seconds / their_rate
        single_cells = [len(single.result), single.seconds, theirs.seconds, single_ratio]
        row([Path(name).stem, *single_cells, len(every.result), every.seconds, every_ratio])


def main() -> None:
    folder = arguments(__doc__).shared / "data"
    beside_pyfim(folder / "utility")
    beside_rusket(folder / "utility")
    rules_beside_pyfim(folder)


if __name__ == "__main__":
    main()
