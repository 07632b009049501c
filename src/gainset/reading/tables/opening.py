"""Opens a file or a DataFrame as a grid."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import polars as pl

from gainset.model.errors import InputError, suggestion
from gainset.reading.sources import File
from gainset.reading.tables.delimited import read_delimited
from gainset.reading.tables.grids import SAMPLE_ROWS, Grid, header_row, name_columns, title_note


def grid_of_file(file: File, options: Mapping[str, Any]) -> Grid:
    if "sheet" in options and file.format != "excel":
        raise InputError(
            f"--sheet does not apply to {file.name}, which is not a workbook. Leave it out."
        )
    if file.format == "parquet":
        return parquet_grid(with_schemas(file))
    if file.format == "excel":
        return _excel(file, options.get("sheet"), "no_header" not in options)
    return read_delimited(file, "no_header" not in options)


def with_schemas(file: File) -> File:
    """With the widest type of each column settled, so that every file is read as part of all."""
    if len(file.paths) < 2 or file.schemas[0]:
        return file
    with refusing_bad_parquet(file):
        each = [pl.DataFrame(schema=pl.read_parquet_schema(path)) for path in file.paths]
        own = pl.concat(each, how="diagonal_relaxed").schema
        every = scan_parquet(replace(file, schemas=(own, None))).collect_schema()
    folders = {name: kind for name, kind in every.items() if name not in own}
    return replace(file, schemas=(own, folders or None))


def scan_parquet(file: File) -> pl.LazyFrame:
    if file.content:
        return pl.scan_parquet(file.content)
    return pl.scan_parquet(
        list(file.paths),
        glob=False,
        hive_partitioning=file.hive,
        schema=file.schemas[0],
        hive_schema=file.schemas[1],
        cast_options=pl.ScanCastOptions(
            integer_cast=["upcast", "allow-float"], float_cast="upcast"
        ),
    )


@contextmanager
def refusing_bad_parquet(file: File) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, OSError) as error:
        raise InputError(
            f"Cannot read {file.name} as Parquet ({str(error).splitlines()[0]}). "
            "Its files must be whole, and have the same columns."
        ) from None


def parquet_grid(
    file: File, narrowed: Callable[[pl.LazyFrame], pl.LazyFrame] = lambda lines: lines
) -> Grid:
    def load(columns: Sequence[str], limit: int | None) -> pl.DataFrame:
        with refusing_bad_parquet(file):
            lines = narrowed(scan_parquet(file)).select(pl.selectors.by_name(columns))
            return lines.slice(0, limit).collect(engine="streaming")

    with refusing_bad_parquet(file):
        return Grid(file.name, scan_parquet(file).collect_schema().names(), load)


def _excel(file: File, sheet: str | None, has_header: bool) -> Grid:
    import fastexcel

    try:
        book = fastexcel.read_excel(file.content)
        if sheet is not None and sheet not in book.sheet_names:
            hint = (
                suggestion(str(sheet), book.sheet_names)
                or f" It has {', '.join(map(repr, book.sheet_names))}."
            )
            raise InputError(f"--sheet: {file.name} has no sheet {sheet!r}.{hint}")
        sheets = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in (book.sheet_names if sheet is None else [sheet])
        }
        tables = {
            name: s
            for name, s in sheets.items()
            if sheet or (s.height > 1 and s.width > 1 and s.visible == "visible")
        }
        tables = tables or sheets
        if len(tables) != 1:
            choices = " or ".join(f"--sheet {name!r}" for name in tables)
            raise InputError(f"{file.name} has {len(tables)} sheets. Choose with {choices}.")
        ((name, table),) = tables.items()
        cells = table.to_polars()
    except fastexcel.FastExcelError as error:
        reason = str(error).splitlines()[0]
        raise InputError(
            f"Cannot read {file.name} as a workbook ({reason}). Save it again as .xlsx or CSV."
        ) from None
    if cells.is_empty():
        raise InputError(f"{file.name}: the sheet {name!r} is empty. Choose another --sheet.")

    rows = cells.head(SAMPLE_ROWS).fill_null("").rows()
    top = header_row(rows, has_header)
    body = cells.slice(top + has_header)
    body.columns = name_columns(rows[top], cells.width, has_header)
    return Grid(
        file.name,
        body.columns,
        lambda columns, limit: body[list(columns)].slice(0, limit),
        lambda row: f"row {top + has_header + row + 1}",
        notes=(
            *([f"Sheet: {name}."] if len(book.sheet_names) > 1 else []),
            *title_note(rows[:top]),
        ),
        has_header=has_header,
    )


def grid_of_frame(native: Any) -> Grid | None:
    """A grid over any DataFrame that Narwhals knows, or else None."""
    import narwhals as nw

    frame = nw.from_native(native, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        return None
    original = {str(header): header for header in frame.columns}

    def convert(header: str, limit: int | None) -> pl.Series:
        column = frame.get_column(original[header])[:limit]
        if not frame.implementation.is_pandas_like():
            return column.to_polars().alias(header)
        # Polars would need PyArrow for these, and would refuse a mix of numbers and text.
        if isinstance(column.dtype, nw.Datetime):
            return pl.Series(
                header, column.dt.replace_time_zone(None).to_numpy().astype("datetime64[us]")
            )
        values = column.to_numpy()
        if values.dtype != object:
            return pl.Series(header, values, nan_to_null=True)
        cells = zip(values.tolist(), column.is_null().to_list(), strict=True)
        return pl.Series(
            header, [None if missing else str(value) for value, missing in cells], pl.String
        )

    return Grid(
        "the table",
        list(original),
        lambda columns, limit: pl.DataFrame([convert(c, limit) for c in columns]),
    )
