"""The best partners of every product, in one pass."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gainset.engine.rows.pairs import PairTest
from gainset.engine.rows.partners import PARTNER, best_partners
from gainset.engine.search.constraints import NO_ITEMS, Constraints
from gainset.mining.datasets import Dataset, budget_of, opened
from gainset.mining.measures.attraction import (
    ATTRACTION,
    FEWEST_TO_TELL,
    attraction_floor,
)
from gainset.mining.unoffered import without_unoffered
from gainset.model.arrays import ItemIds, Positions, Records
from gainset.model.catalog import Kinds
from gainset.model.columns import SUPPORT, UTILITY, Column, Format
from gainset.model.errors import check_choice, whole_number
from gainset.model.figures import Bars
from gainset.model.keywords import Items, Number, documented
from gainset.model.messages import Caution, Option, counted
from gainset.model.progress import Budget, within_threads
from gainset.model.query import Query
from gainset.model.tables import Cells, Overall, Table
from gainset.reading.reader import Source
from gainset.results import Result

if TYPE_CHECKING:
    from distributed import Client

_USUAL_SUPPORT = 3
_ANY_EXCESS = 0.0  # As the logarithm of a level, it passes whatever is more than expected.
_ITEM = Column("item", Format.ID, "The product's code.", plainly="Product code")
_ITEM_NAME = Column("item_name", Format.TEXT, "The product.", plainly="Product")
_PARTNER = Column("partner", Format.ID, "Its partner's code.", plainly="Partner code")
_PARTNER_NAME = Column("partner_name", Format.TEXT, "What goes with it.", plainly="Partner")
_RANK = Column("rank", Format.COUNT, "1 is its best partner.", plainly="Place")
_CONFIDENCE = Column(
    "confidence",
    Format.SHARE,
    "How many of the product's orders hold the partner.",
    plainly="Share of its orders",
)
_ATTRACTION = replace(ATTRACTION, meaning="How many times as often as by chance they are bought.")


class _Pairs(NamedTuple):
    """A row for each item and partner. Items ascend, and each one's best partner comes first."""

    items: ItemIds
    partners: Records  # Of the dtype `PARTNER`.
    complete: bool  # False if the time limit left some items out.


@documented(Query)
@within_threads
def partners(
    data: Source | Dataset,
    k: int = 5,
    *,
    by: str = "orders",
    target: Items = None,
    exclude: Items = None,
    across: str | None = None,
    min_support: Number | None = None,
    min_attraction: Number | None = None,
    keep_fees: bool = False,
    keep_discontinued: bool = False,
    threads: int | None = None,
    time_limit: float | None = None,
    client: "Client | None" = None,
) -> Result:
    """For each item, the k others that are bought with it furthest beyond chance.

    Parameters:
        data: A path, a table, baskets, or what `read` or `scan` gives.
        k: How many partners an item gets.
        by: "orders" beyond those that chance gives, or the "value" of those.
        target: Only the partners of this item; or of several.
        min_support: The fewest transactions of a pair: 3, or 1 in a small file, unless given.
        client: A Dask client, whose workers do the search, and read the data if it is Parquet.

    Examples:
        >>> row = gainset.partners([["tea", "mug"], ["tea", "mug"], ["jam", "bun"]], 1)[-1]
        >>> row.item, row.partner, row.rank, row.support
        ('tea', 'mug', 1, 2)
    """
    query = Query.of(locals())
    k = whole_number(k, Option("k"))
    check_choice(by, "by", ["orders", "value"])
    with opened(data, query, client) as dataset:
        budget = budget_of(query, "Pairing")
        dataset.require_utilities()
        query, remarks = without_unoffered(dataset, query)
        constraints = dataset.constraints(query)
        excluded = np.union1d(constraints.excluded, np.array(query.left_out, np.int32))
        constraints = constraints._replace(excluded=excluded)
        test = _pair_test(dataset, query, constraints)
        items = constraints.target
        if not len(items):
            items = np.flatnonzero(test.is_eligible).astype(np.int32)
        kinds = dataset.kinds(query)
        remarks += kinds.remarks
        pairs = _best_pairs(dataset, items, test, kinds, k=k, by_value=by == "value", budget=budget)

    if not pairs.complete:
        remarks += (Caution("Incomplete: the time limit left some items out."),)
    title = f"Up to {counted(k, 'partner')} for each item, by {by} beyond chance"
    if across is not None:
        title += f", each of another {across} than it"
    return Result(
        title,
        _cells(dataset, pairs),
        complete=pairs.complete,
        remarks=remarks,
        overall=_note_on_unpartnered(dataset, constraints, pairs, test.min_support),
        origin=dataset.origin,
        figure=Bars(
            (_ITEM_NAME, _PARTNER_NAME),
            (_CONFIDENCE,),
            beside=(_ATTRACTION,),
            headline="{confidence} of the orders with {item_name} also have {partner_name}.",
            is_ranking=False,
            order=_best_sellers_first,
        ),
    )


