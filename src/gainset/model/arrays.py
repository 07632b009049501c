"""Helpers for ragged arrays: row `r` is `items[starts[r]:starts[r + 1]]`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def starts_from(lengths: Array) -> Array:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def row_of_entries(starts: Array) -> Array:
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def row_sums(starts: Array, values: Array) -> Array:
    sums = np.zeros(len(starts) - 1, np.result_type(values, np.int64))
    filled = starts[1:] > starts[:-1]
    if filled.all():
        return np.add.reduceat(values, starts[:-1], out=sums, dtype=sums.dtype)
    sums[filled] = np.add.reduceat(values, starts[:-1][filled], dtype=sums.dtype)
    return sums


def entries_of_rows(starts: Array, rows: Array) -> tuple[Array, Array]:
    """The starts of the chosen rows when put end to end, and where their entries came from."""
    lengths = starts[rows + 1] - starts[rows]
    new_starts = starts_from(lengths)
    return new_starts, np.repeat(starts[rows] - new_starts[:-1], lengths) + np.arange(
        new_starts[-1]
    )


def sums_by(groups: Array, values: Array, count: int) -> Array:
    """Like `bincount`, but exact for integers."""
    sums = np.zeros(count, values.dtype)
    np.add.at(sums, groups, values)
    return sums


def objects(values: Sequence[Any]) -> Array:
    return np.fromiter(values, object, len(values))


def sorted_within_rows(starts: Array, keys: Array) -> Array:
    """The order of entries that sorts each row by its non-negative keys."""
    return np.argsort(row_of_entries(starts) * (int(keys.max(initial=0)) + 1) + keys)
