"""Tables with a basket in each row: as a list, as text in a cell, or spread over columns."""

import ast
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from gainset.model.amounts import Amounts
from gainset.model.arrays import Array
from gainset.model.errors import InputError
from gainset.model.messages import Setting
from gainset.model.transactions import Transactions
from gainset.reading.guessing.checking import roles_of_rows
from gainset.reading.guessing.shapes import ITEM_CELLS
from gainset.reading.layouts.grouping import Entries, group
from gainset.reading.layouts.lines import Lines
from gainset.reading.options import refuse_unused
from gainset.reading.tables.cells import Coded, holds_labels, labels_of, tidy
from gainset.reading.tables.grids import Grid
from gainset.reading.tables.numbers import numbers_of

_VALUED = r"^(.+):\s*([-+]?(?:\d+\.?\d*|\.\d+))$"
_TIMES = r"^(\d+)\s*×\s*(.+)$"
_BRACKETED = r"^\s*(\[.*\]|\{.*\}|c?\(\s*['\x22].*\))\s*$"
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,'"][^,]*"""
_FILLERS = ["NA", "N/A", "None", "none", "0", "-", "?"]
_SEPARATORS = {"space": " ", "tab": "\t", "none": ""}
_RECOMBINED, _MOSTLY, _PROSE = 0.75, 0.9, 0.04
_FEWEST_ENTRIES, _FEWEST_LINES, _RARELY = 30, 8, 0.02
USABLE = (
    "transaction",
    "time",
    "customer",
    "label",
    "count",
    "where",
    "since",
    "until",
    "keep_cancelled",
    "date_order",
    "sheet",
    "layout",
    "no_header",
    "sql",
)


def is_bracketed(cells: pl.Series) -> bool:
    return (
        cells.dtype == pl.String
        and cells.count() > 0
        and bool(cells.str.contains(_BRACKETED).all())
    )


def separator_in(cells: pl.Series) -> str:
    """The mark that is in the most cells, if any is."""
    counts = {mark: cells.str.contains(mark, literal=True).sum() for mark in ";|,\n\t"}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] else ""


def read_cells(grid: Grid, column: str, options: Mapping[str, Any]) -> Transactions:
    refuse_unused(options, [*USABLE, "item", "item_separator"], "a table with a basket in each row")
    cells = grid.frame([column]).to_series()
    if cells.dtype.is_nested():
        if not isinstance(cells.dtype, pl.List | pl.Array) or cells.dtype.inner.is_nested():
            raise grid.error(
                0, column, "expected a list of items in each cell. Give a line for each item."
            )
        lists = cells.arr.to_list() if cells.dtype == pl.Array else cells
        if column == ITEM_CELLS:
            return _from_lists(
                grid, [column], _without_fillers(_unwrapped(lists)), "", options, is_text=True
            )
        return _from_lists(grid, [column], lists, f"the list in {column}", options, is_text=False)
    if not holds_labels(cells):
        raise grid.error(
            0, column, "expected a list of items in each cell. Give a line for each item."
        )
    cells = tidy(cells).cast(pl.String)
    if is_bracketed(cells) and "item_separator" not in options:
        return _from_lists(
            grid, [column], _parsed_lists(cells), f"the list in {column}", options, is_text=False
        )
    separator = options.get("item_separator") or separator_in(cells) or _spaces_or_none(cells, grid)
    separator = _SEPARATORS.get(separator, separator)
    if not separator:
        return _from_lists(
            grid,
            [column],
            cells.to_frame().select(pl.concat_list(pl.first())).to_series(),
            column,
            options,
            is_text=True,
        )
    lists = cells.str.extract_all(r"\S+") if separator == " " else cells.str.split(separator)
    return _from_lists(
        grid, [column], lists, f"{column}, split at {separator!r}", options, is_text=True
    )


def read_wide(grid: Grid, columns: list[str], options: Mapping[str, Any]) -> Transactions:
    refuse_unused(options, USABLE, "a table with a basket in each row")
    texts = pl.DataFrame([tidy(column).cast(pl.String) for column in grid.frame(columns)])
    lists = _without_fillers(texts.select(pl.concat_list(pl.all()).list.drop_nulls()).to_series())
    return _from_lists(
        grid, columns, lists, f"the columns {columns[0]} to {columns[-1]}", options, is_text=True
    )


def _spaces_or_none(cells: pl.Series, grid: Grid) -> str:
    """Words are items if they are numbers, or turn up in other company. Else they may be a name."""
    words = cells.drop_nulls().unique().str.extract_all(r"\S+")
    if (words.list.len() <= 1).all():
        return "none"
    counts = words.list.unique().explode(empty_as_null=False).value_counts()
    are_codes = counts.to_series().str.contains(rf"^\d+$|{_VALUED}").all()
    if are_codes or (counts["count"] > 1).sum() >= _RECOMBINED * len(counts):
        return "space"
    example = cells.filter(cells.str.contains(" "))[0]
    raise InputError(
        f"{grid.source}: {example!r} in the column {cells.name!r} may be one item or several. "
        f"Add one of these:",
        choices=[Setting(item_separator=name) for name in ("none", "space")],
    )


def _parsed_lists(cells: pl.Series) -> pl.Series:
    """As JSON, Python, R and PostgreSQL write them."""
    words = cells.str.replace(r"(?s)^\s*c?[\[{(](.*)[\]})]\s*$", "$1").str.extract_all(_QUOTED)
    spellings = words.explode(empty_as_null=False).drop_nulls().unique()
    meanings = pl.Series(list(map(_unquoted, spellings)), dtype=pl.String)
    return words.list.eval(pl.element().replace(spellings, meanings))


