"""Itemsets with a high average outcome at a low average cost (LCIM)."""

import math
from fractions import Fraction
from typing import Any, Literal, Unpack

import numpy as np

from gainset.engine import scheduler
from gainset.engine.batches import COST, SUPPORT, UTILITY, Batch
from gainset.engine.collectors import Everything
from gainset.engine.cost.bounds import Limits, Merit
from gainset.engine.cost.collectors import BestByMerit, Frontier, by_average, by_ratio
from gainset.engine.cost.walk import walk
from gainset.engine.tree.search import TreeSearch, Walker
from gainset.formats.reader import as_transactions
from gainset.mining.searching import rules_of, source_of
from gainset.mining.utility import TIE_NOTE, TIME_NOTE
from gainset.model.amounts import MAX_TOTAL, Number, exact
from gainset.model.arrays import Array
from gainset.model.errors import InputError, whole_number
from gainset.model.itemsets import Itemsets
from gainset.model.query import Options, Query
from gainset.model.tables import Column, Lists
from gainset.model.transactions import Transactions

MAX_RESULTS = 10_000_000
_MERITS = {"utility": (by_average, "average utility"), "ratio": (by_ratio, "utility per cost")}


def low_cost(
    data: Any,
    min_utility: Number | None = None,
    max_cost: Number | None = None,
    *,
    k: int | None = None,
    by: Literal["utility", "ratio"] = "utility",
    frontier: bool = False,
    max_results: int = MAX_RESULTS,
    **options: Unpack[Options],
) -> Itemsets:
    """The itemsets with an average outcome of at least `min_utility`, at most `max_cost` dear.

    `k` keeps the best `by` average utility or by its ratio to cost. `frontier` keeps those that no
    other beats on both averages.
    """
    if by not in _MERITS:
        raise InputError(f"--by must be utility or ratio, not {by!r}.")
    data, (merit, merit_name) = _cost_data(data), _MERITS[by]
    query, limit = Query.on(data, **options), whole_number(max_results, "--max-results")
    k = None if k is None else whole_number(k, "-k")

    collector = (
        Frontier(limit)
        if frontier
        else BestByMerit(k + 1, merit)
        if k
        else Everything(Merit(), limit, scores=3)
    )
    walker = Walker(walk, rules_of(query), 3, (_limits(data, min_utility, max_cost, frontier),))
    source = source_of(data, query)._replace(values=-data.values, outcomes=data.outcomes)
    search = TreeSearch.at_root(walker, source, collector.bar).below_root(collector, query.budget)
    finished = scheduler.run(search, collector, query.budget)
    found = collector.unordered() if isinstance(collector, Everything) else collector.result()
    found = found.take(found.order(merit(found)))

    notes = [] if finished else [TIME_NOTE]
    if collector.full:
        notes = [
            f"Incomplete: stopped at the limit of {limit:,} itemsets. "
            "Raise --min-support, use -k or --frontier, or raise --max-results."
        ]
    tie_cut = bool(
        k and found.size > k and len(np.unique(merit(found.take(np.array([k - 1, k]))))) == 1
    )
    notes += [TIE_NOTE] * tie_cut
    if finished and not found.size:
        notes.append(
            "No itemset meets these conditions. "
            "--frontier without the two thresholds shows what can be had."
        )
    title = (
        f"{f'Top {k:,} of the' if k else 'The'} "
        f"{'frontier' if frontier else 'low-cost itemsets'} by {merit_name}"
    )
    title += f", with an average utility of at least {min_utility}" * (min_utility is not None)
    title += f", at an average cost of at most {max_cost}" * (max_cost is not None)
    columns = _columns(found.head(k or found.size), data, by == "ratio")
    facts = {"tie_cut": tie_cut}
    return Itemsets(
        title + query.wording,
        columns,
        finished and not collector.full,
        tuple(notes),
        facts,
        summary=data.summary,
        kind="costs",
        data=data,
    )


def _cost_data(source: Any) -> Transactions:
    data = as_transactions(source)
    if data.outcomes is None:
        raise InputError(
            f"{data.source} was read without costs. "
            "Name a line's cost with --cost, and its transaction's outcome with --utility."
        )
    if data.values.min(initial=0) < 0:
        row = np.searchsorted(data.starts, (data.values < 0).argmax(), "right") - 1
        raise InputError(
            f"{data.source}: transaction {data.id_of(row)} has a negative cost. Correct it."
        )
    return data


def _limits(
    data: Transactions, min_utility: Number | None, max_cost: Number | None, frontier: bool
) -> Limits:
    unit = 10**data.scale
    least = (
        -math.inf
        if min_utility is None
        else min(max(exact(min_utility, "--min-utility") * unit, -MAX_TOTAL), MAX_TOTAL)
    )
    most = math.inf if max_cost is None else min(exact(max_cost, "--max-cost") * unit, MAX_TOTAL)
    if most < 0:
        raise InputError(f"--max-cost must be at least 0, not {max_cost}.")
    return Limits(
        float(most),
        float(least),
        _totals(most, len(data)),
        -_totals(-least, len(data)),
        bool(frontier),
    )


def _totals(average: Fraction | float, transactions: int) -> Array:
    """For each support, the largest total that does not exceed this average."""
    if average == math.inf:
        return np.full(transactions + 1, MAX_TOTAL)
    numerator, denominator = average.as_integer_ratio()
    fits = max(abs(numerator) * transactions, denominator) < MAX_TOTAL
    totals = (
        np.arange(transactions + 1, dtype=np.int64 if fits else object) * numerator // denominator
    )
    return np.asarray(np.clip(totals, -MAX_TOTAL, MAX_TOTAL), np.int64)


def _columns(found: Batch, data: Transactions, with_ratio: bool) -> dict[str, Column]:
    outcomes, supports, costs = (found.scores[:, score] for score in (UTILITY, SUPPORT, COST))
    divisors = supports * float(10**data.scale)
    columns: dict[str, Column] = {
        "items": Lists(found.starts, found.items, data.catalog),
        "average_utility": outcomes / divisors,
        "average_cost": np.divide(costs, divisors, out=divisors),
    }
    if with_ratio:
        with np.errstate(divide="ignore", invalid="ignore"):
            columns["utility_per_cost"] = outcomes / costs
    return columns | {"support": supports, "utility": data.amounts(outcomes)}
