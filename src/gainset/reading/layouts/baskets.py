"""Tables with a basket in each row: as a list, as text in a cell, or spread over columns."""

import ast
import json
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from gainset.model.amounts import Amounts
from gainset.model.arrays import Counts, Mask, Positions, starts_from
from gainset.model.errors import InputError
from gainset.model.ragged import Ragged
from gainset.reading.cells.grids import Grid
from gainset.reading.cells.labels import Coded, holds_labels, labels_of, tidy
from gainset.reading.cells.numbers import numbers_of, rough_numbers
from gainset.reading.cells.stacking import PART
from gainset.reading.layouts.rows import TypedRows
from gainset.reading.order_lines import OrderLines
from gainset.reading.spec import ReadSpec

ITEM_CELLS = "the items of a line"  # The column that lines of any length become.
VALUED = r"^(?<label>.+):\s*(?<number>[-+]?(?:\d+\.?\d*|\.\d+))$"  # tea:4
_TIMES = r"^(?<number>\d+)\s*×\s*(?<label>.+)$"  # 4× tea
_BRACKETED = r"^\s*(\[.*\]|\{.*\}|c?\(\s*['\x22].*\))\s*$"
_NESTED = r"^\s*\[\s*[\[{]"  # A list of records or of lists.
_WITHIN_BRACKETS = r"(?s)^\s*c?[\[{(](.*)[\]})]\s*$"
_LISTED_WORD = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,'"][^,]*"""
_QUOTED_WITH_VALUE = r"""(['"])\s*:\s*([-+]?[\d.]+)\s*([,}])"""  # The end of "tea": 4,
_ANY_ENTRY = r"[^|;,\s\[\]{}]+"
_MOSTLY_NUMBERS = 0.8  # Of the cells of a column of numbers with some stray words.
_FILLERS = ["NA", "N/A", "None", "none", "0", "-", "?"]
_SEPARATORS = {"space": " ", "tab": "\t", "none": ""}
_NO_LIST = "expected a list of items in each cell. Give a line for each item."


@dataclass(frozen=True, eq=False)
class Baskets:
    """The items of all rows. Each of them is an entry."""

    items: Coded  # By entry.
    starts: Counts  # Of each row's entries, and then their end.
    values: Amounts | None  # By entry. None if each is worth 1.
    is_basket: Mask  # By row: whether it is a basket even if it has no item.
    columns: tuple[str, ...]  # That the items came from.
    description: str  # Of those columns, for the summary.
    notes: tuple[str, ...] = ()

    @cached_property
    def rows(self) -> Positions:
        """By entry, ascending."""
        return np.arange(len(self.is_basket), dtype=np.int32).repeat(np.diff(self.starts))

    @cached_property
    def sizes(self) -> Counts:
        entries = Ragged(self.starts, self.items.codes)
        has_item = entries.flat >= 0
        return entries.lengths if has_item.all() else entries.sums(has_item)


def item_columns_of(grid: Grid, spec: ReadSpec) -> list[str]:
    """Where items have many columns: all but the named ones, so that no new item is lost."""
    others = {*spec.not_items, *spec.columns, PART}
    return [header for header in grid.headers if header not in others]