def _unquoted(word: str) -> str | None:
    if word[0] in "'\"":
        with suppress(ValueError, SyntaxError):
            return str(json.loads(word) if word[0] == '"' else ast.literal_eval(word))
    return None if word.strip() == "None" else word.strip("'\" ")


def _unwrapped(lists: pl.Series) -> pl.Series:
    """Without the brackets and quotes of lines such as ['a', 'b'] or {a,b}."""
    opens, closes = (
        lists.list.first().str.contains(r"^\s*[\[{]"),
        lists.list.last().str.contains(r"[\]}]\s*$"),
    )
    if not (opens & closes).all():
        return lists
    return lists.list.eval(pl.element().str.strip_chars("[]{}'\" \r"))


def _without_fillers(lists: pl.Series) -> pl.Series:
    """Some programs pad short rows with a word. An item is not bought twice in a row so often."""
    last, before = (lists.list.get(at, null_on_oob=True).str.strip_chars() for at in (-1, -2))
    padding = last.filter((last == before) & last.is_in(_FILLERS)).unique()
    if padding.is_empty():
        return lists
    return lists.list.filter(~pl.element().str.strip_chars().is_in(padding.implode()))


def _from_lists(
    grid: Grid,
    columns: list[str],
    lists: pl.Series,
    how: str,
    options: Mapping[str, Any],
    is_text: bool,
) -> Transactions:
    lengths = lists.list.len().fill_null(0).to_numpy().astype(np.int64)
    owners = np.repeat(np.arange(len(lists)), lengths)
    words = labels_of(
        lists.filter(lengths > 0).explode(empty_as_null=False).alias(columns[0]), grid
    )
    items, values = _with_values(words, owners, grid) if is_text else (words, None)
    sizes = np.bincount(owners[items.codes >= 0], minlength=len(lists))
    roles = roles_of_rows(grid, options, columns, sizes)
    if (
        "layout" not in options
        and "input_format" not in options
        and (not how or not grid.has_header)
    ):
        _check_lines_of_items(grid, items, owners)

    lines = Lines(grid, roles, options)
    if how or roles.columns:
        lines.notes.insert(0, lines.roles.note(options, how or "the other cells"))
    if values is None:
        lines.notes.append("Each item is worth 1.")
    has_more = lines.frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    lines.sound &= (
        (sizes > 0)
        | (has_more & bool(roles.columns))
        | (lists.is_not_null().to_numpy() & (not is_text))
    )
    return read_rows(
        lines, Entries(items, values or Amounts(np.ones(len(owners), np.int64)), owners)
    )


def read_rows(lines: Lines, entries: Entries) -> Transactions:
    lines.choose()
    lines.leave_out(lines.orders.codes < 0, "with a blank transaction")
    lines.leave_out_cancelled()
    lines.check()
    return group(lines, entries)[0]


def _with_values(words: Coded, owners: Array, grid: Grid) -> tuple[Coded, Amounts | None]:
    """Words are items; or all of them are like `tea:4`, or like `4× tea`."""
    texts, filled = words.texts, words.codes >= 0
    for shape, (label, number) in ((_VALUED, (0, 1)), (_TIMES, (1, 0))):
        parts = texts.str.extract_groups(shape).struct.unnest()
        lacking = parts.to_series().is_null()
        if 2 * words.where(~lacking).sum() <= filled.sum():
            continue
        if lacking.any():
            entry, word = words.first_row(lacking)
            raise InputError(
                f"{grid.source}, {grid.place(int(owners[entry]))}: {word!r} has no value, though "
                f"other "
                f"items do. Write it like {texts.filter(~lacking)[0]}."
            )
        labels, (numbers,) = (
            labels_of(parts.to_series(label)),
            numbers_of([parts.to_series(number)], grid, "point"),
        )
        values = numbers._replace(values=words.spread(numbers.values, 0)).amounts(filled)
        return Coded(words.spread(labels.codes, -1), labels.distinct), values
    return words, None


def _check_lines_of_items(grid: Grid, items: Coded, owners: Array) -> None:
    """Any text splits into words. In baskets they recur, and the first line is like the others."""
    codes, owners = items.codes[items.codes >= 0], owners[items.codes >= 0]
    if items.distinct.dtype.is_integer() or items.texts.str.contains(r"^\d+$").all():
        return
    is_lone = np.bincount(codes)[codes] == 1
    is_prose = items.where(items.texts.str.contains(r"[a-z]{2}[.:!?]$")).sum() > _PROSE * len(codes)
    if len(codes) >= _FEWEST_ENTRIES and (is_lone.mean() > _MOSTLY or is_prose):
        raise InputError(
            f"{grid.source} is no table, and its words do not look like items. If each line is a "
            f"basket, add this:",
            choices=[Setting(layout="baskets")],
        )
    stands_alone = np.bincount(owners, ~is_lone)[np.unique(owners)] == 0
    if len(stands_alone) >= _FEWEST_LINES and stands_alone[0] and stands_alone[1:].mean() < _RARELY:
        raise InputError(
            f"{grid.source}: nothing on {grid.place(int(owners[0]))} occurs again, so it may be "
            f"a basket or a header. Add one of these:",
            choices=[Setting(layout="baskets"), Setting(layout="wide")],
        )
