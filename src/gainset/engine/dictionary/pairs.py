"""The pairs of items that go together more than chance explains, counted one item at a time."""

import numpy as np

from gainset.engine.rows.postings import Postings
from gainset.engine.runtime import scheduler
from gainset.engine.runtime.jit import kernel, prefetch, step, unsigned
from gainset.model.arrays import Array
from gainset.model.errors import InputError
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged

MAX_CANDIDATES = 50_000_000
_SPARE_PAIRS, _ROWS_AHEAD = 4096, 8
_CHI_SQUARE = 3.841458820694124  # One degree of freedom, at 0.05.


def associated_pairs(
    rows: Ragged, postings: Postings, floor: int, budget: Budget
) -> tuple[Ragged, Array]:
    """Those in at least `floor` rows, by first and then second item; and their supports."""
    item_count, item, total = postings.rows.size, 0, 0
    counts, seen = np.zeros(item_count, np.int32), np.empty(item_count + 1, np.int32)
    room = np.empty((2 * item_count + _SPARE_PAIRS, 3), np.int32)
    parts = [room[:0]]
    while item < item_count:
        item, found = _count(rows, postings, floor, item, scheduler.TURN, counts, seen, room)
        parts.append(room[:found].copy())
        if (total := total + found) > MAX_CANDIDATES:
            raise InputError(
                f"There are over {MAX_CANDIDATES:,} candidate pairs, the limit. Ask for fewer "
                "atoms, or leave out the longest transactions."
            )
        budget.report(0)
    pairs = np.concatenate(parts)
    pairs = pairs[np.argsort(pairs[:, 0].astype(np.int64) * item_count + pairs[:, 1])]
    return Ragged(np.arange(total + 1) * 2, pairs[:, :2].ravel()), pairs[:, 2]


@step
def _go_together(both: int, one: int, other: int, total: int) -> bool:
    excess = float(total * both - one * other)
    spread = float(one) * (total - one) * other * (total - other)
    return excess > 0 and total * excess**2 > _CHI_SQUARE * spread


@kernel
def _count(
    rows: Ragged,
    postings: Postings,
    floor: int,
    item: int,
    work: int,
    counts: Array,
    seen: Array,
    out: Array,
) -> tuple[int, int]:
    holders, found = postings.rows, 0
    while item < len(counts) and work > 0 and found + len(counts) <= len(out):
        first, last, partners = holders.starts[item], holders.starts[item + 1], 0
        for at in range(first, last):
            ahead = min(at + _ROWS_AHEAD, len(holders.flat) - 1)
            prefetch(rows.flat, postings.entries[ahead])
            prefetch(rows.starts, holders.flat[ahead])
            later = rows.flat[postings.entries[at] + 1 : rows.starts[holders.flat[at] + 1]]
            for other in later:
                seen[unsigned(partners)] = other
                partners += counts[unsigned(other)] == 0
                counts[unsigned(other)] += 1
            work -= len(later) + 1
        for other in seen[:partners]:
            both, counts[other] = counts[other], 0
            if both >= floor:
                support = holders.starts[other + 1] - holders.starts[other]
                if _go_together(both, last - first, support, len(rows.starts) - 1):
                    out[found, 0], out[found, 1], out[found, 2] = item, other, both
                    found += 1
        item += 1
    return item, found
