"""Declared columns in arrays, with what is known about them: the base of every result."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, overload

import numpy as np

from gainset.model.amounts import Amounts
from gainset.model.arrays import Array, Mask, Positions, objects, runs_of
from gainset.model.catalog import ItemLists
from gainset.model.columns import Column
from gainset.model.errors import suggestion
from gainset.model.figures import Bars, Figure, Trends
from gainset.model.messages import PYTHON, Audience, Caution, Period, Text
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged
from gainset.model.row import Row
from gainset.model.transactions import Origin

_ROWS_AT_A_TIME = 4096
_ITEMS_AT_A_TIME = 1_000_000
_LEADING_COUNT = re.compile(r"(Top [\d,]+|All|[\d,]+( selected)?)(?= )")

Cells = Array | Amounts | Ragged | ItemLists  # One column's values, for all rows.
Facts = Mapping[str, Any]  # Values that JSON can hold, by name.
Advisor = Callable[[Any], list[Text]]  # Takes its own kind of table, and returns hints about it.


@dataclass(frozen=True)
class Overall:
    """What is true of all the rows together, and so not of a slice."""

    remarks: tuple[Text, ...] = ()
    facts: Facts = field(default_factory=dict)
    advisor: Advisor | None = None  # Called only when the notes are read.

    def adding(self, *remarks: Text, **facts: object) -> "Overall":
        """A copy that has these remarks and facts too."""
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
    facts: Facts = field(default_factory=dict)  # What a program should know of any of the rows.
    overall: Overall = field(default_factory=Overall)
    origin: Origin = field(default_factory=Origin)
    details: Mapping[str, "Table"] = field(default_factory=dict)  # Further tables, by name.
    history: "Table | None" = None  # Utility by period.
    figure: Figure | None = None
    noun: str = "rows"  # What a file calls the rows.
    readers: Audience = PYTHON  # Whom the summary and the notes are worded for.

    def __post_init__(self) -> None:
        # The further tables come from the same files, and so may not replace them either.
        details = {name: _guarding(detail, self.origin) for name, detail in self.details.items()}
        object.__setattr__(self, "details", details)
        if self.history is not None:
            object.__setattr__(self, "history", _guarding(self.history, self.origin))

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(self.cells)

    @property
    def summary(self) -> tuple[str, ...]:
        """What was read, and what was left out."""
        return tuple(self.readers.word(line) for line in self.origin.summary)

    @property
    def basis(self) -> str:
        """The data, the period and the filter that it rests on, in a line."""
        if not self.origin.summary:
            return ""
        data_read = f"{self.summary[0]}."
        periods = [str(line) for line in self.origin.summary if isinstance(line, Period)]
        filters = self.origin.filters
        chosen = [f"Only lines where {', '.join(filters)}."] if filters else []
        return " ".join([data_read, *periods, *chosen])

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know, as sentences: warnings, totals and hints."""
        notes = [*self.remarks, *self.overall.remarks, *self._hints]
        return tuple(self.readers.word(note) for note in notes)

    @property
    def warnings(self) -> tuple[str, ...]:
        """Those of the notes that limit how far the answer can be trusted."""
        remarks = (*self.remarks, *self.overall.remarks)
        return tuple(self.readers.word(note) for note in remarks if isinstance(note, Caution))

    @cached_property
    def _hints(self) -> list[Text]:
        if self.overall.advisor is None:
            return []
        return self.overall.advisor(self)

    def __len__(self) -> int:
        first_cells = next(iter(self.cells.values()))
        return int(first_cells.size)

    def __iter__(self) -> Iterator[Row]:
        for piece in self.pieces(_ROWS_AT_A_TIME):
            values_by_name = {}
            for column, cells in piece.cells.items():
                values_by_name[column.name] = cells.tolist()
                if isinstance(cells, ItemLists):
                    values_by_name[column.names] = cells.names()
            names = list(values_by_name)
            for row_values in zip(*values_by_name.values(), strict=True):
                yield Row(dict(zip(names, row_values, strict=True)))

    @overload
    def __getitem__(self, key: int) -> Row: ...
    @overload
    def __getitem__(self, key: str | Column) -> Array: ...
    @overload
    def __getitem__(self, key: slice | Positions | Mask) -> Self: ...
    def __getitem__(self, key: int | str | Column | slice | Positions | Mask) -> Row | Array | Self:
        """A row by its number, a column by its name, or a table of the chosen rows."""
        if isinstance(key, str | Column):
            return self._array(key)
        if isinstance(key, int | np.integer):
            return self._row(key)
        if isinstance(key, slice):
            return self._slice(key)
        return self._take(np.arange(len(self))[key])

    def head(self, rows: int = 5) -> Self:
        """The first `rows`."""
        return self[:rows]

    def _row(self, number: int | np.integer) -> Row:
        position = range(len(self))[number]  # As in a list: -1 is the last, and too far is refused.
        (row,) = self._take(np.array([position]))
        return row

    def _slice(self, chosen: slice) -> Self:
        all_rows = range(len(self))
        rows = all_rows[chosen]
        if rows == all_rows:
            return self  # It keeps what is true overall.
        return self._take(np.arange(rows.start, rows.stop, rows.step))

    def _take(self, rows: Positions) -> Self:
        taken = {column: cells.take(rows) for column, cells in self.cells.items()}
        title = _title_of_some(self.title, rows, len(self))
        return replace(self, title=title, cells=taken, overall=Overall())

    def _array(self, key: str | Column) -> Array:
        # The items' names are no column of their own: they come from the catalog.
        for column, cells in self.cells.items():
            if isinstance(cells, ItemLists) and key == column.names:
                return objects(cells.names())

        name = key if isinstance(key, str) else key.name
        cells = self.cells[self.column(name)]
        if isinstance(cells, Ragged | ItemLists):
            return objects(cells.tolist())
        if isinstance(cells, Amounts):
            return cells.numbers()
        return cells

    def column(self, name: str) -> Column:
        """The declaration of the column with this name: its `type`, `format` and `meaning`."""
        by_name = {column.name: column for column in self.cells}
        if name not in by_name:
            hint = suggestion(name, by_name) or f" The columns are {', '.join(by_name)}."
            raise KeyError(f"There is no column {name!r}.{hint}")
        return by_name[name]

    def pieces(self, rows: int, task: str | None = None) -> Iterator[Self]:
        """Yield tables of about so many `rows`, or of fewer if the rows hold many items.

        An empty table is one piece. With a `task`, progress is reported under that name.
        """
        # A piece has room for a fixed number of items. To keep to `rows`, even a short row takes
        # up 1 / rows of that room.
        row_sizes = np.full(len(self), _ITEMS_AT_A_TIME // rows)
        for cells in self.cells.values():
            if isinstance(cells, ItemLists):
                row_sizes = np.maximum(row_sizes, cells.numbers.lengths)

        budget = Budget(task=task) if task else None
        start = 0
        for run in runs_of(np.arange(len(self)), row_sizes, _ITEMS_AT_A_TIME):
            if budget is not None and start > 0:
                budget.report(start / len(self))
            stop = start + len(run)
            yield self[start:stop]
            start = stop

    def with_cells(self, cells: Mapping[Column, Cells]) -> Self:
        """A copy that has these columns too. Each takes the place of any of the same name."""
        # A name that comes again keeps its first place, and gets the later column.
        by_name = {column.name: column for column in [*self.cells, *cells]}
        all_cells = {**self.cells, **cells}
        return replace(self, cells={column: all_cells[column] for column in by_name.values()})

    def drawn_with(self, column: Column) -> Self:
        """A copy whose chart writes this column beside each bar, if it has bars."""
        figure = self.figure
        if isinstance(figure, Bars):
            figure = replace(figure, beside=(*figure.beside, column))
        elif isinstance(figure, Trends):
            bars = replace(figure.bars, beside=(*figure.bars.beside, column))
            figure = replace(figure, bars=bars)
        return replace(self, figure=figure)

    def with_remarks(self, *remarks: Text) -> Self:
        return replace(self, remarks=self.remarks + remarks)

    def worded_for(self, audience: Audience) -> Self:
        return replace(self, readers=audience)


def cells_of(table: Table, column: Column) -> Cells:
    """The cells of the table's column of that name, whose declaration may differ from this one."""
    return table.cells[table.column(column.name)]


def item_lists_of(table: Table, column: Column) -> ItemLists:
    """The cells of a column that must hold items."""
    cells = cells_of(table, column)
    if not isinstance(cells, ItemLists):
        raise TypeError(f"The column {column.name!r} does not hold items.")
    return cells


def amounts_of(table: Table, column: Column) -> Amounts:
    """The cells of a column that must hold exact amounts."""
    cells = cells_of(table, column)
    if not isinstance(cells, Amounts):
        raise TypeError(f"The column {column.name!r} does not hold exact amounts.")
    return cells


def _title_of_some(title: str, rows: Positions, row_count: int) -> str:
    """The title with a count that is still true: "Top 30" becomes "Top 5", or "5 selected"."""
    count = _LEADING_COUNT.match(title)
    if count is None:
        return title
    are_first = len(rows) > 0 and np.array_equal(rows, np.arange(len(rows)))
    if are_first and len(rows) == row_count:
        return title
    is_top = are_first and title.startswith("Top")
    new_count = f"Top {len(rows):,}" if is_top else f"{len(rows):,} selected"
    return new_count + title[count.end() :]


def _guarding(table: Table, origin: Origin) -> Table:
    """The table, made to refuse to overwrite the files of this origin too."""
    guarded = table.origin.guarding(origin)
    if guarded == table.origin:
        return table
    return replace(table, origin=guarded)
