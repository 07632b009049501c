"""The parser of SPMF's `items:total:values[:time]` lines, such as `2 4:16:12 4`.

Empty lines, and those that begin with `#`, `%` or `@`, are skipped.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainset.engine.runtime.jit import kernel, signed, unsigned
from gainset.engine.text.words import (
    COLON,
    NO_NUMBER,
    SPACE,
    Bytes,
    byte_at,
    ends_line,
    read_decimal,
    read_whole,
    skip_blanks,
)
from gainset.model.arrays import Counts, Labels
from gainset.model.transactions import BLANK_TIME

# What can be wrong with a line.
OK = 0
BAD_ITEM = 1
BAD_TOTAL = 2
BAD_VALUE = 3
UNEVEN = 4  # It has more or fewer values than items.
BAD_TIME = 5

_HASH = ord("#")
_PERCENT = ord("%")
_AT_SIGN = ord("@")
_SPARE = 2  # Room for a last line that has no end, or is faulty.

Digits = NDArray[np.int64]
Places = NDArray[np.int8]


class Parsed(NamedTuple):
    """A number is `digits / 10**places`. Places start as zero, and stay so for whole numbers."""

    # By line.
    lengths: Counts
    totals: Digits
    total_places: Places
    times: Digits
    digit_sums: Digits  # Of its values, whatever their places.
    # By entry.
    items: Labels
    values: Digits
    value_places: Places

    @classmethod
    def allocate(cls, line_count: int, entry_count: int) -> "Parsed":
        return cls(
            lengths=np.empty(line_count, np.int64),
            totals=np.empty(line_count, np.int64),
            total_places=np.zeros(line_count, np.int8),
            times=np.empty(line_count, np.int64),
            digit_sums=np.empty(line_count, np.int64),
            items=np.empty(entry_count, np.int64),
            values=np.empty(entry_count, np.int64),
            value_places=np.zeros(entry_count, np.int8),
        )

    def head(self, line_count: int, entry_count: int) -> "Parsed":
        return Parsed(
            lengths=self.lengths[:line_count],
            totals=self.totals[:line_count],
            total_places=self.total_places[:line_count],
            times=self.times[:line_count],
            digit_sums=self.digit_sums[:line_count],
            items=self.items[:entry_count],
            values=self.values[:entry_count],
            value_places=self.value_places[:entry_count],
        )


class ParseResult(NamedTuple):
    """The lines up to the first fault; `OK` or what that fault is; and its position."""

    lines: Parsed
    fault: int
    position: int


def parse_lines(text: Bytes) -> ParseResult:
    """Parse the text up to its end, or up to its first faulty line."""
    # Windows commits even memory that is never touched, so the room is counted.
    most_lines, most_entries = _count_room(text)
    lines = Parsed.allocate(most_lines, most_entries)
    line_count, entry_count, fault, position = _parse(text, lines)
    return ParseResult(lines.head(line_count, entry_count), fault, position)


@kernel
def _count_room(text: Bytes) -> tuple[int, int]:
    """The most lines and entries that the text can have.

    A line has two colons, and an item or a value is followed by a blank, a colon or the end.
    """
    colons = 0
    blanks = 0
    for position in range(len(text)):
        colons += text[position] == COLON
        blanks += text[position] <= SPACE  # Tabs and the ends of lines come before it in ASCII.
    most_lines = colons // 2 + _SPARE
    most_entries = colons + blanks + _SPARE
    return most_lines, most_entries


@kernel
def _parse(text: Bytes, out: Parsed) -> tuple[int, int, int, int]:
    """Returns the number of good lines, that of their entries, the fault, and its position."""
    line = 0
    start = signed(0)  # The line's first entry.
    position = signed(0)
    while position < len(text):
        position = skip_blanks(text, position)
        byte = byte_at(text, position)
        is_comment = (byte == _HASH) | (byte == _PERCENT) | (byte == _AT_SIGN)
        if ends_line(byte) | is_comment:
            while not ends_line(byte_at(text, position)):
                position += 1
            position += 1
            continue

        # The items.
        stop = start
        while byte_at(text, position) != COLON:
            item, end = read_whole(text, position)
            if end == NO_NUMBER:
                return line, start, BAD_ITEM, position
            out.items[unsigned(stop)] = item
            stop += 1
            position = skip_blanks(text, end)

        # The total, between two colons.
        position = skip_blanks(text, position + 1)
        digits, places, end = read_decimal(text, position)
        if end == NO_NUMBER:
            return line, start, BAD_TOTAL, position
        position = skip_blanks(text, end)
        if byte_at(text, position) != COLON:
            return line, start, BAD_TOTAL, position
        out.totals[line] = digits
        out.total_places[line] = places

        # The values, one for each item.
        entry = start
        digit_sum = 0
        position = skip_blanks(text, position + 1)
        while not (ends_line(byte_at(text, position)) or byte_at(text, position) == COLON):
            digits, places, end = read_decimal(text, position)
            if end == NO_NUMBER:
                return line, start, BAD_VALUE, position
            if entry == stop:
                return line, start, UNEVEN, position
            out.values[unsigned(entry)] = digits
            digit_sum += digits
            if places:  # Memory that is never written takes no room.
                out.value_places[entry] = places
            entry += 1
            position = skip_blanks(text, end)
        if entry != stop:
            return line, start, UNEVEN, position

        # The time, if there is a third colon.
        out.times[line] = BLANK_TIME
        if byte_at(text, position) == COLON:
            time_start = position + 1
            time, end = read_whole(text, skip_blanks(text, time_start))
            if end == NO_NUMBER:
                return line, start, BAD_TIME, time_start
            position = skip_blanks(text, end)
            if not ends_line(byte_at(text, position)):
                return line, start, BAD_TIME, time_start
            out.times[line] = time

        out.lengths[line] = stop - start
        out.digit_sums[line] = digit_sum
        line += 1
        start = stop
        position += 1
    return line, start, OK, 0
