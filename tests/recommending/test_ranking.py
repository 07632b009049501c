"""The ranking, which scores only some products, beside one that scores them all."""

import numpy as np
import pytest

from gainset.model.arrays import objects
from gainset.model.ragged import Ragged
from gainset.recommending.model import Model
from gainset.recommending.ranking import NO_SIGNAL, Shelf, suggest

CUSTOMERS = 3
STEP = 1 / 64  # All scores are multiples of it, so they add up exactly, and often tie.


def some_of(random, count, most):
    size = random.integers(min(most, count) + 1)
    return np.sort(random.choice(count, size, replace=False))


def random_model(random):
    count = int(random.choice([2, 9, 150]))
    signals = Ragged.of([some_of(random, count, 40) for _ in range(count + CUSTOMERS)])
    return Model(
        labels=np.arange(count),
        names=objects(list(map(str, range(count)))),
        bases=np.float32(np.sort(random.integers(1, 9, count))[::-1] * STEP),
        usual_values=np.float32(random.integers(1, 5, count)),
        is_offered=random.random(count) < random.choice([0.1, 0.9]),
        signals=signals,
        weights=np.float32(random.integers(-20, 20, len(signals.flat)) * STEP),
        customers=np.arange(CUSTOMERS),
    )


def plain_suggestions(model, cart, k, by_value):
    """The rank, the product, the score and the reason of each."""
    weights_of = [{} for _ in model.labels]
    for signal in cart:
        for entry in range(*model.signals.starts[signal : signal + 2]):
            weights_of[model.signals.flat[entry]][signal] = model.weights[entry]

    rows = []
    for product in set(np.flatnonzero(model.is_offered)) - set(cart):
        base = model.bases[product]
        score = max(base + sum(weights_of[product].values()), 0)
        merit = score * model.usual_values[product] if by_value else score
        gifts = [(weight, signal) for signal, weight in weights_of[product].items()]
        _, reason = max([*gifts, (base, NO_SIGNAL)])
        rows.append((-merit, product, score, reason))
    return [(rank, *row[1:]) for rank, row in enumerate(sorted(rows)[:k], 1)]


@pytest.mark.parametrize("seed", range(60))
def test_suggestions_equal_those_from_scoring_every_product(seed):
    random = np.random.default_rng(seed)
    model = random_model(random)
    carts = [some_of(random, model.signals.size, 6) for _ in range(8)]
    k = min(int(random.choice([1, 3, 10])), model.product_count)
    by_value = seed % 2 == 1

    shelf = Shelf.of(model, model.is_offered, by_value=by_value)
    found = suggest(model, shelf, Ragged.of(carts), k)

    assert list(zip(*found, strict=True)) == [
        (number, *row)
        for number, cart in enumerate(carts)
        for row in plain_suggestions(model, cart, k, by_value)
    ]
