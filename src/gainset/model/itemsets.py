"""The one result type."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

from gainset.model.amounts import Amounts
from gainset.model.arrays import Array
from gainset.model.catalog import Catalog
from gainset.model.tables import Lists, Table
from gainset.model.transactions import Transactions


@dataclass(frozen=True, eq=False, repr=False)
class Itemsets(Table):
    """Ranked itemsets. Each row has `items`, `names`, `support` and mostly `utility`."""

    kind: str = "itemsets"
    data: Transactions | None = None  # What they were found in, if it is at hand.
    inputs: tuple[Path, ...] = ()  # Files that `write` must not replace, beside those of `data`.
    history: Table | None = None  # Utility by period, where a result has it.

    @property
    def lists(self) -> Lists:
        return cast(Lists, self.columns["items"])

    @property
    def catalog(self) -> Catalog:
        return cast(Catalog, self.lists.catalog)

    @property
    def units(self) -> Array:
        """The utilities as exact integers, at the data's scale."""
        return cast(Amounts, self.columns["utility"]).units

    @property
    def tie_cut(self) -> bool:
        """Whether more itemsets tie with the last row."""
        return bool(self.facts.get("tie_cut"))
