"""Data with a whole basket in each line, cell, list or matrix row."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from gainset.model.amounts import Amounts, to_amounts
from gainset.model.arrays import Array, starts_from
from gainset.model.catalog import Catalog
from gainset.model.errors import InputError
from gainset.model.messages import counted
from gainset.model.ragged import Ragged
from gainset.model.transactions import Transactions
from gainset.reading.layouts.assembly import assemble
from gainset.reading.layouts.order_lines import Lines
from gainset.reading.layouts.roles import Roles
from gainset.reading.sources import File
from gainset.reading.tables.cells import labels_of
from gainset.reading.tables.delimited import find_separator, records
from gainset.reading.tables.grids import Grid

_VALUED = re.compile(r"(.+):\s*([-+]?(?:\d+\.?\d*|\.\d+))")


def _from_labels(
    lengths: Sequence[int],
    labels: list[str | None],
    values: Array | None,
    source: str,
    notes: Sequence[str] = (),
    **fields: Any,
) -> Transactions:
    coded = labels_of(
        pl.Series("item", labels, pl.String), Grid(source, [], lambda *_: pl.DataFrame())
    )
    if not len(coded.distinct):
        raise InputError(f"{source} holds no items. Give at least one basket that is not empty.")
    catalog, numbers = Catalog.of(coded.distinct.to_list())
    filled = coded.codes >= 0
    notes = [*notes, *["Each item is worth 1."] * (values is None)]
    if not filled.all():
        notes.append(f"Left out: {counted(int((~filled).sum()), 'blank item')}.")
    amounts = Amounts(np.ones(len(labels), np.int64)) if values is None else to_amounts(values)
    starts = Ragged(starts_from(np.array(lengths, np.int64)), filled).keep(filled).starts
    return assemble(
        starts,
        numbers[coded.codes[filled]],
        amounts.take(filled),
        catalog,
        notes,
        source=source,
        **fields,
    )


def _from_words(
    baskets: list[list[str]], ids: Array, source: str, notes: Sequence[str], **fields: Any
) -> Transactions:
    """Words are items, or all of them are `item:value`."""
    lengths, words = (
        [len(basket) for basket in baskets],
        [word for basket in baskets for word in basket],
    )
    valued = [_VALUED.fullmatch(word) if ":" in word else None for word in words]
    if 2 * sum(map(bool, valued)) <= len(words):
        return _from_labels(lengths, [*words], None, source, notes, ids=ids, **fields)
    if None in valued:
        at = valued.index(None)
        line = ids[np.searchsorted(np.cumsum(lengths), at, "right")]
        raise InputError(
            f"{source}, line {line}: {words[at]!r} has no value, though other items do. "
            "Write it like tea:4."
        )
    matches = [match for match in valued if match]
    values = np.array([float(match[2]) for match in matches])
    return _from_labels(
        lengths, [match[1] for match in matches], values, source, notes, ids=ids, **fields
    )


def read_basket_lines(file: File) -> Transactions:
    separator = find_separator(file.content)
    if separator:
        numbered = records(file.content, separator, strict=True, source=file.name)
    else:
        numbered = (
            (at + 1, line.decode().split()) for at, line in enumerate(file.content.splitlines())
        )
    baskets = {
        line: words
        for line, cells in numbered
        if (words := [c.strip() for c in cells if c.strip()])
    }
    notes = [
        f"Read as one basket a line, with {repr(separator) if separator else 'spaces'} "
        "between items."
    ]
    comments = [line for line, words in baskets.items() if re.match(r"[#%]( |$)", " ".join(words))]
    if comments:
        notes.append(f"Left out: {counted(len(comments), 'comment line')}.")
        baskets = {line: baskets[line] for line in sorted(baskets.keys() - set(comments))}
    return _from_words(list(baskets.values()), np.array(list(baskets), np.int64), file.name, notes)


def read_basket_column(grid: Grid, roles: Roles, options: Mapping[str, Any]) -> Transactions:
    """A table with a basket in each row's `items` cell."""
    lines = Lines(grid, roles, options)
    lines.keep &= (
        lines.frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    )
    lines.select()
    rows = np.flatnonzero(lines.keep)
    cells = lines.frame[roles["items"]].gather(rows)
    if cells.dtype == pl.List:
        baskets = [
            [str(item) for item in basket or [] if item is not None] for basket in cells.to_list()
        ]
    else:
        text = cells.cast(pl.String).fill_null("")
        separator = next(
            (mark for mark in ";|," if text.str.contains(mark, literal=True).any()), None
        )
        baskets = [[word for word in cell.split(separator) if word.strip()] for cell in text]
    classes = None
    if "label" in roles:
        coded = lines.labels("label")
        classes = coded.spread(coded.distinct.cast(pl.String).to_numpy(), "")[rows]
    notes = [f"Read as one basket a row, from the column {roles['items']}.", *lines.notes]
    times = None if lines.times is None else lines.times[rows]
    return _from_words(
        baskets,
        rows + 1,
        grid.source,
        notes,
        classes=classes,
        times=times,
        time_problem=lines.time_problem,
    )


def from_lists(baskets: Iterable[Any]) -> Transactions:
    """From lists of items, or from dicts of item to value."""
    lengths, labels, values, valued = [], [], [], False
    for number, basket in enumerate(baskets, 1):
        if isinstance(basket, str | bytes) or not isinstance(basket, Iterable):
            raise InputError(
                f"Basket {number} is {basket!r}. "
                "Each must be a list of items, or a dict of item to value."
            )
        valued |= isinstance(basket, Mapping)
        pairs = (
            list(basket.items()) if isinstance(basket, Mapping) else [(item, 1) for item in basket]
        )
        lengths.append(len(pairs))
        for item, value in pairs:
            try:
                values.append(
                    value if isinstance(value, int) and abs(value) < 2**63 else float(value)
                )
            except (TypeError, ValueError, OverflowError):
                values.append(np.nan)
            if not np.isfinite(values[-1]):
                raise InputError(
                    f"Basket {number}: the value of {item!r} is {value!r}. Give a finite number."
                )
            labels.append(None if item is None or item != item else str(item))
    return _from_labels(lengths, labels, np.array(values) if valued else None, "the baskets")


def from_matrix(matrix: Any, labels: Sequence[str] | None = None) -> Transactions:
    """From a row a transaction and a column an item. Zero means absent."""
    from scipy import sparse

    rows = sparse.csr_array(matrix, copy=True)
    rows.eliminate_zeros()
    if not np.isfinite(rows.data).all():
        raise InputError("The matrix holds NaN or infinity. Write 0 where an item is absent.")
    catalog, numbers = Catalog.of(np.arange(rows.shape[1]) if labels is None else labels)
    values = to_amounts(
        rows.data.astype(str).astype(float) if rows.data.dtype == np.float32 else rows.data
    )
    return assemble(
        rows.indptr.astype(np.int64), numbers[rows.indices], values, catalog, source="the matrix"
    )


def as_one_hot(grid: Grid) -> Transactions | None:
    """The baskets of a table of nothing but true and false, or 0 and 1; or else None."""

    def is_one_hot(frame: pl.DataFrame) -> bool:
        return all(
            c.dtype == pl.Boolean or (c.dtype.is_numeric() and ((c == 0) | (c == 1)).all())
            for c in frame
        )

    if (
        not grid.headers
        or not is_one_hot(grid.sample)
        or not is_one_hot(frame := grid.load(grid.headers, None))
    ):
        return None
    return from_matrix(frame.cast(pl.UInt8).fill_null(0).to_numpy(), grid.headers)
