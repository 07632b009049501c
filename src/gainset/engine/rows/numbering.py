"""Kernels that prepare transactions as they are read: numbering items, and merging repeats."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainset.engine.runtime.jit import kernel, scrambled, signed, unsigned
from gainset.engine.runtime.parallel import ENTRIES_A_THREAD, in_parallel, slices_by_entries
from gainset.model.arrays import Array, ItemIds, Positions, Units, stable_order
from gainset.model.progress import Budget

Ids = NDArray[np.integer[Any]]  # Items as the data numbers them.

# A table with a slot for every id up to the highest beats hashing, unless it is larger than this.
_TABLE_SLOTS_AN_ID = 4
_SMALL_TABLE = 1 << 16
_FIRST_HASH_SLOTS = 1 << 14
_HASH_GROWTH = 8
_EMPTY = -1


def number_ids(parts: Sequence[Ids]) -> tuple[NDArray[np.int64], ItemIds]:
    """The distinct ids, ascending, and for each id of all the parts its place among them.

    The ids must not be negative. The parts [70, 5] and [70] give [5, 70] and [1, 0, 1].
    """
    firsts = list(accumulate(map(len, parts), initial=0))
    count = firsts[-1]
    threads = Budget().threads_for(count // ENTRIES_A_THREAD)
    highest = max(in_parallel(lambda ids: int(ids.max(initial=0)), parts, threads))
    if highest > _TABLE_SLOTS_AN_ID * count + _SMALL_TABLE:
        return _number_scattered_ids(np.concatenate(parts))

    is_used = np.zeros(highest + 1, np.int32)
    in_parallel(lambda ids: _mark(ids, is_used), parts, threads)
    number_of = np.cumsum(is_used, dtype=np.int32) - 1
    numbers = np.empty(count, np.int32)

    def look_up(part: int) -> None:
        _look_up(parts[part], number_of, out=numbers[firsts[part] : firsts[part + 1]])

    in_parallel(look_up, range(len(parts)), threads)
    return np.flatnonzero(is_used), numbers


def _number_scattered_ids(ids: Ids) -> tuple[NDArray[np.int64], ItemIds]:
    """Do as `number_ids` with a hash table."""
    distinct, _, numbers = number_by_first_places(ids)
    order = np.argsort(distinct)
    rank_of_number = np.empty(len(order), np.int32)
    rank_of_number[order] = np.arange(len(order))
    return distinct[order], rank_of_number.take(numbers)


class Numbering(NamedTuple):
    """Keys, numbered as they first appear: 70, 5, 70 get the numbers 0, 1, 0."""

    distinct: NDArray[np.int64]
    first_places: NDArray[np.int64]  # Of each distinct key.
    numbers: NDArray[np.int32]


def number_by_first_places(keys: Ids) -> Numbering:
    """Number the keys with a hash table, which moves to a larger one whenever it is half full."""
    keys = np.require(keys, np.int64, ["C_CONTIGUOUS", "WRITEABLE"])
    numbers = np.empty(len(keys), np.int32)
    distinct = np.empty(0, np.int64)
    first_places = np.empty(0, np.int64)
    slot_count = _FIRST_HASH_SLOTS
    place = 0
    while place < len(keys):
        table = np.full(slot_count, _EMPTY, np.int32)
        known = len(distinct)
        out = Numbering(
            np.empty(slot_count // 2, np.int64), np.empty(slot_count // 2, np.int64), numbers
        )
        # The keys that are known get the numbers that they had.
        _hash(distinct, 0, 0, table, out._replace(numbers=np.empty(known, np.int32)))
        out.first_places[:known] = first_places
        place, known = _hash(keys, place, known, table, out)
        distinct = out.distinct[:known]
        first_places = out.first_places[:known]
        slot_count *= _HASH_GROWTH
    return Numbering(distinct, first_places, numbers)


def order_by(*columns: Array) -> NDArray[np.int64]:
    """The stable order by the first column, then the next. It beats `lexsort` where many tie."""
    order = np.arange(len(columns[0]))
    for column in reversed(columns):
        order = order.take(stable_order(ranks_of(column).take(order)))
    return order


def ranks_of(numbers: Array) -> NDArray[np.int64]:
    """Each number's place among the distinct ones. They are integers or floats of 64 bits."""
    # Adding zero makes one number of 0.0 and -0.0, whose bits differ.
    numbering = number_by_first_places((numbers + 0).view(np.int64))
    rank_of_number = np.argsort(np.argsort(numbers[numbering.first_places]))
    return rank_of_number.take(numbering.numbers)


@kernel
def _hash(keys: Ids, start: int, known: int, table: ItemIds, out: Numbering) -> tuple[int, int]:
    """Number the keys from `start` on, until `out` is full. Returns the place and the count then.

    Each slot of the table is empty, or has the number of one of the `known` keys.
    """
    last_slot = len(table) - 1
    for place in range(start, len(keys)):
        key = keys[unsigned(place)]
        slot = scrambled(key) & last_slot
        number = signed(table[unsigned(slot)])
        while number != _EMPTY and out.distinct[unsigned(number)] != key:
            slot = (slot + 1) & last_slot
            number = signed(table[unsigned(slot)])
        if number == _EMPTY:
            if known == len(out.distinct):
                return place, known
            number = known
            table[unsigned(slot)] = number
            out.distinct[number] = key
            out.first_places[number] = place
            known += 1
        out.numbers[unsigned(place)] = number
    return len(keys), known


@kernel
def _mark(ids: Ids, is_used: NDArray[np.int32]) -> None:
    for place in range(len(ids)):
        if not is_used[unsigned(ids[place])]:  # Threads that write one place slow each other.
            is_used[unsigned(ids[place])] = 1


@kernel
def _look_up(ids: Ids, number_of: ItemIds, out: ItemIds) -> None:
    for place in range(len(ids)):
        out[place] = number_of[unsigned(ids[place])]


def merge_repeats(starts: Positions, items: ItemIds, values: Units, item_count: int) -> int:
    """Add up, in place, the entries of one item in one row. Returns how many entries remain."""
    pieces = [slice(rows.start, rows.stop + 1) for rows in slices_by_entries(starts, item_count)]

    def merge(piece: slice) -> Positions:
        own_starts = starts[piece].copy()
        _merge_repeats(own_starts, items, values, last_entry_of=np.full(item_count, -1, np.int64))
        return own_starts

    # Each piece has shrunk where it lies, so the later ones close up.
    kept = 0
    for piece, own_starts in zip(pieces, in_parallel(merge, pieces, len(pieces)), strict=True):
        start = int(own_starts[0])
        stop = int(own_starts[-1])
        if kept < start:
            items[kept : kept + stop - start] = items[start:stop]
            values[kept : kept + stop - start] = values[start:stop]
        np.subtract(own_starts, start - kept, out=starts[piece])
        kept += stop - start
    return kept


@kernel
def _merge_repeats(
    starts: Positions, items: ItemIds, values: Units, last_entry_of: Positions
) -> None:
    """`last_entry_of` has where each item was last written, which tells if that was in this row."""
    written = starts[0]
    old_start = starts[0]
    for row in range(len(starts) - 1):
        new_start = written
        old_stop = starts[row + 1]
        for entry in range(old_start, old_stop):
            item = unsigned(items[unsigned(entry)])
            value = values[unsigned(entry)]
            if last_entry_of[item] >= new_start:
                values[last_entry_of[item]] += value
            else:
                items[unsigned(written)] = item
                values[unsigned(written)] = value
                last_entry_of[item] = written
                written += 1
        starts[row + 1] = written
        old_start = old_stop
