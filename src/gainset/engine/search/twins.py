"""Merges rows that have the same columns. Up to 64 columns of a row are a bit mask.

`scratch.masks` has the masks of the newest node's rows, and `scratch.table` finds them.
"""

from gainset.engine.runtime.jit import bit_count, lowest_bit, scrambled, signed, step, unsigned
from gainset.engine.search.structures import Scratch
from gainset.model.arrays import Array

NO_ROW = -1


@step
def clear_table(scratch: Scratch, rows: int) -> int:
    """Make it ready for so many rows, and return its size."""
    size = 4
    while size < 2 * rows:
        size *= 2
    for at in range(size):
        scratch.table[unsigned(at)] = NO_ROW
    return size


@step
def place_of(scratch: Scratch, size: int, mask: int, compared: int) -> int:
    """Where the table has a row with the same `compared` columns, or else has room for one."""
    place = scrambled(mask & compared) & (size - 1)
    while True:
        row = scratch.table[unsigned(place)]
        if row == NO_ROW or not (scratch.masks[unsigned(row)] ^ mask) & compared:
            return unsigned(place)
        place = (place + 1) & (size - 1)


@step
def write_entries(entries: Array, at: int, mask: int, offset: int, values: Array) -> int:
    while mask:
        column = unsigned(offset + lowest_bit(mask))
        entry = entries[unsigned(at)]
        entry.column, entry.value = column, values[column + unsigned(1)]
        at += 1
        mask &= mask - 1
    return at


@step
def share_passengers(
    entries: Array, rows: Array, twin: int, mask: int, compared: int, scratch: Scratch
) -> None:
    """A merged row keeps the passengers that all its transactions have. Their values are unused."""
    if scratch.masks[twin] & ~mask & ~compared:
        shared = scratch.masks[twin] = scratch.masks[twin] & mask
        rows[twin].start = start = signed(rows[twin].stop) - bit_count(shared)
        write_entries(entries, start, shared & ~compared, signed(0), scratch.values)
