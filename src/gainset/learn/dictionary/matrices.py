"""Between transactions and the matrices of scikit-learn, which have a column for each item."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from gainset.model.catalog import Catalog
from gainset.model.ragged import Ragged
from gainset.model.transactions import Transactions

_MOSTLY_FILLED = 0.9  # As a share of the cells.


def is_matrix(X: object) -> bool:
    """Say whether X has a column for each item, and is not a collection of baskets."""
    if isinstance(X, list | tuple):
        return _lists_are_matrix(X)
    if _is_column_of_baskets(X):
        return False
    return hasattr(X, "__array__") or bool(sparse.issparse(X))


def _lists_are_matrix(rows: Sequence[Sequence[object]]) -> bool:
    """Lists are baskets, unless they hold floats, or are rows of one length with only 0 and 1."""
    if not rows or not isinstance(rows[0], list | tuple):
        return False
    if any(isinstance(cell, float) and not math.isnan(cell) for cell in rows[0]):
        return True
    width = len(rows[0])
    return width > 1 and all(len(row) == width and _are_flags(row) for row in rows)


def _are_flags(row: Sequence[object]) -> bool:
    return all(cell in (0, 1) for cell in row)


def _is_column_of_baskets(X: object) -> bool:
    """Say whether X is like a pandas series of lists."""
    if getattr(X, "ndim", None) != 1 or not isinstance(X, Iterable):
        return False
    first_cell = next(iter(X), None)
    return isinstance(first_cell, Iterable)


def looks_like_measurements(matrix: sparse.csr_array) -> bool:
    """Say whether nearly every cell is filled, and some are not whole numbers."""
    is_mostly_filled = matrix.nnz > _MOSTLY_FILLED * math.prod(matrix.shape)
    return bool(is_mostly_filled and (matrix.data % 1.0).any())


def transactions_of(matrix: sparse.csr_array, column_names: Sequence[str]) -> Transactions:
    """Return a transaction for each row, with the items whose cells are not zero."""
    present = matrix != 0
    catalog, item_of_column = Catalog.of(column_names)
    items = Ragged(present.indptr.astype(np.int64), item_of_column[present.indices])
    return Transactions(items, present.data.astype(np.int64), catalog)
