"""CSV and TSV as spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from gainset.engine.runtime.parallel import slices_of
from gainset.model.errors import InputError
from gainset.model.messages import Setting
from gainset.reading.cells.grids import SAMPLE_ROWS, Grid, header_row, name_columns, title_note
from gainset.reading.sources.files import File

_SEPARATORS = "\t;|,"  # Of two that do equally well, the earlier is taken.
# Excel takes a first line such as `sep=;` to declare the separator.
_DECLARATION = re.compile(rb'"?sep=(?P<separator>[\t;|,])?')
# A first line that is inside quotes as a whole, and has a doubled quote in it.
_QUOTED_LINE = re.compile(rb'"(?P<inside>(?:[^"\r\n]|"")*"".*)"(?=\r?\n)')
_ONLY_DOUBLED_QUOTES = re.compile(rb'(?:[^"]|"")*')

_BYTES_IN_CACHE = 1 << 18
_OVERFLOW = "\0overflow"  # One more column than the header has, to catch lines that are too long.
# Polars 1 lacks this keyword, and always ignores extra columns.
_IS_POLARS_1 = pl.__version__.startswith("1.")
_IGNORE_EXTRA_COLUMNS: dict[str, Any] = {} if _IS_POLARS_1 else {"extra_columns": "ignore"}


def _records(
    text: bytes, separator: str, *, strict: bool = False, source: str = ""
) -> Iterator[tuple[int, list[str]]]:
    """Yields each record's cells, after the number of the line on which it starts.

    A broken record is an error about the `source` if `strict`, and otherwise ends the records.
    """
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line_number = 1
    try:
        for cells in reader:
            yield line_number, cells
            line_number = reader.line_num + 1
    except csv.Error:
        if strict:
            raise InputError(
                f"{source}, line {line_number}: a quote is not closed, or a cell has over "
                f'{csv.field_size_limit():,} characters. Write a " inside quotes as "".'
            ) from None


def first_rows(text: bytes, separator: str) -> list[list[str]]:
    """The cells of the first rows, for guesses to go by."""
    rows = [cells for _, cells in islice(_records(text, separator), SAMPLE_ROWS)]
    if rows:
        return rows
    # The csv module gives up on a very long line of items with spaces between them.
    return [[line.decode()] for line in islice(io.BytesIO(text), SAMPLE_ROWS)]


def with_plain_lines(file: File) -> File:
    """The file, with line ends that Polars and the csv module count alike. All else needs those."""
    text = file.content
    if b"\r" not in text:
        return file
    if b"\n" in text:
        return replace(file, content=text.replace(b"\r\r\n", b"\n"))
    return replace(file, content=text.replace(b"\r", b"\n"))


def separator_of(file: File) -> str:
    """The declared separator, or the one that splits the most rows evenly. Empty if none does."""
    if file.format == "tsv":
        return "\t"
    text = file.content
    declaration = _DECLARATION.match(text)
    if declaration and declaration["separator"]:
        return declaration["separator"].decode()
    even_rows = {separator: _count_even_rows(text, separator) for separator in _SEPARATORS}
    best = max(_SEPARATORS, key=lambda separator: even_rows[separator])
    return best if even_rows[best] else ""


def _count_even_rows(text: bytes, separator: str) -> int:
    """How many of the first rows have the commonest width, among widths of two cells or more."""
    rows_by_width = Counter(len(row) for row in first_rows(text, separator) if len(row) > 1)
    return max(rows_by_width.values(), default=0)


def with_header_unquoted(file: File, separator: str) -> File:
    """The file with its header mended, if a spreadsheet has made one cell of it.

    A spreadsheet that opens a file as one column saves the line `a,"b",c` as `"a,""b"",c"`. That
    is undone only if all rows then have the same width.
    """
    quoted = _QUOTED_LINE.match(file.content)
    if not separator or not quoted or not _ONLY_DOUBLED_QUOTES.fullmatch(quoted["inside"]):
        return file
    header = quoted["inside"].replace(b'""', b'"')
    mended = replace(file, content=header + file.content[quoted.end() :])
    widths = {len(row) for row in first_rows(mended.content, separator) if row}
    return mended if len(widths) == 1 else file


def line_cells(file: File, separator: str) -> pl.DataFrame:
    """A row for each line: its number as `line`, and a list of any length as `cells`.

    With no separator, spaces divide the cells.
    """
    text = file.content
    if separator and b'"' in text:
        rows = list(_records(text, separator, strict=True, source=file.name))
        return pl.DataFrame(rows, {"line": pl.Int64, "cells": pl.List(pl.String)}, orient="row")
    lines = pl.Series("cells", text.decode().split("\n"))
    cells = lines.str.split(separator) if separator else lines.str.extract_all(r"\S+")
    return cells.to_frame().select(line=pl.int_range(1, pl.len() + 1), cells="cells")


def read_delimited(file: File, has_header: bool, separator: str) -> Grid:
    """The table in a text, below any titles. Its cells are loaded as text, on first use."""
    text = file.content
    rows = first_rows(text, separator)
    first_title = 1 if _DECLARATION.match(text) else 0
    top = first_title + header_row(rows[first_title:], has_header)
    if top >= len(rows):
        raise InputError(f"{file.name} holds no table. Check that it is the right file.")
    width = len(rows[top]) if has_header else _commonest_width(rows[top:])
    table = _Table(
        name=file.name,
        text=text,
        well_quoted_text=_without_stray_quotes(text, separator, file.name),
        separator=separator,
        headers=name_columns(rows[top], width, has_header),
        top=top,
        header_rows=1 if has_header else 0,
    )
    return Grid(
        source=file.name,
        headers=table.headers,
        load=table.load,
        place=table.place,
        separator=separator,
        notes=(*file.notes, *title_note(rows[first_title:top])),
        has_header=has_header,
    )


def _commonest_width(rows: Sequence[Sequence[str]]) -> int:
    rows_by_width = Counter(len(row) for row in rows if row)
    return max(rows_by_width, key=lambda width: rows_by_width[width])


@dataclass(frozen=True, eq=False)
class _Table:
    """Where a table is in a text, and how to load its columns."""

    name: str
    text: bytes  # As it was written, to count lines in.
    well_quoted_text: bytes  # For Polars.
    separator: str
    headers: list[str]
    top: int  # How many rows are above the table.
    header_rows: int

    def place(self, row: int) -> str:
        """The line on which a row of data starts. A quoted cell above it may span several."""
        records_above = self.top + self.header_rows + row
        records = islice(_records(self.text, self.separator), records_above, None)
        line_numbers = (line_number for line_number, _ in records)
        return f"line {next(line_numbers, records_above + 1)}"

    def load(self, columns: Sequence[str], limit: int | None) -> pl.DataFrame:
        rows = pl.scan_csv(
            self.well_quoted_text,
            has_header=False,
            separator=self.separator,
            skip_rows=self.top,
            schema=dict.fromkeys([*self.headers, _OVERFLOW], pl.String),
            truncate_ragged_lines=True,
            missing_columns="insert",
            raise_if_empty=False,
            **_IGNORE_EXTRA_COLUMNS,
        )
        wanted = [pl.selectors.by_name(name) for name in dict.fromkeys([*columns, _OVERFLOW])]
        frame = rows.select(wanted).slice(self.header_rows, limit).collect()
        self._refuse_long_rows(frame[_OVERFLOW])
        return frame.drop(_OVERFLOW)

    def _refuse_long_rows(self, overflow: pl.Series) -> None:
        if overflow.null_count() == len(overflow):
            return
        long_rows = (overflow.str.strip_chars() != "").arg_true()
        if len(long_rows):
            raise InputError(
                f"{self.name}, {self.place(long_rows[0])}: there are more cells than the "
                f"{len(self.headers)} columns. Put quotes around a cell that holds "
                f"{self.separator!r}; or, if each line is a basket, add ",
                Setting(layout="baskets"),
                ".",
            )


def _without_stray_quotes(text: bytes, separator: str, name: str) -> bytes:
    """The text, quoted anew if it has a quote within a cell, such as the inch mark in 7" disc.

    Polars would join all the lines between two such marks.
    """
    if b'"' not in text or _quotes_enclose_cells(text, separator):
        return text
    rewritten = io.StringIO()
    records = _records(text, separator, strict=True, source=name)
    csv.writer(rewritten, delimiter=separator).writerows(cells for _, cells in records)
    return rewritten.getvalue().encode()


def _quotes_enclose_cells(text: bytes, separator: str) -> bool:
    """Whether quotes come in pairs, with the edge of a cell or another quote on either side."""
    buffer = np.frombuffer(text, np.uint8)
    blocks = slices_of(len(buffer), _BYTES_IN_CACHE)
    quotes = np.concatenate(
        [block.start + np.flatnonzero(buffer[block] == ord('"')) for block in blocks]
    )
    if len(quotes) % 2:
        return False
    opening = quotes[::2]
    closing = quotes[1::2]
    neighbours = np.concatenate([opening - 1, closing + 1])
    neighbours = neighbours[(neighbours >= 0) & (neighbours < len(text))]
    allowed_bytes = list(f'{separator}"\r\n'.encode())
    return bool(np.isin(buffer[neighbours], allowed_bytes).all())
