"""Why an itemset is worth what it is: measures, transactions, and its worth in other data."""

from dataclasses import replace
from typing import Any

import numpy as np

from gainset.engine.scoring import Scores, score_itemsets
from gainset.formats.reader import as_transactions
from gainset.mining.lookup import postings_of
from gainset.model.arrays import Array, row_of_entries, row_sums
from gainset.model.catalog import Catalog
from gainset.model.errors import InputError
from gainset.model.itemsets import Itemsets
from gainset.model.query import Items, as_labels
from gainset.model.tables import Column, Lists, Table
from gainset.model.timeline import Timeline
from gainset.model.transactions import Transactions


def scores_on(data: Transactions, starts: Array, items: Array) -> Scores:
    return score_itemsets(starts, items, postings_of(data), data.values, len(data))


def ratio(numerator: Array, denominator: Array) -> Array:
    """NaN where the denominator is zero."""
    quotient: Array = np.divide(
        numerator, denominator, np.full(len(numerator), np.nan), where=denominator != 0
    )
    return quotient


def items_in(itemsets: Itemsets, data: Transactions) -> Array:
    """The itemsets' entries as item numbers of the data, and -1 where it lacks the item."""
    own, other = itemsets.catalog, data.catalog
    if own is other:
        return itemsets.lists.values
    used, entries = np.unique(itemsets.lists.values, return_inverse=True)
    if _share_codes(own, other):
        numbers = [other.number_of(label) for label in own.labels[used]]
    else:
        numbers = [
            found[0] if len(found := other.named_items(name)) == 1 else -1
            for name in own.shown[used]
        ]
    return np.array(numbers, np.int32)[entries]


def _share_codes(own: Catalog, other: Catalog) -> bool:
    """Codes survive a renaming, but files that were numbered apart agree only in their names."""
    if own.names is None and other.names is None:
        return True
    by_name = same_code = by_code = 0
    for label, name in zip(own.texts, own.shown, strict=True):
        item, namesakes = other.number_of(label), other.named_items(name)
        by_name += bool(namesakes)
        same_code += item in namesakes
        by_code += item >= 0
    if own.names is None or other.names is None:
        return by_code >= by_name
    return 2 * same_code >= by_name > 0


def score(itemsets: Itemsets, data: Any) -> Itemsets:
    """The same itemsets, in the same order, with their utility and support in other data.

    Items are matched by name. The first values stay as `original_utility` and `original_support`.
    """
    data = as_transactions(data)
    data.require_utilities()
    lists, items = itemsets.lists, items_in(itemsets, data)
    scores = scores_on(data, lists.starts, items)
    columns: dict[str, Column] = {
        "items": lists,
        "utility": data.amounts(scores.utility),
        "support": scores.support,
    }
    columns |= {
        f"original_{name}": itemsets.columns[name]
        for name in ("utility", "support")
        if name in itemsets.columns
    }
    lacking = itemsets.catalog.shown[np.unique(lists.values[items < 0])]
    notes = (
        (f"{data.source} lacks {len(lacking):,} of the items, such as {lacking[0]!r}.",)
        if len(lacking)
        else ()
    )
    title, summary = f"{itemsets.title}, scored on {data.source}", itemsets.summary + data.summary
    return Itemsets(title, columns, itemsets.complete, notes, summary=summary, data=data)


def measures(itemsets: Itemsets, data: Any = None) -> Itemsets:
    """Add lift, bond, all-confidence, the largest transaction's share, and each item's."""
    data = itemsets.data if data is None else data
    if data is None:
        raise InputError(
            "These itemsets do not carry their data. Give it: measures(itemsets, data)."
        )
    data = as_transactions(data)
    starts, items = itemsets.lists.starts, items_in(itemsets, data)
    scores = scores_on(data, starts, items)
    supports = np.append(data.item_supports, 0)[items]
    with np.errstate(all="ignore"):  # By logarithms, as a long itemset's expected share underflows.
        lift = np.exp(
            np.log(scores.support / len(data)) - row_sums(starts, np.log(supports / len(data)))
        )
    return itemsets.with_columns(
        lift=np.where(np.isfinite(lift), lift, np.nan),
        bond=ratio(scores.support, scores.reach),
        all_confidence=ratio(scores.support, np.maximum.reduceat(supports, starts[:-1])),
        largest_transaction_share=ratio(scores.largest, scores.utility),
        item_shares=Lists(starts, ratio(scores.by_entry, scores.utility[row_of_entries(starts)])),
    )


def explain(data: Any, items: Items) -> Itemsets:
    """One itemset with its measures. `details` has its items, and the transactions behind it."""
    data = as_transactions(data)
    data.require_utilities()
    itemset = data.catalog.find(as_labels(items), "explain")
    if not len(itemset):
        raise InputError("Name at least one item to explain.")
    rows, entries = postings_of(data).locate(itemset)
    values = data.values[entries]
    utilities = values.sum(axis=1)

    result = measures(
        Itemsets(
            "Evidence for " + " + ".join(data.catalog.shown[itemset]),
            {
                "items": Lists(np.array([0, len(itemset)]), itemset, data.catalog),
                "utility": data.amounts(utilities.sum(keepdims=True)),
                "support": np.array([len(rows)]),
            },
            notes=() if len(rows) else ("No transaction holds all of these items.",),
            summary=data.summary,
            kind="evidence",
            data=data,
        )
    )
    parts: dict[str, Column] = {
        "items": Lists(np.arange(len(itemset) + 1), itemset, data.catalog),
        "utility": data.amounts(values.sum(axis=0)),
        "share": ratio(values.sum(axis=0), np.full(len(itemset), utilities.sum())),
        "utility_alone": data.amounts(data.item_totals[itemset]),
        "support_alone": data.item_supports[itemset],
    }
    behind: dict[str, Column] = {"transaction": data.id_of(rows)}
    if data.times is not None:
        behind["time"] = data.times[rows]
    behind |= {
        "utility": data.amounts(utilities),
        "basket_size": data.starts[rows + 1] - data.starts[rows],
    }
    transactions = Table("Its transactions, the most valuable first", behind)[
        np.argsort(-utilities, kind="stable")
    ]
    details = {"parts": Table("Its items", parts), "transactions": transactions}
    return replace(result, details=details, history=_history(data, rows, utilities))


def _history(data: Transactions, rows: Array, utilities: Array) -> Table | None:
    if data.times is None or not data.timed.any():
        return None
    timeline = Timeline.of(data, "a history")
    period = timeline.period()
    # Reach back to a whole period, so that the earliest transactions count too.
    timeline = replace(timeline, start=timeline.start - (timeline.start - timeline.end) % period)
    times, sums = timeline.series(data.times[rows], utilities, np.zeros_like(rows), 1, period)
    return Table(
        f"Utility by {timeline.name(period)}", {"time": times, "utility": sums[0] / 10**data.scale}
    )
