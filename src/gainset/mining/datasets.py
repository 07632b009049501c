"""Opens a question's data, here or on a cluster, and turns the question's options into a plan."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from gainset.engine.objectives.utility import Utility
from gainset.engine.runtime.scheduler import Collector
from gainset.engine.search.constraints import Constraints
from gainset.engine.search.objective import Objective
from gainset.execution.plan import Plan, Store
from gainset.execution.threads import Local, part_of
from gainset.model.amounts import MAX_TOTAL, Amounts, exact, spell
from gainset.model.arrays import Array
from gainset.model.catalog import Catalog
from gainset.model.columns import Column
from gainset.model.errors import InputError
from gainset.model.extras import require
from gainset.model.keywords import Number
from gainset.model.messages import Option
from gainset.model.progress import Budget
from gainset.model.query import Query, as_labels, is_percentage
from gainset.model.tables import Cells
from gainset.model.transactions import Origin, Totals, Transactions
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

    @classmethod
    def of(cls, data: Transactions, rows: Store | None = None) -> "Dataset":
        return cls(rows or Local(part_of(data)), data.catalog, data.totals, data.origin, data)

    def constraints(self, query: Query) -> Constraints:
        return Constraints.of(query, self.catalog, self.totals.transactions)

    def plan(self, query: Query, collector: Callable[[Objective], Collector]) -> Plan:
        """To rank by utility."""
        self.require_utilities()
        objective = Utility(utility_floor(query.min_utility, self.totals))
        return Plan(self.rows, self.constraints(query), objective, collector)

    def require_utilities(self) -> None:
        if self.data is not None:
            self.data.require_utilities()

    def conditions(self, query: Query) -> str:
        return conditions_of(query, self.catalog, self.totals)

    def amounts(self, units: Array) -> Amounts:
        return Amounts(units, self.totals.scale)

    def itemsets(self, title: str, cells: Mapping[Column, Cells], **fields: Any) -> Itemsets:
        return Itemsets(title, cells, origin=self.origin, data=self.data, **fields)


@contextmanager
def opened(
    source: "Source | Dataset", query: Query | None = None, client: "Client | None" = None
) -> Iterator[Dataset]:
    """Given the query, Parquet may be read only where it has the target."""
    if isinstance(source, Dataset):
        yield source
    elif client is not None:
        with _on_cluster(source, client) as dataset:
            yield dataset
    elif query is None or query.needs_all_transactions:
        yield Dataset.of(as_transactions(source))
    else:
        yield Dataset.of(scan(source).read_holding(as_labels(query.target)))


@contextmanager
def _on_cluster(source: Source, client: "Client") -> Iterator[Dataset]:
    require("dask")
    from gainset.execution.cluster.buckets import read_buckets
    from gainset.execution.cluster.driver import Cluster
    from gainset.execution.cluster.session import Session

    if not hasattr(client, "submit"):
        raise InputError(Option("client"), f" must be a Dask client, not {client!r}.")
    scanned = scan(source)
    with Session(client) as session:
        if scanned.lines is None:
            data = scanned.read()
            yield Dataset.of(data, Cluster.sent(session, part_of(data)))
        else:
            buckets = read_buckets(session, scanned.lines)
            rows = Cluster.holding(session, buckets.futures, len(buckets.catalog))
            yield Dataset(rows, buckets.catalog, buckets.totals, buckets.origin, None)


def budget_of(query: Query, task: str = "Searching") -> Budget:
    return Budget(query.threads, query.time_limit, task)


def conditions_of(query: Query, catalog: Catalog, totals: Totals) -> str:
    """The end of a result's title."""
    phrases = Constraints.of(query, catalog, totals.transactions).phrases(catalog)
    if query.min_utility is not None:
        floor = utility_floor(query.min_utility, totals)
        phrases.append(f"worth at least {spell(floor, totals.scale)}")
    return "".join(f", {phrase}" for phrase in phrases)


def utility_floor(value: Number | None, totals: Totals) -> int:
    """An amount, or with "%" a share of all positive utility; in units, and above zero."""
    if value is None:
        return 1
    number = exact(str(value).strip().removesuffix("%"), Option("min_utility"))
    unit = Fraction(totals.positive_utility, 100) if is_percentage(value) else 10**totals.scale
    return min(max(math.ceil(number * unit), 1), MAX_TOTAL)
