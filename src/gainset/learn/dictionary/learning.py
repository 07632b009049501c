"""The three ways to learn a dictionary: as published, improved, and to tell classes apart."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from gainset.engine.dictionary.coding import held_atoms
from gainset.engine.dictionary.finder import Finder
from gainset.engine.dictionary.greedy import Limits
from gainset.engine.dictionary.improving import improved, losses_as_added
from gainset.execution.threads import part_of
from gainset.learn.dictionary.classes import longest_atom, telling_atoms
from gainset.learn.dictionary.layers import Atom, Itemset, learn_layers
from gainset.model.arrays import Labels
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged
from gainset.model.transactions import Transactions


class Size(NamedTuple):
    layers: int
    limits: Limits  # Of each layer.


def published_atoms(data: Transactions, size: Size, candidates: Ragged | None) -> list[Atom]:
    atoms = learn_layers(
        data.items.sorted(),
        len(data.catalog),
        candidates=candidates,
        layer_count=size.layers,
        limits=size.limits,
    )
    return _distinct(list(atoms))


def published_atoms_by_class(
    data: Transactions, labels: Labels, size: Size, candidates: Ragged | None
) -> list[Atom]:
    atoms = []
    for label in np.unique(labels):
        class_data = data.take(np.flatnonzero(labels == label))
        for atom in published_atoms(class_data, size, candidates):
            atoms.append(atom._replace(label=str(label)))
    return _distinct(atoms)


def improved_atoms(data: Transactions, size: Size) -> list[Atom]:
    """Return the published atoms after a local search. Each keeps the layer of its forerunner."""
    first_atoms = published_atoms(data, size, candidates=None)
    if not first_atoms:
        return []
    itemsets = improved(
        data.items.sorted(), len(data.catalog), _itemsets_of(first_atoms), size.limits.sparsity
    )
    atoms = [
        atom._replace(items=items)
        for atom, items in zip(first_atoms, itemsets.tolist(), strict=True)
    ]
    return _with_parts_and_losses(_distinct(atoms), data, size.limits.sparsity)


def telling_atoms_by_class(data: Transactions, labels: Labels, size: Size) -> list[Atom]:
    """Return for each class up to as many atoms as all layers would have."""
    part = part_of(data)
    classes = np.unique(labels)
    max_length = longest_atom(part, len(classes))
    budget = Budget(task="Learning atoms")
    atoms = []
    for number, label in enumerate(classes):
        budget.begin_stage(number, len(classes))
        found = telling_atoms(part, labels == label, max_length=max_length, budget=budget)
        for items in islice(found, size.layers * size.limits.atoms):
            atoms.append(Atom(items, label=str(label)))
    if not atoms:
        return []
    return _with_parts_and_losses(_distinct(atoms), data, size.limits.sparsity)


def _itemsets_of(atoms: list[Atom]) -> Ragged:
    return Ragged.of([atom.items for atom in atoms])


def _distinct(atoms: list[Atom]) -> list[Atom]:
    """Leave out each atom whose items an earlier one has."""
    by_items: dict[Itemset, Atom] = {}
    for atom in atoms:
        by_items.setdefault(atom.items, atom)
    return list(by_items.values())


def _with_parts_and_losses(atoms: list[Atom], data: Transactions, sparsity: int) -> list[Atom]:
    itemsets = _itemsets_of(atoms)
    item_count = len(data.catalog)
    losses = losses_as_added(data.items.sorted(), item_count, itemsets, sparsity)
    atoms_inside = held_atoms(itemsets, Finder.of(itemsets, item_count)).tolist()
    described = []
    for atom, inside, loss in zip(atoms, atoms_inside, losses, strict=True):
        smaller = [atoms[number].items for number in inside if atoms[number] != atom]
        described.append(atom._replace(parts=_without_overlaps(smaller), loss=loss))
    return described


def _without_overlaps(itemsets: list[Itemset]) -> tuple[Itemset, ...]:
    """Keep those that share no item, the longest first."""
    kept = []
    taken: set[int] = set()
    for itemset in sorted(itemsets, key=len, reverse=True):
        if taken.isdisjoint(itemset):
            kept.append(itemset)
            taken.update(itemset)
    return tuple(kept)
