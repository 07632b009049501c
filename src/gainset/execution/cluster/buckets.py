"""Reads Parquet on the workers, and brings the lines of each transaction together in one bucket."""

import operator
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from gainset.execution.cluster.session import Future, Session
from gainset.execution.threads import part_of
from gainset.model.amounts import FLOAT_DIGITS_END, MAX_TOTAL, Amounts, refuse_total
from gainset.model.arrays import Times, stable_order, starts_from
from gainset.model.catalog import Catalog
from gainset.model.ragged import Rows
from gainset.model.transactions import Origin, Totals, Transactions, origin_of
from gainset.reading.finishing.grouping import Entries, Grouped, group
from gainset.reading.finishing.lookups import note_on_profits, with_profits
from gainset.reading.finishing.summary import remarks_on
from gainset.reading.order_lines import OrderLines
from gainset.reading.parquet_lines import ParquetLines, Run, Survey, combined, survey

BUCKET_LINES = 1_500_000
DRIVER_LINES = 5_000_000  # About 1 GB to read.


@dataclass(frozen=True, eq=False)
class Buckets:
    futures: list[Future]  # Of `Rows`.
    catalog: Catalog
    totals: Totals
    origin: Origin
    has_customers: bool


class _ReadRun(NamedTuple):
    lines: OrderLines
    survey: Survey
    customers: pl.Series | None  # Their labels.


class _Shared(NamedTuple):
    """What every worker must know of all the lines."""

    catalog: Catalog
    customers: pl.Series | None
    profits: Amounts | None
    source: str


class _About(NamedTuple):
    """What the driver must know of a bucket."""

    grouped: Grouped
    first_and_last: Times | None
    scale: int
    rounded: bool
    largest: float  # Signs ignored, here and in the total.
    total: float


class _Bucket(NamedTuple):
    rows: Rows
    about: _About


def read_buckets(session: Session, lines: ParquetLines) -> Buckets | None:
    """None where the driver had better read: a run rounds by its own values, and not by all."""
    runs = list(lines.runs())
    line_count = sum(run.length for run in runs)
    read_runs = [session.submit(_read, run) for run in runs]
    tally, assortment = combined(_gather(session, read_runs, "survey", "Reading"))
    tally.check(lines.spec, lines.source)
    catalog, notes_on_names = lines.named(assortment.catalog())
    customers = None
    if lines.spec.customer:
        customers = pl.concat(_gather(session, read_runs, "customers", "Reading")).unique().sort()
    shared = _Shared(catalog, customers, lines.profits(catalog), lines.source)

    bucket_count = max(round(line_count / BUCKET_LINES), 1)
    buckets = _shuffle(session, read_runs, session.send(shared), bucket_count)
    del read_runs
    abouts: list[_About] = _gather(session, buckets, "about", "Grouping lines")
    scale = _common_scale(abouts)
    is_rounded = any(about.rounded or about.scale > scale for about in abouts)
    if is_rounded and len(runs) > 1 and line_count <= DRIVER_LINES:
        return None
    rows = [session.submit(_rows_at_scale, bucket, scale) for bucket in buckets]
    gains = session.results([session.submit(_gain, part) for part in rows], "Grouping lines")

    grouped = reduce(operator.add, (about.grouped for about in abouts))
    remarks = remarks_on(lines.spec, tally, assortment, grouped, scale if is_rounded else None)
    if shared.profits is not None:
        remarks += (note_on_profits(is_rounded),)
    ends = [about.first_and_last for about in abouts if about.first_and_last is not None]
    origin = origin_of(
        transactions=grouped.transactions,
        items=len(catalog),
        source=lines.source,
        remarks=remarks + notes_on_names,
        times=np.concatenate(ends) if ends else None,
        paths=lines.request.paths,
        filters=lines.spec.where,
    )
    totals = Totals(grouped.transactions, sum(gains), scale)
    return Buckets(rows, catalog, totals, origin, has_customers=customers is not None)


