"""What a table says of each item: its name, its category, or whether it meets a condition."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from gainset.model.arrays import Array, objects
from gainset.model.catalog import Catalog, Level
from gainset.model.errors import InputError
from gainset.reading.tables.cells import Coded, label_texts, labels_of
from gainset.reading.tables.conditions import Condition
from gainset.reading.tables.grids import Grid


def joined_names(columns: Sequence[pl.Series]) -> pl.Series:
    if len(columns) == 1:
        return columns[0]
    texts = [label_texts(column) for column in columns]
    return (
        pl.select(pl.concat_str(texts, separator=", ", ignore_nulls=True))
        .to_series()
        .replace("", None)
    )


def level_of(
    header: str,
    items: Coded,
    labels: Coded,
    catalog: Catalog,
    grid: Grid,
    keep: Array | bool = True,
) -> Level:
    """From rows with an item and its category. A blank gives way to a category on another row."""
    rows = pl.DataFrame({"item": items.codes, "label": labels.codes}).filter(
        pl.Series((items.codes >= 0) & (labels.codes >= 0) & keep)
    )
    item, label = rows.unique(maintain_order=True)
    pairs = pl.DataFrame({"item": items.texts.gather(item), "label": labels.texts.gather(label)})
    wanted = pl.Series("item", catalog.texts.tolist(), pl.String)
    pairs = wanted.to_frame().join(pairs, on="item", how="left", maintain_order="left_right")
    if len(pairs) > len(wanted):
        (product, one), (_, other) = pairs.filter(pl.col("item").is_duplicated()).head(2).rows()
        raise InputError(
            f"{grid.source}: the product {product!r} has the {header} {one!r}, and also {other!r}. "
            "Give it one."
        )
    return Level(header, objects(pairs["label"].to_list()), frozenset(labels.texts))


def meeting(
    condition: Condition, table: Grid, key: str, items: Coded, options: Mapping[str, Any]
) -> tuple[Array, list[str]]:
    """For each line, whether its item meets a condition on the table of products; and notes."""
    frame = table.frame([key, condition.column])
    keys, column = labels_of(frame[key], table), frame[condition.column]
    holds, unmet = condition.holds(column, table, options)
    notes = [condition.unmet(value, labels_of(column).texts) for value in unmet]
    # An item that the table lacks has a blank there, and so is unlike any value.
    is_exception = holds != (by_default := condition.sign == "!=")
    exceptions = keys.texts.gather(keys.codes[is_exception & (keys.codes >= 0)])
    return items.where(items.texts.is_in(exceptions.implode())) != by_default, notes
