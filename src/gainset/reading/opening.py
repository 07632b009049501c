"""Opens files as one grid: a table under its header, or lines whose cells are items."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from gainset.model.errors import InputError
from gainset.model.keywords import Label
from gainset.model.messages import Option, Text, counted, some_names
from gainset.reading.cells.grids import Grid, header_row
from gainset.reading.cells.labels import tidy
from gainset.reading.cells.stacking import stacked
from gainset.reading.inference.shapes import ItemCells, Shape, TextRows
from gainset.reading.layouts.baskets import ITEM_CELLS
from gainset.reading.layouts.named_spmf import named_spmf_grid, named_spmf_separator
from gainset.reading.sources.delimited import (
    first_rows,
    line_cells,
    read_delimited,
    separator_of,
    with_header_unquoted,
    with_plain_lines,
)
from gainset.reading.sources.excel import as_text, sheet_grid, sheets_of
from gainset.reading.sources.files import File
from gainset.reading.sources.frames import grid_of_json
from gainset.reading.sources.locating import Located
from gainset.reading.sources.parquet import Parquet

ShapeOf = Callable[[TextRows], Shape]  # From the first rows of a text or a sheet.


def parquet_of(located: Located) -> Parquet:
    return Parquet.of(located.name, located.paths, located.is_collection, located.notes)


def table_of_files(
    name: str, files: Sequence[File], has_header: bool = True, sheets: Sequence[Label] = ()
) -> Grid:
    """For files that can only be tables, such as one of products."""
    tables = [replace(file, format=None) if file.format == "spmf-plain" else file for file in files]
    return grid_of_files(name, tables, lambda rows: Shape(has_header), sheets, for_orders=False)


def grid_of_files(
    name: str,
    files: Sequence[File],
    shape_of: ShapeOf,
    sheets: Sequence[Label] = (),
    *,
    for_orders: bool = True,
) -> Grid:
    if sheets and not any(file.format == "excel" for file in files):
        raise InputError(
            Option("sheet"), f" does not apply to {name}, which is not a workbook. Leave it out."
        )
    return stacked(
        name,
        [grid for file in files for grid in _grids(file, shape_of, sheets, for_orders=for_orders)],
    )


def _grids(
    file: File, shape_of: ShapeOf, sheets: Sequence[Label], *, for_orders: bool
) -> Iterator[Grid]:
    if file.format == "parquet":
        yield Parquet.of(file.name, [file.content], notes=file.notes).grid()
    elif file.format == "json":
        yield grid_of_json(file)
    elif file.format == "excel":
        yield from _workbook(file, shape_of, sheets, for_orders=for_orders)
    else:
        yield _text(with_plain_lines(file), shape_of)


def _workbook(
    file: File, shape_of: ShapeOf, wanted: Sequence[Label], *, for_orders: bool
) -> Iterator[Grid]:
    sheets, passed_over = sheets_of(file, wanted, for_orders=for_orders)
    for name, rows in sheets.items():
        if len(sheets) == 1:
            grid = _sheet(file.name, rows, shape_of)
            note = f"Sheet: {name}."
            if passed_over:
                note += f" Not read, as they have no order lines: {some_names(passed_over)}."
            yield replace(grid, notes=(*file.notes, note, *grid.notes))
        else:
            grid = _sheet(f"{name} in {file.name}", rows, shape_of)
            yield replace(grid, notes=(*file.notes, *grid.notes))


def _sheet(source: str, rows: list[list[Any]], shape_of: ShapeOf) -> Grid:
    texts = as_text(rows)
    shape = shape_of(texts)
    if shape.item_cells is None:
        return sheet_grid(source, rows, header_row(texts, shape.has_header), shape.has_header)
    cells = sheet_grid(source, rows, 0, has_header=False)
    frame = cells.load(cells.headers, None)
    lists = frame.select(cells=pl.concat_list(tidy(column).cast(pl.String) for column in frame))
    return _lines_of_items(source, lists.with_row_index("line", 1), shape.item_cells, ())


def _text(file: File, shape_of: ShapeOf) -> Grid:
    if file.format == "spmf-plain":
        lines = line_cells(file, "").filter(~pl.col("cells").list.first().str.contains("^[@#%]"))
        return _lines_of_items(file.name, lines, ItemCells(), file.notes)
    if file.format is None and (between_items := named_spmf_separator(file.content)):
        grid = named_spmf_grid(file.name, file.content, between_items)
        return replace(grid, notes=(*file.notes, *grid.notes))
    separator = separator_of(file)
    file = with_header_unquoted(file, separator)
    shape = shape_of(first_rows(file.content, separator or ","))
    if shape.item_cells is None:
        return read_delimited(file, shape.has_header, separator or ",")
    if shape.item_cells.are_quoted:
        lines = line_cells(file, separator or ",")
        return _lines_of_items(file.name, lines, shape.item_cells, file.notes)
    between = repr(separator) if separator else "spaces"
    notes = (*file.notes, f"Read as one basket a line, with {between} between items.")
    return _lines_of_items(file.name, line_cells(file, separator), shape.item_cells, notes)


def _lines_of_items(
    source: str, lines: pl.DataFrame, place: ItemCells, notes: tuple[Text, ...]
) -> Grid:
    """Lines of any length, as a table with their items in one column of lists."""
    cells = pl.col("cells")
    lines = lines.slice(place.top)
    is_comment = cells.list.first().str.contains(r"^\s*[#%]( |$)").fill_null(False)
    if comments := lines.select(is_comment.sum()).item():
        notes = (*notes, f"Left out: {counted(comments, 'comment line')}.")
    if place.header:
        notes = (*notes, f"Taken as a header: {place.header!r}.")
    is_filled = cells.list.eval(pl.element().str.contains(r"\S")).list.any()
    lines = lines.filter(is_filled & ~is_comment)
    items = cells.list.first() if place.are_quoted else cells.list.slice(len(place.before))
    leading_cells = [
        cells.list.get(position, null_on_oob=True).alias(name)
        for position, name in enumerate(place.before)
    ]
    line_numbers = lines["line"]
    return Grid.of(
        source,
        lines.select(*leading_cells, items.alias(ITEM_CELLS)),
        place=lambda row: f"line {line_numbers[row]}",
        notes=notes,
        heading=place.header,
    )
