"""From carts as a user gives them, by codes or names, to a model's signals."""

from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from gainset.model.arrays import Counts, Positions, distinct, starts_from
from gainset.model.keywords import Label
from gainset.model.messages import Caution, Text, some_names
from gainset.model.ragged import Ragged
from gainset.recommending.model import Model

_UNKNOWN_NAMED = 5


class Matched(NamedTuple):
    """Each thing that a word stands for is a row. A name may be that of several products."""

    words: Positions  # By row: the word's place among those given.
    numbers: Counts  # By row: a product, or a signal.
    notes: list[Text]  # On the words that stand for nothing.


def match_products(model: Model, words: Sequence[Label], where: str) -> Matched:
    row_of_word, products = model.meanings
    no_row = products.size - 1
    rows = np.fromiter(map(row_of_word.get, words, repeat(no_row)), np.int64, len(words))
    unknown = []
    for place in np.flatnonzero(rows == no_row).tolist():
        rows[place] = row_of_word.get(str(words[place]).strip(), no_row)
        if rows[place] == no_row:
            unknown.append(words[place])
    matches = products.take(rows)
    return Matched(matches.entry_rows(), matches.flat, _on_unknown(unknown, where))


def _on_unknown(words: Iterable[Label], where: str) -> list[Text]:
    names = [repr(str(word)) for word in dict.fromkeys(words)]
    if not names:
        return []
    listed = some_names(names, _UNKNOWN_NAMED)
    return [Caution(f"Passed over {where}, as the shop has no such product: {listed}.")]


def match_customers(model: Model, customers: Sequence[Label | None]) -> Matched:
    """None is a shopper who is not known. A note counts customers, and never names one."""
    known = model.signal_of_customer
    given = [place for place, customer in enumerate(customers) if customer is not None]
    signals = np.array([known.get(str(customers[place]).strip(), -1) for place in given], np.int64)
    is_known = signals >= 0
    notes: list[Text] = []
    if len(customers) == 1 and not is_known.all():
        notes.append("The customer has no orders that the model knows, so only the cart counts.")
    elif not is_known.all():
        notes.append(
            f"Carts whose customer has no orders that the model knows: {(~is_known).sum():,}."
        )
    return Matched(np.array(given, np.int64)[is_known], signals[is_known], notes)


def signals_of(
    model: Model, carts: Sequence[Sequence[Label]], customers: Sequence[Label | None] | None
) -> tuple[Ragged, list[Text]]:
    """Return each cart's ascending signals, and notes on what was not known."""
    words, signals, notes = match_products(model, list(chain.from_iterable(carts)), "in the cart")
    cart_of_word = np.repeat(np.arange(len(carts)), list(map(len, carts)))
    cart_of_signal = cart_of_word.take(words)
    if customers is not None:
        buyers = match_customers(model, customers)
        cart_of_signal = np.append(cart_of_signal, buyers.words)
        signals = np.append(signals, buyers.numbers)
        notes += buyers.notes
    signal_count = model.signals.size
    cart_of_signal, signals = np.divmod(
        distinct(cart_of_signal * signal_count + signals), signal_count
    )
    return Ragged(starts_from(np.bincount(cart_of_signal, minlength=len(carts))), signals), notes
