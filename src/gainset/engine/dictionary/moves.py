"""What an atom would gain if it grew or shrank by one item, estimated for every item in one pass.

In a transaction's code, each covered item belongs to the first atom that has it. A new atom X
covers the uncovered items that it has. If the code is full it also displaces an atom, and what
belonged to that one is lost unless X has it too. So in a transaction that holds X,

    gain(X) = max(0, |X ∩ uncovered| - min over the code's atoms of |its items - X|)

If abcdef has the full code ab, cd, then X = cdef gains 2 - 0, and X = def gains 2 - 1. It is an
estimate, as MaxSetCover need not make just that exchange.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainset.engine.dictionary.coding import atoms_inside
from gainset.engine.dictionary.finder import Finder, Marks, mark, max_set_cover, members, unmark
from gainset.engine.rows.postings import RowNumbers
from gainset.engine.runtime.jit import kernel, step, unsigned
from gainset.model.arrays import Counts, ItemIds
from gainset.model.ragged import Ragged

UNCOVERED = -1
Places = NDArray[np.int32]  # In a transaction's code, or UNCOVERED.


class Cover(NamedTuple):
    """Which atom of its code each item of each transaction belongs to."""

    rows: Ragged
    places: Places  # By entry.
    # The rest is room for one transaction.
    code: NDArray[np.int32]
    place_of_item: Places
    items_beyond: Counts  # By place: the items that belong to its atom, and that X lacks.
    in_atom: Marks  # The items of X.

    @classmethod
    def of(cls, rows: Ragged, places: Places, *, item_count: int, sparsity: int) -> "Cover":
        return cls(
            rows=rows,
            places=places,
            code=np.empty(sparsity, np.int32),
            place_of_item=np.full(item_count, UNCOVERED, np.int32),
            items_beyond=np.empty(sparsity, np.int64),
            in_atom=np.zeros(item_count, np.int8),
        )


@kernel
def cover_again(cover: Cover, atoms: Finder, changed_rows: RowNumbers) -> int:
    """Code these rows with the atoms, and return how many more items that covers than before."""
    rows = cover.rows
    gain = 0
    for row in changed_rows:
        inside = atoms_inside(atoms, members(rows, row))
        length, covered = max_set_cover(atoms, inside, len(cover.code), cover.code)
        gain += covered
        for place in range(length - 1, -1, -1):  # The first atom writes last.
            for item in members(atoms.itemsets, cover.code[place]):
                cover.place_of_item[unsigned(item)] = place
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            item = unsigned(rows.flat[entry])
            gain -= cover.places[entry] != UNCOVERED
            cover.places[entry] = cover.place_of_item[item]
            cover.place_of_item[item] = UNCOVERED
    return gain


@kernel
def add_gains_of_moves(cover: Cover, atom: ItemIds, near_rows: RowNumbers, gains: Counts) -> int:
    """Return the atom's gain, and add to `gains[item]` its gain with that item added or removed.

    `near_rows` must include all that hold the atom; and, for removals, all that lack one item.
    """
    mark(cover.in_atom, atom)
    sum_of_items = 0
    for item in atom:
        sum_of_items += item
    gain = 0
    for row in near_rows:
        held, sum_of_held, uncovered = _compare(cover, row)
        displaced = _least(cover.items_beyond)
        if held == len(atom):
            gain += max(uncovered - displaced, 0)
            _add_moves_within(cover, row, uncovered, displaced, gains)
        elif held == len(atom) - 1:
            lacking_item = sum_of_items - sum_of_held
            gains[lacking_item] += max(uncovered - displaced, 0)
    unmark(cover.in_atom, atom)
    return gain


@step
def _compare(cover: Cover, row: int) -> tuple[int, int, int]:
    """Fill `items_beyond`. Of X's items in the row, return the count, the sum and the uncovered."""
    for place in range(len(cover.items_beyond)):
        cover.items_beyond[place] = 0
    held = 0
    sum_of_held = 0
    uncovered = 0
    for entry in range(cover.rows.starts[row], cover.rows.starts[row + 1]):
        item = cover.rows.flat[entry]
        place = cover.places[entry]
        if cover.in_atom[unsigned(item)]:
            held += 1
            sum_of_held += item
            uncovered += place == UNCOVERED
        elif place != UNCOVERED:
            cover.items_beyond[unsigned(place)] += 1
    return held, sum_of_held, uncovered


@step
def _least(counts: Counts) -> int:
    least: int = counts[0]
    for count in counts:
        least = min(least, count)
    return least


@step
def _add_moves_within(
    cover: Cover, row: int, uncovered: int, displaced: int, gains: Counts
) -> None:
    """Add the gains of removing each of X's items, and of adding each other item of the row."""
    for entry in range(cover.rows.starts[row], cover.rows.starts[row + 1]):
        item = unsigned(cover.rows.flat[entry])
        place = cover.places[entry]
        # An item matters if it is uncovered, or belongs to an atom that X may displace.
        matters = place == UNCOVERED or cover.items_beyond[unsigned(place)] == displaced
        direction = -1 if cover.in_atom[item] else 1
        gains[item] += max(uncovered - displaced + direction * matters, 0)
