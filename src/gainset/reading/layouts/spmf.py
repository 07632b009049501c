"""SPMF's utility and cost files: `items:total:values`, with an optional time after them."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from gainset.engine.rows.numbering import number_ids
from gainset.engine.runtime.parallel import concatenated, in_parallel
from gainset.engine.text import parsing
from gainset.model.amounts import Amounts, to_amounts
from gainset.model.arrays import Labels, Mask, Times, Units, starts_from
from gainset.model.catalog import Catalog
from gainset.model.errors import InputError
from gainset.model.messages import some_names
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged
from gainset.model.transactions import BLANK_TIME, Transactions
from gainset.reading.layouts.assembly import assemble
from gainset.reading.sources.files import File

_NAME = re.compile(rb"@ITEM=(\d+)=([^\r\n]*)")
_BYTES_A_THREAD = 256 * 1024
_LARGEST_CHUNK_BYTES = 32 * 1024**2
_LONGEST_QUOTED_WORD = 30
_SLACK_DIVISOR = 1000  # A rounded total may be off by a thousandth of itself.

_EXAMPLE = "Lines look like '2 4:16:12 4'."
_FAULTS = {
    parsing.BAD_ITEM: "expected an item, a whole number of at most 18 digits, or ':'",
    parsing.BAD_TOTAL: "expected one number between the two ':'",
    parsing.BAD_VALUE: "expected a value such as 12 or 3.5",
    parsing.UNEVEN: "there must be as many values as items",
    parsing.BAD_TIME: "expected a whole number as the time, and then the end of the line",
}


def names_in(files: Sequence[File]) -> dict[str, str]:
    """The names that the files give their items, by label. Files that disagree are an error."""
    names: dict[str, str] = {}
    for file in files:
        for label, name in _read_names(file.content).items():
            earlier_name = names.setdefault(label, name)
            if earlier_name != name:
                raise InputError(
                    f"{file.name} calls item {label} {name!r}, and an earlier file "
                    f"{earlier_name!r}. Files that are numbered apart cannot be read together."
                )
    return names


def _read_names(text: bytes) -> dict[str, str]:
    """The names in lines such as `@ITEM=7=tea`, by label."""
    if b"@" not in text:
        return {}
    return {
        str(int(label)): name.decode().strip()
        for label, name in _NAME.findall(text)
        if name.strip()
    }


def read_spmf_files(files: Sequence[File], source: str) -> Transactions:
    """The transactions of all the files, one file after another."""
    notes = [note for file in files for note in file.notes]
    if len(files) == 1:
        return _read_text(files[0].content, files[0].name).with_remarks(*notes)
    # Each is first checked alone, so that an error can name its own file and line.
    names_in(files)
    for file in files:
        _parse(file.content, file.name)
    data = _read_text(b"\n".join(file.content for file in files), source)
    note_on_sources = f"Read together: {some_names([file.name for file in files])}."
    return data.with_remarks(note_on_sources, *notes)


def _read_text(text: bytes, source: str) -> Transactions:
    lines, labels = _parse(text, source)
    if not len(lines.lengths):
        raise InputError(f"{source} holds no transactions. {_EXAMPLE}")
    times = _times(lines, source)
    values, totals = _values_and_totals(lines)
    catalog = Catalog(labels)
    if names := _read_names(text):
        catalog = catalog.named(names)
    starts = starts_from(lines.lengths)
    return assemble(
        starts=starts,
        items=lines.items,
        values=values,
        catalog=catalog,
        source=source,
        outcomes=totals.units,
        holds_costs=not _all_add_up(lines)
        and _looks_like_costs(Ragged(starts, values.units), totals),
        times=times,
    )


def _times(lines: parsing.Parsed, source: str) -> Times | None:
    """The lines' times, or None if no line has one. A mix is an error."""
    has_time = lines.times != BLANK_TIME
    if not has_time.any():
        return None
    if not has_time.all():
        raise InputError(
            f"{source}: transaction {has_time.argmin() + 1} has no time field, though others have. "
            "Give one on every line or on none."
        )
    return lines.times


