"""One-line hints for results that are right, but not what an analyst was after."""

from dataclasses import replace
from functools import partial

import numpy as np

from gainset.engine.rows.scoring import score_itemsets
from gainset.execution.threads import part_of
from gainset.mining.advice import excluding
from gainset.mining.measures.fees import looks_like_a_fee
from gainset.model.arrays import sums_by
from gainset.model.keywords import Items, Label
from gainset.model.messages import Message, Option, Question, Text
from gainset.model.query import Query, as_labels
from gainset.model.transactions import Transactions
from gainset.results import Itemsets

_ROWS_LOOKED_AT = 50
_FEWEST_ROWS = 5
_FEWEST_TRANSACTIONS = 100
_THIN_SUPPORT = 3
_NEAR_COPY_OVERLAP = 0.5
_DOMINANT_SHARE = 0.25
_DOMINANT_SHARE_OF_A_FEE = 0.1


def near_copies(itemsets: Itemsets) -> int:
    """Count the rows that share at least half of their items, by Jaccard, with an earlier row."""
    earlier_rows: list[set[Label]] = []
    copies = 0
    for row in itemsets.lists.tolist():
        items = set(row)
        if any(_jaccard(items, earlier) >= _NEAR_COPY_OVERLAP for earlier in earlier_rows):
            copies += 1
        earlier_rows.append(items)
    return copies


def _jaccard(first: set[Label], second: set[Label]) -> float:
    return len(first & second) / len(first | second)


def with_hints(result: Itemsets, query: Query, *, varied: bool) -> Itemsets:
    """Return the result with hints among its notes. A `varied` one is not told of `bundles`.

    They are worked out when the notes are first read, so that a bare search pays nothing.
    """
    if query.losses:
        return result
    advisor = partial(_hints, target=query.target, varied=varied)
    return replace(result, overall=replace(result.overall, advisor=advisor))


def _hints(result: Itemsets, *, target: Items, varied: bool) -> list[Text]:
    """Return the hints that the first rows call for. Small results and small data get none."""
    first_rows = result[:_ROWS_LOOKED_AT]
    data = result.data
    if data is None or len(first_rows) < _FEWEST_ROWS or len(data) < _FEWEST_TRANSACTIONS:
        return []
    hints = [] if varied else [_suggest_bundles(first_rows)]
    hints.append(_suggest_excluding(first_rows, data, target))
    return [hint for hint in hints if hint is not None]


def _suggest_bundles(rows: Itemsets) -> Message | None:
    """Point to `bundles` if most rows are rare or repeat one another."""
    if np.median(rows["support"]) <= _THIN_SUPPORT:
        trouble = "rest on very few transactions"
    elif near_copies(rows) > len(rows) / 2:
        trouble = "are near-copies of one another"
    else:
        return None
    return Message(
        f"Most of these rows {trouble}. ", Question("bundles"), " gives a short, varied list."
    )


def _suggest_excluding(rows: Itemsets, data: Transactions, target: Items) -> Message | None:
    """Offer to leave out an item, other than a target, that makes much of the rows' utility."""
    itemsets = rows.lists.numbers
    utility_by_entry = score_itemsets(part_of(data), itemsets).by_entry
    gain_by_entry = np.maximum(utility_by_entry, 0).astype(float)
    gain_by_item = sums_by(itemsets.flat, gain_by_entry, len(data.catalog))
    shares = gain_by_item / max(gain_by_entry.sum(), 1)
    targets = data.catalog.find(as_labels(target), Option("target"))
    shares[targets] = 0

    item = int(shares.argmax())
    name = data.catalog.shown[item]
    if shares[item] < _DOMINANT_SHARE_OF_A_FEE:
        return None
    if shares[item] < _DOMINANT_SHARE and not looks_like_a_fee(name):
        return None
    return Message(
        f"{name} carries {shares[item]:.0%} of these rows' utility. To leave it out: ",
        excluding(data.catalog, [item]),
    )
