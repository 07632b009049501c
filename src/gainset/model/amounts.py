"""Exact decimal amounts: 64-bit integers at one scale."""

from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation
from fractions import Fraction

import numpy as np

from gainset.model.arrays import Array
from gainset.model.errors import InputError
from gainset.model.keywords import Number
from gainset.model.messages import Text

MAX_TOTAL = 2**62  # Of all values together, signs ignored, so that no sum or bound can overflow.
MAX_SCALE = 18
FLOAT_DIGITS_END = 1e15  # Past this a float cannot tell whether it is whole.
_LARGEST_EXPONENT = 400
_CENTS, _FEWEST_DIGITS = 2, 100
_NOISE = 2.0**-51  # Of the largest value: what float arithmetic leaves in the last places.


@dataclass(frozen=True, eq=False)
class Amounts:
    """`units / 10**scale`. `rounded` tells that the source had further digits."""

    units: Array
    scale: int = 0
    rounded: bool = False

    @property
    def size(self) -> int:
        return len(self.units)

    def take(self, rows: Array | slice) -> "Amounts":
        return Amounts(self.units[rows], self.scale, self.rounded)

    def numbers(self) -> Array:
        return self.units / 10**self.scale if self.scale else self.units

    def tolist(self) -> list[int | float]:
        return list(self.numbers().tolist())

    def times(self, other: "Amounts") -> "Amounts":
        scale = self.scale + other.scale
        if scale <= MAX_SCALE and _total(self.units.astype(float) * other.units) < MAX_TOTAL:
            return Amounts(self.units * other.units, scale, self.rounded or other.rounded)
        product = to_amounts(self.numbers().astype(float) * other.numbers())
        return Amounts(product.units, product.scale, rounded=True)

    def plus(self, other: "Amounts") -> "Amounts":
        one, other = at_one_scale(self, other)
        return Amounts(one.units + other.units, one.scale, one.rounded)

    def trimmed(self) -> "Amounts":
        """At the smallest scale that holds them."""
        units, scale = self.units, self.scale
        while scale and not (units % 10).any():
            units, scale = units // 10, scale - 1
        return Amounts(units, scale, self.rounded)


def at_one_scale(one: Amounts, other: Amounts) -> tuple[Amounts, Amounts]:
    scale, rounded = max(one.scale, other.scale), one.rounded or other.rounded
    if (_total(one.numbers()) + _total(other.numbers())) * 10**scale < MAX_TOTAL:
        units = np.concatenate([own.units * 10 ** (scale - own.scale) for own in (one, other)])
        both = Amounts(units, scale, rounded)
    else:
        both = replace(to_amounts(np.concatenate([one.numbers(), other.numbers()])), rounded=True)
    return both.take(slice(one.size)), both.take(slice(one.size, None))


def _total(numbers: Array) -> float:
    return float(np.abs(numbers, dtype=float).sum())


def refuse_total(total: float) -> None:
    if not total < MAX_TOTAL:
        raise InputError(
            f"The values add up to {total:.3g}, and exact totals end at {MAX_TOTAL:.3g}. "
            "Give them in a larger unit, such as thousands."
        )


def to_amounts(numbers: Array) -> Amounts:
    """Finite numbers at the smallest scale that holds them, float noise aside."""
    largest = max(-float(numbers.min(initial=0)), float(numbers.max(initial=0)))
    total = largest * len(numbers)
    if total >= MAX_TOTAL:
        refuse_total(total := _total(numbers))
    if numbers.dtype.kind != "f":
        return Amounts(numbers.astype(np.int64, copy=False))

    scale, unsettled = 0, numbers[numbers != np.rint(numbers)]
    while len(unsettled) and scale < MAX_SCALE:
        if (
            largest * 10 ** (scale + 1) > FLOAT_DIGITS_END
            or total * 10 ** (scale + 1) >= MAX_TOTAL / 2
        ):
            break
        scale += 1
        scaled = unsettled * 10**scale
        unsettled = unsettled[np.abs(scaled - np.rint(scaled)) > largest * 10**scale * _NOISE]
    units = np.rint(numbers * 10**scale)
    rounded = largest > 2**53 or bool((units / 10**scale != numbers).any())
    return Amounts(units.astype(np.int64), scale, rounded)


def exact(value: Number, option: Text) -> Fraction:
    """The number as it was written: 0.07 is 7/100, not the float next to it."""
    try:
        decimal = Decimal(str(value))
    except InvalidOperation:
        decimal = Decimal("NaN")
    if not decimal.is_finite() or abs(decimal.adjusted()) > _LARGEST_EXPONENT:
        raise InputError(option, f" must be a number such as 250 or 12.5, not {value!r}.")
    return Fraction(decimal)


def share(value: Number, option: Text) -> Fraction:
    text = str(value).strip()
    number = exact(text.removesuffix("%"), option) / (100 if text.endswith("%") else 1)
    if not 0 <= number <= 1:
        raise InputError(option, f" must be a share such as 0.6 or 60%, not {text}.")
    return number


def spell(units: int, scale: int, grouped: bool = True) -> str:
    """Exactly. Zeros at the end are dropped, down to cents."""
    while scale > _CENTS and not units % 10:
        units, scale = units // 10, scale - 1
    return format(Decimal(int(units)).scaleb(-scale), ",f" if grouped else "f")


def shown_decimals(units: Array, scale: int) -> int:
    """For people: cents, unless the amounts are so small that those would say little."""
    largest, decimals = int(np.abs(units).max(initial=0)), min(scale, _CENTS)
    while decimals < scale and 0 < largest * 10**decimals < _FEWEST_DIGITS * 10**scale:
        decimals += 1
    return decimals


def money(units: int, scale: int, decimals: int | None = None) -> str:
    """Rounded for people, though never to nothing."""
    decimals = shown_decimals(np.array(units), scale) if decimals is None else decimals
    amount = Decimal(int(units)).scaleb(-scale)
    rounded = amount.quantize(Decimal(1).scaleb(-decimals), ROUND_HALF_UP)
    return format(rounded if rounded or not units else amount.normalize(), ",f")
