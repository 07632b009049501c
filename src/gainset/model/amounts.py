"""Exact decimal amounts: 64-bit integers, called *units*, at one scale. 12.5 is 125 at scale 1."""

from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainset.model.arrays import Floats, Mask, Positions, Units
from gainset.model.errors import InputError
from gainset.model.keywords import Number
from gainset.model.messages import Text

Numbers = NDArray[Any]  # Integers or floats, of any width.

MAX_TOTAL = 2**62  # Of all values together, signs ignored, so that no sum or bound can overflow.
MAX_SCALE = 18
FLOAT_DIGITS_END = 1e15  # Past this a float cannot tell whether it is whole.
_EXACT_FLOATS_END = 2**53  # Past this not every whole number is a float.
_NOISE = 2.0**-51  # Of the largest value: what float arithmetic leaves in the last places.
_LARGEST_EXPONENT = 400
_CENTS = 2  # As a number of decimals.
_BLOCK = 1 << 13
_THREE_DIGITS = 100  # The least number that has them.


@dataclass(frozen=True, eq=False)
class Amounts:
    """The numbers `units / 10**scale`. `rounded` tells that their source had further digits."""

    units: Units
    scale: int = 0
    rounded: bool = False

    @property
    def size(self) -> int:
        return len(self.units)

    def take(self, rows: Positions | Mask | slice) -> "Amounts":
        return Amounts(self.units[rows], self.scale, self.rounded)

    def numbers(self) -> Numbers:
        """The amounts as floats, or at scale 0 as integers."""
        if self.scale == 0:
            return self.units
        floats: Floats = self.units / 10**self.scale
        return floats

    def tolist(self) -> list[int | float]:
        return list(self.numbers().tolist())

    def times(self, other: "Amounts") -> "Amounts":
        """The product of each pair. It is exact if the units fit, and else rounded."""
        scale = self.scale + other.scale
        if scale <= MAX_SCALE and _total(self.units.astype(float) * other.units) < MAX_TOTAL:
            return Amounts(self.units * other.units, scale, rounded=self.rounded or other.rounded)
        products = self.numbers().astype(float) * other.numbers()
        return replace(to_amounts(products), rounded=True)

    def plus(self, other: "Amounts") -> "Amounts":
        """The sum of each pair."""
        left, right = at_one_scale(self, other)
        return replace(left, units=left.units + right.units)

    def trimmed(self) -> "Amounts":
        """The same amounts, at the smallest scale that holds them."""
        units = self.units
        scale = self.scale
        while scale > 0 and not (units % 10).any():
            units = units // 10
            scale -= 1
        return Amounts(units, scale, self.rounded)


def at_one_scale(first: Amounts, second: Amounts) -> tuple[Amounts, Amounts]:
    """Both at the finer of their scales; or if their total would not fit, rounded to a coarser."""
    scale = max(first.scale, second.scale)
    total = _total(first.numbers()) + _total(second.numbers())
    if total * 10**scale < MAX_TOTAL:
        rescaled = [side.units * 10 ** (scale - side.scale) for side in (first, second)]
        both = Amounts(np.concatenate(rescaled), scale, rounded=first.rounded or second.rounded)
    else:
        numbers = np.concatenate([first.numbers(), second.numbers()])
        both = replace(to_amounts(numbers), rounded=True)
    return both.take(slice(0, first.size)), both.take(slice(first.size, None))


def _total(numbers: Numbers) -> float:
    """The sum of the numbers, signs ignored. It is a float, so it cannot overflow."""
    return float(np.abs(numbers, dtype=float).sum())


def refuse_total(total: float) -> None:
    """Raise an error if values with this total, signs ignored, are too large even at scale 0."""
    if not total < MAX_TOTAL:  # So written that NaN is refused too.
        raise InputError(
            f"The values add up to {total:.3g}, and exact totals end at {MAX_TOTAL:.3g}. "
            "Give them in a larger unit, such as thousands."
        )


