"""Results as CSV, JSON and Parquet, which are written from Polars frames a piece at a time."""

import io
from collections.abc import Iterator
from typing import BinaryIO

import polars as pl
from polars.io.plugins import register_io_source

from gainset.model.catalog import ItemLists
from gainset.model.tables import Table
from gainset.writing.dataframes import Spelt, columns_of, to_polars
from gainset.writing.json_cells import as_json, json_arrays, json_values

_ROWS_AT_A_TIME = 100_000
_ITEMS_IN_A_ROW_GROUP = 2_000_000
_TIME_FORMAT = "%F %T"
# What a spreadsheet would take for the start of a formula, after any apostrophes.
_FORMULA_START = r"^('*[-+=@\t\r])"


def _pieces(table: Table) -> Iterator[Table]:
    """Yield parts of the table of a bounded size, and report the progress."""
    return table.pieces(_ROWS_AT_A_TIME, task="Writing")


def _with_lists_as_json(table: Table) -> pl.DataFrame:
    """The table with each list as a JSON array, which can be read back whatever the names hold."""
    columns = {}
    for name, cells in columns_of(table, decimals=True).items():
        if isinstance(cells, Spelt):
            columns[name] = json_arrays(cells.lists, cells.spelling)
        else:
            columns[name] = json_values(cells) if cells.dtype == pl.List else cells
    return pl.DataFrame(columns)


def write_csv(table: Table, stream: BinaryIO, separator: str = ",") -> None:
    """Write the rows. Text that a spreadsheet would run as a formula gets an apostrophe first."""
    harmless_texts = pl.col(pl.String).str.replace(_FORMULA_START, "'$1")
    for piece_number, piece in enumerate(_pieces(table)):
        frame = _with_lists_as_json(piece).with_columns(harmless_texts)
        text = io.BytesIO()  # Polars would turn a full disk into an error of its own.
        frame.write_csv(
            text,
            include_header=piece_number == 0,
            separator=separator,
            datetime_format=_TIME_FORMAT,
        )
        stream.write(text.getbuffer())


def write_json(table: Table, stream: BinaryIO) -> None:
    """Write one object: what is known of the table, then an array for it and for each detail."""
    about = {
        "complete": table.complete,
        "title": table.title,
        **table.facts,
        **table.overall.facts,
        "summary": table.summary,
        "notes": table.notes,
    }
    members = [as_json(key) + b": " + as_json(value) for key, value in about.items()]
    stream.write(b"{" + b", ".join(members))
    for name, part in {table.noun: table, **table.details}.items():
        stream.write(b",\n" + as_json(name) + b": ")
        _write_json_array(part, stream)
    stream.write(b"}\n")


def _write_json_array(table: Table, stream: BinaryIO) -> None:
    """Write a row a line, as they are made, so that millions need little memory."""
    stream.write(b"[\n")
    for piece_number, piece in enumerate(_pieces(table)):
        if piece_number > 0:
            stream.write(b",\n")
        text = io.BytesIO()
        objects = _json_objects(piece).to_frame()
        objects.write_csv(text, include_header=False, quote_style="never", line_terminator=",\n")
        stream.write(text.getbuffer()[: -len(",\n")])
    stream.write(b"\n]")


def _json_objects(table: Table) -> pl.Series:
    """Each row as a JSON object."""
    parts: list[pl.Expr] = []
    for name, cells in columns_of(table, decimals=True).items():
        if isinstance(cells, Spelt):
            values = json_arrays(cells.lists, cells.spelling)
        elif cells.dtype == pl.Datetime:
            values = json_values(cells.dt.to_string(_TIME_FORMAT))
        else:
            values = json_values(cells)
        before = "," if parts else "{"
        parts += [pl.lit(f"{before}{as_json(name).decode()}:"), pl.lit(values)]
    return pl.select(pl.concat_str([*parts, pl.lit("}")])).to_series()


def write_parquet(table: Table, stream: BinaryIO) -> None:
    """Write the rows a piece at a time, as lists of names take ten times the room of the result."""
    frames = map(to_polars, _pieces(table))
    first_frame = next(frames)

    def all_frames(*_scan_options: object) -> Iterator[pl.DataFrame]:
        yield first_frame
        yield from frames

    rows_in_a_group = min(_ROWS_AT_A_TIME, _ITEMS_IN_A_ROW_GROUP // _longest_itemset(table))
    packed = io.BytesIO()  # Polars would turn a full disk into an error of its own.
    register_io_source(all_frames, schema=first_frame.schema).sink_parquet(
        packed,
        row_group_size=rows_in_a_group,
        metadata={"complete": as_json(table.complete).decode()},
    )
    stream.write(packed.getbuffer())


def _longest_itemset(table: Table) -> int:
    """The most items in any cell, and at least 1."""
    longest = 1
    for cells in table.cells.values():
        if isinstance(cells, ItemLists):
            longest = max(longest, int(cells.numbers.lengths.max(initial=0)))
    return longest