def baskets_in_cells(grid: Grid, spec: ReadSpec) -> Baskets:
    column = ITEM_CELLS if spec.layout == "baskets" else spec.item or ""
    cells = grid.column(column)
    if isinstance(cells.dtype, pl.List | pl.Array) and not cells.dtype.inner.is_nested():
        lists = cells.arr.to_list() if cells.dtype == pl.Array else cells
        if spec.layout == "baskets":
            return _from_words(grid, _without_fillers(_unwrapped(lists)), [column], "")
        return _from_lists(grid, lists, [column], f"the list in {column}")
    if not holds_labels(cells):
        raise grid.error(0, column, _NO_LIST)
    cells = tidy(cells).cast(pl.String)
    if spec.item_separator is None:
        is_no_list = ~cells.str.contains(_BRACKETED) | cells.str.contains(_NESTED)
        if is_no_list.any():
            raise grid.error(is_no_list.arg_true()[0], column, _NO_LIST)
        if cells.str.contains(_QUOTED_WITH_VALUE).any():  # {"tea": 4} is read as {"tea:4"}.
            words = parsed_lists(cells.str.replace_all(_QUOTED_WITH_VALUE, ":${2}${1}${3}"))
            return _from_words(grid, words, [column], f"the items and values in {column}")
        return _from_lists(grid, parsed_lists(cells), [column], f"the list in {column}")
    separator = _SEPARATORS.get(spec.item_separator, spec.item_separator)
    if not separator:
        lists = cells.to_frame().select(pl.concat_list(pl.first())).to_series()
        return _from_words(grid, lists, [column], column)
    lists = cells.str.extract_all(r"\S+") if separator == " " else cells.str.split(separator)
    return _from_words(grid, lists, [column], f"{column}, split at {separator!r}")


def baskets_in_columns(grid: Grid, spec: ReadSpec) -> Baskets:
    columns = item_columns_of(grid, spec)
    if not columns:
        raise InputError(f"{grid.source} has no columns left for the items.")
    texts = pl.DataFrame([tidy(column).cast(pl.String) for column in grid.frame(columns)])
    lists = texts.select(pl.concat_list(pl.all()).list.drop_nulls()).to_series()
    description = f"the columns {columns[0]} to {columns[-1]}"
    return _from_words(grid, _without_fillers(lists), columns, description)


def read_baskets(grid: Grid, spec: ReadSpec, baskets: Baskets) -> OrderLines:
    """A line for each item, and one with no item for each empty basket."""
    rows = TypedRows(grid, spec)
    is_filled = (baskets.sizes > 0) | baskets.is_basket
    other_columns = [column for column in spec.columns if column not in baskets.columns]
    for column in other_columns:
        is_filled |= rows.frame[column].is_not_null().to_numpy()
    rows.pass_over(~is_filled)
    rows.leave_out(rows.orders.codes < 0, "with a blank transaction")
    rows.leave_out_cancelled()

    line_rows = baskets.rows
    items = baskets.items
    values = baskets.values or Amounts(np.ones(len(line_rows), np.int64))
    if (items.codes < 0).any():
        entries = np.flatnonzero(items.codes >= 0)
        line_rows = line_rows[entries]
        items = items.take(entries)
        values = values.take(entries)
    empty_rows = np.flatnonzero(baskets.sizes == 0)
    if len(empty_rows):
        places = np.searchsorted(line_rows, empty_rows)
        line_rows = np.insert(line_rows, places, empty_rows)
        items = Coded(np.insert(items.codes, places, -1), items.distinct)
        values = replace(values, units=np.insert(values.units, places, 0))

    # Items and values are by entry, so rows have blank ones until they are spread over theirs.
    no_items = Coded(np.full(len(is_filled), -1, np.int32), items.distinct)
    no_values = Amounts(np.zeros(len(is_filled), np.int64))
    by_row = rows.order_lines(no_items, no_values, baskets.description)
    lines = by_row.spread_over(line_rows, items, values)
    return lines.with_notes(*baskets.notes)


def is_bracketed(cells: pl.Series) -> bool:
    if cells.dtype != pl.String or not cells.count():
        return False
    return bool(cells.str.contains(_BRACKETED).all())


def are_numbers(cells: pl.Series) -> bool:
    """Whether the column holds numbers or lists of them, perhaps with some stray words."""
    if isinstance(cells.dtype, pl.List | pl.Array):
        cells = cells.explode(empty_as_null=False)
    numbers = np.count_nonzero(~np.isnan(rough_numbers(cells)))
    return bool(numbers and numbers >= _MOSTLY_NUMBERS * cells.count())


