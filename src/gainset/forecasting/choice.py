"""Chooses the methods of a forecast by a backtest, and says how far they can be trusted."""

from dataclasses import dataclass, replace

from gainset.forecasting.backtesting import run_backtest
from gainset.forecasting.forecaster import Forecaster
from gainset.forecasting.past import Past
from gainset.mining.datasets import budget_of
from gainset.model.messages import Caution, Text
from gainset.model.row import Row
from gainset.results import Result

# A shorter list would choose a method by luck. Each row of a varied list says more.
_FEWEST_PLAIN_ROWS = 100
_FEWEST_VARIED_ROWS = 20
_MOST_METHODS = 3
_SHARE_OF_TIME = 0.75  # Of a time limit. The rest is for the forecast itself.
_CLOSE_BEHIND = 0.9  # Of what the best method captured.
_LEAST_CAPTURED_TO_TRUST = 0.15
_UNTESTED_METHOD = "recency"
_WARNING = "No method predicts this data, so do not rely on it. "


@dataclass(frozen=True)
class Choice:
    """The methods whose mean is the forecast, and the evidence for them."""

    methods: list[str]
    backtest: Result | None = None
    complete: bool = True  # False if the time limit stopped the backtest.
    verdict: str = ""  # What the backtest showed.
    title_warning: str = ""  # This and the next are empty, unless no method did well.
    warnings: tuple[Text, ...] = ()


def choose_methods(past: Past, forecaster: Forecaster, windows: int) -> Choice:
    """Return the best method in a backtest, with up to two that are close behind it.

    A few windows cannot tell close methods apart, so their mean is safer than the winner alone.
    """
    backtest = run_backtest(past, _for_backtest(forecaster), windows)
    if not len(backtest):
        verdict = f"No window could be backtested, so the method is {_UNTESTED_METHOD}."
        return Choice([_UNTESTED_METHOD], complete=backtest.complete, verdict=verdict)

    best, *runners_up = _unlike_one_another(backtest)[:_MOST_METHODS]
    least_captured = _CLOSE_BEHIND * best.captured
    close_methods = [row.method for row in runners_up if row.captured >= least_captured]
    if close_methods:
        decision = f"The forecast is its mean with {' and '.join(close_methods)}."
    else:
        decision = "The forecast uses it."
    choice = Choice(
        methods=[best.method, *close_methods],
        backtest=replace(backtest, details={}),
        complete=backtest.complete,
        verdict=(
            f"In the backtest {best.method} did best, with a merit of {best.merit:.1%}: its "
            f"itemsets made {best.captured:.0%} of what the true top made. {decision}"
        ),
    )

    most_captured = max(backtest["captured"].max(), 0)
    if most_captured >= _LEAST_CAPTURED_TO_TRUST:
        return choice
    warning = f"{_WARNING}The best made {most_captured:.0%} of what the true top made."
    return replace(choice, title_warning=_WARNING, warnings=(Caution(warning),))


def _unlike_one_another(backtest: Result) -> list[Row]:
    """Of `calm` and `clusters-calm`, which hardly differ, keep the better; and so on."""
    by_weights: dict[str, Row] = {}
    for row in backtest:
        by_weights.setdefault(row.method.removeprefix("clusters-"), row)
    return list(by_weights.values())


def _for_backtest(forecaster: Forecaster) -> Forecaster:
    """Return a forecaster with lists long enough to judge by, and a part of the time."""
    fewest_rows = _FEWEST_VARIED_ROWS if forecaster.is_varied else _FEWEST_PLAIN_ROWS
    return replace(
        forecaster,
        k=max(forecaster.k, fewest_rows),
        query=replace(forecaster.query, min_utility=None),
        budget=budget_of(forecaster.query, "Backtesting").for_first_step(_SHARE_OF_TIME),
    )
