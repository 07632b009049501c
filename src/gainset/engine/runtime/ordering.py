"""The fixed order of itemsets: higher merit, then fewer items, then lower items.

NumPy sorts plain integers several times as fast as anything else. So each itemset gets a *key*,
with what it is sorted by in the high part, and where it came from in the low part.

The first keys hold the merit and the length. Itemsets that tie on those form a *run*, and get new
keys from their next few items. That is repeated until no run is left. Items that a whole run has in
common are skipped, as giant baskets give many ties that differ only far along.
"""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainset.engine.runtime.instructions import prefetch
from gainset.engine.runtime.jit import kernel, signed, step, unsigned
from gainset.engine.runtime.parallel import in_parallel, slices_of
from gainset.engine.runtime.records import Int64, dtype_of
from gainset.model.arrays import Array, Positions, Records
from gainset.model.ragged import Ragged

ROWS_A_PIECE = 1 << 14  # So many itemsets stay in the processor's cache.
_KEY_BITS = 63
_ROWS_AHEAD = 12
_ITEMS_A_CACHE_LINE = 16

SortKeys = NDArray[np.int64]


class _Run:
    """Places in the order whose itemsets tie so far."""

    start: Int64
    stop: Int64
    compared: Int64  # They have so many first items in common.


_RUN = dtype_of(_Run)


class _Ties(NamedTuple):
    """A piece of the order, with room to settle its ties."""

    rows: Positions
    keys: SortKeys  # Of the itemsets in runs, one run after another.
    old_rows: Positions  # Beside those keys, as they were before sorting.
    item_bits: int  # An item takes so many bits in a key,
    items_a_key: int  # and a key holds so many items.


def order_of(itemsets: Ragged, merit: Array, threads: int) -> Positions:
    """The row numbers of the itemsets, in order."""
    if itemsets.size == 0:
        return np.empty(0, np.int64)
    row_bits = itemsets.size.bit_length()
    keys, highest_item = _first_keys(itemsets, merit, row_bits, threads)
    _sort(keys, threads)

    # Each piece begins with a run, so that no run is cut.
    middles = keys[ROWS_A_PIECE::ROWS_A_PIECE]
    run_starts = np.searchsorted(keys, middles >> row_bits << row_bits)
    cuts = sorted({0, *run_starts.tolist(), len(keys)})
    pieces = [keys[start:stop] for start, stop in pairwise(cuts)]
    item_bits = max(highest_item.bit_length(), 1)
    in_parallel(partial(_turn_into_rows, itemsets, row_bits, item_bits), pieces, threads)
    return keys


def _first_keys(
    itemsets: Ragged, merit: Array, row_bits: int, threads: int
) -> tuple[SortKeys, int]:
    """Keys of each itemset's shortfall from the best merit, length and row; and the highest item.

    A merit that is no small integer is replaced by its rank.
    """
    starts, items = itemsets

    def extremes(rows: slice) -> tuple[float, float, int, int]:
        row_starts = starts[rows.start : rows.stop + 1]
        highest_item = items[row_starts[0] : row_starts[-1]].max(initial=0)
        return merit[rows].min(), merit[rows].max(), np.diff(row_starts).max(), highest_item

    pieces = slices_of(itemsets.size, 4 * ROWS_A_PIECE)
    worsts, bests, longests, highests = zip(*in_parallel(extremes, pieces, threads), strict=True)
    length_bits = int(max(longests)).bit_length()
    best = max(bests)
    most_merits = 1 << (_KEY_BITS - length_bits - row_bits)
    if merit.dtype.kind != "i" or int(best) - int(min(worsts)) >= most_merits:
        distinct_merits, merit = np.unique(merit, return_inverse=True)
        best = len(distinct_merits) - 1
    keys = np.empty(itemsets.size, np.int64)

    def write_keys(rows: slice) -> None:
        piece = np.subtract(best, merit[rows], out=keys[rows])
        piece <<= length_bits
        piece += np.diff(starts[rows.start : rows.stop + 1])
        piece <<= row_bits
        piece += np.arange(rows.start, rows.stop)

    in_parallel(write_keys, pieces, threads)
    return keys, int(max(highests))


def _sort(keys: SortKeys, threads: int) -> None:
    """Sort in place. Halving costs little, and leaves parts that threads can sort apart."""
    parts = [keys]
    while len(parts) < threads and len(parts[0]) > 2 * ROWS_A_PIECE:
        parts = [half for halves in in_parallel(_halved, parts, threads) for half in halves]
    in_parallel(np.ndarray.sort, parts, threads)


def _halved(keys: SortKeys) -> tuple[SortKeys, SortKeys]:
    """Move the lower half of the keys to the front, and return both halves."""
    middle = len(keys) // 2
    keys.partition(middle)
    return keys[:middle], keys[middle:]


