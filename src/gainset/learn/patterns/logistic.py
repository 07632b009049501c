"""A ridge logistic model that is cheap to update, for choosing patterns."""

import numpy as np
from scipy.special import expit, log_softmax, softmax

from gainset.model.arrays import Array

_LONGEST_STEP = 2.0


def targets_of(classes: Array, class_count: int) -> Array:
    """One 0/1 row for two classes, and otherwise one for each class."""
    return np.array(np.arange(class_count)[int(class_count == 2) :, None] == classes, np.float32)


def probabilities(margins: Array) -> Array:
    result: Array = expit(margins) if len(margins) == 1 else softmax(margins, axis=0)
    return result


def losses(margins: Array, targets: Array) -> Array:
    """The log loss of each row of the data."""
    if len(margins) == 1:
        return np.asarray(
            np.log1p(np.exp(-np.abs(margins[0])))
            + np.maximum(margins[0], 0)
            - margins[0] * targets[0]
        )
    return np.asarray(-(targets * log_softmax(margins, axis=0)).sum(axis=0))


class Logistic:
    """`design` (0/1) and `weights` have a row for each term, the intercept first."""

    def __init__(self, design: Array, targets: Array, ridge: float, weights: Array) -> None:
        self.design, self.targets, self.ridge, self.weights = design, targets, ridge, weights

    def margins(self, design: Array) -> Array:
        margins: Array = self.weights.T.astype(np.float32) @ design
        return margins

    def improve(self, steps: int) -> None:
        """Take Newton steps. The classes share one curvature, which bounds that of each."""
        penalty = np.append(1e-3, np.full(len(self.design) - 1, self.ridge))
        for _ in range(steps):
            chances = self._update_residuals()
            self.curvature = (chances * (1 - chances)).max(axis=0) * min(len(chances), 1.5) + 1e-6
            self.weighted = self.design * self.curvature
            self.inverse = np.linalg.inv(self.weighted @ self.design.T + np.diag(penalty))
            step = self.inverse @ (self.design @ self.residuals.T - penalty[:, None] * self.weights)
            self.weights = self.weights + step / max(1, np.abs(step).max() / _LONGEST_STEP)
        self._update_residuals()

    def _update_residuals(self) -> Array:
        chances = probabilities(self.margins(self.design))
        self.residuals = self.targets - chances
        return chances

    def gains(self, candidates: Array) -> Array:
        """What adding each of these terms would save, once all weights have adjusted."""
        overlap = (self.weighted @ candidates.T).astype(float)
        novelty = candidates @ self.curvature - (overlap * (self.inverse @ overlap)).sum(axis=0)
        gains: Array = ((candidates @ self.residuals.T) ** 2).sum(axis=1) / (
            np.maximum(novelty, 0) + self.ridge
        )
        return gains

    def repeats(self, candidates: Array) -> Array:
        """Which are a term again, or its opposite. The ridge would share a weight between them."""
        differ = (
            self.design.sum(axis=1)[:, None]
            + candidates.sum(axis=1)
            - 2 * self.design @ candidates.T
        )
        return np.asarray(((differ == 0) | (differ == candidates.shape[1])).any(axis=0))

    def worths(self) -> Array:
        """What dropping each term but the intercept would cost, in the same units."""
        worths: Array = ((self.weights**2).sum(axis=1) / np.diag(self.inverse))[1:]
        return worths
