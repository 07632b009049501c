"""What ranked results share: their first columns, and their word on how the list ended."""

from gainset.engine.runtime import batches
from gainset.engine.runtime.batches import Batch
from gainset.engine.search.objective import Objective
from gainset.execution.plan import Found
from gainset.model.amounts import Amounts
from gainset.model.catalog import Catalog, ItemLists
from gainset.model.columns import ITEMS, SUPPORT, UTILITY, Column
from gainset.model.figures import Bars
from gainset.model.messages import Message, Option, Setting, Text, counted
from gainset.model.query import Query
from gainset.model.tables import Cells, Overall

OUT_OF_TIME = (
    "Incomplete: the time limit stopped the search. "
    "These values are right, but other itemsets may be missing."
)
UTILITY_BARS = Bars((ITEMS,), (UTILITY,))


def utility_cells(found: Batch, catalog: Catalog, scale: int) -> dict[Column, Cells]:
    return {
        ITEMS: ItemLists(found.itemsets, catalog),
        UTILITY: Amounts(found.scores[:, batches.UTILITY], scale),
        SUPPORT: found.scores[:, batches.SUPPORT],
    }


def cut_at(k: int, found: Found, objective: Objective) -> Overall:
    """For the first k of these itemsets. A row past k shows whether a tie is cut."""
    count = found.batch.size
    if count > k and objective.ties(found.batch, k):
        more = Message("More itemsets tie with the last row. Raise ", Option("k"), " to see them.")
        return Overall((more,), {"tie_cut": True})
    if found.finished and 0 < count < k:
        return Overall((f"Only {counted(count, 'itemset')} qualified.",), {"tie_cut": False})
    return Overall(facts={"tie_cut": False})


def cut_short(found: Found, query: Query, remedy: Text) -> tuple[Text, ...]:
    """Why a search ended early, if it did. The `remedy` is for one that found too many."""
    if found.finished:
        return ()
    doubt = " Some of these rows may not be maximal." if query.maximal else ""
    if not found.full:
        return (OUT_OF_TIME + doubt,)
    if query.maximal:
        stopped = Message(
            f"Incomplete: too many itemsets qualify to find the maximal ones.{doubt} Raise ",
            Option("min_support"),
            ", or give ",
            Option("max_length"),
            ".",
        )
        return (stopped,)
    return (
        Message(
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
        ),
    )
