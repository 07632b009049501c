"""Cuts a search into shards that can be searched apart.

Items are ranked, and an itemset belongs to its *leader*: its first item by rank, the target aside.
A shard serves some leaders, and has only their transactions, without the items ranked before them.
"""

from typing import NamedTuple

import numpy as np

from gainset.engine.jit import kernel, unsigned
from gainset.engine.ragged import Postings, invert
from gainset.model.arrays import (
    Array,
    entries_of_rows,
    row_of_entries,
    row_sums,
    sorted_within_rows,
    starts_from,
    sums_by,
)

DROPPED, KEPT, LEADING = range(3)


class Rows(NamedTuple):
    """Bare transactions, as they travel between machines."""

    starts: Array
    items: Array
    values: Array

    def take(self, rows: Array) -> "Rows":
        starts, entries = entries_of_rows(self.starts, rows)
        return Rows(starts, self.items[entries], self.values[entries])

    def spread(self, by_row: Array) -> Array:
        return np.repeat(by_row, np.diff(self.starts))


class Shard(NamedTuple):
    rows: Rows
    postings: Postings


def joined(*parts: Rows) -> Rows:
    starts = starts_from(np.concatenate([np.diff(part.starts) for part in parts]))
    return Rows(
        starts,
        np.concatenate([part.items for part in parts]),
        np.concatenate([part.values for part in parts]),
    )


def shard_of(item_count: int, *parts: Rows) -> Shard:
    rows = joined(*parts) if len(parts) > 1 else parts[0]
    return Shard(
        rows, invert(rows.starts, rows.items, np.bincount(rows.items, minlength=item_count))
    )


def holding(rows: Rows, target: Array) -> Rows:
    return rows.take(
        np.flatnonzero(row_sums(rows.starts, np.isin(rows.items, target)) == len(target))
    )


def item_totals(rows: Rows, target: Array, item_count: int) -> Array:
    """For each item with the target: the support, the utility, and a bound for all with both."""
    own = rows.values * ~np.isin(rows.items, target)
    utilities = own + rows.spread(row_sums(rows.starts, rows.values - own))
    bounds = rows.spread(row_sums(rows.starts, np.maximum(rows.values, 0)))
    return np.array(
        [
            np.bincount(rows.items, minlength=item_count),
            *(sums_by(rows.items, part, item_count) for part in (utilities, bounds)),
        ]
    )


def leader_totals(rows: Rows, target: Array, ranks: Array) -> Array:
    """For each item as a leader: a bound for its itemsets, and the entries that it needs.

    An item that cannot join has the rank -1.
    """
    bases = row_sums(rows.starts, rows.values * np.isin(rows.items, target))
    keep = ranks[rows.items] >= 0
    starts = starts_from(row_sums(rows.starts, keep))
    order = np.flatnonzero(keep)[sorted_within_rows(starts, ranks[rows.items[keep]])]
    items, values, row = rows.items[order], rows.values[order], row_of_entries(starts)
    gains, lasts = np.maximum(values, 0).cumsum(), starts[row + 1] - 1
    bounds = np.maximum(bases[row] + values + gains[lasts] - gains, 0)
    sizes = lasts - np.arange(len(items)) + 1 + len(target)
    return np.array([sums_by(items, part, len(ranks)) for part in (bounds, sizes)])


def cut(rows: Rows, roles: Array) -> Rows:
    """The rows with a leading item, without the dropped items."""
    out = Rows(np.zeros_like(rows.starts), np.empty_like(rows.items), np.empty_like(rows.values))
    starts = out.starts[: _cut(rows, roles, out) + 1].copy()
    return Rows(starts, out.items[: starts[-1]].copy(), out.values[: starts[-1]].copy())


@kernel
def _cut(rows: Rows, roles: Array, out: Rows) -> int:
    count = 0
    for row in range(len(rows.starts) - 1):
        end, leads = out.starts[count], False
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            item = rows.items[unsigned(entry)]
            out.items[unsigned(end)], out.values[unsigned(end)] = item, rows.values[unsigned(entry)]
            end += roles[unsigned(item)] != DROPPED
            leads |= roles[unsigned(item)] == LEADING
        out.starts[count + 1] = end
        count += leads
    return count
