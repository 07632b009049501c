"""Puts a query to the engine: here, or on a cluster."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gainset.engine import scheduler
from gainset.engine.collectors import SCOUTED_FROM, Collector
from gainset.engine.tree.root import Source
from gainset.engine.tree.structures import Rules
from gainset.engine.utility.search import likely_floor, open_root
from gainset.formats.scanning import scan
from gainset.mining.lookup import rows_holding
from gainset.model.amounts import Number
from gainset.model.arrays import Array
from gainset.model.catalog import Catalog
from gainset.model.extras import require
from gainset.model.query import Options, Query, as_labels, is_share, settled
from gainset.model.transactions import Transactions


class Asked(NamedTuple):
    query: Query
    catalog: Catalog
    scale: int
    summary: tuple[str, ...]
    data: Transactions | None  # None if only a cluster holds it.
    search: Callable[[Collector], bool]
    inputs: tuple[Path, ...] = ()

    def likely_floor(self, k: int) -> int:
        if self.data is None or k >= SCOUTED_FROM:
            return 0
        return likely_floor(source_of(self.data, self.query), rules_of(self.query), k)


@contextmanager
def asking(
    source: Any, client: Any, min_utility: Number | None, closed: bool, options: Options
) -> Iterator[Asked]:
    options = settled(options)
    if client is None:
        data = read_for(source, min_utility, options)
        query = Query.on(data, min_utility, closed, **options)
        yield Asked(
            query, data.catalog, data.scale, data.summary, data, partial(search, data, query)
        )
        return
    require("dask")
    from gainset.mining.distributed.driver import ask_cluster
    from gainset.mining.distributed.session import Session

    with Session(client) as session:
        yield ask_cluster(session, scan(source), min_utility, closed, options)


def read_for(source: Any, min_utility: Number | None, options: Options) -> Transactions:
    """Only the target's transactions, if the source allows and nothing is a share of the whole."""
    relative = str(min_utility).strip().endswith("%") or is_share(options.get("min_support"))
    return scan(source).read_holding([] if relative else as_labels(options.get("target")))


def source_of(data: Transactions, query: Query) -> Source:
    rows = rows_holding(data, query.target)
    return Source(
        data.starts, data.items, data.values, len(data.catalog), rows, query.target, query.excluded
    )


def rules_of(query: Query) -> Rules:
    return Rules(query.min_length, query.max_length, query.min_support, query.closed)


def search(
    data: Transactions, query: Query, collector: Collector, values: Array | None = None
) -> bool:
    """Fill the collector, and say whether the search reached its end."""
    data.require_utilities()
    source = source_of(data, query)._replace(values=data.values if values is None else values)
    return scheduler.run(
        open_root(source, rules_of(query), collector, query.budget), collector, query.budget
    )
