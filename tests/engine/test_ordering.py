"""The fixed order, and batches, beside Python's own sorting and lists."""

import random

import numpy as np
import pytest

from gainset.engine.rows.numbering import order_by
from gainset.engine.runtime import batches, ordering
from gainset.engine.runtime.batches import Batch, Pile, empty_batch
from gainset.model.ragged import Ragged

MERITS = {
    "few": lambda rng: rng.randrange(3),
    "signed": lambda rng: rng.randrange(-40, 40),
    "too wide for a key": lambda rng: rng.choice([-(2**61), 5, 6, 2**61]),
    "floats": lambda rng: rng.choice([0.5, 0.25, -1.0, float("inf")]),
}


def parts_of_one_basket(rng, count):
    """Itemsets that have long beginnings in common. Some are the same."""
    basket = sorted(rng.sample(range(rng.choice([40, 2**31 - 1])), rng.choice([2, 6, 40])))
    return [
        sorted(rng.sample(basket, len(basket) - rng.randrange(min(len(basket), 3))))
        for _ in range(count)
    ]


def batch_of(itemsets):
    scores = [[sum(itemset), len(itemset)] for itemset in itemsets]
    return Batch(Ragged.of(itemsets), np.array(scores, np.int64).reshape(-1, 2))


def as_lists(batch):
    return batch.itemsets.tolist(), batch.scores.tolist()


@pytest.mark.parametrize("kind", MERITS)
@pytest.mark.parametrize("threads", [1, 3])
def test_the_order_equals_pythons(kind, threads, monkeypatch):
    for seed in range(40):
        rng = random.Random(seed)
        for module in (ordering, batches):
            monkeypatch.setattr(module, "ROWS_A_PIECE", rng.choice([4, 1000]))
        itemsets = parts_of_one_basket(rng, rng.choice([0, 1, 2, 64, 300]))
        merits = [MERITS[kind](rng) for _ in itemsets]
        pairs = sorted(zip(merits, itemsets, strict=True), key=lambda p: (-p[0], len(p[1]), p[1]))

        batch = batch_of(itemsets)
        order = batch.order(np.array(merits), threads)
        assert [merits[row] for row in order] == [merit for merit, _ in pairs]
        expected = batch_of([itemset for _, itemset in pairs])
        assert as_lists(batch.take(order, threads)) == as_lists(expected)


def test_a_pile_holds_what_a_list_would():
    rng = random.Random(0)
    pile = Pile(empty_batch())
    itemsets = []
    for count in [0, 1, 3, 100, 0, 2000]:
        added = parts_of_one_basket(rng, count)
        pile.add(batch_of(added))
        itemsets += added
        kept = [row for row in range(len(itemsets)) if rng.random() < 0.8]
        pile.keep(np.array(kept, np.int64))
        itemsets = [itemsets[row] for row in kept]
        assert as_lists(pile.batch) == as_lists(batch_of(itemsets))


@pytest.mark.parametrize("count", [0, 1, 50, 40_000])
def test_ordering_by_columns_equals_lexsort(count):
    rng = np.random.default_rng(count)
    floats = rng.choice([0.0, -0.0, -1.5, np.inf, 2.25], count)
    wide = rng.integers(-(2**62), 2**62, count // 2 + 1)[rng.integers(0, count // 2 + 1, count)]
    few = rng.integers(0, 3, count)
    assert order_by(floats, few, wide).tolist() == np.lexsort((wide, few, floats)).tolist()