def _gather(session: Session, records: Sequence[Future], field: str, task: str) -> list:  # type: ignore[type-arg]
    """One field of each record. The records themselves stay on the workers."""
    fields = [session.submit(getattr, record, field) for record in records]
    return list(session.results(fields, task))


def _shuffle(
    session: Session, read_runs: Sequence[Future], shared: Future, bucket_count: int
) -> list[Future]:
    """Each run is cut into a piece for each bucket, and each bucket groups its pieces."""
    # Dask works in this order. A run is taken apart at once, before it can spill to disk.
    pieces_by_run = []
    for run in read_runs:
        cut_run = session.submit(_cut, run, shared, bucket_count)
        pieces_by_run.append(
            [session.submit(operator.getitem, cut_run, bucket) for bucket in range(bucket_count)]
        )
    return [session.submit(_group, shared, *pieces) for pieces in zip(*pieces_by_run, strict=True)]


def _read(run: Run) -> _ReadRun:
    lines = run.lines()
    customers = None if lines.customers is None else lines.customers.texts
    return _ReadRun(lines.without_table(), survey(lines), customers)


def _cut(run: _ReadRun, shared: _Shared, bucket_count: int) -> list[Entries]:
    """An order's bucket follows from its id, so that all of its lines meet there."""
    entries = Entries.of(run.lines, shared.catalog)
    if run.lines.customers is not None and shared.customers is not None:
        places = shared.customers.search_sorted(run.lines.customers.texts).to_numpy()
        customers = run.lines.customers.spread(places.astype(np.int32), -1)
        entries = entries._replace(customers=customers[run.lines.sound])
    hashes = [zlib.crc32(order.encode()) for order in entries.orders.texts.to_list()]
    buckets = entries.orders.spread(np.array(hashes, np.int64) % bucket_count, 0)
    by_bucket = stable_order(buckets)
    starts = starts_from(np.bincount(buckets, minlength=bucket_count))
    pieces = [entries.take(by_bucket[start:stop]) for start, stop in pairwise(starts)]
    return [piece._replace(orders=piece.orders.compacted()) for piece in pieces]


def _group(shared: _Shared, *pieces: Entries) -> _Bucket:
    customers = np.empty(0) if shared.customers is not None else None  # Rows need no labels.
    data, grouped = group(Entries.joined(pieces), shared.catalog, customers, shared.source)
    if shared.profits is not None:
        data = with_profits(data, shared.profits)
    sizes = np.abs(data.values) / 10**data.scale
    about = _About(
        grouped=grouped,
        first_and_last=_first_and_last(data),
        scale=data.scale,
        rounded=data.rounded,
        largest=float(sizes.max(initial=0)),
        total=float(sizes.sum()),
    )
    return _Bucket(part_of(data).rows, about)


def _first_and_last(data: Transactions) -> Times | None:
    if data.times is None or not data.timed.any():
        return None
    times = data.times[data.timed]
    return np.array([times.min(), times.max()])


def _common_scale(abouts: Sequence[_About]) -> int:
    """The finest of any bucket, within the limits that reading all lines at once would meet."""
    total = sum(about.total for about in abouts)
    largest = max(about.largest for about in abouts)
    is_rounded = any(about.rounded for about in abouts)
    refuse_total(total)

    def fits(scale: int) -> bool:
        has_only_noise = is_rounded and largest * 10**scale > FLOAT_DIGITS_END
        return total * 10**scale < MAX_TOTAL / 2 and not has_only_noise

    scale = max(about.scale for about in abouts)
    while scale and not fits(scale):
        scale -= 1
    return scale


def _rows_at_scale(bucket: _Bucket, scale: int) -> Rows:
    values, more_digits = bucket.rows.values, scale - bucket.about.scale
    if more_digits >= 0:
        return bucket.rows._replace(values=values * 10**more_digits)
    return bucket.rows._replace(values=np.rint(values / 10**-more_digits).astype(np.int64))


def _gain(rows: Rows) -> int:
    return int(np.maximum(rows.values, 0).sum())
