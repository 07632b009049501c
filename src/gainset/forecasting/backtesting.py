"""Tries each method on the last few windows, seeing only what came before each."""

from dataclasses import replace

import numpy as np

from gainset.engine.runtime.parallel import in_order
from gainset.forecasting.accuracy import Accuracy, judge_plain, judge_varied
from gainset.forecasting.forecaster import Forecaster
from gainset.forecasting.past import Past
from gainset.forecasting.reshaping import METHODS
from gainset.model.arrays import Floats, objects
from gainset.model.columns import PERIOD, Column, Format
from gainset.model.figures import Bars
from gainset.model.messages import counted
from gainset.model.tables import Cells
from gainset.results import Result

_MOST_WINDOWS_AT_ONCE = 4  # Each holds a few copies of the data.
_DECIMALS = 9  # Methods that differ only in further digits tie.

_METHOD = Column("method", Format.TEXT, "How the past was weighted.")
_FOUND = Column("found", Format.SHARE, "The share of the window's true top that was predicted.")
_CAPTURED = Column(
    "captured", Format.SHARE, "What the predicted itemsets made, over what the true top made."
)
_PREDICTED_OVER_ACTUAL = Column(
    "predicted_over_actual", Format.NUMBER, "Above 1, the predicted utilities were too high."
)
_MERIT = Column("merit", Format.SHARE, "The mean of found and captured, by which methods rank.")
_MEASURES = (_FOUND, _CAPTURED, _PREDICTED_OVER_ACTUAL)  # In the order of `Accuracy`.


def run_backtest(history: Past, forecaster: Forecaster, windows: int) -> Result:
    """Return each method's mean accuracy over the last `windows`, the best method first.

    `details["windows"]` has each window. One that the time limit cut short is left out.
    """
    window_starts = [
        history.timeline.end - windows_back * history.horizon
        for windows_back in range(1, windows + 1)
    ]
    at_once = min(windows, forecaster.budget.threads, _MOST_WINDOWS_AT_ONCE)

    def try_window(start: int) -> list[Accuracy]:
        worker = replace(forecaster, budget=forecaster.budget.shared_by(at_once))
        return _try_window(history, worker, start)

    forecaster.budget.report(0)
    by_window = {}
    trials = in_order(try_window, window_starts, at_once)
    for done, accuracies in enumerate(trials):
        if accuracies:
            by_window[window_starts[done]] = accuracies
        forecaster.budget.report((done + 1) / windows)
    complete = not forecaster.budget.spent
    return replace(_backtest_table(by_window, history, forecaster.k), complete=complete)


def _try_window(history: Past, forecaster: Forecaster, start: int) -> list[Accuracy]:
    """Return each method's accuracy in one window; none if it has nothing to find, or no time."""
    if forecaster.budget.spent:
        return []
    data = history.data
    ticks = history.timeline.ticks(data.require_times("a backtest"))
    is_in_window = (start <= ticks) & (ticks < start + history.horizon)
    before = data.take(np.flatnonzero(ticks < start))
    window = data.take(np.flatnonzero(is_in_window))
    if forecaster.budget.spent or not before.positive_total or not window.positive_total:
        return []
    # A product that comes back counts against the forecast that took it for discontinued.
    in_hindsight = replace(forecaster, query=replace(forecaster.query, keep_discontinued=True))
    in_hindsight = in_hindsight.offering_from(data).for_share_of_history(len(window) / len(before))
    true_top = in_hindsight.top(window)
    if not len(true_top) or forecaster.budget.spent:
        return []

    past = Past(before, history.timeline.until(start), history.horizon)
    forecaster = forecaster.offering_from(before)
    predictions = []
    for method in METHODS:
        predictions.append(forecaster.predict(past, [method]))
        if forecaster.budget.spent:
            return []
    if forecaster.is_varied:
        return judge_varied(predictions, true_top, window)
    return judge_plain(predictions, true_top, window, forecaster.k)


def _backtest_table(by_window: dict[int, list[Accuracy]], history: Past, k: int) -> Result:
    """Return a row for each method, ranked by found plus captured. With no window it is empty."""
    window_count = len(by_window)
    methods = objects(list(METHODS))
    accuracies = np.array(list(by_window.values()))
    accuracies = accuracies.reshape(window_count, len(methods), len(_MEASURES))

    window_starts = history.timeline.times(list(by_window))
    window_cells: dict[Column, Cells] = {
        PERIOD: np.repeat(window_starts, len(methods)),
        _METHOD: np.tile(methods, window_count),
        **_measure_cells(accuracies.reshape(-1, len(_MEASURES))),
    }

    mean_cells: dict[Column, Cells]
    if window_count:
        means = np.ma.masked_invalid(accuracies).mean(axis=0).filled(np.nan)
        mean_cells = {_METHOD: methods, **_measure_cells(means)}
    else:
        mean_cells = {_METHOD: objects([]), **_measure_cells(np.empty((0, len(_MEASURES))))}
    table = Result(
        f"Backtest of the top {k:,}, over {counted(window_count, 'recent window')}",
        mean_cells,
        details={"windows": Result("Each window, by its start", window_cells)},
        origin=history.data.origin,
        figure=Bars((_METHOD,), (_MERIT,), beside=(_FOUND, _CAPTURED)),
    )
    merits = ((table[_FOUND] + table[_CAPTURED]) / 2).round(_DECIMALS)
    return table.with_cells({_MERIT: merits})[np.argsort(-merits, kind="stable")]


def _measure_cells(accuracies: Floats) -> dict[Column, Cells]:
    """Return the columns of a matrix that has an `Accuracy` in each row."""
    return dict(zip(_MEASURES, accuracies.T, strict=True))
