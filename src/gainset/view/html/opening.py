"""The sentences around a result's rows: the answer, what it rests on, warnings and notes."""

from dataclasses import dataclass

import numpy as np

from gainset.model.catalog import ItemLists
from gainset.model.columns import SUPPORT, Column
from gainset.model.figures import Bars
from gainset.model.messages import counted
from gainset.model.tables import Table, cells_of
from gainset.view.names import few_of, in_reading_order
from gainset.writing.cell_texts import column_texts

_ITEMS_IN_A_HEADLINE = 3


@dataclass(frozen=True)
class Opening:
    answer: str
    question: str  # The result's title, which is the answer too if no row is.
    basis: str
    warnings: tuple[str, ...]
    notes: tuple[str, ...]  # The others, which go below the rows.


def opening_of(table: Table) -> Opening:
    # The title's first phrase is ours, and the rest may hold names.
    subject, comma, conditions = table.title.partition(", ")
    question = subject.replace("by added utility", "by value").replace("by utility", "by value")
    question += comma + conditions
    warnings = table.warnings
    notes = [note for note in table.notes if note not in warnings]
    if not len(table):  # Why that is so then goes first.
        reasons = [table.readers.word(remark) for remark in table.overall.remarks]
        notes.sort(key=lambda note: note not in reasons)
    return Opening(
        answer=_headline(table) or question,
        question=question,
        basis=table.basis,
        warnings=warnings,
        notes=tuple(notes),
    )


def _headline(table: Table) -> str:
    """The figure's sentence on the first row; or nothing, if that would not be true."""
    bars = None if table.figure is None else table.figure.on_page
    if bars is None or not bars.headline:
        return ""
    if not len(table):
        return "Nothing meets these conditions." if table.complete else "Nothing was found in time."
    sizes = np.abs(table[bars.values[0]])
    if bars.is_ranking and sizes[0] < sizes.max():
        return ""
    return bars.headline.format_map(_words_for(in_reading_order(table)[:1], bars))


def _words_for(row: Table, bars: Bars) -> dict[str, str]:
    words = {column.name: _short_text(row, column) for column in row.columns}
    value = words[bars.values[0].name]
    in_orders = ""
    if SUPPORT.name in words and bars.values[0].name != SUPPORT.name:
        in_orders = f", in {counted(int(row[SUPPORT][0]), 'order')}"
    return words | {
        "name": " → ".join(words[column.name] for column in bars.labels),
        "measure": bars.values[0].words.lower(),
        "value": value,
        "size": value.lstrip("+-"),
        "in_orders": in_orders,
    }


def _short_text(row: Table, column: Column) -> str:
    cells = cells_of(row, column)
    if not isinstance(cells, ItemLists):
        return column_texts(row, column)[0]
    (names,) = cells.spelt(cells.catalog.distinct_names)
    return few_of(names, cells.catalog.joiner, _ITEMS_IN_A_HEADLINE)
