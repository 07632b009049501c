"""The parser of SPMF's `items:total:values[:time]` lines."""

from typing import NamedTuple

import numpy as np

from gainset.engine.runtime.jit import eight_bytes, kernel, lowest_bit, signed, step, unsigned
from gainset.model.arrays import Array
from gainset.model.transactions import BLANK_TIME

OK, BAD_ITEM, BAD_TOTAL, BAD_VALUE, UNEVEN, BAD_TIME = range(6)

_SPACE, _TAB, _LF, _CR, _COLON, _MINUS, _PLUS, _DOT, _ZERO, _E, _HASH, _PERCENT, _AT = (
    b" \t\n\r:-+.0e#%@"
)
_EACH_BYTE = 0x0101010101010101
_FULL = 10**17  # One more digit still fits.


class Parsed(NamedTuple):
    """A number is `digits / 10**places`. Places start as zero, and stay so for whole numbers."""

    lengths: Array
    totals: Array
    total_places: Array
    times: Array
    items: Array
    values: Array
    value_places: Array


@kernel
def _room(text: Array) -> tuple[int, int]:
    """A line has two colons, and an item or a value is followed by a blank, a colon or the end."""
    colons = blanks = 0
    for at in range(len(text)):
        colons += text[at] == _COLON
        blanks += text[at] <= _SPACE
    return colons // 2 + 2, colons + blanks + 2


def parse_lines(text: Array) -> tuple[Parsed, int, int]:
    """The lines of these bytes, then `OK` or what was wrong, and at which byte."""
    # Windows commits even memory that is never touched, so the room is counted.
    rows, entries = _room(text)
    sizes = [rows] * 4 + [entries] * 3
    types = [np.int64, np.int64, np.int8, np.int64, np.int64, np.int64, np.int8]
    out = Parsed(*map(np.zeros, sizes, types))
    rows, entries, fault, at = _parse(text, out)
    return Parsed(*(a[:rows] for a in out[:4]), *(a[:entries] for a in out[4:])), fault, at


@step
def _byte(text: Array, at: int) -> int:
    return signed(text[unsigned(at)]) if at < len(text) else _LF


@step
def _skip_blanks(text: Array, at: int) -> int:
    while _byte(text, at) == _SPACE or _byte(text, at) == _TAB:
        at += 1
    return at


@step
def _ends_line(byte: int) -> bool:
    return (byte == _LF) | (byte == _CR)


@step
def _ends_word(byte: int) -> bool:
    return (byte == _SPACE) | (byte == _COLON) | (byte == _TAB) | _ends_line(byte)


@step
def _digits(text: Array, at: int) -> tuple[int, int]:
    number = 0
    while True:
        digit = _byte(text, at) - _ZERO
        if digit < 0 or digit > 9:
            return number, at
        number = number * 10 + digit
        at += 1


@step
def _few_digits(text: Array, at: int) -> tuple[int, int]:
    """Up to seven digits at once, with no branch that depends on how many there are."""
    word = eight_bytes(text, at) ^ (_EACH_BYTE * _ZERO)
    count = lowest_bit((word | (word + _EACH_BYTE * 6)) & ~(_EACH_BYTE * 15)) >> 3
    word = (word << ((56 - 8 * count) & 63)) << 8
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF
    return (word * 10_000 + (word >> 32)) & 0xFFFFFFFF, at + count


@step
def _whole(text: Array, start: int) -> tuple[int, int]:
    """A word of at most 18 digits and its end, or else -1 for the end."""
    number, at = _few_digits(text, start) if start + 8 <= len(text) else (0, start + 8)
    if at == start + 8:
        number, at = _digits(text, start)
    return number, at if start < at <= start + 18 and _ends_word(_byte(text, at)) else -1


@step
def _decimal(text: Array, start: int) -> tuple[int, int, int]:
    """Digits, places and the word's end, or else -1 for the end."""
    number, at = _whole(text, start)
    if at >= 0:
        return number, 0, at
    sign = _byte(text, start)
    at = start + (sign == _MINUS) + (sign == _PLUS)
    number = places = digits = dots = 0
    while True:
        byte = _byte(text, at)
        if 0 <= byte - _ZERO <= 9:
            digits += 1
            if number < _FULL:
                number, places = number * 10 + byte - _ZERO, places + dots
            else:
                places -= 1 - dots
        elif byte == _DOT and not dots:
            dots = 1
        else:
            break
        at += 1
    if byte | 32 == _E:
        direction = _byte(text, at + 1)
        exponent, at = _whole(text, at + 1 + (direction == _MINUS) + (direction == _PLUS))
        places += exponent if direction == _MINUS else -exponent
    if at < 0 or not digits or abs(places) > 100 or not _ends_word(_byte(text, at)):
        return 0, 0, -1
    return -number if sign == _MINUS else number, places, at


@kernel
def _parse(text: Array, out: Parsed) -> tuple[int, int, int, int]:
    row = entry = at = 0
    while at < len(text):
        at = _skip_blanks(text, at)
        first, byte = entry, _byte(text, at)
        if _ends_line(byte) | (byte == _HASH) | (byte == _PERCENT) | (byte == _AT):
            while not _ends_line(_byte(text, at)):
                at += 1
            at += 1
            continue

        while _byte(text, at) != _COLON:
            out.items[unsigned(entry)], end = _whole(text, at)
            if end < 0:
                return row, first, BAD_ITEM, at
            entry += 1
            at = _skip_blanks(text, end)

        # The middle field is read as the value before the first.
        value = first - 1
        while value < first or not (_ends_line(_byte(text, at)) or _byte(text, at) == _COLON):
            at = _skip_blanks(text, at + 1) if value < first else at
            number, places, end = _decimal(text, at)
            if end < 0 or value == entry:
                return (
                    row,
                    first,
                    BAD_TOTAL if value < first else BAD_VALUE if end < 0 else UNEVEN,
                    at,
                )
            at = _skip_blanks(text, end)
            if value >= first:
                out.values[unsigned(value)] = number
                if places:
                    out.value_places[value] = places
            elif _byte(text, at) == _COLON:
                out.totals[row], out.total_places[row] = number, places
                at = _skip_blanks(text, at + 1)
            else:
                return row, first, BAD_TOTAL, at
            value += 1
        if value != entry:
            return row, first, UNEVEN, at

        out.times[row] = BLANK_TIME
        if _byte(text, at) == _COLON:
            out.times[row], end = _whole(text, _skip_blanks(text, at + 1))
            if end < 0 or not _ends_line(_byte(text, _skip_blanks(text, end))):
                return row, first, BAD_TIME, at + 1
            at = _skip_blanks(text, end)
        out.lengths[row] = entry - first
        row += 1
        at += 1
    return row, entry, OK, 0
