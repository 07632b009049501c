"""Commands of the pattern index."""

import click

import gainset
from gainset.cli.call import Call, action, question
from gainset.cli.options import (
    Command,
    max_results_option,
    option,
    options_for,
    rows_option,
    search_parameters,
)
from gainset.cli.terminal import say
from gainset.model.keywords import Keyword
from gainset.model.query import Query


def index() -> Command:
    def act(call: Call) -> None:
        """Mine once, and store the itemsets for `gainset query`."""
        own = call.some("size", "max_results")
        with call.client() as client:
            built = gainset.PatternIndex.build(call.read(), **own, **call.query, client=client)
        built.save(call["output"])
        say(f"{built.summary[0]}, is in {call['output']}.")

    file = Keyword("The index file to write.", "INDEX")
    return action(
        "index",
        act,
        [
            option("output", file, flags=["-o", "--output"], needed=True),
            option("size", Keyword("Store the best N itemsets.", "N", parse=int)),
            *search_parameters("index"),
            max_results_option(5_000_000),
        ],
    )


def query() -> Command:
    def ask(call: Call) -> "gainset.Result":
        """Ask a stored index, without the data."""
        stored = gainset.PatternIndex.load(call["file"])
        say(*stored.summary)
        return stored.query(call["k"], **call.query)

    return question(
        "query",
        ask,
        [
            click.Argument(["file"], metavar="INDEX"),
            rows_option(None, "How many rows: 20, unless a threshold is given."),
            *options_for("query", Query),
        ],
    )