def _best_sellers_first(pairs: Table) -> Positions:
    item_supports = np.rint(pairs[SUPPORT] / pairs[_CONFIDENCE])
    return np.argsort(-item_supports, kind="stable")


def _pair_test(dataset: Dataset, query: Query, constraints: Constraints) -> PairTest:
    """Return the support and the attraction that a pair must reach, and who may be a partner."""
    chance = dataset.chance
    min_support = constraints.min_support
    if query.min_support is None and dataset.totals.transactions >= FEWEST_TO_TELL:
        min_support = _USUAL_SUPPORT
    is_eligible = chance.supports >= min_support
    is_eligible[constraints.excluded] = False

    min_attraction = attraction_floor(query.min_attraction)
    if not min_attraction:
        return PairTest(chance, is_eligible, min_support, min_attraction, _ANY_EXCESS)
    background = dataset.background
    is_eligible &= background.is_testable
    level = background.log_level_with_target
    return PairTest(chance, is_eligible, min_support, min_attraction, level)


def _best_pairs(
    dataset: Dataset,
    items: ItemIds,
    test: PairTest,
    kinds: Kinds,
    *,
    k: int,
    by_value: bool,
    budget: Budget,
) -> _Pairs:
    """Find the k best partners of each item, a run of items at a time, until the time is up."""
    k = min(k, len(dataset.catalog))
    relatives = dataset.catalog.relatives()
    runs = dataset.rows.by_item(
        best_partners, items, budget, test, k, by_value, relatives, kinds.numbers
    )

    item_runs = [NO_ITEMS]
    partner_runs = [np.empty(0, PARTNER)]
    complete = True
    for run_items, run_partners in runs:
        item_runs.append(run_items)
        partner_runs.append(run_partners)
        if budget.spent:
            complete = False
            break
    return _Pairs(np.concatenate(item_runs), np.concatenate(partner_runs), complete)


def _note_on_unpartnered(
    dataset: Dataset, constraints: Constraints, pairs: _Pairs, min_support: int
) -> Overall:
    """Say how many of the items that were asked about have no partner, if any."""
    if len(constraints.target):
        asked_about = len(constraints.target)
    else:
        asked_about = int(np.count_nonzero(dataset.chance.supports)) - len(constraints.excluded)
    unpartnered = asked_about - len(np.unique(pairs.items))
    if unpartnered <= 0 or not pairs.complete:
        return Overall()
    note = (
        f"No partner: {counted(unpartnered, 'item')}, with nothing bought beside them "
        f"{counted(min_support, 'time')} and more often than by chance."
    )
    return Overall((note,))


def _cells(dataset: Dataset, pairs: _Pairs) -> dict[Column, Cells]:
    catalog = dataset.catalog
    items = pairs.items
    partner_items = pairs.partners["item"]
    # A field of records is strided, and would keep all the other fields in memory.
    supports = pairs.partners["support"].copy()
    utilities = pairs.partners["utility"].copy()

    first_row_of_item = np.searchsorted(items, items)
    ranks = np.arange(len(items)) - first_row_of_item + 1
    codes_differ_from_names = catalog.names is not None
    return {
        replace(_ITEM, shown=codes_differ_from_names): catalog.labels[items],
        _ITEM_NAME: catalog.shown[items],
        _RANK: ranks,
        replace(_PARTNER, shown=codes_differ_from_names): catalog.labels[partner_items],
        _PARTNER_NAME: catalog.shown[partner_items],
        SUPPORT: supports,
        _CONFIDENCE: supports / dataset.chance.supports[items],
        _ATTRACTION: supports / pairs.partners["expected"],
        UTILITY: dataset.amounts(utilities),
    }
