"""The command for low-cost itemsets."""

from typing import Annotated, Any

import gainset
from gainset.cli.options import Cost, Input, MaxResults, Question, option


def low_cost(
    source: Input,
    question: Question,
    cost: Cost = None,
    min_utility: Annotated[str | None, option("The least average outcome.", "U")] = None,
    max_cost: Annotated[str | None, option("The highest average cost.", "C")] = None,
    k: Annotated[int | None, option("Only the best N.", "N", "-k")] = None,
    by: Annotated[
        str, option("Rank by average utility, or by its ratio to cost.", "utility|ratio")
    ] = "utility",
    frontier: Annotated[
        bool, option("Only itemsets that no other beats on both averages.", None, "--frontier")
    ] = False,
    max_results: MaxResults = 10_000_000,
) -> "gainset.Itemsets":
    """Find itemsets with a high average outcome (--utility) at a low average cost."""
    choices: dict[str, Any] = {"k": k, "by": by, "frontier": frontier, "max_results": max_results}
    return gainset.low_cost(
        source.read(cost=cost), min_utility, max_cost, **choices, **vars(question)
    )
