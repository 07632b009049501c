"""Reads a file of carts. Those are often too short to judge, but the model knows the products."""

import os
from contextlib import suppress
from typing import Any

import numpy as np

from gainset.model.errors import InputError
from gainset.model.transactions import Transactions
from gainset.reading.reader import Source, read
from gainset.recommending.carts import match_products
from gainset.recommending.model import Model

# Each counts only if more than this share of its lines are known products.
_OTHER_READINGS: tuple[tuple[dict[str, Any], float], ...] = (
    ({"transaction": 1, "item": 2, "count": True}, 0),
    ({"transaction": 2, "item": 1, "count": True}, 0),
    ({"input_format": "baskets", "item_separator": ","}, 0.5),  # Any table can pass for baskets.
)


def read_carts(source: Source, model: Model) -> Transactions:
    """Return the reading whose items the model knows best. The reader's own wins a tie."""
    if not isinstance(source, str | os.PathLike) or source == "-":  # It can be read only once.
        return read(source)
    readings = []
    for options, share in _OTHER_READINGS:
        with suppress(InputError):
            carts = read(source, **options)
            if _known_lines(carts, model) > share * len(carts.values):
                readings.append(carts)
    try:
        readings.insert(0, read(source))
    except InputError:
        if not readings:
            raise
    return max(readings, key=lambda carts: _known_less_unknown_lines(carts, model))


def _known_lines(carts: Transactions, model: Model) -> int:
    known_items = match_products(model, carts.catalog.labels.tolist(), where="").words
    return int(np.isin(carts.items.flat, known_items).sum())


def _known_less_unknown_lines(carts: Transactions, model: Model) -> int:
    known_lines = _known_lines(carts, model)
    return known_lines - (len(carts.values) - known_lines)
