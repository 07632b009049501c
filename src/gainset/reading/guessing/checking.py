"""Gives each column its meaning. What the user names is obeyed; the rest is guessed and checked."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from gainset.model.arrays import Array
from gainset.model.errors import InputError
from gainset.model.messages import Option
from gainset.model.query import as_labels
from gainset.reading.guessing.evidence import Doubts, Evidence
from gainset.reading.guessing.headers import has_a_meaning, headers_like, is_like
from gainset.reading.guessing.items import Item, choose_item, item_candidates, name_for
from gainset.reading.guessing.keys import Key, choose_key, completed_key, key_candidates, key_labels
from gainset.reading.guessing.meaning import Worth
from gainset.reading.guessing.roles import Roles
from gainset.reading.guessing.unknown import ask_for_columns, by_position
from gainset.reading.guessing.worth import WorthGuess, worth_candidates
from gainset.reading.tables.cells import labels_of
from gainset.reading.tables.conditions import conditions_in
from gainset.reading.tables.grids import Grid
from gainset.reading.tables.marks import marks_returns
from gainset.reading.tables.numbers import is_numeric, rough_numbers
from gainset.reading.tables.stacking import PART

_NAMED = ("item", "quantity", "price", "utility", "discount", "cost", "time", "customer", "label")
_MARKS = ("status", "cancelled", "kind")
_FEWEST_CUSTOMERS, _ORDERS_TO_JUDGE_BY = 5, 100
_CURRENCY_IN_HEADER = re.compile(r"\b(usd|eur|gbp|base|home)\b|[$€£]", re.IGNORECASE)


class _Guess:
    def __init__(self, grid: Grid, options: Mapping[str, Any], taken: Sequence[str]) -> None:
        self.grid, self.options, self.doubts = grid, options, Doubts(grid.source)
        self.named = {role: grid.find(options[role], role) for role in _NAMED if role in options}
        names = [grid.find(column, "name") for column in as_labels(options.get("name"))]
        self.name = names[0] if names else None
        self.key = [
            grid.find(column, "transaction") for column in as_labels(options.get("transaction"))
        ]
        self.taken = list(taken)
        self.roles = Roles(cost=self.named.get("cost"), label=self.named.get("label"))
        self.roles.more_names = names[1:]
        # Lines may be chosen by the table of names too, and levels may come from it.
        products = None if taken else options.get("names")
        tables = [grid, products] if isinstance(products, Grid) else [grid]

        def find(column: str) -> str:
            return next((own for own in tables if own.has(column)), grid).find(column, "where")

        headers = [header for own in tables for header in own.headers]
        for condition in conditions_in(options.get("where"), find, headers):
            is_own = condition.column in grid.headers
            (self.roles.conditions if is_own else self.roles.on_products).append(condition)
        for column in [] if taken else as_labels(options.get("level")):
            if grid.has(column) or "names" not in options:
                self.roles.levels[str(column)] = grid.find(column, "level")

    @property
    def free(self) -> list[str]:
        used = {*self.named.values(), self.name, *self.key, *self.taken}
        return [header for header in self.grid.headers if header not in used]

    def like(self, *kinds: str) -> list[str]:
        """A key's columns may be the date and the customer too."""
        usable = {*self.free, *self.key}
        headers = [header for header in self.grid.headers if header in usable]
        return [header for kind in kinds for header in headers_like(kind, headers)]

    def gather(self, candidates: list[str], more: Sequence[str]) -> Evidence:
        shops = [] if self.key else [*self.like("shop"), *({PART} & {*self.grid.headers})]
        marks = [c for c in self.like(*_MARKS) if self.grid.sample[c].dtype != pl.List]
        columns = [
            *self.key,
            *candidates,
            *self.named.values(),
            *filter(None, [self.name]),
            *more,
            *shops,
            *marks,
        ]
        columns += [*self.like("time")[:2], *self.like("customer", "currency")]
        if not (self.like("time") and (self.key or candidates)):
            columns += self.like("clock")
        columns += [condition.column for condition in self.roles.conditions]
        sample = self.grid.sample
        by_size = sorted(
            candidates,
            key=lambda c: (-sample[c].count(), sample[c].n_unique() == 1, sample[c].n_unique()),
        )
        order = [*self.key, *by_size, *self.like("customer"), *columns, *self.grid.headers][0]
        self.shops, self.roles.marks = shops, marks
        return Evidence(self.grid, columns, order, self.options)

    def choose_time(self, evidence: Evidence) -> None:
        filled = [c for c in (self.like("time") or self.like("clock"))[:2] if evidence.filled(c)]
        dated = [column for column in filled if evidence.times(column) is not None]
        # Dates that cannot be read are kept, so that a question about time can say why.
        unread = [column for column in filled if is_like(column, "time")]
        self.roles.time = self.named.get("time") or next(iter(dated or unread), None)
        if self.roles.time is None and self.options.keys() & {"since", "until"}:
            raise InputError(
                f"{self.grid.source}: no column is clearly the time, among "
                f"{self.grid.listing()}. Name it with ",
                Option("time"),
                ".",
            )

    def settle_key(self, evidence: Evidence, key: Key | None) -> None:
        self.roles.key = key
        if key:
            evidence.set_orders(key_labels(evidence.frame, key, self.grid, self.options).codes)

    def finish(self, evidence: Evidence) -> Roles:
        roles, orders = self.roles, len(np.unique(evidence.orders))
        # A column with a few values names kinds of customer.
        fewest = (
            _FEWEST_CUSTOMERS
            if orders >= _ORDERS_TO_JUDGE_BY and self.options.get("returns") != "net"
            else 1
        )
        buyers = [column for column in self.like("customer") if evidence.distinct(column) >= fewest]
        roles.customer = self.named.get("customer") or next(iter(buyers), None)
        if roles.customer is None and self.options.get("returns") == "net":
            raise InputError(
                f"{self.grid.source}: no column is clearly the customer, among "
                f"{self.grid.listing()}. Name it with ",
                Option("customer"),
                ".",
            )

        chosen = [condition.column for condition in roles.conditions]
        roles.marks = [
            column for column in roles.marks if column not in chosen or is_like(column, "kind")
        ]
        if roles.worth.money and not _CURRENCY_IN_HEADER.search(roles.worth.money):
            roles.currency = next((c for c in self.like("currency") if c not in chosen), None)
        once = list(filter(evidence.only_on_first_lines, evidence.frame.columns))
        if any(
            (evidence.labels(column) >= 0)[~evidence.later & (evidence.orders >= 0)].all()
            for column in once
        ):
            of_orders = (
                roles.time,
                roles.customer,
                roles.label,
                roles.currency,
                *roles.marks,
                *chosen,
            )
            roles.first_line_only = [column for column in once if column in of_orders]
        if (
            roles.currency
            and not chosen
            and evidence.distinct(roles.currency) > 1
            and not self.options.keys() & {"since", "until"}
        ):
            self.doubts.add(
                *mixed_currencies(roles.currency, labels_of(evidence.frame[roles.currency]).texts)
            )
        self.doubts.ask()
        self.grid.require_everywhere(roles.needed)
        return roles


