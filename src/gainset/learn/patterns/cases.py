"""Training rows with their weights. Equal rows are one, so a weight of 2 is the row twice."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from gainset.learn.patterns.features import Feature, Pattern, fired
from gainset.learn.patterns.logistic import targets_of
from gainset.model.arrays import Array

FOLDS, _ENOUGH_VALIDATION_ROWS = 5, 1500
_HEAVY_SHARE = 0.02  # Of its class.


class Cases(NamedTuple):
    features: list[Feature]
    classes: Array
    targets: Array
    masses: Array

    @classmethod
    def of(cls, features: list[Feature], classes: Array, count: int, masses: Array) -> "Cases":
        """In an order that does not depend on that of the rows."""
        rows = np.flatnonzero(masses)
        cells = np.column_stack(
            [classes, *(np.nan_to_num(own.values, nan=np.inf) + 0.0 for own in features)]
        )[rows]
        _, firsts, places = np.unique(cells.view(f"V{cells[0].nbytes}").ravel(), True, True)
        sums = np.bincount(places, masses[rows])
        every = cls(features, classes, targets_of(classes, count), masses)
        # Weights that add up to 1 do not mean that there is only one row to learn from.
        return every.take(rows[firsts], sums / min(sums.mean(), 1))

    def take(self, rows: Array, masses: Array) -> "Cases":
        features = [feature.take(rows) for feature in self.features]
        return Cases(features, self.classes[rows], self.targets[:, rows], masses)

    def design(self, patterns: Sequence[Pattern]) -> Array:
        return fired([(), *patterns], self.features).T.astype(np.float32)

    def folds(self, seed: int | None) -> list[tuple["Cases", "Cases"]]:
        """Five stratified folds, of which large tables need only one; none if the table is tiny."""
        order = check_random_state(seed).permutation(len(self.classes))
        turns = np.empty(len(order), np.int64)
        turns[order[np.argsort(self.classes[order], kind="stable")]] = np.arange(len(order)) % FOLDS
        of_class = np.bincount(self.classes, self.masses)[self.classes]
        # A row that stands for much of its class is shared out, as its copies would be.
        is_heavy = self.masses >= np.maximum(_HEAVY_SHARE * of_class, FOLDS)
        folds = []
        for fold in range(min(math.ceil(_ENOUGH_VALIDATION_ROWS * FOLDS / len(order)), FOLDS)):
            held = self.masses * np.where(is_heavy, 1 / FOLDS, turns == fold) * (of_class >= FOLDS)
            train, test = (
                self.take(np.flatnonzero(own), own[own > 0]) for own in (self.masses - held, held)
            )
            if len(test.masses) and len(train.masses):
                folds.append((train, test))
        return folds