def to_amounts(numbers: Numbers) -> Amounts:
    """Finite numbers at the smallest scale that holds them, float noise aside.

    So 0.1 + 0.2, which as a float is 0.30000000000000004, becomes 3 at scale 1.
    """
    largest = max(-float(numbers.min(initial=0)), float(numbers.max(initial=0)))
    total_at_most = largest * len(numbers)
    if total_at_most >= MAX_TOTAL:  # Only then is the true total worth a pass.
        total_at_most = _total(numbers)
        refuse_total(total_at_most)
    if numbers.dtype.kind != "f":
        return Amounts(numbers.astype(np.int64, copy=False))

    # Block by block, the several passes stay in the processor's cache.
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(numbers), _BLOCK)]
    scale = 0
    finest_scale = _finest_scale(largest, total_at_most)
    for block in blocks:
        while scale < finest_scale and not _are_whole(numbers[block], scale, largest):
            scale += 1

    units = np.empty(len(numbers), np.int64)
    rounded = largest > _EXACT_FLOATS_END
    for block in blocks:
        whole = np.rint(numbers[block] * 10**scale)
        rounded = rounded or bool((whole / 10**scale != numbers[block]).any())
        units[block] = whole
    return Amounts(units, scale, rounded)


def _finest_scale(largest: float, total: float) -> int:
    """The most decimal places that a float of this size has, and with which the total fits."""
    for scale in range(MAX_SCALE):
        factor = 10 ** (scale + 1)
        # Half the limit leaves room for rounding up.
        if largest * factor > FLOAT_DIGITS_END or total * factor >= MAX_TOTAL / 2:
            return scale
    return MAX_SCALE


def _are_whole(numbers: Floats, scale: int, largest: float) -> bool:
    """Whether the numbers are whole at this scale, but for the noise of scaling them."""
    scaled = numbers * 10**scale
    noise = largest * 10**scale * _NOISE if scale else 0
    return bool((np.abs(scaled - np.rint(scaled)) <= noise).all())


def exact(value: Number, option: Text) -> Fraction:
    """An option's number as it was written: 0.07 is 7/100, not the float next to it."""
    try:
        decimal = Decimal(str(value))
    except InvalidOperation:
        decimal = Decimal("NaN")
    if not decimal.is_finite() or abs(decimal.adjusted()) > _LARGEST_EXPONENT:
        raise InputError(option, f" must be a number such as 250 or 12.5, not {value!r}.")
    return Fraction(decimal)


def share(value: Number, option: Text) -> Fraction:
    """An option's share from 0 to 1, which may be written as 0.6 or as "60%"."""
    text = str(value).strip()
    number = exact(text.removesuffix("%"), option)
    if text.endswith("%"):
        number /= 100
    if not 0 <= number <= 1:
        raise InputError(option, f" must be a share such as 0.6 or 60%, not {text}.")
    return number


def spell(units: int, scale: int, grouped: bool = True) -> str:
    """One amount exactly, without zeros past the cents: 12345000 at scale 4 is "1,234.50"."""
    while scale > _CENTS and units % 10 == 0:
        units //= 10
        scale -= 1
    amount = Decimal(int(units)).scaleb(-scale)
    return format(amount, ",f" if grouped else "f")


def shown_decimals(units: Units, scale: int) -> int:
    """How many decimals to show to people: cents, or enough for three digits of the largest amount.

    It is never more than the scale. At scale 5, a largest amount of 0.01234 gets four.
    """
    largest = int(np.abs(units).max(initial=0))
    decimals = min(scale, _CENTS)
    while decimals < scale and 0 < largest * 10**decimals < _THREE_DIGITS * 10**scale:
        decimals += 1
    return decimals


def money(units: int, scale: int, decimals: int | None = None) -> str:
    """One amount, rounded for people. One that would round to zero is given in full."""
    if decimals is None:
        decimals = shown_decimals(np.array(units), scale)
    amount = Decimal(int(units)).scaleb(-scale)
    last_place = Decimal(1).scaleb(-decimals)
    rounded = amount.quantize(last_place, ROUND_HALF_UP)
    if rounded == 0 and amount != 0:
        return format(amount.normalize(), ",f")
    return format(rounded, ",f")
