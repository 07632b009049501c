"""Results as SPMF's lines: `2 4 #UTIL: 43`."""

import json
import re
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np

from gainset.engine.spelling import Words, spell_lines
from gainset.model.amounts import Amounts
from gainset.model.catalog import Catalog
from gainset.model.errors import InputError, printable
from gainset.model.itemsets import Itemsets
from gainset.model.tables import Table

_TAGS = {"utility": "UTIL", "support": "SUP"}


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
    table: Table, stream: BinaryIO, fields: Sequence[str] = ("utility",), by_name: bool = False
) -> None:
    """With `by_name`, names stand unquoted in place of the items, as SPMF writes them."""
    if not isinstance(table, Itemsets) or table.kind == "rules" or not table.columns.keys() & _TAGS:
        raise InputError("This result has no SPMF form. Write it as CSV or JSON.")
    fields = fields if "utility" in table.columns else ("support",)
    columns = [
        c if isinstance(c := table.columns[name], Amounts) else Amounts(table.numbers(name))
        for name in fields
    ]
    spelt = list(map(printable, table.catalog.shown)) if by_name else _words(table.catalog)
    if table.kind == "costs":
        from gainset.formats.spmf_costs import write_cost_lines

        write_cost_lines(table, spelt, stream)
        return
    words = Words.of([f"{word} " for word in spelt])
    tags = Words.of([f"{' ' * bool(at)}#{_TAGS[name]}: " for at, name in enumerate(fields)])
    numbers, scales = (
        np.column_stack([c.units for c in columns]),
        np.array([c.scale for c in columns]),
    )
    stream.writelines(
        spell_lines(table.lists.starts, table.lists.values, words, tags, numbers, scales)
    )
