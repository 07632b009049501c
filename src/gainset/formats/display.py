"""Results as text for people."""

import html
import math
import re
import textwrap
from collections.abc import Iterator
from typing import cast

import numpy as np

from gainset.model.amounts import Amounts, spell
from gainset.model.arrays import objects
from gainset.model.errors import printable
from gainset.model.tables import Column, Lists, Table

_ROWS_AT_A_TIME = 10_000
_SHARES = re.compile(r"(^|_)(shares?|confidence|covered|change|trend|found|captured)$")


def _number(value: float, name: str) -> str:
    if math.isnan(value):
        return ""
    if _SHARES.search(name):
        return f"{value:+z.0%}" if name in ("change", "trend") else f"{value:.1%}"
    if name.startswith("weight"):
        return f"{value:+.2f}"
    if abs(value) >= 1 or not value:
        return f"{value:,.2f}"
    return f"{value:.3f}" if abs(value) >= 0.01 else f"{value:.2g}"


def cells_of(name: str, column: Column) -> list[str]:
    if isinstance(column, Amounts):
        # Prices of 0.001 give a scale whose last zeros say nothing.
        units, scale = column.units, column.scale
        while scale > 2 and not (units % 10).any():
            units, scale = units // 10, scale - 1
        return [spell(amount, scale, decimals=scale) for amount in units.tolist()]
    if isinstance(column, Lists):
        if column.catalog is not None:
            rows = column.tolist(column.catalog.distinct_names)
            return [printable(column.catalog.joiner.join(row)) for row in rows]
        return [
            printable(" / ".join(cells_of(name, column.row(row)))) for row in range(len(column))
        ]
    if column.dtype.kind == "f":
        return [_number(value, name) for value in column.tolist()]
    if column.dtype.kind in "iu" and name not in ("transaction", "time"):
        return [f"{value:,}" for value in column.tolist()]
    if column.dtype.kind == "M":
        return [
            re.sub("T00:00:00|:00$|NaT", "", text).replace("T", " ")
            for text in np.datetime_as_string(column)
        ]
    return [printable(str(value)) for value in column.tolist()]


def is_text(column: Column) -> bool:
    return isinstance(column, Lists) or (isinstance(column, np.ndarray) and column.dtype == object)


def shown_columns(table: Table) -> list[str]:
    """Items come last, where they can run on. A rule's two sides make its items needless."""
    names = [name for name in table.columns if name != "items" or "antecedent" not in table.columns]
    if table.kind == "costs":
        names.remove("utility")  # The total, which says no more than the average and the support.
    return sorted(
        names,
        key=lambda name: (
            isinstance(column := table.columns[name], Lists) and column.catalog is not None
        ),
    )


def heading(name: str) -> str:
    return name.replace("_", " ")


def hierarchy(atoms: Table) -> list[tuple[int, int, int]]:
    """A dictionary's highest atoms, the commonest first, each followed by its parts.

    A line is an atom's row, its depth, and its parent's line or -1.
    """
    rows = {atom: row for row, atom in enumerate(atoms.numbers("atom").tolist())}
    parts = [
        [rows[part] for part in row if part in rows]
        for row in cast(Lists, atoms.columns["parts"]).tolist()
    ]
    inner = {part for row in parts for part in row}
    by_support = np.argsort(-atoms.numbers("support"), kind="stable").tolist()
    waiting = [(row, 0, -1) for row in reversed(by_support) if row not in inner]
    lines = []
    while waiting:
        lines.append(waiting.pop())
        row, depth, _ = lines[-1]
        waiting += [(part, depth + 1, len(lines) - 1) for part in reversed(parts[row])]
    return lines


def _as_tree(atoms: Table) -> Table:
    lines = hierarchy(atoms)
    tree = atoms[np.array([row for row, _, _ in lines], np.int64)]
    last_parts = {parent: line for line, (_, _, parent) in enumerate(lines)}
    leads, texts = {-1: ""}, cells_of("items", tree.columns["items"])
    for line, (_, depth, parent) in enumerate(lines):
        branch, below = (
            ("", "") if not depth else ("└ ", "  ") if last_parts[parent] == line else ("├ ", "│ ")
        )
        texts[line], leads[line] = leads[parent] + branch + texts[line], leads[parent] + below
    kept = {
        name: column
        for name, column in tree.columns.items()
        if name not in ("items", "parts", "layer_loss")
    }
    return Table(atoms.title, kept | {"items": objects(texts)})


def text_lines(table: Table, width: int | None = None) -> Iterator[str]:
    """Aligned columns. With a width, the last column wraps."""
    table = _as_tree(table) if table.kind == "dictionary" else table
    names = shown_columns(table)
    widths = [len(name) for name in names]
    for start in range(0, max(len(table), 1), _ROWS_AT_A_TIME):
        part = table[start : start + _ROWS_AT_A_TIME]
        columns = [
            [heading(name)] * (not start) + cells_of(name, part.columns[name]) for name in names
        ]
        widths = [max(old, *map(len, cells)) for old, cells in zip(widths, columns, strict=True)]
        pads = [str.ljust if is_text(table.columns[name]) else str.rjust for name in names]
        for row in zip(*columns, strict=True):
            *left, last = (
                pad(cell, size) for pad, cell, size in zip(pads, row, widths, strict=True)
            )
            lead, last = "".join(f"{cell}  " for cell in left), last.rstrip()
            if width and len(lead) + len(last) > width >= len(lead) + 20:
                last = f"\n{' ' * len(lead)}".join(
                    textwrap.wrap(last, width - len(lead), break_on_hyphens=False)
                )
            yield (lead + last).rstrip()


def html_table(table: Table) -> str:
    names = shown_columns(table)
    sides = ["left" if is_text(table.columns[name]) else "right" for name in names]

    def row(tag: str, cells: tuple[str, ...]) -> str:
        pairs = zip(sides, cells, strict=True)
        return (
            "<tr>"
            + "".join(
                f'<{tag} style="text-align:{side}">{html.escape(cell)}</{tag}>'
                for side, cell in pairs
            )
            + "</tr>"
        )

    body = zip(*(cells_of(name, table.columns[name]) for name in names), strict=True)
    head = row("th", tuple(map(heading, names)))
    rows = "".join(row("td", cells) for cells in body)
    return f"<table><thead>{head}</thead><tbody>{rows}</tbody></table>"


def preview(table: Table, rows: int, as_html: bool) -> str:
    notes = [f"… and {len(table) - rows:,} more rows."] * (len(table) > rows) + list(
        map(printable, table.notes)
    )
    if not as_html:
        return "\n".join([printable(table.title), *text_lines(table[:rows], 100), *notes])
    title, after = (
        html.escape(table.title),
        "".join(f"<p>{html.escape(note)}</p>" for note in notes),
    )
    return (
        '<div class="tex2jax_ignore '
        f'mathjax_ignore"><p><b>{title}</b></p>{html_table(table[:rows])}{after}</div>'
    )
