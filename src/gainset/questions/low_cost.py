"""Itemsets with a high average outcome at a low average cost (LCIM)."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np

from gainset.engine.objectives.cost import Cost
from gainset.engine.objectives.frontier import Frontier
from gainset.engine.rows.postings import Part
from gainset.engine.runtime.batches import Batch
from gainset.execution.plan import Found, run
from gainset.mining.datasets import budget_of, opened
from gainset.mining.measures.advantage import advantages
from gainset.mining.measures.losses import negated
from gainset.mining.planning import collector_for, plan_for
from gainset.mining.ranking import NOTHING_QUALIFIES, OUT_OF_TIME, cut_at, first_rows
from gainset.model.amounts import MAX_TOTAL, exact
from gainset.model.arrays import Mask, Units
from gainset.model.catalog import ItemLists
from gainset.model.columns import ITEMS, SUPPORT, Column, Format
from gainset.model.errors import InputError, check_choice, whole_number
from gainset.model.figures import TradeOff
from gainset.model.keywords import Items, Number, documented
from gainset.model.messages import Caution, Message, Option, Text
from gainset.model.progress import within_threads
from gainset.model.query import Query
from gainset.model.tables import Cells
from gainset.model.transactions import Transactions
from gainset.reading.cells.privacy import ids_name_customers
from gainset.reading.reader import Source, as_transactions
from gainset.results import Itemsets

if TYPE_CHECKING:
    from distributed import Client

MAX_RESULTS = 10_000_000
_MERITS = {"utility": "average utility", "ratio": "utility per cost"}
_AVERAGE_UTILITY = Column(
    "average_utility",
    Format.NUMBER,
    "The mean outcome of the transactions that hold it.",
    spmf_tag="AUTIL",
)
_AVERAGE_COST = Column(
    "average_cost", Format.NUMBER, "The mean of what its items cost there.", spmf_tag="ACOST"
)
_RATIO = Column("utility_per_cost", Format.NUMBER, "The average utility, over the average cost.")
_WITHOUT = Column(
    "average_without", Format.NUMBER, "The mean outcome of the transactions that lack it."
)
_LEAST_ADVANTAGE = Column(
    "advantage_low",
    Format.NUMBER,
    "The least by which it truly beats those, allowing for all the itemsets that were open to the "
    "search.",
    plainly="Better by at least",
)
_MOST_ADVANTAGE = Column(
    "advantage_high", Format.NUMBER, "The most by which it does.", plainly="Better by at most"
)
_BEYOND_CHANCE = Column(
    "beyond_chance", Format.FLAG, "Whether it beats them by more than chance explains."
)
_OUTCOME = Column("utility", Format.AMOUNT, "The sum of those transactions' outcomes.", shown=False)


@documented(Query)
@within_threads
def low_cost(
    data: Source,
    min_utility: Number | None = None,
    max_cost: Number | None = None,
    *,
    k: int | None = None,
    by: Literal["utility", "ratio"] = "utility",
    frontier: bool = False,
    target: Items = None,
    exclude: Items = None,
    min_length: int | None = None,
    max_length: int | None = None,
    min_support: Number | None = None,
    max_results: int = MAX_RESULTS,
    threads: int | None = None,
    time_limit: float | None = None,
    client: "Client | None" = None,
) -> Itemsets:
    """The itemsets whose transactions have a high average outcome, at a low average cost.

    Parameters:
        data: An SPMF cost file, or what `read` gives with `cost` and `utility`.
        min_utility: The least average outcome.
        max_cost: The highest average cost.
        k: Keep only the best k.
        by: Rank by average "utility", or by its "ratio" to cost.
        frontier: Keep only those that no other beats on both averages.
        max_results: Past so many the search stops, and the result is marked incomplete.
        client: A Dask client, whose workers do the search.

    Examples:
        >>> _ = Path("costs.txt").write_text("1 2:40:1 3\\n2:20:5\\n")
        >>> [(row.items, row.average_cost) for row in gainset.low_cost("costs.txt", 30, 3)]
        [((1,), 1.0)]
    """
    # Here `min_utility` is an average outcome, which the objective tests and not the query.
    query = replace(Query.of(locals()), min_utility=None)
    check_choice(by, "by", _MERITS)
    limit = whole_number(max_results, Option("max_results"))
    if k is not None:
        k = whole_number(k, Option("k"))
    data = as_transactions(data)
    outcomes = _require_costs(data)
    by_ratio = by == "ratio"
    objective = _objective(data, min_utility, max_cost, by_ratio=by_ratio, frontier=bool(frontier))
    collector = collector_for(query, k=k, limit=limit)
    if frontier:
        collector = partial(Frontier, limit)

    with opened(data, client=client) as dataset:
        rows = dataset.rows.changed(_as_costs, outcomes)
        plan = plan_for(dataset, query, collector=collector, objective=objective, rows=rows)
        found = run(plan, budget_of(query))

    subject = "frontier" if frontier else "low-cost itemsets"
    title = f"Top {k:,} of the {subject}" if k else f"The {subject}"
    title += f" by {_MERITS[by]}"
    if min_utility is not None:
        title += f", with an average utility of at least {min_utility}"
    if max_cost is not None:
        title += f", at an average cost of at most {max_cost}"
    shown = first_rows(found.batch, k)
    common_items = int(np.count_nonzero(data.item_supports >= plan.constraints.min_support))
    cells = _cells(shown, data, with_ratio=by_ratio)
    cells |= _advantage_cells(shown, data, item_count=common_items)
    beyond_chance = np.asarray(cells[_BEYOND_CHANCE])
    return dataset.itemsets(
        title + dataset.conditions(query),
        cells,
        complete=found.finished,
        remarks=(*_remarks(found, limit, frontier=frontier), *_on_chance(beyond_chance)),
        overall=cut_at(k or found.batch.size, found, objective),
        figure=TradeOff(_AVERAGE_COST, _AVERAGE_UTILITY, _BEYOND_CHANCE),
    )


def _require_costs(data: Transactions) -> Units:
    """Return each transaction's outcome. Refuse data that has none, or has a negative cost."""
    if data.outcomes is None:
        raise InputError(
            f"{data.source} was read without costs. Name a line's cost with ",
            Option("cost"),
            ", and its transaction's outcome with ",
            Option("utility"),
            ".",
        )
    if data.values.min(initial=0) < 0:
        first_negative = np.flatnonzero(data.values < 0)[0]
        row = data.items.entry_rows()[first_negative]
        which = "a transaction" if ids_name_customers(data) else f"transaction {data.id_of(row)}"
        item = data.catalog.shown[data.items.flat[first_negative]]
        raise InputError(f"{data.source}: {which} has a negative cost for {item!r}. Correct it.")
    return data.outcomes


