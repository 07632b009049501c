"""Rows and columns from any source, before a column has a meaning."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from gainset.model.errors import InputError, suggestion
from gainset.model.messages import flag
from gainset.reading.options import ColumnName

SAMPLE_ROWS = 200
_NUMBER = re.compile(r"[-+(]?[$€£]?\d[\d.,]*\)?")


def simplified(header: str) -> str:
    """A header without its case, spaces, punctuation and unit: 'Unit price (£)' is 'unitprice'."""
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", header.casefold())


@dataclass(frozen=True, eq=False)
class Grid:
    source: str
    headers: list[str]
    load: Callable[[Sequence[str], int | None], pl.DataFrame]  # These columns, so many rows.
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    separator: str = ""
    notes: tuple[str, ...] = ()
    has_header: bool = True

    @cached_property
    def sample(self) -> pl.DataFrame:
        return self.load(self.headers, SAMPLE_ROWS)

    def find(self, column: ColumnName, option: str) -> str:
        """The header that an option names, in any case, or by its position."""
        text = str(column).strip()
        for spell in (str, str.casefold, simplified):
            matches = [header for header in self.headers if spell(header) == spell(text) != ""]
            if len(matches) == 1 and (spell is str or not text.startswith("-")):
                return matches[0]
        if re.fullmatch(r"-?\d{1,9}", text) and 0 < abs(int(text)) <= len(self.headers):
            return self.headers[int(text) - (int(text) > 0)]
        hint = (
            suggestion(text, self.headers)
            or f" Its columns are {self.listing()}; positions start at 1."
        )
        raise InputError(f"{flag(option)}: {self.source} has no column {text!r}.{hint}")

    def listing(self) -> str:
        return ", ".join(map(repr, self.headers[:30])) + (", …" if len(self.headers) > 30 else "")

    def error(self, row: int, column: str, problem: str) -> InputError:
        return InputError(f"{self.source}, {self.place(row)}, column {column!r}: {problem}")


def header_row(rows: Sequence[Sequence[str]], has_header: bool) -> int:
    """The first row that is about as full as the fullest. Those above it are titles."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    used = sorted(count for count in filled if count) or [0]
    typical = used[len(used) * 3 // 4]
    enough = typical if typical <= 3 else typical * 0.6
    enough = enough if has_header else min(enough, 2)  # A row of data may have blanks.
    return next((at for at, count in enumerate(filled) if count and count >= enough), 0)


def looks_like_data(first: Sequence[str]) -> bool:
    """Whether a first row holds numbers, as headers do not, unless they count 0, 1, 2."""
    cells = [cell.strip() for cell in first if cell.strip()]
    counting = cells == [str(number) for number in range(len(cells))]
    return not counting and any(_NUMBER.fullmatch(cell) for cell in cells)


def name_columns(first: Sequence[str], width: int, has_header: bool) -> list[str]:
    """Distinct headers. A column without one goes by its position."""
    headers: dict[str, None] = {}
    for position in range(width):
        header = " ".join(first[position].split()) if has_header and position < len(first) else ""
        header = header or str(position + 1)
        while header in headers:
            header += f" ({position + 1})"
        headers[header] = None
    return list(headers)


def title_note(rows: Sequence[Sequence[str]]) -> tuple[str, ...]:
    titles = [cell.strip() for row in rows for cell in row if cell.strip()]
    return (f"Skipped as a title above the table: {' '.join(titles)[:80]!r}.",) if titles else ()
