"""DataFrames, cursors and JSON as grids."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import msgspec
import narwhals as nw
import numpy as np
import polars as pl

from gainset.model.arrays import Mask
from gainset.model.errors import InputError
from gainset.reading.cells.cell_types import columns_of_records, series_of_cells
from gainset.reading.cells.grids import Grid, name_columns
from gainset.reading.sources.files import File
from gainset.reading.sources.stored_types import plain

_FIRST_PANDAS_TO_COPY_ON_WRITE = 3
_PLAIN_DTYPES = {np.dtype(bool), np.dtype(np.int64)}

# Narwhals' wrappers, around a frame or a column of any library.
_Frame: TypeAlias = "nw.DataFrame[Any]"
_Column: TypeAlias = "nw.Series[Any]"


class Cursor(Protocol):
    """A cursor of any database driver that follows Python's convention, PEP 249."""

    @property
    def description(self) -> Sequence[Sequence[object]] | None:
        """For each column, its name and then further details."""

    def fetchall(self) -> Sequence[Sequence[object] | Mapping[str, object]]: ...


def grid_of_frame(native: Any, as_features: bool = False) -> Grid | None:
    """A grid over any DataFrame that Narwhals knows, and None for any other object.

    A named index becomes a column, and the headers are tidied. A model's features keep their
    headers, and their times are taken in UTC.
    """
    frame = _wrapped(native)
    if frame is None:
        return None
    headers = [str(name) for name in frame.columns]
    if as_features:
        return _grid_over(_in_utc(frame), headers)
    if _has_named_index(frame):
        return grid_of_frame(native.reset_index())
    return _grid_over(_snapshot(frame), _tidied(headers))


def _in_utc(frame: "_Frame") -> "_Frame":
    zoned = [
        name
        for name, dtype in frame.schema.items()
        if isinstance(dtype, nw.Datetime) and dtype.time_zone
    ]
    return frame.with_columns(frame[name].dt.convert_time_zone("UTC") for name in zoned)


def _wrapped(native: Any) -> "_Frame | None":
    try:
        frame = nw.from_native(native, pass_through=True)
    except nw.exceptions.DuplicateError:
        raise InputError("The table has two columns of one name. Rename one of them.") from None
    if isinstance(frame, nw.LazyFrame):
        return frame.collect()
    return frame if isinstance(frame, nw.DataFrame) else None


def _has_named_index(frame: _Frame) -> bool:
    """Whether there is a pandas index, each level of which has a name that no column has."""
    index = nw.maybe_get_index(frame)
    if index is None:
        return False
    return all(name is not None and name not in frame.columns for name in index.names)


def _tidied(names: Sequence[str]) -> list[str]:
    return name_columns(names, width=len(names), has_header=True)


def _snapshot(frame: _Frame) -> _Frame:
    """The frame as it is now. Columns are loaded on first use, and the caller may change them."""
    if not frame.implementation.is_pandas():
        return frame.clone()
    pandas_version = nw.get_native_namespace(frame).__version__
    major_version = int(pandas_version.split(".")[0])
    native = frame.to_native().copy(deep=major_version < _FIRST_PANDAS_TO_COPY_ON_WRITE)
    snapshot: _Frame = nw.from_native(native, eager_only=True)
    return snapshot


def _grid_over(frame: _Frame, headers: list[str]) -> Grid:
    name_by_header = dict(zip(headers, frame.columns, strict=True))
    flags = _flags_in(frame, headers)

    def load_column(header: str, limit: int | None) -> pl.Series:
        if flags:
            return pl.Series(header, flags[header][:limit])
        column = frame.get_column(name_by_header[header])
        native = column.to_native()
        if column.implementation.is_pandas() and native.dtype in _PLAIN_DTYPES:
            # A table may have many such columns, and they need none of the care below.
            return pl.Series(header, native.to_numpy()[:limit])
        return _as_polars(column[:limit]).alias(header)

    def load(columns: Sequence[str], limit: int | None) -> pl.DataFrame:
        return pl.DataFrame([load_column(header, limit) for header in columns])

    return Grid("the table", headers, load, flags=flags)


