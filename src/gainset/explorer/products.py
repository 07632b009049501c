"""Finding a product by a few words of its name or code."""

from typing import Any

import numpy as np

from gainset.model.columns import UTILITY
from gainset.model.errors import suggestion
from gainset.model.messages import counted, printable
from gainset.model.transactions import Transactions
from gainset.writing.display import texts_of

_SHOWN = 40


class Products:
    def __init__(self, data: Transactions) -> None:
        self.data, catalog = data, data.catalog
        self.ranked = np.argsort(-data.item_totals, kind="stable").tolist()
        self._searched = [
            f"{label} {name}".casefold()
            for label, name in zip(catalog.texts, catalog.distinct_names, strict=True)
        ]

    def matching(self, text: str) -> dict[str, Any]:
        data, items = self.data, self.ranked
        for word in text.casefold().split():
            items = [item for item in items if word in self._searched[item]]
        shown = np.array(list(dict.fromkeys(data.catalog.matches(text) + items[:_SHOWN])), np.int64)
        worths = texts_of(UTILITY, data.amounts(data.item_totals[shown]))
        note = (
            f"The {len(shown)} most valuable of {len(items):,}." if len(shown) < len(items) else ""
        )
        if not len(shown):
            note = printable(f"No product matches.{suggestion(text, data.catalog.shown)}")
        products = [
            {
                "label": data.catalog.texts[item],
                "name": printable(data.catalog.distinct_names[item]),
                "about": f"{worth} in {counted(data.item_supports[item], 'order')}",
            }
            for item, worth in zip(shown, worths, strict=True)
        ]
        return {"products": products, "note": note}