def has_numbers(cells: pl.Series) -> bool:
    """As `are_numbers`, where text such as `4|6` counts too."""
    if are_numbers(cells):
        return True
    return cells.dtype == pl.String and are_numbers(cells.str.extract_all(_ANY_ENTRY))


def _from_lists(grid: Grid, lists: pl.Series, columns: list[str], description: str) -> Baskets:
    """From true lists, of which an empty one is an empty basket."""
    lengths = lists.list.len().fill_null(0).to_numpy()
    words = lists.filter(lengths > 0).explode(empty_as_null=False).alias(columns[0])
    return Baskets(
        items=labels_of(words, grid),
        starts=starts_from(lengths),
        values=None,
        is_basket=lists.is_not_null().to_numpy(),
        columns=tuple(columns),
        description=description,
        notes=("Each item is worth 1.",),
    )


def _from_words(grid: Grid, lists: pl.Series, columns: list[str], description: str) -> Baskets:
    """From text, whose words are items; or all of them are like `tea:4`, or like `4× tea`."""
    baskets = _from_lists(grid, lists, columns, description)
    baskets = replace(baskets, is_basket=np.zeros(len(lists), bool))
    words = baskets.items
    is_filled = words.codes >= 0
    for shape in (VALUED, _TIMES):
        parts = words.texts.str.extract_groups(shape).struct.unnest()
        has_no_value = parts["number"].is_null()
        if 2 * words.where(~has_no_value).sum() <= is_filled.sum():
            continue
        if has_no_value.any():
            entry, word = words.first_row(has_no_value)
            raise InputError(
                f"{grid.source}, {grid.place(int(baskets.rows[entry]))}: {word!r} has no value, "
                f"though other items do. Write it like {words.texts.filter(~has_no_value)[0]}."
            )
        labels = labels_of(parts["label"])
        (numbers,) = numbers_of([parts["number"]], grid, "point")
        values = numbers._replace(values=words.spread(numbers.values, 0)).amounts(is_filled)
        items = Coded(words.spread(labels.codes, -1), labels.distinct)
        return replace(baskets, items=items, values=values, notes=())
    return baskets


def parsed_lists(cells: pl.Series) -> pl.Series:
    """Lists as JSON, Python, R and PostgreSQL write them."""
    words = cells.str.replace(_WITHIN_BRACKETS, "$1").str.extract_all(_LISTED_WORD)
    spellings = words.explode(empty_as_null=False).drop_nulls().unique()
    meanings = pl.Series(list(map(_unquoted, spellings)), dtype=pl.String)
    return words.list.eval(pl.element().replace(spellings, meanings))


def _unquoted(word: str) -> str | None:
    with suppress(ValueError, SyntaxError):
        if word.startswith('"'):
            return str(json.loads(word))
        if word.startswith("'"):
            return str(ast.literal_eval(word))
    return None if word.strip() == "None" else word.strip("'\" ")


def _unwrapped(lists: pl.Series) -> pl.Series:
    """Without the brackets and quotes of lines such as ['a', 'b'] or {a,b}."""
    opens = lists.list.first().str.contains(r"^\s*[\[{]")
    closes = lists.list.last().str.contains(r"[\]}]\s*$")
    if not (opens & closes).all():
        return lists
    return lists.list.eval(pl.element().str.strip_chars("[]{}'\" \r"))


def _without_fillers(lists: pl.Series) -> pl.Series:
    """Some programs pad short rows with a word. A real item does not end a row twice."""
    last = lists.list.get(-1, null_on_oob=True).str.strip_chars()
    last_but_one = lists.list.get(-2, null_on_oob=True).str.strip_chars()
    padding = last.filter((last == last_but_one) & last.is_in(_FILLERS)).unique()
    if padding.is_empty():
        return lists
    return lists.list.filter(~pl.element().str.strip_chars().is_in(padding.implode()))
