"""Rows and columns from any source, before a column has a meaning."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from gainset.model.arrays import Mask
from gainset.model.errors import InputError, suggestion
from gainset.model.messages import Option, Setting, Text

SAMPLE_ROWS = 200
_COLUMNS_LISTED = 30
_TITLE_LENGTH = 80
_POSITION = re.compile(r"-?\d{1,9}")
_NUMBER = re.compile(r"[-+(]?[$€£]?\d[\d.,]*\)?")
_NUMBER_OR_DATE = re.compile(r"\W*\d[\d\W]*")  # Such as 3, $4.50, 1 200,50 or 2024-03-01 10:00.
_ACCENTS_ON_LATIN = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_UNIT_OR_PUNCTUATION = re.compile(r"\(.*\)|\[.*\]|[\W_]")
# Unicode takes these for letters of their own, and not for letters with an accent.
_PLAIN_LETTERS = str.maketrans({"ı": "i", "ł": "l", "đ": "d", "ø": "o", "#": "no"})

# A header fills this share of the cells that a typical row fills; in a narrow table, all of them.
_HEADER_FULLNESS = 0.6
_NARROW_WIDTH = 3
_TYPICAL_QUANTILE = 0.75  # Above the median, so that many short titles do not count.
_FEWEST_CELLS_OF_DATA = 2  # A first row of data may have blanks, but a title is one cell.
_MOST_TITLE_ROWS = 20

# Loads these columns: only so many of the first rows, or all of them for None.
Loader = Callable[[Sequence[str], int | None], pl.DataFrame]


def simplified(header: str) -> str:
    """The header without case, accents, punctuation and unit: 'Unit price (£)' is 'unitprice'.

    Only Latin letters lose their accents. In other scripts, those make other letters.
    """
    decomposed = unicodedata.normalize("NFKD", header).casefold().translate(_PLAIN_LETTERS)
    letters = unicodedata.normalize("NFC", _ACCENTS_ON_LATIN.sub("", decomposed))
    return _UNIT_OR_PUNCTUATION.sub("", letters)


def row_number(row: int) -> str:
    """The place of a row, in a source that has no better words for it."""
    return f"row {row + 1}"


@dataclass(eq=False)
class Grid:
    """A table whose columns are loaded on first use, and which can name the place of a cell."""

    source: str
    headers: list[str]
    load: Loader
    place: Callable[[int], str] = row_number  # Where a person finds a row, such as "line 7".
    separator: str = ""  # Empty unless it is delimited text.
    notes: tuple[Text, ...] = ()
    has_header: bool = True
    lacking: Mapping[str, str] = field(default_factory=dict)  # For a column, a part without it.
    stream: Callable[[], pl.LazyFrame] | None = None  # All rows, for data too large to hold.
    heading: str = ""  # Above lines of items: a header or a title, which was passed over.
    flags: Mapping[str, Mask] | None = None  # Each column, if all are arrays of true and false.

    def __post_init__(self) -> None:
        self._loaded: dict[str, pl.Series] = {}
        self.repeated_headers: pl.Series | None = None  # By row, once a column has been loaded.

    @classmethod
    def of(
        cls,
        source: str,
        frame: pl.DataFrame,
        *,
        place: Callable[[int], str] = row_number,
        notes: tuple[Text, ...] = (),
        heading: str = "",
    ) -> "Grid":
        """A grid over a frame that is already in memory."""

        def load(columns: Sequence[str], limit: int | None) -> pl.DataFrame:
            return frame[list(columns)].slice(0, limit)

        return cls(source, frame.columns, load, place=place, notes=notes, heading=heading)

    @cached_property
    def sample(self) -> pl.DataFrame:
        """The first rows, for guesses to go by."""
        first_rows = self.load(self.headers, SAMPLE_ROWS)
        return first_rows.filter(~self._repeats_the_header(first_rows))

    def frame(self, columns: Iterable[str]) -> pl.DataFrame:
        """All rows of these columns, each of which is loaded only once."""
        columns = list(dict.fromkeys(columns))
        loaded = dict(self._loaded)  # Another thread may free them meanwhile.
        if missing := [column for column in columns if column not in loaded]:
            loaded |= {series.name: series for series in self._load_whole(missing)}
            self._loaded = loaded.copy()
        return pl.DataFrame([loaded[column] for column in columns])

    def _load_whole(self, columns: Sequence[str]) -> pl.DataFrame:
        """Loads the columns. A repeat of the header becomes blank, so that no row moves."""
        frame = self.load(columns, None)
        if self.repeated_headers is None:
            self.repeated_headers = self._repeats_the_header(frame)
        if self.repeated_headers.any():
            return frame.select(pl.when(~self.repeated_headers).then(pl.all()).name.keep())
        return frame

    def _repeats_the_header(self, frame: pl.DataFrame) -> pl.Series:
        """Which rows are the header again, as in files that were joined end to end."""
        if not self.has_header or set(frame.dtypes) != {pl.String}:
            return pl.repeat(False, len(frame), eager=True)
        # One cheap test of one column rules out nearly every table.
        first_column = frame.to_series()
        is_repeat = first_column.str.ends_with(first_column.name).fill_null(False)
        if is_repeat.any():
            for column in frame:
                cells = column.str.strip_chars(" \ufeff")  # Each file may have a byte order mark.
                is_repeat &= (cells == column.name).fill_null(False)
        return is_repeat

    def column(self, header: str) -> pl.Series:
        return self.frame([header]).to_series()

    def column_once(self, header: str) -> pl.Series:
        """The column, which the grid then frees, for a caller that keeps it in a smaller form."""
        column = self.column(header)
        self._loaded.pop(header, None)
        return column

    def release(self, keeping: Collection[str] = ()) -> None:
        """Frees the loaded columns, but for these. Any of them can be loaded again."""
        self._loaded = {name: cells for name, cells in self._loaded.items() if name in keeping}

    def find(self, column: str | int, option: str) -> str:
        """The header that an option names, in any case, or by its position."""
        text = str(column).strip()
        header = self._header_for(text)
        if header is not None:
            return header
        hint = suggestion(text, self.headers)
        hint = hint or f" Its columns are {self.listing()}; positions start at 1."
        raise InputError(Option(option), f": {self.source} has no column {text!r}.{hint}")

    def has(self, column: str | int) -> bool:
        """Whether `find` would find the column."""
        return bool(self._header_for(str(column).strip()))

    def _header_for(self, text: str) -> str | None:
        """The one header that is spelt so, by ever looser rules; or else that at the position."""
        spellings: list[Callable[[str], str]] = [str]
        if not text.startswith("-"):  # Simplified, the position -1 would be the header "1".
            spellings += [str.casefold, simplified]
        for spell in spellings:
            wanted = spell(text)
            matches = [header for header in self.headers if spell(header) == wanted]
            if wanted and len(matches) == 1:
                return matches[0]
        return self._header_at(int(text)) if _POSITION.fullmatch(text) else None

    def _header_at(self, position: int) -> str | None:
        """The first header is at 1, and the last at -1."""
        if position == 0 or abs(position) > len(self.headers):
            return None
        return self.headers[position - 1] if position > 0 else self.headers[position]

    def require_everywhere(self, columns: Iterable[str]) -> None:
        """Refuses a grid of several files, one of which lacks any of these columns."""
        for column in columns:
            if column in self.lacking:
                raise InputError(
                    f"{self.lacking[column]} lacks the column {column!r}. "
                    "Files that are read together must have the same columns."
                )

    def listing(self) -> str:
        """The headers, quoted, for a message."""
        more = ", …" if len(self.headers) > _COLUMNS_LISTED else ""
        return ", ".join(map(repr, self.headers[:_COLUMNS_LISTED])) + more

    def error(
        self, row: int, column: str, *problem: Text, choices: Sequence[Setting] = ()
    ) -> InputError:
        """An error about one cell, which begins with its place."""
        place = f"{self.source}, {self.place(row)}, column {column!r}: "
        return InputError(place, *problem, choices=choices)


def header_row(rows: Sequence[Sequence[str]], has_header: bool) -> int:
    """The row at which the table starts. Those above it are titles.

    It is the first that is about as full as a typical one. But a title may have several cells, so
    a fuller row of words below it is preferred, if that has a column of numbers under it.
    """
    enough = _enough_cells([len(_filled_cells(row)) for row in rows], has_header)
    widths = list(map(_header_width, rows))
    full_rows = (position for position, width in enumerate(widths) if width and width >= enough)
    first = next(full_rows, 0)
    if has_header:
        for position in range(first + 1, min(len(rows), _MOST_TITLE_ROWS)):
            is_fuller = widths[position] > max(widths[:position])
            if is_fuller and heads_numbers(rows[position], rows[position + 1 :]):
                return position
    return first


def _header_width(row: Sequence[str]) -> int:
    """How many columns the row would name. pandas leaves the header of its index blank."""
    filled = len(_filled_cells(row))
    heads_an_index = filled > 1 and not row[0].strip()
    return filled + 1 if heads_an_index else filled


def heads_numbers(header: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Whether a row has only words, and one of them stands over a column of numbers or dates."""
    if any(map(_NUMBER_OR_DATE.fullmatch, _filled_cells(header))):
        return False
    rows = [row for row in body if _filled_cells(row) and row != header]
    for position, word in enumerate(header):
        cells = _filled_cells([row[position] for row in rows if position < len(row)])
        is_well_filled = bool(word.strip()) and len(cells) > len(rows) / 2
        if is_well_filled and all(map(_NUMBER_OR_DATE.fullmatch, cells)):
            return True
    return False


