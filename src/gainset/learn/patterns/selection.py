"""Validation within the training rows picks how many patterns to keep, and the ridge penalty."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from gainset.learn.patterns.cases import Cases
from gainset.learn.patterns.features import Pattern
from gainset.learn.patterns.growth import Fit, Growth
from gainset.learn.patterns.logistic import exact_weights, losses
from gainset.model.arrays import Array
from gainset.model.progress import Budget

_RIDGE_TO_GROW, _RIDGES = 8.0, (20, 8, 2.5, 0.8, 0.25)
_HARDLY_A_RIDGE, _AS_MUCH = 0.02, 1.0
_SIZES_TRIED, _STEPS = 8, 12
_SIZE_PRICES = (0.2, 0.02)  # In validation loss, for each pattern: with two classes, and with more.
_FIRST_PRICE = 2.0  # For having any, so that noise mostly gives none.


def select(
    cases: Cases, most: int, longest: int, seed: int | None, budget: Budget
) -> tuple[list[Pattern], float]:
    """The patterns, and the ridge penalty with which to fit them."""
    shares = np.linspace(0.1, 1, _SIZES_TRIED) ** 1.5
    sizes = np.unique([0, 1, *np.ceil(most * shares).astype(int)])
    folds, shown = cases.folds(seed), [0.0]

    def grow(train: Cases, size: int) -> list[Fit]:
        growth = Growth(train, _RIDGE_TO_GROW, longest)
        fits = [Fit([], growth.model.weights)]
        for fit in growth.path(size, budget):
            fits.append(fit)
            shown[0] = max(shown[0], len(fit.patterns) / size)
            budget.report(shown[0])
        return fits

    def validate(train: Cases, test: Cases) -> Array:
        fits = grow(train, most)
        return _held_out_losses([_of_size(fits, size) for size in sizes], train, test)

    with ThreadPoolExecutor(budget.threads) as pool:
        try:
            whole = pool.submit(grow, cases, most)
            trials = [pool.submit(validate, *fold) for fold in folds]
            scores, fits = sum(trial.result() for trial in trials), whole.result()
        except BaseException:
            budget.end()
            raise
    if not folds:
        return fits[-1].patterns, _RIDGES[3]
    scores = (
        scores
        + (_SIZE_PRICES[len(cases.targets) > 1] * sizes + _FIRST_PRICE * (sizes > 0))[:, None]
    )
    at, place = divmod(int(scores.argmin()), len(_RIDGES))
    patterns = _of_size(fits, sizes[at]).patterns
    return _unnested(patterns, cases) if len(cases.targets) == 1 else patterns, _RIDGES[place]


def _unnested(patterns: list[Pattern], cases: Cases) -> list[Pattern]:
    """Of two patterns of which one lies in the other, one goes if the rest then say as much."""

    def loss(own: list[Pattern]) -> float:
        design = cases.design(own)
        weights = exact_weights(design, cases.targets, cases.masses, _HARDLY_A_RIDGE, 3 * _STEPS)
        return float(losses(weights.T @ design, cases.targets) @ cases.masses)

    least = loss(patterns)
    for pattern in patterns[::-1]:
        others = [own for own in patterns if own != pattern]
        is_nested = any({*own} < {*pattern} or {*pattern} < {*own} for own in others)
        if is_nested and loss(others) < least + _AS_MUCH:
            patterns = others
    return patterns


def _of_size(fits: list[Fit], size: int) -> Fit:
    return next(fit for fit in reversed(fits) if len(fit.patterns) <= size)


def _held_out_losses(fits: list[Fit], train: Cases, test: Cases) -> Array:
    """By fit and penalty."""
    scores = np.empty((len(fits), len(_RIDGES)))
    for at, fit in enumerate(fits):
        if at and fit is fits[at - 1]:
            scores[at] = scores[at - 1]
            continue
        design, unseen, weights = train.design(fit.patterns), test.design(fit.patterns), fit.weights
        for place, ridge in enumerate(_RIDGES):
            weights = exact_weights(
                design,
                train.targets,
                train.masses.astype(np.float32),
                ridge,
                _STEPS,
                weights,
            )
            scores[at, place] = losses(weights.T @ unseen, test.targets) @ test.masses
    return scores
