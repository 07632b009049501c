"""Reads blanks and numbers from bytes, for the parser.

Each step takes the text and a position. One that reads a number also returns the position after
it, or `NO_NUMBER` in its place if the word is not such a number.

Tests of a byte are joined by `|`, which spares the jumps of `or`.
"""

import numpy as np
from numpy.typing import NDArray

from gainset.engine.runtime.instructions import eight_bytes, lowest_bit
from gainset.engine.runtime.jit import BIT_IN_WORD, signed, step, unsigned

Bytes = NDArray[np.uint8]
NO_NUMBER = -1

SPACE = ord(" ")
COLON = ord(":")
_TAB = ord("\t")
_LINE_FEED = ord("\n")
_CARRIAGE_RETURN = ord("\r")
_MINUS = ord("-")
_PLUS = ord("+")
_DOT = ord(".")
_ZERO = ord("0")
_SMALL_E = ord("e")
_CAPITAL_E = ord("E")

_MOST_DIGITS = 18  # So many always fit in 64 bits.
_ROOM_FOR_A_DIGIT_BELOW = 10 ** (_MOST_DIGITS - 1)
_MOST_PLACES = 100

# For reading eight bytes as one word.
_WORD_BYTES = 8
_BYTE_BITS = 8
_BYTE_SHIFT = 3  # From a number of bits to one of bytes.
_EACH_BYTE = 0x0101010101010101
_ZEROS = _EACH_BYTE * _ZERO
_SIXES = _EACH_BYTE * 6  # Adding 6 takes a byte past 15 just if it is past 9.
_HIGH_HALVES = ~(_EACH_BYTE * 0x0F)
_EVERY_OTHER_BYTE = 0x00FF00FF00FF00FF
_EVERY_OTHER_PAIR = 0x0000FFFF0000FFFF
_LOW_FOUR_BYTES = 0xFFFFFFFF


@step
def byte_at(text: Bytes, position: int) -> int:
    """The byte at this position. The text is read as if line feeds followed its end."""
    if position < len(text):
        return signed(text[unsigned(position)])
    return _LINE_FEED


@step
def skip_blanks(text: Bytes, position: int) -> int:
    """The first position from this one on that has no space or tab."""
    while byte_at(text, position) == SPACE or byte_at(text, position) == _TAB:
        position += 1
    return position


@step
def ends_line(byte: int) -> bool:
    return (byte == _LINE_FEED) | (byte == _CARRIAGE_RETURN)


@step
def _ends_word(byte: int) -> bool:
    return (byte == SPACE) | (byte == COLON) | (byte == _TAB) | ends_line(byte)


@step
def _read_digits(text: Bytes, position: int) -> tuple[int, int]:
    """The number that a run of digits spells, which may overflow, and the position after it."""
    number = 0
    while True:
        digit = byte_at(text, position) - _ZERO
        if digit < 0 or digit > 9:
            return number, position
        number = number * 10 + digit
        position += 1


@step
def _read_few_digits(text: Bytes, position: int) -> tuple[int, int]:
    """Do as `_read_digits` for up to seven digits, with no jump that depends on how many they are.

    Eight bytes must be left. If all are digits, only the returned position is right.
    """
    word = eight_bytes(text, position) ^ _ZEROS  # The digits become the bytes 0 to 9.
    non_digits = (word | (word + _SIXES)) & _HIGH_HALVES
    count = lowest_bit(non_digits) >> _BYTE_SHIFT

    # Shift out all but the digits, which puts zeros before them: "123 45 6" becomes 00000123.
    # It takes two shifts, as one by all 64 bits is undefined.
    other_bytes = _WORD_BYTES - count
    word <<= ((other_bytes - 1) * _BYTE_BITS) & BIT_IN_WORD
    word <<= _BYTE_BITS

    # Join neighbours three times: 0 0 0 0 0 1 2 3, then 00 00 01 23, then 0000 0123, then 123.
    word = (word * 10 + (word >> _BYTE_BITS)) & _EVERY_OTHER_BYTE
    word = (word * 100 + (word >> (2 * _BYTE_BITS))) & _EVERY_OTHER_PAIR
    word = (word * 10_000 + (word >> (4 * _BYTE_BITS))) & _LOW_FOUR_BYTES
    return word, position + count


@step
def read_whole(text: Bytes, start: int) -> tuple[int, int]:
    """Read a word of 1 to 18 digits. Returns its number and its end."""
    number = 0
    end = start + _WORD_BYTES
    if end <= len(text):
        number, end = _read_few_digits(text, start)
    if end == start + _WORD_BYTES:  # The number is long, or near the end of the text.
        number, end = _read_digits(text, start)
    if start < end <= start + _MOST_DIGITS and _ends_word(byte_at(text, end)):
        return number, end
    return number, NO_NUMBER


@step
def read_decimal(text: Bytes, start: int) -> tuple[int, int, int]:
    """Read a word such as 12, -3.50 or 1e3. Returns its digits, its decimal places and its end.

    The number is `digits / 10**places`, so those three give (12, 0), (-350, 2) and (1, -3).
    Digits past the 18th are dropped.
    """
    number, end = read_whole(text, start)
    if end != NO_NUMBER:
        return number, 0, end

    sign = byte_at(text, start)
    position = start + 1 if _is_sign(sign) else start
    number = 0
    places = 0
    has_digits = False
    is_past_dot = False
    while True:
        byte = byte_at(text, position)
        digit = byte - _ZERO
        if 0 <= digit <= 9:
            has_digits = True
            if number < _ROOM_FOR_A_DIGIT_BELOW:
                number = number * 10 + digit
                if is_past_dot:
                    places += 1
            elif not is_past_dot:  # A dropped digit of the whole part still multiplies by ten.
                places -= 1
        elif byte == _DOT and not is_past_dot:
            is_past_dot = True
        else:
            break
        position += 1

    if (byte == _SMALL_E) | (byte == _CAPITAL_E):
        exponent_sign = byte_at(text, position + 1)
        exponent_start = position + 1
        if _is_sign(exponent_sign):
            exponent_start += 1
        exponent, position = _read_digits(text, exponent_start)
        if not exponent_start < position <= exponent_start + _MOST_DIGITS:
            return 0, 0, NO_NUMBER
        places += exponent if exponent_sign == _MINUS else -exponent
    if not has_digits or abs(places) > _MOST_PLACES or not _ends_word(byte_at(text, position)):
        return 0, 0, NO_NUMBER
    if sign == _MINUS:
        number = -number
    return number, places, position


@step
def _is_sign(byte: int) -> bool:
    return (byte == _MINUS) | (byte == _PLUS)
