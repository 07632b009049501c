"""Reads Parquet on the workers, and brings the lines of each transaction together in one bucket."""

import zlib
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple, cast

import numpy as np
import polars as pl

from gainset.engine.rows.numbering import merge_repeats
from gainset.execution.cluster.session import Future, Session
from gainset.execution.threads import part_of
from gainset.model.amounts import FLOAT_DIGITS_END, MAX_TOTAL, money, refuse_total
from gainset.model.arrays import Array, starts_from
from gainset.model.catalog import Catalog
from gainset.model.messages import Text, counted
from gainset.model.ragged import Ragged, Rows
from gainset.model.transactions import (
    Origin,
    Totals,
    Transactions,
    period_remarks,
    refuse_long_transactions,
    size_remark,
)
from gainset.reading.layouts.lines import left_out_notes
from gainset.reading.parquet_lines import ParquetLines, Survey

BUCKET_LINES = 1_500_000
DRIVER_LINES = 5_000_000  # About 1 GB to read.


@dataclass(frozen=True, eq=False)
class Buckets:
    futures: list[Future]  # Of `Rows`.
    catalog: Catalog
    totals: Totals
    origin: Origin
    has_customers: bool


class _Run(NamedTuple):
    """Transactions in the order of their buckets, in the run's own item numbers and scale."""

    rows: Rows
    ids: Array
    bucket_starts: Array
    labels: pl.Series
    scale: int
    customers: Array | None  # The labels of the rows' buyers.


class _About(NamedTuple):
    survey: Survey
    times: Array | None  # The first and the last.
    scale: int
    rounded: bool
    largest: float
    total: float  # Signs ignored.
    customers: Array | None


def read_buckets(session: Session, lines: ParquetLines) -> Buckets | None:
    """None where the driver had better read: a run rounds by its own values, and not by all."""
    runs = list(lines.runs())
    size = sum(rows for _, _, rows in runs)
    count = max(round(size / BUCKET_LINES), 1)
    read = [session.submit(_read_run, *run, count) for run in runs]
    about = None
    for told in session.results([session.submit(itemgetter(1), run) for run in read], "Reading"):
        about = told if about is None else _combined(about, told)
    catalog, notes = lines.catalog(about and about.survey)
    about = cast(_About, about)
    scale = _common_scale(about)
    is_rounded = scale < about.scale or about.rounded
    if is_rounded and len(runs) > 1 and size <= DRIVER_LINES:
        return None
    labels = session.send(pl.Series(catalog.texts.tolist(), dtype=pl.String))
    customers = session.send(about.customers)
    renumbered = [session.submit(_renumber, run, labels, customers, scale) for run in read]
    pieces = [
        [session.submit(_piece, run, bucket) for bucket in range(count)] for run in renumbered
    ]
    buckets = [
        session.submit(_bucket, lines.parquet.name, len(catalog), *column)
        for column in zip(*pieces, strict=True)
    ]
    del read, renumbered, pieces
    sizes = session.results(
        [session.submit(_sizes, bucket) for bucket in buckets], "Grouping lines"
    )
    transactions, gains, losses = np.sum(list(sizes), axis=0).tolist()

    summary: list[Text] = [
        size_remark(transactions, len(catalog), lines.parquet.name),
        lines.roles.note(lines.options),
        *lines.parquet.notes,
        *lines.roles.notes,
        *left_out_notes(about.survey.left_out),
    ]
    if losses:
        summary.append(f"Kept as losses: {money(losses, scale)}.")
    if is_rounded:
        summary.append(f"Values were rounded to {counted(scale, 'decimal place')}.")
    origin = Origin((*summary, *notes, *period_remarks(about.times)), lines.paths)
    return Buckets(
        buckets, catalog, Totals(transactions, gains, scale), origin, about.customers is not None
    )


