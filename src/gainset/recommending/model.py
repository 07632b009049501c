"""A fitted recommender: plain arrays, and the file that holds them.

A *signal* is something known of the shopper: a product in the cart, or who the customer is. Each
has weights for a few products. A product's score is its base plus its weights from all signals.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainset.model.arrays import Counts, Labels, Mask, Objects, objects
from gainset.model.keywords import Label, PathLike
from gainset.model.messages import Question
from gainset.model.ragged import Ragged
from gainset.writing.array_file import ArrayFile

Scores = NDArray[np.float32]
_FILE = ArrayFile("recommender", version=1, made_by=Question("recommend", "Recommender.save"))


class Meanings(NamedTuple):
    """What each code and each name stands for. A name may be that of several products."""

    row_of_word: dict[Label, int]
    products: Ragged  # The last row is empty, for any other word.


@dataclass(frozen=True, eq=False)
class Model:
    """Products are numbered from the best-seller down. Customers' signals follow theirs."""

    labels: Labels
    names: Objects  # The labels as text, if the data has no names.
    bases: Scores  # A little of how well each product sells.
    usual_values: Scores  # Of a line with the product.
    is_offered: Mask
    signals: Ragged  # The products that each signal has a weight for.
    weights: Scores  # By entry of `signals`.
    customers: Labels | None  # None if the model has no histories.

    @property
    def product_count(self) -> int:
        return len(self.labels)

    @cached_property
    def has_names(self) -> bool:
        return list(self.names) != list(map(str, self.labels.tolist()))

    @cached_property
    def meanings(self) -> Meanings:
        products_by_name: dict[str, list[int]] = {}
        for product, name in enumerate(self.names):
            products_by_name.setdefault(name, []).append(product)
        row_of_word: dict[Label, int] = {
            name: self.product_count + place for place, name in enumerate(products_by_name)
        }
        for product, label in enumerate(self.labels.tolist()):  # A code goes before a name.
            row_of_word[label] = row_of_word[str(label)] = product
        each_alone = [[product] for product in range(self.product_count)]
        return Meanings(row_of_word, Ragged.of([*each_alone, *products_by_name.values(), []]))

    @cached_property
    def signal_of_customer(self) -> dict[str, int]:
        customers = [] if self.customers is None else self.customers.tolist()
        return {str(label): self.product_count + place for place, label in enumerate(customers)}

    @cached_property
    def negative_weight_counts(self) -> Counts:
        """By signal."""
        return self.signals.sums(self.weights < 0)

    def without_histories(self) -> "Model":
        signals = self.signals.head(self.product_count)
        weights = self.weights[: len(signals.flat)]
        return replace(self, signals=signals, weights=weights, customers=None)

    def save(self, path: PathLike) -> None:
        header = {
            "labels": self.labels.tolist(),
            "names": self.names.tolist(),
            "customers": None if self.customers is None else self.customers.tolist(),
        }
        arrays = {
            "bases": self.bases,
            "usual_values": self.usual_values,
            "is_offered": self.is_offered,
            "starts": self.signals.starts,
            "products": self.signals.flat,
            "weights": self.weights,
        }
        _FILE.save(path, header, arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Model":
        header, arrays = _FILE.load(path)
        try:
            customers = header["customers"]
            model = cls(
                labels=_as_labels(header["labels"]),
                names=objects(list(map(str, header["names"]))),
                bases=arrays["bases"].astype(np.float32),
                usual_values=arrays["usual_values"].astype(np.float32),
                is_offered=arrays["is_offered"].astype(bool),
                signals=Ragged(arrays["starts"].astype(int), arrays["products"].astype(np.int32)),
                weights=arrays["weights"].astype(np.float32),
                customers=None if customers is None else _as_labels(customers),
            )
            is_sound = model._is_sound()
        except (KeyError, TypeError, ValueError, IndexError):
            is_sound = False
        if not is_sound:
            raise _FILE.damaged(path)
        return model

    def _is_sound(self) -> bool:
        by_product = (self.names, self.bases, self.usual_values, self.is_offered)
        starts, products = self.signals
        return bool(
            all(array.shape == (self.product_count,) for array in by_product)
            and starts.shape == (self.product_count + len(self.signal_of_customer) + 1,)
            and products.shape == self.weights.shape == (starts[-1],)
            and starts[0] == 0
            and (self.signals.lengths >= 0).all()
            and ((products >= 0) & (products < self.product_count)).all()
        )


def _as_labels(labels: list[Label]) -> Labels:
    if all(isinstance(label, int) for label in labels):
        return np.array(labels, np.int64)
    return objects(list(map(str, labels)))
