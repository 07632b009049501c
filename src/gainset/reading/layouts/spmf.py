"""SPMF's utility and cost files: `items:total:values`, with an optional time after them."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from gainset.engine.rows.numbering import number_ids
from gainset.engine.text import parsing
from gainset.model.amounts import to_amounts
from gainset.model.arrays import Array, starts_from
from gainset.model.catalog import Catalog
from gainset.model.errors import InputError
from gainset.model.messages import some_names
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged
from gainset.model.transactions import BLANK_TIME, Transactions
from gainset.reading.layouts.assembly import assemble
from gainset.reading.sources.files import File

_NAME = re.compile(rb"@ITEM=(\d+)=([^\r\n]*)")
_BYTES_A_THREAD, _LARGEST_PART = 1 << 19, 1 << 25
_FAULTS = {
    parsing.BAD_ITEM: "expected an item, a whole number of at most 18 digits, or ':'",
    parsing.BAD_TOTAL: "expected one number between the two ':'",
    parsing.BAD_VALUE: "expected a value such as 12 or 3.5",
    parsing.UNEVEN: "there must be as many values as items",
    parsing.BAD_TIME: "expected a whole number as the time, and then the end of the line",
}


def read_names(text: bytes) -> dict[str, str]:
    found = _NAME.findall(text) if b"@" in text else []
    return {str(int(item)): name.decode().strip() for item, name in found if name.strip()}


def names_in(files: Sequence[File]) -> dict[str, str]:
    names: dict[str, str] = {}
    for file in files:
        for item, name in read_names(file.content).items():
            if names.setdefault(item, name) != name:
                raise InputError(
                    f"{file.name} calls item {item} {name!r}, and an earlier file {names[item]!r}. "
                    "Files that are numbered apart cannot be read together."
                )
    return names


def read_spmf_files(files: Sequence[File], source: str) -> Transactions:
    notes = [note for file in files for note in file.notes]
    if len(files) == 1:
        return read_spmf(files[0].content, files[0].name).with_remarks(*notes)
    names_in(files)
    for file in files:  # So that a fault is told with its own file and line.
        _parse(file.content, file.name)
    together = f"Read together: {some_names([file.name for file in files])}."
    return read_spmf(b"\n".join(file.content for file in files), source).with_remarks(
        together, *notes
    )


def read_spmf(text: bytes, source: str) -> Transactions:
    lines, labels = _parse(text, source)
    if not len(lines.lengths):
        raise InputError(f"{source} holds no transactions. Lines look like '2 4:16:12 4'.")
    timed = lines.times != BLANK_TIME
    if timed.any() and not timed.all():
        raise InputError(
            f"{source}: transaction {timed.argmin() + 1} has no time field, though others have. "
            "Give one on every line or on none."
        )

    if lines.value_places.any() or lines.total_places.any():
        digits = np.concatenate([lines.values, lines.totals])
        places = np.concatenate([lines.value_places, lines.total_places]).astype(float)
        both = to_amounts(digits / 10 ** np.maximum(places, 0) * 10 ** np.maximum(-places, 0))
        values, totals = (
            both.take(slice(len(lines.values))),
            both.take(slice(len(lines.values), None)),
        )
    else:
        values, totals = to_amounts(lines.values), to_amounts(lines.totals)

    catalog, names = Catalog(labels), read_names(text)
    starts = starts_from(lines.lengths)
    return assemble(
        starts,
        lines.items,
        values,
        catalog.named(names) if names else catalog,
        source=source,
        outcomes=totals.units,
        holds_costs=_looks_like_costs(Ragged(starts, values.units), values.scale, totals.units),
        times=lines.times if timed.all() else None,
    )


def _parse(text: bytes, source: str) -> tuple[parsing.Parsed, Array]:
    """The lines, with their items numbered; and the id of each number."""
    threads = min(Budget().threads, len(text) // _BYTES_A_THREAD + 1)
    parts = max(threads, len(text) // _LARGEST_PART)
    cuts = [
        text.find(b"\n", len(text) * part // parts) + 1 or len(text) for part in range(1, parts)
    ]
    buffer = np.frombuffer(text, np.uint8)
    chunks = [buffer[start:stop] for start, stop in pairwise([0, *cuts, len(text)])]
    with ThreadPoolExecutor(threads) as pool:
        others = pool.map(parsing.parse_lines, chunks[1:])
        results = [parsing.parse_lines(chunks[0]), *others]
        for offset, (_, fault, at) in zip([0, *cuts], results, strict=True):
            if fault:
                raise InputError(
                    f"{source}, {_place(text, offset + at)}: {_FAULTS[fault]}. Lines look like '2 "
                    "4:16:12 4'."
                )
        fields = {
            name: [getattr(lines, name) for lines, _, _ in results]
            for name in parsing.Parsed._fields
        }
        ids = fields.pop("items")
        spread = pool.map if len(text) > _BYTES_A_THREAD * 4 else map
        joined = spread(np.concatenate, fields.values())
        labels, items = number_ids(ids)
        return parsing.Parsed(items=items, **dict(zip(fields, joined, strict=True))), labels


def _place(text: bytes, at: int) -> str:
    lines = (text[:at] + b".").splitlines()
    word = re.split(rb"[\s:]", text[at : at + 30])[0].decode(errors="replace")
    return f"line {len(lines)}, column {len(lines[-1])}" + (f", at {word!r}" if word else "")


def _looks_like_costs(values: Ragged, scale: int, totals: Array) -> bool:
    def adds_up(units: Array) -> Array:
        # Programs that write decimals round their totals.
        slack = np.abs(totals) // 1000 + 1 if scale else 0
        matches: Array = np.abs(values.sums(units) - totals) <= slack
        return matches

    # Where every line adds up, just over half of them settle it.
    most = len(totals) // 2 + 1
    head = values.head(most)
    if np.array_equal(head.sums(head.flat), totals[:most]):
        return False
    fits = adds_up(values.flat)
    return bool(fits.mean() < 0.5 and (fits | adds_up(np.maximum(values.flat, 0))).mean() < 0.5)
