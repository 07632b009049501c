"""Cuts a search into shards that can be searched apart.

Items are ranked, and an itemset belongs to its *leader*: its first item by rank, the target aside.
A shard serves some leaders, and has only their transactions, without the items ranked before them.
"""

import numpy as np

from gainset.engine.rows.postings import Part
from gainset.engine.runtime.jit import kernel, unsigned
from gainset.model.arrays import Array, sums_by
from gainset.model.ragged import Ragged, Rows

DROPPED, KEPT, LEADING = range(3)


def _target_utilities(rows: Rows, target: Array) -> Array:
    return rows.row_bases() + rows.items.sums(rows.values * np.isin(rows.items.flat, target))


def item_totals(part: Part, target: Array) -> Array:
    """For each item with the target: the support, the utility, and a bound for all with both."""
    rows, items = part.rows, part.rows.items
    own = rows.values * ~np.isin(items.flat, target)
    reach = np.maximum(rows.row_bases() + items.sums(np.maximum(rows.values, 0)), 0)

    def total(by_entry: Array) -> Array:
        return sums_by(items.flat, by_entry, part.item_count)

    return np.array(
        [
            total(items.spread(rows.row_weights())),
            total(own + items.spread(_target_utilities(rows, target))),
            total(items.spread(reach)),
        ]
    )


def leader_totals(part: Part, target: Array, ranks: Array) -> Array:
    """For each item as a leader: a bound for its itemsets, and the entries that it needs.

    An item that cannot join has the rank -1.
    """
    rows = part.rows
    keep = ranks[rows.items.flat] >= 0
    kept = rows.items.keep(keep)
    order = kept.holding(ranks[kept.flat]).order_within_rows()
    items, values, row = kept.flat[order], rows.values[keep][order], kept.entry_rows()
    gains, lasts = np.maximum(values, 0).cumsum(), kept.starts[row + 1] - 1
    bounds = np.maximum(_target_utilities(rows, target)[row] + values + gains[lasts] - gains, 0)
    sizes = lasts - np.arange(len(items)) + 1 + len(target)
    return np.array([sums_by(items, by_entry, len(ranks)) for by_entry in (bounds, sizes)])


def cut(part: Part, roles: Array) -> Rows:
    """The rows with a leading item, without the dropped items."""
    rows = part.rows
    items = Ragged(np.zeros_like(rows.items.starts), np.empty_like(rows.items.flat))
    values, kept = np.empty_like(rows.values), np.empty(rows.size, np.int64)
    count = _cut(rows.items, rows.values, roles, items, values, kept)
    starts, flat = items.head(count)
    return rows.cut_to(kept[:count], Ragged(starts.copy(), flat.copy()), values[: len(flat)].copy())


def shard_of(item_count: int, *pieces: Rows) -> Part:
    shard = Part(Rows.joined(pieces) if len(pieces) > 1 else pieces[0], item_count)
    shard.postings  # noqa: B018 (Built now, so that Dask counts its size.)
    return shard


@kernel
def _cut(
    items: Ragged, values: Array, roles: Array, out: Ragged, out_values: Array, kept: Array
) -> int:
    count = 0
    for row in range(len(kept)):
        end, leads = out.starts[count], False
        for entry in range(items.starts[row], items.starts[row + 1]):
            item = items.flat[unsigned(entry)]
            out.flat[unsigned(end)], out_values[unsigned(end)] = item, values[unsigned(entry)]
            end += roles[unsigned(item)] != DROPPED
            leads |= roles[unsigned(item)] == LEADING
        out.starts[count + 1], kept[count] = end, row
        count += leads
    return count
