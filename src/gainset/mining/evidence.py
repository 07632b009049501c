"""Why an itemset is worth what it is: measures, transactions, and its worth in other data."""

from dataclasses import replace

import numpy as np

from gainset.engine.rows.scoring import score_itemsets
from gainset.execution.plan import scores_of
from gainset.execution.threads import Local, part_of
from gainset.mining.correlation import ALL_CONFIDENCE, BOND, all_confidences, reaches_of
from gainset.mining.datasets import Dataset, opened
from gainset.mining.grounds import with_evidence
from gainset.mining.losses import REST_UTILITY, payback_cells
from gainset.mining.matching import items_in
from gainset.mining.ranking import UTILITY_BARS
from gainset.model.amounts import money
from gainset.model.arrays import Array, ratio
from gainset.model.catalog import ItemLists
from gainset.model.columns import (
    ITEMS,
    PERIOD,
    PERIOD_UTILITY,
    SUPPORT,
    TIME,
    TRANSACTION,
    UTILITY,
    Column,
    Format,
)
from gainset.model.errors import InputError
from gainset.model.figures import Bars, Parts
from gainset.model.keywords import Items
from gainset.model.messages import Message, Option, Question, counted
from gainset.model.query import Query, as_labels
from gainset.model.ragged import Ragged
from gainset.model.tables import Cells, Overall
from gainset.model.timeline import Timeline
from gainset.model.transactions import Transactions
from gainset.reading.reader import Source, as_transactions
from gainset.results import Itemsets, Result

LIFT = Column("lift", Format.NUMBER, "The support, over what independent items would give.")
LARGEST_SHARE = Column(
    "largest_transaction_share",
    Format.SHARE,
    "The part of the utility that its best transaction makes.",
    plainly="Largest order",
)
ITEM_SHARES = Column(
    "item_shares",
    Format.SHARE,
    "Each item's part of the utility; with a minus if it loses.",
    listed=True,
)
_MOSTLY = 0.9
_PART = replace(UTILITY, meaning="What the item made in these transactions.")
_SHARE = Column(
    "share", Format.SHARE, "Its part of the itemset's utility; with a minus if it loses."
)
_UTILITY_ALONE = Column("utility_alone", Format.AMOUNT, "What it made in all transactions.")
_SUPPORT_ALONE = Column("support_alone", Format.COUNT, "How many of all transactions hold it.")
_MADE = replace(UTILITY, meaning="What the itemset made in this transaction.")
_BASKET_SIZE = Column("basket_size", Format.COUNT, "How many items the transaction has.")


def score(itemsets: Itemsets, data: Source) -> Itemsets:
    """The same itemsets, in the same order, with their utility and support in other data.

    The first values stay as `original_utility` and `original_support`.

    Parameters:
        itemsets: A result. Its items are matched by name, or by code where the codes agree.
        data: A path, a table, baskets, or what `read` or `scan` gives.

    Examples:
        >>> best = gainset.top_k([{"tea": 4, "mug": 6}], 1)
        >>> row = gainset.score(best, [{"jam": 1, "mug": 7, "tea": 5}])[0]
        >>> row.utility, row["original_utility"]
        (12, 10)
    """
    _require_itemsets(itemsets)
    data = as_transactions(data)
    data.require_utilities()
    lists, numbers = itemsets.lists, items_in(itemsets.lists, data.catalog)
    scores = score_itemsets(part_of(data), numbers)
    cells: dict[Column, Cells] = {
        ITEMS: lists,
        UTILITY: data.amounts(scores.utility),
        SUPPORT: scores.support,
    }
    for column, original in itemsets.cells.items():
        if column.format is Format.ITEMS and column.name != ITEMS.name:
            cells[column] = original
        elif column.name in (UTILITY.name, SUPPORT.name):
            meaning = f"Its {column.name} in the data where it was found."
            cells[Column(f"original_{column.name}", column.format, meaning)] = original

    remarks = list(itemsets.remarks)
    if len(lacking := lists.catalog.shown[np.unique(lists.numbers.flat[numbers.flat < 0])]):
        remarks.append(
            f"{data.source} lacks {len(lacking):,} of the items, such as {lacking[0]!r}."
        )
    if itemsets.data is not None and (shared := _shared_transactions(itemsets.data, data)):
        remarks.append(
            Message(
                f"This is no test of whether they hold: {shared:,} of these transactions are "
                "those on which they were chosen. For a test, use ",
                Option("holdout"),
                ".",
            )
        )
    earlier = tuple(Message("Where they were found: ", total) for total in itemsets.overall.remarks)
    return Itemsets(
        f"{itemsets.title}, scored on {data.source}",
        cells,
        complete=itemsets.complete,
        remarks=tuple(remarks),
        overall=Overall(earlier, itemsets.overall.facts),
        origin=itemsets.origin + data.origin,
        figure=UTILITY_BARS,
        data=data,
    )


