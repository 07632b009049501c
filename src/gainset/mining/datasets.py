"""Opens a question's data, here or on a cluster."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

from gainset.engine.rows.chance import Chance
from gainset.engine.search.constraints import Constraints
from gainset.execution.plan import Store
from gainset.execution.threads import Local, part_of
from gainset.mining.measures.attraction import Background, attraction_floor
from gainset.mining.measures.correlation import least_shares
from gainset.mining.measures.discontinued import discontinued_items
from gainset.mining.measures.fees import fees_in
from gainset.mining.measures.holdout import Later, split_off
from gainset.mining.measures.losses import total_loss
from gainset.model.amounts import MAX_TOTAL, Amounts, exact, spell
from gainset.model.arrays import Counts, ItemIds, Units
from gainset.model.catalog import Catalog, Kinds
from gainset.model.columns import Column
from gainset.model.errors import InputError
from gainset.model.extras import require
from gainset.model.figures import Figure
from gainset.model.keywords import Number
from gainset.model.messages import Option, Setting, Text
from gainset.model.progress import Budget
from gainset.model.query import Query, as_labels, is_percentage
from gainset.model.tables import Cells, Overall
from gainset.model.transactions import Origin, Totals, Transactions
from gainset.reading.kept import kinds_in
from gainset.reading.reader import Source, as_transactions
from gainset.reading.scanning import scan
from gainset.results import Itemsets

if TYPE_CHECKING:
    from distributed import Client


@dataclass(frozen=True, eq=False)
class Dataset:
    """All that a question needs of its data, wherever the rows are."""

    rows: Store
    catalog: Catalog
    totals: Totals
    origin: Origin
    data: Transactions | None  # None if only a cluster holds it.
    has_customers: bool = False
    later: Later | None = None  # What a holdout keeps back.
    # Pairs of items, a column each, that have passed the test of chance in data of which this is
    # a part. They need not pass it here again.
    known_pairs: ItemIds | None = None
    # The data before a holdout was split off. Only that has the columns which give kinds.
    as_read: Transactions | None = None
    _kinds_by_column: dict[str, Kinds] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Transactions, rows: Store | None = None) -> "Dataset":
        """Return the data set of these transactions. Its rows are here, unless they are given."""
        if rows is None:
            rows = Local(part_of(data))
        return cls(
            rows=rows,
            catalog=data.catalog,
            totals=data.totals,
            origin=data.origin,
            data=data,
            has_customers=data.customers is not None,
        )

    # Data in this process keeps the next three for later questions.

    @cached_property
    def background(self) -> Background:
        """What all the transactions say of each item, for the test of chance."""
        if self.data is None:
            return Background(self.rows, self.catalog, self.has_customers)
        return self.data.derived(_background)

    @cached_property
    def fees(self) -> ItemIds:
        """The items that are charges, such as postage."""
        if self.data is None:
            return fees_in(self.catalog)
        return self.data.derived(_fees)

    @cached_property
    def discontinued(self) -> ItemIds:
        """The items that are no longer sold."""
        if self.data is None:
            return discontinued_items(self.rows, self.background.calendar)
        return self.data.derived(_discontinued)

    @property
    def chance(self) -> Chance:
        return self.background.chance

    @property
    def item_supports(self) -> Counts:
        """How many transactions hold each item. Local data needs no tables of chance for it."""
        return self.chance.supports if self.data is None else self.data.item_supports

    def constraints(self, query: Query) -> Constraints:
        """Return the query's constraints, checked against this data."""
        constraints = Constraints.of(query, self.catalog, self.totals.transactions)
        if constraints.min_customers and not self.has_customers:
            raise InputError(
                Option("min_customers"),
                " needs customers. Name their column with ",
                Option("customer"),
                ".",
            )
        return constraints

    def kinds(self, query: Query) -> Kinds:
        """Return the kinds of which the query allows an itemset only one item each."""
        if query.across is None:
            return Kinds()
        column = str(query.across)
        if column not in self._kinds_by_column:
            data = self.data if self.as_read is None else self.as_read
            assert data is not None  # `opened` reads the data here for such a query.
            self._kinds_by_column[column] = kinds_in(data, column)
        return self._kinds_by_column[column]

    def totals_for(self, query: Query) -> Totals:
        """Return the totals that the query's shares refer to. For losses, that is all losses."""
        if not query.losses:
            return self.totals
        return replace(self.totals, positive_utility=self._all_losses)

    @cached_property
    def _all_losses(self) -> int:
        return sum(self.rows.each(total_loss, self.catalog.finest))

    def require_utilities(self) -> None:
        """Refuse data whose values are costs."""
        if self.data is not None:
            self.data.require_utilities()

    def conditions(self, query: Query) -> str:
        """Word the query's conditions, for the end of a result's title."""
        return conditions_of(query, self.catalog, self.totals_for(query))

    def amounts(self, units: Units) -> Amounts:
        return Amounts(units, self.totals.scale)

    def itemsets(
        self,
        title: str,
        cells: Mapping[Column, Cells],
        *,
        complete: bool,
        remarks: tuple[Text, ...] = (),
        overall: Overall | None = None,
        figure: Figure | None = None,
        noun: str = "itemsets",
    ) -> Itemsets:
        """Return a result that knows that it came from this data."""
        return Itemsets(
            title,
            cells,
            complete=complete,
            remarks=remarks,
            overall=Overall() if overall is None else overall,
            figure=figure,
            noun=noun,
            origin=self.origin,
            data=self.data,
        )


