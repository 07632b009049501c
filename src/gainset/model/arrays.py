"""Small helpers for NumPy arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
TINY = 1e-300  # Stands in for a divisor of zero.


def starts_from(lengths: Array) -> Array:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def sums_by(groups: Array, values: Array, count: int) -> Array:
    """Like `bincount`, but exact for integers."""
    sums = np.zeros(count, values.dtype)
    np.add.at(sums, groups, values)
    return sums


def runs_of(values: Array, sizes: Array, room: float) -> list[Array]:
    """The values, cut into runs whose sizes add up to about `room`."""
    return np.split(values, np.flatnonzero(np.diff(sizes.cumsum() // room)) + 1)


def objects(values: Sequence[Any]) -> Array:
    return np.fromiter(values, object, len(values))


def ratio(numerator: Array, denominator: Array) -> Array:
    """NaN where the denominator is zero."""
    quotient = np.full(len(numerator), np.nan)
    np.divide(numerator, denominator, out=quotient, where=denominator != 0)
    return quotient
