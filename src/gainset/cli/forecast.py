"""Commands for clusters and forecasts."""

import gainset
from gainset.cli.call import Call, question
from gainset.cli.options import (
    DEFAULT_ROWS,
    Command,
    option,
    rows_option,
    search_parameters,
    source_parameters,
)
from gainset.model.keywords import Keyword

_HORIZON = "The window ahead: 10d, 4w, 3m; a plain number if the times are."


def clusters() -> Command:
    def ask(call: Call) -> "gainset.Result":
        """Find the kinds of basket, each with its size, utility, leading items and trend."""
        result = gainset.clusters(
            call.read(),
            exclude=call["exclude"],
            keep_fees=call["keep_fees"],
            min_affinity=call["min_affinity"],
            min_cluster_share=call["min_cluster_share"],
            horizon=call["horizon"],
            sample=call["sample"],
            seed=call["seed"],
        )
        call.write_beside("assignments", lambda: result.assignments)
        return result

    sample = Keyword("In the published merging, merge exactly up to this many.", "N", parse=int)
    seed = Keyword("Chooses the halves that test steadiness.", "N", parse=int)
    parameters = [
        option("exclude", Keyword("Leave out this item; or several.", "ITEM", repeats=True)),
        option("keep_fees", Keyword("Keep postage, taxes and other charges.")),
        option("min_affinity", Keyword("As published: merge clusters this alike, 0 to 1.", "A")),
        option(
            "min_cluster_share",
            Keyword("As published: keep those worth this share of the largest.", "S"),
        ),
        option("horizon", Keyword(f"{_HORIZON} Adds a forecast.", "LENGTH")),
        option("sample", sample, default=2000),
        option("seed", seed, default=0),
        option("assignments", Keyword("Write each transaction's cluster.", "FILE")),
        *source_parameters("clusters"),
    ]
    return question("clusters", ask, parameters)


def forecast() -> Command:
    def ask(call: Call) -> "gainset.Result":
        """Predict the next window's most valuable itemsets, by what worked in the last ones."""
        with call.client() as client:
            return gainset.forecast(
                call.read(),
                horizon=call["horizon"],
                k=call["k"],
                method=call["method"],
                windows=call["windows"],
                client=client,
                **call.query,
            )

    method = Keyword("The best in the backtest, or one of its rows by name.", "NAME")
    windows = Keyword("How many past windows to backtest on.", "N", parse=int)
    parameters = [
        option("horizon", Keyword(f"{_HORIZON} Four weeks unless given.", "LENGTH")),
        rows_option(default=DEFAULT_ROWS),
        option("method", method, default="best"),
        option("windows", windows, default=4),
        option("min_utility", Keyword("The least predicted utility.", "X")),
        *search_parameters("forecast"),
    ]
    return question("forecast", ask, parameters)
