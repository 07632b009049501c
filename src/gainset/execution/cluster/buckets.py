"""Reads Parquet on the workers, and brings the lines of each transaction together in one bucket."""

import zlib
from collections import Counter
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import polars as pl

from gainset.engine.rows.numbering import merge_repeats
from gainset.execution.cluster.session import Future, Session
from gainset.model.amounts import FLOAT_DIGITS_END, MAX_TOTAL, money, refuse_total
from gainset.model.arrays import Array, starts_from
from gainset.model.catalog import Catalog
from gainset.model.errors import InputError
from gainset.model.messages import Text, counted
from gainset.model.ragged import Ragged, Rows
from gainset.model.transactions import Origin, Totals, refuse_long_transactions, size_remark
from gainset.reading.parquet_lines import ParquetLines, added_counts

BUCKET_LINES = 1_500_000


@dataclass(frozen=True, eq=False)
class Buckets:
    futures: list[Future]  # Of `Rows`.
    catalog: Catalog
    totals: Totals
    origin: Origin


class _Run(NamedTuple):
    """Transactions in the order of their buckets, in the run's own item numbers and scale."""

    rows: Rows
    ids: Array
    bucket_starts: Array
    labels: pl.Series
    scale: int


class _About(NamedTuple):
    items: pl.DataFrame
    left_out: Counter[str]
    unmatched: set[tuple[str, str]]
    columns_note: Text
    scale: int
    rounded: bool
    largest: float
    total: float  # Signs ignored.


def read_buckets(session: Session, lines: ParquetLines) -> Buckets:
    runs = list(lines.runs())
    count = max(round(sum(rows for _, _, rows in runs) / BUCKET_LINES), 1)
    read = [session.submit(_read_run, *run, count) for run in runs]
    about = None
    for told in session.results([session.submit(itemgetter(1), run) for run in read], "Reading"):
        about = told if about is None else _combined(about, told)
    lines.refuse_unmatched(about.unmatched if about else set())
    if about is None or about.items.is_empty():
        raise InputError(f"{lines.file.name} has no lines to use. {' '.join(_left_out(about))}")

    (catalog, notes), scale = lines.catalog(about.items), _common_scale(about)
    labels = session.send(pl.Series(catalog.texts.tolist(), dtype=pl.String))
    renumbered = [session.submit(_renumber, run, labels, scale) for run in read]
    pieces = [
        [session.submit(_piece, run, bucket) for bucket in range(count)] for run in renumbered
    ]
    buckets = [
        session.submit(_bucket, lines.file.name, len(catalog), *column)
        for column in zip(*pieces, strict=True)
    ]
    del read, renumbered, pieces
    sizes = session.results(
        [session.submit(_sizes, bucket) for bucket in buckets], "Grouping lines"
    )
    transactions, gains, losses = np.sum(list(sizes), axis=0).tolist()

    summary = [
        size_remark(transactions, len(catalog), lines.file.name),
        about.columns_note,
        *_left_out(about),
    ]
    if losses:
        summary.append(f"Kept as losses: {money(losses, scale)}.")
    if scale < about.scale or about.rounded:
        summary.append(f"Values were rounded to {counted(scale, 'decimal place')}.")
    origin = Origin((*summary, *notes), lines.paths)
    return Buckets(buckets, catalog, Totals(transactions, gains, scale), origin)


def _left_out(about: _About | None) -> list[str]:
    return [
        f"Left out: {counted(lines, 'line')} {why}."
        for why, lines in (about.left_out if about else {}).items()
    ]


def _combined(one: _About, other: _About) -> _About:
    return _About(
        added_counts(one.items, other.items),
        one.left_out + other.left_out,
        one.unmatched & other.unmatched,
        one.columns_note,
        max(one.scale, other.scale),
        one.rounded or other.rounded,
        max(one.largest, other.largest),
        one.total + other.total,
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
    data, items, left_out, unmatched = lines.read_run(first, count)
    ids = np.array([str(id).encode() for id in data.id_of(np.arange(len(data))).tolist()], "S")
    bucket = np.array(list(map(zlib.crc32, ids.tolist())), np.int64) % buckets
    order, sizes = np.argsort(bucket, kind="stable"), np.abs(data.values) / 10**data.scale
    rows = Rows(data.items, data.values).take(order)
    labels = pl.Series(data.catalog.texts.tolist(), dtype=pl.String)
    return (
        _Run(
            rows,
            ids[order],
            starts_from(np.bincount(bucket, minlength=buckets)),
            labels,
            data.scale,
        ),
        _About(
            items,
            left_out,
            unmatched,
            data.remarks[0],
            data.scale,
            data.rounded,
            sizes.max(initial=0),
            sizes.sum(),
        ),
    )


def _renumber(read: tuple[_Run, _About], labels: pl.Series, scale: int) -> _Run:
    run = read[0]
    items, values = run.rows.items, run.rows.values
    numbers = run.labels.replace_strict(labels, np.arange(len(labels)), return_dtype=pl.Int32)
    values = (
        values * 10 ** (scale - run.scale)
        if scale >= run.scale
        else np.rint(values / 10 ** (run.scale - scale)).astype(np.int64)
    )
    return run._replace(
        rows=Rows(items.holding(numbers.cast(pl.Int32).to_numpy()[items.flat]), values), scale=scale
    )


def _piece(run: _Run, bucket: int) -> tuple[Rows, Array]:
    rows = np.arange(*run.bucket_starts[bucket : bucket + 2])
    return run.rows.take(rows), run.ids[rows]


def _bucket(source: str, item_count: int, *pieces: tuple[Rows, Array]) -> Rows:
    ids = np.concatenate([ids for _, ids in pieces])
    order = np.argsort(ids, kind="stable")
    (starts, items), values, *_ = Rows.joined([rows for rows, _ in pieces]).take(order)
    distinct, firsts = np.unique(ids[order], return_index=True)
    starts = np.append(starts[firsts], starts[-1])
    kept = merge_repeats(starts, items, values, item_count)
    refuse_long_transactions(starts, source, lambda row: distinct[row].decode())
    return Rows(Ragged(starts, items[:kept]), values[:kept])


def _sizes(rows: Rows) -> Array:
    return np.array([rows.size, np.maximum(rows.values, 0).sum(), np.minimum(rows.values, 0).sum()])
