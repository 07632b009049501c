"""Opens files as one grid: a table under its header, or lines whose cells are items."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import polars as pl

from gainset.model.errors import InputError
from gainset.model.messages import Option, Text, counted
from gainset.reading.guessing.shapes import ITEM_CELLS, ItemCells, Shape, shape_of
from gainset.reading.sources.delimited import (
    first_rows,
    line_cells,
    plain_lines,
    read_delimited,
    separator_of,
    with_header_unquoted,
)
from gainset.reading.sources.excel import as_text, sheet_grid, sheets_of
from gainset.reading.sources.files import File
from gainset.reading.sources.frames import grid_of_json
from gainset.reading.sources.locating import Located
from gainset.reading.sources.parquet import Parquet
from gainset.reading.tables.cells import tidy
from gainset.reading.tables.grids import Grid, header_row
from gainset.reading.tables.stacking import stacked


def parquet_of(located: Located) -> Parquet:
    return Parquet.of(located.name, located.paths, located.is_collection, located.notes)


def grid_of_files(
    name: str, files: Sequence[File], options: Mapping[str, Any], only_tables: bool = False
) -> Grid:
    if "sheet" in options and not any(file.format == "excel" for file in files):
        raise InputError(
            Option("sheet"), f" does not apply to {name}, which is not a workbook. Leave it out."
        )
    return stacked(name, [grid for file in files for grid in _grids(file, options, only_tables)])


def _grids(file: File, options: Mapping[str, Any], only_tables: bool) -> Iterator[Grid]:
    if file.format == "parquet":
        yield Parquet.of(file.name, [file.content], notes=file.notes).grid()
    elif file.format == "json":
        yield grid_of_json(file)
    elif file.format == "excel":
        sheets = sheets_of(file, options.get("sheet"))
        for name, rows in sheets.items():
            grid = _sheet(
                file.name if len(sheets) == 1 else f"{name} in {file.name}",
                rows,
                options,
                only_tables,
            )
            named = [f"Sheet: {name}."] if len(sheets) == 1 else []
            yield replace(grid, notes=(*file.notes, *named, *grid.notes))
    elif only_tables:
        yield read_delimited(file, "no_header" not in options)
    else:
        yield _text(file, options)


def _sheet(
    source: str, rows: list[list[Any]], options: Mapping[str, Any], only_tables: bool
) -> Grid:
    texts = as_text(rows)
    shape = Shape("no_header" not in options) if only_tables else shape_of(texts, options)
    if shape.item_cells is None:
        return sheet_grid(source, rows, header_row(texts, shape.has_header), shape.has_header)
    cells = sheet_grid(source, rows, 0, has_header=False)
    frame = cells.load(cells.headers, None)
    lists = frame.select(cells=pl.concat_list(tidy(c).cast(pl.String) for c in frame))
    return _lines_of_items(source, lists.with_row_index("line", 1), shape, ())


def _text(file: File, options: Mapping[str, Any]) -> Grid:
    if file.format == "spmf-plain":
        lines = line_cells(file, "").filter(~pl.col("cells").list.first().str.contains("^[@#%]"))
        return _lines_of_items(file.name, lines, Shape(False, ItemCells()), file.notes)
    separator = separator_of(file)
    file = with_header_unquoted(file, separator)
    text = plain_lines(file)
    rows = first_rows(text, separator or ",")
    shape = shape_of(rows, options)
    if shape.item_cells is None:
        return read_delimited(file, shape.has_header)
    if shape.item_cells.are_quoted:
        return _lines_of_items(file.name, line_cells(file, separator or ","), shape, file.notes)
    between = repr(separator) if separator else "spaces"
    how = f"Read as one basket a line, with {between} between items."
    return _lines_of_items(file.name, line_cells(file, separator), shape, (*file.notes, how))


def _lines_of_items(
    source: str, lines: pl.DataFrame, shape: Shape, notes: tuple[Text, ...]
) -> Grid:
    """Lines of any length, as a table with their items in one column of lists."""
    place = cast(ItemCells, shape.item_cells)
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
    others = [
        cells.list.get(at, null_on_oob=True).alias(name) for at, name in enumerate(place.before)
    ]
    numbers = lines["line"]
    frame = lines.select(*others, items.alias(ITEM_CELLS))
    return Grid.of(source, frame, place=lambda row: f"line {numbers[row]}", notes=notes)
