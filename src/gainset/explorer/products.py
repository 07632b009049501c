"""Finding a product by a few words of its name or code."""

from typing import TypedDict

import numpy as np

from gainset.model.catalog import NO_ITEM
from gainset.model.columns import UTILITY
from gainset.model.errors import suggestion
from gainset.model.messages import counted, printable
from gainset.model.transactions import Transactions
from gainset.reading.cells.date_words import folded
from gainset.writing.cell_texts import texts_of

_MOST_SHOWN = 40


class Product(TypedDict):
    label: str
    name: str
    about: str  # "1,250.00 in 31 orders"


class Matches(TypedDict):
    products: list[Product]
    note: str  # Empty unless there are too many to show, or none.


class Products:
    """The items of the data, made ready for searching."""

    def __init__(self, data: Transactions) -> None:
        self.by_falling_value: list[int] = np.argsort(-data.item_totals, kind="stable").tolist()
        self._data = data
        self._search_texts = [
            folded(f"{label} {name}")
            for label, name in zip(data.catalog.texts, data.catalog.distinct_names, strict=True)
        ]

    def matching(self, text: str) -> Matches:
        """The product with this code, and then the most valuable with all its words."""
        catalog = self._data.catalog
        with_all_words = self.by_falling_value
        for word in folded(text).split():
            with_all_words = [item for item in with_all_words if word in self._search_texts[item]]
        coded = catalog.number_of(text.strip())
        shown = with_all_words[:_MOST_SHOWN]
        if coded != NO_ITEM and catalog.names is not None:
            shown.insert(0, coded)
        named_exactly = catalog.matches(text)
        if len(named_exactly) == 1:  # It is shown, however little it sells.
            shown += named_exactly
        shown = list(dict.fromkeys(shown))

        if not shown:
            note = printable(f"No product matches.{suggestion(text, catalog.shown)}")
        elif len(shown) < len(with_all_words):
            note = f"The {len(shown)} most valuable of {len(with_all_words):,}."
        else:
            note = ""
        return Matches(products=self._described(shown), note=note)

    def _described(self, items: list[int]) -> list[Product]:
        data = self._data
        totals = data.item_totals[np.array(items, np.int64)]
        worths = texts_of(UTILITY, data.amounts(totals))
        return [
            Product(
                label=data.catalog.texts[item],
                name=printable(data.catalog.distinct_names[item]),
                about=f"{worth} in {counted(data.item_supports[item], 'order')}",
            )
            for item, worth in zip(items, worths, strict=True)
        ]
