"""Improves a dictionary by local search: each atom in turn may grow, shrink or be swapped.

The atom is taken out, and two others are offered its place. One starts as the atom itself and the
other as an item that is often uncovered. Each climbs, an item at a time, by the estimates of
`moves.py`. A change is kept only if the exact loss falls.
"""

from collections.abc import Callable, Iterator
from functools import reduce
from itertools import cycle

import numpy as np

from gainset.engine.dictionary.finder import Finder
from gainset.engine.dictionary.gains import PAIR_LENGTH
from gainset.engine.dictionary.moves import UNCOVERED, Cover, add_gains_of_moves, cover_again
from gainset.engine.rows.postings import Postings, RowNumbers
from gainset.engine.runtime.parallel import Answer, in_parallel
from gainset.model.arrays import Counts, ItemIds
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged

_ROWS_A_THREAD = 500
_MOST_ROUNDS = 12
_LEAST_PROGRESS = 0.003  # Of what is covered. After a round that gains less, the search ends.


def improved(rows: Ragged, item_count: int, atoms: Ragged, sparsity: int) -> Ragged:
    """Return as many atoms, each in the place of an old one, that cover at least as much."""
    budget = Budget(task="Improving atoms")
    threads = budget.threads_for(rows.size // _ROWS_A_THREAD)
    search = _LocalSearch(rows, item_count, atoms, sparsity, threads)
    for _ in range(_MOST_ROUNDS):
        covered_before = search.covered
        seeds = search.often_uncovered_items()
        for done, number in enumerate(reversed(range(atoms.size))):  # The last gained least.
            search.improve(number, seed=next(seeds))
            budget.report(done / atoms.size)
        if search.covered <= covered_before * (1 + _LEAST_PROGRESS):
            break
    return search.atoms


def losses_as_added(rows: Ragged, item_count: int, atoms: Ragged, sparsity: int) -> list[int]:
    """Return the loss with the first atom alone, with the first two, and so on."""
    placeholders = Ragged.of([[item_count]] * atoms.size)
    search = _LocalSearch(rows, item_count, placeholders, sparsity, threads=1)
    losses = []
    for number in range(atoms.size):
        search.put(number, atoms.at(number))
        losses.append(len(rows.flat) - search.covered)
    return losses


class _LocalSearch:
    """A dictionary that changes an atom at a time, and keeps every transaction's code exact."""

    def __init__(
        self, rows: Ragged, item_count: int, atoms: Ragged, sparsity: int, threads: int
    ) -> None:
        self.rows = rows
        self.atoms = atoms
        self.no_atom = np.array([item_count], np.int32)  # An item that no transaction has.
        self.item_count = item_count + 1
        self.postings = Postings.of(rows, self.item_count)
        self.places = np.full(len(rows.flat), UNCOVERED, np.int32)
        longest_code = min(sparsity, atoms.size)
        self.covers = [  # Each thread has room of its own.
            Cover.of(rows, self.places, item_count=self.item_count, sparsity=longest_code)
            for _ in range(threads)
        ]
        self.covered = 0
        self._cover_again(np.arange(rows.size))

    def often_uncovered_items(self) -> Iterator[ItemIds]:
        """Yield single items without end, the most often uncovered first."""
        uncovered_items = self.rows.flat[self.places == UNCOVERED]
        counts = np.bincount(uncovered_items, minlength=self.item_count)
        items = np.argsort(-counts, kind="stable")[: self.atoms.size].astype(np.int32)
        return cycle(items[:, np.newaxis])

    def improve(self, number: int, seed: ItemIds) -> None:
        """Put a better atom in the place of this one, if either climb finds one."""
        best = self.atoms.at(number)
        most_covered = self.covered
        self.put(number, self.no_atom)
        # An estimate can be too low, but seldom by half.
        least_estimate = (most_covered - self.covered) / 2
        climbs = [self._climb(best), self._climb(seed)]
        for atom, estimate in climbs:
            if len(atom) < PAIR_LENGTH or estimate < least_estimate or np.array_equal(atom, best):
                continue
            self.put(number, atom)
            if self.covered > most_covered:
                best = atom
                most_covered = self.covered
        self.put(number, best)

    def put(self, number: int, atom: ItemIds) -> None:
        old_atom = self.atoms.at(number)
        if np.array_equal(atom, old_atom):
            return
        self.atoms = self.atoms.with_row(number, atom)
        self._cover_again(self._rows_holding_either(old_atom, atom))

    def _cover_again(self, changed_rows: RowNumbers) -> None:
        def cover_part(cover: Cover, part: RowNumbers) -> int:
            return cover_again(cover, Finder.of(self.atoms, self.item_count), part)

        self.covered += sum(self._in_parts(cover_part, changed_rows))

    def _climb(self, atom: ItemIds) -> tuple[ItemIds, int]:
        """Make the best move while it raises the estimated gain. Return the atom and that gain."""
        best_atom = atom
        best_gain = 0
        while True:
            gain, gains = self._gains_of_moves(atom)
            if len(atom) >= PAIR_LENGTH:
                if gain <= best_gain:
                    return best_atom, best_gain
                best_atom = atom
                best_gain = gain
            if len(atom) <= PAIR_LENGTH:
                gains[atom] = 0
            item = gains.argmax()
            if gains[item] <= best_gain:
                return best_atom, best_gain
            atom = np.setxor1d(atom, [item], assume_unique=True).astype(np.int32)

    def _gains_of_moves(self, atom: ItemIds) -> tuple[int, Counts]:
        """Return the atom's estimated gain, and by item its gain with that one added or removed."""
        if len(atom) <= PAIR_LENGTH:
            near_rows = self.postings.holders(atom)
        else:  # A row that lacks only one item has one of any two.
            rarest_first = atom[np.argsort(self.postings.supports_of(atom))]
            near_rows = self._rows_holding_either(rarest_first[:1], rarest_first[1:2])

        def estimate(cover: Cover, part: RowNumbers) -> tuple[int, Counts]:
            gains = np.zeros(self.item_count, np.int64)
            return add_gains_of_moves(cover, atom, part, gains), gains

        own_gains, gains_of_moves = zip(*self._in_parts(estimate, near_rows), strict=True)
        return sum(own_gains), reduce(np.add, gains_of_moves)

    def _rows_holding_either(self, first: ItemIds, second: ItemIds) -> RowNumbers:
        holds_either = np.zeros(self.rows.size, bool)
        holds_either[self.postings.holders(first)] = True
        holds_either[self.postings.holders(second)] = True
        return np.flatnonzero(holds_either)

    def _in_parts(
        self, job: Callable[[Cover, RowNumbers], Answer], rows: RowNumbers
    ) -> list[Answer]:
        """Share the rows between as many threads as they keep busy."""
        threads = min(len(self.covers), len(rows) // _ROWS_A_THREAD + 1)
        parts = np.array_split(rows, threads)
        return in_parallel(lambda n: job(self.covers[n], parts[n]), range(threads), threads)
