"""The bundles that one group or period has, and the other lacks."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gainset.engine.rows.buyers import UNKNOWN
from gainset.engine.rows.postings import Part
from gainset.engine.runtime import batches
from gainset.engine.search.collectors import Best
from gainset.execution.plan import scores_of
from gainset.execution.threads import Local
from gainset.mining.covering import cover
from gainset.mining.datasets import Dataset, budget_of
from gainset.mining.defaults import as_for_bundles, with_bundle_defaults
from gainset.mining.differences import DifferenceTest, Family, Sample
from gainset.mining.measures.customers import FEWEST_CUSTOMERS, breadth_of
from gainset.mining.planning import attracted_pairs, pairing_budget, utility_plan
from gainset.mining.ranking import OUT_OF_TIME
from gainset.mining.sides import Side, Sides, groups, split_at, two_sources
from gainset.model.amounts import MAX_TOTAL
from gainset.model.arrays import Floats, objects
from gainset.model.catalog import ItemLists
from gainset.model.columns import ITEMS, Column, Format
from gainset.model.errors import InputError, whole_number
from gainset.model.figures import Bars
from gainset.model.keywords import Items, Number, documented
from gainset.model.messages import Caution, Option, Text, counted
from gainset.model.progress import Budget, within_threads
from gainset.model.query import Query
from gainset.model.ragged import Ragged, Rows
from gainset.model.tables import Cells, Overall
from gainset.reading.options import Conditions, Moment
from gainset.reading.reader import Source, as_transactions
from gainset.results import Itemsets

_DIFFERENCE = Column(
    "difference",
    Format.GAP,
    "Utility per transaction: a's, less b's.",
    plainly="Difference an order",
)
_GAIN = Column("gain", Format.COUNT, "The part of the difference that no earlier row covers.")
_MORE_IN = Column("more_in", Format.TEXT, "The side that has more of it.")
_PLAINLY = {
    "per_transaction": "An order",
    "utility": "Value",
    "support": "Orders",
    "customers": "Customers",
}
_HEADLINE = "{name} makes {size} more an order on one side: {more_in}."


@documented(Query)
@within_threads
def compare(
    a: Source,
    b: Source | None = None,
    k: int = 20,
    *,
    group: Conditions = None,
    against: Conditions = None,
    split: Moment = None,
    target: Items = None,
    exclude: Items = None,
    min_length: int | None = None,
    max_length: int | None = None,
    min_support: Number | None = None,
    min_attraction: Number | None = None,
    keep_fees: bool = False,
    threads: int | None = None,
    time_limit: float | None = None,
) -> Itemsets:
    """Up to k varied bundles whose utility per transaction differs beyond chance, either way.

    Parameters:
        a: A path, a table, baskets, or what `read` or `scan` gives.
        b: The other side. Without it, `a` is divided by `group` or `split`.
        k: How many rows, for both directions together.
        group: Conditions, as for `where`: the transactions that meet them are the first side.
        against: Conditions for the second side, which is otherwise the rest.
        split: A date. The transactions from then on are the first side.
        min_support: The fewest transactions on the side that has more.
        min_attraction: As for `bundles`: on the side that has more, or on both together.

    Examples:
        >>> winter, summer = [["tea", "mug"]] * 30, [["ice", "jug"]] * 30
        >>> [(row.items, row.difference) for row in gainset.compare(winter, summer)]
        [(('mug', 'tea'), 2.0), (('ice', 'jug'), -2.0)]
    """
    query = Query.of(locals())
    k = whole_number(k, Option("k"))
    return differences_between(_sides(a, b, group, against, split), query, k)


def differences_between(sides: Sides, query: Query, k: int) -> Itemsets:
    # What has come or gone is the news here, so discontinued products stay.
    query = replace(query, keep_discontinued=True)
    budget = budget_of(query, "Comparing")
    both = Dataset.of(sides.together())
    defaults = as_for_bundles(both, query)
    query = defaults.query
    pairing = pairing_budget(query)
    family = _family(both, query, pairing)
    lacks_pairs = pairing.spent
    sample_a = Sample(sides.a.data)
    sample_b = Sample(sides.b.data)
    directions = [
        _ahead(sample_a, sample_b, family, query, k, budget.for_first_step(0.5)),
        _ahead(sample_b, sample_a, family, query, k, budget),
    ]
    itemsets = _in_turns(directions, k)

    complete = not lacks_pairs and all(direction.complete for direction in directions)
    remarks = [*defaults.remarks, *_on_few_customers(sides.a, sample_a)]
    remarks += _on_few_customers(sides.b, sample_b)
    overall = [f"a is {_described(sides.a)}; b is {_described(sides.b)}."]
    if not complete:
        remarks.append(OUT_OF_TIME)
    elif not itemsets.size:
        overall.append("No bundle differs by more than chance explains.")
    cells = _cells(sides, itemsets)
    means = tuple(column for column in cells if column.name.startswith("per_transaction"))
    names = f"{sides.a.name} against {sides.b.name}"
    return Itemsets(
        f"Bundles that differ beyond chance: {names}{directions[0].title}",
        cells,
        complete=complete,
        remarks=tuple(remarks),
        overall=Overall(tuple(overall), {"a": sides.a.name, "b": sides.b.name}),
        origin=sides.origin,
        figure=Bars(
            (ITEMS,),
            (_DIFFERENCE,),
            beside=means,
            headline=_HEADLINE,
            is_ranking=False,
        ),
    )


def _sides(
    a: Source, b: Source | None, group: Conditions, against: Conditions, split: Moment
) -> Sides:
    ways_given = sum(way is not None for way in (b, group, split))
    if ways_given != 1 or (against and not group):
        raise InputError(
            "Say what to compare, with either ",
            Option("group"),
            " (and perhaps ",
            Option("against"),
            ") or ",
            Option("split"),
            ".",
        )
    if b is not None:
        sides = two_sources(as_transactions(a), as_transactions(b))
    elif split is not None:
        sides = split_at(as_transactions(a), split)
    else:
        sides = groups(as_transactions(a), group, against)
    for name, data in (sides.a, sides.b):
        if not len(data):
            raise InputError(f"One side, {name}, has no transactions. Divide them otherwise.")
    return sides


def _family(both: Dataset, query: Query, budget: Budget) -> Family:
    constraints = both.constraints(query)
    constraints = constraints._replace(min_support=max(constraints.min_support, FEWEST_CUSTOMERS))
    return Family(
        item_count=int(both.background.is_testable.sum()),
        target_count=len(constraints.target),
        real_pairs=attracted_pairs(both, query, constraints, budget) if query.broad else None,
    )


def _ahead(
    more: Sample, less: Sample, family: Family, query: Query, k: int, budget: Budget
) -> Itemsets:
    """The varied bundles that `more` has more of. The title is only the conditions."""
    dataset = replace(Dataset.of(more.data), known_pairs=family.real_pairs)
    rows = Local(Part(_signed_rows(more, less), len(dataset.catalog)))

    def search(query: Query) -> Itemsets:
        asked = dataset.constraints(query)
        test = DifferenceTest(more, less, asked, family)
        min_support = max(asked.min_support, test.fewest_customers)
        plan = utility_plan(dataset, replace(query, min_support=min_support), partial(Best, 1))
        plan = replace(plan, rows=rows, screens=(test.passes, *plan.screens))
        if dataset.has_customers:
            pruning = plan.constraints._replace(min_customers=test.fewest_customers)
            plan = replace(plan, constraints=pruning)
        found = cover(plan, dataset.catalog, k, budget)
        cells: dict[Column, Cells] = {
            ITEMS: ItemLists(found.batch.itemsets, dataset.catalog),
            _GAIN: found.batch.scores[:, batches.UTILITY],
        }
        title = dataset.conditions(replace(query, min_support=None))
        return dataset.itemsets(title, cells, complete=found.finished)

    # The test has a floor of its own, so the usual one has no need to give way.
    return with_bundle_defaults(dataset, replace(query, min_support=query.min_support or 1), search)


def _signed_rows(more: Sample, less: Sample) -> Rows:
    """Each side's values times the other's size, so that a sum is a difference of means.

    Only the side that is to have more has customers, so that the walk counts those alone.
    """
    common = math.gcd(len(more.data), len(less.data))
    factors = [len(less.data) // common, -len(more.data) // common]
    scaled = list(zip([more.data.values, less.data.values], factors, strict=True))
    total = sum(float(np.abs(values).sum()) * abs(factor) for values, factor in scaled)
    excess = 2 * total / MAX_TOTAL
    if excess <= 1:
        parts = [values * factor for values, factor in scaled]
    else:  # Only digits beyond a float's are lost.
        parts = [np.rint(values * (factor / excess)).astype(np.int64) for values, factor in scaled]
    return Rows(
        items=Ragged.joined([more.data.items, less.data.items]),
        values=np.concatenate(parts),
        buyers=np.append(more.buyers, np.full(len(less.data), UNKNOWN, np.int32)),
    )


def _in_turns(directions: list[Itemsets], k: int) -> Ragged:
    """k of the rows. The directions take turns, so that neither crowds the other out."""
    turns = np.concatenate([np.arange(len(direction)) for direction in directions])
    gains = np.concatenate([direction[_GAIN] for direction in directions])
    chosen = np.sort(np.lexsort((-gains, turns))[:k])
    return Ragged.joined([direction.lists.numbers for direction in directions]).take(chosen)


def _described(side: Side) -> str:
    size = f"{side.name}, with {counted(len(side.data), 'transaction')}"
    if side.data.customers is None:
        return size
    buyers = side.data.customers.numbers
    return f"{size} and {counted(len(np.unique(buyers[buyers != UNKNOWN])), 'known customer')}"


def _on_few_customers(side: Side, sample: Sample) -> list[Text]:
    as_many_as_equal_customers = len(side.data) / sample.design_effect
    if side.data.customers is None or as_many_as_equal_customers >= FEWEST_CUSTOMERS:
        return []
    share = np.bincount(sample.buyers).max() / len(side.data)
    return [
        Caution(
            f"One customer has {share:.0%} of the orders in {side.name}. So few customers can show "
            "little: their habits count once each."
        )
    ]


class _Figures(NamedTuple):
    per_transaction: Floats
    cells: dict[Column, Cells]


def _cells(sides: Sides, itemsets: Ragged) -> dict[Column, Cells]:
    a = _figures(Dataset.of(sides.a.data), itemsets, "a", sides.a.name)
    b = _figures(Dataset.of(sides.b.data), itemsets, "b", sides.b.name)
    differences = a.per_transaction - b.per_transaction
    return {
        ITEMS: ItemLists(itemsets, sides.a.data.catalog),
        _DIFFERENCE: differences,
        _MORE_IN: objects([sides.b.name if gap < 0 else sides.a.name for gap in differences]),
        **a.cells,
        **b.cells,
    }


def _figures(side: Dataset, itemsets: Ragged, letter: str, side_name: str) -> _Figures:
    def column(name: str, format: Format, meaning: str) -> Column:
        plainly = f"{_PLAINLY[name]}: {side_name}"
        return Column(f"{name}_{letter}", format, meaning.format(side=letter), plainly=plainly)

    scores = scores_of(side.rows, itemsets)
    utilities = side.amounts(scores.utility)
    means = utilities.numbers() / side.totals.transactions
    of_all = "Its utility in {side}, over all of {side}'s transactions."
    cells: dict[Column, Cells] = {
        column("per_transaction", Format.NUMBER, of_all): means,
        column("utility", Format.AMOUNT, "What it made in {side}."): utilities,
        column(
            "support", Format.COUNT, "How many of {side}'s transactions hold it."
        ): scores.support,
    }
    if side.has_customers:
        breadth = breadth_of(side.rows, itemsets, scores.support, np.sign(scores.utility))
        customers = column(
            "customers", Format.COUNT, "How many known customers bought it in {side}."
        )
        cells[customers] = breadth.customers
    return _Figures(means, cells)
