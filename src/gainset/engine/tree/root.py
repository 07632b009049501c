"""Where a search begins: the transactions that hold the target."""

from typing import NamedTuple

import numpy as np

from gainset.engine.jit import kernel, unsigned
from gainset.engine.tree.structures import FRAME, Arena, new_arena
from gainset.model.arrays import Array

_JOINS, _TARGET, _EXCLUDED = range(3)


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


def source_node(source: Source) -> tuple[Arena, Array, int]:
    """A node whose one branch, column 0, is the whole target; its frame; its longest row.

    Opening that branch like any other gives the root.
    """
    rows, width = len(source.rows), source.item_count + 1
    lengths = source.starts[source.rows + 1] - source.starts[source.rows]
    arena = new_arena(rows, int(lengths.sum()) + rows, width, rows)
    roles = np.zeros(source.item_count, np.uint8)
    roles[source.excluded] = _EXCLUDED
    roles[source.target] = _TARGET
    _copy_rows(source.starts, source.items, source.values, source.rows, roles, arena)

    if source.outcomes is not None:
        arena.rows["outcome"] = source.outcomes[source.rows]
    arena.columns["bound"] = 0
    arena.columns["item"] = np.arange(-1, source.item_count, dtype=np.int32)
    arena.columns[0] = (2**63 - 1, source.target[-1] if len(source.target) else -1, 0, rows, 0)
    frame = np.zeros(1, FRAME)
    frame[["columns", "length", "children", "stride", "share"]] = (
        width,
        len(source.target) - 1,
        1,
        1,
        1,
    )
    return arena, frame, int(lengths.max(initial=0))


@kernel
def _copy_rows(
    starts: Array, items: Array, values: Array, rows: Array, roles: Array, arena: Arena
) -> None:
    end = 0
    for number in range(len(rows)):
        first, target_utility = end, 0
        end += 1
        for at in range(starts[rows[number]], starts[rows[number] + 1]):
            item, value = np.uint32(items[unsigned(at)]), values[unsigned(at)]
            entry = arena.entries[unsigned(end)]
            entry.column, entry.value = item + 1, value
            end += roles[item] == _JOINS
            target_utility += value * (roles[item] == _TARGET)
        arena.entries[first].column, arena.entries[first].value = 0, target_utility
        row, occurrence = arena.rows[number], arena.occurrences[number]
        row.start, row.stop, row.weight, row.base, row.outcome = first, end, 1, 0, 0
        occurrence.row, occurrence.entry = number, first