def _flags_in(frame: _Frame, headers: list[str]) -> dict[str, Mask] | None:
    """The columns of a one-hot pandas frame, which gives all at once far sooner than one by one."""
    native = frame.to_native()
    if not frame.implementation.is_pandas() or set(native.dtypes) != {np.dtype(bool)}:
        return None
    return dict(zip(headers, native.to_numpy().T, strict=True))


def _as_polars(column: _Column) -> pl.Series:
    """The column as a Polars series. A time keeps its own clock, and loses its zone."""
    if isinstance(column.dtype, nw.Datetime) and column.dtype.time_zone:
        column = column.dt.replace_time_zone(None)
    if column.implementation.is_pandas_like():
        return plain(_from_pandas(column))
    if column.dtype == nw.Object or _is_beyond_polars(column):
        return plain(series_of_cells("", column.to_list()))
    return plain(column.to_polars())


def _is_beyond_polars(column: _Column) -> bool:
    """Whether it has one of Arrow's rare types, such as a union or a decimal of 256 bits."""
    if not column.implementation.is_pyarrow():
        return False
    arrow_type = column.to_native().type
    is_unknown = column.dtype == nw.Unknown and not hasattr(arrow_type, "extension_name")
    return is_unknown or str(arrow_type).startswith("decimal256")


def _from_pandas(column: _Column) -> pl.Series:
    """Goes through NumPy. Polars would need PyArrow, and would refuse a mix of numbers and text."""
    native = column.to_native()
    if str(native.dtype).startswith("period["):
        column = nw.from_native(native.dt.start_time, series_only=True)
    if isinstance(column.dtype, nw.Datetime):
        return pl.Series(column.to_numpy().astype("datetime64[us]"))
    is_missing = np.asarray(column.is_null().to_numpy(), bool)
    has_missing = is_missing.any()
    if column.dtype.is_integer() and has_missing:  # NumPy would make floats of them.
        integers = pl.Series(column.fill_null(0).to_numpy())
        return integers.set(pl.Series(is_missing), None)
    numpy_can_mark_missing = column.dtype.is_float() or column.dtype == nw.Duration
    if numpy_can_mark_missing or not has_missing:
        values = column.to_numpy()
        if values.dtype != object:
            return pl.Series(values, nan_to_null=True)
    cells = np.array(native.astype(object).to_numpy(), object)
    cells[is_missing] = None
    return series_of_cells("", cells.tolist())


def grid_of_cursor(cursor: Cursor) -> Grid:
    """The rows that are left to fetch from a cursor."""
    headers = _tidied(_column_names(cursor))
    if not headers:
        raise InputError("The cursor has no rows. Execute a query on it first.")
    rows = [list(row.values()) if isinstance(row, Mapping) else row for row in cursor.fetchall()]
    columns = [
        series_of_cells(header, [row[position] for row in rows])
        for position, header in enumerate(headers)
    ]
    return Grid.of("the query", pl.DataFrame(map(plain, columns)))


def _column_names(cursor: Cursor) -> list[str]:
    if hasattr(cursor, "keys"):  # SQLAlchemy's results have this, and no description.
        return list(map(str, cursor.keys()))
    return [str(details[0]) for details in cursor.description or ()]


def grid_of_json(file: File) -> Grid:
    """The table in JSON Lines or in one JSON array. Each row is a record, or a list of items."""
    try:
        documents = msgspec.json.Decoder().decode_lines(file.content)
    except msgspec.DecodeError as error:
        raise InputError(f"{file.name} is not valid JSON: {error}. Correct it.") from None
    rows = _rows_in(documents)
    if all(isinstance(row, list) for row in rows):
        rows = [{"items": row} for row in rows]
    records = [row for row in rows if isinstance(row, dict)]
    if not records or len(records) < len(rows):
        raise InputError(
            f"{file.name} must hold a record or a list of items for each basket or line."
        )
    columns = columns_of_records(records)
    return Grid.of(
        file.name, pl.DataFrame(columns), place=lambda row: f"record {row + 1}", notes=file.notes
    )


def _rows_in(documents: list[object]) -> list[object]:
    """Each document is a row, unless the only one is `[row, …]` or `{"any key": [row, …]}`."""
    if len(documents) != 1:
        return documents
    content = documents[0]
    if isinstance(content, dict) and len(content) == 1:
        (content,) = content.values()
    if isinstance(content, list) and all(isinstance(row, dict | list) for row in content):
        return content
    return documents
