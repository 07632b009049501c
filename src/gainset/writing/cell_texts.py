"""How a person sees each cell: the same text in a terminal, on a page and in a chart."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from gainset.model.amounts import Amounts, money, shown_decimals
from gainset.model.catalog import ItemLists
from gainset.model.columns import Column, Format
from gainset.model.messages import printable
from gainset.model.ragged import Ragged
from gainset.model.tables import Cells, Table, cells_of
from gainset.model.transactions import BLANK_TIME

_SMALLEST_PLAIN_NUMBER = 0.01


def _number(value: float) -> str:
    """The number with more decimals the smaller it is: 1,234.50, 0.123, or 0.0012."""
    if value == 0 or abs(value) >= 1:
        return f"{value:,.2f}"
    if abs(value) >= _SMALLEST_PLAIN_NUMBER:
        return f"{value:.3f}"
    return f"{value:.2g}"


def _time(value: datetime | int) -> str:
    """The number of a period; or a date, with as much of the clock's time as is not zero."""
    if isinstance(value, int):
        return "" if value == BLANK_TIME else str(value)
    if value.second:
        return f"{value:%Y-%m-%d %H:%M:%S}"
    if value.hour or value.minute:
        return f"{value:%Y-%m-%d %H:%M}"
    return f"{value:%Y-%m-%d}"


# Each takes a cell of its format's type.
_SPELLINGS: dict[Format, Callable[[Any], str]] = {
    Format.COUNT: "{:,}".format,
    Format.NUMBER: _number,
    Format.SHARE: "{:.1%}".format,
    Format.CHANGE: "{:+z.0%}".format,  # The z turns -0% into +0%.
    Format.GAP: lambda gap: ("+" if gap > 0 else "") + _number(gap),
    Format.WEIGHT: "{:+.2f}".format,
    Format.ID: lambda label: printable(str(label)),
    Format.TEXT: printable,
    Format.TIME: _time,
    Format.FLAG: lambda is_true: "yes" if is_true else "no",
}


def is_missing(value: object) -> bool:
    """Whether a cell is None or NaN, which alone is unequal to itself."""
    return value is None or value != value


def texts_of(column: Column, cells: Cells) -> list[str]:
    """The text of each cell, in the column's format. A missing value is blank."""
    if isinstance(cells, Amounts):
        decimals = shown_decimals(cells.units, cells.scale)
        return [money(units, cells.scale, decimals) for units in cells.units.tolist()]
    if isinstance(cells, ItemLists):
        names_by_row = cells.spelt(cells.catalog.distinct_names)
        return [printable(cells.catalog.joiner.join(names)) for names in names_by_row]
    if isinstance(cells, Ragged):
        return [" / ".join(texts_of(column, cells.at(row))) for row in range(cells.size)]
    spell = _SPELLINGS[column.format]
    return ["" if is_missing(value) else spell(value) for value in cells.tolist()]


def column_texts(table: Table, column: Column) -> list[str]:
    """The text of each cell in this column of the table."""
    return texts_of(column, cells_of(table, column))
