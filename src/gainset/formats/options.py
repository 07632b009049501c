"""The options of the reader."""

import os
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, TypedDict

from gainset.model.errors import InputError, suggestion

ColumnName = str | int | None  # A header, or a position: 1 is the first, -1 the last.
PathLike = str | os.PathLike[str]


class TableOptions(TypedDict, total=False):
    """What a file cannot always show about itself."""

    input_format: str | None
    encoding: str | None
    no_header: bool
    sheet: str | None
    decimal: str | None


class ReadOptions(TableOptions, total=False):
    """The keywords of `gainset.read`. docs/inputs.md explains each."""

    transaction: ColumnName
    item: ColumnName
    name: ColumnName
    quantity: ColumnName
    price: ColumnName
    utility: ColumnName
    cost: ColumnName
    time: ColumnName
    customer: ColumnName
    label: ColumnName
    count: bool
    names: Any
    profits: Any
    where: Mapping[str, Any] | Iterable[str] | None
    since: str | date | None
    until: str | date | None
    date_order: str | None
    returns: str | None


CHOICES = {
    "input_format": ("csv", "tsv", "excel", "parquet", "spmf", "baskets"),
    "returns": ("keep", "drop", "net"),
    "date_order": ("dmy", "mdy"),
    "decimal": ("point", "comma"),
}


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are set, checked for their names and fixed choices."""
    chosen = {
        key: value for key, value in options.items() if value is not None and value is not False
    }
    for key, value in chosen.items():
        if key not in ReadOptions.__annotations__:
            raise TypeError(
                f"There is no option {key!r}.{suggestion(key, ReadOptions.__annotations__)}"
            )
        if key in CHOICES and value not in CHOICES[key]:
            raise InputError(
                f"{flag(key)} must be one of {', '.join(CHOICES[key])}, not {value!r}."
            )
    return chosen


def refuse_unused(options: Mapping[str, Any], usable: Iterable[str], what: str) -> None:
    for key in sorted(options.keys() - {"input_format", "encoding", "names", "profits", *usable}):
        raise InputError(f"{flag(key)} does not apply to {what}. Leave it out.")
