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
    """A row for each weight that a cart's signals have, and then for each of its best-sellers."""

    carts: Positions
    products: Positions
    weights: Scores  # 0 for a best-seller.
    signals: Positions  # NO_SIGNAL for a best-seller.


def suggest(model: Model, shelf: Shelf, carts: Ragged, k: int) -> Suggestions:
    """Return the best k for each cart. A cart has ascending signals, each once."""
    candidates = _candidates_of(model, shelf, carts, k)
    scores = _scores_of(candidates, shelf, carts)
    merits = scores if shelf.values is None else scores * shelf.values.take(candidates.products)
    finalists = _finalists(candidates, merits, carts.size, k)
    keys = _keys_of(finalists, candidates, merits, model.product_count)
    order = keys.argsort()
    finalists = finalists.take(order)
    by_cell = Ragged(starts_of_repeats(keys.take(order)), finalists)

    firsts = finalists.take(by_cell.starts[:-1])
    cart_of_cell = candidates.carts.take(firsts)
    ranks = np.arange(1, by_cell.size + 1) - cart_of_cell.searchsorted(cart_of_cell)
    is_best = ranks <= k
    best = firsts[is_best]
    return Suggestions(
        carts=cart_of_cell[is_best],
        ranks=ranks[is_best],
        products=candidates.products.take(best),
        scores=np.maximum(scores.take(best), 0),
        reasons=_reasons_of(by_cell, candidates, model.bases)[is_best],
    )


def _candidates_of(model: Model, shelf: Shelf, carts: Ragged, k: int) -> _Candidates:
    entries = model.signals.entries_of(carts.flat)
    fillers = _enough_best_sellers(model, shelf, carts, k)
    lengths = np.concatenate([entries.lengths, fillers.lengths])
    return _Candidates(
        carts=np.concatenate([carts.entry_rows(), np.arange(carts.size)]).repeat(lengths),
        products=np.concatenate([model.signals.flat.take(entries.flat), fillers.flat]),
        weights=np.concatenate(
            [model.weights.take(entries.flat), np.zeros(len(fillers.flat), np.float32)]
        ),
        signals=np.concatenate([carts.flat, np.full(carts.size, NO_SIGNAL)]).repeat(lengths),
    )


def _enough_best_sellers(model: Model, shelf: Shelf, carts: Ragged, k: int) -> Ragged:
    """Return so many for each cart that k are neither in it nor lowered by it."""
    most_lost = carts.sums(model.negative_weight_counts.take(carts.flat) + 1)
    counts = np.minimum(k + most_lost, len(shelf.best_sellers))
    starts = starts_from(counts)
    places = np.arange(starts[-1]) - starts[:-1].repeat(counts)
    return Ragged(starts, shelf.best_sellers.take(places))


def _scores_of(candidates: _Candidates, shelf: Shelf, carts: Ragged) -> Scores:
    """Return the score of each candidate's cell: minus infinity if it may not be suggested."""
    product_count = len(shelf.bases)
    cells = candidates.carts * product_count + candidates.products
    score_of_cell = np.empty(carts.size * product_count, np.float32)  # Only `cells` are filled.
    score_of_cell[cells] = shelf.bases.take(candidates.products)
    np.add.at(score_of_cell, cells, candidates.weights)
    cells_in_carts = carts.entry_rows() * product_count + carts.flat
    score_of_cell[cells_in_carts[carts.flat < product_count]] = -np.inf
    return score_of_cell.take(cells)


def _finalists(candidates: _Candidates, merits: Scores, cart_count: int, k: int) -> Positions:
    """Return the few candidates that may be among their cart's best k, so that few are sorted.

    The products are dealt into heats. The winners of k heats are k different products, so nothing
    below the k-th best winner is needed.
    """
    heat_count = 2 ** (_HEATS_A_SUGGESTION * k).bit_length()
    heats = candidates.carts * heat_count + (candidates.products & (heat_count - 1))
    winners = np.zeros((cart_count, heat_count), np.float32)
    np.maximum.at(winners.ravel(), heats, merits)
    winners.sort()
    floors = winners[:, -k]
    floors[floors == 0] = _LOWEST_SCORE  # All that are not above zero count as equal.
    return (merits >= floors.take(candidates.carts)).nonzero()[0]


def _keys_of(
    rows: Positions, candidates: _Candidates, merits: Scores, product_count: int
) -> Counts:
    """Pack the cart, the falling merit and the product into one number.

    So one sort orders all the carts, settles ties for the better seller, and brings the candidates
    of a cell together.
    """
    # Floats that are not negative sort as their bits do.
    merit_bits = np.maximum(merits.take(rows), 0).view(np.int32)
    keys = (candidates.carts.take(rows) << _MERIT_BITS) + (_HIGHEST_MERIT - merit_bits)
    packed: Counts = keys * product_count + candidates.products.take(rows)
    return packed


def _reasons_of(by_cell: Ragged, candidates: _Candidates, bases: Scores) -> Positions:
    """Return the signal that gave each cell the most; or NO_SIGNAL, if its base is more."""
    rows = by_cell.flat
    weights = candidates.weights.take(rows)
    at_least_the_base = np.maximum(weights, bases.take(candidates.products.take(rows)))
    strongest = np.maximum.reduceat(at_least_the_base, by_cell.starts[:-1])
    decides = weights == by_cell.spread(strongest)
    signals = np.where(decides, candidates.signals.take(rows), NO_SIGNAL)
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
