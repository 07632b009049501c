"""The itemsets that will be worth the most in the next window."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from gainset.engine.rows.scoring import score_itemsets
from gainset.engine.search.collectors import Best
from gainset.execution.threads import part_of
from gainset.forecasting.choice import Choice, choose_methods
from gainset.forecasting.forecaster import Forecaster
from gainset.forecasting.past import USUAL_WINDOWS, Past, prepare
from gainset.forecasting.reshaping import METHODS
from gainset.mining.datasets import Dataset, budget_of
from gainset.mining.evidence import with_evidence_in_time
from gainset.mining.hints import with_hints
from gainset.mining.measures.attraction import attraction_floor
from gainset.mining.planning import utility_plan
from gainset.mining.unoffered import without_unoffered
from gainset.model.amounts import Amounts
from gainset.model.arrays import ratio
from gainset.model.columns import ITEMS, SUPPORT, UTILITY, Column, Format
from gainset.model.errors import check_choice, whole_number
from gainset.model.figures import Bars
from gainset.model.keywords import Items, Number, documented
from gainset.model.messages import Caution, Option
from gainset.model.progress import within_threads
from gainset.model.query import Query
from gainset.model.tables import Cells, Overall
from gainset.reading.reader import Source, as_transactions
from gainset.results import Itemsets

if TYPE_CHECKING:
    from distributed import Client

_STEADY_WITHIN = 0.2
_DECIMALS_OF_CENTS = 2
_OUT_OF_TIME = Caution("Incomplete: the time limit stopped the backtest or the search.")

_PREDICTED = replace(
    UTILITY, meaning="What it is predicted to make in the window.", plainly="Predicted value"
)
_LAST_WINDOW = Column("last_window", Format.AMOUNT, "What it made in the window before.")
_CHANGE = Column("change", Format.CHANGE, "From that window to the predicted one.")
_STATUS = Column(
    "status",
    Format.TEXT,
    "Steady within 20%, rising or falling; new in the last window, or lapsed in it.",
)
_PAST_SUPPORT = replace(
    SUPPORT, meaning="How many transactions held it in all of the past.", plainly="Past orders"
)
_HEADLINE = "{name} is forecast to make {value}, after {last_window} in the last window."


@documented(Query)
@within_threads
def forecast(
    data: Source,
    horizon: str | int | None = None,
    k: int = 20,
    *,
    method: str = "best",
    windows: int = USUAL_WINDOWS,
    target: Items = None,
    exclude: Items = None,
    min_length: int | None = None,
    max_length: int | None = None,
    min_support: Number | None = None,
    min_utility: Number | None = None,
    min_attraction: Number | None = None,
    min_customers: int | None = None,
    keep_fees: bool = False,
    keep_discontinued: bool = False,
    threads: int | None = None,
    time_limit: float | None = None,
    client: "Client | None" = None,
) -> Itemsets:
    """The k itemsets of 2 to 4 items with the highest predicted utility in the next `horizon`.

    They are varied, as `bundles` are, unless a length is given.
    `details["backtest"]` shows how each method did on the last windows of the data.

    Parameters:
        data: A path, a table, baskets, or what `read` or `scan` gives.
        horizon: The window ahead: 10d, 4w, 3m, or a plain number if the times are. Four weeks,
            unless given.
        k: How many itemsets.
        method: "best" for the winners of the backtest, or one of its methods by name.
        windows: How many past windows to backtest on.
        min_utility: The least predicted utility.
        client: A Dask client, whose workers do the searches.

    Examples:
        >>> lines = pl.DataFrame({"order": sorted([*range(20)] * 2)})
        >>> lines = lines.with_columns(item=pl.Series(["tea", "mug"] * 20), value=5, time="order")
        >>> row = gainset.forecast(lines, 4)[0]
        >>> row.items, row.utility, row.status
        (('mug', 'tea'), 40.0, 'steady')
    """
    query = Query.of(locals())
    check_choice(method, "method", ["best", *METHODS])
    k = whole_number(k, Option("k"))
    data = as_transactions(data)
    budget = budget_of(query, "Forecasting")
    prepared = prepare(data, horizon, windows)
    past = prepared.past
    dataset = Dataset.of(past.data)
    # Bad options are refused before the long work. With a floor, a plan would search for pairs.
    utility_plan(dataset, replace(query, min_attraction=None), partial(Best, k))
    attraction_floor(query.min_attraction)

    query, on_unoffered = without_unoffered(dataset, query)
    forecaster = Forecaster(k, query, budget=budget, client=client)
    if method == "best":
        choice = choose_methods(past, forecaster, prepared.windows)
    else:
        choice = Choice([method])
    predicted = forecaster.predict(past, choice.methods)

    complete = choice.complete and predicted.complete
    remarks = [*choice.warnings, *prepared.remarks, choice.verdict, *on_unoffered]
    if not complete:
        remarks.append(_OUT_OF_TIME)
    # The totals of a varied list are of reweighted values, and would mislead.
    has_totals = forecaster.is_varied and len(predicted) > 0
    result = Itemsets(
        choice.title_warning + _title(forecaster, past, conditions=predicted.title),
        _cells(predicted, past),
        complete=complete,
        remarks=tuple(remark for remark in remarks if remark),
        facts={**predicted.facts, "methods": choice.methods},
        overall=Overall() if has_totals else predicted.overall,
        origin=past.data.origin,
        details={} if choice.backtest is None else {"backtest": choice.backtest},
        figure=Bars(
            (ITEMS,), (_PREDICTED,), beside=(_LAST_WINDOW, _CHANGE, _STATUS), headline=_HEADLINE
        ),
        data=past.data,
    )
    result = with_evidence_in_time(dataset, result, query)
    return with_hints(result, query, varied=True)


def _title(forecaster: Forecaster, past: Past, conditions: str) -> str:
    noun = "varied itemsets" if forecaster.is_varied else "itemsets"
    window = past.timeline.spell(past.timeline.end, past.timeline.end + past.horizon)
    return f"Top {forecaster.k:,} {noun} forecast for {window}{conditions}"


def _cells(predicted: Itemsets, past: Past) -> dict[Column, Cells]:
    """Return the predicted utilities, beside what the itemsets made in the last window."""
    last_window = past.data.take(np.flatnonzero(past.in_last_window))
    last_scores = score_itemsets(part_of(last_window), predicted.lists.numbers)
    last_amounts = past.data.amounts(last_scores.utility)
    last_utilities = last_amounts.numbers()

    utilities = predicted[UTILITY]
    changes = ratio(utilities - last_utilities, np.abs(last_utilities))
    condition_by_status = {  # The first that holds decides.
        "lapsed": last_scores.support == 0,
        "new": last_scores.support == predicted[SUPPORT],
        "steady": np.abs(changes) <= _STEADY_WITHIN,
        "rising": utilities > last_utilities,
    }
    statuses = np.select(
        list(condition_by_status.values()), list(condition_by_status), default="falling"
    )
    return {
        ITEMS: predicted.lists,
        _PREDICTED: _rounded_utilities(predicted),
        _LAST_WINDOW: last_amounts,
        _CHANGE: changes,
        _STATUS: statuses.astype(object),
        _PAST_SUPPORT: predicted[SUPPORT],
    }


def _rounded_utilities(predicted: Itemsets) -> Amounts:
    """Return the utilities in cents, unless one is below 1 and so needs all its digits."""
    amounts = predicted.cells[UTILITY]
    assert isinstance(amounts, Amounts)
    if amounts.scale <= _DECIMALS_OF_CENTS or (amounts.numbers() < 1).any():
        return amounts
    cents = np.rint(amounts.units / 10 ** (amounts.scale - _DECIMALS_OF_CENTS))
    return Amounts(cents.astype(np.int64), _DECIMALS_OF_CENTS)
