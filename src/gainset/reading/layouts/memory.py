"""Baskets that a Python program holds: lists, dicts and matrices."""

import array
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from gainset.engine.rows.numbering import number_ids
from gainset.model.amounts import Amounts, to_amounts
from gainset.model.arrays import ItemIds, Labels, Positions, starts_from
from gainset.model.catalog import NO_ITEM, Catalog
from gainset.model.errors import InputError
from gainset.model.messages import counted
from gainset.model.ragged import Ragged
from gainset.model.transactions import Transactions
from gainset.reading.cells.cell_types import spelt
from gainset.reading.cells.grids import Grid
from gainset.reading.cells.labels import labels_of
from gainset.reading.cells.numbers import numbers_of
from gainset.reading.layouts.assembly import assemble

_SOURCE = "the baskets"
_PLAIN_BASKETS = {list, tuple, set, frozenset, dict, range}
_INT64_END = 2**63

Basket = Collection[object]  # Labels, or a mapping from label to value.


def from_lists(source: Iterable[Any]) -> Transactions:
    """Transactions from lists of items, or from dicts of item to value."""
    baskets = list(source)
    kinds = set(map(type, baskets))
    if not kinds <= _PLAIN_BASKETS:
        baskets = [_checked(basket, number) for number, basket in enumerate(baskets, 1)]
    starts = starts_from(np.fromiter(map(len, baskets), np.int64, len(baskets)))
    labels: list[object] = []
    for basket in baskets:  # This is several times as quick as chaining them.
        labels += basket

    notes = []
    if any(issubclass(kind, Mapping) for kind in kinds):
        values = _values(baskets, labels, starts)
    else:
        values = Amounts(np.ones(len(labels), np.int64))
        notes.append("Each item is worth 1.")

    catalog, items = _numbered(labels, starts)
    if not len(catalog):
        raise InputError(f"{_SOURCE} holds no items. Give at least one basket that is not empty.")
    if items.min() == NO_ITEM:
        is_filled = items != NO_ITEM
        blanks = len(items) - int(np.count_nonzero(is_filled))
        notes.append(f"Left out: {counted(blanks, 'blank item')}.")
        values = values.take(is_filled)
        starts, items = Ragged(starts, items).keep(is_filled)
    return assemble(starts, items, values, catalog, notes, source=_SOURCE)


def _checked(basket: object, number: int) -> Basket:
    """The basket as a list or a mapping. One that is no collection of items is an error."""
    if isinstance(basket, str | bytes) or not isinstance(basket, Iterable):
        raise InputError(
            f"Basket {number} is {basket!r}. Each must be a list of items, or a dict of item to "
            "value."
        )
    if isinstance(basket, Mapping):
        return basket
    if hasattr(basket, "tolist"):  # An array's items then become Python's own numbers.
        labels: list[object] = basket.tolist()
        return labels
    return list(basket)


def _basket_number(entry: int, starts: Positions) -> int:
    """The basket that holds an entry, counted from 1."""
    return int(np.searchsorted(starts, entry, side="right"))


def _numbered(labels: Sequence[object], starts: Positions) -> tuple[Catalog, ItemIds]:
    """The catalog, and each entry's item number, which is `NO_ITEM` where its label is blank."""
    ids = _as_whole_numbers(labels)
    if ids is not None:
        distinct_ids, items = number_ids([ids])
        return Catalog(distinct_ids), items
    coded = labels_of(_as_texts(labels, starts), nulls=False)
    catalog, item_by_code = Catalog.of(coded.distinct.to_list())
    return catalog, coded.spread(item_by_code, blank=NO_ITEM)


def _as_whole_numbers(labels: Sequence[Any]) -> Labels | None:
    """The labels as an array, if all are integers of at least 0. Such are numbered faster."""
    try:
        ids = np.frombuffer(array.array("Q", labels), np.int64)  # NumPy would accept 1.5 and "1".
    except (TypeError, OverflowError):
        return None
    if not len(ids) or ids.min() < 0 or isinstance(labels[0], bool):
        return None
    return ids


def _as_texts(labels: Sequence[object], starts: Positions) -> pl.Series:
    try:
        return pl.Series(labels, dtype=pl.String)
    except (TypeError, ValueError, pl.exceptions.PolarsError):
        texts = [_text_of(label, entry, starts) for entry, label in enumerate(labels)]
        return pl.Series(texts, dtype=pl.String)


def _text_of(label: object, entry: int, starts: Positions) -> str | None:
    if isinstance(label, list | dict | set | np.ndarray):
        raise InputError(
            f"Basket {_basket_number(entry, starts)} has a {type(label).__name__} as an item. "
            "Give labels, such as names or numbers."
        )
    try:
        return spelt(label)
    except TypeError:  # pandas' NA is neither equal nor unequal to itself.
        return None


def _values(baskets: Sequence[Basket], labels: Sequence[object], starts: Positions) -> Amounts:
    """Each entry's value. In a basket that is a plain list, an item is worth 1."""
    cells: list[Any] = []
    for basket in baskets:
        cells.extend(basket.values() if isinstance(basket, Mapping) else [1] * len(basket))
    if _are_decimals(cells):
        decimals = pl.Series(list(map(Decimal, cells)))
        (exact,) = numbers_of([decimals], Grid.of(_SOURCE, decimals.to_frame()), decimal=None)
        return exact.amounts()

    numbers = np.array(list(map(_number_or_nan, cells)))
    is_finite = np.isfinite(numbers)
    if not is_finite.all():
        entry = int(is_finite.argmin())
        raise InputError(
            f"Basket {_basket_number(entry, starts)}: the value of {labels[entry]!r} is "
            f"{cells[entry]!r}. Give a finite number."
        )
    return to_amounts(numbers)


def _are_decimals(cells: Sequence[Any]) -> bool:
    """Whether all are finite Decimals, perhaps with ints among them, and so can stay exact."""
    kinds = set(map(type, cells))
    return kinds - {int} == {Decimal} and all(map(math.isfinite, cells))


def _number_or_nan(value: Any) -> int | float:
    try:
        if isinstance(value, int | np.integer) and abs(int(value)) < _INT64_END:
            return int(value)
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def from_matrix(matrix: object) -> Transactions:
    """Transactions from a dense or sparse matrix with a column for each item. Zero means absent."""
    from scipy import sparse

    rows = sparse.csr_array(matrix, copy=True)
    rows.eliminate_zeros()
    values = rows.data
    if not np.isfinite(values).all():
        raise InputError("The matrix holds NaN or infinity. Write 0 where an item is absent.")
    if values.dtype == np.float32:
        # Single floats go through their shortest spelling, or 1.1 would become 1.100000023.
        values = values.astype(str).astype(float)
    _, column_count = rows.shape
    catalog, item_by_column = Catalog.of(np.arange(column_count))
    return assemble(
        starts=rows.indptr.astype(np.int64),
        items=item_by_column[rows.indices],
        values=to_amounts(values),
        catalog=catalog,
        source="the matrix",
    )
