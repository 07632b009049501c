"""What our arrays hold, and small helpers for them."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

ItemIds = NDArray[np.int32]  # Items, by their numbers in a catalog.
Units = NDArray[np.int64]  # Exact amounts, times the data's power of ten.
Counts = NDArray[np.int64]  # Supports, lengths and the like.
Positions = NDArray[np.integer[Any]]  # Places in another array: rows, entries or groups.
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]
Objects = NDArray[np.object_]  # Mostly text.
Labels = NDArray[Any]  # Ids as the data spells them: integers, or else text.
Times = NDArray[Any]  # Dates in seconds, or the whole numbers of periods.
Records = NDArray[Any]  # Of a structured dtype, which is declared beside its use.
Array = NDArray[Any]  # Only for code that works on an array of anything.

Element = TypeVar("Element", bound=np.generic)

_PLACE_BITS = 32
TINY = 1e-300  # Stands in for a divisor of zero.


def starts_from(lengths: Array) -> Counts:
    """Where lists of these lengths start, and where the last ends: [2, 3] gives [0, 2, 5]."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def distinct(values: NDArray[Element]) -> NDArray[Element]:
    """The different values, ascending. Where they are many, `np.unique` is ten times as slow."""
    ascending = np.sort(values)
    is_new = np.ones(len(ascending), bool)
    is_new[1:] = ascending[1:] != ascending[:-1]
    return ascending[is_new]


def starts_of_repeats(values: Array) -> Counts:
    """Where each stretch of equal values starts, and where the last ends: 7, 7, 9 give 0, 2, 3."""
    is_start = np.ones(len(values) + 1, bool)
    is_start[1:-1] = values[1:] != values[:-1]
    return is_start.nonzero()[0]


def stable_order(numbers: Positions) -> NDArray[np.int64]:
    """As a stable `argsort`, for numbers that fit in 32 bits, and several times as quick."""
    keys = numbers.astype(np.int64) << _PLACE_BITS
    keys += np.arange(len(numbers))
    keys.sort()
    keys &= (1 << _PLACE_BITS) - 1
    return keys


def sums_by(groups: Positions, values: NDArray[Element], count: int) -> NDArray[Element]:
    """The sum of the values in each of `count` groups. Unlike `bincount`, it keeps integers."""
    sums = np.zeros(count, values.dtype)
    np.add.at(sums, groups, values)
    return sums


def runs_of(values: NDArray[Element], sizes: Array, room: float) -> list[NDArray[Element]]:
    """The values, cut into runs whose sizes add up to about `room`.

    A run begins wherever the running total passes a multiple of `room`. With a room of 10, the
    sizes 4, 4, 4, 4 and 4 give runs of two, two and one.
    """
    run_numbers = sizes.cumsum() // room
    run_starts = np.flatnonzero(np.diff(run_numbers)) + 1
    return np.split(values, run_starts)


def objects(values: Sequence[object]) -> Array:
    """An array with each value as one element, even if the values are sequences."""
    return np.fromiter(values, object, len(values))


def ratio(numerator: Array, denominator: Array) -> Floats:
    """The quotient of each pair of numbers, or NaN where the denominator is zero."""
    quotient = np.full(len(numerator), np.nan)
    np.divide(numerator, denominator, out=quotient, where=denominator != 0)
    return quotient
