"""Grows the consequents of rules by one item, and writes out the sides of those that are kept."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainset.engine.rules.supports import KnownSupports, Places, side_support
from gainset.engine.runtime.instructions import prefetch
from gainset.engine.runtime.jit import kernel, unsigned
from gainset.engine.runtime.parallel import in_parallel, slices_of
from gainset.model.arrays import Counts, starts_from
from gainset.model.ragged import Ragged

_RULES_A_PIECE = 1 << 15
_RULES_AHEAD = 8

Parents = NDArray[np.int64]  # The itemset that each rule splits.


class Level(NamedTuple):
    """Rules of equally long itemsets, with equally long consequents. A support may be unknown."""

    parents: Parents
    places: Places  # A row for each rule.
    antecedent_supports: Counts
    consequent_supports: Counts


def grow(
    known: KnownSupports, most_supports: Counts, parents: Parents, places: Places, length: int
) -> Level:
    """The rules that have one more item in their consequent, unless known not to be confident.

    `most_supports` has, by itemset, the highest support of an antecedent that is confident enough.
    Only an item after the consequent's last may join it, so that each rule is made once. In an
    itemset of four, the places (0, 1) grow into (0, 1, 2) and (0, 1, 3).
    """
    width = places.shape[1]
    room = len(parents) * (length - width)
    grown = Level(
        parents=np.empty(room, np.int64),
        places=np.empty((room, width + 1), np.int32),
        antecedent_supports=np.empty(room, np.int64),
        consequent_supports=np.empty(room, np.int64),
    )
    count = _grow(known, most_supports, parents, places, grown)
    return Level._make(array[:count].copy() for array in grown)


@kernel
def _grow(
    known: KnownSupports, most_supports: Counts, parents: Parents, places: Places, out: Level
) -> int:
    itemsets = known.itemsets
    width = places.shape[1]
    count = 0
    for rule, parent in enumerate(parents):
        items = itemsets.flat[itemsets.starts[parent] : itemsets.starts[parent + 1]]
        shorter_hash = 0
        first_free = 0
        for place in places[rule]:
            shorter_hash += known.item_hashes[items[place]]
            first_free = place + 1

        for joining in range(first_free, len(items)):
            grown = out.places[count]
            for number in range(width):
                grown[number] = places[rule, number]
            grown[width] = joining
            consequent_hash = shorter_hash + known.item_hashes[items[joining]]
            antecedent_hash = known.hashes[parent] - consequent_hash
            support = side_support(known, antecedent_hash, items, grown, is_consequent=False)
            if support <= most_supports[parent]:
                out.parents[count] = parent
                out.antecedent_supports[count] = support
                out.consequent_supports[count] = side_support(
                    known, consequent_hash, items, grown, is_consequent=True
                )
                count += 1
    return count


class Sides(NamedTuple):
    """The items of each rule: all of them, and those on each side."""

    itemsets: Ragged
    antecedents: Ragged
    consequents: Ragged


def sides_of(itemsets: Ragged, parents: Parents, places: Ragged, threads: int = 1) -> Sides:
    """The items of the rules that split these itemsets at these places."""
    starts = starts_from(itemsets.starts[parents + 1] - itemsets.starts[parents])
    sides = Sides._make(
        Ragged(side_starts, np.empty(side_starts[-1], np.int32))
        for side_starts in (starts, starts - places.starts, places.starts)
    )

    def write(rules: slice) -> None:
        _write_sides(itemsets, parents, places, rules.start, rules.stop, out=sides)

    in_parallel(write, slices_of(len(parents), _RULES_A_PIECE), threads)
    return sides


@kernel
def _write_sides(
    itemsets: Ragged, parents: Parents, places: Ragged, start: int, stop: int, out: Sides
) -> None:
    for rule in range(start, stop):
        prefetch(itemsets.flat, itemsets.starts[parents[min(rule + _RULES_AHEAD, stop - 1)]])
        first_entry = itemsets.starts[parents[rule]]
        first_written = out.itemsets.starts[rule]
        in_antecedents = out.antecedents.starts[rule]
        in_consequents = places.starts[rule]
        for place in range(out.itemsets.starts[rule + 1] - first_written):
            item = itemsets.flat[unsigned(first_entry + place)]
            out.itemsets.flat[unsigned(first_written + place)] = item
            if in_consequents < places.starts[rule + 1] and places.flat[in_consequents] == place:
                out.consequents.flat[unsigned(in_consequents)] = item
                in_consequents += 1
            else:
                out.antecedents.flat[unsigned(in_antecedents)] = item
                in_antecedents += 1
