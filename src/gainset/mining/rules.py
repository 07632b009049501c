"""High-utility association rules: the ways to split valuable itemsets in two."""

import math
from itertools import combinations
from typing import Any

import numpy as np

from gainset.formats.reader import as_transactions
from gainset.mining.evidence import items_in, ratio, scores_on
from gainset.model.amounts import Number, share
from gainset.model.arrays import Array
from gainset.model.errors import InputError, whole_number
from gainset.model.itemsets import Itemsets
from gainset.model.tables import Lists

MAX_RULES = 1_000_000


def rules(
    data: Any, itemsets: Itemsets, *, min_confidence: Number = 0, max_consequent: int | None = None
) -> Itemsets:
    """Every rule antecedent → consequent whose two sides make up one of the itemsets.

    A rule has its itemset's utility and support. Rules are ordered by utility, then confidence.
    """
    data = as_transactions(data)
    data.require_utilities()
    least = share(min_confidence, "--min-confidence")
    most = (
        len(data.catalog)
        if max_consequent is None
        else whole_number(max_consequent, "--max-consequent")
    )

    # Sides are lists of entries of the itemsets, so that they can be spelt in either catalog.
    lists, items = itemsets.lists, items_in(itemsets, data)
    parents, antecedents, consequents = _splits(lists.starts, most)
    whole = scores_on(data, lists.starts, items)
    support, utility = whole.support[parents], whole.utility[parents]
    before, after = (
        scores_on(data, side.starts, items[side.values]).support
        for side in (antecedents, consequents)
    )
    confidence = ratio(support, before)

    confident = (
        support.astype(object) * least.denominator >= before.astype(object) * least.numerator
    )
    order = np.lexsort((-confidence, -utility))
    kept: Array = order[(confident.astype(bool) & (support > 0))[order]]
    found = Itemsets(
        f"Rules{f' with a confidence of at least {float(least):.4g}' if least else ''} from: "
        f"{itemsets.title}",
        {
            "items": lists[parents],
            "antecedent": Lists(
                antecedents.starts, lists.values[antecedents.values], lists.catalog
            ),
            "consequent": Lists(
                consequents.starts, lists.values[consequents.values], lists.catalog
            ),
            "utility": data.amounts(utility),
            "support": support,
            "confidence": confidence,
            "lift": ratio(confidence * len(data), after),
        },
        itemsets.complete,
        () if itemsets.complete else itemsets.notes,
        summary=data.summary,
        kind="rules",
        data=data,
    )[kept]
    return (
        found
        if len(found)
        else found.with_notes(
            "No rule: it takes an itemset of two items or more, and enough confidence."
        )
    )


def _splits(starts: Array, most: int) -> tuple[Array, Lists, Lists]:
    total = 0
    for length, count in zip(*np.unique(np.diff(starts), return_counts=True), strict=True):
        total += int(count) * sum(
            math.comb(length, size) for size in range(1, min(length, most + 1, 64))
        )
    if total > MAX_RULES:
        raise InputError(
            f"These itemsets split into over {MAX_RULES:,} rules, the limit. "
            "Use fewer or shorter ones, or --max-consequent 1."
        )

    parents, antecedents, consequents = [], [], []
    for parent in range(len(starts) - 1):
        entries = range(starts[parent], starts[parent + 1])
        for size in range(1, min(len(entries), most + 1)):
            for consequent in combinations(entries, size):
                parents.append(parent)
                consequents.append(consequent)
                antecedents.append(tuple(entry for entry in entries if entry not in consequent))
    return np.array(parents, np.int64), Lists.of(antecedents), Lists.of(consequents)
