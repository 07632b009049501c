"""What an offer must achieve: "with these items, take so much off this add-on".

With a discount d and a margin m, the S orders that have the add-on anyway each cost d. Each of the
N orders without it that takes it up earns m - d. So the share S·d / ((m - d)·N) of them must.
At 10% off and a margin of 40%, 300 orders with it and 900 without need 100, or 11.1%.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gainset.engine.rows.scoring import score_itemsets
from gainset.execution.threads import part_of
from gainset.mining.audience import audience_of
from gainset.mining.datasets import Dataset, budget_of
from gainset.mining.defaults import beyond_chance
from gainset.mining.variety import varied_itemsets
from gainset.model.amounts import exact
from gainset.model.arrays import Counts, Floats, ItemIds, Units, ratio
from gainset.model.catalog import ItemLists
from gainset.model.columns import ADD_ON, ADD_ON_NAME, ITEMS, SUPPORT, Column, Format
from gainset.model.errors import InputError, whole_number
from gainset.model.figures import Bars
from gainset.model.keywords import Items, Number, documented
from gainset.model.messages import Caution, Message, Option, Text, counted
from gainset.model.progress import within_threads
from gainset.model.query import Query
from gainset.model.ragged import Ragged
from gainset.model.tables import Cells, Overall
from gainset.model.transactions import Transactions
from gainset.reading.kept import Reading, holds_profits
from gainset.reading.reader import Source, as_transactions
from gainset.results import Itemsets, Result

_ITEMS = replace(ITEMS, meaning="What an order must hold to get the offer.", plainly="With")
_SUPPORT = replace(
    SUPPORT, meaning="How many orders had the items and the add-on.", plainly="Orders with it"
)
_WITHOUT = Column(
    "without", Format.COUNT, "How many had the items and no add-on.", plainly="Orders without it"
)
_ATTACH_RATE = Column("attach_rate", Format.SHARE, "The share of those orders that had the add-on.")
_GIVEN_AWAY = Column(
    "given_away", Format.NUMBER, "The discount on the add-ons that were bought anyway."
)
_BREAK_EVEN = Column(
    "break_even",
    Format.SHARE,
    "The share of the orders without it that must take it up, to earn that back.",
    plainly="Must take it up",
)


@dataclass(frozen=True, eq=False, repr=False)
class Offers(Itemsets):
    seed: int = 0

    @cached_property
    def audience(self) -> Result:
        """For each offer, the customers who bought its items together and never its add-on."""
        assert self.data is not None
        add_ons = [self.catalog.number_of(label) for label in self[ADD_ON].tolist()]
        return audience_of(self.data, self.lists.numbers, add_ons, self.seed)


NEED_REVENUE = Message(
    "A discount comes off the price, and these values are profits. Name the column of revenue "
    "with ",
    Option("utility"),
    ".",
)


class _Splits(NamedTuple):
    """Bundles, each split into an add-on and the rest."""

    rests: Ragged
    add_ons: ItemIds
    supports: Counts
    withouts: Counts
    add_on_values: Floats  # In the orders with the whole bundle.


@documented(Query)
@within_threads
def offers(
    data: Source,
    k: int = 20,
    *,
    off: Number,
    margin: Number,
    seed: int = 0,
    target: Items = None,
    exclude: Items = None,
    across: str | None = None,
    min_length: int | None = None,
    max_length: int | None = None,
    min_support: Number | None = None,
    min_utility: Number | None = None,
    min_attraction: Number | None = None,
    min_customers: int | None = None,
    keep_fees: bool = False,
    keep_discontinued: bool = False,
    threads: int | None = None,
    time_limit: float | None = None,
) -> Offers:
    """Each of the k `bundles` as an offer: its add-on, its cost, and what it takes to break even.

    The values must be revenue. The add-on is the item with most to gain, were every order that
    had the rest without it to take the offer up. The result's `audience` lists the customers to
    approach.

    Parameters:
        data: A path, a table, baskets, or what `read` or `scan` gives.
        k: How many offers.
        off: The discount on the add-on, as a share of its price: 0.1 or "10%".
        margin: Your margin on it, as a share of its price.
        seed: Chooses the audience's control group.

    Examples:
        >>> baskets = [{"pot": 30, "tea": 5}] * 3 + [{"pot": 30}] * 9
        >>> row = gainset.offers(baskets, off="10%", margin="40%")[0]
        >>> row.items, row.add_on, row.without, row.given_away, round(row.break_even, 3)
        (('pot',), 'tea', 9, 1.5, 0.111)
    """
    query = Query.of(locals())
    k = whole_number(k, Option("k"))
    seed = whole_number(seed, Option("seed"), least=0)
    discount = _share_of_price(off, Option("off"))
    margin_share = _share_of_price(margin, Option("margin"))
    _refuse_single_items(query)
    data = as_transactions(data)
    if holds_profits(data):
        raise InputError(NEED_REVENUE)
    dataset = Dataset.of(data)
    budget = budget_of(query)
    bundles = beyond_chance(
        dataset, query, lambda asked: varied_itemsets(dataset, asked, k, budget)
    )

    # A credit note could not have taken an offer up.
    credit_notes = data.take(np.flatnonzero(data.positive_row_totals() == 0))
    splits = _best_splits(data, credit_notes, bundles.lists.numbers, discount, margin_share)
    break_even = ratio(
        splits.supports * discount, max(margin_share - discount, 0) * splits.withouts
    )
    catalog = data.catalog
    cells: dict[Column, Cells] = {
        _ITEMS: ItemLists(splits.rests, catalog),
        replace(ADD_ON, shown=False): catalog.labels[splits.add_ons],
        _SUPPORT: splits.supports,
        _WITHOUT: splits.withouts,
        _ATTACH_RATE: splits.supports / (splits.supports + splits.withouts),
        _GIVEN_AWAY: discount * splits.add_on_values,
        _BREAK_EVEN: break_even,
        ADD_ON_NAME: catalog.distinct_names[splits.add_ons],
    }
    overall = (
        Overall(_notes(break_even, discount, margin_share)) if len(bundles) else bundles.overall
    )
    return Offers(
        f"{counted(len(bundles), 'offer')} of {discount * 100:g}% off an add-on, at a margin of "
        f"{margin_share * 100:g}%",
        cells,
        complete=bundles.complete,
        remarks=(*_on_values(data, credit_notes), *bundles.remarks, *dataset.kinds(query).remarks),
        facts={**bundles.facts, "off": discount, "margin": margin_share},
        overall=overall,
        origin=data.origin,
        figure=_figure(break_even),
        noun="offers",
        data=data,
        seed=seed,
    )


def _on_values(data: Transactions, credit_notes: Transactions) -> list[Text]:
    remarks: list[Text] = []
    spec = Reading.of(data).spec
    are_counted = spec.layout == "lines" and not (spec.value.money or spec.profits)
    if are_counted or (data.values == 10**data.scale).all():
        remarks.append(Caution("The lines have no prices, so what is given away is no money."))
    if returns := len(credit_notes):
        remarks.append(f"Not counted as orders: {counted(returns, 'transaction')} with no sale.")
    return remarks


def _figure(break_even: Floats) -> Bars:
    headline = "To pay, {add_on_name} must be taken up in {break_even} of the orders that lack it."
    return Bars(
        (_ITEMS, ADD_ON_NAME),
        (_GIVEN_AWAY,),
        beside=(_WITHOUT, _ATTACH_RATE, _BREAK_EVEN),
        headline=headline if len(break_even) and break_even[0] <= 1 else "",
        is_ranking=False,
    )


def _share_of_price(value: Number, option: Option) -> float:
    text = str(value).strip()
    malformed = InputError(option, f" must be a share of the price, as 0.1 or 10%, not {text}.")
    try:
        share = exact(text.removesuffix("%"), option) / (100 if text.endswith("%") else 1)
    except InputError:
        raise malformed from None
    is_unclear = share == 1 and not text.endswith("%")  # It may mean 1%.
    if is_unclear or not 0 <= share <= 1:
        raise malformed
    return float(share)


def _refuse_single_items(query: Query) -> None:
    for name, length in (("min_length", query.min_length), ("max_length", query.max_length)):
        if length is not None:
            whole_number(length, Option(name), least=2)


def _best_splits(
    data: Transactions, credit_notes: Transactions, bundles: Ragged, discount: float, margin: float
) -> _Splits:
    """Take each item of each bundle as its add-on, and keep the one with most to gain."""

    def in_orders(itemsets: Ragged) -> tuple[Counts, Units]:
        """Return the supports, and the value of each entry."""
        in_all = score_itemsets(part_of(data), itemsets)
        in_credit_notes = score_itemsets(part_of(credit_notes), itemsets)
        return in_all.support - in_credit_notes.support, in_all.by_entry - in_credit_notes.by_entry

    bundle_of_entry = bundles.entry_rows()
    entries_of_bundle = bundles.entries_of(bundle_of_entry)
    is_rest = entries_of_bundle.flat != entries_of_bundle.entry_rows()
    rests = bundles.take(bundle_of_entry).keep(is_rest)

    supports, units = in_orders(bundles)
    supports_of_rests, _ = in_orders(rests)
    support_by_entry = bundles.spread(supports)
    withouts = supports_of_rests - support_by_entry
    values = data.amounts(units).numbers()
    to_gain = (margin - discount) * withouts * values / support_by_entry - discount * values
    best = np.lexsort((-to_gain, bundle_of_entry))[bundles.starts[:-1]]
    return _Splits(rests.take(best), bundles.flat[best], supports, withouts[best], values[best])


def _notes(break_even: Floats, discount: float, margin: float) -> tuple[Text, ...]:
    notes: list[Text] = [
        "The add-on is the item with most to gain, were every order without it to take the offer "
        "up. Past sales cannot show how many will take an offer up, so try it with a "
        "control group."
    ]
    if discount >= margin:
        notes.insert(0, Caution("No offer can break even, as the discount takes all the margin."))
    elif hopeless := int(np.count_nonzero(~(break_even <= 1))):
        losing = counted(hopeless, "offer")
        notes.insert(0, Caution(f"Even if every order took it up, {losing} would lose."))
    return tuple(notes)