def _background(data: Transactions) -> Background:
    rows = Local(part_of(data))
    return Background(rows, data.catalog, has_customers=data.customers is not None)


def _fees(data: Transactions) -> ItemIds:
    return fees_in(data.catalog)


def _discontinued(data: Transactions) -> ItemIds:
    background = data.derived(_background)
    return discontinued_items(background.rows, background.calendar)


@contextmanager
def opened(
    source: "Source | Dataset",
    query: Query | None = None,
    client: "Client | None" = None,
    whole: bool = True,
) -> Iterator[Dataset]:
    """Give the data set for a query, for the length of the block. A client's workers hold it.

    Unless the `whole` is needed, Parquet may be read only where it has the query's target.
    """
    if isinstance(source, Dataset):
        yield source
    elif query is not None and query.holdout is not None:
        data = as_transactions(source)
        earlier, later = split_off(data, query.holdout)
        with opened(earlier, client=client) as dataset:
            yield replace(dataset, later=later, as_read=data)
    elif client is not None:
        if query is not None and query.across is not None:
            source = as_transactions(source)  # Workers keep no further columns.
        with _on_cluster(source, client) as dataset:
            yield dataset
    elif whole or query is None or query.needs_all_transactions:
        yield Dataset.of(as_transactions(source))
    else:
        with_target = scan(source).read_holding(as_labels(query.target))
        yield Dataset.of(with_target)


@contextmanager
def _on_cluster(source: Source, client: "Client") -> Iterator[Dataset]:
    """Give a data set whose rows are on the cluster. The workers read them, if they can."""
    require("dask")
    from gainset.execution.cluster.buckets import read_buckets
    from gainset.execution.cluster.driver import Cluster
    from gainset.execution.cluster.session import Session

    if not hasattr(client, "submit"):
        raise InputError(Option("client"), f" must be a Dask client, not {client!r}.")
    scanned = scan(source)
    with Session(client) as session:
        buckets = read_buckets(session, scanned.lines) if scanned.lines else None
        if buckets is None:
            data = scanned.read()
            sent_rows = Cluster.sent(session, part_of(data))
            yield Dataset.of(data, rows=sent_rows)
        else:
            yield Dataset(
                rows=Cluster.holding(session, buckets.futures, len(buckets.catalog)),
                catalog=buckets.catalog,
                totals=buckets.totals,
                origin=buckets.origin,
                data=None,
                has_customers=buckets.has_customers,
            )


def budget_of(query: Query, task: str = "Searching") -> Budget:
    """Return the threads and the time that the query allows. Progress is named after the task.

    The time counts from the query's first budget, which is made once its data is read.
    """
    return Budget(query.threads, query.time_limit, task, query.start)


def conditions_of(query: Query, catalog: Catalog, totals: Totals) -> str:
    """Word the query's conditions for the end of a title, as ", with jam, worth at least 20"."""
    constraints = Constraints.of(query, catalog, totals.transactions)
    phrases = constraints.phrases(catalog)
    if query.across is not None:
        phrases.append(f"each item of a different {query.across}")
    if query.min_utility is not None:
        phrases.append(_utility_phrase(query, totals))

    floors = least_shares(query)
    if floors.bond:
        phrases.append(f"with a bond of at least {float(floors.bond):g}")
    if floors.all_confidence:
        phrases.append(f"with an all-confidence of at least {float(floors.all_confidence):g}")
    if query.maximal:
        phrases.append("maximal")

    min_attraction = attraction_floor(query.min_attraction)
    if min_attraction:
        has_several_targets = len(constraints.target) > 1  # Their own pairs are not tested.
        tested = "any other item bought with them" if has_several_targets else "bought together"
        phrases.append(f"{tested} beyond chance ({min_attraction:g} times as often or more)")
    if query.broad:
        phrases.append("and not mostly by one buyer")
    return "".join(f", {phrase}" for phrase in phrases)


def _utility_phrase(query: Query, totals: Totals) -> str:
    """Word the query's minimum utility, as "worth at least 20"."""
    verb = "losing" if query.losses else "worth"
    threshold = utility_floor(query.min_utility, totals)
    if query.averaged:
        return f"{verb} at least {query.min_utility} an item"
    return f"{verb} at least {spell(threshold, totals.scale)}"


def utility_floor(value: Number | None, totals: Totals) -> int:
    """Return a minimum utility as a threshold: in whole units, and at least 1."""
    return max(math.ceil(least_units(value, totals)), 1)


def least_units(value: Number | None, totals: Totals) -> Fraction:
    """Return a minimum utility in units, exactly.

    It is given as an amount, or with "%" as a share of all positive utility. At a scale of 2, the
    amount 2.5 is 250 units; and "10%" of 4,000 units is 400.
    """
    if value is None:
        return Fraction(0)
    number_text = str(value).strip().removesuffix("%")
    number = exact(number_text, Option("min_utility"))
    if number < 0:
        raise InputError(
            Option("min_utility"),
            " cannot be below zero. For the itemsets that lose at least so much, give the amount "
            "without its minus, and add ",
            Setting(losses=True),
            ".",
        )
    if is_percentage(value):
        units = number * totals.positive_utility / 100
    else:
        units = number * 10**totals.scale
    return min(units, Fraction(MAX_TOTAL))