def mixed_currencies(column: str, currencies: Iterable[str]) -> tuple[str, list[dict[str, Any]]]:
    cause = "Its amounts are in several currencies, which do not add up."
    return cause, [{"where": f"{column}={currency}"} for currency in currencies]


def roles_of_lines(grid: Grid, options: Mapping[str, Any], items: str | None = None) -> Roles:
    """For order lines. `items` is the item's column, if the layout has found it."""
    guess = _Guess(grid, options, ())
    named = guess.named
    if items:
        named.setdefault("item", items)
    if not grid.has_header and not named and not guess.key and (placed := by_position(grid)):
        guess.key = [placed.pop("transaction")]
        named |= placed
    if named.get("item") in guess.key:
        raise InputError(
            Option("transaction"), " and ", Option("item"), " name the same column. Choose two."
        )
    keys = [] if guess.key else key_candidates(guess.free)
    candidates = item_candidates([header for header in guess.free if header not in keys])
    if not candidates and guess.roles.levels:
        named.setdefault("item", [*guess.roles.levels.values()][-1])
    worths = worth_candidates(guess.free)
    is_valued = "utility" in named or "count" in options or headers_like("total", worths)
    unknown = (
        []
        if is_valued
        else [
            c.name
            for c in grid.sample[guess.free]
            if is_numeric(c)
            and not has_a_meaning(c.name)
            and c.name not in guess.roles.levels.values()
        ]
    )
    evidence = guess.gather(keys, [*candidates, *worths, *unknown])
    if not len(evidence.frame):
        raise InputError(f"{grid.source} has no lines to use. There is nothing under its header.")
    guess.choose_time(evidence)

    key = Key(guess.key) if guess.key else _guessed_key(guess, evidence, keys, candidates)
    guess.settle_key(evidence, key)
    if "item" in named:
        item: Item | None = Item(
            named["item"], guess.name or name_for(evidence, named["item"], candidates)
        )
    elif (item := choose_item(evidence, candidates)) and guess.name:
        item = Item(item.column, guess.name)
    if key is None or item is None:
        known = {"transaction": key.columns[0]} if key else {"item": item.column} if item else {}
        raise ask_for_columns(grid, known, options)
    guess.roles.item = item
    guess.taken += filter(None, [*key.columns, item.column, item.name])
    guess.key = list(key.columns)
    guess.roles.worth = _worth(guess, evidence, item)
    return guess.finish(evidence)


