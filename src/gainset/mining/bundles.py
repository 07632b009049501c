"""A short, varied list: each bundle adds the most utility that earlier ones have not covered."""

from collections.abc import Callable
from typing import Any, TypeVar, Unpack

import numpy as np

from gainset.engine.batches import SUPPORT, UTILITY, empty_batch, join
from gainset.engine.collectors import Best
from gainset.formats.reader import as_transactions
from gainset.mining.evidence import scores_on
from gainset.mining.lookup import postings_of, rows_holding
from gainset.mining.searching import search
from gainset.mining.utility import TIME_NOTE
from gainset.model.amounts import Number, spell
from gainset.model.errors import whole_number
from gainset.model.itemsets import Itemsets
from gainset.model.query import Options, Query, settled
from gainset.model.tables import Lists
from gainset.model.transactions import Transactions

SHORTEST, LONGEST, SUPPORT_FLOOR = 2, 4, 5
_TRANSACTIONS_FOR_A_STEP_OF_THE_FLOOR = 50
Result = TypeVar("Result", bound=Itemsets)


def with_bundle_defaults(
    data: Transactions, options: Options, ask: Callable[[Options], Result]
) -> Result:
    """Ask with 2 to 4 items and a small support floor, where the options leave those open.

    The floor shrinks with the data, and gives way if nothing would be left.
    """
    filled = settled(options)
    query = Query.on(data, **filled)
    if options.get("min_length") is None:
        filled["min_length"] = min(SHORTEST, query.max_length)
    if options.get("max_length") is None:
        filled["max_length"] = max(LONGEST, query.min_length, len(query.target) + 1)
    if options.get("min_support") is not None:
        return ask(filled)
    floor = min(
        len(rows_holding(data, query.target)) // _TRANSACTIONS_FOR_A_STEP_OF_THE_FLOOR,
        SUPPORT_FLOOR,
    )
    while True:
        result = ask(filled | {"min_support": max(floor, 1)})
        if len(result) or floor <= 1 or not result.complete:
            return result
        floor //= 2


def bundles(
    data: Any, k: int = 20, *, min_utility: Number | None = None, **options: Unpack[Options]
) -> Itemsets:
    """Up to k itemsets, each the one that adds most to those before it.

    A bundle covers the positive values of its items in the transactions that hold it; losses
    always count. `gain` is what a row adds, and `min_utility` the least that it must add.
    """
    k = whole_number(k, "-k")
    data = as_transactions(data)
    return with_bundle_defaults(
        data, options, lambda filled: _cover(data, k, Query.on(data, min_utility, **filled))
    )


def _cover(whole: Transactions, k: int, query: Query) -> Itemsets:
    data = whole.take(rows_holding(whole, query.target)) if len(query.target) else whole
    uncovered = data.values.copy()
    chosen, finished = [empty_batch()], True
    newly_covered: list[int] = []
    while len(newly_covered) < k and finished:
        query.budget.begin_stage(len(newly_covered), k)
        best = Best(query.floor, 1)
        finished = search(data, query, best, uncovered)
        if not best.count:
            break
        chosen.append(best.result())
        _, entries = postings_of(data).locate(chosen[-1].items)
        newly_covered.append(np.maximum(uncovered[entries], 0).sum())
        uncovered[entries] = np.minimum(uncovered[entries], 0)

    found = join(chosen)
    covered = np.cumsum(newly_covered, dtype=np.int64)
    share = covered / max(whole.positive_total, 1)
    notes = [] if finished else [TIME_NOTE]
    if found.size:
        notes.append(
            f"Together they cover {spell(covered[-1], data.scale)}, which is {share[-1]:.1%} of "
            "all positive utility."
        )
    if finished and found.size < k:
        notes.append(
            "No further itemset that meets these conditions adds utility."
            if found.size
            else "No itemset meets these conditions."
        )
    return Itemsets(
        f"Top {k:,} bundles by added utility{query.wording}",
        {
            "items": Lists(found.starts, found.items, data.catalog),
            "gain": data.amounts(found.scores[:, UTILITY]),
            "utility": data.amounts(scores_on(data, found.starts, found.items).utility),
            "support": found.scores[:, SUPPORT],
            "covered": share,
        },
        finished,
        tuple(notes),
        query.limits,
        summary=whole.summary,
        kind="bundles",
        data=whole,
    )
