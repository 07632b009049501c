"""Costs against outcomes, placed in shares of the picture, so that its text keeps its size."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gainset.model.arrays import Floats
from gainset.model.columns import Column
from gainset.model.figures import TradeOff
from gainset.model.tables import Table
from gainset.view.frontier import MOST_POINTS, Frontier
from gainset.writing.cell_texts import texts_of

_MARGIN = 0.05


class Point(NamedTuple):
    x: float  # From 0 at the left to 1.
    y: float  # From 0 at the top to 1.
    row: int  # From 1.
    is_beyond_chance: bool


class Axis(NamedTuple):
    heading: str
    lowest: str
    highest: str


@dataclass(frozen=True)
class Scatter:
    points: list[Point]  # Of the first rows.
    frontier: list[Point]  # By rising cost.
    labelled: list[Point]
    costs: Axis
    outcomes: Axis


def scatter_of(table: Table) -> Scatter | None:
    figure = table.figure
    if not isinstance(figure, TradeOff) or not len(table):
        return None
    across = _places(table[figure.cost])
    down = 1 - _places(table[figure.outcome])
    beyond_chance = table[figure.beyond_chance]

    def point(row: int) -> Point:
        return Point(across[row], down[row], row + 1, bool(beyond_chance[row]))

    frontier = Frontier.of(table[figure.cost], table[figure.outcome])
    return Scatter(
        points=list(map(point, range(min(len(table), MOST_POINTS)))),
        frontier=list(map(point, frontier.rows.tolist())),
        labelled=list(map(point, frontier.labelled.tolist())),
        costs=_axis(table, figure.cost),
        outcomes=_axis(table, figure.outcome),
    )


def _places(values: Floats) -> Floats:
    shares: Floats = (values - values.min()) / (np.ptp(values) or 1)
    return _MARGIN + (1 - 2 * _MARGIN) * shares


def _axis(table: Table, column: Column) -> Axis:
    values = table[column]
    return Axis(column.words, *texts_of(column, np.array([values.min(), values.max()])))
