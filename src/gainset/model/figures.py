"""How a result asks to be drawn, in terms of its own columns."""

from dataclasses import dataclass

from gainset.model.columns import Column


@dataclass(frozen=True)
class Figure:
    usual_rows = 20  # As many as read well.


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

    detail: str


@dataclass(frozen=True)
class TradeOff(Figure):
    """Points, with a line through those that give most for their cost."""

    cost: Column
    outcome: Column
    usual_rows = 2**62


@dataclass(frozen=True)
class Weights(Figure):
    """Patterns against classes: bars for one column, and a grid for more."""

    columns: tuple[Column, ...]
    classes: tuple[str, ...] = ()
    usual_rows = 60


@dataclass(frozen=True)
class Hierarchy(Figure):
    """Rows that are made of other rows. Text shows them as a tree too."""

    number: Column
    parts: Column
    use: Column
    usual_rows = 60


@dataclass(frozen=True)
class Trends(Figure):
    """A small chart of each row's history."""

    number: Column
    value: Column
    ahead: Column  # Of the history: whether the period is a forecast.
    usual_rows = 12
