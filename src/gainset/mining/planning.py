"""From a question's options to a plan: what prunes the walk, and what is tested on its finds."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import combinations

import numpy as np

from gainset.engine.objectives.average import Average
from gainset.engine.objectives.utility import Utility
from gainset.engine.runtime.scheduler import Collector
from gainset.engine.search.collectors import Best, Everything, Screen
from gainset.engine.search.compatibility import Compatibility
from gainset.engine.search.constraints import Constraints
from gainset.engine.search.maximal import Maximal
from gainset.engine.search.objective import Objective
from gainset.execution.plan import Plan, Store
from gainset.mining.datasets import Dataset, budget_of, least_units
from gainset.mining.measures.attraction import attraction_floor, real_pairs
from gainset.mining.measures.closedness import are_closed
from gainset.mining.measures.correlation import are_bonded, least_shares, needed_supports
from gainset.mining.measures.customers import are_broad
from gainset.mining.measures.losses import negated, total_loss
from gainset.model.amounts import MAX_TOTAL
from gainset.model.arrays import ItemIds, distinct
from gainset.model.catalog import NO_ITEM, Catalog, Kinds
from gainset.model.errors import InputError
from gainset.model.messages import Option
from gainset.model.progress import Budget
from gainset.model.query import Query
from gainset.model.ragged import Ragged
from gainset.model.transactions import MAX_ITEMS_PER_TRANSACTION

MAX_RESULTS = 5_000_000
_SHARE_FOR_PAIRING = 0.7  # Of the time that is left.
_LARGEST_DENOMINATOR = 10**9  # Of a least average, in units.

MakeCollector = Callable[[Objective], Collector]


def collector_for(query: Query, *, k: int | None, limit: int = MAX_RESULTS) -> MakeCollector:
    """Return what keeps a search's finds: the maximal ones, all up to `limit`, or the best k."""
    if query.maximal:
        return partial(Maximal, limit)
    if k is None:
        return partial(Everything, limit)
    return partial(Best, k + 1)  # The further row shows whether a tie is cut.


def utility_plan(dataset: Dataset, query: Query, collector: MakeCollector) -> Plan:
    """Return the plan that ranks by utility, loss or their average, as the query asks."""
    dataset.require_utilities()
    rows = dataset.rows.changed(negated) if query.losses else dataset.rows
    threshold = least_units(query.min_utility, dataset.totals_for(query))
    objective: Objective
    if query.averaged:
        objective = _average_objective(threshold)
    else:
        objective = Utility(max(math.ceil(threshold), 1))
    return plan_for(dataset, query, collector=collector, objective=objective, rows=rows)


