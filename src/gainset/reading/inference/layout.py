"""Which layout a grid has. Each is recognised by what it shows; none is what is left over.

| Layout  | A row is             | Its items are                          |
|---------|----------------------|----------------------------------------|
| lines   | a line of an order   | one, in one column                     |
| cell    | a basket             | in one cell, as a list or as "tea;mug" |
| wide    | a basket             | in the cells of several columns        |
| matrix  | a basket             | the headers of its filled cells        |
| baskets | a line of any length | all its cells, but for an id or a date |
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from gainset.model.arrays import Mask, Positions
from gainset.model.errors import InputError
from gainset.model.keywords import Label
from gainset.model.messages import Setting
from gainset.reading.cells.grids import Grid
from gainset.reading.cells.headers import has_a_meaning, headers_like, is_like, known_meanings
from gainset.reading.cells.labels import BLANK_CODE, holds_labels, tidy
from gainset.reading.cells.marks import is_flag
from gainset.reading.cells.numbers import is_numeric
from gainset.reading.cells.stacking import PART
from gainset.reading.inference.columns import column_in_key, may_name_an_item, order_ids_among
from gainset.reading.inference.evidence import Evidence
from gainset.reading.inference.matrices import matrix_columns, without_columns_of_words
from gainset.reading.inference.multiples import multiples_in
from gainset.reading.inference.wide import has_numbered_items, wide_columns
from gainset.reading.layouts.baskets import ITEM_CELLS, VALUED, Baskets, is_bracketed
from gainset.reading.options import FOR_ANY_SOURCE, ReadOptions
from gainset.reading.sources.decoding import USUAL_ENCODINGS
from gainset.reading.spec import Layout, ReadSpec, Worth

_ONLY_FOR_LINES = ("quantity", "price", "utility", "cost", "discount", "returns")
_ROLES_OF_A_BASKET = ("transaction", "time", "customer", "label", "count")
_FILTERS = ("where", "since", "until", "last", "keep_cancelled")
_ABOUT_THE_FILE = ("date_order", "sheet", "layout", "no_header", "sql")
_FOR_BASKETS = FOR_ANY_SOURCE + _ROLES_OF_A_BASKET + _FILTERS + _ABOUT_THE_FILE

_ITEM_SEPARATORS = ";|,\n\t"  # Of two that are as common, the earlier is taken.
_LEAST_WITH_SEPARATOR = 0.2  # Of the cells of a column of lists.
_MOST_DISTINCT_PARTS = 2 / 3  # Of the parts of those cells, where the parts are items.
_MANY_REPEATS = 1 / 3  # Of the cells of a column.
_LEAST_RECURRING_WORDS = 0.75  # Of the words of a column with spaces between its items.

_ORDER_AND_ITEM = 2  # Columns.
_FEWEST_ENTRIES_TO_JUDGE = 30
_MOST_LONE_ENTRIES = 0.9  # Those whose item occurs only once.
_SENTENCE_END = r"[a-z]{2}[.:!?]$"
_MOST_SENTENCE_ENDS = 0.04  # Of the entries. Prose has more.
_FEWEST_LINES_TO_JUDGE = 8
_RARELY = 0.02  # Of the lines.


def infer_layout(grid: Grid, options: ReadOptions, known: ReadSpec) -> ReadSpec:
    """The spec with its layout, and with where the items are so far as the layout tells."""
    _refuse_garbled_headers(grid, options)
    layout, columns = _layout_of(grid, options)
    spec = replace(known, layout=layout, no_header=not grid.has_header)
    if layout == "lines":
        return replace(spec, item=columns[0] if columns else None)
    if layout == "matrix":
        options.refuse_all_but((*_FOR_BASKETS, "decimal"), "a table with a column for each item")
        not_items = _other_columns(grid, without_columns_of_words(grid, columns))
        return replace(spec, value=Worth(count=bool(options.count)), not_items=not_items)
    if layout == "wide":
        options.refuse_all_but(_FOR_BASKETS, "a table with a basket in each row")
        return replace(spec, not_items=_other_columns(grid, columns))

    # In the two that remain, all of a basket's items are in one column.
    usable = (*_FOR_BASKETS, "item", "item_separator")
    options.refuse_all_but(usable, "a table with a basket in each row")
    spec = replace(spec, item_separator=_item_separator(grid, columns[0], options))
    if layout == "cell":
        return replace(spec, item=columns[0])
    return replace(spec, no_header=not grid.heading, not_items=_other_columns(grid, columns))


def _refuse_garbled_headers(grid: Grid, options: ReadOptions) -> None:
    """Other old encodings can pass for cp1252. The headers may show which it is, by their words."""
    text = "\t".join(grid.headers)
    if text.isascii() or options.any_of("encoding", "item") or known_meanings(grid.headers) > 1:
        return
    content = text.encode("cp1252", errors="ignore")
    for encoding in USUAL_ENCODINGS:
        headers = content.decode(encoding, errors="ignore").split("\t")
        if grid.separator and known_meanings(headers) > 1:
            problem = f"{grid.source}: its headers only make sense in another encoding. Add this:"
            raise InputError(problem, choices=[Setting(encoding=encoding)])


def _other_columns(grid: Grid, columns: Sequence[str]) -> tuple[str, ...]:
    taken = {*columns, PART}
    return tuple(header for header in grid.headers if header not in taken)


def _layout_of(grid: Grid, options: ReadOptions) -> tuple[Layout, list[str]]:
    """The layout, and the columns that hold the items. For lines, those may still be open."""
    headers = [header for header in grid.headers if header != PART]
    if ITEM_CELLS in headers:
        if headers[-1] != ITEM_CELLS or ITEM_CELLS in grid.lacking:
            raise InputError(
                f"{grid.source}: some of the files are tables, and some a basket a line. Read "
                "them apart."
            )
        return "baskets", [ITEM_CELLS]
    if options.layout == "matrix":
        return "matrix", matrix_columns(grid, options)
    if options.layout in ("wide", "baskets"):
        unexplained = [header for header in headers if not has_a_meaning(header)]
        return "wide", wide_columns(grid, options) or unexplained or headers
    return _layout_by_headers(grid, options, headers)


def _layout_by_headers(
    grid: Grid, options: ReadOptions, headers: list[str]
) -> tuple[Layout, list[str]]:
    """The layout, by the columns that are named for the items and by what they hold."""
    chosen = [] if options.item is None else [grid.find(options.item, "item")]
    plural = headers_like("items", headers)  # Such as Items or Products.
    singular = [header for header in headers if is_like(header, "code", "name")]
    if all(is_flag(grid.sample[header]) for header in plural + singular):
        # In a one-hot table, a product may be called "dishes" or "articles".
        is_open = not (chosen or options.layout or options.any_of(*_ONLY_FOR_LINES))
        if is_open and _has_other_flags(grid, plural + singular):
            plural, singular = [], []
    if options.layout == "lines" or options.any_of(*_ONLY_FOR_LINES):
        has_an_item_column = chosen or any(map(may_name_an_item, set(headers) - set(plural)))
        item_columns = [] if has_an_item_column else plural[:1]
        return "lines", item_columns

    likeliest = [*headers_like("code", singular)[:1], *headers_like("name", singular)[:1]]
    candidates = chosen or (plural + likeliest) or headers
    for header in candidates:
        if _holds_lists(grid, header):
            return "cell", [header]
    if options.layout == "cell" or "item_separator" in options.given or len(headers) == 1:
        # Where no header stands out, the items come last, after any id.
        item_column = headers[-1] if candidates == headers else candidates[0]
        return "cell", [item_column]

    # Beside Item 1 and Item 2, a column of numbers called Item(s) only counts them.
    singular_are_counts = all(is_numeric(grid.sample[header]) for header in singular)
    if not chosen and singular_are_counts and has_numbered_items(headers):
        numbered = wide_columns(grid, options)
        # If they say only yes or no, each column is an item, whatever it is called.
        are_flags = all(is_flag(grid.sample[header]) for header in numbered)
        if are_flags and (columns := matrix_columns(grid, options)):
            return "matrix", columns
        return "wide", numbered
    if chosen or singular:
        return "lines", []
    plural_of_words = [header for header in plural if not is_numeric(grid.sample[header])]
    if plural_of_words:
        layout: Layout = "lines" if _repeats_a_key(grid, options.transaction) else "cell"
        return layout, plural_of_words[:1]
    if columns := matrix_columns(grid, options):
        return "matrix", columns
    if columns := wide_columns(grid, options):
        return "wide", columns
    return "lines", plural[:1]


def _has_other_flags(grid: Grid, flags: list[str]) -> bool:
    """Whether most columns say yes or no, as these do. In a few rows, small ids may look so."""
    if not flags:
        return False
    all_flags = [column for column in grid.sample if is_flag(column)]
    may_be_ids = len(all_flags) <= _ORDER_AND_ITEM and all_flags[0].dtype != pl.Boolean
    return 2 * len(all_flags) > grid.sample.width and not may_be_ids


def _holds_lists(grid: Grid, header: str) -> bool:
    """Whether each cell of the column is a basket: a true list, or text with separators."""
    cells = grid.sample[header]
    if cells.dtype in (pl.List, pl.Array) or is_bracketed(cells):
        return True
    if cells.dtype != pl.String or is_numeric(cells):
        return False
    separator = _commonest_separator(cells)
    if not separator:
        return False
    if is_like(header, "items"):
        return _is_common(separator, cells) or not _repeats_a_key(grid)

    # Names have commas too. But the parts of a basket recur more than whole cells do.
    distinct_cells = cells.drop_nulls().unique()
    parts = distinct_cells.str.split(separator).explode(empty_as_null=False).str.strip_chars()
    parts_recur = parts.n_unique() / len(parts) <= _MOST_DISTINCT_PARTS
    return (
        _is_common(separator, distinct_cells)
        and parts_recur
        and not _comes_in_runs(cells)
        and not _has_line_values(grid)
        and not _repeats_a_key(grid)
    )


def _comes_in_runs(cells: pl.Series) -> bool:
    """Whether many cells repeat the one above, as a customer's name does on an order's lines."""
    return (cells == cells.shift()).sum() >= _MANY_REPEATS * len(cells)


def _has_line_values(grid: Grid) -> bool:
    """Whether there is a quantity or a price, by its header or because a total shows it."""
    if any(is_like(header, "quantity", "price") for header in grid.headers):
        return True
    return bool(multiples_in(Evidence(grid.sample, grid, ReadOptions()), grid.headers))


def _is_common(separator: str, cells: pl.Series) -> bool:
    return _count_cells_with(separator, cells) >= _LEAST_WITH_SEPARATOR * cells.count()


def _count_cells_with(separator: str, cells: pl.Series) -> int:
    return int(cells.str.contains(separator, literal=True).sum())


def _commonest_separator(cells: pl.Series) -> str | None:
    """The separator that is in the most cells, if any is in one."""
    counts = {separator: _count_cells_with(separator, cells) for separator in _ITEM_SEPARATORS}
    commonest = max(_ITEM_SEPARATORS, key=lambda separator: counts[separator])
    return commonest if counts[commonest] else None


def _repeats_a_key(grid: Grid, named: Sequence[Label] = ()) -> bool:
    """Whether an order has several of the first rows. `named` is its key, if that is given."""
    key = [column_in_key(grid, part) for part in named] or _likely_key(grid.headers)
    return bool(key) and grid.sample[key].drop_nulls().is_duplicated().any()


def _likely_key(headers: list[str]) -> list[str]:
    """The likeliest column of order ids; or else a customer and a time, which make a visit."""
    if order_ids := order_ids_among(headers):
        return order_ids[:1]
    customers = headers_like("customer", headers)
    times = headers_like("time", headers)
    return [customers[0], times[0]] if customers and times else []


def _item_separator(grid: Grid, header: str, options: ReadOptions) -> str | None:
    """What divides the items in a cell: a mark, "space" or "none". None where cells are lists."""
    cells = grid.column(header)
    if not holds_labels(cells):
        return None
    cells = tidy(cells).cast(pl.String)
    if is_bracketed(cells) and options.item_separator is None:
        return None
    return options.item_separator or _commonest_separator(cells) or _space_or_none(cells, grid)


def _space_or_none(cells: pl.Series, grid: Grid) -> str:
    """Whether spaces divide the items, or nothing does. If the cells do not show it, it is asked.

    Words are items if they are numbers, or if they recur in different cells. Otherwise they may
    make up one name.
    """
    words_by_cell = cells.drop_nulls().unique().str.extract_all(r"\S+")
    if (words_by_cell.list.len() <= 1).all():
        return "none"
    word_counts = words_by_cell.list.unique().explode(empty_as_null=False).value_counts()
    words, cells_by_word = word_counts.get_columns()
    are_codes = words.str.contains(rf"^\d+$|{VALUED}").all()
    words_recur = (cells_by_word > 1).sum() >= _LEAST_RECURRING_WORDS * len(words)
    if are_codes or words_recur:
        return "space"
    example = cells.filter(cells.str.contains(" "))[0]
    raise InputError(
        f"{grid.source}: {example!r} in the column {cells.name!r} may be one item or several. "
        "Add one of these:",
        choices=[Setting(item_separator="none"), Setting(item_separator="space")],
    )


def check_lines_of_items(grid: Grid, options: ReadOptions, baskets: Baskets) -> None:
    """Refuses text that was only guessed to be a basket a line, if its words do not bear that out.

    Any text splits into words. In baskets they recur, and the first line is like the others.
    """
    has_a_named_column = baskets.description and grid.has_header
    if has_a_named_column or options.any_of("layout", "input_format"):
        return
    items = baskets.items
    if items.distinct.dtype.is_integer() or items.texts.str.contains(r"^\d+$").all():
        return
    is_filled = items.codes != BLANK_CODE
    codes = items.codes[is_filled]
    is_lone = np.bincount(codes)[codes] == 1

    if len(codes) >= _FEWEST_ENTRIES_TO_JUDGE:
        sentence_ends = items.where(items.texts.str.contains(_SENTENCE_END)).sum()
        is_prose = sentence_ends > _MOST_SENTENCE_ENDS * len(codes)
        if is_prose or is_lone.mean() > _MOST_LONE_ENTRIES:
            raise InputError(
                f"{grid.source} is no table, and its words do not look like items. If each line "
                "is a basket, add this:",
                choices=[Setting(layout="baskets")],
            )
    _refuse_a_possible_header(grid, rows=baskets.rows[is_filled], is_lone=is_lone)


def _refuse_a_possible_header(grid: Grid, rows: Positions, is_lone: Mask) -> None:
    """Asks about a first line whose words never recur, where hardly another line is like that.

    For each entry, `rows` has its line, and `is_lone` whether its item occurs only once.
    """
    recurring_by_row = np.bincount(rows, weights=~is_lone)
    stands_alone = recurring_by_row[np.unique(rows)] == 0
    if len(stands_alone) < _FEWEST_LINES_TO_JUDGE:
        return
    if stands_alone[0] and stands_alone[1:].mean() < _RARELY:
        raise InputError(
            f"{grid.source}: nothing on {grid.place(int(rows[0]))} occurs again, so it may be "
            "a basket or a header. Add one of these:",
            choices=[Setting(layout="baskets"), Setting(layout="wide")],
        )
