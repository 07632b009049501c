"""Writes transactions in terms of atoms: as a short code, or with atoms replaced by symbols."""

import numpy as np

from gainset.engine.dictionary.finder import (
    Finder,
    count_marked,
    find_inside,
    mark,
    max_set_cover,
    members,
    unmark,
)
from gainset.engine.runtime.jit import kernel, slicer, unsigned
from gainset.engine.runtime.sorting import sort_pairs
from gainset.model.arrays import ItemIds, Mask, Records
from gainset.model.ragged import Ragged


def encode(rows: Ragged, atoms: Finder, sparsity: int) -> tuple[Ragged, Mask]:
    """Return each row's code, and for each entry of the rows whether it is left uncovered."""
    codes = _room_like(rows)
    uncovered = np.empty(len(rows.flat), bool)
    _encode(rows, atoms, sparsity, codes=codes, uncovered=uncovered)
    return codes.head(rows.size), uncovered


def held_atoms(rows: Ragged, atoms: Finder) -> Ragged:
    """Return every atom that each row holds, whether its code uses the atom or not."""
    starts = np.zeros_like(rows.starts)
    _list_held(rows, atoms, Ragged(starts, np.empty(0, np.int32)))  # With no room it only counts.
    held = Ragged(starts, np.empty(starts[-1], np.int32))
    _list_held(rows, atoms, held)
    return held


def replace_atoms(rows: Ragged, atoms: Finder) -> Ragged:
    """Return the rows with a symbol in place of each atom that they hold.

    The symbol of atom n is the item count plus n. Of overlapping atoms, the earlier takes the
    items: with the atoms α = ab and β = bc, the row abc becomes cα.
    """
    replaced = _room_like(rows)
    _replace(rows, atoms, replaced)
    return replaced.head(rows.size)


def _room_like(rows: Ragged) -> Ragged:
    """Return room for lists that are no longer than the rows."""
    return Ragged(np.zeros_like(rows.starts), np.empty_like(rows.flat))


@slicer
def atoms_inside(atoms: Finder, transaction: ItemIds) -> Records:
    """Return the atoms that the transaction holds, in the order of the dictionary."""
    count = find_inside(atoms, transaction)
    sort_pairs(atoms.inside, count)
    return atoms.inside[:count]


@kernel
def _encode(rows: Ragged, atoms: Finder, sparsity: int, codes: Ragged, uncovered: Mask) -> None:
    is_covered = atoms.marks
    for row in range(len(rows.starts) - 1):
        transaction = members(rows, row)
        inside = atoms_inside(atoms, transaction)
        code = codes.flat[codes.starts[row] :]
        length, _ = max_set_cover(atoms, inside, sparsity, code)
        codes.starts[row + 1] = codes.starts[row] + length

        for atom in code[:length]:
            mark(is_covered, members(atoms.itemsets, atom))
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            uncovered[entry] = not is_covered[rows.flat[entry]]
        unmark(is_covered, transaction)


@kernel
def _list_held(rows: Ragged, atoms: Finder, held: Ragged) -> None:
    end = 0
    for row in range(len(rows.starts) - 1):
        for atom in atoms_inside(atoms, members(rows, row)):
            if end < len(held.flat):
                held.flat[end] = atom.index
            end += 1
        held.starts[row + 1] = end


@kernel
def _replace(rows: Ragged, atoms: Finder, replaced: Ragged) -> None:
    is_taken = atoms.marks
    first_symbol = len(atoms.marks)
    end = 0
    for row in range(len(rows.starts) - 1):
        transaction = members(rows, row)
        inside = atoms_inside(atoms, transaction)

        # The atoms that get their items move to the front of the list.
        used = 0
        for atom in inside:
            items = members(atoms.itemsets, atom.index)
            if count_marked(is_taken, items) == 0:
                mark(is_taken, items)
                inside[used].index = atom.index
                used += 1

        # Symbols are above all items, so the new row ascends too.
        for item in transaction:
            if not is_taken[unsigned(item)]:
                replaced.flat[end] = item
                end += 1
        for atom in inside[:used]:
            replaced.flat[end] = first_symbol + atom.index
            end += 1
        replaced.starts[row + 1] = end
        unmark(is_taken, transaction)
