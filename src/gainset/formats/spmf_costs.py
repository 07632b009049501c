"""Low-cost itemsets as SPMF's lines: `7 5 #AUTIL: 29.0 #ACOST: 8.0 #SUP: 2`."""

from dataclasses import replace
from typing import BinaryIO

import numpy as np
import polars as pl

from gainset.formats.frames import chunks, to_frame
from gainset.model.arrays import Array, objects, sorted_within_rows
from gainset.model.catalog import Catalog
from gainset.model.itemsets import Itemsets
from gainset.model.tables import Lists, Table


def write_cost_lines(result: Itemsets, words: list[str], stream: BinaryIO) -> None:
    spelt = result.with_columns(items=replace(result.lists, catalog=Catalog(objects(words))))
    line = pl.format(
        "{} #AUTIL: {} #ACOST: {} #SUP: {}",
        pl.col("items").list.join(" "),
        "average_utility",
        "average_cost",
        "support",
    )
    for frame in chunks(spelt):
        stream.write(
            frame.select(line).write_csv(include_header=False, quote_style="never").encode()
        )


def in_search_order(result: Itemsets, supports: Array) -> Itemsets:
    """As SPMF lists them: items by ascending support, and each itemset before its extensions."""
    lists = result.lists
    ranks = np.argsort(np.argsort(supports, kind="stable")).astype(np.int32)[lists.values]
    entries = sorted_within_rows(lists.starts, ranks)
    rows = to_frame(Table("", {"ranks": Lists(lists.starts, ranks[entries])}))["ranks"].arg_sort()
    return result.with_columns(items=replace(lists, values=lists.values[entries]))[
        rows.to_numpy().astype(np.int64)
    ]
