"""The file formats that are written from Polars frames."""

import io
from collections.abc import Iterator
from itertools import chain
from typing import Any, BinaryIO

import msgspec
import polars as pl
from polars.io.plugins import register_io_source

from gainset.model.catalog import ItemLists
from gainset.model.errors import InputError
from gainset.model.tables import Table
from gainset.writing.dataframes import to_polars

_ROWS_AT_A_TIME, _ITEMS_A_ROW_GROUP = 100_000, 2_000_000
_EXCEL_ROWS, _EXCEL_CELL = 1_048_575, 32_767
_EXCEL_DIGITS_END = 10**15  # Excel keeps 15 digits of a number, which would merge long ids.
_TIME = "%F %T"
_as_json = msgspec.json.Encoder(decimal_format="number").encode


def _frames(table: Table) -> Iterator[pl.DataFrame]:
    return (to_polars(piece, decimals=True) for piece in table.pieces(_ROWS_AT_A_TIME, "Writing"))


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """Lists as JSON arrays, which can be read back whatever the names hold."""
    return frame.with_columns(
        pl.Series(lists.name, list(map(_as_json, lists.to_list())), pl.Binary).cast(pl.String)
        for lists in frame
        if lists.dtype == pl.List
    )


def write_csv(table: Table, stream: BinaryIO, separator: str = ",") -> None:
    for number, frame in enumerate(_frames(table)):
        # The apostrophe keeps a spreadsheet from taking text for a formula.
        frame = _flat(frame.with_columns(pl.col(pl.String).str.replace(r"^('*[-+=@\t\r])", "'$1")))
        text = frame.write_csv(
            include_header=not number, separator=separator, datetime_format=_TIME
        )
        stream.write(text.encode())


def write_json(table: Table, stream: BinaryIO) -> None:
    """A row a line, as they are made, so that millions need little memory."""
    about = {"complete": table.complete, "title": table.title, **table.facts, **table.overall.facts}
    about |= {"summary": table.summary, "notes": table.notes}
    members = (b"%b: %b" % (_as_json(key), _as_json(value)) for key, value in about.items())
    stream.write(b"{" + b", ".join(members))
    for key, part in {table.noun: table, **table.details}.items():
        stream.write(b",\n%b: [" % _as_json(key))
        for number, frame in enumerate(_frames(part)):
            rows = frame.with_columns(pl.col(pl.Datetime).dt.to_string(_TIME)).iter_rows(named=True)
            stream.write(b",\n" if number else b"\n")
            stream.write(b",\n".join(map(_as_json, rows)))
        stream.write(b"\n]")
    stream.write(b"}\n")


def write_parquet(table: Table, stream: BinaryIO) -> None:
    """A piece at a time, as lists of names take ten times the room of the result."""
    frames = map(to_polars, table.pieces(_ROWS_AT_A_TIME, "Writing"))
    first = next(frames)
    lists = [own.numbers for own in table.cells.values() if isinstance(own, ItemLists)]
    longest = max((int(own.lengths.max(initial=1)) for own in lists), default=1)
    packed = io.BytesIO()  # Polars would turn a full disk into an error of its own.
    register_io_source(lambda *_: chain([first], frames), schema=first.schema).sink_parquet(
        packed,
        row_group_size=min(_ROWS_AT_A_TIME, _ITEMS_A_ROW_GROUP // longest),
        metadata={"complete": _as_json(table.complete).decode()},
    )
    stream.write(packed.getbuffer())


def write_excel(table: Table, stream: BinaryIO) -> None:
    import xlsxwriter

    options = {"nan_inf_to_errors": True, "default_date_format": "yyyy-mm-dd hh:mm"}
    packed = io.BytesIO()  # XlsxWriter would turn a full disk into an error of its own.
    with xlsxwriter.Workbook(packed, options) as book:
        for name, part in {table.noun: table, **table.details}.items():
            _fill_sheet(book.add_worksheet(name), part, book.add_format({"bold": True}))
        if lines := (*table.summary, *table.notes):
            about = book.add_worksheet("about")
            for row, line in enumerate((table.title, *lines)):
                about.write_string(row, 0, line)
    stream.write(packed.getbuffer())


def _fill_sheet(sheet: Any, table: Table, bold: Any) -> None:
    """As plain cells: an Excel table would refuse headings that differ only in case."""
    if len(table) > _EXCEL_ROWS:
        raise InputError(
            f"Excel holds {_EXCEL_ROWS:,} rows, not {len(table):,}. Write CSV or Parquet."
        )
    # Otherwise text could be taken for a formula or a link.
    sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
    frame = _flat(to_polars(table))
    for place, series in enumerate(frame):
        if series.dtype == pl.String and (series.str.len_chars() > _EXCEL_CELL).any():
            raise InputError(
                f"An Excel cell holds {_EXCEL_CELL:,} characters, too few here. Write CSV or "
                f"Parquet."
            )
        too_long = series.dtype.is_integer() and (series.abs() >= _EXCEL_DIGITS_END).any()
        sheet.write_string(0, place, series.name, bold)
        sheet.write_column(1, place, (series.cast(pl.String) if too_long else series).to_list())
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(frame), frame.width - 1)
    sheet.autofit()
