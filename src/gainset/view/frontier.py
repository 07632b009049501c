"""The line through the points that give most for their cost, and which of those get a number."""

from typing import NamedTuple

import numpy as np

from gainset.model.arrays import Floats, Positions

MOST_POINTS = 2000
_MOST_LABELLED_POINTS = 12


class Frontier(NamedTuple):
    rows: Positions  # By rising cost.
    labelled: Positions  # Ascending.

    @classmethod
    def of(cls, costs: Floats, outcomes: Floats) -> "Frontier":
        rows = _frontier(costs, outcomes)
        return cls(rows, np.sort(rows[_evenly_spaced(costs[rows], outcomes[rows])]))


def _frontier(costs: Floats, outcomes: Floats) -> Positions:
    """The Pareto frontier, by rising cost: the rows that beat all that cost no more.

    Of the (cost, outcome) points (1, 5), (2, 4), (3, 9) and (3, 7), it has (1, 5) and (3, 9).
    """
    order = np.lexsort((-outcomes, costs))  # By rising cost, and then by falling outcome.
    best_so_far = np.maximum.accumulate(outcomes[order])
    improves = np.diff(best_so_far, prepend=-np.inf) > 0
    return order[improves]


def _evenly_spaced(costs: Floats, outcomes: Floats) -> Positions:
    """Return some points of the frontier, so far apart along its line that their labels fit."""
    distances = np.zeros(len(costs))
    for rising in (costs, outcomes):
        distances += (rising - rising[0]) / (np.ptp(rising) or 1)
    wanted = np.linspace(0, distances[-1], _MOST_LABELLED_POINTS)
    nearest = [np.abs(distances - distance).argmin() for distance in wanted]
    return np.unique(nearest)
