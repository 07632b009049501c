"""Results as text for people."""

import html
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from gainset.model.amounts import Amounts, money, shown_decimals
from gainset.model.arrays import objects
from gainset.model.catalog import ItemLists
from gainset.model.columns import ITEMS, SUPPORT, Column, Format
from gainset.model.figures import Hierarchy
from gainset.model.messages import printable
from gainset.model.ragged import Ragged
from gainset.model.tables import Cells, Table
from gainset.model.transactions import BLANK_TIME

_ROWS_AT_A_TIME = 10_000
_PREVIEW_WIDTH, _NARROWEST_LAST_COLUMN = 100, 20
_SMALLEST_PLAIN_NUMBER = 0.01


def _number(value: float) -> str:
    if abs(value) >= 1 or not value:
        return f"{value:,.2f}"
    return f"{value:.3f}" if abs(value) >= _SMALLEST_PLAIN_NUMBER else f"{value:.2g}"


def _time(value: datetime | int) -> str:
    if isinstance(value, int):
        return "" if value == BLANK_TIME else str(value)
    if value.second:
        return f"{value:%Y-%m-%d %H:%M:%S}"
    return f"{value:%Y-%m-%d %H:%M}" if value.hour or value.minute else f"{value:%Y-%m-%d}"


_SPELLINGS: dict[Format, Callable[[Any], str]] = {
    Format.COUNT: "{:,}".format,
    Format.NUMBER: _number,
    Format.SHARE: "{:.1%}".format,
    Format.CHANGE: "{:+z.0%}".format,
    Format.WEIGHT: "{:+.2f}".format,
    Format.ID: lambda value: printable(str(value)),
    Format.TEXT: printable,
    Format.TIME: _time,
    Format.FLAG: lambda value: "yes" if value else "no",
}


def texts_of(column: Column, cells: Cells) -> list[str]:
    """Each cell in its column's format. A missing value is blank."""
    if isinstance(cells, Amounts):
        decimals = shown_decimals(cells.units, cells.scale)
        return [money(units, cells.scale, decimals) for units in cells.units.tolist()]
    if isinstance(cells, ItemLists):
        rows = cells.spelt(cells.catalog.distinct_names)
        return [printable(cells.catalog.joiner.join(row)) for row in rows]
    if isinstance(cells, Ragged):
        return [" / ".join(texts_of(column, cells.at(row))) for row in range(cells.size)]
    spelling = _SPELLINGS[column.format]
    return ["" if value is None or value != value else spelling(value) for value in cells.tolist()]


def column_texts(table: Table, column: Column) -> list[str]:
    return texts_of(column, table.cells[table.column(column.name)])


def shown_columns(table: Table) -> list[Column]:
    """Items come last, where they can run on."""
    shown = [column for column in table.columns if column.shown]
    return sorted(shown, key=lambda column: column.format is Format.ITEMS)


class Branch(NamedTuple):
    """A line of a tree."""

    row: int
    depth: int
    parent: int  # A line, or -1.


def branches_of(table: Table, tree: Hierarchy) -> list[Branch]:
    """The highest rows, the commonest first, each followed by its parts."""
    rows = {number: row for row, number in enumerate(table[tree.number].tolist())}
    parts = [[rows[part] for part in own if part in rows] for own in table[tree.parts]]
    inner = {part for own in parts for part in own}
    by_support = np.argsort(-table[SUPPORT], kind="stable").tolist()
    waiting = [Branch(row, 0, -1) for row in reversed(by_support) if row not in inner]
    lines = []
    while waiting:
        lines.append(line := waiting.pop())
        waiting += [
            Branch(part, line.depth + 1, len(lines) - 1) for part in reversed(parts[line.row])
        ]
    return lines


def _as_tree(table: Table, tree: Hierarchy) -> Table:
    lines = branches_of(table, tree)
    ordered = table[np.array([line.row for line in lines], np.int64)]
    last_parts = {line.parent: number for number, line in enumerate(lines)}
    leads, texts = {-1: ""}, texts_of(ITEMS, ordered.cells[ITEMS])
    for number, (_, depth, parent) in enumerate(lines):
        branch = below = ""
        if depth:
            branch, below = ("└ ", "  ") if last_parts[parent] == number else ("├ ", "│ ")
        texts[number], leads[number] = leads[parent] + branch + texts[number], leads[parent] + below
    kept = {c: cells for c, cells in ordered.cells.items() if c not in (ITEMS, tree.parts)}
    return Table(table.title, kept | {replace(ITEMS, format=Format.TEXT): objects(texts)})


def text_lines(table: Table, width: int | None = None) -> Iterator[str]:
    """Aligned columns. With a width, the last column wraps."""
    if isinstance(table.figure, Hierarchy):
        table = _as_tree(table, table.figure)
    columns = shown_columns(table)
    sides = ["<" if column.is_text else ">" for column in columns]
    widths = [0] * len(columns)
    for number, part in enumerate(table.pieces(_ROWS_AT_A_TIME, "Writing")):
        texts = [texts_of(column, part.cells[column]) for column in columns]
        if number == 0:
            texts = [[printable(c.heading), *own] for c, own in zip(columns, texts, strict=True)]
        widths = [max(old, *map(len, own)) for old, own in zip(widths, texts, strict=True)]
        *left, right = (f"{{:{side}{size}}}" for side, size in zip(sides, widths, strict=True))
        template = "".join(f"{cell}  " for cell in left)
        for row in zip(*texts, strict=True):
            lead, last = template.format(*row), right.format(row[-1]).rstrip()
            if width and len(last) > width - len(lead) >= _NARROWEST_LAST_COLUMN:
                wrapped = textwrap.wrap(last, width - len(lead), break_on_hyphens=False)
                last = f"\n{' ' * len(lead)}".join(wrapped)
            yield (lead + last).rstrip()


def html_table(table: Table) -> str:
    columns = shown_columns(table)
    styles = [f'style="text-align:{"left" if column.is_text else "right"}"' for column in columns]
    head = "".join(
        f'<th {style} title="{html.escape(column.meaning)}">{html.escape(column.heading)}</th>'
        for style, column in zip(styles, columns, strict=True)
    )
    rows = []
    for texts in zip(*(texts_of(column, table.cells[column]) for column in columns), strict=True):
        cells = (
            f"<td {style}>{html.escape(text)}</td>"
            for style, text in zip(styles, texts, strict=True)
        )
        rows.append(f"<tr>{''.join(cells)}</tr>")
    return f"<table><thead><tr>{head}</tr></thead><tbody>{''.join(rows)}</tbody></table>"


def preview(table: Table, rows: int, as_html: bool) -> str:
    notes = list(map(printable, table.notes))
    if len(table) > rows:
        notes.insert(0, f"… and {len(table) - rows:,} more rows.")
    if not as_html:
        return "\n".join(
            [printable(table.title), *text_lines(table[:rows], _PREVIEW_WIDTH), *notes]
        )
    title = f"<p><b>{html.escape(table.title)}</b></p>"
    after = "".join(f"<p>{html.escape(note)}</p>" for note in notes)
    return (
        f'<div class="tex2jax_ignore mathjax_ignore">{title}{html_table(table[:rows])}{after}</div>'
    )
