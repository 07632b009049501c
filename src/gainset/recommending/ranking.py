"""Scores and ranks products for one cart or for many, in NumPy alone, so nothing is compiled.

Only *candidates* are scored: the products that a cart's signals have a weight for, and enough
best-sellers. Each pair of a cart and a product is a *cell*, numbered cart × products + product.
"""

from typing import NamedTuple

import numpy as np

from gainset.engine.runtime.parallel import in_parallel, slices_of
from gainset.model.arrays import Counts, Mask, Positions, starts_from, starts_of_repeats
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged
from gainset.recommending.model import Model, Scores

NO_SIGNAL = -1
_CELLS_AT_A_TIME = 7_500_000  # Past 32 MB of scores, each run would get fresh pages of memory.
_MOST_CARTS_AT_A_TIME = 128
_COPIES_A_LOOKUP = 12  # So many scores in a row are copied in the time that one is looked up.
_HEATS_A_SUGGESTION = 3
_MERIT_BITS = 31
_HIGHEST_MERIT = 2**_MERIT_BITS - 1
_LOWEST_SCORE = np.finfo(np.float32).min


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


class _Candidates(NamedTuple):
    """A *list* for each signal of each cart, with its weights; then each cart's best-sellers."""

    products: Ragged
    weights: Scores  # By entry. 0 for a best-seller.
    carts: Positions  # By list, as is the next.
    signals: Positions  # NO_SIGNAL for best-sellers.


class _Finalists(NamedTuple):
    """A row for each candidate that may be among its cart's best."""

    carts: Positions
    signals: Positions
    products: Positions
    weights: Scores
    scores: Scores
    merits: Scores


def suggest(model: Model, shelf: Shelf, carts: Ragged, k: int) -> Suggestions:
    """Return the best k for each cart. A cart has ascending signals, each once."""
    candidates = _candidates_of(model, shelf, carts, k)
    finalists = _finalists_of(candidates, shelf, carts, k)
    keys = _keys_of(finalists, model.product_count)
    order = keys.argsort()
    by_cell = Ragged(starts_of_repeats(keys.take(order)), order)

    firsts = order.take(by_cell.starts[:-1])
    cart_of_cell = finalists.carts.take(firsts)
    ranks = np.arange(1, by_cell.size + 1) - cart_of_cell.searchsorted(cart_of_cell)
    is_best = ranks <= k
    best = firsts[is_best]
    return Suggestions(
        carts=cart_of_cell[is_best],
        ranks=ranks[is_best],
        products=finalists.products.take(best),
        scores=np.maximum(finalists.scores.take(best), 0),
        reasons=_reasons_of(by_cell, finalists, model.bases)[is_best],
    )


def _candidates_of(model: Model, shelf: Shelf, carts: Ragged, k: int) -> _Candidates:
    entries = model.signals.entries_of(carts.flat)
    fillers = _enough_best_sellers(model, shelf, carts, k)
    starts = np.concatenate([entries.starts[:-1], fillers.starts + entries.starts[-1]])
    products = np.concatenate([model.signals.flat.take(entries.flat), fillers.flat])
    weights = np.zeros(len(products), np.float32)
    model.weights.take(entries.flat, out=weights[: len(entries.flat)], mode="clip")
    return _Candidates(
        products=Ragged(starts, products),
        weights=weights,
        carts=np.concatenate([carts.entry_rows(), np.arange(carts.size)]),
        signals=np.concatenate([carts.flat, np.full(carts.size, NO_SIGNAL)]),
    )


def _enough_best_sellers(model: Model, shelf: Shelf, carts: Ragged, k: int) -> Ragged:
    """Return so many for each cart that k are neither in it nor lowered by it."""
    most_lost = carts.sums(model.negative_weight_counts.take(carts.flat) + 1)
    counts = np.minimum(k + most_lost, len(shelf.best_sellers))
    starts = starts_from(counts)
    places = np.arange(starts[-1]) - starts[:-1].repeat(counts)
    return Ragged(starts, shelf.best_sellers.take(places))


def _finalists_of(candidates: _Candidates, shelf: Shelf, carts: Ragged, k: int) -> _Finalists:
    products = candidates.products
    scores = _scores_of(candidates, shelf, carts)
    merits = scores if shelf.values is None else scores * shelf.values.take(products.flat)
    floors = _floors_of(candidates, merits, carts.size, k)
    (entries,) = (merits >= products.spread(floors.take(candidates.carts))).nonzero()
    lists = products.starts.searchsorted(entries, side="right") - 1
    return _Finalists(
        carts=candidates.carts.take(lists),
        signals=candidates.signals.take(lists),
        products=products.flat.take(entries),
        weights=candidates.weights.take(entries),
        scores=scores.take(entries),
        merits=merits.take(entries),
    )


def _scores_of(candidates: _Candidates, shelf: Shelf, carts: Ragged) -> Scores:
    """Return the score of each candidate's cell: minus infinity if it may not be suggested."""
    products = candidates.products
    product_count = len(shelf.bases)
    cells = products.spread(candidates.carts * product_count)
    cells += products.flat
    score_of_cell = np.empty(carts.size * product_count, np.float32)
    if len(score_of_cell) < _COPIES_A_LOOKUP * len(cells):
        score_of_cell.reshape(-1, product_count)[:] = shelf.bases
    else:  # No other cell is read.
        score_of_cell[cells] = shelf.bases.take(products.flat)
    np.add.at(score_of_cell, cells, candidates.weights)
    cells_in_carts = carts.entry_rows() * product_count + carts.flat
    score_of_cell[cells_in_carts[carts.flat < product_count]] = -np.inf
    return score_of_cell.take(cells)


def _floors_of(candidates: _Candidates, merits: Scores, cart_count: int, k: int) -> Scores:
    """Return for each cart a merit that its best k reach, so that few candidates are sorted.

    The products are dealt into heats. The winners of k heats are k different products, so nothing
    below the k-th best winner is needed.
    """
    heat_count = 2 ** (_HEATS_A_SUGGESTION * k).bit_length()
    heats = candidates.products.spread(candidates.carts * heat_count)
    heats += candidates.products.flat & (heat_count - 1)
    winners = np.zeros((cart_count, heat_count), np.float32)
    np.maximum.at(winners.ravel(), heats, merits)
    winners.sort()
    floors = winners[:, -k]
    floors[floors == 0] = _LOWEST_SCORE  # All that are not above zero count as equal.
    return floors


def _keys_of(finalists: _Finalists, product_count: int) -> Counts:
    """Pack the cart, the falling merit and the product into one number.

    So one sort orders all the carts, settles ties for the better seller, and brings the finalists
    of a cell together.
    """
    # Floats that are not negative sort as their bits do.
    merit_bits = np.maximum(finalists.merits, 0).view(np.int32)
    keys = (finalists.carts << _MERIT_BITS) + (_HIGHEST_MERIT - merit_bits)
    packed: Counts = keys * product_count + finalists.products
    return packed


def _reasons_of(by_cell: Ragged, finalists: _Finalists, bases: Scores) -> Positions:
    """Return the signal that gave each cell the most; or NO_SIGNAL, if its base is more."""
    rows = by_cell.flat
    weights = finalists.weights.take(rows)
    at_least_the_base = np.maximum(weights, bases.take(finalists.products.take(rows)))
    strongest = np.maximum.reduceat(at_least_the_base, by_cell.starts[:-1])
    decides = weights == by_cell.spread(strongest)
    signals = np.where(decides, finalists.signals.take(rows), NO_SIGNAL)
    return np.maximum.reduceat(signals, by_cell.starts[:-1])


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
