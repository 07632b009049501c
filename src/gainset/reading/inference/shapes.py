"""Whether the first rows of a text or a sheet are a table, or lines of items of any length."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gainset.model.errors import InputError
from gainset.reading.cells.grids import name_columns
from gainset.reading.cells.headers import is_like, known_meanings, numbered_run
from gainset.reading.inference.text_rows import (
    are_baskets,
    are_whole_numbers,
    filled_cells,
    has_a_known_header,
    leading_column,
    trimmed,
)
from gainset.reading.options import ReadOptions
from gainset.reading.spec import ReadSpec

# Options that name a column, and so say that the text is a table.
_COLUMN_OPTIONS = ("transaction", "item", "quantity", "price", "utility", "cost", "discount")
_COMMENT = re.compile(r"[#%]( |$)|sep=")
_ITEM_SEPARATOR = re.compile(r"[,;|]")
_COLUMN_SEPARATOR = re.compile(r"[,;|\t]")
_ANY_SEPARATORS = re.compile(r"[,;|\s]+")
_SURELY_A_HEADER = 3  # So many known names of columns.

TextRows = Sequence[Sequence[str]]


class ItemCells(NamedTuple):
    """Where the items are, in lines of any length."""

    top: int = 0  # The first row with any.
    header: str = ""  # The header or title above that row.
    before: tuple[str, ...] = ()  # Names for the cells that lead each line.
    are_quoted: bool = False  # A line's items are all in one cell.


class Shape(NamedTuple):
    has_header: bool
    item_cells: ItemCells | None = None  # None for a table.


def saved_shape(spec: ReadSpec, rows: TextRows) -> Shape:
    """The shape that a settings file describes. The rows only show where the items start."""
    if spec.layout != "baskets":
        return Shape(has_header=not spec.no_header)
    cells = ItemCells(before=spec.not_items, are_quoted=spec.item_separator is not None)
    filled = _filled_positions(_stripped(rows))
    if not filled:
        return Shape(has_header=False, item_cells=cells)
    top = filled[0]
    if spec.no_header:
        return Shape(has_header=False, item_cells=cells._replace(top=top))
    header = ",".join(trimmed(rows[top]))
    return Shape(has_header=True, item_cells=cells._replace(top=top + 1, header=header))


def shape_of(options: ReadOptions, rows: TextRows) -> Shape:
    """The shape that the options ask for, or else the one that the first rows show."""
    layout = "baskets" if options.input_format == "baskets" else options.layout
    has_header = "no_header" not in options.given
    rows = _stripped(rows)
    filled = _filled_positions(rows)
    if not filled or layout in ("lines", "cell", "matrix"):
        return Shape(has_header)
    if layout == "baskets":
        has_one_column = all(len(trimmed(row)) <= 1 for row in rows)
        is_split_as_told = has_one_column and "item_separator" in options.given
        return Shape(has_header=False, item_cells=ItemCells(are_quoted=is_split_as_told))

    is_wide = layout == "wide"
    top = filled[0]
    filled_rows = [rows[position] for position in filled]
    below_title = _below_any_title(rows, filled)
    if all(len(trimmed(row)) == 1 for row in filled_rows):
        cells = [row[0] for row in filled_rows]
        if is_wide:
            return Shape(has_header=True, item_cells=ItemCells(top=top + 1, header=cells[0]))
        return _of_one_column(cells, below_title, options)

    if has_header:
        item_cells = _under_a_short_header(filled_rows, top, is_wide=is_wide)
        if item_cells is not None:
            return Shape(has_header=True, item_cells=item_cells)
        if is_wide or has_a_known_header(rows):
            return Shape(has_header=True)
    if options.any_of(*_COLUMN_OPTIONS):
        return Shape(has_header)

    leading = leading_column(filled_rows)
    if leading and (is_wide or are_baskets([row[1:] for row in filled_rows])):
        return Shape(has_header=False, item_cells=below_title._replace(before=(leading,)))
    if is_wide or are_baskets(filled_rows):
        return Shape(has_header=False, item_cells=below_title)
    return Shape(has_header)


def _stripped(rows: TextRows) -> TextRows:
    return [[cell.strip() for cell in row] for row in rows]


def _filled_positions(rows: TextRows) -> list[int]:
    """The positions of the rows that are neither blank nor comments."""
    return [
        position for position, row in enumerate(rows) if any(row) and not _COMMENT.match(row[0])
    ]


def _below_any_title(rows: TextRows, filled: list[int]) -> ItemCells:
    """Where items would start. A title is one cell that occurs nowhere else, above a lone gap."""
    top, *below = filled
    first_cells = trimmed(rows[top])
    after_one_gap = top + 2
    is_set_apart = len(below) > 1 and below == list(
        range(after_one_gap, after_one_gap + len(below))
    )
    if is_set_apart and len(first_cells) == 1:
        title = first_cells[0]
        would_be_item = _ITEM_SEPARATOR.split(title)[0]
        text_below = " ".join(filled_cells(rows[position] for position in below))
        if would_be_item not in text_below:
            return ItemCells(top=top + 1, header=title)
    return ItemCells(top=top)


def _of_one_column(cells: list[str], item_cells: ItemCells, options: ReadOptions) -> Shape:
    """The shape of rows with one cell each: a table of one column, or a basket in each cell."""
    is_named = is_like(cells[0], "items", "name", "transaction") or options.any_of(*_COLUMN_OPTIONS)
    if is_named and "no_header" not in options.given:
        return Shape(has_header=True)
    if _is_an_unsplit_table(cells):
        raise InputError(
            f"The header {cells[0]!r} is one cell. Save the table with commas or tabs between "
            "its columns."
        )
    are_quoted = "item_separator" in options.given or any(map(_ITEM_SEPARATOR.search, cells))
    return Shape(has_header=False, item_cells=item_cells._replace(are_quoted=are_quoted))


def _is_an_unsplit_table(cells: list[str]) -> bool:
    """Whether the first cell holds a whole header, as "order item price" does."""
    header = cells[0]
    words = _COLUMN_SEPARATOR.split(header) if _COLUMN_SEPARATOR.search(header) else header.split()
    meanings = known_meanings(words)
    if len(words) > 1 and meanings >= min(len(words), _SURELY_A_HEADER):
        return True
    widths = {len(_ANY_SEPARATORS.split(cell)) for cell in cells}
    return meanings > 1 and len(widths) == 1


def _under_a_short_header(rows: TextRows, top: int, *, is_wide: bool) -> ItemCells | None:
    """Where the items are, if the first row is a header with fewer cells than some lines.

    Such are `items`, `id,items` and `id,Item 1,Item 2`. `top` is that row's position in the text.
    """
    header = trimmed(rows[0])
    body = rows[1:]
    has_longer_rows = any(len(trimmed(row)) > len(header) for row in body)
    last_is_an_item = any(header[-1] in row for row in body)
    if not has_longer_rows or last_is_an_item:
        return None

    numbered = [] if are_whole_numbers(filled_cells(body)) else numbered_run(header)
    if numbered and header[-len(numbered) :] == numbered:
        item_headers = len(numbered)
    elif is_wide or (_names_the_items(header) and not has_a_known_header(body)):
        item_headers = 1
    else:
        return None
    before = name_columns(header, width=len(header) - item_headers, has_header=True)
    return ItemCells(top=top + 1, header=",".join(header), before=tuple(before))


def _names_the_items(header: Sequence[str]) -> bool:
    """Whether the header ends in a word like Items, or is the one word Product or Order."""
    if is_like(header[-1], "items"):
        return True
    return len(header) == 1 and is_like(header[0], "name", "transaction")
