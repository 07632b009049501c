"""The pairs of items that go together more than chance explains, counted one item at a time."""

import numpy as np

from gainset.engine.dictionary.coding import Sets
from gainset.engine.jit import kernel, prefetch, step, unsigned
from gainset.engine.ragged import Postings
from gainset.engine.scheduler import TURN
from gainset.model.arrays import Array
from gainset.model.errors import InputError
from gainset.model.progress import Budget

MAX_CANDIDATES = 50_000_000
_CHI_SQUARE = 3.841458820694124  # One degree of freedom, at 0.05.


def associated_pairs(
    rows: Sets, postings: Postings, floor: int, budget: Budget
) -> tuple[Sets, Array]:
    """Those in at least `floor` rows, by first and then second item; and their supports."""
    item_count, item, total = len(postings.starts) - 1, 0, 0
    counts, seen = np.zeros(item_count, np.int32), np.empty(item_count + 1, np.int32)
    room = np.empty((2 * item_count + 4096, 3), np.int32)
    parts = [room[:0]]
    while item < item_count:
        item, found = _count(rows, postings, floor, item, counts, seen, room)
        parts.append(room[:found].copy())
        if (total := total + found) > MAX_CANDIDATES:
            raise InputError(
                f"There are over {MAX_CANDIDATES:,} candidate pairs, the limit. Ask for fewer "
                "atoms, or leave out the longest transactions."
            )
        budget.report(0)
    pairs = np.concatenate(parts)
    pairs = pairs[np.argsort(pairs[:, 0].astype(np.int64) * item_count + pairs[:, 1])]
    return Sets(np.arange(total + 1) * 2, pairs[:, :2].ravel()), pairs[:, 2]


@step
def _go_together(both: int, one: int, other: int, total: int) -> bool:
    excess = float(total * both - one * other)
    return excess > 0 and total * excess**2 > _CHI_SQUARE * one * (total - one) * other * (
        total - other
    )


@kernel
def _count(
    rows: Sets, postings: Postings, floor: int, item: int, counts: Array, seen: Array, out: Array
) -> tuple[int, int]:
    found = work = 0
    while item < len(counts) and work < TURN and found + len(counts) <= len(out):
        first, last, partners = postings.starts[item], postings.starts[item + 1], 0
        for at in range(first, last):
            ahead = min(at + 8, len(postings.rows) - 1)
            prefetch(rows.items, postings.entries[ahead])
            prefetch(rows.starts, postings.rows[ahead])
            later = rows.items[postings.entries[at] + 1 : rows.starts[postings.rows[at] + 1]]
            for other in later:
                seen[unsigned(partners)] = other
                partners += counts[unsigned(other)] == 0
                counts[unsigned(other)] += 1
            work += len(later)
        for other in seen[:partners]:
            both, counts[other] = counts[other], 0
            if both >= floor:
                support = postings.starts[other + 1] - postings.starts[other]
                if _go_together(both, last - first, support, len(rows.starts) - 1):
                    out[found, 0], out[found, 1], out[found, 2] = item, other, both
                    found += 1
        item += 1
    return item, found
