"""Results, rows and plain lists that are handed back to be explained, measured or scored."""

from collections.abc import Iterable

from gainset.model.catalog import Catalog, ItemLists
from gainset.model.errors import InputError
from gainset.model.keywords import Items, Label
from gainset.model.messages import Question
from gainset.model.query import as_labels
from gainset.model.ragged import Ragged
from gainset.model.row import Row
from gainset.results import Itemsets

_COLUMNS_OF_ITEMS = ("items", "add_on", "item", "partner")


def require_itemsets(argument: object) -> None:
    """Refuse anything but a result with itemsets, such as data that was given in its place."""
    if not isinstance(argument, Itemsets):
        raise InputError(
            "Give a result first, such as that of ",
            Question("top", "top_k"),
            f"; not a {type(argument).__name__}.",
        )


def labels_in(itemset: Items | Row) -> list[Label]:
    """Return the items as they were given; or all those of a row, with any add-on or partner."""
    if not isinstance(itemset, Row):
        return as_labels(itemset)
    cells = dict(itemset)
    return [label for name in _COLUMNS_OF_ITEMS for label in as_labels(cells.get(name))]


def lists_of(itemsets: Iterable[Items | Row], known: Catalog) -> ItemLists:
    """Return itemsets of codes or names in the known codes. Any other word stays as it is."""

    def label_of(word: Label) -> str:
        if not known.matches(word):
            return str(word).strip()
        (item,) = known.find([word], Question("score"))
        return str(known.texts[item])

    by_row = [{label_of(word) for word in labels_in(itemset)} for itemset in itemsets]
    if not all(by_row):
        raise InputError("An itemset has no items. Give each at least one.")
    catalog, _ = Catalog.of(sorted(set().union(*by_row)))
    if known.names is not None:
        catalog = catalog.named(dict(zip(known.texts, known.distinct_names, strict=True)))
    return ItemLists(Ragged.of([sorted(map(catalog.number_of, row)) for row in by_row]), catalog)
