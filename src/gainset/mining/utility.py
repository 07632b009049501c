"""The most valuable itemsets: the best k, or all that reach a threshold."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from gainset.engine import scheduler
from gainset.engine.batches import SUPPORT, UTILITY, Batch
from gainset.engine.collectors import Bar, Best, Collector, Everything
from gainset.engine.tree.root import Source
from gainset.engine.tree.structures import Rules
from gainset.engine.utility.search import open_root
from gainset.formats.reader import as_transactions
from gainset.mining.lookup import rows_holding
from gainset.model.amounts import Amounts, Number, counted, spell
from gainset.model.arrays import Array
from gainset.model.catalog import Catalog
from gainset.model.errors import whole_number
from gainset.model.itemsets import Itemsets
from gainset.model.progress import Budget
from gainset.model.query import Options, Query
from gainset.model.tables import Column, Lists
from gainset.model.transactions import Transactions

MAX_RESULTS = 5_000_000
TIME_NOTE = (
    "Incomplete: the time limit stopped the search. "
    "These values are right, but other itemsets may be missing."
)
TIE_NOTE = "More itemsets tie with the last row. Raise -k to see them."
_SECONDS_FOR_A_HINT = 2


def top_k(
    data: Any,
    k: int = 20,
    *,
    min_utility: Number | None = None,
    closed: bool = False,
    **options: Unpack[Options],
) -> Itemsets:
    """The k most valuable itemsets that meet the options.

    They are ordered by higher utility, then fewer items, then their sorted labels.
    """
    k = whole_number(k, "-k")
    data = as_transactions(data)
    query = Query.on(data, min_utility, closed, **options)
    best = Best(query.floor, k + 1)  # One more shows whether a tie is cut.
    finished = search(data, query, best)
    return _finish(ranked(best.result(), k, finished, query, data.catalog, data.scale), data, query)


def high_utility(
    data: Any,
    min_utility: Number,
    *,
    closed: bool = False,
    max_results: int = MAX_RESULTS,
    **options: Unpack[Options],
) -> Itemsets:
    """All itemsets worth at least `min_utility`: an amount, or a share such as "0.5%".

    Past `max_results` it stops, and the result is marked incomplete.
    """
    data = as_transactions(data)
    query = Query.on(data, min_utility, closed, **options)
    everything = Everything(Bar(query.floor), whole_number(max_results, "--max-results"))
    finished = search(data, query, everything)
    return _finish(listed(everything, finished, query, data.catalog, data.scale), data, query)


def source_of(data: Transactions, query: Query, values: Array | None = None) -> Source:
    values = data.values if values is None else values
    rows = rows_holding(data, query.target)
    return Source(
        data.starts, data.items, values, len(data.catalog), rows, query.target, query.excluded
    )


def rules_of(query: Query) -> Rules:
    return Rules(query.min_length, query.max_length, query.min_support, query.closed)


def search(
    data: Transactions, query: Query, collector: Collector, values: Array | None = None
) -> bool:
    """Fill the collector, and say whether the search reached its end."""
    data.require_utilities()
    below_root = open_root(source_of(data, query, values), rules_of(query), collector, query.budget)
    return scheduler.run(below_root, collector, query.budget)


def columns_of(found: Batch, catalog: Catalog, scale: int) -> dict[str, Column]:
    return {
        "items": Lists(found.starts, found.items, catalog),
        "utility": Amounts(found.scores[:, UTILITY], scale),
        "support": found.scores[:, SUPPORT],
    }


def batch_of(itemsets: Itemsets) -> Batch:
    scores = np.column_stack([itemsets.units, itemsets.numbers("support")])
    return Batch(itemsets.lists.starts, itemsets.lists.values, scores)


def ranked(
    found: Batch, k: int | None, finished: bool, query: Query, catalog: Catalog, scale: int
) -> Itemsets:
    """The first k of ordered itemsets, or all of them. A row past k shows whether a tie is cut."""
    notes = [TIME_NOTE] * (not finished)
    if k is None:
        return Itemsets(
            f"All itemsets{query.wording}",
            columns_of(found, catalog, scale),
            finished,
            tuple(notes),
        )
    tie_cut = bool(found.size > k and found.scores[k, UTILITY] == found.scores[k - 1, UTILITY])
    notes += [TIE_NOTE] * tie_cut
    if finished and 0 < found.size < k:
        notes.append(f"Only {counted(found.size, 'itemset')} qualified.")
    title, columns = (
        f"Top {k:,} itemsets by utility{query.wording}",
        columns_of(found.head(k), catalog, scale),
    )
    return Itemsets(title, columns, finished, tuple(notes), {"tie_cut": tie_cut})


def listed(
    everything: Everything, finished: bool, query: Query, catalog: Catalog, scale: int
) -> Itemsets:
    """The result of a search for all that reach the floor."""
    result = ranked(everything.result(), None, finished, query, catalog, scale)
    if not everything.full:
        return result
    higher = spell(result.units[len(result) // 100] + 1, scale, grouped=False)
    note = (
        f"Incomplete: stopped at the limit of {len(result):,} itemsets, which need not "
        "be the best. "
        f"Try --min-utility {higher} or more, --closed or `gainset top`, or raise --max-results."
    )
    return replace(result, notes=(note,))


def _finish(result: Itemsets, data: Transactions, query: Query) -> Itemsets:
    """Tie the result to its data, and explain it if it is empty."""
    result = replace(result, summary=data.summary, data=data)
    if len(result) or not result.complete:
        return result
    if query.floor > 1:
        best = Best(1, 1)
        budget = Budget(query.budget.threads, _SECONDS_FOR_A_HINT)
        finished = scheduler.run(
            open_root(source_of(data, query), rules_of(query), best, budget), best, budget
        )
        if best.count:
            utility = spell(best.result().scores[0, UTILITY], data.scale)
            return result.with_notes(
                "Nothing reaches that utility: "
                f"the best {'is' if finished else 'seen is'} {utility}. Lower --min-utility."
            )
    return result.with_notes("No itemset with a utility above zero meets these conditions.")
