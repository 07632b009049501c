"""Lists as a sparse matrix. It stands apart from `Ragged`, so that a search loads no SciPy."""

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from gainset.model.ragged import Ragged


def indicator_matrix(lists: Ragged, width: int, dtype: DTypeLike = np.uint8) -> sparse.csr_array:
    """Return a matrix with a row for each list, and 1 in the columns that the list names."""
    ones = np.ones(len(lists.flat), dtype)
    starts = lists.starts.astype(np.int32)
    return sparse.csr_array((ones, lists.flat, starts), shape=(lists.size, width))
