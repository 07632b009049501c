"""Good itemsets that are known before the search, so that it can drop what cannot beat them."""

from functools import partial

import numpy as np

from gainset.engine.objectives.utility import Utility
from gainset.engine.rows.postings import Part
from gainset.engine.runtime.batches import SUPPORT, UTILITY, Batch, empty_batch
from gainset.engine.search.collectors import Best
from gainset.engine.search.constraints import Constraints
from gainset.engine.search.seeds import accepted
from gainset.execution.plan import Plan, Store, run, scores_of
from gainset.execution.threads import Local
from gainset.model.arrays import Array
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged

_SECONDS_FOR_A_SAMPLE = 2
_MOST_ENTRIES, _ENTRIES_FOR_A_LOOKUP = 20_000_000, 200  # Scoring takes about a second a bucket.


def single_seeds(
    constraints: Constraints, supports: Array, utilities: Array, joiners: Array, k: int
) -> Batch:
    """The target with each of its best single items."""
    if constraints.closed:
        return empty_batch()
    singles = joiners[np.argsort(-utilities[joiners])[:k]].astype(np.int32)
    items = np.sort(np.column_stack([np.tile(constraints.target, (len(singles), 1)), singles]))
    scores = np.column_stack([utilities[singles], supports[singles]])
    return _qualifying(Batch(Ragged.of_matrix(items), scores), constraints)


def sampled_seeds(rows: Store, first: Store, parts: int, constraints: Constraints, k: int) -> Batch:
    """The best longer itemsets of the first part, scored on all.

    What is closed in a part of the data is closed in all of it.
    """
    least = len(constraints.target) + (1 if constraints.closed else 2)
    least = max(constraints.min_length, least)
    if parts == 1 or least > constraints.max_length:
        return empty_batch()
    (sample,) = first.each(
        _best_in, constraints.for_sample(parts)._replace(min_length=least), 2 * k
    )
    work = sample.itemsets.lengths * (sample.scores[:, SUPPORT] + _ENTRIES_FOR_A_LOOKUP)
    itemsets = sample.itemsets.head(int((work.cumsum() <= _MOST_ENTRIES).sum()))
    scores = scores_of(rows, itemsets)
    return _qualifying(
        Batch(itemsets, np.column_stack([scores.utility, scores.support])), constraints
    )


def above(found: Batch, floor: int) -> Batch:
    return found.take(np.flatnonzero(found.scores[:, UTILITY] >= floor))


def _qualifying(found: Batch, constraints: Constraints) -> Batch:
    marks = accepted(constraints, found.itemsets.lengths, found.scores[:, SUPPORT])
    return found.take(np.flatnonzero(marks))


def _best_in(part: Part, constraints: Constraints, k: int) -> Batch:
    plan = Plan(Local(part), constraints, Utility(), partial(Best, k))
    return run(plan, Budget(1, _SECONDS_FOR_A_SAMPLE)).batch
