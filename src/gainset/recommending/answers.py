"""Turns a model's suggestions into a table that a person or a shop's site can use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gainset.model.arrays import Labels, Objects, Positions, objects
from gainset.model.columns import Column, Format
from gainset.model.errors import InputError, check_choice, whole_number
from gainset.model.figures import Bars
from gainset.model.keywords import Items, Label
from gainset.model.messages import Caution, Message, Option, Text, counted, some_names
from gainset.model.query import as_labels
from gainset.model.tables import Cells
from gainset.model.transactions import Origin
from gainset.recommending.carts import match_products, signals_of
from gainset.recommending.model import Model
from gainset.recommending.ranking import Shelf, suggest_in_runs
from gainset.results import Result

_DECIMALS = 12  # What has no value is ranked by a tiny one, and is shown as 0.
_CART = Column("cart", Format.ID, "The cart's id, or its place among those given.")
_RANK = Column("rank", Format.COUNT, "1 is the best suggestion.", plainly="Place")
_ITEM = Column("item", Format.ID, "The product's code.", plainly="Product code")
_HIDDEN_ITEM = replace(_ITEM, shown=False)
_ITEM_NAME = Column("item_name", Format.TEXT, "The product.", plainly="Product")
_SCORE = Column("score", Format.NUMBER, "How strongly the cart calls for it, from 0 to 1.")
_EXPECTED_VALUE = Column("expected_value", Format.NUMBER, "The score, times its usual value.")
_REASON = Column("reason", Format.TEXT, "What gave it the most of its score.")
_BARS = Bars(
    (_ITEM_NAME,), (_SCORE,), beside=(_REASON,), headline="Suggest {name} first: {reason}."
)


class Carts(NamedTuple):
    products: Sequence[Sequence[Label]]
    customers: Sequence[Label | None] | None
    ids: Labels | None = None  # None for a single cart, whose table needs no such column.


class Wishes(NamedTuple):
    """The options of a question, unchecked."""

    k: int
    only: Items
    exclude: Items
    by: str
    threads: int | None


@dataclass(frozen=True, eq=False)
class Answers:
    model: Model
    origin: Origin
    remarks: tuple[Text, ...]  # On what fitting left out.
    why_no_histories: Message  # If the model has none.

    def require_histories(self) -> None:
        if self.model.customers is None:
            raise InputError(self.why_no_histories)

    def table(self, carts: Carts, wishes: Wishes) -> Result:
        model = self.model
        k = whole_number(wishes.k, Option("k"))
        if carts.customers is not None:
            self.require_histories()
        signals, notes = signals_of(model, carts.products, carts.customers)
        shelf, notes_on_lists = self._shelf(wishes)
        found = suggest_in_runs(model, shelf, signals, k, wishes.threads)

        cells: dict[Column, Cells] = {}
        if carts.ids is not None:
            cells[_CART] = carts.ids[found.carts]
        cells[_RANK] = found.ranks
        cells[_SCORE] = np.minimum(found.scores, 1, dtype=float)
        if shelf.values is not None:
            expected_values = found.scores * shelf.values[found.products]
            cells[_EXPECTED_VALUE] = expected_values.astype(float).round(_DECIMALS)
        cells[_ITEM if model.has_names else _HIDDEN_ITEM] = model.labels[found.products]
        cells[_ITEM_NAME] = model.names[found.products]
        cells[_REASON] = self._reasons[found.reasons]

        figure = _BARS
        if shelf.values is not None:
            figure = replace(figure, values=(_EXPECTED_VALUE,), beside=(_SCORE, _REASON))
        if carts.ids is not None:
            figure = replace(figure, beside=(_CART, _REASON), headline="")
            title = f"Up to {counted(k, 'suggestion')} for each of {counted(signals.size, 'cart')}"
        elif not len(signals.flat):
            title = "Best-sellers, as nothing is known of this cart"
        elif signals.flat[0] >= model.product_count:
            title = "What this customer is likely to buy next"
        else:
            title = "What to suggest with this cart"
        remarks = (*notes, *notes_on_lists, *self.remarks)
        return Result(title, cells, remarks=remarks, origin=self.origin, figure=figure)

    def _shelf(self, wishes: Wishes) -> tuple[Shelf, list[Text]]:
        """Return what may be suggested, and notes on the lists' unknown products."""
        check_choice(wishes.by, "by", ["likelihood", "value"])
        if wishes.only is None and wishes.exclude is None:
            return self._whole_shelves[wishes.by], []
        is_allowed = self.model.is_offered.copy()
        _, excluded, notes = match_products(
            self.model, as_labels(wishes.exclude), "among those to exclude"
        )
        is_allowed[excluded] = False
        if wishes.only is not None:
            _, listed, further_notes = match_products(
                self.model, as_labels(wishes.only), "among those that may be suggested"
            )
            is_allowed &= np.bincount(listed, minlength=len(is_allowed)) > 0
            notes += further_notes + self._on_unoffered(listed)
        return Shelf.of(self.model, is_allowed, by_value=wishes.by == "value"), notes

    def _on_unoffered(self, listed: Positions) -> list[Text]:
        names = self.model.names[listed[~self.model.is_offered[listed]]].tolist()
        if not names:
            return []
        return [
            Caution(
                f"Not suggested, as fees, discontinued or never sold: {some_names(names)}. "
                "Learn with ",
                Option("keep_fees"),
                " or ",
                Option("keep_discontinued"),
                " to have them.",
            )
        ]

    @cached_property
    def _whole_shelves(self) -> dict[str, Shelf]:
        return {
            "likelihood": Shelf.of(self.model, self.model.is_offered, by_value=False),
            "value": Shelf.of(self.model, self.model.is_offered, by_value=True),
        }

    @cached_property
    def _reasons(self) -> Objects:
        """By signal. The last is for `NO_SIGNAL`."""
        of_products = [f"with your {name}" for name in self.model.names]
        of_customers = ["bought before"] * len(self.model.signal_of_customer)
        return objects([*of_products, *of_customers, "best-seller"])
