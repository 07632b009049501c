"""Commands that find and explain valuable itemsets."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import typer

import gainset
from gainset.cli.options import Closed, Input, K, MaxResults, MinUtility, Question, option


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
        return gainset.measures(result) if self.measures else result


def advised(result: "gainset.Itemsets", question: Question) -> "gainset.Itemsets":
    from gainset.mining.advice import with_advice

    return with_advice(result, question.target)


def top(
    source: Input,
    question: Question,
    extras: Extras,
    k: K = 20,
    min_utility: MinUtility = None,
    closed: Closed = False,
) -> "gainset.Itemsets":
    """Find the k most valuable itemsets, exactly."""
    result = gainset.top_k(
        source.read(), k, min_utility=min_utility, closed=closed, **vars(question)
    )
    return extras.apply(advised(result, question), source)


def mine(
    source: Input,
    question: Question,
    extras: Extras,
    min_utility: MinUtility,
    closed: Closed = False,
    max_results: MaxResults = 5_000_000,
) -> "gainset.Itemsets":
    """Find all itemsets worth at least a threshold."""
    result = gainset.high_utility(
        source.read(), min_utility or "", closed=closed, max_results=max_results, **vars(question)
    )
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
