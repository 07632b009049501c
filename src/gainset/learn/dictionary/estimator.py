"""DSI and CDSI as a scikit-learn transformer."""

import math
import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from gainset.engine.dictionary.coding import Finder, encode, held_atoms
from gainset.learn.dictionary.layers import Atom, learn_layers
from gainset.learn.patterns.features import input_names
from gainset.model.arrays import Array, objects
from gainset.model.catalog import Catalog, ItemLists
from gainset.model.columns import ITEMS, SUPPORT, TRANSACTION, Column, Format
from gainset.model.errors import InputError, whole_number
from gainset.model.figures import Hierarchy
from gainset.model.keywords import Label
from gainset.model.messages import Option, counted
from gainset.model.ragged import Ragged
from gainset.model.tables import Cells, Overall, Table
from gainset.model.transactions import Transactions
from gainset.reading.reader import as_transactions
from gainset.results import Itemsets, Result

_MOSTLY = 0.9
_ATOM = Column("atom", Format.COUNT, "Its number, in the order of learning.")
_LAYER = Column("layer", Format.COUNT, "The layer that learnt it.")
_CLASS = Column("class", Format.TEXT, "The class that it was learnt from.")
_PARTS = Column("parts", Format.COUNT, "The lower atoms that it is made of.", listed=True)
_USE = Column("use", Format.COUNT, "How many transactions have it in their code.")
_LAYER_LOSS = Column(
    "layer_loss", Format.COUNT, "What its layer left uncovered, once it was added.", shown=False
)
_ATOMS = Column("atoms", Format.COUNT, "The atoms of its code.", listed=True)
_REMAINDER = Column(
    "remainder", Format.ITEMS, "The items that those leave.", names="remainder_names"
)


@dataclass(frozen=True, eq=False, repr=False)
class Codes(Result):
    """A row a transaction: its `atoms`, numbered from 1, and the `remainder` of its items."""

    atom_count: int = 0

    @property
    def loss(self) -> int:
        """How many items the atoms leave uncovered."""
        return len(cast(ItemLists, self.cells[_REMAINDER]).numbers.flat)

    @property
    def matrix(self) -> Any:
        """Transactions by atoms, sparse: 1 where the code uses the atom."""
        atoms = cast(Ragged, self.cells[_ATOMS])
        return _ones(atoms.holding(atoms.flat - 1), self.atom_count)


