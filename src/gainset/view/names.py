"""What a row is called in a chart or on a page, and the order in which a person reads the rows."""

from collections.abc import Sequence

from gainset.model.catalog import ItemLists
from gainset.model.columns import Column
from gainset.model.figures import Bars
from gainset.model.messages import printable
from gainset.model.tables import Table, cells_of
from gainset.writing.cell_texts import column_texts

LIKE_ROW = "As row "
_MOST_ITEMS_NAMED = 8
_MOST_ROWS_COMPARED = 20


def in_reading_order(table: Table) -> Table:
    if isinstance(table.figure, Bars) and table.figure.order is not None:
        return table[table.figure.order(table)]
    return table


def row_names(table: Table, columns: Sequence[Column]) -> list[tuple[str, ...]]:
    """Each row's text in each of these columns, short enough to read, and unlike the others'."""
    codes_by_name = _codes_by_name(table)
    texts_by_column = []
    for column in columns:
        cells = cells_of(table, column)
        if isinstance(cells, ItemLists):
            texts_by_column.append(_itemset_names(cells))
            continue
        texts = column_texts(table, column)
        if codes := _codes_beside(table, column):
            texts = [
                f"{name} ({code})" if len(codes_by_name[name]) > 1 else name
                for name, code in zip(texts, codes, strict=True)
            ]
        texts_by_column.append(texts)
    return list(zip(*texts_by_column, strict=True))


def few_of(names: Sequence[str], joiner: str, most: int) -> str:
    """Such as "tea + mug + jam and 87 more". It never says "and 1 more"."""
    if len(names) <= most + 1:
        return printable(joiner.join(names))
    return printable(f"{joiner.join(names[:most])} and {len(names) - most:,} more")


def _codes_beside(table: Table, column: Column) -> list[str]:
    """For a column such as `partner_name`, the texts of `partner`; and else none."""
    for other in table.columns:
        if column.name == f"{other.name}_name":
            return column_texts(table, other)
    return []


def _codes_by_name(table: Table) -> dict[str, set[str]]:
    codes_by_name: dict[str, set[str]] = {}
    for column in table.columns:
        if codes := _codes_beside(table, column):
            for name, code in zip(column_texts(table, column), codes, strict=True):
                codes_by_name.setdefault(name, set()).add(code)
    return codes_by_name


def _itemset_names(itemsets: ItemLists) -> list[str]:
    """A long itemset that is much like an earlier one is named by how it differs from that."""
    joiner = itemsets.catalog.joiner
    earlier_by_number: dict[int, tuple[str, ...]] = {}
    texts = []
    for number, names in enumerate(itemsets.spelt(itemsets.catalog.distinct_names), start=1):
        text = few_of(names, joiner, _MOST_ITEMS_NAMED)
        if len(names) > _MOST_ITEMS_NAMED + 1:
            likenesses = (_likeness(names, *earlier) for earlier in earlier_by_number.items())
            if likeness := next(filter(None, likenesses), ""):
                text = likeness
            elif len(earlier_by_number) < _MOST_ROWS_COMPARED:
                earlier_by_number[number] = names
        texts.append(text)
    return texts


def _likeness(names: tuple[str, ...], other_number: int, others: tuple[str, ...]) -> str:
    """Such as "As row 1, without tea, with jam"; or nothing, if they differ in too much."""
    lacking = sorted(set(others) - set(names))
    further = sorted(set(names) - set(others))
    if len(lacking) + len(further) > _MOST_ITEMS_NAMED:
        return ""
    phrases = [f"{LIKE_ROW}{other_number}"]
    if lacking:
        phrases.append("without " + " or ".join(lacking))
    if further:
        phrases.append("with " + " and ".join(further))
    return printable(", ".join(phrases))
