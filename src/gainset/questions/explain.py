"""Why an itemset is worth what it is: its measures, its items and its transactions."""

from dataclasses import replace

import numpy as np

from gainset.execution.threads import part_of
from gainset.mining.datasets import Dataset
from gainset.mining.evidence import with_evidence
from gainset.mining.given import labels_in
from gainset.mining.interest import item_shares, with_interest_measures
from gainset.mining.measures.history import history_of
from gainset.mining.measures.losses import REST_UTILITY, payback_cells
from gainset.model.arrays import ItemIds, Positions, Units
from gainset.model.catalog import ItemLists
from gainset.model.columns import (
    CUSTOMER,
    ITEMS,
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
from gainset.model.messages import Question
from gainset.model.query import Query
from gainset.model.ragged import Ragged
from gainset.model.row import Row
from gainset.model.tables import Cells
from gainset.model.transactions import Transactions
from gainset.reading.reader import Source, as_transactions
from gainset.results import Itemsets, Result

_ITEM_UTILITY = replace(UTILITY, meaning="What the item made in these transactions.")
_SHARE = Column(
    "share", Format.SHARE, "Its part of the itemset's utility; with a minus if it loses."
)
_UTILITY_ALONE = Column(
    "utility_alone", Format.AMOUNT, "What it made without the rest of the itemset."
)
_SUPPORT_ALONE = Column(
    "support_alone", Format.COUNT, "How many transactions hold it, but not the whole itemset."
)
_UTILITY_IN_BASKET = replace(UTILITY, meaning="What the itemset made in this transaction.")
_REST_OF_BASKET = replace(REST_UTILITY, meaning="What its other items made.")
_BASKET_SIZE = Column("basket_size", Format.COUNT, "How many items the transaction has.")


def explain(data: Source, items: Items | Row) -> Itemsets:
    """One itemset with its measures. `details` has its items, and the transactions behind it.

    Parameters:
        data: A path, a table, baskets, or what `read` or `scan` gives.
        items: The itemset, by codes or names; or a row of a result.

    Examples:
        >>> evidence = gainset.explain([{"tea": 4, "mug": 6}, {"tea": 8}], ["tea", "mug"])
        >>> evidence.details["parts"]["share"].tolist()
        [0.6, 0.4]
    """
    data = as_transactions(data)
    data.require_utilities()
    itemset = data.catalog.find(labels_in(items), Question("explain"))
    if not len(itemset):
        raise InputError("Name at least one item to explain.")

    rows, entries = part_of(data).postings.locate(itemset)
    values = data.values[entries]  # A row for each transaction, and a column for each item.
    utility_by_row = values.sum(axis=1)
    utility_by_item = values.sum(axis=0)

    dataset = Dataset.of(data)
    itemsets = Ragged.of([itemset])
    utility = data.amounts(np.array([values.sum()]))
    result = Itemsets(
        "Evidence for " + " + ".join(data.catalog.shown[itemset]),
        {
            ITEMS: ItemLists(itemsets, data.catalog),
            UTILITY: utility,
            SUPPORT: np.array([len(rows)]),
            **payback_cells(dataset.rows, data.catalog, itemsets, utility),
        },
        remarks=() if len(rows) else ("No transaction holds all of these items.",),
        origin=data.origin,
        details={
            "parts": _item_table(data, itemset, utility_by_item, len(rows)),
            "transactions": _transaction_table(data, rows, utility_by_row),
        },
        history=history_of(data, rows, utility_by_row),
        figure=Parts("parts"),
        data=data,
    )
    result = with_evidence(dataset, result, Query(), always=True)
    return with_interest_measures(dataset, result)


def _item_table(data: Transactions, itemset: ItemIds, utilities: Units, support: int) -> Itemsets:
    """Return a row for each item, with its utility in the itemset and outside it."""
    each_item_alone = Ragged.of_matrix(itemset[:, np.newaxis])
    utilities_as_one_list = Ragged.of_matrix(utilities[np.newaxis])
    cells: dict[Column, Cells] = {
        ITEMS: ItemLists(each_item_alone, data.catalog),
        _ITEM_UTILITY: data.amounts(utilities),
        _SHARE: item_shares(utilities_as_one_list),
        _UTILITY_ALONE: data.amounts(data.item_totals[itemset] - utilities),
        _SUPPORT_ALONE: data.item_supports[itemset] - support,
    }
    return Itemsets("Its items", cells, figure=Bars((ITEMS,), (_ITEM_UTILITY,)))


def _transaction_table(data: Transactions, rows: Positions, utilities: Units) -> Result:
    """Return a row for each transaction that holds the itemset. Of a loss, the worst come first."""
    cells: dict[Column, Cells] = {TRANSACTION: data.id_of(rows)}
    if data.times is not None:
        cells[TIME] = data.times[rows]
    if data.customers is not None:
        cells[CUSTOMER] = data.buyers()[rows]
    cells[_UTILITY_IN_BASKET] = data.amounts(utilities)
    cells[_REST_OF_BASKET] = data.amounts(data.row_totals()[rows] - utilities)
    cells[_BASKET_SIZE] = data.items.lengths[rows]

    if utilities.sum() < 0:
        title = "Its transactions, the worst first"
        order = np.argsort(utilities, kind="stable")
    else:
        title = "Its transactions, the most valuable first"
        order = np.argsort(-utilities, kind="stable")
    return Result(title, cells)[order]