def _combined(one: _About, other: _About) -> _About:
    return _About(
        one.survey.combined(other.survey),
        None if one.times is None or other.times is None else np.append(one.times, other.times),
        max(one.scale, other.scale),
        one.rounded or other.rounded,
        max(one.largest, other.largest),
        one.total + other.total,
        None if one.customers is None else np.union1d(one.customers, cast(Array, other.customers)),
    )


def _common_scale(about: _About) -> int:
    """The finest of any run, within the limits that reading all lines at once would meet."""
    refuse_total(about.total)
    scale = about.scale
    while scale and (
        about.total * 10**scale >= MAX_TOTAL / 2
        or (about.rounded and about.largest * 10**scale > FLOAT_DIGITS_END)
    ):
        scale -= 1
    return scale


def _read_run(lines: ParquetLines, first: int, count: int, buckets: int) -> tuple[_Run, _About]:
    data, survey = lines.read_run(first, count)
    ids = np.array([str(id).encode() for id in data.id_of(np.arange(len(data))).tolist()], "S")
    bucket = np.array(list(map(zlib.crc32, ids.tolist())), np.int64) % buckets
    order, sizes = np.argsort(bucket, kind="stable"), np.abs(data.values) / 10**data.scale
    rows = part_of(data).rows.take(order)
    customers = np.char.encode(data.customers.labels.astype(str)) if data.customers else None
    labels = pl.Series(data.catalog.texts.tolist(), dtype=pl.String)
    return (
        _Run(
            rows,
            ids[order],
            starts_from(np.bincount(bucket, minlength=buckets)),
            labels,
            data.scale,
            customers,
        ),
        _About(
            survey,
            _ends(data),
            data.scale,
            data.rounded,
            sizes.max(initial=0),
            sizes.sum(),
            None if customers is None else np.unique(customers),
        ),
    )


def _ends(data: Transactions) -> Array | None:
    return (
        None
        if data.times is None
        else np.sort(data.times[data.timed])[:: max(data.timed.sum() - 1, 1)]
    )


def _renumber(read: tuple[_Run, _About], labels: pl.Series, customers: Array, scale: int) -> _Run:
    run = read[0]
    items, values = run.rows.items, run.rows.values
    numbers = run.labels.replace_strict(labels, np.arange(len(labels)), return_dtype=pl.Int32)
    values = (
        values * 10 ** (scale - run.scale)
        if scale >= run.scale
        else np.rint(values / 10 ** (run.scale - scale)).astype(np.int64)
    )
    items, buyers = items.holding(numbers.cast(pl.Int32).to_numpy()[items.flat]), None
    if run.customers is not None:
        buyers = np.append(np.searchsorted(customers, run.customers), -1).astype(np.int32)[
            run.rows.buyers
        ]
    return run._replace(rows=Rows(items, values, buyers=buyers), scale=scale, customers=None)


def _piece(run: _Run, bucket: int) -> tuple[Rows, Array]:
    rows = np.arange(*run.bucket_starts[bucket : bucket + 2])
    return run.rows.take(rows), run.ids[rows]


def _bucket(source: str, item_count: int, *pieces: tuple[Rows, Array]) -> Rows:
    ids = np.concatenate([ids for _, ids in pieces])
    order = np.argsort(ids, kind="stable")
    (starts, items), values, *_, buyers = Rows.joined([rows for rows, _ in pieces]).take(order)
    distinct, firsts = np.unique(ids[order], return_index=True)
    starts = np.append(starts[firsts], starts[-1])
    kept = merge_repeats(starts, items, values, item_count)
    refuse_long_transactions(starts, source, lambda row: distinct[row].decode())
    if buyers is not None and len(buyers):
        buyers = np.maximum.reduceat(buyers, firsts)
    return Rows(Ragged(starts, items[:kept]), values[:kept], buyers=buyers)


def _sizes(rows: Rows) -> Array:
    return np.array([rows.size, np.maximum(rows.values, 0).sum(), np.minimum(rows.values, 0).sum()])
