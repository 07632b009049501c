"""The pairs of items that go together more than chance explains, counted one item at a time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainset.engine.rows.postings import Postings
from gainset.engine.runtime import scheduler
from gainset.engine.runtime.instructions import prefetch
from gainset.engine.runtime.jit import kernel, step, unsigned
from gainset.model.arrays import ItemIds
from gainset.model.errors import InputError
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged

Supports = NDArray[np.integer[Any]]  # Those of pairs take 32 bits, as there may be millions.

MAX_CANDIDATES = 50_000_000
_SPARE_PAIRS = 4096  # So that a turn is not cut short for room where items are few.
_ROWS_AHEAD = 8
_CRITICAL_CHI_SQUARE = 3.841458820694124  # One degree of freedom, at 0.05.

# The columns of a table of pairs.
_FIRST = 0
_SECOND = 1
_SUPPORT = 2
_COLUMNS = 3


class _Scratch(NamedTuple):
    """An item's *partners* are the later items that share a row with it."""

    shared_rows: NDArray[np.int32]  # By partner. They are zero between items.
    partners: ItemIds
    pairs: NDArray[np.int32]  # The table of the pairs that one turn finds.


def associated_pairs(
    rows: Ragged, postings: Postings, min_support: int, budget: Budget
) -> tuple[Ragged, Supports]:
    """Return the associated pairs that have at least this support, and their supports.

    The rows must have ascending items. The pairs go by their first item, then by their second.
    """
    item_count = postings.rows.size
    scratch = _Scratch(
        shared_rows=np.zeros(item_count, np.int32),
        partners=np.empty(item_count + 1, np.int32),
        pairs=np.empty((2 * item_count + _SPARE_PAIRS, _COLUMNS), np.int32),
    )
    parts = [np.empty((0, _COLUMNS), np.int32)]
    next_item = 0
    total = 0
    while next_item < item_count:
        next_item, pair_count = _list_pairs(
            rows,
            postings,
            min_support=min_support,
            item=next_item,
            work=scheduler.TURN,
            scratch=scratch,
        )
        parts.append(scratch.pairs[:pair_count].copy())
        total += pair_count
        if total > MAX_CANDIDATES:
            raise InputError(
                f"There are over {MAX_CANDIDATES:,} candidate pairs, the limit. Ask for fewer "
                "atoms, or leave out the longest transactions."
            )
        budget.report(0)
    pairs = np.concatenate(parts)
    pairs = pairs[np.argsort(pairs[:, _FIRST].astype(np.int64) * item_count + pairs[:, _SECOND])]
    return Ragged.of_matrix(pairs[:, _FIRST : _SECOND + 1]), pairs[:, _SUPPORT]


@step
def _are_associated(both: int, first: int, second: int, total: int) -> bool:
    """Say whether two items share more rows than expected, by a chi-square test.

    Of N rows, the first item is in a, the second in b, and both are in c. Then

        χ² = N·(N·c − a·b)² / (a·(N − a)·b·(N − b)),

    and the association is positive if N·c > a·b. For N = 10 and a = b = c = 5, χ² is 10.
    """
    excess = float(total * both - first * second)
    denominator = float(first) * (total - first) * second * (total - second)
    return excess > 0 and total * excess**2 > _CRITICAL_CHI_SQUARE * denominator


@step
def _support(postings: Postings, item: int) -> int:
    return int(postings.rows.starts[item + 1] - postings.rows.starts[item])


@step
def _count_partners(
    rows: Ragged, postings: Postings, item: int, scratch: _Scratch
) -> tuple[int, int]:
    """List an item's partners and count their shared rows. Return how many, and the work done."""
    holders = postings.rows
    shared_rows = scratch.shared_rows
    partner_count = 0
    work = 0
    for posting in range(holders.starts[item], holders.starts[item + 1]):
        ahead = min(posting + _ROWS_AHEAD, len(holders.flat) - 1)
        prefetch(rows.flat, postings.entries[ahead])
        prefetch(rows.starts, holders.flat[ahead])

        row = holders.flat[posting]
        later_items = rows.flat[postings.entries[posting] + 1 : rows.starts[row + 1]]
        for partner in later_items:
            # Always written, but kept only the first time: that spares a branch.
            scratch.partners[unsigned(partner_count)] = partner
            partner_count += shared_rows[unsigned(partner)] == 0
            shared_rows[unsigned(partner)] += 1
        work += len(later_items) + 1
    return partner_count, work


@kernel
def _list_pairs(
    rows: Ragged, postings: Postings, min_support: int, item: int, work: int, scratch: _Scratch
) -> tuple[int, int]:
    """Fill `scratch.pairs` for the items from `item` on, until the work or the room is spent.

    Returns the item at which to go on, and how many pairs were listed.
    """
    row_count = len(rows.starts) - 1
    item_count = len(scratch.shared_rows)
    pair_count = 0
    # One item has fewer partners than there are items.
    while item < item_count and work > 0 and pair_count + item_count <= len(scratch.pairs):
        partner_count, work_done = _count_partners(rows, postings, item, scratch)
        work -= work_done
        item_support = _support(postings, item)
        for partner in scratch.partners[:partner_count]:
            support = scratch.shared_rows[partner]
            scratch.shared_rows[partner] = 0
            if support < min_support:
                continue
            partner_support = _support(postings, partner)
            if _are_associated(support, item_support, partner_support, total=row_count):
                scratch.pairs[pair_count, _FIRST] = item
                scratch.pairs[pair_count, _SECOND] = partner
                scratch.pairs[pair_count, _SUPPORT] = support
                pair_count += 1
        item += 1
    return item, pair_count
