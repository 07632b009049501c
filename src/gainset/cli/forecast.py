"""Commands for clusters and forecasts."""

from typing import Annotated

import gainset
from gainset.cli.itemsets import advised
from gainset.cli.options import Input, K, Question, option, side_output

_HORIZON = "The window ahead: 10d, 4w, 3m; a plain number if the times are."


def clusters(
    source: Input,
    min_affinity: Annotated[
        str | None, option("Merge clusters that are this alike, 0 to 1.", "A")
    ] = None,
    min_cluster_share: Annotated[
        str | None, option("Keep those worth this share of the largest.", "S")
    ] = None,
    horizon: Annotated[str | None, option(f"{_HORIZON} Adds a forecast.", "LENGTH")] = None,
    sample: Annotated[int, option("Merge exactly up to this many transactions.", "N")] = 2000,
    seed: Annotated[int, option("Chooses the sample.", "N")] = 0,
    assignments: Annotated[str | None, option("Write each transaction's cluster.", "FILE")] = None,
) -> "gainset.Itemsets":
    """Find the kinds of basket, each with its size, utility, leading items and trend."""
    write_assignments = side_output(assignments, source)
    result = gainset.clusters(
        source.read(),
        min_affinity=min_affinity,
        min_cluster_share=min_cluster_share,
        horizon=horizon,
        sample=sample,
        seed=seed,
    )
    write_assignments(lambda: result.assignments)
    return result


def forecast(
    source: Input,
    question: Question,
    horizon: Annotated[str | None, option(f"{_HORIZON} Four weeks unless given.", "LENGTH")] = None,
    k: K = 20,
    method: Annotated[
        str, option("The best in the backtest, or one of its rows by name.", "NAME")
    ] = "best",
    windows: Annotated[int, option("How many past windows to backtest on.", "N")] = 4,
    min_utility: Annotated[
        str | None, option("The least predicted utility.", "X", panel="Which itemsets")
    ] = None,
) -> "gainset.Itemsets":
    """Predict the most valuable itemsets of the next window, by what worked in the last ones."""
    from gainset.model.extras import require

    require("forecast")
    result = gainset.forecast(
        source.read(),
        horizon,
        k,
        method=method,
        windows=windows,
        min_utility=min_utility,
        **vars(question),
    )
    return advised(result, question)
