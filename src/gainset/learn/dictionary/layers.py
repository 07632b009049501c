"""CDSI's layers: learn atoms, replace them by symbols, and learn again."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gainset.engine.dictionary.coding import Finder, replace_atoms
from gainset.engine.dictionary.greedy import choose_given, choose_pairs
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged

_FIRST_FLOOR_DIVISOR = 16
_NEXT_FLOOR_SHARE = 0.4  # Of the layer's smallest gain.


class Atom(NamedTuple):
    items: tuple[int, ...]  # Of the data, whatever the layer.
    parts: tuple[tuple[int, ...], ...]  # The items of each lower atom in it.
    layer: int
    loss: int  # What its layer left uncovered, once it was added.


def learn_layers(
    rows: Ragged, item_count: int, given: Ragged | None, layers: int, atoms: int, sparsity: int
) -> Iterator[Atom]:
    """`given` are the first layer's candidates. Layers end when one finds no atom."""
    meanings: list[tuple[int, ...]] = [(item,) for item in range(item_count)]
    budget = Budget(task="Learning atoms")
    # Only a first guess at the support of the last atom: any floor gives the same atoms.
    floor = (
        int(np.sort(np.bincount(rows.flat, minlength=1))[-2 * atoms :][0]) // _FIRST_FLOOR_DIVISOR
    )
    for layer in range(layers):
        budget.begin_stage(layer, layers)
        if given is not None and not layer:
            chosen = choose_given(rows, len(meanings), given, atoms, sparsity, budget)
        else:
            chosen = choose_pairs(rows, len(meanings), atoms, sparsity, max(floor, 1), budget)
        if not chosen:
            return
        loss, floor = len(rows.flat), int(min(choice.gain for choice in chosen) * _NEXT_FLOOR_SHARE)
        rows = replace_atoms(
            rows, Finder.of(Ragged.of([choice.items for choice in chosen]), len(meanings))
        )
        for symbols, gain in chosen:
            loss -= gain
            meanings.append(tuple(sorted(item for symbol in symbols for item in meanings[symbol])))
            yield Atom(
                meanings[-1],
                tuple(meanings[symbol] for symbol in symbols if symbol >= item_count),
                layer + 1,
                loss,
            )
