"""Plain twins of the miners. They try everything, and share no code with the package."""

import random
from fractions import Fraction
from itertools import combinations


def parse(text):
    """Baskets from `tea:4 mug:6 | tea:8`."""
    return [
        {word.split(":")[0]: int(word.split(":")[1]) for word in basket.split()}
        for basket in text.split("|")
    ]


def holders(baskets, itemset):
    return [basket for basket in baskets if all(item in basket for item in itemset)]


def utility(baskets, itemset):
    return sum(basket[item] for basket in holders(baskets, itemset) for item in itemset)


def candidates(baskets, target=(), exclude=(), min_length=1, max_length=99, min_support=1):
    """Every itemset that meets the options, with its support."""
    allowed = sorted({item for basket in baskets for item in basket} - set(exclude))
    for length in range(min_length, min(max_length, len(allowed)) + 1):
        for itemset in combinations(allowed, length):
            if (
                set(target) <= set(itemset)
                and (support := len(holders(baskets, itemset))) >= min_support
            ):
                yield itemset, support


def is_closed(baskets, itemset, exclude=()):
    return set.intersection(*map(set, holders(baskets, itemset))) - set(exclude) == set(itemset)


def ranked(baskets, min_utility=1, closed=False, **options):
    found = [
        (itemset, utility(baskets, itemset), support)
        for itemset, support in candidates(baskets, **options)
        if not closed or is_closed(baskets, itemset, options.get("exclude", ()))
    ]
    found = [row for row in found if row[1] >= max(min_utility, 1)]
    return sorted(found, key=lambda row: (-row[1], len(row[0]), row[0]))


def weighted(baskets, weights, bases, min_support=1, **options):
    found = []
    for itemset, _ in candidates(baskets, **options):
        held = [at for at, basket in enumerate(baskets) if holders([basket], itemset)]
        worth = utility(baskets, itemset) + sum(bases[at] for at in held)
        if worth > 0 and (support := sum(weights[at] for at in held)) >= min_support:
            found.append((itemset, worth, support))
    return sorted(found, key=lambda row: (-row[1], len(row[0]), row[0]))


def bundles(baskets, k, **options):
    uncovered, chosen = [dict(basket) for basket in baskets], []
    while len(chosen) < k and (found := ranked(uncovered, **options)):
        itemset, gain, support = found[0]
        chosen.append((itemset, gain, utility(baskets, itemset), support))
        for basket in holders(uncovered, itemset):
            basket.update({item: min(basket[item], 0) for item in itemset})
    return chosen


def rows(result):
    return [(row.items, row.utility, row.support) for row in result]


def random_baskets(rng, items=8, values=None):
    """Small data of one of several kinds: plain, full of ties, with zeros, or with losses."""
    values = values or rng.choice(
        [range(1, 30), [1], [1, 2], [0, 0, 0, 3], range(-6, 10), [-2, 0, 2]]
    )
    count, density = rng.randint(2, items), rng.choice([0.3, 0.6, 0.9])
    baskets = [
        {
            item: rng.choice(values)
            for item in rng.sample(range(count), count)
            if rng.random() < density
        }
        for _ in range(rng.randint(1, 14))
    ]
    return [*baskets, {rng.randrange(count): rng.choice(values)}]


def random_options(rng, baskets):
    items = sorted({item for basket in baskets for item in basket})
    rng.shuffle(items)
    targets, shortest = rng.choice([0, 0, 1, 2]), rng.randint(1, 4)
    options = {
        "target": items[:targets],
        "exclude": items[targets : targets + rng.randint(1, 2)],
        "min_length": shortest,
        "max_length": max(shortest, targets) + rng.randint(0, 2),
        "min_support": rng.randint(1, 4),
    }
    return {name: value for name, value in options.items() if rng.random() < 0.45}


def cases(count, **kind):
    """Seeded baskets and options, with the generator for further choices."""
    for seed in range(count):
        rng = random.Random(seed)
        baskets = random_baskets(rng, **kind)
        yield rng, baskets, random_options(rng, baskets)


B = parse("tea:4 mug:6 | tea:8 jam:3 | tea:4 mug:6 jam:3 | mug:12")


def low_cost(baskets, outcomes, min_utility=None, max_cost=None, **options):
    """Rows of items, average outcome, average cost and support, as exact fractions."""
    found = []
    for itemset, support in candidates(baskets, **options):
        total = sum(
            o for basket, o in zip(baskets, outcomes, strict=True) if holders([basket], itemset)
        )
        outcome, cost = Fraction(total, support), Fraction(utility(baskets, itemset), support)
        if (min_utility is None or outcome >= min_utility) and (
            max_cost is None or cost <= max_cost
        ):
            found.append((itemset, outcome, cost, support))
    return sorted(found, key=lambda row: (-row[1], len(row[0]), row[0]))