def _as_costs(part: Part, outcomes: Units) -> Part:
    """Return the part as the cost objective takes it: with negated costs, and the outcomes."""
    costs = negated(part)
    costs.rows = costs.rows._replace(outcomes=outcomes)
    return costs


def _objective(
    data: Transactions,
    min_utility: Number | None,
    max_cost: Number | None,
    *,
    by_ratio: bool,
    frontier: bool,
) -> Cost:
    """Return the objective with these thresholds, in the data's units. None is no threshold."""
    least_outcome: Fraction | float = -math.inf
    if min_utility is not None:
        least_outcome = _in_units(min_utility, Option("min_utility"), data.scale)
    highest_cost: Fraction | float = math.inf
    if max_cost is not None:
        highest_cost = _in_units(max_cost, Option("max_cost"), data.scale)
    if highest_cost < 0:
        raise InputError(Option("max_cost"), f" must be at least 0, not {max_cost}.")
    return Cost.within(
        least_outcome, highest_cost, len(data), by_ratio=by_ratio, cheapest_only=frontier
    )


def _in_units(amount: Number, option: Option, scale: int) -> Fraction:
    """Return the amount at the data's scale, cut to the range that totals can have."""
    units = exact(amount, option) * 10**scale
    return Fraction(min(max(units, -MAX_TOTAL), MAX_TOTAL))


def _remarks(found: Found, limit: int, *, frontier: bool) -> tuple[Text, ...]:
    """Return a remark on why the result is incomplete or empty, or none if it is neither."""
    if found.full:
        shorter_lists = () if frontier else (", use ", Option("k"), " or ", Option("frontier"))
        return (
            Caution(
                f"Incomplete: stopped at the limit of {limit:,} itemsets. Raise ",
                Option("min_support"),
                *shorter_lists,
                ", or raise ",
                Option("max_results"),
                ".",
            ),
        )
    if not found.finished:
        return (OUT_OF_TIME,)
    if not found.batch.size:
        remedy = Message(Option("frontier"), " without the two thresholds shows what can be had.")
        return (Message(NOTHING_QUALIFIES, " ", remedy),)
    return ()


def _cells(found: Batch, data: Transactions, *, with_ratio: bool) -> dict[Column, Cells]:
    total_outcomes, supports, total_costs = found.scores.T
    divisors = supports * float(10**data.scale)  # From a total in units to an average amount.
    average_outcomes = total_outcomes / divisors
    average_costs = np.divide(total_costs, divisors, out=divisors)  # There may be millions.
    cells: dict[Column, Cells] = {
        ITEMS: ItemLists(found.itemsets, data.catalog),
        _AVERAGE_UTILITY: average_outcomes,
        _AVERAGE_COST: average_costs,
    }
    if with_ratio:
        with np.errstate(divide="ignore", invalid="ignore"):
            cells[_RATIO] = total_outcomes / total_costs
    cells[SUPPORT] = supports
    cells[_OUTCOME] = data.amounts(total_outcomes)
    return cells


def _advantage_cells(found: Batch, data: Transactions, item_count: int) -> dict[Column, Cells]:
    """Return how the itemsets do beside the transactions that lack them."""
    total_outcomes, supports, _ = found.scores.T
    in_units = advantages(
        _require_costs(data), total_outcomes, supports, found.itemsets.lengths, item_count
    )
    for figures in in_units:
        figures /= 10**data.scale
    return {
        _WITHOUT: in_units.mean_without,
        _LEAST_ADVANTAGE: in_units.least,
        _MOST_ADVANTAGE: in_units.most,
        _BEYOND_CHANCE: in_units.least > 0,
    }


def _on_chance(beyond_chance: Mask) -> tuple[Text, ...]:
    """Return a remark if luck may be all that there is to the first row."""
    if not len(beyond_chance) or beyond_chance[0]:
        return ()
    count = int(beyond_chance.sum())
    verdict = f"Chance could explain the first row's outcome; {count:,} of the rows beat it"
    if not count:
        verdict = "Chance could explain the outcome of every row"
    return (Caution(f"{verdict}. A higher ", Option("min_support"), " leaves less to luck."),)
