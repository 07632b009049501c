"""What a dictionary shows: the table of its atoms, and the codes of transactions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gainset.engine.dictionary.coding import encode, held_atoms
from gainset.engine.dictionary.finder import Finder
from gainset.learn.dictionary.layers import Atom
from gainset.model.arrays import Counts, objects
from gainset.model.catalog import ItemLists
from gainset.model.columns import ITEMS, SUPPORT, TRANSACTION, Column, Format
from gainset.model.figures import Hierarchy
from gainset.model.indicators import indicator_matrix
from gainset.model.keywords import Label
from gainset.model.messages import counted
from gainset.model.ragged import Ragged
from gainset.model.tables import Cells, Overall, Table, item_lists_of
from gainset.model.transactions import Origin, Transactions
from gainset.results import Itemsets, Result

_ATOM = Column("atom", Format.COUNT, "Its number, in the order of learning.")
_LAYER = Column("layer", Format.COUNT, "The layer that learnt it, or the atom that it replaced.")
_CLASS = Column("class", Format.TEXT, "The class that it was learnt for.")
_PARTS = Column("parts", Format.COUNT, "The smaller atoms that it is made of.", listed=True)
_USE = Column("use", Format.COUNT, "How many transactions have it in their code.")
_LAYER_LOSS = Column(
    "layer_loss", Format.COUNT, "What was left uncovered, once it was added.", shown=False
)
_ATOMS = Column("atoms", Format.COUNT, "The atoms of its code.", listed=True)
_REMAINDER = Column(
    "remainder", Format.ITEMS, "The items that those leave.", names="remainder_names"
)


class Coverage(NamedTuple):
    """How well the atoms of all layers together cover some transactions."""

    sparsity: int
    uses: Counts  # By atom: the transactions that have it in their code.
    supports: Counts  # By atom: the transactions that hold it.
    total: int  # The items in all transactions.
    loss: int  # Those that the codes leave uncovered.

    @classmethod
    def of(cls, data: Transactions, atom_items: Ragged, sparsity: int) -> "Coverage":
        rows = data.items.sorted()
        finder = Finder.of(atom_items, len(data.catalog))
        codes, uncovered = encode(rows, finder, sparsity)
        return cls(
            sparsity=sparsity,
            uses=np.bincount(codes.flat, minlength=atom_items.size),
            supports=np.bincount(held_atoms(rows, finder).flat, minlength=atom_items.size),
            total=len(uncovered),
            loss=int(uncovered.sum()),
        )

    @property
    def covered_share(self) -> float:
        return 1 - self.loss / self.total if self.total else 0.0


def atoms_table(
    atoms: Sequence[Atom], data: Transactions, coverage: Coverage, *, by_class: bool
) -> Itemsets:
    """Return a row for each atom."""
    number_of = {atom.items: number for number, atom in enumerate(atoms, start=1)}
    cells: dict[Column, Cells] = {
        ITEMS: ItemLists(Ragged.of([atom.items for atom in atoms]), data.catalog),
        _ATOM: np.arange(1, len(atoms) + 1),
        _LAYER: np.array([atom.layer for atom in atoms], np.int64),
    }
    if by_class:
        cells[_CLASS] = objects([atom.label for atom in atoms])
    cells[_PARTS] = Ragged.of([[number_of[part] for part in atom.parts] for atom in atoms])
    cells[_USE] = coverage.uses
    cells[SUPPORT] = coverage.supports
    cells[_LAYER_LOSS] = np.array([atom.loss for atom in atoms], np.int64)

    remarks = []
    if atoms:
        remarks.append(
            f"With at most {counted(coverage.sparsity, 'atom')} a transaction, they cover "
            f"{coverage.total - coverage.loss:,} of the {coverage.total:,} items in transactions "
            f"({coverage.covered_share:.1%})."
        )
    elif not by_class:
        remarks.append("No items go together more often than chance explains.")
    facts = {"loss": coverage.loss, "covered": coverage.covered_share}
    return Itemsets(
        f"A dictionary of {counted(len(atoms), 'atom')}",
        cells,
        overall=Overall(remarks=tuple(remarks), facts=facts),
        origin=data.origin,
        figure=Hierarchy(_ATOM, _PARTS, _USE),
    )


@dataclass(frozen=True, eq=False, repr=False)
class Codes(Result):
    """A row a transaction: its `atoms`, numbered from 1, and the `remainder` of its items."""

    atom_count: int = 0

    @property
    def loss(self) -> int:
        """How many items the atoms leave uncovered."""
        return len(item_lists_of(self, _REMAINDER).numbers.flat)

    @property
    def matrix(self) -> sparse.csr_array:
        """A sparse matrix of transactions by atoms, with 1 where the code uses the atom."""
        atoms = self.cells[_ATOMS]
        assert isinstance(atoms, Ragged)
        return indicator_matrix(atoms.holding(atoms.flat - 1), self.atom_count)


def codes_table(data: Transactions, atom_items: Ragged, sparsity: int, origin: Origin) -> Codes:
    """Return the code of each transaction. `origin` is that of the atoms."""
    rows = data.items.sorted()
    codes, uncovered = encode(rows, Finder.of(atom_items, len(data.catalog)), sparsity)
    cells: dict[Column, Cells] = {
        TRANSACTION: data.id_of(np.arange(len(data))),
        _ATOMS: codes.holding(codes.flat + 1),
        _REMAINDER: ItemLists(rows.keep(uncovered), data.catalog),
    }
    return Codes(
        "The code of each transaction",
        cells,
        origin=data.origin.guarding(origin),
        atom_count=atom_items.size,
    )


def decoded(codes: Table, atom_items: Ragged) -> list[list[Label]]:
    """Return the basket of each code: the items of its atoms, and its remainder, in order."""
    remainders = item_lists_of(codes, _REMAINDER)
    atom_labels = ItemLists(atom_items, remainders.catalog).tolist()
    baskets = []
    for code, remainder in zip(codes[_ATOMS].tolist(), remainders.tolist(), strict=True):
        basket = set(remainder)
        for atom in code:
            basket.update(atom_labels[atom - 1])
        baskets.append(sorted(basket))
    return baskets
