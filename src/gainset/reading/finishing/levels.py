"""From products to their categories: one level in their place, or several side by side."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

from gainset.engine.rows.numbering import merge_repeats
from gainset.model.amounts import money, refuse_total
from gainset.model.arrays import ItemIds, Objects, objects
from gainset.model.catalog import NO_ITEM, Catalog, Kinds
from gainset.model.errors import InputError
from gainset.model.messages import Option, counted
from gainset.model.ragged import Ragged
from gainset.model.transactions import Transactions
from gainset.reading.cells.grids import Grid
from gainset.reading.cells.headers import key_of_products
from gainset.reading.cells.labels import Coded, factorize, labels_of
from gainset.reading.cells.privacy import is_impersonal
from gainset.reading.order_lines import OrderLines

# A category's labels, from the coarsest level down to its own: ("Drinks", "Tea"). None is a blank.
Lineage = tuple[str | None, ...]


class Level(NamedTuple):
    """A column of categories, or the products' own column."""

    header: str
    labels: Objects | None = None  # By product, and None for a blank. The products' own has none.
    absent: frozenset[str] = frozenset()  # They may be only on lines that were left out.

    @property
    def is_of_products(self) -> bool:
        return self.labels is None

    def labels_by_product(self, products: Catalog) -> Objects:
        return products.texts if self.labels is None else self.labels


class _Categories(NamedTuple):
    """The items that take the place of the products."""

    catalog: Catalog
    of_products: ItemIds  # `[level, product]` is the product's category there, or `NO_ITEM`.


def level_of(
    column: str,
    catalog: Catalog,
    lines: OrderLines | None,
    products: Grid | None,
    option: str = "level",
) -> Level:
    """The level in this column of the lines, or else in that of the table of products."""
    if lines is not None and lines.others.item_column is not None:
        is_in_lines = lines.others.grid.has(column)
        if is_in_lines or products is None:
            return _level_in_lines(column, catalog, lines, option)
    if products is None:
        raise InputError(
            Option(option),
            f": there is no column {column!r}. Give a table of products with ",
            Option("names"),
            ".",
        )
    return _level_in_table(column, catalog, products, option)


def _level_in_lines(column: str, catalog: Catalog, lines: OrderLines, option: str) -> Level:
    header = lines.others.grid.find(column, option)
    if header == lines.others.item_column:
        return Level(header)
    sound = np.flatnonzero(lines.sound)
    categories = lines.of_table(lines.others.labels(header)).take(sound)
    products = lines.items.take(sound)
    return _level_of_rows(header, products, categories, catalog, source=lines.source)


def _level_in_table(column: str, catalog: Catalog, table: Grid, option: str) -> Level:
    key = key_of_products(table.headers)
    header = table.find(column, option)
    if header == key:
        return Level(header)
    products = labels_of(table.column(key), table)
    categories = labels_of(table.column(header), table)
    return _level_of_rows(header, products, categories, catalog, source=table.source)


def _level_of_rows(
    header: str, products: Coded, categories: Coded, catalog: Catalog, source: str
) -> Level:
    """The level that rows of a product and its category give.

    A blank gives way to a category on another row. A product with two categories is an error.
    """
    codes = pl.DataFrame({"product": products.codes, "category": categories.codes})
    codes = codes.filter(pl.col("product") >= 0, pl.col("category") >= 0)
    codes = codes.unique(maintain_order=True)
    pairs = pl.DataFrame(
        {
            "product": products.texts.gather(codes["product"]),
            "category": categories.texts.gather(codes["category"]),
        }
    )
    in_catalog = pl.Series("product", catalog.texts.tolist(), pl.String).to_frame()
    pairs = in_catalog.join(pairs, on="product", how="left", maintain_order="left_right")
    if len(pairs) > len(catalog):
        conflicts = pairs.filter(pl.col("product").is_duplicated())
        first, second = conflicts["category"].head(2)
        both = f"the {header} {first!r}, and also {second!r}"
        problem = both if is_impersonal(header) else f"more than one {header}"
        product = conflicts["product"][0]
        raise InputError(f"{source}: the product {product!r} has {problem}. Give it one.")
    labels = objects(pairs["category"].to_list())
    return Level(header, labels, absent=frozenset(categories.texts))


