"""Finds the conditions that, added to given patterns, best explain a model's residuals."""

from typing import NamedTuple

import numpy as np

from gainset.engine.runtime.jit import kernel, step, unsigned
from gainset.model.arrays import Array

BINS = 128
UNUSED = BINS - 1  # The code of missing numbers, and of levels too rare to have a code.


class Coding(NamedTuple):
    codes: Array  # Rows by columns.
    sizes: Array  # The codes in use, by column.
    ordered: Array  # Whether a column is numeric.


class Proposals(NamedTuple):
    """For each parent, column and side: the best score, and the codes that the condition takes."""

    scores: Array
    taken: Array


def propose(
    coding: Coding, parents: Array, moments: Array, ridge: float, least_rows: int
) -> Proposals:
    """`parents` marks rows. `moments` has a row each: weight, curvature, then the residuals."""
    shape = (len(parents), len(coding.sizes), 2)
    out = Proposals(np.zeros(shape), np.zeros((*shape, BINS), bool))
    histograms = np.empty((len(coding.sizes), BINS, moments.shape[1]))
    sums, order, keys = np.empty((2, moments.shape[1])), np.empty(BINS, np.int64), np.empty(BINS)
    _propose(coding, parents, moments, float(ridge), least_rows, histograms, sums, order, keys, out)
    return out


_ROWS, _CURVATURE, _RESIDUALS = range(3)


@step
def _fill(coding: Coding, rows: Array, moments: Array, histograms: Array) -> None:
    for column in range(len(histograms)):
        for code in range(BINS):
            for moment in range(moments.shape[1]):
                histograms[column, code, moment] = 0
    for row in range(len(rows)):
        if not rows[row]:
            continue
        mass, curvature, residual = (
            moments[row, _ROWS],
            moments[row, _CURVATURE],
            moments[row, _RESIDUALS],
        )
        for column in range(len(histograms)):
            code = unsigned(coding.codes[row, column])
            histograms[column, code, _ROWS] += mass
            histograms[column, code, _CURVATURE] += curvature
            histograms[column, code, _RESIDUALS] += residual
            for moment in range(_RESIDUALS + 1, moments.shape[1]):
                histograms[column, code, moment] += moments[row, moment]


@step
def _arrange(
    histogram: Array, size: int, ordered: bool, ridge: float, order: Array, keys: Array
) -> int:
    """List the codes so that good conditions are runs from either end: levels go by residual."""
    leading, most = _RESIDUALS, 0.0
    for moment in range(_RESIDUALS, histogram.shape[1]):
        for code in range(0 if ordered else size):
            if abs(histogram[code, moment]) > most:
                leading, most = moment, abs(histogram[code, moment])
    count = 0
    for code in range(size):
        if not ordered and not histogram[code, _ROWS]:
            continue
        key = code if ordered else histogram[code, leading] / (histogram[code, _CURVATURE] + ridge)
        at = count
        while at and keys[at - 1] > key:
            keys[at], order[at] = keys[at - 1], order[at - 1]
            at -= 1
        keys[at], order[at] = key, code
        count += 1
    return count


@step
def _score(part: Array, whole: Array, ridge: float) -> float:
    """The Newton gain of the part as a pattern: alone, or beside its parent."""
    share = part[_CURVATURE] / (whole[_CURVATURE] + ridge)
    alone = beside = 0.0
    for moment in range(_RESIDUALS, len(part)):
        alone += part[moment] ** 2
        beside += (part[moment] - share * whole[moment]) ** 2
    return float(
        max(alone / (part[_CURVATURE] + ridge), beside / (part[_CURVATURE] * (1 - share) + ridge))
    )


@kernel
def _propose(
    coding: Coding,
    parents: Array,
    moments: Array,
    ridge: float,
    least_rows: int,
    histograms: Array,
    sums: Array,
    order: Array,
    keys: Array,
    out: Proposals,
) -> None:
    part, whole = sums[0], sums[1]
    for parent in range(len(parents)):
        _fill(coding, parents[parent], moments, histograms)
        for moment in range(len(whole)):
            whole[moment] = 0
            for code in range(BINS):
                whole[moment] += histograms[0, code, moment]

        for column in range(len(histograms)):
            histogram = histograms[column]
            count = _arrange(
                histogram, coding.sizes[column], coding.ordered[column], ridge, order, keys
            )
            for side in range(2):
                best_run = 0
                for moment in range(len(part)):
                    part[moment] = 0
                for run in range(1, count + 1):
                    code = order[count - run if side else run - 1]
                    for moment in range(len(part)):
                        part[moment] += histogram[code, moment]
                    if histogram[code, _ROWS] and least_rows <= part[_ROWS] < whole[_ROWS]:
                        score = _score(part, whole, ridge)
                        if score > out.scores[parent, column, side]:
                            out.scores[parent, column, side], best_run = score, run
                for run in range(best_run):
                    out.taken[parent, column, side, order[count - 1 - run if side else run]] = True
