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
    "input_format": ("csv", "tsv", "excel", "parquet", "spmf", "baskets"),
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
    sheet: str | None = declared("The sheet of a workbook.", "NAME", FILE)
    decimal: str | None = declared("The decimal mark: point or comma.", "MARK", FILE)


@dataclass(frozen=True)
class ReadOptions(TableOptions):
    transaction: ColumnName = declared("The order, invoice or basket.", "COLUMN", COLUMNS)
    item: ColumnName = declared("The product.", "COLUMN", COLUMNS)
    name: ColumnName = declared("The name to show for an item.", "COLUMN", COLUMNS)
    quantity: ColumnName = declared("How many units; multiplied by the price.", "COLUMN", COLUMNS)
    price: ColumnName = declared("The value of one unit.", "COLUMN", COLUMNS)
    utility: ColumnName = declared("The value of the whole line.", "COLUMN", COLUMNS)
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
        "Only these lines; or several conditions.", "COLUMN=VALUE", LINES, repeats=True
    )
    since: str | date | int | None = declared("The first day, as 2024-03-01.", "DATE", LINES)
    until: str | date | int | None = declared("The last day.", "DATE", LINES)
    returns: str | None = declared(
        "keep them as losses (the default), drop them, or net them off the purchase.",
        "CHOICE",
        LINES,
    )
    names: Any = declared("A table or SPMF file of item names.", "FILE", FILE)
    profits: Any = declared("A table of unit profits by item.", "FILE", FILE)
    date_order: str | None = declared("dmy or mdy, for dates like 01/02/2024.", "ORDER", FILE)


def given(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The reader's options among these arguments that are set, checked for their fixed choices."""
    options = arguments_for(ReadOptions, arguments)
    chosen = {
        name: value for name, value in options.items() if value is not None and value is not False
    }
    for name in chosen.keys() & CHOICES:
        check_choice(chosen[name], name, CHOICES[name])
    return chosen


def refuse_unused(options: Mapping[str, Any], usable: Iterable[str], what: str) -> None:
    if unused := options.keys() - {"input_format", "encoding", "names", "profits", *usable}:
        raise InputError(Option(min(unused)), f" does not apply to {what}. Leave it out.")
