"""Validation within the training rows picks how many patterns to keep, and the ridge penalty.

A model is grown on each fold, and one on all rows. The folds say which size and penalty predict
best, and the patterns are those that the model on all rows had at that size.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from gainset.learn.patterns.cases import Cases, Fold
from gainset.learn.patterns.conditions import Pattern
from gainset.learn.patterns.growth import Fit, Growth
from gainset.learn.patterns.logistic import exact_weights, losses
from gainset.model.arrays import Counts, Floats
from gainset.model.progress import Budget

_RIDGE_TO_GROW = 8.0
_RIDGES_TRIED = (20, 8, 2.5, 0.8, 0.25)  # Each fit starts from the one before.
_RIDGE_WITHOUT_FOLDS = 0.8
_STEPS_OF_A_TRIAL = 12

# The sizes tried, as shares of the most patterns. They lie closer together at the small end.
_SIZE_SHARES = np.linspace(0.1, 1, 8) ** 1.5

# In validation loss: for each pattern, and for having any. Few tables of noise save that much.
_PATTERN_PRICE_WITH_TWO_CLASSES = 0.2
_PATTERN_PRICE_WITH_MORE_CLASSES = 0.02
_FIRST_PATTERN_PRICE = 5.0

# For judging whether a nested pattern is needed.
_NESTED_RIDGE = 0.02
_NESTED_STEPS = 36
_NEGLIGIBLE_LOSS = 1.0


class Selection(NamedTuple):
    patterns: list[Pattern]
    ridge: float  # The penalty with which to fit them.


def select(
    cases: Cases, *, max_patterns: int, max_length: int, seed: int | None, budget: Budget
) -> Selection:
    """Choose the patterns, and the ridge penalty with which to fit them."""
    sizes = np.unique([0, 1, *np.ceil(max_patterns * _SIZE_SHARES).astype(int)])
    folds = cases.folds(seed)
    furthest_share = 0.0  # The runs go side by side, and progress is that of the furthest.

    def grow(train: Cases) -> list[Fit]:
        nonlocal furthest_share
        growth = Growth(
            train, ridge=_RIDGE_TO_GROW, max_patterns=max_patterns, max_length=max_length
        )
        fits = [growth.current_fit()]
        for fit in growth.rounds(budget):
            fits.append(fit)
            furthest_share = max(furthest_share, len(fit.patterns) / max_patterns)
            budget.report(furthest_share)
        return fits

    def validate(fold: Fold) -> Floats:
        return _held_out_losses(grow(fold.train), sizes, fold)

    with ThreadPoolExecutor(budget.threads) as pool:
        try:
            run_on_all_rows = pool.submit(grow, cases)
            runs_on_folds = [pool.submit(validate, fold) for fold in folds]
            losses_by_fold = [run.result() for run in runs_on_folds]
            fits = run_on_all_rows.result()
        except BaseException:
            budget.end()  # Otherwise the pool would wait for the other runs to finish.
            raise
    if not folds:
        return Selection(fits[-1].patterns, _RIDGE_WITHOUT_FOLDS)

    priced_losses = np.sum(losses_by_fold, axis=0) + _size_prices(sizes, cases)[:, np.newaxis]
    best_size, best_ridge = np.unravel_index(priced_losses.argmin(), priced_losses.shape)
    patterns = _last_fit_within(fits, sizes[best_size]).patterns
    if cases.has_two_classes:
        patterns = _without_needless_nesting(patterns, cases)
    return Selection(patterns, _RIDGES_TRIED[best_ridge])


def _size_prices(sizes: Counts, cases: Cases) -> Floats:
    if cases.has_two_classes:
        pattern_price = _PATTERN_PRICE_WITH_TWO_CLASSES
    else:
        pattern_price = _PATTERN_PRICE_WITH_MORE_CLASSES
    prices: Floats = pattern_price * sizes + np.where(sizes > 0, _FIRST_PATTERN_PRICE, 0.0)
    return prices


def _last_fit_within(fits: list[Fit], size: int) -> Fit:
    """Return the latest of the fits that has at most so many patterns."""
    return next(fit for fit in reversed(fits) if len(fit.patterns) <= size)


def _held_out_losses(fits: list[Fit], sizes: Counts, fold: Fold) -> Floats:
    """Return the loss on the fold's test rows, by size and ridge penalty."""
    by_size: list[list[float]] = []
    previous_fit = None
    for size in sizes:
        fit = _last_fit_within(fits, size)
        by_size.append(by_size[-1] if fit is previous_fit else _losses_by_ridge(fit, fold))
        previous_fit = fit
    return np.array(by_size)


def _losses_by_ridge(fit: Fit, fold: Fold) -> list[float]:
    """Fit the patterns again with each penalty, and return their losses on the test rows."""
    train_design = fold.train.design(fit.patterns)
    test_design = fold.test.design(fit.patterns)
    train_row_weights = fold.train.row_weights.astype(np.float32)
    weights = fit.weights
    test_losses = []
    for ridge in _RIDGES_TRIED:
        weights = exact_weights(
            train_design,
            fold.train.targets,
            train_row_weights,
            ridge=ridge,
            max_steps=_STEPS_OF_A_TRIAL,
            start=weights,
        )
        test_losses.append(_total_loss(weights.T @ test_design, fold.test))
    return test_losses


def _total_loss(scores: Floats, cases: Cases) -> float:
    return float(losses(scores, cases.targets) @ cases.row_weights)


def _without_needless_nesting(patterns: list[Pattern], cases: Cases) -> list[Pattern]:
    """Drop each pattern that lies in another or holds one, if the rest then say as much.

    The latest patterns are tried first.
    """
    loss_of_all = _training_loss(patterns, cases)
    kept = patterns
    for pattern in reversed(patterns):
        others = [other for other in kept if other != pattern]
        is_nested = any(_are_nested(pattern, other) for other in others)
        if is_nested and _training_loss(others, cases) < loss_of_all + _NEGLIGIBLE_LOSS:
            kept = others
    return kept


def _are_nested(first: Pattern, second: Pattern) -> bool:
    return set(first) < set(second) or set(second) < set(first)


def _training_loss(patterns: list[Pattern], cases: Cases) -> float:
    design = cases.design(patterns)
    weights = exact_weights(
        design, cases.targets, cases.row_weights, ridge=_NESTED_RIDGE, max_steps=_NESTED_STEPS
    )
    return _total_loss(weights.T @ design, cases)
