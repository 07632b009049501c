"""Looks for cliffs: top-k over k, targets and limits, on all of data/utility and data/sales.

Cells are milliseconds on loaded data. A query is stopped at 10 s, and then marked with a +.
"""

import time

import numpy as np
from harness import arguments, row, table

import gainset

SECONDS = 10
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


def milliseconds(data: gainset.Transactions, **question: object) -> str:
    start = time.perf_counter()
    result = gainset.top_k(data, **{"k": 100, "time_limit": SECONDS} | question)
    return f"{1000 * (time.perf_counter() - start):,.0f}{'+' * (not result.complete)}"


if __name__ == "__main__":
    folder = arguments(__doc__).shared / "data"
    sources = {
        path: {} for path in sorted((folder / "utility").glob("*.txt")) if "names" not in path.name
    }
    sources |= {folder / "sales" / name: options for name, options in SALES.items()}
    table("Data", "Target", *QUESTIONS)
    for path, options in sources.items():
        data = gainset.read(path, **options)
        ranked = data.catalog.labels[np.argsort(-data.item_supports, kind="stable")].tolist()
        gainset.top_k(data, 1, target=ranked[-1])
        for kind, target in {
            "none": None,
            "frequent": ranked[0],
            "rare": ranked[len(ranked) * 3 // 4],
        }.items():
            row(
                [
                    path.name,
                    kind,
                    *(
                        milliseconds(data, target=target, **question)
                        for question in QUESTIONS.values()
                    ),
                ]
            )