def _are_whole(lines: parsing.Parsed) -> bool:
    return not lines.value_places.any() and not lines.total_places.any()


def _all_add_up(lines: parsing.Parsed) -> bool:
    """Whether this is the usual file, of whole numbers whose sums are the lines' totals."""
    return np.array_equal(lines.digit_sums, lines.totals) and _are_whole(lines)


def _values_and_totals(lines: parsing.Parsed) -> tuple[Amounts, Amounts]:
    """The items' values and the lines' totals, at one scale."""
    if _are_whole(lines):
        return to_amounts(lines.values), to_amounts(lines.totals)
    digits = np.concatenate([lines.values, lines.totals])
    places = np.concatenate([lines.value_places, lines.total_places]).astype(float)
    # This is digits / 10**places, without the negative powers of ten, which floats hold inexactly.
    amounts = to_amounts(digits / 10 ** np.maximum(places, 0) * 10 ** np.maximum(-places, 0))
    value_count = len(lines.values)
    return amounts.take(slice(value_count)), amounts.take(slice(value_count, None))


def _parse(text: bytes, source: str) -> tuple[parsing.Parsed, Labels]:
    """The lines, with their items numbered; and each number's label. Threads share a long text."""
    threads = Budget().threads_for(len(text) // _BYTES_A_THREAD)
    starts = _chunk_starts(text, chunk_count=max(threads, len(text) // _LARGEST_CHUNK_BYTES))
    buffer = np.frombuffer(text, np.uint8)
    chunks = [buffer[start:stop] for start, stop in pairwise([*starts, len(text)])]
    results = in_parallel(parsing.parse_lines, chunks, threads)
    for start, (_, fault, offset) in zip(starts, results, strict=True):
        if fault:
            place = _place(text, start + offset)
            raise InputError(f"{source}, {place}: {_FAULTS[fault]}. {_EXAMPLE}")

    parts = [result.lines for result in results]
    labels, items = number_ids([part.items for part in parts])
    joined = {
        field: concatenated([getattr(part, field) for part in parts], threads)
        for field in parsing.Parsed._fields
        if field != "items"
    }
    return parsing.Parsed(items=items, **joined), labels


def _chunk_starts(text: bytes, chunk_count: int) -> list[int]:
    """Where to cut the text into chunks of about one size, each of which starts a line."""
    starts = [0]
    for chunk in range(1, chunk_count):
        line_end = text.find(b"\n", len(text) * chunk // chunk_count)
        starts.append(len(text) if line_end < 0 else line_end + 1)
    return starts


def _place(text: bytes, position: int) -> str:
    """The line and column of a byte, and the word that starts there."""
    lines = (text[:position] + b".").splitlines()  # The dot stands for the byte itself.
    place = f"line {len(lines)}, column {len(lines[-1])}"
    following = text[position : position + _LONGEST_QUOTED_WORD]
    word = re.split(rb"[\s:]", following)[0].decode(errors="replace")
    return f"{place}, at {word!r}" if word else place


def _looks_like_costs(values: Ragged, totals: Amounts) -> bool:
    """Whether most lines have a total that is the sum neither of their values nor of their gains.

    In a cost file the middle field is an outcome, which has nothing to do with that sum.
    """
    # Programs that write decimals round their totals.
    slack = np.abs(totals.units) // _SLACK_DIVISOR + 1 if totals.scale else 0

    def adds_up(units: Units) -> Mask:
        differences: Units = np.abs(values.sums(units) - totals.units)
        return differences <= slack

    def is_rare(marked: Mask) -> bool:
        return bool(np.count_nonzero(marked) < len(marked) / 2)

    is_sum = adds_up(values.flat)
    if not is_rare(is_sum):
        return False
    is_sum_of_gains = adds_up(np.maximum(values.flat, 0))
    return is_rare(is_sum | is_sum_of_gains)
