"""Results as Polars and pandas frames."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from gainset.engine.runtime.parallel import in_parallel, slices_of
from gainset.model.amounts import Amounts
from gainset.model.arrays import Array, Labels, Objects, objects
from gainset.model.catalog import ItemLists
from gainset.model.columns import Column, Format
from gainset.model.forking import require_polars_threads
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged
from gainset.model.tables import Table
from gainset.model.transactions import BLANK_TIME
from gainset.reading.cells.cell_types import as_lists

if TYPE_CHECKING:
    import pandas as pd

_WIDEST_WHOLE_DECIMAL = pl.Decimal(precision=38, scale=0)
_ROWS_A_CHUNK = 1 << 15


def series_of(values: Array) -> pl.Series:
    """The array as a series. Objects are taken as text, and NaN as a missing value."""
    if values.dtype == object:
        return pl.Series(values.tolist(), dtype=pl.String)
    if np.issubdtype(values.dtype, np.datetime64):
        return pl.Series(values.astype("datetime64[ms]"))  # Polars has no unit of seconds.
    return pl.Series(np.ascontiguousarray(values), nan_to_null=True)


def nested(lists: Ragged, spelling: Array | None = None) -> pl.Series:
    """The lists as a series of lists. With a `spelling`, each number n becomes `spelling[n]`."""
    flat = series_of(lists.flat) if spelling is None else series_of(spelling).gather(lists.flat)
    return as_lists(flat, lists.starts)


def decimals_of(amounts: Amounts) -> pl.Series:
    """The amounts with every digit: as integers if they are whole, and else as decimals."""
    units = series_of(amounts.units)
    if amounts.scale == 0:
        return units
    one_unit = Decimal(1).scaleb(-amounts.scale)  # 0.01 at a scale of 2.
    return units.cast(_WIDEST_WHOLE_DECIMAL) * one_unit


def to_polars(table: Table) -> pl.DataFrame:
    """The table as a frame. Items that have names get a further column for those."""
    columns = columns_of(table, decimals=False)
    return pl.DataFrame(
        {
            name: nested(cells.lists, cells.spelling) if isinstance(cells, Spelt) else cells
            for name, cells in columns.items()
        }
    )


class Spelt(NamedTuple):
    """Lists of items, and the label or the name of each item. Each format spells them its way."""

    lists: Ragged
    spelling: Labels


def columns_of(table: Table, *, decimals: bool) -> dict[str, pl.Series | Spelt]:
    """The columns that every format has, by name.

    With `decimals`, amounts keep every digit; otherwise those with a fraction are floats.
    """
    require_polars_threads()
    columns: dict[str, pl.Series | Spelt] = {}
    for column, cells in table.cells.items():
        if not isinstance(cells, ItemLists):
            columns[column.name] = _column_series(column, cells, decimals=decimals)
            continue
        columns[column.name] = Spelt(cells.numbers, cells.catalog.labels)
        if cells.catalog.names is not None:
            columns[column.names] = Spelt(cells.numbers, cells.catalog.names)
    return columns


def _column_series(column: Column, cells: Ragged | Amounts | Array, *, decimals: bool) -> pl.Series:
    if isinstance(cells, Ragged):
        return nested(cells)
    if isinstance(cells, Amounts):
        return decimals_of(cells) if decimals else series_of(cells.numbers())
    holds_periods = column.format is Format.TIME and cells.dtype.kind == "i"
    if holds_periods:
        return series_of(cells).replace(BLANK_TIME, None)
    return series_of(cells)


def to_pandas(table: Table) -> "pd.DataFrame":
    """The table as a pandas frame. Lists of items are Arrow's, or Python's without PyArrow."""
    import pandas as pd

    lists_of = _arrow_lists if find_spec("pyarrow") else _python_lists

    def converted(series: pl.Series | Spelt) -> pd.Series:
        if isinstance(series, Spelt):
            return pd.Series(lists_of(series), copy=False)
        if series.dtype == pl.List:
            return pd.Series(objects(series.to_list()))
        if series.dtype == pl.String and not series.has_nulls():
            return pd.Series(series.to_numpy(), dtype="str")
        return pd.Series(series.to_numpy())

    columns = columns_of(table, decimals=False)
    return pd.DataFrame({name: converted(cells) for name, cells in columns.items()}, copy=False)


def _arrow_lists(spelt: Spelt) -> "pd.arrays.ArrowExtensionArray":
    """The lists, with no Python object for each. Threads spell a chunk of rows at a time."""
    import pandas as pd
    import pyarrow as pa

    starts, flat = spelt.lists
    is_text = spelt.spelling.dtype == object
    spelling = pa.array(spelt.spelling, pa.large_string() if is_text else pa.int64())

    def chunk_of(rows: slice) -> pa.LargeListArray:
        own_starts = starts[rows.start : rows.stop + 1]
        items = spelling.take(flat[own_starts[0] : own_starts[-1]])
        return pa.LargeListArray.from_arrays(own_starts - own_starts[0], items)

    pieces = slices_of(spelt.lists.size, _ROWS_A_CHUNK)
    chunks = in_parallel(chunk_of, pieces, Budget().threads_for(len(pieces)))
    return pd.arrays.ArrowExtensionArray(pa.chunked_array(chunks))


def _python_lists(spelt: Spelt) -> Objects:
    """A list for each row. Those of one length are made together, and share their items."""
    starts, flat = spelt.lists
    lengths = spelt.lists.lengths
    spelling = spelt.spelling.astype(object)
    by_length = np.argsort(lengths, kind="stable")
    lists = np.empty(len(lengths), object)
    with _garbage_left_alone():
        for rows in np.split(by_length, np.flatnonzero(np.diff(lengths[by_length])) + 1):
            if len(rows):
                entries = starts[rows, None] + np.arange(lengths[rows[0]])
                lists[rows] = objects(spelling[flat[entries]].tolist())
    return lists


@contextmanager
def _garbage_left_alone() -> Iterator[None]:
    """The collector would scan the new lists over and over, which takes longer than making them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