def _shared_transactions(one: Transactions, other: Transactions) -> int:
    """By id, size and value. Outside one file, a few are alike by chance."""
    own, others = (
        set(
            zip(
                map(str, data.id_of(np.arange(len(data))).tolist()),
                data.items.lengths.tolist(),
                data.amounts(data.row_totals()).tolist(),
                strict=True,
            )
        )
        for data in (one, other)
    )
    shared = len(own & others)
    is_same_file = not set(one.paths).isdisjoint(other.paths)
    return shared if is_same_file or shared > _MOSTLY * min(len(own), len(others)) else 0


def measures(itemsets: Itemsets, data: Source | Dataset | None = None) -> Itemsets:
    """Add lift, bond, all-confidence, the largest transaction's share, and each item's.

    Parameters:
        itemsets: A result.
        data: Needed only if the result does not carry its data, as one from an index does not.

    Examples:
        >>> best = gainset.top_k([["tea", "mug"], ["tea"], ["jam"]], 1, min_length=2)
        >>> gainset.measures(best)[0].bond
        0.5
    """
    _require_itemsets(itemsets)
    data = itemsets.data if data is None else data
    if data is None:
        raise InputError(
            "These itemsets do not carry their data. Give it: measures(itemsets, data)."
        )
    with opened(data) as dataset:
        numbers, transactions = (
            items_in(itemsets.lists, dataset.catalog),
            dataset.totals.transactions,
        )
        scores = scores_of(dataset.rows, numbers)
        reach = reaches_of(dataset.rows, numbers)
        item_supports = dataset.chance.supports
    with np.errstate(all="ignore"):  # By logarithms, as a long itemset's expected share underflows.
        expected = numbers.sums(np.log(np.append(item_supports, 0)[numbers.flat] / transactions))
        lift = np.exp(np.log(scores.support / transactions) - expected)
    # A rule has a lift of its own, between its sides.
    has_lift = any(column.name == LIFT.name and column != LIFT for column in itemsets.columns)
    measured = itemsets.with_cells(
        {
            replace(LIFT, name="itemset_lift") if has_lift else LIFT: np.where(
                np.isfinite(lift), lift, np.nan
            ),
            BOND: ratio(scores.support, reach),
            ALL_CONFIDENCE: all_confidences(numbers, scores.support, item_supports),
            LARGEST_SHARE: ratio(scores.extreme, scores.utility),
            ITEM_SHARES: numbers.holding(_shares(numbers.holding(scores.by_entry))),
        }
    )
    return replace(measured, origin=itemsets.origin.guarding(dataset.origin))


def _shares(parts: Ragged) -> Array:
    """A part keeps its own sign, so those of a loss add up to -100%."""
    return ratio(parts.flat, parts.spread(np.abs(parts.sums(parts.flat))))


def _require_itemsets(itemsets: object) -> None:
    if not isinstance(itemsets, Itemsets):
        raise InputError(
            "Give a result first, such as that of ",
            Question("top", "top_k"),
            f"; not a {type(itemsets).__name__}.",
        )


