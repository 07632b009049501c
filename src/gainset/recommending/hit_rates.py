"""How often suggestions are right, on orders that came after all that the model learnt from."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gainset.mining.measures.holdout import split_off
from gainset.model.arrays import Labels, objects
from gainset.model.catalog import ItemLists
from gainset.model.columns import Column, Format
from gainset.model.errors import InputError
from gainset.model.figures import Bars
from gainset.model.keywords import Label
from gainset.model.messages import Setting, counted
from gainset.model.query import Query
from gainset.model.ragged import Ragged
from gainset.model.tables import Cells
from gainset.model.transactions import Transactions
from gainset.recommending.carts import signals_of
from gainset.recommending.fitting import fit_model, sales_of
from gainset.recommending.model import Model
from gainset.recommending.ranking import Shelf, suggest_in_runs
from gainset.results import Result

_LARGEST_ORDER = 50
_MOST_ORDERS = 20_000
_METHOD = Column("method", Format.TEXT, "What the suggestions went by.", plainly="Going by")
_HIT_RATE = Column("hit_rate", Format.SHARE, "How often the hidden product was suggested.")
_ORDERS = Column("orders", Format.COUNT, "How many later orders were tried.")


class Trials(NamedTuple):
    """Orders of which one product each is hidden."""

    carts: list[tuple[Label, ...]]
    hidden: Labels
    customers: list[Label | None]


def trials_of(sales: Transactions) -> Trials:
    random = np.random.default_rng(0)
    sizes = sales.items.lengths
    fitting = np.flatnonzero((sizes >= 2) & (sizes <= _LARGEST_ORDER))
    orders = sales.take(np.sort(random.permutation(fitting)[:_MOST_ORDERS]))
    items = orders.items.sorted()
    hidden_entries = items.starts[:-1] + random.integers(items.lengths)
    is_shown = np.ones(len(items.flat), bool)
    is_shown[hidden_entries] = False
    return Trials(
        carts=ItemLists(items.keep(is_shown), sales.catalog).tolist(),
        hidden=sales.catalog.labels[items.flat[hidden_entries]],
        customers=orders.buyers().tolist(),
    )


def hit_rates(data: Transactions, query: Query, holdout: str | int, k: int) -> Result:
    earlier, later = split_off(data, holdout)
    trials = trials_of(sales_of(later.data, query))
    if not trials.carts:
        raise InputError(
            Setting(holdout=holdout), f" keeps back no order of 2 to {_LARGEST_ORDER} products."
        )
    model, remarks = fit_model(earlier, query)

    def hit_rate(model: Model, customers: list[Label | None] | None = None) -> float:
        signals, _ = signals_of(model, trials.carts, customers)
        shelf = Shelf.of(model, model.is_offered, by_value=False)
        found = suggest_in_runs(model, shelf, signals, k, query.threads)
        hits = model.labels[found.products] == trials.hidden[found.carts]
        return int(hits.sum()) / len(trials.carts)

    no_signals = Ragged(np.zeros_like(model.signals.starts), model.signals.flat[:0])
    rates = {
        "best-sellers": hit_rate(replace(model, signals=no_signals, weights=model.weights[:0])),
        "the cart": hit_rate(model),
    }
    if model.customers is not None:
        rates["the cart and the customer"] = hit_rate(model, trials.customers)
    cells: dict[Column, Cells] = {
        _METHOD: objects(list(rates)),
        _HIT_RATE: np.array(list(rates.values())),
        _ORDERS: np.full(len(rates), len(trials.carts)),
    }
    how = (
        f"Kept back: {later.period}. From each of those orders with 2 to "
        f"{_LARGEST_ORDER} products, one was hidden, and the rest were the cart."
    )
    return Result(
        f"How often a product that was bought is among {counted(k, 'suggestion')}",
        cells,
        remarks=(how, *remarks),
        origin=earlier.origin,
        figure=Bars((_METHOD,), (_HIT_RATE,), headline=""),
    )