def _turn_into_rows(itemsets: Ragged, row_bits: int, item_bits: int, first_keys: SortKeys) -> None:
    """Replace these sorted keys by their row numbers, with the ties in order."""
    count = len(first_keys)
    runs = np.empty(count // 2 + 1, _RUN)
    later_runs = np.empty_like(runs)
    codes = first_keys >> row_bits
    first_keys &= (1 << row_bits) - 1
    items_a_key = (_KEY_BITS - count.bit_length()) // item_bits
    ties = _Ties(first_keys, codes, np.empty(count, np.int64), item_bits, items_a_key)

    run_count = _find_runs(codes, first_place=0, compared=0, out=runs)
    while run_count:
        key_count = _write_keys(itemsets, runs[:run_count], ties)
        ties.keys[:key_count].sort()
        run_count = _split_runs(itemsets, runs[:run_count], ties, out=later_runs)
        runs, later_runs = later_runs, runs


@kernel
def _find_runs(codes: SortKeys, first_place: int, compared: int, out: Records) -> int:
    """Write the runs of equal codes, whose first is at `first_place`. Returns how many they are."""
    run_count = 0
    start = 0
    for stop in range(1, len(codes) + 1):
        ends_run = stop == len(codes) or codes[unsigned(stop)] != codes[unsigned(stop - 1)]
        # Always written, and kept only if it ends a tie, which spares a jump.
        run = out[unsigned(run_count)]
        run.start = first_place + start
        run.stop = first_place + stop
        run.compared = compared
        run_count += ends_run & (stop - start > 1)
        start = stop if ends_run else start
    return run_count


@kernel
def _write_keys(itemsets: Ragged, runs: Records, ties: _Ties) -> int:
    """Give each itemset in these runs a key from its next items. Returns the number of keys.

    Those items, read as one number below C, are its *code*. A run of n itemsets that has the keys
    from place p on gives its i-th the key p × C + code × n + i. So sorting moves no run.
    """
    code_bits = ties.item_bits * ties.items_a_key
    key_count = signed(0)
    for run in runs:
        for place in range(run.start, run.stop):
            ties.old_rows[unsigned(key_count)] = ties.rows[unsigned(place)]
            key_count += 1

    first_key = 0
    for run in runs:
        size = run.stop - run.start
        first_entry = itemsets.starts[ties.rows[run.start]]
        length = itemsets.starts[ties.rows[run.start] + 1] - first_entry
        if length - run.compared > ties.items_a_key:
            run.compared = _common_items(itemsets, ties.rows[run.start : run.stop], run.compared)
        next_compared = min(run.compared + ties.items_a_key, length)
        for number in range(size):
            prefetch_itemsets(itemsets, ties.old_rows, first_key + number, key_count, run.compared)
            start = itemsets.starts[unsigned(ties.old_rows[unsigned(first_key + number)])]
            code = 0
            for entry in range(start + run.compared, start + next_compared):
                code = (code << ties.item_bits) | itemsets.flat[unsigned(entry)]
            key = (first_key << code_bits) + code * size + number
            ties.keys[unsigned(first_key + number)] = key
        run.compared = next_compared
        first_key += size
    return key_count


@step
def _common_items(itemsets: Ragged, rows: Positions, known: int) -> int:
    """How many first items these equally long itemsets have in common. It is at least `known`."""
    first_start = itemsets.starts[rows[0]]
    common = signed(itemsets.starts[rows[0] + 1] - first_start)
    for number in range(1, len(rows)):
        start = itemsets.starts[rows[number]]
        for offset in range(known, common):
            item = itemsets.flat[unsigned(start + offset)]
            if item != itemsets.flat[unsigned(first_start + offset)]:
                common = offset
                break
        if common == known:
            break
    return common


@kernel
def _split_runs(itemsets: Ragged, runs: Records, ties: _Ties, out: Records) -> int:
    """Order each run by its sorted keys, and write the runs that are left. Returns their number."""
    code_bits = ties.item_bits * ties.items_a_key
    run_count = 0
    first_key = 0
    for run in runs:
        size = run.stop - run.start
        keys = ties.keys[first_key : first_key + size]
        for place in range(size):
            within_run = unsigned(keys[place] - (first_key << code_bits))
            number = signed(within_run % unsigned(size))
            ties.rows[unsigned(run.start + place)] = ties.old_rows[unsigned(first_key + number)]
            keys[place] -= number
        row = ties.rows[run.start]
        if run.compared < itemsets.starts[row + 1] - itemsets.starts[row]:
            run_count += _find_runs(keys, run.start, run.compared, out[run_count:])
        first_key += size
    return run_count


@step
def prefetch_itemsets(
    itemsets: Ragged, rows: Positions, place: int, stop: int, offset: int
) -> None:
    """Ask early for the itemsets that come soon after `rows[place]`, as they lie scattered.

    The rows end at `stop`, and their items are wanted from `offset` on.
    """
    if place + 2 * _ROWS_AHEAD < stop:
        # A start must be in the cache before its items can be asked for.
        prefetch(itemsets.starts, rows[place + 2 * _ROWS_AHEAD])
        entry = itemsets.starts[rows[place + _ROWS_AHEAD]] + offset
        prefetch(itemsets.flat, entry)
        prefetch(itemsets.flat, entry + _ITEMS_A_CACHE_LINE)
