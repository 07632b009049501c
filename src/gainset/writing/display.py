"""Results as aligned lines of text, for a terminal."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import accumulate

from gainset.model.columns import Column, Format
from gainset.model.figures import Hierarchy
from gainset.model.messages import printable
from gainset.model.tables import Table
from gainset.writing.cell_texts import texts_of
from gainset.writing.tree import as_tree

_ROWS_AT_A_TIME = 10_000
_PREVIEW_WIDTH = 100
_NARROWEST_WRAPPED_COLUMN = 20
_GAP = "  "  # Between columns.


def shown_columns(table: Table) -> list[Column]:
    """The columns that a person sees. Items come last, where they can run on."""
    shown = [column for column in table.columns if column.shown]
    item_columns = [column for column in shown if column.format is Format.ITEMS]
    other_columns = [column for column in shown if column.format is not Format.ITEMS]
    return other_columns + item_columns


def text_lines(table: Table, width: int | None = None) -> Iterator[str]:
    """Yield the headings and then each row, in aligned columns. With a width, the last one wraps.

    The table is spelt a piece at a time, so a column of a long table may widen on the way.
    """
    if isinstance(table.figure, Hierarchy):
        table = as_tree(table, table.figure)
    columns = shown_columns(table)
    column_widths = dict.fromkeys(columns, 0)
    for piece_number, piece in enumerate(table.pieces(_ROWS_AT_A_TIME, task="Writing")):
        padded_columns = []
        for column in columns:
            texts = texts_of(column, piece.cells[column])
            if piece_number == 0:
                texts.insert(0, printable(column.heading))
            column_widths[column] = max(column_widths[column], *map(_width_of, texts))
            padded_columns.append(_padded(texts, column, column_widths[column]))

        for row_texts in zip(*padded_columns, strict=True):
            line = _GAP.join(row_texts).rstrip()
            if width and _width_of(line) > width:
                line = _wrapped(row_texts, width)
            yield line


def _width_of(text: str) -> int:
    """How many of a terminal's cells it takes. A Chinese character takes two."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _padded(texts: list[str], column: Column, width: int) -> list[str]:
    """The texts filled to the width: words stand on the left, and figures on the right."""
    if column.is_text:
        return [text + " " * (width - _width_of(text)) for text in texts]
    return [text.rjust(width) for text in texts]


def _wrapped(row_texts: Sequence[str], width: int) -> str:
    """The row with its last column wrapped. With no room, that goes below the one before."""
    starts = list(accumulate((_width_of(text) + len(_GAP) for text in row_texts), initial=0))
    for first_wrapped in (len(row_texts) - 1, max(len(row_texts) - 2, 0)):
        start = starts[first_wrapped]
        if width - start >= _NARROWEST_WRAPPED_COLUMN:
            lines = [
                line for text in row_texts[first_wrapped:] for line in _lines(text, width - start)
            ]
            line_break = "\n" + " " * start
            return _GAP.join([*row_texts[:first_wrapped], line_break.join(lines)])
    return _GAP.join(row_texts).rstrip()


def _lines(text: str, room: int) -> list[str]:
    text = text.rstrip()
    characters = room * len(text) // max(_width_of(text), 1)
    return textwrap.wrap(text, max(characters, 1), break_on_hyphens=False)


def preview_notes(table: Table, rows: int) -> list[str]:
    """What stands below a preview of the first `rows`: how many more there are, and the notes."""
    notes = [printable(note) for note in table.notes]
    if len(table) > rows:
        notes.insert(0, f"… and {len(table) - rows:,} more rows.")
    return notes


def preview(table: Table, rows: int) -> str:
    """The title, the first `rows` and the notes, as text."""
    lines = [printable(table.title)]
    lines += text_lines(table[:rows], _PREVIEW_WIDTH)
    lines += preview_notes(table, rows)
    return "\n".join(lines)
