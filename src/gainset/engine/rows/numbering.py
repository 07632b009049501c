"""Kernels over ragged transactions: numbering items, and merging repeats."""

from collections.abc import Sequence

import numpy as np

from gainset.engine.runtime.jit import kernel, scrambled, unsigned
from gainset.model.arrays import Array

_TABLE_SLOTS_AN_ID, _SMALL_TABLE = 4, 1 << 16  # Past this, hashing beats a table by id.
_FIRST_SLOTS = 1 << 14


def number_ids(parts: Sequence[Array]) -> tuple[Array, Array]:
    """The distinct non-negative ids, ascending, and each one's place among them, in one array."""
    highest, ends = max(int(ids.max(initial=0)) for ids in parts), np.cumsum(list(map(len, parts)))
    if highest > _TABLE_SLOTS_AN_ID * ends[-1] + _SMALL_TABLE:
        return _number_scattered_ids(np.concatenate(parts))
    table, numbers = np.zeros(highest + 1, np.int32), np.empty(ends[-1], np.int32)
    for ids in parts:
        _mark(ids, table)
    places = np.cumsum(table, dtype=np.int32) - 1
    for ids, end in zip(parts, ends, strict=True):
        _look_up(ids, places, numbers[end - len(ids) : end])
    return np.flatnonzero(table), numbers


def _number_scattered_ids(ids: Array) -> tuple[Array, Array]:
    numbers, size = np.empty(len(ids), np.int32), _FIRST_SLOTS
    while not _hash(ids, slots := np.full(size, -1), numbers):
        size *= 8
    used = np.flatnonzero(slots >= 0)
    used, table = used[np.argsort(slots[used])], np.empty(size, np.int32)
    table[used] = np.arange(len(used))
    return slots[used], table.take(numbers)


@kernel
def _hash(ids: Array, slots: Array, places: Array) -> bool:
    """Give each id a slot. False if that takes over half of them."""
    free = len(slots) // 2
    for at in range(len(ids)):
        place = scrambled(ids[at]) & (len(slots) - 1)
        while slots[place] != ids[at] and slots[place] >= 0:
            place = (place + 1) & (len(slots) - 1)
        free -= slots[place] < 0
        if not free:
            return False
        slots[place], places[at] = ids[at], place
    return True


@kernel
def _mark(ids: Array, table: Array) -> None:
    for at in range(len(ids)):
        table[unsigned(ids[at])] = 1


@kernel
def _look_up(ids: Array, table: Array, out: Array) -> None:
    for at in range(len(ids)):
        out[at] = table[unsigned(ids[at])]


def merge_repeats(starts: Array, items: Array, values: Array, item_count: int) -> int:
    """Add up, in place, the entries of one item in one row. Returns how many entries remain."""
    return _merge_repeats(starts, items, values, np.full(item_count, -1, np.int64))


@kernel
def _merge_repeats(starts: Array, items: Array, values: Array, last_place: Array) -> int:
    end = start = 0
    for row in range(len(starts) - 1):
        first, stop = end, starts[row + 1]
        for at in range(start, stop):
            item, value = unsigned(items[unsigned(at)]), values[unsigned(at)]
            if last_place[item] >= first:
                values[last_place[item]] += value
            else:
                items[unsigned(end)], values[unsigned(end)], last_place[item] = item, value, end
                end += 1
        start, starts[row + 1] = stop, end
    return end
