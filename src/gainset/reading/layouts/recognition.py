"""Which layout a grid has. Each is recognised by what it shows; none is what is left over."""

import re
from collections.abc import Mapping
from itertools import chain
from typing import Any

import polars as pl

from gainset.model.errors import InputError
from gainset.model.query import as_labels
from gainset.model.transactions import Transactions
from gainset.reading.guessing.checking import roles_of_lines
from gainset.reading.guessing.headers import has_a_meaning, headers_like, is_like, numbered_run
from gainset.reading.guessing.items import item_candidates
from gainset.reading.guessing.keys import key_candidates
from gainset.reading.guessing.shapes import ITEM_CELLS
from gainset.reading.layouts.baskets import is_bracketed, read_cells, read_wide, separator_in
from gainset.reading.layouts.lines import Lines
from gainset.reading.layouts.matrices import item_columns, read_matrix
from gainset.reading.layouts.order_lines import transactions_of
from gainset.reading.layouts.records import as_lines
from gainset.reading.tables.cells import holds_labels
from gainset.reading.tables.grids import Grid
from gainset.reading.tables.numbers import is_numeric
from gainset.reading.tables.stacking import PART

_OF_LINES = ("quantity", "price", "utility", "cost", "discount", "returns")
_SOME, _SHARED = 0.2, 0.25


def transactions_in(grid: Grid, options: Mapping[str, Any]) -> Transactions:
    if not grid.headers:
        raise InputError(f"{grid.source} has no columns. Check that it is the right one.")
    grid = as_lines(grid)
    layout, columns = layout_of(grid, options)
    if layout == "cell":
        return read_cells(grid, columns[0], options)
    if layout == "wide":
        return read_wide(grid, columns, options)
    if layout == "matrix":
        return read_matrix(grid, columns, options)
    return transactions_of(Lines(grid, roles_of_lines(grid, options, *columns), options))[0]


def layout_of(grid: Grid, options: Mapping[str, Any]) -> tuple[str, list[str]]:
    """And the columns that hold the items, as far as that tells."""
    headers, asked = [header for header in grid.headers if header != PART], options.get("layout")
    if ITEM_CELLS in headers:
        if headers[-1] != ITEM_CELLS or ITEM_CELLS in grid.lacking:
            raise InputError(
                f"{grid.source}: some of the files are tables, and some a basket a line. Read "
                f"them apart."
            )
        return "cell", [ITEM_CELLS]
    if asked == "matrix":
        return "matrix", item_columns(grid, options)
    if asked in ("wide", "baskets"):
        return "wide", _wide_columns(grid, options) or [
            h for h in headers if not has_a_meaning(h)
        ] or headers
    named = [grid.find(options["item"], "item")] if "item" in options else []
    plural = headers_like("items", headers)
    if asked == "lines" or options.keys() & set(_OF_LINES):
        return "lines", [] if named or item_candidates(headers) else plural[:1]

    single = [h for h in headers if is_like(h, "code", "name")]
    candidates = named or [*plural, *single] or headers
    if asked == "cell" or "item_separator" in options or len(headers) == 1:
        return "cell", [
            next(
                (h for h in candidates if _holds_lists(grid, h)),
                candidates[-1 if candidates == headers else 0],
            )
        ]
    if lists := [header for header in candidates if _holds_lists(grid, header)]:
        return "cell", lists[:1]
    counts_only = all(is_numeric(grid.sample[header]) for header in single)
    if not named and counts_only and _numbers_items(headers):
        return "wide", _wide_columns(grid, options)
    if named or single:
        return "lines", []
    if words := [header for header in plural if not is_numeric(grid.sample[header])]:
        has_key = (
            "transaction" in options or key_candidates(headers) or headers_like("customer", headers)
        )
        return "lines" if has_key and _repeats_a_key(grid, options) else "cell", words[:1]
    if columns := item_columns(grid, options):
        return "matrix", columns
    if columns := _wide_columns(grid, options):
        return "wide", columns
    return "lines", plural[:1]


def _holds_lists(grid: Grid, header: str) -> bool:
    """Names have commas too. But the parts of a basket recur more than whole cells do."""
    cells = grid.sample[header]
    if cells.dtype in (pl.List, pl.Array) or is_bracketed(cells):
        return True
    if cells.dtype != pl.String or is_numeric(cells) or not (mark := separator_in(cells)):
        return False
    if is_like(header, "items"):
        return cells.str.contains(
            mark, literal=True
        ).sum() >= _SOME * cells.count() or not _repeats_a_key(grid, {})
    distinct = cells.drop_nulls().unique()
    parts = distinct.str.split(mark).explode(empty_as_null=False).str.strip_chars()
    is_common = distinct.str.contains(mark, literal=True).sum() >= _SOME * len(distinct)
    is_valued = any(is_like(other, "quantity", "price") for other in grid.headers)
    return bool(
        is_common
        and not is_valued
        and 3 * parts.n_unique() <= 2 * len(parts)
        and not _repeats_a_key(grid, {})
    )


def _repeats_a_key(grid: Grid, options: Mapping[str, Any]) -> bool:
    """Whether an order has several rows."""
    named = [grid.find(column, "transaction") for column in as_labels(options.get("transaction"))]
    by_visit = [
        *headers_like("customer", grid.headers)[:1],
        *headers_like("time", grid.headers)[:1],
    ]
    key = named or key_candidates(grid.headers)[:1] or (by_visit if len(by_visit) == 2 else [])
    return bool(key) and bool(grid.sample[key].drop_nulls().is_duplicated().any())


def _wide_columns(grid: Grid, options: Mapping[str, Any]) -> list[str]:
    """Numbered, as Item 1 and Item 2 are; or columns of words that draw on the same ones."""
    sample = grid.sample
    run = numbered_run(grid.headers) if grid.has_header else []
    run = [header for header in run if holds_labels(sample[header])]
    numeric = [header for header in run if is_numeric(sample[header])]
    if len(numeric) < sum(sample[header].count() > 0 for header in run):
        # A column with no header is numbered too: the index that pandas writes.
        return [header for header in run if header not in numeric[:1] or header != grid.headers[0]]
    if run and (_numbers_items(run) or "layout" in options or sample[run[-1]].has_nulls()):
        return run
    words = [
        c
        for c in sample
        if c.dtype == pl.String and c.count() and not is_numeric(c) and not has_a_meaning(c.name)
    ]
    columns = [column.drop_nulls().to_list() for column in words]
    shared = [
        column.name
        for at, column in enumerate(words)
        if len(set(columns[at]) & set(chain(*columns[:at], *columns[at + 1 :])))
        >= _SHARED * column.n_unique()
    ]
    has_repeats = len(shared) > 1 and 2 * sum(
        len(set(row) - {None}) < len(row) - row.count(None) for row in sample[shared].rows()
    ) > len(sample)
    return shared if len(shared) > 1 and 2 * len(shared) >= sample.width and not has_repeats else []


def _numbers_items(headers: list[str]) -> bool:
    run = numbered_run(headers)
    return bool(run) and is_like(re.sub(r"\d", "", run[0]), "name", "code")
