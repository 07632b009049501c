"""One-line hints for results that are right, but not what an analyst was after."""

import numpy as np

from gainset.mining.evidence import scores_on
from gainset.mining.overview import exclude_option, looks_like_a_fee
from gainset.model.arrays import sums_by
from gainset.model.itemsets import Itemsets
from gainset.model.query import Items, as_labels

_ROWS_LOOKED_AT, _FEWEST_ROWS, _FEWEST_TRANSACTIONS = 50, 5, 100
_THIN_SUPPORT = 3
_HEAVY_SHARE, _HEAVY_SHARE_OF_A_FEE = 0.25, 0.1


def near_copies(itemsets: Itemsets) -> int:
    """The rows that share at least half of their items (by Jaccard) with an earlier row."""
    sets = [set(row) for row in itemsets.lists.tolist()]
    return sum(
        any(2 * len(one & other) >= len(one | other) for other in sets[:at])
        for at, one in enumerate(sets)
    )


def with_advice(result: Itemsets, target: Items = None) -> Itemsets:
    return result.with_notes(*_hints(result, target))


def _hints(result: Itemsets, target: Items) -> list[str]:
    head, data = result[:_ROWS_LOOKED_AT], result.data
    if data is None or len(head) < _FEWEST_ROWS or len(data) < _FEWEST_TRANSACTIONS:
        return []
    hints = []
    thin = np.median(head.numbers("support")) <= _THIN_SUPPORT
    if result.kind == "itemsets" and (thin or 2 * near_copies(head) > len(head)):
        trouble = "rest on very few transactions" if thin else "are near-copies of one another"
        hints.append(f"Most of these rows {trouble}. `gainset bundles` gives a short, varied list.")

    lists = head.lists
    parts = np.maximum(scores_on(data, lists.starts, lists.values).by_entry, 0).astype(float)
    shares = sums_by(lists.values, parts, len(data.catalog)) / max(parts.sum(), 1)
    shares[data.catalog.find(as_labels(target), "--target")] = 0
    item = int(shares.argmax())
    name = data.catalog.shown[item]
    if shares[item] >= (_HEAVY_SHARE_OF_A_FEE if looks_like_a_fee(name) else _HEAVY_SHARE):
        hints.append(
            f"{name} carries {shares[item]:.0%} of these rows' utility. To leave it out: "
            f"{exclude_option(data, item)}"
        )
    return hints
