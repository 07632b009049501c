"""How a result asks to be drawn, in terms of its own columns."""

from dataclasses import dataclass
from typing import ClassVar

from gainset.model.columns import Column

_ALL_ROWS = 2**62


@dataclass(frozen=True)
class Figure:
    """A kind of chart. `view/charts/` has the code that draws each."""

    usual_rows: ClassVar[int] = 20  # How many rows are drawn unless told: as many as read well.


@dataclass(frozen=True)
class Bars(Figure):
    """A named bar for each row. Two label columns are the sides of a rule."""

    labels: tuple[Column, ...]
    values: tuple[Column, ...]  # A panel for each.
    beside: tuple[Column, ...] = ()  # Written after the bar.
    is_ranking: bool = True  # The first row is the answer.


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


@dataclass(frozen=True)
class Weights(Figure):
    """Patterns against classes: bars for one column, and a grid for more."""

    columns: tuple[Column, ...]  # Of weights.
    classes: tuple[str, ...] = ()  # The class of each column, if there are several.
    usual_rows = 60


@dataclass(frozen=True)
class Hierarchy(Figure):
    """Rows that are made of other rows. Text shows them as a tree too."""

    number: Column  # Identifies a row.
    parts: Column  # The numbers of the rows that it is made of.
    use: Column  # How many codes use it.
    usual_rows = 60


@dataclass(frozen=True)
class Trends(Figure):
    """A small chart of each row's history."""

    number: Column  # Identifies a row, in the result and in its history.
    value: Column  # Drawn as bars if there is no history.
    ahead: Column  # Of the history: whether the period is a forecast.
    usual_rows = 12
