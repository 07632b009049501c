"""How well each method of forecasting would have done on the last few windows."""

from typing import TYPE_CHECKING

from gainset.forecasting.backtesting import run_backtest
from gainset.forecasting.forecaster import Forecaster
from gainset.forecasting.past import USUAL_WINDOWS, prepare
from gainset.mining.datasets import budget_of
from gainset.model.errors import whole_number
from gainset.model.keywords import Items, Number, documented
from gainset.model.messages import Option
from gainset.model.progress import within_threads
from gainset.model.query import Query
from gainset.reading.reader import Source, as_transactions
from gainset.results import Result

if TYPE_CHECKING:
    from distributed import Client


@documented(Query)
@within_threads
def backtest(
    data: Source,
    horizon: str | int | None = None,
    k: int = 100,
    *,
    windows: int = USUAL_WINDOWS,
    target: Items = None,
    exclude: Items = None,
    min_length: int | None = None,
    max_length: int | None = None,
    min_support: Number | None = None,
    min_attraction: Number | None = None,
    min_customers: int | None = None,
    keep_fees: bool = False,
    keep_discontinued: bool = False,
    threads: int | None = None,
    time_limit: float | None = None,
    client: "Client | None" = None,
) -> Result:
    """How each method of `forecast` did on the last `windows`, best first.

    Parameters:
        data: A path, a table, baskets, or what `read` or `scan` gives.
        horizon: The length of a window, as for `forecast`.
        k: How many itemsets each method predicts.
        windows: How many past windows to try.
        client: A Dask client, whose workers do the searches.

    Examples:
        >>> lines = pl.DataFrame({"order": sorted([*range(20)] * 2)})
        >>> lines = lines.with_columns(item=pl.Series(["tea", "mug"] * 20), value=5, time="order")
        >>> gainset.backtest(lines, 4)[0].captured
        1.0
    """
    query = Query.of(locals())
    prepared = prepare(as_transactions(data), horizon, windows)
    k = whole_number(k, Option("k"))
    forecaster = Forecaster(k, query, budget=budget_of(query, "Backtesting"), client=client)
    result = run_backtest(prepared.past, forecaster, prepared.windows)
    return result.with_remarks(*prepared.remarks)
