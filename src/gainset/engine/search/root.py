"""Where a search begins: the transactions that hold the target."""

from typing import NamedTuple

import numpy as np

from gainset.engine.rows.postings import Part
from gainset.engine.runtime.jit import kernel, prefetch, unsigned
from gainset.engine.search.constraints import NO_ITEMS, Constraints
from gainset.engine.search.structures import FRAME, Arena, new_arena
from gainset.model.arrays import Array

_UNSEEN, _EXCLUDED = 0, -1
_ROWS_AHEAD, _VALUES_A_CACHE_LINE = 8, 8
_BLOCK = 2048
_NO_BOUND = 2**63 - 1


class Root(NamedTuple):
    """The rows that hold the target, and the items that may not join it."""

    part: Part
    holders: Array
    target: Array
    excluded: Array = NO_ITEMS
    passengers: Array = NO_ITEMS  # They may not join either, but can spoil closedness.

    @classmethod
    def of(cls, part: Part, constraints: Constraints) -> "Root":
        return cls(part, part.holders(constraints.target), constraints.target, constraints.excluded)


def node_above(root: Root, by_buyer: bool) -> tuple[Arena, Array, int]:
    """A node whose one branch is the whole target; its frame; its longest row.

    Opening that branch like any other gives the root. Only items that occur become columns, so
    the cost is that of the target's transactions.
    """
    rows, item_count = root.part.rows, root.part.item_count
    buyers = rows.buyers if by_buyer else None
    lengths = rows.items.starts[root.holders + 1] - rows.items.starts[root.holders]
    order = _by_length(lengths) if buyers is None else buyers[root.holders].argsort(kind="stable")
    root = root._replace(holders=root.holders[order])
    count, branch = len(root.holders), len(root.passengers) + 1  # Column 0 is not used.
    entries = int(lengths.sum())
    arena = new_arena(count, entries + count + 1, min(item_count, entries) + branch + 1, count)
    columns = np.zeros(item_count, np.int32)
    columns[root.passengers] = np.arange(1, branch)
    columns[root.excluded] = _EXCLUDED
    columns[root.target] = branch
    width = _copy_rows(*rows.items, rows.values, root.holders, columns, branch, arena)

    for name, by_row in (
        ("weight", rows.weights),
        ("base", rows.bases),
        ("outcome", rows.outcomes),
        ("buyer", buyers),
    ):
        if by_row is not None:
            arena.rows[name] = by_row[root.holders]
    arena.columns[["bound", "holders"]][:width] = 0
    arena.columns["item"][1:branch] = root.passengers
    whole_target = arena.columns[branch]
    whole_target["bound"], whole_target["start"], whole_target["stop"] = _NO_BOUND, 0, count
    whole_target["rows"] = 0  # This rules out a glance, which needs sorted rows.
    whole_target["item"] = root.target[-1] if len(root.target) else -1
    arena.columns[0]["child"] = branch
    frame = np.zeros(1, FRAME)
    frame[list(Arena._fields)] = count, len(arena.entries), width, count
    frame["length"] = len(root.target) - 1
    frame[["children", "stride", "share"]] = 1, 1, 1
    return arena, frame, int(lengths.max(initial=0))


def _by_length(lengths: Array) -> Array:
    """Among rows of one length, the processor foresees where each loop ends.

    They are sorted a block at a time, which keeps them near their places in memory.
    """
    blocks = np.zeros((len(lengths) // _BLOCK + 1, min(_BLOCK, len(lengths))), np.uint8)
    blocks.reshape(-1)[: len(lengths)] = lengths
    order = blocks.argsort(kind="stable") + _BLOCK * np.arange(len(blocks))[:, None]
    return np.asarray(order[order < len(lengths)])


@kernel
def _copy_rows(
    starts: Array,
    items: Array,
    values: Array,
    rows: Array,
    columns: Array,
    branch: int,
    arena: Arena,
) -> int:
    """A row is its passengers, then the target as one entry, then the rest. Returns the width."""
    end, width = 0, branch + 1
    for number in range(len(rows)):
        ahead = starts[rows[min(number + _ROWS_AHEAD, len(rows) - 1)]]
        prefetch(items, ahead)
        prefetch(values, ahead)
        prefetch(values, ahead + _VALUES_A_CACHE_LINE)
        row, occurrence = arena.rows[number], arena.occurrences[number]
        start, stop = starts[rows[number]], starts[rows[number] + 1]
        row.start, row.weight, row.buyer, row.base, row.outcome = end, 1, -1, 0, 0
        for at in range(start, stop if branch > 1 else start):
            if 0 < columns[items[at]] < branch:
                arena.entries[end].column, arena.entries[end].value = columns[items[at]], values[at]
                end += 1
        occurrence.row, occurrence.entry = number, end
        end += 1
        target_utility = 0
        for at in range(start, stop):
            item, value = unsigned(items[unsigned(at)]), values[unsigned(at)]
            if columns[item] == _UNSEEN:
                columns[item], arena.columns[width].item = width, item
                width += 1
            entry = arena.entries[unsigned(end)]
            entry.column, entry.value = columns[item], value
            end += columns[item] > branch
            target_utility += value * (columns[item] == branch)
        entry = arena.entries[occurrence.entry]
        entry.column, entry.value, row.stop = branch, target_utility, end
    return width
