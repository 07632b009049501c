"""CDSI's layers: learn atoms, replace them by symbols, and learn again.

A *symbol* is an item of the data, or an atom of a lower layer. Atoms are numbered after the items.
"""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from gainset.engine.dictionary.coding import replace_atoms
from gainset.engine.dictionary.finder import Finder
from gainset.engine.dictionary.greedy import Limits, choose_given, choose_pairs
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged

Itemset = tuple[int, ...]  # Ascending items of the data.

# These guess at the support that a layer's pairs need. A wrong guess costs only time.
_FIRST_SUPPORT_DIVISOR = 16
_NEXT_SUPPORT_SHARE = 0.4  # Of the smallest gain in the layer before.


class Atom(NamedTuple):
    items: Itemset  # Whatever the layer.
    parts: tuple[Itemset, ...] = ()  # The smaller atoms that it is made of.
    layer: int = 1
    loss: int = 0  # What was left uncovered once it was added; as published, by its layer alone.
    label: str = ""  # Of its class, if it has one.


def learn_layers(
    rows: Ragged, item_count: int, *, candidates: Ragged | None, layer_count: int, limits: Limits
) -> Iterator[Atom]:
    """Yield the atoms in the order of learning, until a layer finds none.

    `candidates` are for the first layer. Other layers, and the first if none are given, choose
    among the associated pairs of symbols.
    """
    items_of_symbol: list[Itemset] = [(item,) for item in range(item_count)]
    budget = Budget(task="Learning atoms")
    min_support = _first_min_support(rows, limits.atoms)
    for layer in range(layer_count):
        budget.begin_stage(layer, layer_count)
        symbol_count = len(items_of_symbol)
        if layer == 0 and candidates is not None:
            chosen = choose_given(
                rows, symbol_count, candidates=candidates, limits=limits, budget=budget
            )
        else:
            chosen = choose_pairs(
                rows, symbol_count, min_support=max(min_support, 1), limits=limits, budget=budget
            )
        if not chosen:
            return

        loss = len(rows.flat)
        for symbols, gain in chosen:
            loss -= gain
            expansions = [items_of_symbol[symbol] for symbol in symbols]
            items = tuple(sorted(chain.from_iterable(expansions)))
            parts = tuple(items_of_symbol[symbol] for symbol in symbols if symbol >= item_count)
            items_of_symbol.append(items)
            yield Atom(items=items, parts=parts, layer=layer + 1, loss=loss)

        layer_atoms = Ragged.of([choice.items for choice in chosen])
        rows = replace_atoms(rows, Finder.of(layer_atoms, symbol_count))
        smallest_gain = min(choice.gain for choice in chosen)
        min_support = int(smallest_gain * _NEXT_SUPPORT_SHARE)


def _first_min_support(rows: Ragged, atom_count: int) -> int:
    """Guess the last atom's support from the commonest items, of which each atom takes two."""
    item_supports = np.sort(np.bincount(rows.flat, minlength=1))
    highest_supports = item_supports[-2 * atom_count :]
    return int(highest_supports.min()) // _FIRST_SUPPORT_DIVISOR