def _enough_cells(filled_counts: Sequence[int], has_header: bool) -> float:
    """How many cells a table's first row must fill: 6, if typical rows fill 10."""
    ascending = sorted(count for count in filled_counts if count)
    if not ascending:
        return 0
    typical = ascending[int(len(ascending) * _TYPICAL_QUANTILE)]
    enough = typical if typical <= _NARROW_WIDTH else typical * _HEADER_FULLNESS
    return enough if has_header else min(enough, _FEWEST_CELLS_OF_DATA)


def _filled_cells(row: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def looks_like_data(first: Sequence[str]) -> bool:
    """Whether a first row holds numbers, as headers do not, unless they count 0, 1, 2."""
    cells = _filled_cells(first)
    counts_columns = cells == [str(number) for number in range(len(cells))]
    return not counts_columns and any(_NUMBER.fullmatch(cell) for cell in cells)


def name_columns(first: Sequence[str], width: int, has_header: bool) -> list[str]:
    """Distinct headers from the first row: `a`, blank, `a` gives "a", "2" and "a (3)"."""
    given = first if has_header else []
    headers: dict[str, None] = {}  # As a set that keeps its order.
    for index in range(width):
        position = index + 1
        words = given[index].split() if index < len(given) else []
        header = " ".join(words) or str(position)
        while header in headers:
            header += f" ({position})"
        headers[header] = None
    return list(headers)


def title_note(rows: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """A note that these rows above a table were skipped, unless they are blank."""
    title = " ".join(cell for row in rows for cell in _filled_cells(row))
    if not title:
        return ()
    return (f"Skipped as a title above the table: {title[:_TITLE_LENGTH]!r}.",)
