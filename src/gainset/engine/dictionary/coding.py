"""Writes transactions in terms of atoms: as a short code, or with atoms replaced by symbols."""

from typing import NamedTuple

import numpy as np

from gainset.engine.runtime.jit import kernel, slicer, step, unsigned
from gainset.engine.runtime.sorting import PAIR, sort_pairs
from gainset.model.arrays import Array, starts_from
from gainset.model.ragged import Ragged


class Finder(NamedTuple):
    """Itemsets listed by their first item, and the room to find those inside a transaction."""

    sets: Ragged
    by_first: Ragged
    marks: Array  # By item; zero between uses.
    found: Array

    @classmethod
    def of(cls, sets: Ragged, item_count: int) -> "Finder":
        firsts = sets.flat[sets.starts[:-1]]
        by_first = Ragged(
            starts_from(np.bincount(firsts, minlength=item_count)),
            np.argsort(firsts).astype(np.int32),
        )
        return cls(sets, by_first, np.zeros(item_count, np.int8), np.empty(len(firsts), PAIR))


@slicer
def members(sets: Ragged, number: int) -> Array:
    return sets.flat[sets.starts[number] : sets.starts[number + 1]]


@step
def mark(marks: Array, items: Array, value: int) -> None:
    for item in items:
        marks[unsigned(item)] = value


@step
def marked(marks: Array, items: Array) -> int:
    count = 0
    for item in items:
        count += marks[unsigned(item)]
    return count


@step
def find_inside(finder: Finder, row: Array) -> int:
    """List in `found` the sets that the row holds, and return how many."""
    count = 0
    mark(finder.marks, row, 1)
    for item in row:
        for number in members(finder.by_first, item):
            items = members(finder.sets, number)
            if finder.marks[unsigned(items[-1])] and marked(finder.marks, items) == len(items):
                finder.found[count].key = finder.found[count].index = number
                count += 1
    mark(finder.marks, row, 0)
    return count


@step
def cover(finder: Finder, atoms: Array, sparsity: int, code: Array) -> tuple[int, int]:
    """MaxSetCover: fill `code` from the atoms, the earliest first among equals.

    Returns the code's length and the number of items that it covers.
    """
    length = covered = 0
    while length < sparsity:
        most = 0
        for atom in atoms:
            items = members(finder.sets, atom.index)
            new = len(items) - marked(finder.marks, items)
            if new > most:
                most, code[length] = new, atom.index
        if not most:
            break
        mark(finder.marks, members(finder.sets, code[length]), 1)
        length, covered = length + 1, covered + most
    for number in code[:length]:
        mark(finder.marks, members(finder.sets, number), 0)
    return length, covered


def encode(rows: Ragged, atoms: Finder, sparsity: int) -> tuple[Ragged, Array]:
    """Each row's code, and which of the entries it leaves uncovered."""
    codes, left = _room_for(rows), np.empty(len(rows.flat), bool)
    _encode(rows, atoms, sparsity, codes, left)
    return codes.head(rows.size), left


def held_atoms(rows: Ragged, atoms: Finder) -> Ragged:
    """For each row, every atom that it holds."""
    held = Ragged(np.zeros_like(rows.starts), np.empty(0, np.int32))
    _list_held(rows, atoms, held)  # With no room it only counts.
    held = Ragged(held.starts, np.empty(held.starts[-1], np.int32))
    _list_held(rows, atoms, held)
    return held


def replace_atoms(rows: Ragged, atoms: Finder) -> Ragged:
    """Atom n becomes the nth new item. Of overlapping atoms, the earlier takes the items."""
    replaced = _room_for(rows)
    _replace(rows, atoms, replaced)
    return replaced.head(rows.size)


def _room_for(rows: Ragged) -> Ragged:
    return Ragged(np.zeros_like(rows.starts), np.empty_like(rows.flat))


@slicer
def _inside_in_order(atoms: Finder, row: Array) -> Array:
    count = find_inside(atoms, row)
    sort_pairs(atoms.found, count)
    return atoms.found[:count]


@kernel
def _encode(rows: Ragged, atoms: Finder, sparsity: int, codes: Ragged, left: Array) -> None:
    for row in range(len(rows.starts) - 1):
        items, code = members(rows, row), codes.flat[codes.starts[row] :]
        length, _ = cover(atoms, _inside_in_order(atoms, items), sparsity, code)
        codes.starts[row + 1] = codes.starts[row] + length
        for atom in code[:length]:
            mark(atoms.marks, members(atoms.sets, atom), 1)
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            left[entry] = not atoms.marks[rows.flat[entry]]
        mark(atoms.marks, items, 0)


@kernel
def _list_held(rows: Ragged, atoms: Finder, held: Ragged) -> None:
    end = 0
    for row in range(len(rows.starts) - 1):
        for atom in _inside_in_order(atoms, members(rows, row)):
            if end < len(held.flat):
                held.flat[end] = atom.index
            end += 1
        held.starts[row + 1] = end


@kernel
def _replace(rows: Ragged, atoms: Finder, out: Ragged) -> None:
    end, taken = 0, atoms.marks
    for row in range(len(rows.starts) - 1):
        items, used = members(rows, row), 0
        inside = _inside_in_order(atoms, items)
        for atom in inside:
            if not marked(taken, members(atoms.sets, atom.index)):
                mark(taken, members(atoms.sets, atom.index), 1)
                inside[used].key = atom.index
                used += 1
        for item in items:
            if not taken[unsigned(item)]:
                out.flat[end] = item
                end += 1
        for atom in inside[:used]:
            out.flat[end] = len(taken) + atom.key
            end += 1
        mark(taken, items, 0)
        out.starts[row + 1] = end
