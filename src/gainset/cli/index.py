"""Commands of the pattern index."""

from typing import Annotated

import typer

import gainset
from gainset.cli.options import Input, MaxResults, MinUtility, Question, Selection, option
from gainset.cli.terminal import say


def index(
    source: Input,
    question: Question,
    output: Annotated[str, option("The index file to write.", "INDEX", "--output", "-o")],
    min_utility: MinUtility = None,
    size: Annotated[int | None, option("Store the best N itemsets.", "N")] = None,
    max_results: MaxResults = 5_000_000,
) -> None:
    """Mine once, and store the itemsets for `gainset query`."""
    source.check_output(output)
    built = gainset.PatternIndex.build(
        source.read(), min_utility=min_utility, size=size, max_results=max_results, **vars(question)
    )
    built.save(output)
    say(f"{built.summary[0]}, is in {output}.")


def query(
    file: Annotated[str, typer.Argument(metavar="INDEX", help="A file from `gainset index`.")],
    selection: Selection,
    k: Annotated[
        int | None, option("How many rows: 20, unless a threshold is given.", "N", "-k")
    ] = None,
    min_utility: MinUtility = None,
) -> "gainset.Itemsets":
    """Ask a stored index, without the data."""
    stored = gainset.PatternIndex.load(file)
    say(*stored.summary)
    return stored.query(k, min_utility=min_utility, **vars(selection))
