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

_AS_TABLES: tuple[dict[str, Any], ...] = (
    {"transaction": 1, "item": 2, "count": True},
    {"transaction": 2, "item": 1, "count": True},
)
_AS_BASKETS: dict[str, Any] = {"input_format": "baskets", "item_separator": ","}


def read_carts(source: Source, model: Model) -> Transactions:
    """Return the reading whose items the model knows best. The reader's own wins a tie."""
    if not isinstance(source, str | os.PathLike) or source == "-":  # It can be read only once.
        return read(source)
    tables = _readable(source, *_AS_TABLES)
    readings = [carts for carts in tables if _known_lines(carts, model)]
    # Any table can pass for baskets, so most of those must be known products.
    for carts in _readable(source, _AS_BASKETS):
        if _known_less_unknown_lines(carts, model) > 0:
            readings.append(carts)
    try:
        readings.insert(0, read(source))
    except InputError:
        if tables and not readings:
            raise InputError(
                f"{tables[0].source}: neither of its first two columns has a product of this shop. "
                "Give the cart in one, and a product's code or name in the other."
            ) from None
        if not readings:
            raise
    return max(readings, key=lambda carts: _known_less_unknown_lines(carts, model))


def _readable(source: Source, *ways: dict[str, Any]) -> list[Transactions]:
    """Return the readings with those of these options that give no error."""
    readings = []
    for options in ways:
        with suppress(InputError):
            readings.append(read(source, **options))
    return readings


def _known_lines(carts: Transactions, model: Model) -> int:
    known_items = match_products(model, carts.catalog.labels.tolist(), where="").words
    return int(np.isin(carts.items.flat, known_items).sum())


def _known_less_unknown_lines(carts: Transactions, model: Model) -> int:
    known_lines = _known_lines(carts, model)
    return known_lines - (len(carts.values) - known_lines)
