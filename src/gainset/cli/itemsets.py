"""Commands that find valuable itemsets."""

from typing import Annotated

import gainset
from gainset.cli.options import Closed, Input, K, MinUtility, Question, option


def top(
    source: Input,
    question: Question,
    k: K = 20,
    min_utility: MinUtility = None,
    closed: Closed = False,
) -> "gainset.Itemsets":
    """Find the k most valuable itemsets, exactly."""
    return gainset.top_k(source.read(), k, min_utility=min_utility, closed=closed, **vars(question))


def mine(
    source: Input,
    question: Question,
    min_utility: MinUtility,
    closed: Closed = False,
    max_results: Annotated[int, option("Stop past this many.", "N")] = 5_000_000,
) -> "gainset.Itemsets":
    """Find all itemsets worth at least a threshold."""
    return gainset.high_utility(
        source.read(), min_utility or "", closed=closed, max_results=max_results, **vars(question)
    )