def explain(data: Source, items: Items) -> Itemsets:
    """One itemset with its measures. `details` has its items, and the transactions behind it.

    Parameters:
        data: A path, a table, baskets, or what `read` or `scan` gives.
        items: The itemset, by codes or names.

    Examples:
        >>> evidence = gainset.explain([{"tea": 4, "mug": 6}, {"tea": 8}], ["tea", "mug"])
        >>> evidence.details["parts"]["share"].tolist()
        [0.6, 0.4]
    """
    data = as_transactions(data)
    data.require_utilities()
    itemset = data.catalog.find(as_labels(items), Question("explain"))
    if not len(itemset):
        raise InputError("Name at least one item to explain.")
    rows, entries = part_of(data).postings.locate(itemset)
    values = data.values[entries]
    utilities = values.sum(axis=1)
    rest = data.row_totals()[rows] - utilities
    evidence = Itemsets(
        "Evidence for " + " + ".join(data.catalog.shown[itemset]),
        {
            ITEMS: ItemLists(Ragged.of([itemset]), data.catalog),
            UTILITY: data.amounts(utilities.sum(keepdims=True)),
            SUPPORT: np.array([len(rows)]),
            **payback_cells(
                Local(part_of(data)),
                data.catalog,
                Ragged.of([itemset]),
                data.amounts(utilities.sum(keepdims=True)),
            ),
        },
        remarks=() if len(rows) else ("No transaction holds all of these items.",),
        origin=data.origin,
        details={
            "parts": _parts(data, itemset, values.sum(axis=0)),
            "transactions": _transactions(data, rows, utilities, rest),
        },
        history=history_of(data, rows, utilities),
        figure=Parts("parts"),
        data=data,
    )
    return measures(with_evidence(Dataset.of(data), evidence, Query(), always=True))


def _parts(data: Transactions, itemset: Array, made: Array) -> Itemsets:
    cells: dict[Column, Cells] = {
        ITEMS: ItemLists(Ragged.of_matrix(itemset[:, None]), data.catalog),
        _PART: data.amounts(made),
        _SHARE: _shares(Ragged.of_matrix(made[None])),
        _UTILITY_ALONE: data.amounts(data.item_totals[itemset]),
        _SUPPORT_ALONE: data.item_supports[itemset],
    }
    return Itemsets("Its items", cells, figure=Bars((ITEMS,), (_PART,)))


def _transactions(data: Transactions, rows: Array, utilities: Array, rest: Array) -> Result:
    cells: dict[Column, Cells] = {TRANSACTION: data.id_of(rows)}
    if data.times is not None:
        cells[TIME] = data.times[rows]
    cells |= {
        _MADE: data.amounts(utilities),
        replace(REST_UTILITY, meaning="What its other items made."): data.amounts(rest),
        _BASKET_SIZE: data.items.lengths[rows],
    }
    sign, first = (1, "worst") if utilities.sum() < 0 else (-1, "most valuable")
    order = np.argsort(sign * utilities, kind="stable")
    return Result(f"Its transactions, the {first} first", cells)[order]


def history_for(data: Transactions, items: Items) -> Result | None:
    rows, entries = part_of(data).postings.locate(
        data.catalog.find(as_labels(items), Option("target"))
    )
    return history_of(data, rows, data.values[entries].sum(axis=1))


def _timeline(data: Transactions) -> Timeline:
    return Timeline.of(data, "a history")


def history_of(data: Transactions, rows: Array, utilities: Array) -> Result | None:
    """These rows' utilities, by period."""
    if data.times is None or not data.timed.any():
        return None
    timeline = data.derived(_timeline)
    period = timeline.period()
    timeline = timeline.in_whole(period)
    times, sums = timeline.series(data.times[rows], utilities, np.zeros_like(rows), 1, period)
    cells = {PERIOD: times, PERIOD_UTILITY: sums[0] / 10**data.scale}
    history = Result(f"Value by {timeline.name(period)}", cells)
    if not (undated := ~data.timed[rows]).any():
        return history
    return history.with_remarks(
        f"Not drawn: {counted(int(undated.sum()), 'transaction')} with no date, worth "
        f"{money(utilities[undated].sum(), data.scale)}."
    )
