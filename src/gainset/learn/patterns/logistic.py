"""A ridge logistic model: cheap to update while patterns are chosen, and exact at the end."""

import numpy as np
from scipy import optimize
from scipy.special import expit, log_softmax, softmax

from gainset.model.arrays import Array

_LONGEST_STEP = 2.0
_LEAST_OWN_SHARES = (0.05, 0.005)  # With two classes, and with more.
_LEAST_NOVELTY = 0.03
_SLIGHT = 1e-3  # A penalty that only keeps a matrix invertible.


def targets_of(classes: Array, class_count: int) -> Array:
    """One 0/1 row for two classes, and otherwise one for each class."""
    return np.array(np.arange(class_count)[int(class_count == 2) :, None] == classes, np.float32)


def probabilities(margins: Array) -> Array:
    result: Array = expit(margins) if len(margins) == 1 else softmax(margins, axis=0)
    return result


def losses(margins: Array, targets: Array) -> Array:
    """The log loss of each row of the data."""
    if len(margins) == 1:
        return np.asarray(np.logaddexp(0, margins[0]) - margins[0] * targets[0])
    return np.asarray(-(targets * log_softmax(margins, axis=0)).sum(axis=0))


def exact_weights(
    design: Array,
    targets: Array,
    masses: Array,
    ridge: float,
    steps: int = 1000,
    start: Array | None = None,
) -> Array:
    """Those with the least penalised loss. The intercept, which is first, is not penalised."""
    shape, penalty = (
        (len(design), len(targets)),
        np.append(0, np.full(len(design) - 1, ridge))[:, None],
    )
    # In terms that are uncorrelated, few steps are needed.
    curvature = (design * masses) @ design.T / (4 * len(targets)) + np.diag(penalty[:, 0] + _SLIGHT)
    root = np.linalg.cholesky(curvature.astype(float)).T
    basis = np.linalg.inv(root)

    def loss(flat: Array) -> tuple[float, Array]:
        weights = basis @ flat.reshape(shape)
        margins = weights.T.astype(design.dtype) @ design
        slope = design @ ((probabilities(margins) - targets) * masses).T + penalty * weights
        total = (losses(margins, targets) * masses).sum(dtype=float) + (
            penalty * weights**2
        ).sum() / 2
        return total, (basis.T @ slope).ravel()

    first = np.zeros(shape) if start is None else root @ start
    options = {"maxiter": steps, "ftol": 1e-12}
    return np.asarray(
        basis
        @ optimize.minimize(
            loss, first.ravel(), method="L-BFGS-B", jac=True, options=options
        ).x.reshape(shape)
    )


class Logistic:
    """`design` (0/1) and `weights` have a row for each term, the intercept first."""

    def __init__(self, targets: Array, masses: Array, ridge: float) -> None:
        self.targets, self.masses, self.ridge = targets, masses.astype(np.float32), ridge
        self.design, self.weights = (
            np.ones((1, len(masses)), np.float32),
            np.zeros((1, len(targets))),
        )
        self.improve(6)

    def margins(self) -> Array:
        margins: Array = self.weights.T.astype(np.float32) @ self.design
        return margins

    def improve(self, steps: int) -> None:
        """Take Newton steps. The classes share one curvature, which bounds that of each."""
        penalty = np.append(_SLIGHT, np.full(len(self.design) - 1, self.ridge))
        for taken in range(steps):
            chances = self._update_residuals()
            if not taken or len(chances) == 1:
                spread = (chances * (1 - chances)).max(axis=0) * min(len(chances), 1.5)
                self.curvature = (spread + 1e-6) * self.masses
                self.weighted = self.design * self.curvature
                self.gram = (self.weighted @ self.design.T).astype(float)
                self.inverse = np.linalg.inv(self.gram + np.diag(penalty))
            step = self.inverse @ (self.design @ self.residuals.T - penalty[:, None] * self.weights)
            self.weights = self.weights + step / max(1, np.abs(step).max() / _LONGEST_STEP)
        self._update_residuals()

    def _update_residuals(self) -> Array:
        chances = probabilities(self.margins())
        self.residuals = (self.targets - chances) * self.masses
        return chances

    def best_of(self, candidates: Array, prices: Array, count: int) -> list[tuple[int, float]]:
        """Up to `count` terms to add in turn, each with its gain less its price."""
        overlap = (self.weighted @ candidates.T).astype(float)
        products, slopes = (
            (candidates * self.curvature) @ candidates.T,
            candidates @ self.residuals.T,
        )
        # A near-copy gains by sharing a weight that the ridge holds down. Some of a term's slope
        # must be its own, or one fact would become many patterns.
        explained = np.linalg.solve(self.gram + _SLIGHT * np.eye(len(self.gram)), overlap)
        own = slopes - explained.T @ (self.design @ self.residuals.T)
        is_new = (own**2).sum(axis=1) > _LEAST_OWN_SHARES[len(self.targets) > 1] * (slopes**2).sum(
            axis=1
        )
        apart = products - overlap.T @ explained
        novelty, chosen = products - overlap.T @ self.inverse @ overlap, []
        for _ in range(count):
            spreads = np.maximum(np.diag(novelty), 0) + self.ridge
            is_new &= np.diag(apart) > _LEAST_NOVELTY * np.diag(products)
            gains = np.where(is_new, (slopes**2).sum(axis=1) / spreads - prices, 0)
            if gains[best := int(gains.argmax())] <= 0:
                break
            chosen.append((best, float(gains[best])))
            shares = novelty[best] / spreads[best]
            slopes = slopes - np.outer(shares, slopes[best])
            novelty = novelty - np.outer(shares, novelty[best])
            apart = apart - np.outer(apart[best], apart[best]) / apart[best, best]
        return chosen

    def worths(self) -> Array:
        """What dropping each term but the intercept would cost, in the same units."""
        worths: Array = ((self.weights**2).sum(axis=1) / np.diag(self.inverse))[1:]
        return worths

    def own_worths(self) -> Array:
        """The same with no ridge, which would let a needless term share another's weight."""
        inverse = np.linalg.inv(self.gram + _SLIGHT * np.eye(len(self.gram)))
        weights = self.weights + inverse @ (self.design @ self.residuals.T)
        return np.asarray(((weights**2).sum(axis=1) / np.diag(inverse))[1:])
