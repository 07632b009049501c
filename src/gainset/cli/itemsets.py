"""Commands that find and explain valuable itemsets."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Annotated, Any

import typer

import gainset
from gainset.cli.options import Closed, Input, K, MaxResults, MinUtility, Question, option
from gainset.cli.terminal import say
from gainset.model.extras import require

Scheduler = Annotated[
    str | None,
    option("Mine on this Dask scheduler; local starts one.", "ADDRESS", panel="Resources"),
]


@dataclass
class Extras:
    measures: Annotated[
        bool,
        option("Add lift, bond, all-confidence and shares.", None, "--measures", panel="Output"),
    ] = False
    score_on: Annotated[
        str | None,
        option("Show what the itemsets are worth in this other file.", "FILE", panel="Output"),
    ] = None

    def apply(self, result: "gainset.Itemsets", source: Input) -> "gainset.Itemsets":
        if self.score_on:
            other = replace(source, file=self.score_on, since=None, until=None)
            result = gainset.score(result, other.read())
        if not self.measures:
            return result
        return gainset.measures(result, source.read() if result.data is None else None)


def advised(result: "gainset.Itemsets", question: Question) -> "gainset.Itemsets":
    from gainset.mining.advice import with_advice

    return with_advice(result, question.target)


@contextmanager
def _data_and_client(
    source: Input, scheduler: str | None, min_utility: str | None, question: Question
) -> Iterator[tuple[Any, Any]]:
    from gainset.mining.searching import read_for

    scanned = gainset.scan(source.file, **source.options())
    if scheduler is None:
        data = read_for(scanned, min_utility, question.options())
        say(*data.summary)
        yield data, None
        return
    require("dask")
    from gainset.mining.distributed.session import connected

    with connected(scheduler, question.threads) as client:
        yield scanned, client


def top(
    source: Input,
    question: Question,
    extras: Extras,
    k: K = 20,
    min_utility: MinUtility = None,
    closed: Closed = False,
    scheduler: Scheduler = None,
) -> "gainset.Itemsets":
    """Find the k most valuable itemsets, exactly."""
    with _data_and_client(source, scheduler, min_utility, question) as (data, client):
        result = gainset.top_k(
            data, k, min_utility=min_utility, closed=closed, client=client, **vars(question)
        )
    say(*result.summary if scheduler else ())
    return extras.apply(advised(result, question), source)


def mine(
    source: Input,
    question: Question,
    extras: Extras,
    min_utility: MinUtility,
    closed: Closed = False,
    max_results: MaxResults = 5_000_000,
    scheduler: Scheduler = None,
) -> "gainset.Itemsets":
    """Find all itemsets worth at least a threshold."""
    with _data_and_client(source, scheduler, min_utility, question) as (data, client):
        result = gainset.high_utility(
            data,
            min_utility or "",
            closed=closed,
            max_results=max_results,
            client=client,
            **vars(question),
        )
    say(*result.summary if scheduler else ())
    return extras.apply(result, source)


def bundles(
    source: Input, question: Question, extras: Extras, k: K = 20, min_utility: MinUtility = None
) -> "gainset.Itemsets":
    """List varied bundles of 2 to 4 items, each adding the most to those before it."""
    result = gainset.bundles(source.read(), k, min_utility=min_utility, **vars(question))
    return extras.apply(advised(result, question), source)


def explain(
    source: Input,
    items: Annotated[list[str], typer.Argument(metavar="ITEM...", help="Codes or names.")],
) -> "gainset.Itemsets":
    """Show one itemset's measures, and the transactions behind it."""
    return gainset.explain(source.read(), items)


def rules(
    source: Input,
    question: Question,
    k: Annotated[
        int | None,
        option("How many itemsets to split: 20, unless a threshold is given.", "N", "-k"),
    ] = None,
    min_utility: MinUtility = None,
    closed: Closed = False,
    min_confidence: Annotated[str, option("A share: 0.6 or 60%.", "C")] = "0",
    max_consequent: Annotated[
        int | None, option("The most items on a rule's right side.", "N")
    ] = None,
) -> "gainset.Itemsets":
    """Find what leads to what among the most valuable itemsets of 2 to 4 items."""
    from gainset.mining.bundles import with_bundle_defaults

    def find(options: Any) -> "gainset.Itemsets":
        if k is None and min_utility is not None:
            return gainset.high_utility(data, min_utility, closed=closed, **options)
        return gainset.top_k(
            data, 20 if k is None else k, min_utility=min_utility, closed=closed, **options
        )

    data = source.read()
    itemsets = with_bundle_defaults(data, question.options(), find)
    return gainset.rules(
        data, itemsets, min_confidence=min_confidence, max_consequent=max_consequent
    )
