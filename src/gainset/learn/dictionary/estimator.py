"""DSI and CDSI as a scikit-learn transformer."""

import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from gainset.engine.dictionary.coding import held_atoms
from gainset.engine.dictionary.finder import Finder
from gainset.engine.dictionary.greedy import Limits
from gainset.learn.dictionary.layers import Atom
from gainset.learn.dictionary.learning import (
    Size,
    improved_atoms,
    published_atoms,
    published_atoms_by_class,
    telling_atoms_by_class,
)
from gainset.learn.dictionary.matrices import (
    is_matrix,
    looks_like_measurements,
    transactions_of,
)
from gainset.learn.dictionary.tables import Codes, Coverage, atoms_table, codes_table, decoded
from gainset.learn.feature_names import input_names
from gainset.mining.given import labels_in
from gainset.model.arrays import ItemIds, Labels, Objects, objects
from gainset.model.catalog import Catalog, ItemLists
from gainset.model.errors import InputError, whole_number
from gainset.model.indicators import indicator_matrix
from gainset.model.keywords import Label
from gainset.model.messages import Option
from gainset.model.ragged import Ragged
from gainset.model.row import Row
from gainset.model.tables import Table
from gainset.model.transactions import Transactions
from gainset.reading.reader import as_transactions
from gainset.results import Itemsets

# Whatever `gainset.read` takes, or any matrix that scikit-learn does. Those share no type.
BasketsOrMatrix = Any


