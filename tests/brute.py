"""Plain twins of the miners. They try everything, and share no code with the package."""

import random
from fractions import Fraction
from itertools import combinations

import polars as pl
from scipy.stats import poisson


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


def bundles(baskets, k, allowed=lambda itemset: True, **options):
    uncovered, chosen = [dict(basket) for basket in baskets], []
    while len(chosen) < k and (
        found := [row for row in ranked(uncovered, **options) if allowed(row[0])]
    ):
        itemset, gain, support = found[0]
        chosen.append((itemset, gain, utility(baskets, itemset), support))
        for basket in holders(uncovered, itemset):
            basket.update({item: min(basket[item], 0) for item in itemset})
    return chosen


def expected_support(baskets, a, b, size=len):
    """By chance, allowing for basket size."""

    def one_way(a, b):
        total = 0
        for band in {size(basket).bit_length() for basket in baskets}:
            alike = [basket for basket in baskets if size(basket).bit_length() == band]
            places = sum(max(size(basket) - 1, 0) for basket in holders(alike, [a]))
            others = sum(map(size, alike)) - len(holders(alike, [a]))
            total += Fraction(places * len(holders(alike, [b])), max(others, 1))
        return total

    return max(one_way(a, b), one_way(b, a))


def is_real(baskets, itemset, floor, target=(), size=len):
    items = len({item for basket in baskets for item in basket})
    for a, b in combinations(itemset, 2):
        if not {a, b} <= set(target):
            support, expected = len(holders(baskets, [a, b])), expected_support(baskets, a, b, size)
            tests = items - 1 if {a, b} & set(target) else items * (items - 1) / 2
            if (
                support < floor * expected
                or poisson.sf(support - 1, float(expected)) > 0.05 / tests
            ):
                return False
    return True


def by_customer(baskets, buyers, itemset):
    made = {}
    for basket, buyer in zip(baskets, buyers, strict=True):
        if buyer is not None and holders([basket], itemset):
            made[buyer] = made.get(buyer, 0) + utility([basket], itemset)
    return made


def is_broad(baskets, buyers, itemset):
    parts = [utility([basket], itemset) for basket in baskets]
    parts += by_customer(baskets, buyers, itemset).values()
    return 2 * max(parts) <= utility(baskets, itemset)


def partners(baskets, k, by, min_support=1):
    found, items = [], sorted({item for basket in baskets for item in basket})
    for a in items:
        merits = []
        for b in items:
            support, worth = len(holders(baskets, [a, b])), utility(baskets, [a, b])
            if a != b and support >= min_support:
                share = 1 - expected_support(baskets, a, b) / support
                if share > 0 and (merit := share * (worth if by == "value" else support)) > 0:
                    merits.append((a, b, support, worth, merit))
        found += sorted(merits, key=lambda row: -row[-1])[:k]
    return found


def across_levels(baskets, parents):
    """Each basket with its items' ancestors."""
    extended = []
    for basket in baskets:
        extended.append({})
        for item, value in basket.items():
            for own in (item, *ancestors(item, parents)):
                extended[-1][own] = extended[-1].get(own, 0) + value
    return extended


def ancestors(item, parents):
    return [parents[item], *ancestors(parents[item], parents)] if item in parents else []


def bond(baskets, itemset):
    return Fraction(
        len(holders(baskets, itemset)), sum(bool(set(own) & set(itemset)) for own in baskets)
    )


def all_confidence(baskets, itemset):
    return Fraction(
        len(holders(baskets, itemset)), max(len(holders(baskets, [item])) for item in itemset)
    )


def family(
    baskets,
    merit,
    least=0,
    closed=False,
    maximal=False,
    min_bond=0,
    min_all_confidence=0,
    **options,
):
    """Itemsets with their merit and support, the best first."""
    found = [
        (itemset, merit(itemset), support)
        for itemset, support in candidates(baskets, **options)
        if 0 < merit(itemset) >= least
        and bond(baskets, itemset) >= Fraction(str(min_bond))
        and all_confidence(baskets, itemset) >= Fraction(str(min_all_confidence))
        and (not closed or is_closed(baskets, itemset, options.get("exclude", ())))
    ]
    found = [
        row
        for row in found
        if not (maximal and any(set(row[0]) < set(other[0]) for other in found))
    ]
    return sorted(found, key=lambda row: (-row[1], len(row[0]), row[0]))


def rules(baskets, **options):
    """Confidence and lift, by antecedent and consequent."""
    found = {}
    for itemset, support in candidates(baskets, **options):
        for size in range(1, len(itemset)):
            for left in combinations(itemset, size):
                right = tuple(item for item in itemset if item not in left)
                confidence = Fraction(support, len(holders(baskets, left)))
                found[left, right] = (
                    confidence,
                    confidence * len(baskets) / len(holders(baskets, right)),
                )
    return found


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


def clumped_baskets(rng):
    """Enough baskets, with families that are bought together, for some pairs to beat chance."""
    values, baskets = rng.choice([range(1, 30), [1], range(-4, 10), [1, 1, 1, 1, 90]]), []
    families = [rng.sample(range(7), rng.randint(3, 4)) for _ in range(2)]
    for _ in range(rng.randint(100, 150)):
        items = [item for item in rng.choice(families) if rng.random() < 0.9]
        items = items if rng.random() < 0.25 else rng.sample(range(7, 11), len(items))
        baskets.append(
            {
                item: rng.choice(values)
                for item in [*items, *rng.sample(range(11), rng.random() < 0.2)]
            }
        )
    return [basket for basket in baskets if basket]


def as_lines(baskets, **by_basket):
    return pl.DataFrame(
        [
            {"order": at, "item": item, "value": value}
            | {name: own[at] for name, own in by_basket.items()}
            for at, basket in enumerate(baskets)
            for item, value in basket.items()
        ],
        infer_schema_length=None,
    )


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