def _average_objective(threshold: Fraction) -> Average:
    """Return the objective whose floor is this utility per item: 2.5 becomes 5 for 2 items."""
    lowest_positive_average = Fraction(1, MAX_ITEMS_PER_TRANSACTION)
    if threshold <= lowest_positive_average:
        return Average()
    largest_without_overflow = max(MAX_TOTAL // math.ceil(threshold), 1)
    denominator = min(threshold.denominator, _LARGEST_DENOMINATOR, largest_without_overflow)
    numerator = math.ceil(threshold * denominator)
    return Average(numerator, denominator)


def plan_for(
    dataset: Dataset, query: Query, *, collector: MakeCollector, objective: Objective, rows: Store
) -> Plan:
    """Return the plan that finds the itemsets which meet the query.

    `rows` have the values to rank by. All tests go by the data set's own rows.
    """
    constraints = _excluding(dataset.constraints(query), np.array(query.left_out, np.int32))
    screens: list[Screen] = [] if query.screen is None else [query.screen]
    if query.broad:
        screens.append(partial(are_broad, dataset.rows, dataset.has_customers))
    min_bond = least_shares(query).bond
    if min_bond:
        screens.append(partial(are_bonded, dataset.rows, min_bond))

    # The walk finds closed itemsets by taking in perfect extensions. It cannot if some items may
    # not meet, or if the objective is an average; a screen then tests for closedness.
    budget = pairing_budget(query)
    compatibility = _compatibility(dataset, query, constraints, budget)
    lacks_pairs = compatibility.only_these and budget.spent
    if compatibility.restricts or query.averaged:
        if constraints.closed:
            screens.append(partial(are_closed, dataset.rows, dataset.catalog, constraints.excluded))
        walks_closed = False
    else:
        walks_closed = constraints.closed or _maximal_implies_closed(query, rows)
    constraints = constraints._replace(compatibility=compatibility, closed=walks_closed)

    if constraints.min_length > 1:
        constraints = _excluding(constraints, compatibility.loners())
    return Plan(
        rows=rows,
        constraints=constraints,
        objective=objective,
        collector=collector,
        screens=tuple(screens),
        is_partial=lacks_pairs,
    )


def _maximal_implies_closed(query: Query, rows: Store) -> bool:
    """Say whether the query is for maximal itemsets, and only closed ones need be searched.

    With no longest length and no losses, the closure of a qualifying itemset qualifies too.
    """
    if not query.maximal or query.max_length is not None:
        return False
    return not any(rows.each(total_loss, None))


def _excluding(constraints: Constraints, items: ItemIds) -> Constraints:
    """Return the constraints with these items excluded too, unless they are targets."""
    non_targets = items[~np.isin(items, constraints.target)]
    return constraints._replace(excluded=distinct(np.append(constraints.excluded, non_targets)))


def _compatibility(
    dataset: Dataset, query: Query, constraints: Constraints, budget: Budget
) -> Compatibility:
    """Return which items may share an itemset, and the support that each item requires of it.

    No item may meet its ancestor, or one of its kind. Under a least attraction only attracted
    pairs may meet.
    """
    catalog = dataset.catalog
    _refuse_related_targets(catalog, constraints.target)
    # Bond is never above all-confidence, so a floor for either is one for all-confidence.
    min_all_confidence = max(least_shares(query))
    min_attraction = attraction_floor(query.min_attraction)

    if min_attraction:
        pairs = attracted_pairs(dataset, query, constraints, budget)
        allowed = Ragged.of_pairs(_unrelated_pairs(pairs, catalog), len(catalog))
        compatibility = Compatibility.of(allowed, only_these=True)
    elif catalog.kin is not None or min_all_confidence or query.across is not None:
        compatibility = Compatibility.of(catalog.relatives(), only_these=False)
    else:
        return Compatibility()

    kinds = dataset.kinds(query)
    _refuse_targets_of_one_kind(catalog, constraints.target, kinds)
    compatibility = compatibility._replace(kinds=kinds.numbers)
    if not min_all_confidence:
        return compatibility
    needs = needed_supports(dataset.item_supports, min_all_confidence)
    return compatibility._replace(needs=needs)


def pairing_budget(query: Query) -> Budget:
    """Return the budget for testing pairs, which leaves time to search among those that pass."""
    return budget_of(query, "Pairing").for_first_step(_SHARE_FOR_PAIRING)


def attracted_pairs(
    dataset: Dataset, query: Query, constraints: Constraints, budget: Budget
) -> ItemIds:
    """Return the pairs, a column each, that are real in the data set or known to be so."""
    floor = attraction_floor(query.min_attraction)
    pairs = real_pairs(dataset.rows, dataset.background, constraints, floor, budget)
    if dataset.known_pairs is None:
        return pairs
    item_count = len(dataset.catalog)
    firsts, seconds = np.hstack([pairs, dataset.known_pairs])
    pair_keys = distinct(firsts.astype(np.int64) * item_count + seconds)
    return np.array(np.divmod(pair_keys, item_count), np.int32)


def _refuse_related_targets(catalog: Catalog, target: ItemIds) -> None:
    """Refuse targets of which one is an ancestor of another."""
    if catalog.kin is None:
        return
    related = np.intersect1d(catalog.kin.take(target).flat, target)
    if len(related):
        first = catalog.shown[related[0]]
        last = catalog.shown[related[-1]]
        raise InputError(
            f"{first!r} and {last!r} hold one another, so no itemset has both. Choose one."
        )


def _refuse_targets_of_one_kind(catalog: Catalog, target: ItemIds, kinds: Kinds) -> None:
    if not len(kinds.numbers):
        return
    for first, second in combinations(target, 2):
        if kinds.numbers[first] == kinds.numbers[second] != NO_ITEM:
            raise InputError(
                f"{catalog.shown[first]!r} and {catalog.shown[second]!r} have one {kinds.header}, "
                "so no itemset has both. Choose one, or leave out ",
                Option("across"),
                ".",
            )


def _unrelated_pairs(pairs: ItemIds, catalog: Catalog) -> ItemIds:
    """Return the pairs, a column each, in which neither item is an ancestor of the other."""
    if catalog.kin is None:
        return pairs
    # Each pair is made one number, so that np.isin can look it up.
    firsts, seconds = pairs
    pair_keys = firsts.astype(np.int64) * len(catalog) + seconds
    related_keys = catalog.kin.entry_rows() * len(catalog) + catalog.kin.flat
    return pairs[:, ~np.isin(pair_keys, related_keys)]
