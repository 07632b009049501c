"""Results as Polars frames, and the file formats that are written from them."""

import json
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from gainset.model.amounts import Amounts
from gainset.model.arrays import Array, row_of_entries
from gainset.model.errors import InputError
from gainset.model.tables import Lists, Table, names_column

_ROWS_AT_A_TIME = 200_000
_EXCEL_ROWS, _EXCEL_CELL = 1_048_575, 32_767


def series_of(values: Array) -> pl.Series:
    if values.dtype == object:
        return pl.Series(values.tolist(), dtype=pl.String)
    if values.dtype.kind == "M":
        return pl.Series(
            values if values.dtype == "datetime64[D]" else values.astype("datetime64[ms]")
        )
    return pl.Series(np.ascontiguousarray(values), nan_to_null=True)


def _nested(column: Lists, spelling: Array | None) -> pl.Series:
    flat = (
        series_of(column.values) if spelling is None else series_of(spelling).gather(column.values)
    )
    entries = pl.DataFrame({"row": row_of_entries(column.starts), "value": flat}).set_sorted("row")
    rows = pl.DataFrame({"row": np.arange(len(column))})
    return rows.join(
        entries.group_by("row").agg("value"), on="row", how="left", maintain_order="left"
    )["value"].fill_null([])


def to_frame(table: Table, decimals: bool = False) -> pl.DataFrame:
    """With `decimals`, amounts keep every digit; otherwise those with a fraction are floats."""
    columns: dict[str, pl.Series] = {}
    for name, column in table.columns.items():
        if isinstance(column, Lists):
            catalog = column.catalog
            columns[name] = _nested(column, None if catalog is None else catalog.labels)
            if catalog is not None and catalog.names is not None:
                columns[names_column(name)] = _nested(column, catalog.names)
        elif isinstance(column, Amounts) and decimals and column.scale:
            columns[name] = series_of(column.units).cast(pl.Decimal(38, 0)) * Decimal(1).scaleb(
                -column.scale
            )
        else:
            columns[name] = series_of(table.numbers(name))
    return pl.DataFrame(columns)


def chunks(table: Table) -> Iterator[pl.DataFrame]:
    for start in range(0, max(len(table), 1), _ROWS_AT_A_TIME):
        yield to_frame(table[start : start + _ROWS_AT_A_TIME], decimals=True)


def _as_json(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Decimal:
        return column.cast(pl.String)
    wrapped = column.alias("v").to_frame().to_struct().struct.json_encode()
    return wrapped.str.strip_prefix('{"v":').str.strip_suffix("}").alias(column.name)


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """Lists as JSON arrays, which can be read back whatever the names hold."""
    return frame.with_columns(_as_json(column) for column in frame if column.dtype == pl.List)


def write_csv(table: Table, stream: BinaryIO, separator: str = ",") -> None:
    for number, frame in enumerate(chunks(table)):
        # The apostrophe keeps a spreadsheet from taking text for a formula.
        frame = frame.with_columns(pl.col(pl.String).str.replace(r"^('*[-+=@\t\r])", "'$1"))
        stream.write(
            _flat(frame)
            .write_csv(include_header=not number, separator=separator, datetime_format="%F %T")
            .encode()
        )


def write_tsv(table: Table, stream: BinaryIO) -> None:
    write_csv(table, stream, "\t")


def write_json(table: Table, stream: BinaryIO) -> None:
    about: dict[str, Any] = {"complete": table.complete, "title": table.title, **table.facts}
    about |= {"summary": table.summary, "notes": table.notes}
    stream.write(json.dumps(about, ensure_ascii=False)[:-1].encode())
    main = "rules" if table.kind == "rules" else "itemsets" if "items" in table.columns else "rows"
    for key, part in ({main: table} | table.details).items():
        stream.write(f',\n"{key}": ['.encode())
        for number, frame in enumerate(chunks(part)):
            cells = [
                pl.lit(json.dumps(column.name) + ": ") + pl.lit(_as_json(column))
                for column in frame
            ]
            rows = pl.select(
                pl.lit("\n{") + pl.concat_str(cells, separator=", ") + pl.lit("}")
            ).to_series()
            stream.write(b"," * bool(number) + rows.str.join(",").item().encode())
        stream.write(b"\n]")
    stream.write(b"}\n")


def write_parquet(table: Table, stream: BinaryIO) -> None:
    to_frame(table).write_parquet(stream, metadata={"complete": json.dumps(table.complete)})


def write_excel(table: Table, stream: BinaryIO) -> None:
    import xlsxwriter

    as_text = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    with xlsxwriter.Workbook(stream, as_text) as book:
        for name, part in ({table.kind: table} | table.details).items():
            if len(part) > _EXCEL_ROWS:
                raise InputError(
                    f"Excel holds {_EXCEL_ROWS:,} rows, not {len(part):,}. Write CSV or Parquet."
                )
            frame = _flat(to_frame(part))
            if any(
                (column.str.len_chars() > _EXCEL_CELL).any()
                for column in frame
                if column.dtype == pl.String
            ):
                raise InputError(
                    f"An Excel cell holds {_EXCEL_CELL:,} characters, too few here. "
                    "Write CSV or Parquet."
                )
            # Excel keeps 15 digits of a number, which would merge long ids.
            frame = frame.with_columns(
                c.cast(pl.String)
                for c in frame
                if c.dtype.is_integer() and (c.abs() >= 10**15).any()
            )
            sheet = book.add_worksheet(name)
            # XlsxWriter would still take "{=…}" for a formula.
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
            frame.write_excel(
                book, sheet, autofit=True, dtype_formats={pl.Float64: "General", pl.Int64: "0"}
            )
        if lines := (*table.summary, *table.notes):
            about = book.add_worksheet("about")
            for row, line in enumerate((table.title, *lines)):
                about.write_string(row, 0, line)
