"""EFIM's subtree utility, which bounds all the itemsets under one branch of a node.

For a prefix P and a branch z,

    su(P, z) = Σ (u(P, T) + u(z, T) + re(T after z))⁺   over the rows T that hold Pz

where re is the remaining utility of `bounds`, over the columns that follow z.

No itemset under the branch is worth more. It is Pz with some later columns, so it lies in some of
these rows, and in each those columns add at most re. It may miss a row whose term is negative, so
each term is at least zero. The bound is tighter than the local utility, which also counts the
columns before z.

For example, let u(P, T) = 10, with the values 1, 3 and 5 in the columns a, b and c. The row gives
19 to su(P, a), 18 to su(P, b) and 15 to su(P, c).
"""

from gainset.engine.runtime.jit import signed, step, unsigned
from gainset.engine.search.bounds import FEW_SLOTS, admit, admit_among_few, no_values
from gainset.engine.search.occurrences import WORK_OF_A_ROW, prefetch_rows
from gainset.engine.search.structures import Arena, State
from gainset.model.amounts import MAX_TOTAL
from gainset.model.arrays import Records, Units

_HIGHEST_ZERO = 2**63 - 1 - MAX_TOTAL  # No sum that starts from here can overflow.


@step
def add_subtree_utilities(
    rows: Records, entries: Records, columns: Records, slots: int, largest: Units
) -> None:
    """Give each column of a new node its subtree utility as `bound`, and its `row_count`.

    `slots` is how many items may follow a branch. A row is read backwards, so that the remaining
    utility is known at each entry.
    """
    for row in rows:
        start = signed(row.start)
        stop = signed(row.stop)
        most_following = stop - start - 1  # After the row's first entry.
        is_limited = slots < most_following
        few = no_values(slots)
        if is_limited and slots > FEW_SLOTS:
            for slot in range(slots):
                largest[slot] = 0
        with_remaining = row.prefix_utility  # u(P, T) + re(T after this entry).
        for place in range(stop - 1, start - 1, -1):
            entry = entries[unsigned(place)]
            value = entry.value
            column = columns[entry.column]
            column.bound += max(with_remaining + value, 0)
            column.row_count += 1
            if not is_limited:
                with_remaining += max(value, 0)
            elif slots <= FEW_SLOTS:
                few, gain = admit_among_few(few, signed(value))
                with_remaining += gain
            else:
                with_remaining += admit(largest, slots, value)


@step
def may_subtree_reach(
    parent: Arena, least_utility: int, subtree_utilities: Units, state: State
) -> bool:
    """Look one level ahead: whether the child Pz, or any itemset under it, may be worth enough.

    This step is ours. It adds up bounds on u(Pz) and on su(Pz, y) for each later column y, and
    ends as soon as one of them reaches `least_utility`. Every itemset under Pz has some first y
    in the parent's order, so the test holds however the child would order its columns.

    It costs half as much as `count_items`, and on sparse data most children fail it. Clearing a
    sum for every column would cost more. So the sums start from a *zero* that is at least as high
    as any which an earlier child has left.
    """
    if state.highest_sum > _HIGHEST_ZERO:
        for column in range(len(subtree_utilities)):
            subtree_utilities[column] = 0
        state.highest_sum = 0
    zero = state.highest_sum
    highest_sum = zero
    entries = parent.entries
    child_bound = 0
    may_reach = False
    for place in range(state.occurrence_start, state.occurrence_stop):
        prefetch_rows(parent, place, state.occurrence_stop)
        occurrence = parent.occurrences[unsigned(place)]
        row = parent.rows[occurrence.row]
        row_bound = max(row.prefix_utility + entries[occurrence.entry].value, 0)
        child_bound += row_bound
        state.work -= signed(row.stop) - signed(occurrence.entry) + WORK_OF_A_ROW
        # Backwards, so that at each y the row's bound has grown by y and all that follows it.
        for entry in range(signed(row.stop) - 1, signed(occurrence.entry), -1):
            column = entries[unsigned(entry)].column
            row_bound += max(entries[unsigned(entry)].value, 0)
            column_sum = max(subtree_utilities[column], zero) + row_bound
            subtree_utilities[column] = column_sum
            highest_sum = max(highest_sum, column_sum)
        may_reach = max(child_bound, highest_sum - zero) >= least_utility
        if may_reach:
            break
    state.highest_sum = highest_sum
    return may_reach
