"""Tries each method on the last few windows, seeing only what came before each."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gainset.engine.collectors import Best
from gainset.forecasting.reshaping import METHODS, Past, with_values
from gainset.mining.bundles import with_bundle_defaults
from gainset.mining.evidence import scores_on
from gainset.mining.searching import search
from gainset.mining.utility import ranked
from gainset.model.amounts import counted
from gainset.model.arrays import objects
from gainset.model.itemsets import Itemsets
from gainset.model.progress import Budget
from gainset.model.query import Options, Query, is_share
from gainset.model.tables import Column, Table
from gainset.model.transactions import Transactions

_MOST_WINDOWS_AT_ONCE = 4  # Each holds a few copies of the data.
_MEASURES = ("found", "captured", "predicted_over_actual")


@dataclass(frozen=True)
class Asking:
    """One question, put to many versions of the data within one budget."""

    k: int
    options: Options
    budget: Budget

    def top(self, data: Transactions) -> Itemsets:
        def ask(options: Options) -> Itemsets:
            query = replace(Query.on(data, **options), budget=self.budget)
            best = Best(query.floor, self.k + 1)
            finished = search(data, query, best)
            result = ranked(best.result(), self.k, finished, query, data.catalog, data.scale)
            return replace(result, title=query.wording, facts=result.facts | query.limits)

        return with_bundle_defaults(data, self.options, ask)

    def within(self, part: float) -> "Asking":
        """For data that is only this part of the history, in which a count of support was meant."""
        support = self.options.get("min_support")
        if support is None or is_share(support):
            return self
        return replace(
            self, options=self.options | {"min_support": math.ceil(int(support) * min(part, 1))}
        )

    def predict(self, past: Past, *methods: str) -> Itemsets:
        values = np.mean([METHODS[method](past) for method in methods], axis=0)
        return self.top(with_values(past.data, values))


def run_backtest(whole: Past, asking: Asking, windows: int) -> Table:
    """The methods, best first; `details` has each window. One cut short by time is left out."""
    at_once = min(windows, asking.budget.threads, _MOST_WINDOWS_AT_ONCE)
    shared = replace(asking, budget=asking.budget.shared_by(at_once))
    starts = [whole.timeline.end - back * whole.horizon for back in range(1, windows + 1)]
    with ThreadPoolExecutor(at_once) as pool:
        trials = {start: pool.submit(_try_window, whole, shared, start) for start in starts}
        try:
            while pending := wait(trials.values(), 0.1).not_done:
                asking.budget.report(1 - len(pending) / windows)
            complete = not shared.budget.spent
        finally:
            shared.budget.end()
    scores = {start: rows for start, trial in trials.items() if (rows := trial.result())}
    return replace(_tabled(scores, whole, asking), complete=complete)


def _try_window(whole: Past, asking: Asking, start: int) -> list[tuple[float, ...]]:
    """The measures of each method; none if there is nothing to predict, or no time."""
    ticks = whole.timeline.ticks(whole.data.require_times("a backtest"))
    before = whole.data.take(np.flatnonzero(ticks < start))
    window = whole.data.take(np.flatnonzero((start <= ticks) & (ticks < start + whole.horizon)))
    if not (before.positive_total and window.positive_total):
        return []
    best = asking.within(len(window) / len(before)).top(window)
    if not len(best):
        return []
    past, predictions = Past(before, whole.timeline.until(start), whole.horizon), []
    for method in METHODS:
        predictions.append(asking.predict(past, method))
        if asking.budget.spent:
            return []
    return list(_measure(predictions, best, window, asking.k))


def _measure(
    predictions: list[Itemsets], best: Itemsets, window: Transactions, k: int
) -> Iterator[tuple[float, ...]]:
    """A predicted itemset may be among the true top k though one window gives it little support."""
    made: dict[tuple[Any, ...], float] = {}
    for itemsets in (best, *predictions):
        lists = itemsets.lists
        utilities = scores_on(window, lists.starts, lists.values).utility / 10**window.scale
        made |= zip(lists.tolist(), utilities, strict=True)
    truth = {items for items in sorted(made, key=lambda items: -made[items])[:k] if made[items] > 0}
    for predicted in predictions:
        itemsets_predicted = set(predicted.lists.tolist())
        actual = math.fsum(made[items] for items in itemsets_predicted)
        yield (
            len(itemsets_predicted & truth) / len(truth),
            actual / math.fsum(made[items] for items in truth),
            predicted.numbers("utility").sum(dtype=float) / actual if actual > 0 else np.nan,
        )


def _tabled(scores: dict[int, list[tuple[float, ...]]], whole: Past, asking: Asking) -> Table:
    cube = np.array(list(scores.values())).reshape(len(scores), len(METHODS), len(_MEASURES))
    names = objects(list(METHODS))
    each: dict[str, Column] = {
        "time": np.repeat(whole.timeline.times(np.array(list(scores), np.int64)), len(names)),
        "method": np.tile(names, len(scores)),
        **{name: cube[:, :, at].ravel() for at, name in enumerate(_MEASURES)},
    }
    means = np.ma.masked_invalid(cube).mean(axis=0).filled(np.nan) if scores else np.empty((0, 3))
    table = Table(
        f"Backtest of the top {asking.k:,}, over {counted(len(scores), 'recent window')}",
        {"method": names[: len(means)], **dict(zip(_MEASURES, means.T, strict=True))},
        details={"windows": Table("Each window, by its start", each)},
        summary=whole.data.summary,
        kind="backtest",
    )
    return table[np.argsort(-(means[:, 0] + means[:, 1]).round(9), kind="stable")]
