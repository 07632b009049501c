"""What every question returns: a table that can also be shown, converted, drawn and written."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gainset.model.arrays import Units
from gainset.model.catalog import Catalog, ItemLists
from gainset.model.columns import ITEMS, UTILITY
from gainset.model.extras import require
from gainset.model.keywords import PathLike
from gainset.model.tables import Table, amounts_of, item_lists_of
from gainset.model.transactions import Transactions
from gainset.view.output import write
from gainset.writing.display import preview

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    from altair.typing import ChartType

_ROWS_IN_A_PREVIEW = 25


@dataclass(frozen=True, eq=False, repr=False)
class Result(Table):
    """A `Table` that can be converted, drawn and written. Polars and Altair load on first use.

    >>> result = gainset.top_k([{"tea": 4, "mug": 6}, {"tea": 8}], 2)
    >>> result.to_polars().rows()
    [(['tea'], 12, 2), (['mug', 'tea'], 10, 1)]
    >>> result.write("best.csv")
    """

    details: Mapping[str, "Result"] = field(default_factory=dict)
    history: "Result | None" = None

    def to_polars(self) -> "pl.DataFrame":
        """The rows as a Polars frame. Items with names get a further column for those."""
        from gainset.writing.dataframes import to_polars

        return to_polars(self)

    def to_pandas(self) -> "pd.DataFrame":
        """The rows as a pandas frame, with the columns of `to_polars`.

        Where PyArrow is installed, items are in Arrow's lists, which have the accessor `.list`.
        """
        from gainset.writing.dataframes import to_pandas

        return to_pandas(self)

    def write(self, path: PathLike, format: str | None = None) -> None:
        """Write the whole file or nothing, in the `format` given or that of the extension.

        A file that the result came from is never replaced.
        """
        write(self, path, format)

    def plot(self, rows: int | None = None) -> "ChartType":
        """An Altair chart of the first `rows`: as many as read well, unless told."""
        require("plot")
        from gainset.view.charts.figures import chart_of

        return chart_of(self, rows)

    def __repr__(self) -> str:
        return preview(self, _ROWS_IN_A_PREVIEW)

    def _repr_html_(self) -> str:
        from gainset.view.html.notebook import notebook_preview

        return notebook_preview(self, _ROWS_IN_A_PREVIEW)


@dataclass(frozen=True, eq=False, repr=False)
class Itemsets(Result):
    """A `Result` whose rows have `items` and `names`, and mostly `utility` and `support`.

    >>> best = gainset.top_k([{"a": 5}, {"b": 5}], 1)
    >>> best[0].items, best.complete, best.tie_cut
    (('a',), True, True)
    """

    noun: str = "itemsets"
    data: Transactions | None = None  # What they were found in, unless only a cluster held it.

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.data is not None:
            object.__setattr__(self, "data", self.data.without_lines())

    @property
    def lists(self) -> ItemLists:
        return item_lists_of(self, ITEMS)

    @property
    def catalog(self) -> Catalog:
        return self.lists.catalog

    @property
    def units(self) -> Units:
        """The utilities as exact integers, at the data's scale."""
        return amounts_of(self, UTILITY).units

    @property
    def tie_cut(self) -> bool:
        """Whether more itemsets tie with the last row."""
        return bool(self.overall.facts.get("tie_cut"))
