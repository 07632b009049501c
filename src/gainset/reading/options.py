"""The options of the reader. Nothing here imports NumPy, so that `--help` is quick."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from gainset.model.errors import InputError, check_choice
from gainset.model.keywords import arguments_for, declared
from gainset.model.messages import Option

ColumnName = str | int | None  # A header, or a position: 1 is the first, -1 the last.
COLUMNS, LINES, FILE = (
    "Columns (guessed where the data is clear)",
    "Which lines",
    "What a file cannot show",
)
CHOICES = {
    "input_format": ("csv", "tsv", "excel", "parquet", "spmf", "json", "baskets"),
    "layout": ("lines", "baskets", "wide", "cell", "matrix"),
    "discount_as": ("share", "percent", "amount", "unit"),
    "returns": ("keep", "drop", "net"),
    "date_order": ("dmy", "mdy"),
    "decimal": ("point", "comma"),
}


@dataclass(frozen=True)
class TableOptions:
    input_format: str | None = declared(
        f"One of {', '.join(CHOICES['input_format'])}.", "FORMAT", FILE
    )
    encoding: str | None = declared("Of text that is not UTF-8, UTF-16 or cp1252.", "NAME", FILE)
    no_header: bool = declared(
        "The first line is data, and the columns are 1, 2, 3 and so on.", group=FILE, default=False
    )
    sheet: str | Iterable[str] | None = declared(
        "The sheet of a workbook; or several, or all.", "NAME", FILE, repeats=True
    )
    decimal: str | None = declared("The decimal mark: point or comma.", "MARK", FILE)


@dataclass(frozen=True)
class ReadOptions(TableOptions):
    transaction: ColumnName | Iterable[str | int] = declared(
        "The order, invoice or basket; or several columns that identify it together.",
        "COLUMN",
        COLUMNS,
        repeats=True,
    )
    item: ColumnName = declared("The product.", "COLUMN", COLUMNS)
    name: ColumnName | Iterable[str | int] = declared(
        "The name to show for an item; or several, which are joined.",
        "COLUMN",
        COLUMNS,
        repeats=True,
    )
    level: ColumnName | Iterable[str | int] = declared(
        "Mine these categories, of the lines or the table of names; or several, across levels.",
        "COLUMN",
        COLUMNS,
        repeats=True,
    )
    quantity: ColumnName = declared("How many units; multiplied by the price.", "COLUMN", COLUMNS)
    price: ColumnName = declared("The value of one unit.", "COLUMN", COLUMNS)
    utility: ColumnName = declared("The value of the whole line.", "COLUMN", COLUMNS)
    discount: ColumnName = declared(
        "Taken off quantity × price: a share or an amount.", "COLUMN", COLUMNS
    )
    count: bool = declared("Each line is worth 1.", group=COLUMNS, default=False)
    cost: ColumnName = declared(
        "The cost of the line, for low-cost itemsets.",
        "COLUMN",
        COLUMNS,
        only_for=("low-cost", "convert"),
    )
    time: ColumnName = declared("The date.", "COLUMN", COLUMNS)
    customer: ColumnName = declared("The buyer.", "COLUMN", COLUMNS)
    label: ColumnName = declared(
        "The transaction's class, to learn from each on its own.",
        "COLUMN",
        COLUMNS,
        only_for=("dictionary",),
    )
    where: Mapping[str, Any] | Iterable[str] | None = declared(
        "Only the lines that meet this, as Country=France or Quantity>=10; or several.",
        "CONDITION",
        LINES,
        repeats=True,
    )
    since: str | date | int | None = declared("The first day, as 2024-03-01.", "DATE", LINES)
    until: str | date | int | None = declared("The last day.", "DATE", LINES)
    returns: str | None = declared(
        "keep them as losses (the default), drop them, or net them off the purchase.",
        "CHOICE",
        LINES,
    )
    keep_cancelled: bool = declared(
        "Keep orders that were cancelled or refunded.", group=LINES, default=False
    )
    sql: str | None = declared(
        "Read this query's rows from a SQLite or DuckDB file, or a postgresql:// address.",
        "QUERY",
        LINES,
    )
    layout: str | None = declared(
        f"How baskets are laid out: {', '.join(CHOICES['layout'])}.", "LAYOUT", FILE
    )
    item_separator: str | None = declared(
        "What divides the items in a cell: a mark, space, or none.", "MARK", FILE
    )
    discount_as: str | None = declared(
        "A discount is a share, a percent, an amount, or an amount a unit.",
        "share|percent|amount|unit",
        FILE,
    )
    names: Any = declared("A table or SPMF file of item names.", "FILE", FILE)
    profits: Any = declared("A table of unit profits by item.", "FILE", FILE)
    date_order: str | None = declared("dmy or mdy, for dates like 01/02/2024.", "ORDER", FILE)


def given(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The reader's options among these arguments that are set, checked for their fixed choices."""
    options = arguments_for(ReadOptions, arguments)
    chosen = {
        name: value
        for name, value in options.items()
        if value is not None
        and value is not False
        and not (isinstance(value, list | tuple) and not value)
    }
    for name in chosen.keys() & CHOICES:
        check_choice(chosen[name], name, CHOICES[name])
    return chosen


def refuse_unused(options: Mapping[str, Any], usable: Iterable[str], what: str) -> None:
    if unused := options.keys() - {
        "input_format",
        "encoding",
        "names",
        "profits",
        "level",
        *usable,
    }:
        raise InputError(Option(min(unused)), f" does not apply to {what}. Leave it out.")
