"""Scores and ranks products for one cart or for many, in NumPy alone, so nothing is compiled.

Only *candidates* are scored: the products that a cart's signals have a weight for, and enough
best-sellers. Each pair of a cart and a product is a *cell*, numbered cart × products + product.
"""

from typing import NamedTuple

import numpy as np

from gainset.engine.runtime.parallel import in_parallel, slices_of
from gainset.model.arrays import Counts, Mask, Positions, distinct, starts_from
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged
from gainset.recommending.model import Model, Scores

NO_SIGNAL = -1
_CELLS_AT_A_TIME = 2**22
_MOST_CARTS_AT_A_TIME = 128
_MERIT_BITS = 31
_HIGHEST_MERIT = 2**_MERIT_BITS - 1


class Shelf(NamedTuple):
    """What may be suggested, and by what it ranks."""

    bases: Scores  # By product. Minus infinity for one that may not.
    best_sellers: Positions  # Those that may, as they rank with no signal.
    values: Scores | None  # By product: what its score is multiplied by.

    @classmethod
    def of(cls, model: Model, is_allowed: Mask, *, by_value: bool) -> "Shelf":
        bases = np.where(is_allowed, model.bases, np.float32(-np.inf))
        allowed = np.flatnonzero(is_allowed)
        if not by_value:
            return cls(bases, allowed, None)
        merits = (model.bases * model.usual_values)[allowed]
        return cls(bases, allowed[np.argsort(-merits, kind="stable")], model.usual_values)


class Suggestions(NamedTuple):
    """A row for each, by cart and then by rank."""

    carts: Positions
    ranks: Counts  # From 1.
    products: Positions
    scores: Scores
    reasons: Positions  # The signal that gave it most; or NO_SIGNAL, if its base is more.


def suggest(model: Model, shelf: Shelf, carts: Ragged, k: int) -> Suggestions:
    """Return the best k for each cart. A cart has ascending signals, each once."""
    product_count = model.product_count
    cart_of_signal = carts.entry_rows()
    entries = model.signals.entries_of(carts.flat)
    weights = model.weights.take(entries.flat)
    weighted_products = model.signals.flat.take(entries.flat)
    weighted_cells = entries.spread(cart_of_signal * product_count) + weighted_products

    fillers = _enough_best_sellers(model, shelf, carts, k)
    candidate_carts = np.concatenate([entries.spread(cart_of_signal), fillers.entry_rows()])
    candidates = np.concatenate([weighted_products, fillers.flat])
    cells = candidate_carts * product_count + candidates

    score_of_cell = np.empty(carts.size * product_count, np.float32)  # Only `cells` are filled.
    score_of_cell[cells] = shelf.bases.take(candidates)
    np.add.at(score_of_cell, weighted_cells, weights)
    is_product = carts.flat < product_count
    score_of_cell[(cart_of_signal * product_count + carts.flat)[is_product]] = -np.inf

    scores = score_of_cell.take(cells)
    best_carts, ranks, best = _best(shelf, candidate_carts, candidates, scores, carts.size, k)
    best_cells = best_carts * product_count + best
    best_scores = np.maximum(score_of_cell.take(best_cells), 0)

    # The scores are no longer needed, so their room serves to find each row's strongest signal.
    row_of_cell = score_of_cell.view(np.int32)
    row_of_cell[weighted_cells] = -1
    row_of_cell[best_cells] = np.arange(len(best))
    row_of_entry = row_of_cell.take(weighted_cells)
    helping = np.flatnonzero(row_of_entry >= 0)
    strongest = model.bases.take(best)
    np.maximum.at(strongest, row_of_entry[helping], weights[helping])
    deciding = helping[weights[helping] == strongest[row_of_entry[helping]]]
    reasons = np.full(len(best), NO_SIGNAL)
    signal_places = np.searchsorted(entries.starts, deciding, side="right") - 1
    reasons[row_of_entry[deciding]] = carts.flat[signal_places]
    return Suggestions(best_carts, ranks, best, best_scores, reasons)


def _enough_best_sellers(model: Model, shelf: Shelf, carts: Ragged, k: int) -> Ragged:
    """Return so many for each cart that k are neither in it nor lowered by it."""
    most_lost = carts.sums(model.negative_weight_counts.take(carts.flat) + 1)
    counts = np.minimum(k + most_lost, len(shelf.best_sellers))
    starts = starts_from(counts)
    places = np.arange(starts[-1]) - np.repeat(starts[:-1], counts)
    return Ragged(starts, shelf.best_sellers.take(places))


def _best(
    shelf: Shelf, carts: Positions, products: Positions, scores: Scores, cart_count: int, k: int
) -> tuple[Positions, Counts, Positions]:
    """Return the cart, the rank and the product of each cart's best k.

    The cart, the falling merit and the product are packed into one key. So one sort orders all
    the carts, settles ties for the better seller, and brings a candidate's repeats together.
    """
    merits = np.maximum(scores, 0)
    if shelf.values is not None:
        merits *= shelf.values.take(products)
    product_bits = len(shelf.bases).bit_length()
    keys = carts << _MERIT_BITS
    keys += _HIGHEST_MERIT - merits.view(np.int32)  # A float above zero sorts as its bits do.
    keys <<= product_bits
    keys += products
    keys = distinct(keys[scores > -np.inf])

    cart_starts = np.searchsorted(keys, np.arange(cart_count + 1) << (_MERIT_BITS + product_bits))
    best_carts, places = np.nonzero(np.arange(k) < np.diff(cart_starts)[:, np.newaxis])
    best_products = keys.take(cart_starts.take(best_carts) + places) & (2**product_bits - 1)
    return best_carts, places + 1, best_products


def suggest_in_runs(
    model: Model, shelf: Shelf, carts: Ragged, k: int, threads: int | None
) -> Suggestions:
    """As `suggest`, a few carts at a time, so that their cells stay in the processor's cache."""
    k = min(k, model.product_count)
    carts_at_a_time = min(_CELLS_AT_A_TIME // model.product_count + 1, _MOST_CARTS_AT_A_TIME)
    if carts.size <= carts_at_a_time:
        return suggest(model, shelf, carts, k)

    def suggest_for(run: slice) -> Suggestions:
        found = suggest(model, shelf, carts.take(np.arange(run.start, run.stop)), k)
        return found._replace(carts=found.carts + run.start)

    runs = slices_of(carts.size, carts_at_a_time)
    parts = in_parallel(suggest_for, runs, Budget(threads).threads)
    return Suggestions(*map(np.concatenate, zip(*parts, strict=True)))
