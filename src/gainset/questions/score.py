"""What a result's itemsets are worth in other data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gainset.engine.rows.scoring import score_itemsets
from gainset.execution.threads import part_of
from gainset.mining.given import lists_of, require_itemsets
from gainset.mining.matching import items_in
from gainset.mining.ranking import UTILITY_BARS
from gainset.model.catalog import NO_ITEM, ItemLists
from gainset.model.columns import ITEMS, SUPPORT, UTILITY, Column, Format
from gainset.model.keywords import Items
from gainset.model.messages import Caution, Message, Option, Text
from gainset.model.ragged import Ragged
from gainset.model.row import Row
from gainset.model.tables import Cells, Overall
from gainset.model.transactions import Transactions
from gainset.reading.reader import Source, as_transactions
from gainset.results import Itemsets

_SHARE_BEYOND_CHANCE = 0.9  # If more of two files' transactions are alike, they are the same.


def score(itemsets: Itemsets | Sequence[Items | Row], data: Source) -> Itemsets:
    """The same itemsets, in the same order, with their utility and support in other data.

    The first values stay as `original_utility` and `original_support`.

    Parameters:
        itemsets: A result. Its items are matched by name, or by code where the codes agree.
            Or a list of itemsets, each of codes or names.
        data: A path, a table, baskets, or what `read` or `scan` gives.

    Examples:
        >>> best = gainset.top_k([{"tea": 4, "mug": 6}], 1)
        >>> row = gainset.score(best, [{"jam": 1, "mug": 7, "tea": 5}])[0]
        >>> row.utility, row["original_utility"]
        (12, 10)
    """
    if isinstance(itemsets, list | tuple):
        return _score_lists(itemsets, as_transactions(data))
    require_itemsets(itemsets)
    assert isinstance(itemsets, Itemsets)
    data = as_transactions(data)
    data.require_utilities()
    matched = items_in(itemsets.lists, data.catalog)
    cells = _scored_cells(itemsets.lists, matched, data) | _original_cells(itemsets)
    earlier_notes = [Message("Where they were found: ", note) for note in itemsets.overall.remarks]
    return Itemsets(
        f"{itemsets.title}, scored on {data.source}",
        cells,
        complete=itemsets.complete,
        remarks=(*itemsets.remarks, *_warnings(itemsets, matched, data)),
        overall=Overall(tuple(earlier_notes), itemsets.overall.facts),
        origin=itemsets.origin + data.origin,
        figure=UTILITY_BARS,
        data=data,
    )


def _score_lists(itemsets: Sequence[Items | Row], data: Transactions) -> Itemsets:
    data.require_utilities()
    lists = lists_of(itemsets, data.catalog)
    item_in_data = np.array(list(map(data.catalog.number_of, lists.catalog.texts)), np.int32)
    matched = lists.numbers.holding(item_in_data[lists.numbers.flat])
    cells = _scored_cells(lists, matched, data)
    scored = Itemsets(f"Itemsets scored on {data.source}", cells, origin=data.origin)
    remarks = tuple(_warnings(scored, matched, data))
    return replace(scored, remarks=remarks, figure=UTILITY_BARS, data=data)


def _scored_cells(lists: ItemLists, matched: Ragged, data: Transactions) -> dict[Column, Cells]:
    """`matched` has the same lists, in the item numbers of the data."""
    scores = score_itemsets(part_of(data), matched)
    return {ITEMS: lists, UTILITY: data.amounts(scores.utility), SUPPORT: scores.support}


def _original_cells(itemsets: Itemsets) -> dict[Column, Cells]:
    """Return the columns that stay: a rule's sides, and the first utility and support, renamed."""
    kept: dict[Column, Cells] = {}
    for column, cells in itemsets.cells.items():
        if column.format is Format.ITEMS and column.name != ITEMS.name:
            kept[column] = cells
        elif column.name in (UTILITY.name, SUPPORT.name):
            meaning = f"Its {column.name} in the data where it was found."
            kept[Column(f"original_{column.name}", column.format, meaning)] = cells
    return kept


def _warnings(itemsets: Itemsets, matched: Ragged, data: Transactions) -> list[Text]:
    """Warn if the data lacks some items, or includes what the itemsets were chosen on."""
    warnings: list[Text] = []
    is_lacking = matched.flat == NO_ITEM
    lacking = np.unique(itemsets.lists.numbers.flat[is_lacking])
    if len(lacking):
        example = itemsets.catalog.shown[lacking[0]]
        warnings.append(
            Caution(f"{data.source} lacks {len(lacking):,} of the items, such as {example!r}.")
        )

    shared = 0 if itemsets.data is None else _count_shared_transactions(itemsets.data, data)
    if shared:
        warnings.append(
            Caution(
                f"This is no test of whether they hold: {shared:,} of these transactions are "
                "those on which they were chosen. For a test, use ",
                Option("holdout"),
                ".",
            )
        )
    return warnings


def _count_shared_transactions(first: Transactions, second: Transactions) -> int:
    """Count the transactions that are in both, going by their id, size and value.

    In different files a few are alike by chance, so there they count only if nearly all are.
    """
    first_prints = _fingerprints(first)
    second_prints = _fingerprints(second)
    shared = len(first_prints & second_prints)
    is_same_file = not set(first.paths).isdisjoint(second.paths)
    are_nearly_all = shared > _SHARE_BEYOND_CHANCE * min(len(first_prints), len(second_prints))
    return shared if is_same_file or are_nearly_all else 0


def _fingerprints(data: Transactions) -> set[tuple[str, int, float]]:
    """Return the id, the number of items and the value of each transaction."""
    ids = [str(label) for label in data.id_of(np.arange(len(data))).tolist()]
    lengths = data.items.lengths.tolist()
    values = data.amounts(data.row_totals()).tolist()
    return set(zip(ids, lengths, values, strict=True))
