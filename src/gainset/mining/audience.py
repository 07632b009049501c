"""The customers to approach with each offer, and a control group among them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gainset.execution.threads import part_of
from gainset.mining.measures.recency import recencies_of
from gainset.model.arrays import Counts, Floats, ItemIds, Labels, Mask, Positions
from gainset.model.catalog import ItemLists
from gainset.model.columns import ADD_ON, ADD_ON_NAME, CUSTOMER, ITEMS, Column, Format
from gainset.model.errors import InputError
from gainset.model.messages import Option
from gainset.model.ragged import Ragged
from gainset.model.tables import Cells
from gainset.model.transactions import Customers, Transactions
from gainset.results import Result

_CONTROL_SHARE = 0.1
_OFFER = Column("offer", Format.COUNT, "The offer's row, from 1.")
_ORDERS = Column("orders", Format.COUNT, "How many of the customer's orders held the items.")
_CONTROL = Column("control", Format.FLAG, "Whether to leave this customer out, for comparison.")


class _Prospects(NamedTuple):
    customers: Positions
    orders: Counts


def audience_of(data: Transactions, rests: Ragged, add_ons: Sequence[int], seed: int) -> Result:
    """Return a row for each offer and customer, with each offer's likeliest first."""
    if data.customers is None:
        raise InputError(
            f"An audience needs customers, and {data.source} has none. Name their column with ",
            Option("customer"),
            ".",
        )
    recencies = recencies_of(data)
    # Customers go by their labels wherever they tie, so that the order of lines does not matter.
    label_ranks = np.argsort(np.argsort(data.customers.labels))
    by_offer = [
        _prospects(data, data.customers, rests.at(offer), add_on, recencies, label_ranks)
        for offer, add_on in enumerate(add_ons)
    ]
    nobody = np.empty(0, np.int64)
    customers = np.concatenate([nobody, *(each.customers for each in by_offer)])
    offers = np.repeat(np.arange(len(by_offer)), [len(each.customers) for each in by_offer])
    add_on_by_row = np.array(add_ons, np.int64)[offers]
    labels: Labels = data.customers.labels[customers]
    cells: dict[Column, Cells] = {
        _OFFER: offers + 1,
        CUSTOMER: labels,
        _ORDERS: np.concatenate([nobody, *(each.orders for each in by_offer)]),
        _CONTROL: _in_control_group(label_ranks[customers], seed),
        ADD_ON: data.catalog.labels[add_on_by_row],
        ADD_ON_NAME: data.catalog.distinct_names[add_on_by_row],
        ITEMS: ItemLists(rests.take(offers), data.catalog),
    }
    return Result("The customers to approach with each offer", cells, origin=data.origin)


def _prospects(
    data: Transactions,
    customers: Customers,
    rest: ItemIds,
    add_on: int,
    recencies: Floats,
    label_ranks: Positions,
) -> _Prospects:
    """Return who bought the rest together and never the add-on, by how often and how lately."""
    postings = part_of(data).postings
    orders, entries = postings.locate(rest)
    is_return = (data.values[entries] < 0).any(axis=1)
    buyers = customers.numbers[orders]
    has_add_on = np.isin(buyers, customers.numbers[postings.rows.at(add_on)])
    is_prospect = (buyers >= 0) & ~is_return & ~has_add_on

    prospects, prospect_of_order = np.unique(buyers[is_prospect], return_inverse=True)
    recent_orders = np.bincount(prospect_of_order, recencies[orders[is_prospect]])
    likeliest_first = np.lexsort((label_ranks[prospects], -recent_orders))
    return _Prospects(prospects[likeliest_first], np.bincount(prospect_of_order)[likeliest_first])


def _in_control_group(customers: Positions, seed: int) -> Mask:
    """Mark a tenth of the customers. Each is marked for all offers, or others would reach them."""
    everyone = np.unique(customers)
    size = round(_CONTROL_SHARE * len(everyone))
    return np.isin(customers, np.random.default_rng(seed).permutation(everyone)[:size])
