"""Results as SPMF's lines: `2 4 #UTIL: 43`."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import BinaryIO

import numpy as np

from gainset.engine.text.spelling import as_words, item_words, spell_lines
from gainset.model.amounts import Amounts
from gainset.model.arrays import Labels, Positions, objects
from gainset.model.catalog import ItemLists
from gainset.model.columns import UTILITY, Column, Format
from gainset.model.errors import InputError
from gainset.model.messages import printable
from gainset.model.ragged import Ragged
from gainset.model.tables import Table, cells_of

_ROWS_AT_A_TIME = 200_000
_EXACT_FORMATS = (Format.AMOUNT, Format.COUNT)
_PLAIN_LABEL = re.compile(r'[^\s"#]+')


def write_spmf(
    table: Table, stream: BinaryIO, fields: Mapping[str, str] | None = None, by_name: bool = False
) -> None:
    """Write a line for each row: its items, or a rule's two sides, and then its tagged figures.

    `fields` names the column for each tag, as in {"SUP": "support"}. Without it, a line has the
    utility alone; or, if there is none, every column that has a tag.
    With `by_name`, names stand unquoted in place of the items, as SPMF writes them.
    """
    columns = _tagged_columns(table, fields)
    sides = [
        cells
        for column, cells in table.cells.items()
        if isinstance(cells, ItemLists) and column.shown
    ]
    if not sides or not columns:
        raise InputError("This result has no SPMF form. Write it as CSV or JSON.")

    catalog = sides[0].catalog

    def words_of(items: Positions) -> list[str]:
        if by_name:
            return [printable(name) for name in catalog.shown[items]]
        return _label_words(catalog.labels[items])

    if all(column.format in _EXACT_FORMATS for column in columns):
        itemsets = sides[0].numbers
        words = item_words(
            itemsets, len(catalog), lambda items: [f"{word} " for word in words_of(items)]
        )
        _write_exact(table, stream, itemsets=itemsets, words=words, columns=columns)
    else:
        side_numbers = [side.numbers for side in sides]
        all_words = words_of(np.arange(len(catalog)))
        _write_with_floats(table, stream, sides=side_numbers, words=all_words, columns=columns)


def _tagged_columns(table: Table, fields: Mapping[str, str] | None) -> list[Column]:
    """The columns whose figures follow the items, each with its tag."""
    if fields:
        return [replace(table.column(name), spmf_tag=tag) for tag, name in fields.items()]
    tagged = [column for column in table.columns if column.spmf_tag]
    utilities = [column for column in tagged if column.spmf_tag == UTILITY.spmf_tag]
    return utilities or tagged


def _label_words(labels: Labels) -> list[str]:
    """Each label as text, quoted as in JSON where it could be misread."""
    if labels.dtype != object:
        return list(map(str, labels.tolist()))
    return [_quoted_if_needed(str(label)) for label in labels]


def _quoted_if_needed(label: str) -> str:
    if _PLAIN_LABEL.fullmatch(label) and label.isprintable():
        return label
    return printable(json.dumps(label, ensure_ascii=False))


def _write_exact(
    table: Table, stream: BinaryIO, *, itemsets: Ragged, words: Ragged, columns: list[Column]
) -> None:
    """Write itemsets whose figures are amounts or counts. A kernel spells them, for speed."""
    figures = []
    for column in columns:
        cells = cells_of(table, column)
        figures.append(cells if isinstance(cells, Amounts) else Amounts(np.asarray(cells)))
    units = np.column_stack([amounts.units for amounts in figures])
    scales = np.array([amounts.scale for amounts in figures])

    tags = [f" #{column.spmf_tag}: " for column in columns]
    tags[0] = tags[0].lstrip()  # The last item has a space after it already.
    stream.writelines(spell_lines(itemsets, words, as_words(tags), units, scales))


def _write_with_floats(
    table: Table, stream: BinaryIO, *, sides: list[Ragged], words: list[str], columns: list[Column]
) -> None:
    """Write lines that have floats. Polars spells each in its shortest form, as Java does."""
    import polars as pl

    from gainset.writing.dataframes import nested

    # For a rule: "{} ==> {} #SUP: {} #CONF: {}".
    sides_pattern = " ==> ".join(["{}"] * len(sides))
    figures_pattern = "".join(f" #{column.spmf_tag}: {{}}" for column in columns)
    pattern = sides_pattern + figures_pattern

    spelling = objects(words)
    figures = [table[column.name] for column in columns]
    for start in range(0, len(table), _ROWS_AT_A_TIME):
        rows = np.arange(start, min(start + _ROWS_AT_A_TIME, len(table)))
        fillings = [nested(side.take(rows), spelling).list.join(" ") for side in sides]
        fillings += [pl.Series(values[rows]) for values in figures]
        lines = pl.select(pl.format(pattern, *fillings))
        stream.write(lines.write_csv(include_header=False, quote_style="never").encode())
