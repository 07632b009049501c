"""What to suggest with a cart, each product with its reason."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeGuard

import numpy as np

from gainset.files.output import check_output
from gainset.model.arrays import Array, Labels
from gainset.model.catalog import ItemLists
from gainset.model.errors import InputError, whole_number
from gainset.model.keywords import Items, Label, PathLike
from gainset.model.messages import Message, Option, Setting
from gainset.model.progress import using_threads
from gainset.model.query import Query, as_labels
from gainset.model.transactions import Origin, Transactions
from gainset.recommending.answers import Answers, Carts, Wishes
from gainset.recommending.model import Model
from gainset.results import Result

if TYPE_CHECKING:
    from gainset.reading.reader import Source


class Recommender:
    """Suggests products for a cart, and for a customer if the data has those.

    It never suggests a fee or a discontinued product. Once fitted or loaded it does not change, so
    threads may share it.

    Parameters:
        keep_fees: Suggest postage, taxes and other charges too.
        keep_discontinued: Suggest products that are no longer sold too.
        threads: How many cores to use: all, unless given.

    Examples:
        >>> model = gainset.Recommender().fit([["tea", "mug"]] * 9 + [["jam", "bun"]] * 12)
        >>> [(row.item, row.reason) for row in model.recommend(["tea"], 2)]
        [('mug', 'with your tea'), ('bun', 'best-seller')]
    """

    def __init__(
        self,
        *,
        keep_fees: bool = False,
        keep_discontinued: bool = False,
        threads: int | None = None,
    ) -> None:
        self._query = Query.of(locals())
        self._answers: Answers | None = None

    def fit(self, data: "Source") -> Self:
        """Learn from `data`: a path, a table, baskets, or what `read` gives."""
        from gainset.recommending.fitting import fit_model

        with using_threads(self._query.threads):
            transactions = _read(data)
            model, remarks = fit_model(transactions, self._query)
        why_no_histories = Message(
            f"{transactions.source} has no customers. Name their column with ",
            Option("customer"),
            " when you read it.",
        )
        self._answers = Answers(model, transactions.origin, remarks, why_no_histories)
        return self

    def recommend(
        self,
        cart: Items = None,
        k: int = 5,
        *,
        customer: Label | None = None,
        only: Items = None,
        exclude: Items = None,
        by: str = "likelihood",
    ) -> Result:
        """The k best products for a `cart` of codes or names, and for a `customer` if given.

        `only` and `exclude` list what may and may not be suggested. `by="value"` ranks by the
        likelihood times the product's usual value. An empty or unknown cart gets best-sellers.
        """
        if hasattr(cart, "columns"):
            raise InputError("A cart is a list of products, and not a table. Give one column.")
        customers = None if customer is None else [customer]
        wishes = Wishes(k, only, exclude, by, self._query.threads)
        return self._fitted().table(Carts([as_labels(cart)], customers), wishes)

    def recommend_many(
        self,
        carts: "Source",
        k: int = 5,
        *,
        customers: Iterable[Label | None] | None = None,
        only: Items = None,
        exclude: Items = None,
        by: str = "likelihood",
    ) -> Result:
        """As `recommend`, in one table with a column `cart`.

        `carts` are lists of products, with their `customers` beside them; or anything that `read`
        takes, which may have its own.
        """
        wishes = Wishes(k, only, exclude, by, self._query.threads)
        if isinstance(carts, Iterator) or _holds_codes(carts):
            carts = list(carts)
        if isinstance(carts, list | tuple) and not _holds_paths(carts):
            products = [cart if type(cart) in (list, tuple) else as_labels(cart) for cart in carts]
            ids = np.arange(1, len(products) + 1)
            return self._fitted().table(Carts(products, _one_each(customers, ids), ids), wishes)

        from gainset.recommending.cart_files import read_carts

        with using_threads(self._query.threads):
            data = read_carts(carts, self._fitted().model)
        return self._recommend_for_read(data, customers, wishes)

    def _recommend_for_read(
        self, data: Transactions, customers: Iterable[Label | None] | None, wishes: Wishes
    ) -> Result:
        answers = self._fitted()
        notes = [Message("The carts: ", line) for line in data.origin.summary]
        if customers is None and data.customers is not None:
            if answers.model.customers is None:
                notes.append(Message("Their customers play no part: the model has no histories."))
            else:
                customers = data.buyers()
        ids = data.id_of(np.arange(len(data)))
        products = ItemLists(data.items, data.catalog).tolist()
        table = answers.table(Carts(products, _one_each(customers, ids), ids), wishes)
        return replace(table, origin=table.origin.guarding(data.origin)).with_remarks(*notes)

    def evaluate(self, data: "Source", holdout: str | int = "3m", k: int = 10) -> Result:
        """The hit rate on the last `holdout` of the data, learning from the rest.

        It stands beside that of best-sellers. This recommender is not changed.
        """
        from gainset.recommending.hit_rates import hit_rates

        with using_threads(self._query.threads):
            return hit_rates(_read(data), self._query, holdout, whole_number(k, Option("k")))

    def save(self, path: PathLike, histories: bool = False) -> None:
        """Write plain arrays, with a format version. Only `histories` adds the customers'."""
        answers = self._fitted()
        check_output(path, answers.origin.paths)
        if histories:
            answers.require_histories()
        model = answers.model if histories else answers.model.without_histories()
        model.save(path)

    @classmethod
    def load(cls, path: PathLike, *, threads: int | None = None) -> Self:
        """Open what `save` wrote. Neither this nor answering needs the data, or compiles."""
        why_no_histories = Message(
            f"{Path(path).name} was saved without customers' histories. Save it with ",
            Setting(histories=True),
            ", or leave the customer out.",
        )
        origin = Origin(paths=(Path(path).absolute(),))
        recommender = cls(threads=threads)
        recommender._answers = Answers(Model.load(path), origin, (), why_no_histories)
        return recommender

    def _fitted(self) -> Answers:
        if self._answers is None:
            raise InputError("This recommender has learnt nothing yet. Call `fit` or `load` first.")
        return self._answers


def _read(source: "Source") -> Transactions:
    """The reader is imported late, as a loaded model may never need it."""
    from gainset.reading.reader import as_transactions

    return as_transactions(source)


def _holds_paths(carts: Iterable[object]) -> bool:
    return any(issubclass(kind, os.PathLike) for kind in set(map(type, carts)))


def _holds_codes(carts: object) -> TypeGuard[Array]:
    """Say whether it is an array with a row of codes for each cart, and no matrix of 0 and 1."""
    return isinstance(carts, np.ndarray) and carts.ndim == 2 and not np.isin(carts, (0, 1)).all()


def _one_each(customers: Iterable[Label | None] | None, ids: Labels) -> list[Label | None] | None:
    if customers is None:
        return None
    customers = list(customers)
    if len(customers) != len(ids):
        raise InputError(Option("customers"), " must have a customer, or None, for each cart.")
    return customers
