"""Good itemsets that are known before the search, so that it can drop what cannot beat them."""

import numpy as np

from gainset.engine import scheduler
from gainset.engine.batches import SUPPORT, UTILITY, Batch, empty_batch, join
from gainset.engine.collectors import Best
from gainset.engine.shards import Rows, shard_of
from gainset.engine.tree.root import Source
from gainset.engine.tree.structures import Rules
from gainset.engine.utility.search import open_root
from gainset.mining.distributed.session import Future, Session
from gainset.model.arrays import Array
from gainset.model.progress import Budget
from gainset.model.query import Query

_SECONDS_FOR_A_SAMPLE = 2
_MOST_ENTRIES, _ENTRIES_FOR_A_LOOKUP = 20_000_000, 200  # Scoring takes about a second a bucket.


def target_alone(query: Query, supports: Array, utilities: Array, joiners: Array) -> Batch:
    """It has no leader, so no shard finds it."""
    if not query.min_length <= len(query.target):
        return empty_batch()
    support, utility = supports[query.target[0]], utilities[query.target[0]]
    shadowed = query.closed and (supports[joiners] == support).any()
    found = Batch(np.array([0, len(query.target)]), query.target, np.array([[utility, support]]))
    return empty_batch() if shadowed else _qualifying(found, query)


def seeds(
    session: Session,
    buckets: list[Future],
    query: Query,
    supports: Array,
    utilities: Array,
    joiners: Array,
    k: int,
) -> Batch:
    """The target with its best single items; and the best of one bucket, scored on all."""
    length = len(query.target) + 1
    singles = joiners[np.argsort(-utilities[joiners])[:k]].astype(np.int32)
    singles = singles[
        : len(singles) * (not query.closed and query.min_length <= length <= query.max_length)
    ]
    items = np.sort(np.column_stack([np.tile(query.target, (len(singles), 1)), singles]))
    found = [
        Batch(
            np.arange(len(singles) + 1) * length,
            items.ravel(),
            np.column_stack([utilities[singles], supports[singles]]),
        )
    ]

    least = max(query.min_length, length + (not query.closed))
    if len(buckets) > 1 and least <= query.max_length:
        # What is closed in a part of the data is closed in all of it.
        rules = Rules(least, query.max_length, -(-query.min_support // len(buckets)), query.closed)
        sampling = session.submit(
            _best_in, buckets[0], len(supports), query.target, query.excluded, rules, 2 * k
        )
        (sample,) = session.results([sampling], "Sampling")
        work = (
            np.diff(sample.starts) * (sample.scores[:, SUPPORT] + _ENTRIES_FOR_A_LOOKUP)
        ).cumsum()
        sample = sample.take(np.flatnonzero(work <= _MOST_ENTRIES))
        scoring = [session.submit(_scores_in, bucket, len(supports), sample) for bucket in buckets]
        found.append(sample._replace(scores=sum(session.results(scoring, "Scoring the sample"))))
    return _qualifying(join(found), query)


def _qualifying(found: Batch, query: Query) -> Batch:
    return found.take(
        np.flatnonzero(
            (found.scores[:, UTILITY] >= query.floor)
            & (found.scores[:, SUPPORT] >= query.min_support)
        )
    )


def _best_in(
    rows: Rows, item_count: int, target: Array, excluded: Array, rules: Rules, k: int
) -> Batch:
    best, budget = Best(1, k), Budget(1, _SECONDS_FOR_A_SAMPLE)
    source = Source(*rows, item_count, np.arange(len(rows.starts) - 1), target, excluded)
    scheduler.run(open_root(source, rules, best, budget), best, budget)
    return best.result()


def _scores_in(rows: Rows, item_count: int, itemsets: Batch) -> Array:
    postings, scores = shard_of(item_count, rows).postings, np.empty_like(itemsets.scores)
    for row in range(itemsets.size):
        holders, entries = postings.locate(itemsets.itemset(row))
        scores[row] = rows.values[entries].sum(), len(holders)
    return scores
