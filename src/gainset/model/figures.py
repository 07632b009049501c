"""How a result asks to be drawn, in terms of its own columns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from gainset.model.arrays import Positions
from gainset.model.columns import ITEMS, SUPPORT, Column

if TYPE_CHECKING:
    from gainset.model.tables import Table

_ALL_ROWS = 2**62


@dataclass(frozen=True)
class Figure:
    """A kind of chart. `view/charts/` has the code that draws each."""

    usual_rows: ClassVar[int] = 20  # How many rows are drawn unless told: as many as read well.

    @property
    def on_page(self) -> "Bars | None":
        """How a page shows each row: its names, one bar, and the few figures that matter."""
        return None


@dataclass(frozen=True)
class Bars(Figure):
    """A named bar for each row. Two label columns are the sides of a rule.

    The `headline` is a page's sentence on the first row, or empty if that is not the answer. It
    may hold any column's name in braces, and these: {name}, the row's names; {measure}, what the
    bars show; {value}, the bar's, and {size}, that without its sign;
    and {in_orders}, as ", in 3 orders".
    """

    labels: tuple[Column, ...]
    values: tuple[Column, ...]  # A panel for each.
    beside: tuple[Column, ...] = ()  # Written after the bar.
    headline: str = "{name} leads: {measure} {value}{in_orders}."
    is_ranking: bool = True  # The headline is true only if the first bar is the longest.
    order: Callable[["Table"], Positions] | None = None  # For a person, if not that of the rows.

    @property
    def on_page(self) -> "Bars":
        return self


@dataclass(frozen=True)
class Parts(Figure):
    """One itemset: the bars of one of its details, over its history."""

    detail: str  # A key of the result's `details`.


@dataclass(frozen=True)
class TradeOff(Figure):
    """Points, with a line through those that give most for their cost."""

    cost: Column
    outcome: Column
    beyond_chance: Column  # Of flags. The other points are drawn hollow.
    usual_rows = _ALL_ROWS

    @property
    def on_page(self) -> Bars:
        return Bars((ITEMS,), (self.outcome,), (self.cost, self.beyond_chance), headline="")


@dataclass(frozen=True)
class Weights(Figure):
    """Patterns against classes: bars for one column, and a grid for more."""

    columns: tuple[Column, ...]  # Of weights.
    classes: tuple[str, ...] = ()  # The class of each column, if there are several.
    usual_rows = 60

    @property
    def on_page(self) -> Bars | None:
        return Bars((ITEMS,), self.columns, headline="") if len(self.columns) == 1 else None


@dataclass(frozen=True)
class Hierarchy(Figure):
    """Rows that are made of other rows. Text shows them as a tree too."""

    number: Column  # Identifies a row.
    parts: Column  # The numbers of the rows that it is made of.
    use: Column  # How many codes use it.
    usual_rows = 60

    @property
    def on_page(self) -> Bars:
        return Bars((ITEMS,), (self.use,), (SUPPORT, self.number, self.parts), headline="")


@dataclass(frozen=True)
class Trends(Figure):
    """A small chart of each row's history."""

    number: Column  # Identifies a row, in the result and in its history.
    bars: Bars  # Drawn if there is no history.
    ahead: Column  # Of the history: whether the period is a forecast.
    usual_rows = 12

    @property
    def on_page(self) -> Bars:
        return self.bars