def at_levels(data: Transactions, levels: Sequence[Level]) -> Transactions:
    """The data with the categories of these levels as its items.

    A category is in a transaction if any of its products is, and is worth their sum there. So
    {tea: 4, coffee: 6} becomes {Drinks: 10}; with the products' own level too, all three are items.
    """
    levels = _coarsest_first(levels, data.catalog)
    if len(levels) == 1 and levels[0].is_of_products:
        return data
    categories = _categories_of(levels, data.catalog)
    notes = _notes_on_levels(levels, categories, data)
    refuse_total(float(np.abs(data.values).sum()) * len(levels))
    regrouped = _regrouped(data, categories).with_remarks(*notes)

    # A basket that was empty before stays. One in which no product has a category goes.
    stays = (regrouped.items.lengths > 0) | (data.items.lengths == 0)
    return regrouped if stays.all() else regrouped.take(np.flatnonzero(stays))


def kinds_of(of_kinds: Level, levels: Sequence[Level], products: Catalog) -> Kinds:
    """The kind of each item at these levels. A category has one if all its products share it."""
    (kind_of_product,) = _of_one_level(of_kinds, products).of_products
    if (kind_of_product == NO_ITEM).all():
        raise InputError(Option("across"), f": no item has a {of_kinds.header}. Choose another.")
    if not levels:
        return Kinds(of_kinds.header, kind_of_product)
    categories = _categories_of(_coarsest_first(levels, products), products)
    lowest = np.full(len(categories.catalog), np.iinfo(np.int32).max, np.int32)
    highest = np.full(len(categories.catalog), NO_ITEM, np.int32)
    for item_of_product in categories.of_products:
        has_both = (item_of_product != NO_ITEM) & (kind_of_product != NO_ITEM)
        np.minimum.at(lowest, item_of_product[has_both], kind_of_product[has_both])
        np.maximum.at(highest, item_of_product[has_both], kind_of_product[has_both])
    highest[lowest != highest] = NO_ITEM
    return Kinds(of_kinds.header, highest)


def _categories_of(levels: Sequence[Level], products: Catalog) -> _Categories:
    if len(levels) > 1:
        return _of_several_levels(levels, products)
    return _of_one_level(levels[0], products)


def _coarsest_first(levels: Sequence[Level], products: Catalog) -> list[Level]:
    """Each level once, by its number of categories, and with the products' own level last."""

    def fineness(level: Level) -> tuple[bool, int]:
        return level.is_of_products, len(set(level.labels_by_product(products)))

    level_by_header = {level.header: level for level in levels}
    return sorted(level_by_header.values(), key=fineness)


def _notes_on_levels(
    levels: Sequence[Level], categories: _Categories, data: Transactions
) -> list[str]:
    """Names the levels, and what each lacks. A level that no product has is an error."""
    noun = "Levels" if len(levels) > 1 else "Level"
    notes = [f"{noun}: {', '.join(level.header for level in levels)}."]
    for level, category_by_product in zip(levels, categories.of_products, strict=True):
        is_blank = category_by_product == NO_ITEM
        if is_blank.all():
            raise InputError(Option("level"), f": no item has a {level.header}. Choose another.")
        if is_blank.any():
            items = counted(int(is_blank.sum()), "item")
            worth = money(data.item_totals[is_blank].sum(), data.scale)
            notes.append(
                f"With no {level.header}, and so not at that level: {items} worth {worth}."
            )
    return notes


def _regrouped(data: Transactions, categories: _Categories) -> Transactions:
    """Repeats each entry for every level, as its category there, and adds up equal ones."""
    level_count = len(categories.of_products)
    category_by_entry = categories.of_products.T[data.items.flat].ravel()
    has_category = category_by_entry != NO_ITEM
    entries = Ragged(data.items.starts * level_count, category_by_entry).keep(has_category)
    values = np.repeat(data.values, level_count)[has_category]
    kept = merge_repeats(entries.starts, entries.flat, values, len(categories.catalog))
    return replace(
        data,
        items=Ragged(entries.starts, entries.flat[:kept]),
        values=values[:kept],
        catalog=categories.catalog,
    )


