"""CSV and TSV as spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import polars as pl

from gainset.model.errors import InputError
from gainset.reading.sources import File
from gainset.reading.tables.grids import SAMPLE_ROWS, Grid, header_row, name_columns, title_note

_SEPARATORS = "\t;|,"
_OVERFLOW = "\0overflow"


def records(
    text: bytes, separator: str, strict: bool = False, source: str = ""
) -> Iterator[tuple[int, list[str]]]:
    """Each record with the line on which it starts."""
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict), 1
    try:
        for record in reader:
            yield line, record
            line = reader.line_num + 1
    except csv.Error:
        if strict:
            raise InputError(
                f'{source}, line {line}: a quote is not closed. Write a " inside quotes as "".'
            ) from None


def first_rows(text: bytes, separator: str) -> list[list[str]]:
    return [record for _, record in islice(records(text, separator), SAMPLE_ROWS)]


def find_separator(text: bytes) -> str:
    """The one that splits the most rows evenly, into two cells or more. Empty if there is none."""
    if declared := re.match(rb'"?sep=([\t;|,])', text):
        return declared[1].decode()

    def evenness(separator: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in first_rows(text, separator) if len(row) > 1)
        return max(((rows, width) for width, rows in widths.items()), default=(0, 0))

    scores = {separator: evenness(separator) for separator in _SEPARATORS}
    best = max(scores, key=lambda separator: scores[separator][0])
    return best if scores[best][0] else ""


def read_delimited(file: File, has_header: bool, separator: str = "") -> Grid:
    separator = separator or ("\t" if file.format == "tsv" else find_separator(file.content) or ",")
    text = file.content if b"\n" in file.content else file.content.replace(b"\r", b"\n")
    rows = first_rows(text, separator)
    declared = int(bool(re.match(rb'"?sep=', text)))
    top = declared + header_row(rows[declared:], has_header)
    if top >= len(rows):
        raise InputError(f"{file.name} holds no table. Check that it is the right file.")
    width = (
        len(rows[top])
        if has_header
        else Counter(map(len, filter(None, rows[top:]))).most_common(1)[0][0]
    )
    headers = name_columns(rows[top], width, has_header)
    skipped = top + has_header
    body = _without_stray_quotes(text, separator, file.name)

    def place(row: int) -> str:
        line, _ = next(
            islice(records(text, separator), skipped + row, None), (skipped + row + 1, [])
        )
        return f"line {line}"

    def load(columns: Sequence[str], limit: int | None) -> pl.DataFrame:
        frame = (
            pl.scan_csv(
                body,
                has_header=False,
                separator=separator,
                skip_rows=top,
                schema=dict.fromkeys([*headers, _OVERFLOW], pl.String),
                truncate_ragged_lines=True,
                missing_columns="insert",
                extra_columns="ignore",
                raise_if_empty=False,
            )
            .select(*map(pl.selectors.by_name, dict.fromkeys([*columns, _OVERFLOW])))
            .slice(has_header, limit)
            .collect()
        )
        overflow = frame[_OVERFLOW]
        if overflow.null_count() < len(frame) and len(
            long := (overflow.str.strip_chars() != "").arg_true()
        ):
            raise InputError(
                f"{file.name}, {place(long[0])}: there are more cells than the {width} columns. "
                f"Put quotes around a cell that holds {separator!r}."
            )
        return frame.drop(_OVERFLOW)

    return Grid(
        file.name, headers, load, place, separator, title_note(rows[declared:top]), has_header
    )


def _without_stray_quotes(text: bytes, separator: str, name: str) -> bytes:
    """Polars would join the lines between two inch marks, so such text is quoted anew."""
    if b'"' not in text:
        return text
    buffer = np.frombuffer(text, np.uint8)
    quotes = np.flatnonzero(buffer == ord('"'))
    outside = np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])
    outside = outside[(outside >= 0) & (outside < len(text))]
    if len(quotes) % 2 == 0 and np.isin(buffer[outside], list(f'{separator}"\r\n'.encode())).all():
        return text
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows(
        row for _, row in records(text, separator, strict=True, source=name)
    )
    return out.getvalue().encode()
