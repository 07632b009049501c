"""A table as `templates/table.html` takes it: columns in their order, and cells as plain text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from gainset.model.arrays import TINY, Floats
from gainset.model.columns import SUPPORT, Column, Format
from gainset.model.figures import Bars
from gainset.model.tables import Table
from gainset.view.names import row_names
from gainset.writing.cell_texts import column_texts
from gainset.writing.display import shown_columns

ColumnKind = Literal["name", "text", "figure"]  # The style sheet has a class for each.
_MOST_KEY_FIGURES = 4
_ARROW = " → "


class GridColumn(NamedTuple):
    heading: str
    meaning: str
    kind: ColumnKind


class Link(NamedTuple):
    """What a click on a name asks of the explorer: to "open" an itemset, or choose a "product"."""

    action: Literal["open", "product"]
    target: Sequence[str] | str  # The labels of the itemset, or the label of the product.


class Bar(NamedTuple):
    """A row's value, drawn under its name."""

    length: float  # As a share of the longest.
    is_loss: bool


class GridRow(NamedTuple):
    """The text of each cell. All else belongs to the first."""

    texts: tuple[str, ...]
    link: Link | None = None
    bar: Bar | None = None
    further: Sequence[tuple[str, str]] = ()  # The headings and the texts that open on request.


@dataclass(frozen=True)
class Grid:
    title: str
    columns: list[GridColumn]
    rows: list[GridRow]
    further_columns: list[GridColumn] = field(default_factory=list)


def page_grid(table: Table, links: Sequence[Link] | None = None) -> Grid:
    """The table for a page: each row's names, one bar, and the few figures that matter.

    `links` has one for each row.
    """
    bars = None if table.figure is None else table.figure.on_page
    name_columns = _name_columns(table, bars)
    key_columns, further_columns = _other_columns(table, bars, name_columns)
    names = [_ARROW.join(sides) for sides in row_names(table, name_columns)]
    whole_names = map(_ARROW.join, _texts_by_row(table, name_columns))
    lengths = None if bars is None else _bars(table[bars.values[0]].astype(float))
    key_texts = _texts_by_row(table, key_columns)
    further_texts = _texts_by_row(table, further_columns)
    further_headings = [column.words for column in further_columns]

    rows = []
    for row, (name, whole_name) in enumerate(zip(names, whole_names, strict=True)):
        further = list(zip(further_headings, further_texts[row], strict=True))
        if len(name) < len(whole_name):
            further.append(("In full", whole_name))
        link = links[row] if links else None
        bar = lengths[row] if lengths else None
        rows.append(GridRow((name, *key_texts[row]), link, bar, further))

    name_column = GridColumn(
        heading=_ARROW.join(column.words for column in name_columns),
        meaning=" ".join(column.meaning for column in name_columns),
        kind="name",
    )
    columns = [name_column, *map(plainly, key_columns)]
    return Grid(table.title, columns, rows, list(map(plainly, further_columns)))


def plainly(column: Column) -> GridColumn:
    return GridColumn(column.words, column.meaning, _kind_of(column))


def notebook_grid(table: Table) -> Grid:
    """The table for a notebook, with the columns and the headings that a terminal shows."""
    columns = shown_columns(table)
    grid_columns = [
        GridColumn(column.heading, column.meaning, _kind_of(column)) for column in columns
    ]
    return Grid(table.title, grid_columns, list(map(GridRow, _texts_by_row(table, columns))))


def _kind_of(column: Column) -> ColumnKind:
    return "text" if column.is_text else "figure"


def _texts_by_row(table: Table, columns: list[Column]) -> list[tuple[str, ...]]:
    if not columns:
        return [()] * len(table)
    return list(zip(*(column_texts(table, column) for column in columns), strict=True))


def _shown_among(table: Table, wanted: Sequence[Column]) -> list[Column]:
    """The table's own shown columns of these names, in this order, each once."""
    by_name = {column.name: column for column in table.columns if column.shown}
    names = dict.fromkeys(column.name for column in wanted)
    return [by_name[name] for name in names if name in by_name]


def _name_columns(table: Table, bars: Bars | None) -> list[Column]:
    """The shown columns that name a row: its bar's labels, or else its items, or else the first."""
    if bars is not None and (labels := _shown_among(table, bars.labels)):
        return labels
    shown = [column for column in table.columns if column.shown]
    return [column for column in shown if column.format is Format.ITEMS] or shown[:1]


def _other_columns(
    table: Table, bars: Bars | None, name_columns: list[Column]
) -> tuple[list[Column], list[Column]]:
    """The key figures, which are those of the chart and the orders; and all the rest."""
    others = [column for column in table.columns if column.shown and column not in name_columns]
    if bars is None:
        key = [column for column in others if not column.listed]
    else:
        key = _shown_among(table, [*bars.values, *bars.beside])
        if len(key) < _MOST_KEY_FIGURES:
            key = _shown_among(table, [*bars.values, SUPPORT, *bars.beside])
        if len(others) <= _MOST_KEY_FIGURES:
            key += [column for column in others if column not in key]
    key = key[:_MOST_KEY_FIGURES]
    return key, [column for column in others if column not in key]


def _bars(values: Floats) -> list[Bar]:
    """A bar for each value, of length |value| / the largest |value|. An infinite one is full."""
    sizes = np.nan_to_num(np.abs(values), nan=0, posinf=0)
    lengths = np.where(np.isinf(values), 1, sizes / sizes.max(initial=TINY))
    return [
        Bar(length, is_loss=value < 0)
        for length, value in zip(lengths.tolist(), values.tolist(), strict=True)
    ]
