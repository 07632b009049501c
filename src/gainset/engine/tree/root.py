"""Where a search begins: the transactions that hold the target."""

from typing import NamedTuple

import numpy as np

from gainset.engine.jit import kernel, unsigned
from gainset.engine.tree.structures import FRAME, Arena, new_arena
from gainset.model.arrays import Array

_UNSEEN, _EXCLUDED = 0, -1


class Source(NamedTuple):
    """Ragged transactions, the rows among them that hold the target, and the items left out."""

    starts: Array
    items: Array
    values: Array
    item_count: int
    rows: Array
    target: Array
    excluded: Array
    outcomes: Array | None = None
    passengers: Array = np.empty(0, np.int32)  # They may not join, but can spoil closedness.


def source_node(source: Source) -> tuple[Arena, Array, int]:
    """A node whose one branch is the whole target; its frame; its longest row.

    Opening that branch like any other gives the root. Only items that occur become columns, so
    the cost is that of the target's transactions.
    """
    rows, branch = len(source.rows), len(source.passengers) + 1  # Column 0 is not used.
    lengths = source.starts[source.rows + 1] - source.starts[source.rows]
    entries = int(lengths.sum())
    arena = new_arena(rows, entries + rows + 1, min(source.item_count, entries) + branch + 1, rows)
    columns = np.zeros(source.item_count, np.int32)
    columns[source.passengers] = np.arange(1, branch)
    columns[source.excluded] = _EXCLUDED
    columns[source.target] = branch
    width = _copy_rows(
        source.starts, source.items, source.values, source.rows, columns, branch, arena
    )

    if source.outcomes is not None:
        arena.rows["outcome"] = source.outcomes[source.rows]
    arena.columns["bound"][:width] = 0
    arena.columns["item"][1:branch] = source.passengers
    arena.columns[branch] = (
        2**63 - 1,
        source.target[-1] if len(source.target) else -1,
        0,
        rows,
        rows,
        0,
    )
    arena.columns[0]["child"] = branch
    frame = np.zeros(1, FRAME)
    frame[list(Arena._fields)] = rows, len(arena.entries), width, rows
    frame["length"] = len(source.target) - 1
    frame[["children", "stride", "share"]] = 1, 1, 1
    return arena, frame, int(lengths.max(initial=0))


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
        row, occurrence = arena.rows[number], arena.occurrences[number]
        start, stop = starts[rows[number]], starts[rows[number] + 1]
        row.start, row.weight, row.base, row.outcome = end, 1, 0, 0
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
