"""What ranked results share: their first columns, and their notes on how the list ended."""

from gainset.engine.runtime import batches
from gainset.engine.runtime.batches import Batch
from gainset.engine.search.objective import Objective
from gainset.execution.plan import Found
from gainset.model.amounts import Amounts
from gainset.model.catalog import Catalog, ItemLists
from gainset.model.columns import ITEMS, SUPPORT, UTILITY, Column
from gainset.model.errors import whole_number
from gainset.model.figures import Bars
from gainset.model.keywords import Number
from gainset.model.messages import Caution, Message, Option, Setting, Text, counted
from gainset.model.query import Query
from gainset.model.tables import Cells, Overall

USUAL_K = 20
OUT_OF_TIME = Caution(
    "Incomplete: the time limit stopped the search. "
    "These values are right, but other itemsets may be missing."
)
NOTHING_QUALIFIES = "No itemset meets these conditions."
LOSES_MOST = "{name} loses the most: {size}{in_orders}."
UTILITY_BARS = Bars((ITEMS,), (UTILITY,))


def k_or_all(k: int | None, threshold: Number | None) -> int | None:
    """Return k, checked. Without k, return None for all that reach a threshold, or else 20."""
    if k is not None:
        return whole_number(k, Option("k"))
    return USUAL_K if threshold is None else None


def first_rows(batch: Batch, k: int | None) -> Batch:
    """Return the first k itemsets, or all of them if there is no k."""
    return batch if k is None else batch.head(k)


def utility_cells(found: Batch, catalog: Catalog, scale: int) -> dict[Column, Cells]:
    """Return the columns of items, utility and support."""
    return {
        ITEMS: ItemLists(found.itemsets, catalog),
        UTILITY: Amounts(found.scores[:, batches.UTILITY], scale),
        SUPPORT: found.scores[:, batches.SUPPORT],
    }


def cut_at(k: int, found: Found, objective: Objective) -> Overall:
    """Return the notes for a list of the first k: that it cuts a tie, or has fewer than k.

    `found` must include the row after the k-th, if there is one, since that shows the tie.
    """
    count = found.batch.size
    if count > k and objective.ties(found.batch, k):
        more = Message("More itemsets tie with the last row. Raise ", Option("k"), " to see them.")
        return Overall((more,), facts={"tie_cut": True})
    if found.finished and 0 < count < k:
        too_few = f"Only {counted(count, 'itemset')} qualified."
        return Overall((too_few,), facts={"tie_cut": False})
    return Overall(facts={"tie_cut": False})


def why_incomplete(found: Found, query: Query, remedy: Text) -> tuple[Text, ...]:
    """Return a remark on why a search ended early, or none if it did not.

    The `remedy` is offered if it found too many itemsets.
    """
    if found.finished:
        return ()
    doubt = " Some of these rows may not be maximal." if query.maximal else ""
    if not found.full:
        return (Caution(OUT_OF_TIME, doubt),)
    if query.maximal:
        too_many = Caution(
            f"Incomplete: too many itemsets qualify to find the maximal ones.{doubt} Raise ",
            Option("min_support"),
            ", or give ",
            Option("max_length"),
            ".",
        )
    else:
        too_many = Caution(
            f"Incomplete: stopped at the limit of {found.batch.size:,} itemsets, "
            "which need not be the best. ",
            remedy,
            ", or give ",
            Option("max_length"),
            " or ",
            Setting(closed=True),
            "; or raise ",
            Option("max_results"),
            ".",
        )
    return (too_many,)
