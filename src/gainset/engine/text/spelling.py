"""Writes millions of itemsets as lines of text."""

from collections.abc import Iterator, Sequence

import numpy as np

from gainset.engine.runtime.jit import kernel, signed, step, unsigned
from gainset.model.arrays import Array, starts_from
from gainset.model.ragged import Ragged

_ZERO, _MINUS, _DOT, _NEWLINE = b"0-.\n"
_BLOCK = 1 << 20
_LONGEST_NUMBER = 24
_COPY = 8  # Short words are copied at this fixed length, which is one move and no branch.


def as_words(words: Sequence[str]) -> Ragged:
    encoded = [word.encode() for word in words]
    lengths = np.array(list(map(len, encoded)), np.int64)
    return Ragged(starts_from(lengths), np.frombuffer(b"".join(encoded) + bytes(_COPY), np.uint8))


def spell_lines(
    itemsets: Ragged, words: Ragged, tags: Ragged, numbers: Array, scales: Array
) -> Iterator[memoryview]:
    """Blocks of lines: each row's items as words, then each of its numbers after its tag."""
    longest = int(itemsets.lengths.max(initial=0) * words.lengths.max(initial=0))
    out = np.empty(_BLOCK + longest + len(tags.flat) + _LONGEST_NUMBER * len(scales) + 1, np.uint8)
    row = 0
    while row < len(numbers):
        row, size = _spell_block(*itemsets, words, tags, numbers, scales, row, out)
        yield out[:size].data


@step
def _put_word(words: Ragged, word: int, out: Array, at: int) -> int:
    start, length = words.starts[word], words.starts[word + 1] - words.starts[word]
    for offset in range(_COPY):
        out[unsigned(at + offset)] = words.flat[unsigned(start + offset)]
    for offset in range(_COPY, length):
        out[at + offset] = words.flat[start + offset]
    return int(at + length)


@step
def _put_number(number: int, scale: int, out: Array, at: int) -> int:
    out[at] = _MINUS
    at += number < 0
    rest, digits = abs(number), 0
    while rest or digits <= scale:
        rest //= 10
        digits += 1
    rest, end = abs(number), at + digits + (scale > 0)
    for place in range(end - 1, at - 1, -1):
        if scale and place == end - 1 - scale:
            out[place] = _DOT
        else:
            out[unsigned(place)] = _ZERO + rest % 10
            rest //= 10
    return end


@kernel
def _spell_block(
    starts: Array,
    items: Array,
    words: Ragged,
    tags: Ragged,
    numbers: Array,
    scales: Array,
    row: int,
    out: Array,
) -> tuple[int, int]:
    at = 0
    while row < len(numbers) and at < _BLOCK:
        for entry in range(starts[row], starts[row + 1]):
            at = _put_word(words, signed(items[unsigned(entry)]), out, at)
        for field in range(len(scales)):
            at = _put_word(tags, field, out, at)
            at = _put_number(numbers[row, field], scales[field], out, at)
        out[at] = _NEWLINE
        at += 1
        row += 1
    return row, at
