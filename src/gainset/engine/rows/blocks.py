"""Scores itemsets that most transactions hold, a block of rows at a time, with no branches."""

from typing import Any

from gainset.engine.runtime.jit import kernel, step
from gainset.model.arrays import Array
from gainset.model.ragged import Ragged

BLOCK = 256  # Rows. The block's table stays in the cache.


@kernel
def score_blocks(
    block: int,
    work: int,
    items: Ragged,
    values: Array,
    weights: Array,
    bases: Array,
    places: Array,
    itemsets: Ragged,
    table: Array,
    spare: Array,
    out: Any,
) -> int:
    """`places` numbers the items in use. `table` has their values, and all bits set where held."""
    made, held = spare[0], spare[1]
    while block * BLOCK < len(weights) and work > 0:
        first = block * BLOCK
        rows = min(BLOCK, len(weights) - first)
        _fill(items, values, places, first, rows, table)
        own_weights, own_bases = weights[first : first + rows], bases[first : first + rows]
        for itemset in range(len(out.utility)):
            start, stop = itemsets.starts[itemset], itemsets.starts[itemset + 1]
            for row in range(rows):
                made[row], held[row] = own_bases[row], -1
            for place in itemsets.flat[start:stop]:
                worth, holds = table[0, place], table[1, place]
                for row in range(rows):
                    made[row] += worth[row]
                    held[row] &= holds[row]
            _add_up(made, held, own_weights, itemset, out)
            for entry in range(start, stop):
                worth, total = table[0, itemsets.flat[entry]], 0
                for row in range(rows):
                    total += worth[row] & held[row]
                out.by_entry[entry] += total
        work -= len(itemsets.flat) * BLOCK // 8
        block += 1
    return block


@step
def _fill(items: Ragged, values: Array, places: Array, first: int, rows: int, table: Array) -> None:
    for place in range(table.shape[1]):
        for row in range(rows):
            table[0, place, row] = table[1, place, row] = 0
    for row in range(rows):
        for entry in range(items.starts[first + row], items.starts[first + row + 1]):
            place = places[items.flat[entry]]
            if place >= 0:
                table[0, place, row], table[1, place, row] = values[entry], -1


@step
def _add_up(made: Array, held: Array, weights: Array, itemset: int, out: Any) -> None:
    utility = support = largest = smallest = 0
    for row in range(len(weights)):
        own = made[row] & held[row]
        utility, support = utility + own, support + (weights[row] & held[row])
        largest, smallest = max(largest, own), min(smallest, own)
    out.utility[itemset] += utility
    out.support[itemset] += support
    out.largest[itemset] = max(out.largest[itemset], largest)
    out.smallest[itemset] = min(out.smallest[itemset], smallest)
