"""Whole columns as JSON text, with no Python object for each cell where there may be millions."""

import msgspec
import numpy as np
import polars as pl

from gainset.engine.text.spelling import as_words, item_words, spell_lines
from gainset.model.arrays import Labels, Positions
from gainset.model.ragged import Ragged

as_json = msgspec.json.Encoder(decimal_format="number").encode


def json_arrays(lists: Ragged, spelling: Labels) -> pl.Series:
    """Each list as a JSON array, in which a number n is `spelling[n]`."""

    def words_of(numbers: Positions) -> list[str]:
        return [f"{as_json(label).decode()}," for label in spelling[numbers].tolist()]

    words = item_words(lists, len(spelling), words_of)
    no_numbers = np.empty((lists.size, 0), np.int64)
    blocks = spell_lines(lists, words, as_words([]), no_numbers, scales=np.empty(0, np.int64))
    # JSON escapes any line feed in a label, so the only ones are those that end the lists.
    texts = pl.Series([str(block, "utf-8").removesuffix("\n") for block in blocks], dtype=pl.String)
    entries = texts.str.split("\n").explode(empty_as_null=False).str.strip_suffix(",")
    return "[" + entries + "]"


def json_values(column: pl.Series) -> pl.Series:
    """Each cell as a JSON value. A missing one, or an infinite one, is null."""
    if column.dtype.is_float():
        column = column.set(column.is_infinite().fill_null(False), None)
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column.cast(pl.String).fill_null("null")
    return pl.Series(column.name, map(as_json, column.to_list()), pl.Binary).cast(pl.String)
