"""Results as SPMF's lines: `2 4 #UTIL: 43`."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import BinaryIO

import numpy as np

from gainset.engine.text.spelling import as_words, spell_lines
from gainset.model.amounts import Amounts
from gainset.model.arrays import objects
from gainset.model.catalog import Catalog, ItemLists
from gainset.model.columns import UTILITY, Column, Format
from gainset.model.errors import InputError
from gainset.model.messages import printable
from gainset.model.ragged import Ragged
from gainset.model.tables import Table

_ROWS_AT_A_TIME = 200_000


def _words(catalog: Catalog) -> list[str]:
    """Labels, quoted as in JSON where they could be misread."""
    if catalog.labels.dtype != object:
        return list(catalog.texts)
    plain = re.compile(r'[^\s"#]+')
    return [
        text
        if plain.fullmatch(text) and text.isprintable()
        else printable(json.dumps(text, ensure_ascii=False))
        for text in catalog.texts
    ]


def write_spmf(
    table: Table, stream: BinaryIO, fields: Mapping[str, str] | None = None, by_name: bool = False
) -> None:
    """`fields` are columns by their tags: unless told, a utility alone, or all that have a tag.

    With `by_name`, names stand unquoted in place of the items, as SPMF writes them.
    """
    columns = [replace(table.column(name), spmf_tag=tag) for tag, name in (fields or {}).items()]
    if not columns:
        columns = [column for column in table.columns if column.spmf_tag]
        columns = [c for c in columns if c.spmf_tag == UTILITY.spmf_tag] or columns
    sides = [
        cells
        for column, cells in table.cells.items()
        if isinstance(cells, ItemLists) and column.shown
    ]
    if not sides or not columns:
        raise InputError("This result has no SPMF form. Write it as CSV or JSON.")
    lists = sides[0]
    words = list(map(printable, lists.catalog.shown)) if by_name else _words(lists.catalog)
    if any(column.format not in (Format.AMOUNT, Format.COUNT) for column in columns):
        _write_with_floats(table, [side.numbers for side in sides], words, columns, stream)
        return
    cells = [table.cells[table.column(column.name)] for column in columns]
    amounts = [own if isinstance(own, Amounts) else Amounts(np.asarray(own)) for own in cells]
    tags = [f" #{column.spmf_tag}: " for column in columns]
    stream.writelines(
        spell_lines(
            lists.numbers,
            as_words([f"{word} " for word in words]),
            as_words([tags[0].lstrip(), *tags[1:]]),
            np.column_stack([own.units for own in amounts]),
            np.array([own.scale for own in amounts]),
        )
    )


def _write_with_floats(
    table: Table, sides: list[Ragged], words: list[str], columns: list[Column], stream: BinaryIO
) -> None:
    """Polars spells each in its shortest form, as Java does."""
    import polars as pl

    from gainset.writing.dataframes import nested

    template = " ==> ".join("{}" for _ in sides) + "".join(
        f" #{column.spmf_tag}: {{}}" for column in columns
    )
    numbers, spelling = [table[column.name] for column in columns], objects(words)
    for start in range(0, len(table), _ROWS_AT_A_TIME):
        rows = np.arange(start, min(start + _ROWS_AT_A_TIME, len(table)))
        items = [nested(side.take(rows), spelling).list.join(" ") for side in sides]
        lines = pl.select(pl.format(template, *items, *(pl.Series(own[rows]) for own in numbers)))
        stream.write(lines.write_csv(include_header=False, quote_style="never").encode())