class ItemsetDictionary(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Learns the few itemsets (atoms) that best cover the transactions, or tell classes apart.

    X is a list of baskets, `Transactions`, or a matrix or frame with a column an item.

    After `fit`, `itemsets_` is the table of atoms, and `loss_` the items that they leave uncovered.

    Parameters:
        n_layers: One layer is DSI.
        n_atoms: The paper's m: the most atoms in a layer.
        sparsity: Its k: the most atoms in a transaction's code.
        candidates: Itemsets for the first layer, in place of the pairs that pass a chi-square test.
            They imply `published`.
        by_class: Choose atoms that tell the classes of y apart.
        published: Keep the paper's greedy atoms; by class, those of each class on its own.
        sparse_output: Whether `transform` gives a sparse matrix.

    Examples:
        >>> gainset.ItemsetDictionary().fit([["a", "b"]] * 5 + [["c"]] * 5).atoms_
        [('a', 'b')]
    """

    catalog_: Catalog  # The items of training.
    atoms_: list[tuple[Label, ...]]
    itemsets_: Itemsets
    loss_: int
    covered_: float  # The share of the items in transactions that the atoms cover.
    _atom_items: Ragged  # The atoms in item numbers.

    def __init__(
        self,
        *,
        n_layers: int = 4,
        n_atoms: int = 10,
        sparsity: int = 5,
        candidates: Iterable[Iterable[Label]] | None = None,
        by_class: bool = False,
        published: bool = False,
        sparse_output: bool = True,
    ) -> None:
        self.n_layers = n_layers
        self.n_atoms = n_atoms
        self.sparsity = sparsity
        self.candidates = candidates
        self.by_class = by_class
        self.published = published
        self.sparse_output = sparse_output

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = self.by_class
        tags.transformer_tags.preserves_dtype = []
        return tags

    def fit(self, X: BasketsOrMatrix, y: ArrayLike | None = None) -> Self:
        limits = Limits(
            atoms=whole_number(self.n_atoms, Option("n_atoms")),
            sparsity=whole_number(self.sparsity, Option("sparsity")),
        )
        size = Size(layers=whole_number(self.n_layers, Option("n_layers")), limits=limits)
        data = self._transactions(X, reset=True)
        self.catalog_ = data.catalog
        candidates = self._candidate_items()
        as_published = self.published or candidates is not None

        if not self.by_class:
            if as_published:
                atoms = published_atoms(data, size, candidates)
            else:
                atoms = improved_atoms(data, size)
            self._describe(data, atoms)
            return self

        labels = _labels(data, y)
        if as_published:
            atoms = published_atoms_by_class(data, labels, size, candidates)
            lack = "No items vary together within"
        else:
            atoms = telling_atoms_by_class(data, labels, size)
            lack = "Beyond chance, no itemset singles out"
        self._describe(data, atoms)
        if without_atoms := sorted(set(labels.tolist()) - {atom.label for atom in atoms}):
            note = f"{lack} the classes {', '.join(without_atoms)}."
            self.itemsets_ = self.itemsets_.with_remarks(note)
        return self

    def _candidate_items(self) -> Ragged | None:
        """Return the given candidates in item numbers, without empty ones."""
        if self.candidates is None:
            return None
        labels = [labels_in(row) if isinstance(row, Row) else row for row in self.candidates]
        itemsets = [self.catalog_.find(itemset, Option("candidates")) for itemset in labels]
        return Ragged.of([itemset for itemset in itemsets if len(itemset)])

    def _describe(self, data: Transactions, atoms: list[Atom]) -> None:
        """Set the fitted attributes."""
        self._atom_items = Ragged.of([atom.items for atom in atoms])
        self.atoms_ = ItemLists(self._atom_items, self.catalog_).tolist()
        coverage = Coverage.of(data, self._atom_items, self.sparsity)
        self.loss_ = coverage.loss
        self.covered_ = coverage.covered_share
        self.itemsets_ = atoms_table(atoms, data, coverage, by_class=self.by_class)

    def _transactions(self, X: BasketsOrMatrix, *, reset: bool) -> Transactions:
        """Return X as transactions. `reset` is scikit-learn's word for training data."""
        if not isinstance(X, Transactions | str | os.PathLike) and is_matrix(X):
            matrix = sparse.csr_array(validate_data(self, X, reset=reset, accept_sparse="csr"))
            if looks_like_measurements(matrix):
                warnings.warn(
                    "X looks like measurements, and each one but zero is taken as an item that "
                    "is present. Put them in bins first, as GainPatterns does.",
                    stacklevel=3,
                )
            columns = getattr(self, "feature_names_in_", range(matrix.shape[1]))
            return transactions_of(matrix, [str(column) for column in columns])
        if reset:
            self._forget_columns()
        elif isinstance(X, list) and all(len(basket) == 0 for basket in X):
            # The reader refuses data with no item at all.
            return Transactions(Ragged.of(X), np.empty(0, np.int64), self.catalog_)
        return as_transactions(X)

    def _forget_columns(self) -> None:
        """Remove what an earlier fit on a matrix noted."""
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self, name):
                delattr(self, name)

    def _aligned(self, X: BasketsOrMatrix) -> Transactions:
        """Return X in the item numbers of training."""
        check_is_fitted(self)
        data = self._transactions(X, reset=False)
        return data if data.catalog is self.catalog_ else _renumbered(data, self.catalog_)

    def transform(self, X: BasketsOrMatrix) -> sparse.csr_array | NDArray[np.uint8]:
        """The paper's features: a 0/1 column for each item of training, then for each atom."""
        data = self._aligned(X)
        rows = data.items.sorted()
        item_count = len(data.catalog)  # With any items that training did not have.
        item_columns = indicator_matrix(rows, item_count)[:, self._items_by_column()]
        held = held_atoms(rows, Finder.of(self._atom_items, item_count))
        atom_columns = indicator_matrix(held, len(self.atoms_))
        features = sparse.hstack([item_columns, atom_columns], format="csr")
        return features if self.sparse_output else features.toarray()

    def inverse_transform(
        self, X: sparse.csr_array | ArrayLike
    ) -> sparse.csr_array | NDArray[np.uint8] | list[list[Label]]:
        """The items of `transform`'s features: a 0/1 matrix, or baskets, as in training."""
        check_is_fitted(self)
        features = sparse.csr_array(X)
        item_count = len(self.catalog_)
        width = item_count + len(self.atoms_)
        if features.shape[1] != width:
            raise InputError(f"X must have the {width:,} columns that transform gives.")
        present = features[:, :item_count] != 0
        was_fitted_on_matrix = hasattr(self, "n_features_in_")
        if was_fitted_on_matrix:
            matrix = present.astype(np.uint8)
            return matrix if self.sparse_output else matrix.toarray()
        baskets = ItemLists(Ragged(present.indptr, present.indices), self.catalog_)
        return [list(basket) for basket in baskets.tolist()]

    def _items_by_column(self) -> ItemIds:
        """Return the item of each column. A frame's columns keep their order."""
        if not hasattr(self, "feature_names_in_"):
            return np.arange(len(self.catalog_), dtype=np.int32)
        _, items = Catalog.of(self.feature_names_in_.tolist())
        return items

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> Objects:
        check_is_fitted(self)
        items = self._items_by_column()
        item_names = self.catalog_.distinct_names.copy()
        column_names = input_names(self, item_names[items].tolist(), input_features)
        item_names[items] = column_names  # So that atoms are spelt in the given names too.
        atom_names = [" + ".join(names) for names in self.itemsets_.lists.spelt(item_names)]
        return objects([*item_names[items], *atom_names])

    def plot(self) -> Any:
        """An Altair chart of the atoms, each over its parts."""
        return self.itemsets_.plot()

    def encode(self, X: BasketsOrMatrix) -> Codes:
        """Each transaction as at most `sparsity` atoms, and the items that those leave."""
        return codes_table(self._aligned(X), self._atom_items, self.sparsity, self.itemsets_.origin)

    def decode(self, codes: Table) -> list[list[Label]]:
        """The baskets that `encode` was given, each with its items in order."""
        check_is_fitted(self)
        return decoded(codes, self._atom_items)


def _labels(data: Transactions, y: ArrayLike | None) -> Labels:
    """Return each transaction's class as text. Without y, the classes are the data's own."""
    if y is None and data.classes is None:
        raise InputError(
            "Learning by class requires y to be passed, but the target y is None. Give labels."
        )
    labels: Labels = column_or_1d(data.classes if y is None else y).astype(str)
    check_consistent_length(data.items.lengths, labels)
    return labels


def _renumbered(data: Transactions, known: Catalog) -> Transactions:
    """Return the data in the item numbers of a known catalog. New items come after those."""
    number_of = {text: item for item, text in enumerate(known.texts)}
    for text in data.catalog.texts:
        if text not in number_of:
            number_of[text] = len(number_of)
    numbers = np.array([number_of[text] for text in data.catalog.texts], np.int32)
    is_new = numbers >= len(known)

    if known.labels.dtype == data.catalog.labels.dtype:
        labels = np.append(known.labels, data.catalog.labels[is_new])
    else:  # One has integers and the other text, so all become text.
        labels = objects(list(number_of))
    names = None if known.names is None else np.append(known.names, data.catalog.shown[is_new])
    items = data.items.holding(numbers[data.items.flat])
    return replace(data, items=items, catalog=Catalog(labels, names))
