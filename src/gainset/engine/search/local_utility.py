"""One pass over a child's rows, which gives each item's support, utility and local utility.

The local utility is EFIM's. For a prefix P and an item y that may still join,

    lu(P, y) = Σ (u(P, T) + re(T) - (least(T) - u(y, T))⁺)⁺   over the rows T that hold Py

where re(T) is the remaining utility of `bounds`, and least(T) the least value that it counts.

No itemset X that holds Py is worth more. X lies in some of these rows. In each, its other items
add at most re(T), and if y is not among the values that re(T) counts, then y takes the place of
the least of them. X may miss a row whose term is negative, so each term is at least zero.

Those corrections, for losses and for a length limit, are ours. Without either the sum is EFIM's,
Σ u(P, T) + re(T), and for an empty P it is the transaction-weighted utility, TWU(y).

For example, let u(P, T) = 10, with the later values 5, 3 and 1 and room for two more items. Then
re(T) = 8 and least(T) = 3. The row gives 18 to each of the first two items, and 16 to the third.
"""

from gainset.engine.runtime.jit import signed, step, unsigned
from gainset.engine.search.bounds import remaining_utility
from gainset.engine.search.constraints import Constraints
from gainset.engine.search.objective import Hooks
from gainset.engine.search.occurrences import WORK_OF_A_ROW, prefetch_rows
from gainset.engine.search.scratch import Bins
from gainset.engine.search.structures import NO_CUSTOMER, Arena, State
from gainset.model.amounts import MAX_TOTAL
from gainset.model.arrays import Units

_WORK_OF_A_CHILD = 32  # In entries visited.


@step
def count_items(
    parent: Arena,
    constraints: Constraints,
    objective: Hooks,
    bins: Bins,
    largest: Units,
    state: State,
) -> None:
    """Fill the bins from the child's rows, and put its own totals in `state`.

    A row too short for the minimum length holds no itemset that qualifies, so it is left out.
    """
    for place in range(state.bin_count):
        stale = bins.by_column[bins.in_use[place]]
        stale.support = 0
        stale.utility = 0
        stale.local_utility = 0

    entries = parent.entries
    slots = constraints.max_length - state.length
    items_missing = constraints.min_length - state.length
    support = 0
    utility = 0
    outcome = 0
    customers = 0
    bin_count = 0
    entry_count = 0
    remaining = 0  # re(T).
    least_counted = 0  # least(T).
    last_customer = NO_CUSTOMER
    for place in range(state.occurrence_start, state.occurrence_stop):
        prefetch_rows(parent, place, state.occurrence_stop)
        occurrence = parent.occurrences[unsigned(place)]
        row = parent.rows[occurrence.row]
        start = signed(occurrence.entry) + 1
        stop = signed(row.stop)
        if stop - start < items_missing:
            continue

        weight = row.weight
        row_utility = row.prefix_utility + entries[occurrence.entry].value
        support += weight
        utility += row_utility
        outcome += row.outcome
        is_new_customer = row.customer != last_customer  # A customer's rows lie together.
        customers += is_new_customer
        last_customer = row.customer
        if slots == 0 and not constraints.closed:
            continue

        if objective.needs_local_utility():
            remaining, least_counted = remaining_utility(entries, start, stop, slots, largest)
        if constraints.closed:
            # Any item of the row can be in the closure of an itemset, even one that cannot join
            # it. So all are counted, and none is charged for the place that it would take.
            start = signed(row.start)
            least_counted = -MAX_TOTAL
        entry_count += stop - start
        for entry in range(start, stop):
            column = entries[unsigned(entry)].column
            value = entries[unsigned(entry)].value
            totals = bins.by_column[column]
            # Always written, and kept only for a new column, which spares a jump.
            bins.in_use[unsigned(bin_count)] = column
            bin_count += totals.support == 0
            totals.support += weight
            totals.utility += row_utility + value
            if objective.needs_local_utility():
                given_up = max(least_counted - value, 0)
                totals.local_utility += max(row_utility + remaining - given_up, 0)

    state.support = support
    state.utility = utility
    state.outcome = outcome
    state.customers = customers
    state.entry_count = entry_count
    state.bin_count = bin_count
    state.perfect_support = support
    row_count = state.occurrence_stop - state.occurrence_start
    state.work -= entry_count + WORK_OF_A_ROW * row_count + _WORK_OF_A_CHILD
