"""Order lines: a row for each item of each transaction."""

from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
import polars as pl

from gainset.model.amounts import Amounts
from gainset.model.arrays import Array
from gainset.model.catalog import Level
from gainset.model.messages import Message, Option, Setting, counted
from gainset.model.transactions import Transactions
from gainset.reading.guessing.items import Item
from gainset.reading.layouts.grouping import Entries, group
from gainset.reading.layouts.lines import Lines, side_by_side
from gainset.reading.layouts.names import commonest_names, shared_codes
from gainset.reading.layouts.values import costs_and_outcomes, numbers_in, values_of
from gainset.reading.tables.cells import Coded, label_texts, labels_of
from gainset.reading.tables.numbers import is_numeric, refuse_mixed_signs
from gainset.reading.tables.products import joined_names, level_of

_FEW_TRANSACTIONS = 20
NAME_COUNTS = pl.Schema({"label": pl.String, "name": pl.String, "len": pl.Int64})


def transactions_of(lines: Lines) -> tuple[Transactions, pl.DataFrame]:
    """And how many lines have each label and name."""
    roles, item = lines.roles, cast(Item, lines.roles.item)
    if item.name and item.name_stands_in:
        code, name = (label_texts(lines.frame[c]) for c in (item.column, item.name))
        lines.frame = lines.frame.with_columns(code.fill_null(name).alias(item.column))
        lines.notes.append(f"Lines with no {item.column} go by their {item.name}.")
    items, numbers = side_by_side(partial(lines.labels, item.column), partial(numbers_in, lines))
    lines.notes.insert(0, roles.note(lines.options))

    is_filled = [
        lines.orders.codes >= 0,
        items.codes >= 0,
        *(~own.blank for own in numbers.values()),
    ]
    lines.sound &= np.logical_or.reduce(is_filled)
    lines.choose()
    lines.choose_products(items)
    lines.leave_out(items.codes < 0, "with a blank item")
    lines.leave_out(lines.orders.codes < 0, "with a blank transaction")
    outcomes = None
    if roles.cost:
        lines.leave_out_cancelled()
        values, outcomes = costs_and_outcomes(lines, numbers)
    else:
        values = values_of(lines, numbers, items)
    lines.check()
    for column in filter(None, [roles.worth.money, roles.cost]):
        refuse_mixed_signs(lines.frame[column], lines.keep, lines.grid)

    data, item_numbers = group(lines, Entries(items, values), outcomes)
    if lines.whole and len(data) == len(data.values) > _FEW_TRANSACTIONS:
        data = data.with_remarks(
            Message(
                "Every transaction has one item, so none go together. Check the ",
                Option("transaction"),
                ".",
            )
        )
    levels = {
        asked: Level(header)
        if header == item.column
        else level_of(
            header,
            items,
            labels_of(lines.frame[header], lines.grid),
            data.catalog,
            lines.grid,
            lines.keep,
        )
        for asked, header in roles.levels.items()
    }
    data = replace(data, catalog=replace(data.catalog, levels=levels)) if levels else data
    data = replace(data, categories=_categories(lines, item.column)) if lines.whole else data
    if item.name is None:
        return data, pl.DataFrame(schema=NAME_COUNTS)
    names = joined_names([lines.frame[column] for column in (item.name, *roles.more_names)])
    return _named(data, lines, items, item_numbers, labels_of(names, lines.grid), values)


def _categories(lines: Lines, item: str) -> tuple[str, ...]:
    """The unused columns of text in which, so far as the first rows show, an item has one value."""
    sample = lines.grid.sample.drop_nulls(item)
    unused = [
        own.name for own in sample if own.dtype == pl.String and own.name not in lines.roles.columns
    ]
    items = sample[item].n_unique()
    fitting = (
        name for name in unused if sample[name].count() and sample.n_unique([item, name]) == items
    )
    return tuple(name for name in fitting if not is_numeric(sample[name]))


def _named(
    data: Transactions,
    lines: Lines,
    items: Coded,
    item_numbers: Array,
    names: Coded,
    values: Amounts,
) -> tuple[Transactions, pl.DataFrame]:
    pairs = pl.DataFrame(
        {"item": items.codes, "name": names.codes, "kept": lines.keep, "sold": values.units > 0}
    )
    item, name, kept, sold = (
        pairs.filter(pl.col("item") >= 0, pl.col("name") >= 0)
        .group_by("item", "name")
        .agg(pl.sum("kept"), (pl.col("kept") & pl.col("sold")).sum().alias("sold"))
    )
    every = pl.DataFrame(
        {
            "label": items.texts.gather(item),
            "name": names.texts.gather(name),
            "len": kept.cast(pl.Int64),
            "sold": sold,
        }
    )
    counts = every.filter(pl.col("len") > 0)
    catalog = data.catalog.named(commonest_names(counts))
    gone = every.filter(pl.Series(item_numbers[item.to_numpy()] < 0))["name"]
    data = replace(data, catalog=replace(catalog, absent=catalog.absent | frozenset(gone)))
    if (
        lines.whole
        and not lines.roles.levels
        and (shared := shared_codes(counts.filter(pl.col("sold") > 0)))
    ):
        label, (one, other) = next(iter(shared.items()))
        name_column = cast(Item, lines.roles.item).name
        data = data.with_remarks(
            Message(
                f"Under names of different products: {counted(len(shared), 'code')}, such as "
                f"{label} "
                f"({one!r} and {other!r}). To keep them apart: ",
                Setting(item=name_column),
            )
        )
    return data, counts.drop("sold")
