"""Declared columns in arrays, with what is known about them: the base of every result."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, overload

import numpy as np

from gainset.model.amounts import Amounts
from gainset.model.arrays import Array, objects, runs_of
from gainset.model.catalog import ItemLists
from gainset.model.columns import Column
from gainset.model.errors import suggestion
from gainset.model.figures import Bars, Figure
from gainset.model.messages import PYTHON, Audience, Period, Text
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged
from gainset.model.row import Row
from gainset.model.transactions import Origin

_ROWS_AT_A_TIME, _ITEMS_AT_A_TIME = 4096, 1_000_000

Cells = Array | Amounts | Ragged | ItemLists


@dataclass(frozen=True)
class Overall:
    """What is true of all the rows together, and so not of a slice."""

    remarks: tuple[Text, ...] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)
    advisor: Callable[[Any], list[Text]] | None = None  # Gives hints, when the notes are read.

    def adding(self, *remarks: Text, **facts: Any) -> "Overall":
        return replace(self, remarks=self.remarks + remarks, facts={**self.facts, **facts})


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Rows that can be counted, iterated and sliced, and columns that say what they mean.

    >>> result = gainset.top_k([{"tea": 4, "mug": 6}, {"tea": 8}], 2)
    >>> len(result), result["utility"].tolist(), result[:1]["items"].tolist()
    (2, [12, 10], [('tea',)])
    >>> result.column("support").meaning
    'How many transactions hold them all.'
    """

    title: str
    cells: Mapping[Column, Cells]
    complete: bool = True  # False if a limit cut the answer short.
    remarks: tuple[Text, ...] = ()  # What a reader should know of any of the rows.
    facts: Mapping[str, Any] = field(default_factory=dict)  # The same for programs, as JSON values.
    overall: Overall = field(default_factory=Overall)
    origin: Origin = field(default_factory=Origin)
    details: Mapping[str, "Table"] = field(default_factory=dict)
    history: "Table | None" = None  # Utility by period.
    figure: Figure | None = None
    noun: str = "rows"  # What a file calls them.
    audience: Audience = PYTHON

    def __post_init__(self) -> None:
        # A further table comes from the same files, and so may not replace them either.
        def adopted(part: Table) -> Table:
            origin = part.origin.guarding(self.origin)
            return part if origin == part.origin else replace(part, origin=origin)

        vars(self)["details"] = {name: adopted(part) for name, part in self.details.items()}
        if self.history is not None:
            vars(self)["history"] = adopted(self.history)

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(self.cells)

    @property
    def summary(self) -> tuple[str, ...]:
        """What was read, and what was left out."""
        return tuple(map(self.audience.word, self.origin.summary))

    @property
    def basis(self) -> str:
        """The data and the period that it rests on, in a line."""
        periods = [str(line) for line in self.origin.summary if isinstance(line, Period)]
        return " ".join([*(f"{line}." for line in self.summary[:1]), *periods])

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know, as sentences: warnings, totals and hints."""
        return tuple(map(self.audience.word, (*self.remarks, *self.overall.remarks, *self._hints)))

    @cached_property
    def _hints(self) -> list[Text]:
        return self.overall.advisor(self) if self.overall.advisor else []

    def __len__(self) -> int:
        return int(next(iter(self.cells.values())).size)

    def __iter__(self) -> Iterator[Row]:
        for part in self.pieces(_ROWS_AT_A_TIME):
            lists = {}
            for column, cells in part.cells.items():
                lists[column.name] = cells.tolist()
                if isinstance(cells, ItemLists):
                    lists[column.names] = cells.names()
            for values in zip(*lists.values(), strict=True):
                yield Row(dict(zip(lists, values, strict=True)))

    @overload
    def __getitem__(self, key: int) -> Row: ...
    @overload
    def __getitem__(self, key: str | Column) -> Array: ...
    @overload
    def __getitem__(self, key: slice | Array) -> Self: ...
    def __getitem__(self, key: int | str | Column | slice | Array) -> Row | Array | Self:
        """A row by its number, a column by its name, or some of the rows."""
        if isinstance(key, str | Column):
            return self._array(key)
        if isinstance(key, int | np.integer):
            return next(iter(self._take(np.array([range(len(self))[key]]))))
        if not isinstance(key, slice):
            return self._take(np.arange(len(self))[key])
        rows = range(len(self))[key]
        if rows == range(len(self)):
            return self
        return self._take(np.arange(rows.start, rows.stop, rows.step))

    def _take(self, rows: Array) -> Self:
        cells = {column: cells.take(rows) for column, cells in self.cells.items()}
        return replace(self, cells=cells, overall=Overall())

    def _array(self, key: str | Column) -> Array:
        for column, cells in self.cells.items():
            if isinstance(cells, ItemLists) and key == column.names:
                return objects(cells.names())
        cells = self.cells[self.column(key if isinstance(key, str) else key.name)]
        if isinstance(cells, Ragged | ItemLists):
            return objects(cells.tolist())
        return cells.numbers() if isinstance(cells, Amounts) else cells

    def column(self, name: str) -> Column:
        """A column's declaration: its `type`, `format` and `meaning`."""
        by_name = {column.name: column for column in self.cells}
        if name not in by_name:
            hint = suggestion(name, by_name) or f" The columns are {', '.join(by_name)}."
            raise KeyError(f"There is no column {name!r}.{hint}")
        return by_name[name]

    def pieces(self, rows: int, task: str | None = None) -> Iterator[Self]:
        """About so many rows at a time. Fewer if they are long. An empty table is one piece.

        With a `task`, progress is reported under that name.
        """
        sizes = np.full(len(self), _ITEMS_AT_A_TIME // rows)
        for own in self.cells.values():
            if isinstance(own, ItemLists):
                sizes = np.maximum(sizes, own.numbers.lengths)
        budget, done = Budget(task=task) if task else None, 0
        for run in runs_of(np.arange(len(self)), sizes, _ITEMS_AT_A_TIME):
            if budget and done:
                budget.report(done / len(self))
            yield self[done : done + len(run)]
            done += len(run)

    def with_cells(self, cells: Mapping[Column, Cells]) -> Self:
        """With these columns too. Each takes the place of any of the same name."""
        by_name = {column.name: (column, own) for column, own in self.cells.items()}
        by_name |= {column.name: (column, new) for column, new in cells.items()}
        return replace(self, cells=dict(by_name.values()))

    def drawn_with(self, column: Column) -> Self:
        """With this column beside each bar, if it has bars."""
        if not isinstance(self.figure, Bars):
            return self
        return replace(self, figure=replace(self.figure, beside=(*self.figure.beside, column)))

    def with_remarks(self, *remarks: Text) -> Self:
        return replace(self, remarks=self.remarks + remarks)

    def worded_for(self, audience: Audience) -> Self:
        return replace(self, audience=audience)
