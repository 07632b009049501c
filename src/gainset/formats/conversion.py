"""Transactions from one format to another."""

from typing import BinaryIO

import numpy as np
import polars as pl

from gainset.formats.exports import DATA_EXTENSIONS, write_data
from gainset.formats.files import check_output, format_of, whole_file
from gainset.formats.frames import to_frame
from gainset.formats.options import PathLike
from gainset.model.amounts import counted
from gainset.model.tables import Column, Table
from gainset.model.transactions import Transactions

_EXTENSIONS = {key: name for key, name in DATA_EXTENSIONS.items() if name != "json"}


def convert(data: Transactions, path: PathLike, format: str | None = None) -> list[str]:
    """Write the data as order lines or as an SPMF file. Returns what the format could not keep."""
    format = format_of(path, format, _EXTENSIONS, "csv")
    check_output(path, data.paths)
    with whole_file(path) as stream:
        if format == "spmf":
            return _write_spmf(data, stream)
        write_data(order_lines(data), stream, format)
    empty = int((np.diff(data.starts) == 0).sum())
    return [f"Order lines cannot show the {counted(empty, 'empty transaction')}."] * bool(empty)


def order_lines(data: Transactions) -> Table:
    rows, catalog = data.entry_rows(), data.catalog
    columns: dict[str, Column] = {
        "transaction": data.id_of(rows),
        "item": catalog.labels[data.items],
    }
    if catalog.names is not None:
        columns["item_name"] = catalog.names[data.items]
    if data.holds_costs and data.outcomes is not None:
        columns |= {"cost": data.amounts(data.values), "utility": data.amounts(data.outcomes[rows])}
    else:
        columns["utility"] = data.amounts(data.values)
    if data.times is not None:
        columns["time"] = data.times[rows]
    return Table("Order lines", columns, kind="lines")


def _write_spmf(data: Transactions, stream: BinaryIO) -> list[str]:
    catalog, notes = data.catalog, []
    numbered = catalog.labels.dtype != object and catalog.labels[0] >= 0
    ids = catalog.labels if numbered else np.arange(1, len(catalog) + 1)
    if not numbered or catalog.names is not None:
        names = catalog.shown if numbered else catalog.distinct_names
        stream.write(b"@CONVERTED_FROM_TEXT\n")
        stream.writelines(
            f"@ITEM={id}={' '.join(name.splitlines())}\n".encode()
            for id, name in zip(ids, names, strict=True)
        )
        notes += ["SPMF items are numbers, so they were numbered, and keep their names."] * (
            not numbered
        )

    rows = data.entry_rows()
    order = np.lexsort((data.items, rows))
    entries: dict[str, Column] = {
        "row": rows,
        "item": ids[data.items[order]],
        "value": data.amounts(data.values[order]),
    }
    totals = data.row_totals() if data.outcomes is None else data.outcomes
    by_row: dict[str, Column] = {"row": np.arange(len(data)), "total": data.amounts(totals)}
    if data.times is not None and data.times.dtype.kind == "i" and data.timed.all():
        by_row["time"] = data.times
    elif data.times is not None:
        notes.append("An SPMF utility file has no place for dates or transaction ids.")

    joined = (
        to_frame(Table("", entries), decimals=True)
        .group_by("row")
        .agg(pl.col("item", "value").cast(pl.String).str.join(" "))
    )
    lines = to_frame(Table("", by_row), decimals=True).join(
        joined, on="row", how="left", maintain_order="left"
    )
    fields = lines.select("item", "total", "value", *by_row.keys() & {"time"})
    stream.write(
        fields.write_csv(include_header=False, separator=":", quote_style="never").encode()
    )
    return notes