class ItemsetDictionary(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Learns the few itemsets (atoms) that best cover the transactions, layer by layer.

    X is a list of baskets, `Transactions`, or a matrix or frame with a column an item.

    After `fit`, `itemsets_` is the table of atoms, and `loss_` the items that they leave uncovered.

    Parameters:
        n_layers: One layer is DSI.
        n_atoms: The paper's m: the most atoms in a layer.
        sparsity: Its k: the most atoms in a transaction's code.
        candidates: Itemsets for the first layer, in place of the pairs that pass a chi-square test.
        by_class: Learn from each class of y on its own.
        sparse_output: Whether `transform` gives a sparse matrix.

    Examples:
        >>> gainset.ItemsetDictionary().fit([["a", "b"]] * 5 + [["c"]] * 5).atoms_
        [('a', 'b')]
    """

    def __init__(
        self,
        *,
        n_layers: int = 4,
        n_atoms: int = 10,
        sparsity: int = 5,
        candidates: Iterable[Iterable[Label]] | None = None,
        by_class: bool = False,
        sparse_output: bool = True,
    ) -> None:
        self.n_layers = n_layers
        self.n_atoms = n_atoms
        self.sparsity = sparsity
        self.candidates = candidates
        self.by_class = by_class
        self.sparse_output = sparse_output

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.target_tags.required = True, self.by_class
        tags.transformer_tags.preserves_dtype = []
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        settings = [
            whole_number(getattr(self, name), Option(name))
            for name in ("n_layers", "n_atoms", "sparsity")
        ]
        data = self._transactions(X, reset=True)
        self.catalog_, given = data.catalog, None
        if self.candidates is not None:
            found = [
                self.catalog_.find(candidate, Option("candidates")) for candidate in self.candidates
            ]
            given = Ragged.of([items for items in found if len(items)])

        # An atom whose items an earlier one has already is listed once.
        atoms: dict[tuple[int, ...], tuple[Atom, str]] = {}
        parts = self._by_class(data, y)
        for label, part in parts:
            for atom in learn_layers(part.items.sorted(), len(self.catalog_), given, *settings):
                atoms.setdefault(atom.items, (atom, label))
        self.atoms_ = [tuple(self.catalog_.labels[list(items)].tolist()) for items in atoms]
        self._sets = Ragged.of(list(atoms))
        self._describe(
            data, [atom for atom, _ in atoms.values()], [label for _, label in atoms.values()]
        )
        bare = sorted({label for label, _ in parts} - {label for _, label in atoms.values()})
        if bare and atoms:
            note = f"No items vary together within the classes {', '.join(bare)}."
            self.itemsets_: Itemsets = self.itemsets_.with_remarks(note)
        return self

    def _by_class(self, data: Transactions, y: Any) -> list[tuple[str, Transactions]]:
        if not self.by_class:
            return [("", data)]
        if y is None and data.classes is None:
            raise InputError(
                "Learning by class requires y to be passed, but the target y is None. Give labels."
            )
        labels = column_or_1d(data.classes if y is None else y).astype(str)
        check_consistent_length(data.items.lengths, labels)
        return [
            (str(label), data.take(np.flatnonzero(labels == label))) for label in np.unique(labels)
        ]

    def _describe(self, data: Transactions, atoms: list[Atom], classes: list[str]) -> None:
        rows, finder = data.items.sorted(), Finder.of(self._sets, len(self.catalog_))
        codes, left = encode(rows, finder, self.sparsity)
        self.loss_, total = int(left.sum()), len(left)
        self.covered_ = 1 - self.loss_ / total if total else 0.0
        numbers = {atom.items: number for number, atom in enumerate(atoms, 1)}
        cells: dict[Column, Cells] = {
            ITEMS: ItemLists(self._sets, self.catalog_),
            _ATOM: np.arange(1, len(atoms) + 1),
            _LAYER: np.array([atom.layer for atom in atoms], np.int64),
            **({_CLASS: objects(classes)} if self.by_class else {}),
            _PARTS: Ragged.of([[numbers[part] for part in atom.parts] for atom in atoms]),
            _USE: np.bincount(codes.flat, minlength=len(atoms)),
            SUPPORT: np.bincount(held_atoms(rows, finder).flat, minlength=len(atoms)),
            _LAYER_LOSS: np.array([atom.loss for atom in atoms], np.int64),
        }
        note = (
            f"With at most {counted(self.sparsity, 'atom')} a transaction, they cover "
            f"{total - self.loss_:,} of the {total:,} items in transactions ({self.covered_:.1%})."
            if atoms
            else "No items go together more often than chance explains."
        )
        self.itemsets_ = Itemsets(
            f"A dictionary of {counted(len(atoms), 'atom')}",
            cells,
            overall=Overall((note,), {"loss": self.loss_, "covered": self.covered_}),
            origin=data.origin,
            figure=Hierarchy(_ATOM, _PARTS, _USE),
        )

    def _transactions(self, X: Any, reset: bool) -> Transactions:
        if not isinstance(X, Transactions | str | os.PathLike) and _is_matrix(X):
            values = sparse.csr_array(validate_data(self, X, reset=reset, accept_sparse="csr"))
            if values.nnz > _MOSTLY * math.prod(values.shape) and (values.data % 1.0).any():
                warnings.warn(
                    "X looks like measurements, and each one but zero is taken as an item that "
                    "is present. Put them in bins first, as GainPatterns does.",
                    stacklevel=3,
                )
            matrix = values != 0
            labels = getattr(self, "feature_names_in_", np.arange(matrix.shape[1])).tolist()
            catalog, numbers = Catalog.of(list(map(str, labels)))
            return Transactions(
                Ragged(matrix.indptr.astype(np.int64), numbers[matrix.indices]),
                matrix.data.astype(np.int64),
                catalog,
            )
        if reset:
            for name in {"n_features_in_", "feature_names_in_"} & set(vars(self)):
                delattr(self, name)
        elif isinstance(X, list) and not any(map(len, X)):  # The reader wants some item.
            return Transactions(
                Ragged.of(X),
                np.empty(0, np.int64),
                self.catalog_,
            )
        return as_transactions(X)

    def _aligned(self, X: Any) -> tuple[Transactions, Finder]:
        """X in the item numbers of training. Items that are new come after those."""
        check_is_fitted(self)
        data, known = self._transactions(X, reset=False), self.catalog_
        if data.catalog is not known:
            places = {text: item for item, text in enumerate(known.texts)}
            numbers = np.array(
                [places.setdefault(text, len(places)) for text in data.catalog.texts], np.int32
            )
            new = numbers >= len(known)
            labels = (
                np.append(known.labels, data.catalog.labels[new])
                if known.labels.dtype == data.catalog.labels.dtype
                else objects(list(places))
            )
            names = None if known.names is None else np.append(known.names, data.catalog.shown[new])
            data = replace(
                data,
                items=data.items.holding(numbers[data.items.flat]),
                catalog=Catalog(labels, names),
            )
        return data, Finder.of(self._sets, len(data.catalog))

    def transform(self, X: Any) -> Any:
        """The paper's features: a 0/1 column for each item of training, then for each atom."""
        data, atoms = self._aligned(X)
        rows = data.items.sorted()
        items = _ones(rows, len(data.catalog))[:, self._column_order()]
        features = sparse.hstack([items, _ones(held_atoms(rows, atoms), len(self.atoms_))], "csr")
        return features if self.sparse_output else features.toarray()

    def inverse_transform(self, X: Any) -> Any:
        """The items of `transform`'s features: a 0/1 matrix, or baskets, as in training."""
        check_is_fitted(self)
        features, order = sparse.csr_array(X), self._column_order()
        if features.shape[1] != len(order) + len(self.atoms_):
            raise InputError(
                f"X must have the {len(order) + len(self.atoms_):,} columns that transform gives."
            )
        items = features[:, : len(order)] != 0
        if hasattr(self, "n_features_in_"):
            return (
                items.astype(np.uint8) if self.sparse_output else items.toarray().astype(np.uint8)
            )
        return list(
            map(list, ItemLists(Ragged(items.indptr, items.indices), self.catalog_).tolist())
        )

    def _column_order(self) -> Array:
        names = getattr(self, "feature_names_in_", None)
        return np.arange(len(self.catalog_)) if names is None else Catalog.of(names.tolist())[1]

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> Array:
        check_is_fitted(self)
        order, names = self._column_order(), self.catalog_.distinct_names.copy()
        names[order] = input_names(self, names[order].tolist(), input_features)
        return objects([*names[order], *map(" + ".join, self.itemsets_.lists.spelt(names))])

    def plot(self) -> Any:
        """An Altair chart of the atoms, each over its parts."""
        return self.itemsets_.plot()

    def encode(self, X: Any) -> Codes:
        """Each transaction as at most `sparsity` atoms, and the items that those leave."""
        data, atoms = self._aligned(X)
        rows = data.items.sorted()
        codes, left = encode(rows, atoms, self.sparsity)
        cells: dict[Column, Cells] = {
            TRANSACTION: data.id_of(np.arange(len(data))),
            _ATOMS: codes.holding(codes.flat + 1),
            _REMAINDER: ItemLists(rows.keep(left), data.catalog),
        }
        origin = data.origin.guarding(self.itemsets_.origin)
        return Codes(
            "The code of each transaction", cells, origin=origin, atom_count=len(self.atoms_)
        )

    def decode(self, codes: Table) -> list[list[Label]]:
        """The baskets that `encode` was given, each with its items in order."""
        check_is_fitted(self)
        atoms, remainder = codes[_ATOMS], cast(ItemLists, codes.cells[_REMAINDER])
        meanings = ItemLists(self._sets, remainder.catalog).tolist()
        return [
            sorted(set(rest).union(*(meanings[atom - 1] for atom in code)))
            for code, rest in zip(atoms.tolist(), remainder.tolist(), strict=True)
        ]


def _is_matrix(X: Any) -> bool:
    """Lists are baskets, unless they hold floats, or are rows of one length with only 0 and 1."""
    if isinstance(X, list | tuple):
        if not (X and isinstance(X[0], list | tuple)):
            return False
        are_flags = len(X[0]) > 1 and all(
            len(row) == len(X[0]) and all(cell in (0, 1) for cell in row) for row in X
        )
        return are_flags or any(isinstance(cell, float) and cell == cell for cell in X[0])
    holds_lists = getattr(X, "ndim", 2) == 1 and len(X) and isinstance(next(iter(X)), Iterable)
    return (hasattr(X, "__array__") or sparse.issparse(X)) and not holds_lists


def _ones(sets: Ragged, width: int) -> Any:
    ones = np.ones(len(sets.flat), np.uint8)
    return sparse.csr_array((ones, sets.flat, sets.starts.astype(np.int32)), (sets.size, width))