def _of_one_level(level: Level, products: Catalog) -> _Categories:
    coded = factorize(pl.Series(level.labels_by_product(products).tolist(), dtype=pl.String))
    catalog, category_by_code = Catalog.of(coded.distinct.to_list())
    category_by_product = coded.spread(category_by_code, blank=NO_ITEM)
    return _Categories(replace(catalog, absent=level.absent), category_by_product[np.newaxis])


def _of_several_levels(levels: Sequence[Level], products: Catalog) -> _Categories:
    """A category is known by its lineage, so Bulk in Nuts and Bulk in Sweets are two items."""
    labels_by_level = [level.labels_by_product(products) for level in levels]
    product_lineages = list(zip(*labels_by_level, strict=True))
    depths = range(1, len(levels) + 1)
    prefixes = (lineage[:depth] for depth in depths for lineage in product_lineages)
    lineages = list(dict.fromkeys(prefix for prefix in prefixes if prefix[-1]))

    catalog, items = Catalog.of(_distinct_labels(lineages, [level.header for level in levels]))
    item_by_lineage = dict(zip(lineages, items.tolist(), strict=True))
    of_products = np.empty((len(levels), len(products)), np.int32)
    for depth in depths:
        of_products[depth - 1] = [
            item_by_lineage.get(lineage[:depth], NO_ITEM) for lineage in product_lineages
        ]
    depth_by_item = np.empty(len(lineages), np.int64)
    depth_by_item[items] = [len(lineage) for lineage in lineages]

    if levels[-1].is_of_products and products.names is not None:
        product_labels = catalog.texts[of_products[-1]]
        catalog = catalog.named(dict(zip(product_labels, products.names, strict=True)))
    absent_categories = {label for level in levels for label in level.absent}
    catalog = replace(
        catalog,
        absent=(products.absent | absent_categories) - {lineage[-1] for lineage in lineages},
        depths=depth_by_item,
        kin=_kin(of_products, item_count=len(lineages)),
    )
    return _Categories(catalog, of_products)


def _kin(of_products: ItemIds, item_count: int) -> Ragged:
    """Each item's ancestors and descendants: the items of other levels that share a product."""
    level_pairs = combinations(range(len(of_products)), 2)
    pairs = np.hstack([of_products[[above, below]] for above, below in level_pairs])
    has_both = (pairs != NO_ITEM).all(axis=0)
    return Ragged.of_pairs(np.unique(pairs[:, has_both], axis=1), item_count)


def _distinct_labels(lineages: Sequence[Lineage], headers: Sequence[str]) -> list[str]:
    """A label for each category that no other has.

    One that is on several levels gets its column: "Tea (aisle)". One that is on a level twice gets
    as many ancestors as it takes: "Bulk (in Nuts)". If even that fails, it gets a number.
    """
    depths_by_label: dict[str | None, set[int]] = {}
    for lineage in lineages:
        depths_by_label.setdefault(lineage[-1], set()).add(len(lineage))

    def qualified(lineage: Lineage, ancestor_count: int) -> str:
        *ancestors, label = lineage
        qualifiers = []
        if len(depths_by_label[label]) > 1:
            qualifiers.append(headers[len(lineage) - 1])
        nearest_first = ancestors[::-1]
        qualifiers += [f"in {ancestor or 'none'}" for ancestor in nearest_first[:ancestor_count]]
        return f"{label} ({' '.join(qualifiers)})" if qualifiers else str(label)

    labels = [qualified(lineage, ancestor_count=0) for lineage in lineages]
    for ancestor_count in range(1, len(headers)):
        for position in _colliding(labels):
            labels[position] = qualified(lineages[position], ancestor_count)
    for position in _colliding(labels):
        labels[position] += f" #{position}"
    return labels


def _colliding(labels: Sequence[str]) -> list[int]:
    """The positions of the labels that occur more than once."""
    counts = Counter(labels)
    return [position for position, label in enumerate(labels) if counts[label] > 1]
