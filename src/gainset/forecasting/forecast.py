"""The itemsets that will be worth the most in the next window."""

from dataclasses import replace
from typing import Any, Unpack, cast

import numpy as np

from gainset.forecasting.backtest import Asking, run_backtest
from gainset.forecasting.reshaping import METHODS, Past
from gainset.formats.reader import as_transactions
from gainset.mining.evidence import ratio, scores_on
from gainset.model.amounts import Amounts, Number, counted, exact
from gainset.model.arrays import Array
from gainset.model.errors import InputError, whole_number
from gainset.model.extras import require
from gainset.model.itemsets import Itemsets
from gainset.model.query import Options, Query, settled
from gainset.model.tables import Table
from gainset.model.timeline import Timeline

WINDOWS = 4
_WINDOWS_TO_LEARN_FROM = 2
_FEWEST_TO_JUDGE_BY = 100  # Itemsets. Fewer would choose a method by luck.
_MOST_WINNERS, _CLOSE = 3, 0.9
_STEADY_WITHIN = 0.2
_LEFT_OUT = "Left out of the forecast:"


def forecast(
    data: Any,
    horizon: str | int | None = None,
    k: int = 20,
    *,
    method: str = "best",
    windows: int = WINDOWS,
    min_utility: Number | None = None,
    **options: Unpack[Options],
) -> Itemsets:
    """The k itemsets of 2 to 4 items with the highest predicted utility in the next `horizon`.

    It uses the methods that did best in the last `windows` of the data, unless one is named.
    `details["backtest"]` shows how each did.
    """
    if method != "best" and method not in METHODS:
        raise InputError(f"--method must be best or one of {', '.join(METHODS)}; not {method!r}.")
    past, asking, windows = _prepare(data, horizon, k, windows, options)
    data, timeline = past.data, past.timeline
    least = None if min_utility is None else float(exact(min_utility, "--min-utility"))
    notes, details, complete = [note for note in data.notes if note.startswith(_LEFT_OUT)], {}, True
    methods = [method]
    if method == "best":
        tried = run_backtest(past, replace(asking, k=max(k, _FEWEST_TO_JUDGE_BY)), windows)
        (methods, note), complete = _winners(tried), tried.complete
        details = {"backtest": replace(tried, details={})} if len(tried) else {}
        notes.append(note)
        asking = replace(asking, budget=asking.budget.renewed("Forecasting"))
    found = asking.predict(past, *methods)
    if least is not None:
        found = found[found.numbers("utility") >= least]
    if not (complete := complete and found.complete):
        notes.append("Incomplete: the time limit stopped the backtest or the search.")

    return Itemsets(
        f"Top {k:,} itemsets forecast for "
        f"{timeline.spell(timeline.end, timeline.end + past.horizon)}{found.title}",
        _columns(found, past),
        complete,
        (*notes, *["No itemset meets these conditions."] * (not len(found))),
        found.facts | {"methods": methods},
        details,
        data.summary,
        kind="forecast",
        data=data,
    )


def backtest(
    data: Any,
    horizon: str | int | None = None,
    k: int = 100,
    *,
    windows: int = WINDOWS,
    **options: Unpack[Options],
) -> Table:
    """How each method did on the last `windows`, best first.

    `found` is the share of a window's true top k that was predicted, and `captured` what the
    predicted itemsets made there, over what the true ones did.
    """
    return run_backtest(*_prepare(data, horizon, k, windows, options))


def _prepare(
    source: Any, horizon: str | int | None, k: int, windows: int, options: Options
) -> tuple[Past, Asking, int]:
    require("forecast")
    data, options = as_transactions(source), settled(options)
    data.require_utilities()
    timeline = Timeline.of(data, "a forecast")
    length, budget = (
        timeline.length(horizon),
        Query.on(data, **options).budget.renewed("Backtesting"),
    )
    timeline.refuse_strays(data, length)
    possible = (timeline.end - timeline.start) // length - _WINDOWS_TO_LEARN_FROM
    if possible < 1:
        raise InputError(
            f"{data.source} runs from {timeline.spell(timeline.start, timeline.end)}, and a "
            f"forecast needs {_WINDOWS_TO_LEARN_FROM + 1} times its horizon. Shorten --horizon, "
            "or give more history."
        )
    if blank := int((~data.timed).sum()):
        note = f"{_LEFT_OUT} {counted(blank, 'transaction')} with no time."
        data = replace(data.take(np.flatnonzero(data.timed)), notes=(*data.notes, note))
    if not data.positive_total:
        raise InputError(f"{data.source} has no positive values, so there is nothing to forecast.")
    asking = Asking(whole_number(k, "-k"), options, budget)
    return Past(data, timeline, length), asking, min(whole_number(windows, "--windows"), possible)


def _winners(tried: Table) -> tuple[list[str], str]:
    """The best method, with those close behind it: a few windows cannot tell them apart."""
    if not len(tried):
        return ["recency"], "No window could be backtested, so the method is recency."
    best, *others = tried[:_MOST_WINNERS]
    close = [row.method for row in others if row.captured >= _CLOSE * best.captured]
    note = (
        f"In the backtest {best.method} did best: its itemsets made {best.captured:.0%} of what "
        "the true top made. "
        + (
            f"The forecast is its mean with {' and '.join(close)}."
            if close
            else "The forecast uses it."
        )
    )
    return [best.method, *close], note


def _columns(found: Itemsets, past: Past) -> dict[str, Any]:
    data, fine = past.data, cast(Amounts, found.columns["utility"])
    scale = min(2, fine.scale) if fine.numbers().min(initial=1) >= 1 else fine.scale
    window = data.take(np.flatnonzero(past.ages < 1))
    scores = scores_on(window, found.lists.starts, found.lists.values)
    last, sold = data.amounts(scores.utility), scores.support > 0
    change = ratio(fine.numbers() - last.numbers(), np.abs(last.numbers()))
    rising = fine.numbers() > last.numbers()
    status: Array = np.select(
        [~sold, np.abs(change) <= _STEADY_WITHIN, rising], ["new", "steady", "rising"], "falling"
    )
    return {
        "items": found.lists,
        "utility": Amounts(
            np.rint(fine.units / 10 ** (fine.scale - scale)).astype(np.int64), scale
        ),
        "last_window": last,
        "change": change,
        "status": status.astype(object),
        "support": found.columns["support"],
    }
