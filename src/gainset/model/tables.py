"""Named columns in arrays, with what is known about them: the base of every result."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np

from gainset.model.amounts import Amounts
from gainset.model.arrays import Array, entries_of_rows, starts_from
from gainset.model.catalog import Catalog
from gainset.model.extras import require

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

_ROWS_AT_A_TIME = 4096
_ROWS_IN_A_VIEW = 25


@dataclass(frozen=True, eq=False)
class Lists:
    """A column with a list in each row: of items, if it has a catalog, or else of plain values."""

    starts: Array
    values: Array
    catalog: Catalog | None = None

    @classmethod
    def of(cls, rows: Sequence[Sequence[int] | Array], catalog: Catalog | None = None) -> "Lists":
        starts = starts_from(np.array([len(row) for row in rows], np.int64))
        return cls(starts, np.fromiter(chain.from_iterable(rows), np.int32), catalog)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, rows: Array | slice) -> "Lists":
        if isinstance(rows, slice):
            rows = np.arange(*rows.indices(len(self)))
        starts, entries = entries_of_rows(self.starts, rows)
        return Lists(starts, self.values[entries], self.catalog)

    def row(self, number: int) -> Array:
        return self.values[self.starts[number] : self.starts[number + 1]]

    def tolist(self, spelling: Array | None = None) -> list[tuple[Any, ...]]:
        """Each row as a tuple. Items are spelt as their labels, unless told otherwise."""
        if spelling is None and self.catalog is not None:
            spelling = self.catalog.labels
        flat = (self.values if spelling is None else spelling[self.values]).tolist()
        return [tuple(flat[start:stop]) for start, stop in pairwise(self.starts.tolist())]


Column = Array | Amounts | Lists


class Row(SimpleNamespace):
    """One row of a result, with an attribute for each column."""


def names_column(items_column: str) -> str:
    return "names" if items_column == "items" else f"{items_column}_names"


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Rows that can be counted, iterated, sliced, converted and written."""

    title: str
    columns: dict[str, Column]
    complete: bool = True  # False if a limit cut the answer short.
    notes: tuple[str, ...] = ()  # What a reader should know, as sentences.
    facts: dict[str, Any] = field(default_factory=dict)  # The same for programs, as JSON values.
    details: dict[str, "Table"] = field(default_factory=dict)
    summary: tuple[str, ...] = ()  # Of the data that was asked.
    kind: str = "rows"

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __iter__(self) -> Iterator[Row]:
        for start in range(0, len(self), _ROWS_AT_A_TIME):
            cells: dict[str, list[Any]] = {}
            for name, column in self[start : start + _ROWS_AT_A_TIME].columns.items():
                cells[name] = column.tolist()
                if isinstance(column, Lists) and column.catalog is not None:
                    names = column.catalog.names
                    cells[names_column(name)] = (
                        cells[name] if names is None else column.tolist(names)
                    )
            for values in zip(*cells.values(), strict=True):
                yield Row(**dict(zip(cells, values, strict=True)))

    @overload
    def __getitem__(self, rows: int) -> Row: ...
    @overload
    def __getitem__(self, rows: slice | Array) -> Self: ...
    def __getitem__(self, rows: int | slice | Array) -> Row | Self:
        if isinstance(rows, int | np.integer):
            number = range(len(self))[rows]
            return next(iter(self[number : number + 1]))
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            rows = np.flatnonzero(rows)
        return replace(self, columns={name: column[rows] for name, column in self.columns.items()})

    def numbers(self, name: str) -> Array:
        """A numeric column as an array."""
        column = self.columns[name]
        if isinstance(column, Lists):
            raise TypeError(f"The column {name!r} holds lists.")
        return column.numbers() if isinstance(column, Amounts) else column

    def with_columns(self, **columns: Column) -> Self:
        return replace(self, columns=self.columns | columns)

    def with_notes(self, *notes: str) -> Self:
        return replace(self, notes=self.notes + notes)

    def to_polars(self) -> "pl.DataFrame":
        from gainset.formats.frames import to_frame

        return to_frame(self)

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.to_polars().to_dict(as_series=False))

    def write(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write the whole file or nothing, in the format given or that of the extension."""
        from gainset.view.output import write

        write(self, path, format)

    def plot(self, rows: int | None = None) -> Any:
        """An Altair chart of the first rows: as many as read well, unless told."""
        require("plot")
        from gainset.view.charts import chart_of

        return chart_of(self, rows)

    def __repr__(self) -> str:
        from gainset.formats.display import preview

        return preview(self, _ROWS_IN_A_VIEW, as_html=False)

    def _repr_html_(self) -> str:
        from gainset.formats.display import preview

        return preview(self, _ROWS_IN_A_VIEW, as_html=True)