def _guessed_key(
    guess: _Guess, evidence: Evidence, keys: list[str], items: list[str]
) -> Key | None:
    items = [guess.named["item"]] if "item" in guess.named else items
    column = choose_key(evidence, keys, max(map(evidence.filled, items), default=0), guess.doubts)
    time = guess.roles.time
    if column is None:
        buyers = [buyer for buyer in guess.like("customer") if evidence.filled(buyer)]
        if not (buyers and time):
            return None
        clock = [c for c in guess.like("clock") if c != time and c in evidence.frame.columns][:1]
        return Key(
            [buyers[0], time, *clock],
            note="There is no order id, so a transaction is what a customer bought at one time.",
        )
    sales = np.ones(len(evidence.frame), bool)
    for amounts in worth_candidates(evidence.frame.columns):
        if is_like(amounts, "quantity", "price", "total"):
            sales &= ~(evidence.numbers(amounts) < 0)
    for mark in headers_like("kind", guess.roles.marks):
        sales &= ~marks_returns(evidence.frame[mark])
    return completed_key(evidence, column, time, guess.shops, sales, guess.doubts)


def _worth(guess: _Guess, evidence: Evidence, item: Item) -> Worth:
    named, options = guess.named, guess.options
    if "cost" not in named:
        return WorthGuess(evidence, guess.free, item.column, named, guess.doubts).worth()
    if others := [key for key in ("price", "count", "profits", "discount") if key in options]:
        raise InputError(
            Option(others[0]),
            " does not go with ",
            Option("cost"),
            ". Name the outcome with ",
            Option("utility"),
            ".",
        )
    outcomes = (
        [named["utility"]]
        if "utility" in named
        else headers_like("total", guess.free) + headers_like("profit", guess.free)
    )
    if len(outcomes) != 1:
        raise InputError(
            f"{guess.grid.source}: no column is clearly the outcome, among "
            f"{guess.grid.listing()}. Name it with ",
            Option("utility"),
            ".",
        )
    return Worth(outcomes[0])


def roles_of_rows(
    grid: Grid, options: Mapping[str, Any], item_columns: Sequence[str], sizes: Array
) -> Roles:
    """For a table with a basket in each row, of `sizes` items."""
    guess = _Guess(
        grid, {name: value for name, value in options.items() if name != "item"}, item_columns
    )
    ids = [] if guess.key else [*key_candidates(guess.free), *headers_like("row", guess.free)]
    evidence = guess.gather(ids, [])
    guess.choose_time(evidence)
    key = Key(guess.key) if guess.key else None
    for column in ids:
        labels = labels_of(grid.frame([column]).to_series(), grid).codes[sizes > 0]
        counts_items = np.array_equal(
            rough_numbers(grid.frame([column]).to_series())[sizes > 0], sizes[sizes > 0]
        )
        if key or (labels < 0).any() or counts_items:
            continue
        if len(np.unique(labels)) == len(labels):
            key = Key([column])
        elif is_like(column, "transaction") and len(np.unique(labels)) > 1:
            sales = np.ones(len(evidence.frame), bool)
            key = completed_key(
                evidence, column, guess.roles.time, guess.shops, sales, guess.doubts
            )
    guess.settle_key(evidence, key)
    return guess.finish(evidence)
