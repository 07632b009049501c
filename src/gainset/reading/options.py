"""The options of the reader. Nothing here imports NumPy, so that `--help` is quick."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any, Self, Union

from gainset.model.errors import InputError, check_choice
from gainset.model.keywords import Label, PathLike, arguments_for, declared, keywords_of
from gainset.model.messages import Option
from gainset.model.query import as_labels

if TYPE_CHECKING:
    from narwhals.typing import IntoFrame

ColumnName = str | int | None  # A header, or a position: 1 is the first, -1 the last.
ColumnNames = ColumnName | Iterable[str | int]
Conditions = Mapping[str, Any] | Iterable[str] | None
Moment = str | date | int | None
SideTable = Union[PathLike, "IntoFrame", Mapping[Any, Any], None]

COLUMNS = "Columns (guessed where the data is clear)"
LINES = "Which lines"
FILE = "What a file cannot show"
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
    """What the user said about a file of rows and columns."""

    input_format: str | None = declared(
        f"One of {', '.join(CHOICES['input_format'])}.", "FORMAT", FILE
    )
    encoding: str | None = declared("Of text that is not UTF-8, UTF-16 or cp1252.", "NAME", FILE)
    no_header: bool = declared(
        "The first line is data, and the columns are 1, 2, 3 and so on.", group=FILE, default=False
    )
    sheet: tuple[Label, ...] = declared(
        "The sheet of a workbook; or several, or all.", "NAME", FILE, repeats=True, default=()
    )
    decimal: str | None = declared("The decimal mark: point or comma.", "MARK", FILE)
    date_order: str | None = declared("dmy or mdy, for dates like 01/02/2024.", "ORDER", FILE)

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        """From a function's or a command's arguments, of which it takes its own."""
        values = arguments_for(cls, arguments)
        if "where" in values:
            values["where"] = condition_texts(values["where"])
        for name, keyword in keywords_of(cls).items():
            if keyword.repeats and name in values:
                values[name] = tuple(as_labels(values[name]))
        options = cls(**values)
        for name in options.given & CHOICES.keys():
            check_choice(getattr(options, name), name, CHOICES[name])
        return options

    @property
    def given(self) -> set[str]:
        """The names of the options that ask for something."""
        return {name for name, value in vars(self).items() if _is_set(name, value)}

    def as_given(self) -> dict[str, Any]:
        """The options that ask for something, with a list for one that is repeated."""
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in vars(self).items()
            if _is_set(name, value)
        }

    def any_of(self, *names: str) -> bool:
        return not self.given.isdisjoint(names)

    def refuse_all_but(self, usable: Iterable[str], what: str) -> None:
        if unusable := self.given - set(usable):
            raise InputError(Option(min(unusable)), f" does not apply to {what}. Leave it out.")


@dataclass(frozen=True)
class ReadOptions(TableOptions):
    """What the user said. Inference, or a settings file, completes it to a `ReadSpec`."""

    settings: PathLike | None = declared(
        "Read just as this file of settings says, and guess nothing.", "FILE", COLUMNS
    )
    transaction: tuple[Label, ...] = declared(
        "The order, invoice or basket; or several columns that identify it together.",
        "COLUMN",
        COLUMNS,
        repeats=True,
        default=(),
    )
    item: ColumnName = declared("The product.", "COLUMN", COLUMNS)
    name: tuple[Label, ...] = declared(
        "The name to show for an item; or several, which are joined.",
        "COLUMN",
        COLUMNS,
        repeats=True,
        default=(),
    )
    level: tuple[Label, ...] = declared(
        "Mine these categories, of the lines or the table of names; or several, across levels.",
        "COLUMN",
        COLUMNS,
        repeats=True,
        default=(),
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
        "The transaction's class, for atoms that tell the classes apart.",
        "COLUMN",
        COLUMNS,
        only_for=("dictionary",),
    )
    where: tuple[str, ...] = declared(
        "Only the lines that meet this, as Country=France, Name~bag or Quantity>=10; or several.",
        "CONDITION",
        LINES,
        repeats=True,
        default=(),
    )
    since: Moment = declared("The first day, as 2024-03-01.", "DATE", LINES)
    until: Moment = declared("The last day.", "DATE", LINES)
    last: str | int | None = declared(
        "Only the latest period, as 3m, 4w or 10d. It ends with the data.", "LENGTH", LINES
    )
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
    names: SideTable = declared("A table or SPMF file of item names.", "FILE", FILE)
    profits: SideTable = declared("A table of unit profits by item.", "FILE", FILE)


# These apply to every source, whatever it holds.
FOR_ANY_SOURCE = ("settings", "input_format", "encoding", "names", "profits", "level")
PERIOD = ("since", "until", "last")


def condition_texts(conditions: Conditions) -> tuple[str, ...]:
    """Conditions as the command takes them: `{"Country": "France"}` is "Country=France"."""
    if not isinstance(conditions, Mapping):
        return tuple(map(str, as_labels(conditions)))
    return tuple(
        f"{column}={value}"
        for column, values in conditions.items()
        for value in as_labels(values) or [""]
    )


def _is_set(name: str, value: object) -> bool:
    if name == "returns" and value == "keep":
        return False
    is_empty = isinstance(value, tuple) and not value
    return not (value is None or value is False or is_empty)
