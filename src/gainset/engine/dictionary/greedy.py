"""DSI's greedy choice of atoms. Every candidate's gain is kept exact, row by touched row."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from gainset.engine.dictionary.coding import Finder, cover, find_inside, mark, members
from gainset.engine.dictionary.pairs import associated_pairs
from gainset.engine.rows.postings import Postings
from gainset.engine.runtime.jit import kernel, step
from gainset.engine.runtime.sorting import PAIR, sort_pairs
from gainset.model.arrays import Array
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged

_ROWS_AT_A_TIME = 4096
_IN_AN_ATOM, _MATCHED = 1, 2


class Choice(NamedTuple):
    items: Array
    gain: int  # By how much it lowered the loss.


class _State(NamedTuple):
    candidates: Finder
    ranks: Array  # A candidate's place in the dictionary, or -1.
    gains: Array
    atoms: Array  # Room for those of one row,
    code: Array  # and for its code.
    sparsity: int
    only_pairs: bool


def choose_given(
    rows: Ragged, item_count: int, candidates: Ragged, most: int, sparsity: int, budget: Budget
) -> list[Choice]:
    postings = Postings.of(rows, item_count)
    supports = [len(postings.holders(candidates.at(at))) for at in range(candidates.size)]
    choices = _choices(rows, postings, candidates, np.array(supports, np.int64), sparsity, budget)
    return list(islice(choices, most))


def choose_pairs(
    rows: Ragged, item_count: int, most: int, sparsity: int, floor: int, budget: Budget
) -> list[Choice]:
    """Choose among all associated pairs, though only those in `floor` rows or more are listed.

    A pair gains at most 2 a row, so a choice is sure while it gains more than any unlisted pair
    could. When it does not, the floor is lowered.
    """
    supports = np.bincount(rows.flat, minlength=item_count)
    while True:
        common = rows.keep((supports >= floor)[rows.flat])
        postings = Postings.of(common, item_count)
        chosen: list[Choice] = []
        doubtful = 0
        for choice in _choices(
            common, postings, *associated_pairs(common, postings, floor, budget), sparsity, budget
        ):
            if choice.gain <= 2 * (floor - 1):
                doubtful = choice.gain
                break
            chosen.append(choice)
            if len(chosen) == most:
                return chosen
        if floor == 1:
            return chosen
        floor = max(doubtful // 4, floor // 8, 1)


def _choices(
    rows: Ragged,
    postings: Postings,
    candidates: Ragged,
    supports: Array,
    sparsity: int,
    budget: Budget,
) -> Iterator[Choice]:
    item_count, lengths = postings.rows.size, candidates.lengths
    state = _State(
        Finder.of(candidates, item_count),
        np.full(len(lengths), -1),
        lengths * supports,
        np.empty(len(lengths), PAIR),
        np.empty(min(sparsity, item_count), np.int32),
        min(sparsity, item_count),
        bool((lengths == 2).all()),
    )
    in_dictionary = np.zeros(item_count, bool)
    for rank in range(len(lengths)):
        if (gain := int(state.gains.max())) <= 0:
            return
        tied = np.flatnonzero(state.gains == gain)
        rivals = candidates.take(tied)
        best = tied[rivals.sums(in_dictionary[rivals.flat]).argmin()]
        yield Choice(candidates.at(best), gain)

        state.ranks[best], state.gains[best], in_dictionary[candidates.at(best)] = rank, 0, True
        holders = postings.holders(candidates.at(best))
        for start in range(0, len(holders), _ROWS_AT_A_TIME):
            _update(rows, holders[start : start + _ROWS_AT_A_TIME], state)
            budget.report(0)


@step
def _covered_by_pairs(sparsity: int, matches: int, items: int) -> int:
    """What MaxSetCover reaches: 2 for each pair of the greedy matching, then 1 for each other."""
    return min(2 * sparsity, sparsity + matches, items)


@step
def _count_pair_gains(state: _State, row: Array, inside: Array, atoms: int, sign: int) -> None:
    pairs, marks = state.candidates.sets.flat, state.candidates.marks
    matches = items = 0
    for atom in state.atoms[:atoms]:
        one, other = pairs[2 * atom.index], pairs[2 * atom.index + 1]
        items += (marks[one] == 0) + (marks[other] == 0)
        free = marks[one] != _MATCHED and marks[other] != _MATCHED
        matches += free
        marks[one] = _MATCHED if free else max(marks[one], _IN_AN_ATOM)
        marks[other] = _MATCHED if free else max(marks[other], _IN_AN_ATOM)

    now = _covered_by_pairs(state.sparsity, matches, items)
    if now == 2 * state.sparsity:  # The code is full, so no candidate gains.
        inside = inside[:0]
    for candidate in inside:
        one, other = marks[pairs[2 * candidate.index]], marks[pairs[2 * candidate.index + 1]]
        free, new = one != _MATCHED and other != _MATCHED, (one == 0) + (other == 0)
        state.gains[candidate.index] += sign * (
            _covered_by_pairs(state.sparsity, matches + free, items + new) - now
        )
    mark(marks, row, 0)


@step
def _count_gains(state: _State, inside: Array, atoms: int, sign: int) -> None:
    now = cover(state.candidates, state.atoms[:atoms], state.sparsity, state.code)[1]
    for candidate in inside:
        state.atoms[atoms].index = candidate.index
        then = cover(state.candidates, state.atoms[: atoms + 1], state.sparsity, state.code)[1]
        state.gains[candidate.index] += sign * (then - now)


@kernel
def _update(rows: Ragged, holders: Array, state: _State) -> None:
    """In each row with the newest atom, count what candidates gain with it, less without it."""
    found = state.candidates.found
    for holder in holders:
        row = members(rows, holder)
        atoms = others = 0
        for at in range(find_inside(state.candidates, row)):
            number = found[at].index
            if state.ranks[number] >= 0:
                state.atoms[atoms].key, state.atoms[atoms].index = state.ranks[number], number
                atoms += 1
            else:
                found[others].index = number
                others += 1
        sort_pairs(state.atoms, atoms)
        for without in range(2):
            if state.only_pairs:
                _count_pair_gains(state, row, found[:others], atoms - without, 1 - 2 * without)
            else:
                _count_gains(state, found[:others], atoms - without, 1 - 2 * without)
