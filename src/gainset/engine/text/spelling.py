"""Writes millions of itemsets as lines of text, such as `2 4 #UTIL: 16`."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from gainset.engine.runtime.instructions import eight_bytes, put_eight_bytes
from gainset.engine.runtime.jit import kernel, signed, step, unsigned
from gainset.engine.runtime.parallel import in_order, slices_of
from gainset.engine.text.words import Bytes
from gainset.model.arrays import Counts, Positions, Units, starts_from
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged

_ZERO = ord("0")
_MINUS = ord("-")
_DOT = ord(".")
_LINE_FEED = ord("\n")
_BLOCK_BYTES = 1 << 20
_ROWS_A_PIECE = 1 << 14
_LONGEST_NUMBER = 24
_FIXED_COPY = 8  # Words are copied so many bytes at a time, which is one move.
_MOST_DIGITS = 19
_ENTRIES_FOR_A_WORD = 64  # Looking through so many costs as much as spelling one item.


def as_words(words: Sequence[str]) -> Ragged:
    """The words in UTF-8, with padding after the last so that a fixed copy can read past it."""
    encoded = list(map(str.encode, words))
    lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
    padded = b"".join(encoded) + bytes(_FIXED_COPY)
    return Ragged(starts_from(lengths), np.frombuffer(padded, np.uint8))


def item_words(
    itemsets: Ragged, item_count: int, words_of: Callable[[Positions], Sequence[str]]
) -> Ragged:
    """A word for each item. A short result uses few of a catalog's, and the others stay empty."""
    is_used = np.full(item_count, len(itemsets.flat) > _ENTRIES_FOR_A_WORD * item_count)
    if not is_used.all():
        is_used[itemsets.flat] = True
    used_words = as_words(words_of(np.flatnonzero(is_used)))
    return Ragged(used_words.starts[starts_from(is_used)], used_words.flat)


def spell_lines(
    itemsets: Ragged, words: Ragged, tags: Ragged, numbers: Units, scales: Counts
) -> Iterator[memoryview]:
    """Yield blocks of lines: each itemset's items as words, then each of its numbers after a tag.

    `numbers` has a row for each itemset. Its columns have the `tags`, and `scales` decimal places.
    """
    longest_word = int(words.lengths.max(initial=0))
    longest_ending = len(tags.flat) + _LONGEST_NUMBER * len(scales) + 1

    def spell_piece(rows: slice) -> list[memoryview]:
        longest_itemset = int(np.diff(itemsets.starts[rows.start : rows.stop + 1]).max(initial=0))
        longest_line = longest_itemset * longest_word + longest_ending + _FIXED_COPY
        blocks = []
        row = rows.start
        while row < rows.stop:
            block = np.empty(_BLOCK_BYTES + longest_line, np.uint8)
            row, size = _spell_block(
                itemsets, words, tags, numbers, scales, row=row, stop=rows.stop, out=block
            )
            blocks.append(block[:size].data)
        return blocks

    pieces = slices_of(len(numbers), _ROWS_A_PIECE)
    for blocks in in_order(spell_piece, pieces, Budget().threads_for(len(pieces))):
        yield from blocks


@kernel
def _spell_block(
    itemsets: Ragged,
    words: Ragged,
    tags: Ragged,
    numbers: Units,
    scales: Counts,
    row: int,
    stop: int,
    out: Bytes,
) -> tuple[int, int]:
    """Write the rows row..stop, until the block is full. Returns the next row and the size."""
    position = signed(0)
    while row < stop and position < _BLOCK_BYTES:
        for entry in range(itemsets.starts[row], itemsets.starts[row + 1]):
            item = signed(itemsets.flat[unsigned(entry)])
            position = _put_word(words, item, out, position)
        for column in range(len(scales)):
            position = _put_word(tags, column, out, position)
            position = _put_number(numbers[row, column], scales[column], out, position)
        out[position] = _LINE_FEED
        position += 1
        row += 1
    return row, position


@step
def _put_word(words: Ragged, word: int, out: Bytes, position: int) -> int:
    """Write one of the words, and return the position after it."""
    start = words.starts[unsigned(word)]
    length = words.starts[unsigned(word + 1)] - start
    put_eight_bytes(out, position, eight_bytes(words.flat, start))
    offset = _FIXED_COPY
    while offset < length:
        put_eight_bytes(out, position + offset, eight_bytes(words.flat, start + offset))
        offset += _FIXED_COPY
    return int(position + length)


@step
def _put_number(units: int, scale: int, out: Bytes, position: int) -> int:
    """Write `units / 10**scale`, and return the position after it. -5 at scale 2 is `-0.05`."""
    if units < 0:
        out[position] = _MINUS
        position += 1

    digit_count = 1
    next_power = 10
    while digit_count < _MOST_DIGITS and next_power <= abs(units):
        digit_count += 1
        next_power *= 10
    digit_count = max(digit_count, scale + 1)  # There is always a digit before the dot.

    has_dot = scale > 0
    end = position + digit_count + has_dot
    dot_position = end - 1 - scale
    rest = unsigned(abs(units))  # Dividing is quicker without a sign.
    for place in range(end - 1, position - 1, -1):
        if has_dot and place == dot_position:
            out[place] = _DOT
        else:
            out[unsigned(place)] = _ZERO + signed(rest % unsigned(10))
            rest //= unsigned(10)
    return end
