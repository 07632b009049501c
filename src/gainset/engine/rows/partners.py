"""The best few partners of each leading item."""

from typing import NamedTuple

import numpy as np

from gainset.engine.rows.kinds import are_of_one_kind
from gainset.engine.rows.pairs import FAILS, PairTest, Repeats, judge
from gainset.engine.rows.postings import Part, Postings, entries_beside
from gainset.engine.runtime.jit import kernel, signed, step, unsigned
from gainset.engine.runtime.ordering import prefetch_itemsets
from gainset.model.arrays import Counts, ItemIds, Records, Units, starts_from
from gainset.model.ragged import Ragged

PARTNER = np.dtype(
    [("item", "i4"), ("support", "i8"), ("utility", "i8"), ("expected", "f8"), ("merit", "f8")],
    align=True,
)
_TOTALS = np.dtype([("tally", "i8"), ("utility", "i8")])  # `pairs.py` says what a tally is.


class _Scratch(NamedTuple):
    """For one leader at a time."""

    totals: Records  # By item, of the pair.
    met: ItemIds  # The items with enough support.
    repeats: Repeats


def best_partners(
    part: Part,
    leaders: ItemIds,
    test: PairTest,
    k: int,
    by_value: bool,
    kin: Ragged,
    kinds: ItemIds,
) -> tuple[ItemIds, Records]:
    """Find up to k partners for each leader, that are neither its `kin` nor of its kind.

    Returns the leader of each partner, and the partners as `PARTNER`, each leader's best first.
    """
    # A leader has no more partners than its transactions have entries.
    room = np.minimum(entries_beside(part, leaders), k)
    best = Ragged(starts_from(room), np.empty(room.sum(), PARTNER))
    partner_counts = np.zeros_like(room)
    scratch = _Scratch(
        totals=np.zeros(part.item_count, _TOTALS),
        met=np.empty(part.item_count + 1, np.int32),
        repeats=Repeats.of(part),
    )
    _rank_partners(
        items=part.rows.items,
        values=part.rows.values,
        postings=part.postings,
        leaders=leaders,
        test=test,
        by_value=by_value,
        kin=kin,
        kinds=kinds,
        scratch=scratch,
        best=best,
        partner_counts=partner_counts,
    )
    filled_stops = best.starts[:-1] + partner_counts
    is_filled = np.arange(len(best.flat)) < best.spread(filled_stops)
    return np.repeat(leaders, partner_counts), best.flat[is_filled]


@kernel
def _rank_partners(
    items: Ragged,
    values: Units,
    postings: Postings,
    leaders: ItemIds,
    test: PairTest,
    by_value: bool,
    kin: Ragged,
    kinds: ItemIds,
    scratch: _Scratch,
    best: Ragged,
    partner_counts: Counts,
) -> None:
    """Fill each leader's row of `best` by falling merit, and count the partners in it.

    Merit is the part of a pair's support, or with `by_value` of its utility, that chance does not
    explain. A utility of 200 in 10 transactions, where 4 are expected, gives 200 × (1 - 4 / 10).
    """
    zero = signed(0)
    for place, leader in enumerate(leaders):
        met_count = _add_up_pairs(items, values, postings, leader, zero, test.min_support, scratch)
        # With no support, the leader and its kin are passed over below.
        scratch.totals[leader].tally = zero
        for relative in kin.flat[kin.starts[leader] : kin.starts[leader + 1]]:
            scratch.totals[relative].tally = zero

        kept = best.flat[best.starts[place] : best.starts[place + 1]]
        for item in scratch.met[:met_count]:
            support = scratch.totals[item].tally - zero
            utility = scratch.totals[item].utility
            most_merit = utility if by_value else support
            if support == 0 or most_merit <= 0 or not test.is_eligible[item]:
                continue
            if are_of_one_kind(kinds, leader, item):
                continue
            is_full = partner_counts[place] == len(kept)
            if is_full and most_merit < kept[-1].merit:
                continue
            log_chance, expected = judge(
                test, scratch.repeats, signed(leader), signed(item), support
            )
            if log_chance == FAILS:
                continue
            merit = most_merit * (1 - expected / support)
            rank = make_room(kept, partner_counts[place], item, merit)
            if rank < len(kept):
                kept[rank].item = item
                kept[rank].support = support
                kept[rank].utility = utility
                kept[rank].expected = expected
                kept[rank].merit = merit
                partner_counts[place] = min(partner_counts[place] + 1, len(kept))
        zero += postings.rows.starts[leader + 1] - postings.rows.starts[leader]


@step
def _add_up_pairs(
    items: Ragged,
    values: Units,
    postings: Postings,
    leader: int,
    zero: int,
    min_support: int,
    scratch: _Scratch,
) -> int:
    """Total the leader's pair with each item of its transactions.

    Returns how many items it met often enough.
    """
    holders = postings.rows
    values_by_row = Ragged(items.starts, values)
    met_count = 0
    for posting in range(holders.starts[leader], holders.starts[leader + 1]):
        prefetch_itemsets(items, holders.flat, posting, len(holders.flat), signed(0))
        prefetch_itemsets(values_by_row, holders.flat, posting, len(holders.flat), signed(0))
        row = unsigned(holders.flat[unsigned(posting)])
        value_of_leader = values[unsigned(postings.entries[unsigned(posting)])]
        for entry in range(items.starts[row], items.starts[row + 1]):
            item = items.flat[unsigned(entry)]
            totals = scratch.totals[unsigned(item)]
            utility_so_far = totals.utility * (totals.tally > zero)
            totals.utility = utility_so_far + value_of_leader + values[unsigned(entry)]
            totals.tally = max(totals.tally, zero) + 1
            scratch.met[unsigned(met_count)] = item  # Written always, and kept once: no branch.
            met_count += totals.tally == zero + min_support
    return met_count


@step
def make_room(kept: Records, count: int, item: int, merit: float) -> int:
    """Move down those of lower merit, or of the same and a later item. Returns the free rank."""
    rank = count
    while rank > 0:
        above = kept[rank - 1]
        if above.merit > merit or (above.merit == merit and above.item < item):
            break
        if rank < len(kept):
            kept[rank] = above
        rank -= 1
    return rank
