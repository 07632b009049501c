"""The most valuable itemsets: the best k, or all that reach a threshold."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from gainset.engine.batches import SUPPORT, UTILITY, Batch
from gainset.engine.collectors import Bar, Best, Everything, find_best
from gainset.mining.searching import Asked, asking, search
from gainset.model.amounts import Amounts, Number, counted, spell
from gainset.model.catalog import Catalog
from gainset.model.errors import whole_number
from gainset.model.itemsets import Itemsets
from gainset.model.progress import Budget
from gainset.model.query import Options, Query
from gainset.model.tables import Column, Lists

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
    client: Any = None,
    **options: Unpack[Options],
) -> Itemsets:
    """The k most valuable itemsets that meet the options.

    They are ordered by higher utility, then fewer items, then their sorted labels. With a Dask
    `client`, its workers do the search, and read the data if it is Parquet.
    """
    k = whole_number(k, "-k")
    with asking(data, client, min_utility, closed, options) as asked:
        # One more shows whether a tie is cut.
        found, finished = find_best(
            asked.search, asked.query.floor, k + 1, asked.likely_floor(k + 1)
        )
    return _finish(ranked(found, k, finished, asked.query, asked.catalog, asked.scale), asked)


def high_utility(
    data: Any,
    min_utility: Number,
    *,
    closed: bool = False,
    max_results: int = MAX_RESULTS,
    client: Any = None,
    **options: Unpack[Options],
) -> Itemsets:
    """All itemsets worth at least `min_utility`: an amount, or a share such as "0.5%".

    Past `max_results` it stops, and the result is marked incomplete.
    """
    limit = whole_number(max_results, "--max-results")
    with asking(data, client, min_utility, closed, options) as asked:
        everything = Everything(Bar(asked.query.floor), limit)
        finished = asked.search(everything)
    return _finish(listed(everything, finished, asked.query, asked.catalog, asked.scale), asked)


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


def _finish(result: Itemsets, asked: Asked) -> Itemsets:
    """Tie the result to its data, and explain it if it is empty."""
    result, query = (
        replace(result, summary=asked.summary, data=asked.data, inputs=asked.inputs),
        asked.query,
    )
    if len(result) or not result.complete:
        return result
    if query.floor > 1 and asked.data is None:
        return result.with_notes("Nothing reaches that utility. Lower --min-utility.")
    if query.floor > 1 and asked.data is not None:
        best, budget = Best(1, 1), Budget(query.budget.threads, _SECONDS_FOR_A_HINT)
        finished = search(asked.data, replace(query, budget=budget), best)
        if best.count:
            utility = spell(best.result().scores[0, UTILITY], asked.scale)
            return result.with_notes(
                "Nothing reaches that utility: "
                f"the best {'is' if finished else 'seen is'} {utility}. Lower --min-utility."
            )
    return result.with_notes("No itemset with a utility above zero meets these conditions.")
