"""The dialog that shows why an itemset is worth what it is."""

from dataclasses import dataclass
from typing import TypedDict

from gainset.explorer.asking import Asked, Options
from gainset.explorer.data import ExploredData
from gainset.explorer.takeaways import Downloads, Takeaway, command_line
from gainset.explorer.wording import PAGE
from gainset.mining.measures.holdout import split_off
from gainset.mining.sides import groups, split_at
from gainset.model.amounts import money
from gainset.model.columns import ITEMS, UTILITY
from gainset.model.tables import Table, amounts_of
from gainset.model.transactions import Transactions
from gainset.questions.explain import explain
from gainset.view.html.grid import Grid, GridColumn, Link, page_grid, plainly
from gainset.view.html.history import HistoryPicture, history_picture
from gainset.view.html.rendering import file_name, render
from gainset.writing.cell_texts import column_texts

_ORDERS_AT_FIRST = 10
_SHOW_MORE_FACTOR = 10
_MOST_DIGITS_IN_A_COUNT = 8


class Evidence(TypedDict):
    title: str  # Plain text.
    markup: str


@dataclass(frozen=True)
class OtherOrders:
    """The orders that are not shown."""

    count: int
    worth: str
    shown_next: int  # How many orders "Show more" asks for in all.


@dataclass(frozen=True)
class Account:
    """What the itemset did in one set of orders."""

    heading: str  # Empty if those are all the orders.
    figures: list[tuple[GridColumn, str]]
    notes: tuple[str, ...]
    history: HistoryPicture | None
    parts: Grid
    orders: Grid
    other_orders: OtherOrders | None
    takeaway: Takeaway


def evidence_for(asked: Asked, data: ExploredData, downloads: Downloads) -> Evidence:
    """The dialog for the itemset whose labels the address gives as `open`."""
    labels = asked.every("open")
    shown_count = _orders_asked_for(asked)
    accounts = []
    for heading, transactions in _sets_of_orders(asked, data.within(asked)).items():
        itemset = explain(transactions, labels).worded_for(PAGE)
        orders = itemset.details["transactions"]
        name = f"orders {' '.join(labels)} {heading}"
        command = ""
        if not heading:
            options: Options = {"orders": f"{file_name(name)}.csv"}
            command = command_line("explain", data.source_within(asked), options, items=labels)
        account = Account(
            heading=heading,
            figures=_figures(itemset),
            notes=itemset.notes,
            history=history_picture(itemset.history),
            parts=_parts_grid(itemset.details["parts"]),
            orders=page_grid(orders[:shown_count]),
            other_orders=_other_orders(orders, shown_count),
            takeaway=downloads.offer(orders, command, name),
        )
        accounts.append(account)
    markup = render("explorer/evidence.html", accounts=accounts)
    return Evidence(title=column_texts(itemset, ITEMS)[0], markup=markup)


def _sets_of_orders(asked: Asked, data: Transactions) -> dict[str, Transactions]:
    """The orders that the row's figures are of, by heading: all, or two sides, or two periods."""
    mode = asked.last("mode", default="bundles")
    if mode == "compare" and ("group" in asked or "split" in asked):
        if "split" in asked:
            sides = split_at(data, asked.last("split"))
        else:
            sides = groups(data, asked.every("group"), asked.every("against"))
        return {
            f"One side: {sides.a.name}": sides.a.data,
            f"The other: {sides.b.name}": sides.b.data,
        }
    if mode in ("bundles", "top") and "holdout" in asked:
        earlier, later = split_off(data, asked.last("holdout"))
        return {"The time that it was chosen on": earlier, f"Kept back: {later.period}": later.data}
    return {"": data}


def _orders_asked_for(asked: Asked) -> int:
    text = asked.last("orders")
    if text.isdecimal() and len(text) <= _MOST_DIGITS_IN_A_COUNT:
        return int(text)
    return _ORDERS_AT_FIRST


def _figures(itemset: Table) -> list[tuple[GridColumn, str]]:
    """The itemset's one row, without the columns that list a value for each item."""
    columns = [column for column in itemset.columns if column != ITEMS and not column.listed]
    texts = [column_texts(itemset, column)[0] for column in columns]
    return [(plainly(column), text) for column, text in zip(columns, texts, strict=True) if text]


def _parts_grid(parts: Table) -> Grid:
    """The itemset's items. Each name chooses that product."""
    links = [Link("product", str(label)) for (label,) in parts[ITEMS]]
    return page_grid(parts, links)


def _other_orders(orders: Table, shown_count: int) -> OtherOrders | None:
    if shown_count >= len(orders):
        return None
    utilities = amounts_of(orders[shown_count:], UTILITY)
    return OtherOrders(
        count=utilities.size,
        worth=money(int(utilities.units.sum()), utilities.scale),
        shown_next=_SHOW_MORE_FACTOR * shown_count,
    )
