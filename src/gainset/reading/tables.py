"""From a grid to order lines, by a spec that is saved or inferred."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gainset.model.errors import InputError
from gainset.model.messages import Option, Text, some_names
from gainset.reading.cells.grids import Grid
from gainset.reading.cells.labels import Coded, factorize
from gainset.reading.cells.numbers import refuse_mixed_signs
from gainset.reading.inference.checking import infer_lines, infer_rows
from gainset.reading.inference.layout import check_lines_of_items, infer_layout
from gainset.reading.layouts.baskets import (
    ITEM_CELLS,
    Baskets,
    baskets_in_cells,
    baskets_in_columns,
    has_numbers,
    read_baskets,
)
from gainset.reading.layouts.lines import read_lines
from gainset.reading.layouts.matrices import baskets_in_matrix
from gainset.reading.layouts.records import as_lines
from gainset.reading.options import ReadOptions
from gainset.reading.order_lines import OrderLines
from gainset.reading.settings import other_layout
from gainset.reading.spec import ReadSpec, named


class ReadTable(NamedTuple):
    spec: ReadSpec
    lines: OrderLines


def read_table(
    grid: Grid, options: ReadOptions, known: ReadSpec, products: Grid | None
) -> ReadTable:
    """`known` is the whole spec if the options have settings, and else what they say of it."""
    if not grid.headers:
        raise InputError(f"{grid.source} has no columns. Check that it is the right one.")
    if known.layout == "lines" and options.layout in (None, "lines"):
        grid = as_lines(grid)
    notes: tuple[Text, ...] = ()
    spec = checked_against(known, grid, options) if options.settings else None
    layout = spec or infer_layout(grid, options, known)
    if layout.layout == "lines":
        if spec is None:
            spec, notes = infer_lines(grid, options, layout, products)
        if not options.where:  # A filter may need a column that inference has loaded.
            grid.release(keeping=spec.columns)
        lines = read_lines(grid, spec)
    else:
        baskets = _baskets_in(grid, layout)
        if spec is None:
            spec, notes = infer_rows(grid, options, layout, baskets, products)
            check_lines_of_items(grid, options, baskets)
        unused = _note_on_unused_columns(grid, spec, baskets)
        lines = read_baskets(grid, spec, baskets).with_notes(*unused)

    if lines.time_problem:
        if options.any_of("time", "date_order", "settings") or spec.returns == "net":
            raise InputError(lines.time_problem)
        spec = replace(spec, time=None)
    return ReadTable(spec, lines.with_notes(*notes))


def checked_against(saved: ReadSpec, grid: Grid, options: ReadOptions) -> ReadSpec:
    """A saved spec, once it is certain that the grid has all of its columns."""
    has_lines_of_items = ITEM_CELLS in grid.headers
    if saved.layout in ("spmf", "python") or has_lines_of_items != (saved.layout == "baskets"):
        raise other_layout(saved, grid.source)
    if options.label is not None:
        saved = replace(saved, label=grid.find(options.label, "label"))
    for column in saved.columns:
        if column not in grid.headers:
            raise InputError(
                f"{grid.source} has no column {column!r}, which {options.settings} names. Its "
                f"columns are {grid.listing()}. Correct the export, or edit the settings."
            )
    if saved.returns == "net" and not saved.customer:
        raise InputError(Option("returns"), f": netting needs a customer in {options.settings}.")
    grid.require_everywhere(saved.essential_columns)
    return saved


def with_names(lines: OrderLines, names: Mapping[str, str]) -> OrderLines:
    """With these names for the items, by label."""
    by_item = factorize(lines.items.texts.replace_strict(names, default=None))
    return replace(lines, names=Coded(lines.items.spread(by_item.codes, -1), by_item.distinct))


def refuse_mixed_signs_in(lines: OrderLines, spec: ReadSpec) -> None:
    """Of currencies. Lines that a filter left out may have any."""
    grid = lines.others.grid
    for column in named(spec.value.money, spec.cost):
        if column not in lines.bare_columns:
            rows = np.flatnonzero(lines.sound) if lines.rows is None else lines.rows[lines.sound]
            refuse_mixed_signs(grid.column(column), rows, grid)


def _baskets_in(grid: Grid, spec: ReadSpec) -> Baskets:
    if spec.layout == "matrix":
        return baskets_in_matrix(grid, spec)
    if spec.layout == "wide":
        return baskets_in_columns(grid, spec)
    return baskets_in_cells(grid, spec)


def _note_on_unused_columns(grid: Grid, spec: ReadSpec, baskets: Baskets) -> list[str]:
    """Names the columns beside baskets that a person might expect to count."""
    used = {*spec.columns, *baskets.columns}
    unused = [header for header in grid.headers if header not in used]
    numbers = [header for header in unused if has_numbers(grid.sample[header])]
    others = [header for header in unused if header in spec.not_items and header not in numbers]
    notes = []
    if numbers:
        notes.append(f"Numbers that are not used as values: {', '.join(numbers)}.")
    if others and spec.layout == "matrix":
        notes.append(f"Columns that are not items: {some_names(others)}.")
    return notes
