"""Results as an Excel workbook."""

import io
from typing import BinaryIO

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.format import Format as CellFormat
from xlsxwriter.worksheet import Worksheet

from gainset.model.catalog import ItemLists
from gainset.model.errors import InputError
from gainset.model.tables import Table
from gainset.writing.dataframes import to_polars

_MOST_ROWS = 1_048_575  # Below the headings.
_MOST_CHARACTERS_IN_A_CELL = 32_767
_FIRST_INEXACT_INTEGER = 10**15  # Excel keeps 15 digits of a number, which would merge long ids.
_WORKBOOK_OPTIONS = {"nan_inf_to_errors": True, "default_date_format": "yyyy-mm-dd hh:mm"}


def write_excel(table: Table, stream: BinaryIO) -> None:
    """Write a sheet for the table and for each of its details, and one for any notes."""
    packed = io.BytesIO()  # XlsxWriter would turn a full disk into an error of its own.
    with Workbook(packed, _WORKBOOK_OPTIONS) as book:
        for name, part in {table.noun: table, **table.details}.items():
            _add_sheet(book, name, part)
        if table.summary or table.notes:
            about = book.add_worksheet("about")
            for row, line in enumerate([table.title, *table.summary, *table.notes]):
                about.write_string(row, 0, line)
    stream.write(packed.getbuffer())


def _add_sheet(book: Workbook, name: str, table: Table) -> None:
    """Add the table as plain cells: an Excel table would refuse headings that differ in case."""
    sheet = book.add_worksheet(name)
    if len(table) > _MOST_ROWS:
        raise InputError(
            f"Excel holds {_MOST_ROWS:,} rows, not {len(table):,}. Write CSV or Parquet."
        )
    sheet.add_write_handler(str, _write_as_text)
    bold = book.add_format({"bold": True})
    frame = _with_lists_as_text(table)
    for column, series in enumerate(frame):
        values = _fit_for_excel(series).to_list()
        sheet.write_string(0, column, series.name, bold)
        sheet.write_column(1, column, values)
    sheet.freeze_panes(row=1, col=0)
    sheet.autofilter(0, 0, last_row=len(frame), last_col=frame.width - 1)
    sheet.autofit()


def _with_lists_as_text(table: Table) -> pl.DataFrame:
    """The table with each list as a person reads it: "tea + mug", or "0.4 / 0.6"."""
    joiners = {}
    for column, cells in table.cells.items():
        if isinstance(cells, ItemLists):
            joiners[column.name] = joiners[column.names] = cells.catalog.joiner
    frame = to_polars(table)
    return frame.with_columns(
        pl.col(name).cast(pl.List(pl.String)).list.join(joiners.get(name, " / "))
        for name, dtype in frame.schema.items()
        if dtype == pl.List
    )


def _write_as_text(
    sheet: Worksheet, row: int, column: int, text: str, cell_format: CellFormat | None = None
) -> int:
    """Write a string as it is. XlsxWriter would otherwise take some for formulas or links."""
    status: int = sheet.write_string(row, column, text, cell_format)
    return status


def _fit_for_excel(series: pl.Series) -> pl.Series:
    """The column, as text if Excel would round its integers. Text that it would cut is refused."""
    if series.dtype == pl.String and (series.str.len_chars() > _MOST_CHARACTERS_IN_A_CELL).any():
        raise InputError(
            f"An Excel cell holds {_MOST_CHARACTERS_IN_A_CELL:,} characters, too few here. "
            "Write CSV or Parquet."
        )
    if series.dtype.is_integer() and (series.abs() >= _FIRST_INEXACT_INTEGER).any():
        return series.cast(pl.String)
    return series
