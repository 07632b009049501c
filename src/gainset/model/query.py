"""The options of a question, the same for every miner."""

import math
import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypedDict, Unpack

from gainset.model.amounts import MAX_TOTAL, Number, exact, spell
from gainset.model.arrays import Array
from gainset.model.catalog import Catalog, Label
from gainset.model.errors import InputError, suggestion, whole_number
from gainset.model.progress import Budget
from gainset.model.transactions import MAX_ITEMS_PER_TRANSACTION, Transactions

Items = Label | Iterable[Label] | None


class Options(TypedDict, total=False):
    """The keywords that miners share. `None` is the same as leaving one out."""

    target: Items
    exclude: Items
    min_length: int | None
    max_length: int | None
    min_support: Number | None
    threads: int | None
    time_limit: float | None


@dataclass(frozen=True, eq=False)
class Query:
    """Options checked against one data set, in its item numbers and units."""

    target: Array
    excluded: Array
    min_length: int
    max_length: int
    min_support: int
    floor: int  # The least utility.
    closed: bool
    budget: Budget
    wording: str  # The conditions, for a person.

    @property
    def limits(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in ("min_length", "max_length", "min_support")}

    @classmethod
    def on(
        cls,
        data: Transactions,
        min_utility: Number | None = None,
        closed: bool = False,
        **options: Unpack[Options],
    ) -> "Query":
        total = data.positive_total if str(min_utility).strip().endswith("%") else 0
        return cls.checked(
            data.catalog, Totals(len(data), total, data.scale), min_utility, closed, options
        )

    @classmethod
    def checked(
        cls,
        catalog: Catalog,
        totals: "Totals",
        min_utility: Number | None,
        closed: bool,
        options: Options,
    ) -> "Query":
        for name in options.keys() - Options.__annotations__.keys():
            raise TypeError(
                f"There is no option {name!r}.{suggestion(name, Options.__annotations__)}"
            )
        target = catalog.find(as_labels(options.get("target")), "--target")
        excluded = catalog.find(as_labels(options.get("exclude")), "--exclude", several=True)
        for item in sorted({*target} & {*excluded}):
            raise InputError(f"{catalog.shown[item]!r} is both a target and excluded. Choose one.")

        shortest, longest = options.get("min_length"), options.get("max_length")
        min_length = 1 if shortest is None else whole_number(shortest, "--min-length")
        max_length = MAX_ITEMS_PER_TRANSACTION
        if longest is not None:
            max_length = whole_number(longest, "--max-length")
            if max_length < max(min_length, len(target)):
                than = (
                    f"--min-length {min_length}"
                    if max_length < min_length
                    else "the number of targets"
                )
                raise InputError(f"--max-length {max_length} is less than {than}. Raise it.")
        support = support_count(options.get("min_support"), totals.transactions)
        floor = utility_floor(min_utility, totals)

        conditions = {
            "with " + " and ".join(catalog.shown[target]): len(target),
            "without " + " or ".join(dict.fromkeys(catalog.shown[excluded])): len(excluded),
            _length_wording(min_length, longest): min_length > 1 or longest,
            f"in at least {support:,} transactions": support > 1,
            f"worth at least {spell(floor, totals.scale)}": min_utility is not None,
            "closed": closed,
        }
        wording = "".join(f", {words}" for words, applies in conditions.items() if applies)
        budget = Budget(options.get("threads"), options.get("time_limit"))
        return cls(
            target, excluded, min_length, max_length, support, floor, bool(closed), budget, wording
        )


@dataclass(frozen=True)
class Totals:
    """What shares are shares of."""

    transactions: int
    positive_utility: int
    scale: int


def _length_wording(least: int, most: int | None) -> str:
    if most is None:
        return f"of at least {least} items"
    return f"of {least} to {most} items" if least < most else f"of {most} item{'s' * (most > 1)}"


def as_labels(items: Items) -> list[Label]:
    if items is None:
        return []
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def settled(options: Options) -> Options:
    """With items as lists, for options that are used more than once."""
    return options | {
        "target": as_labels(options.get("target")),
        "exclude": as_labels(options.get("exclude")),
    }


def is_share(support: Number | None) -> bool:
    return support is not None and not str(support).strip().isdigit()


def support_count(value: Number | None, transactions: int) -> int:
    """A count (5), or a share of the transactions (0.05 or "5%")."""
    if value is None:
        return 1
    text = str(value).strip()
    number = exact(text.removesuffix("%"), "--min-support")
    if text.endswith("%") and 0 <= number <= 100:
        return max(math.ceil(number * transactions / 100), 1)
    if isinstance(value, numbers.Integral) or text.isdigit():
        return max(whole_number(int(number), "--min-support", 0), 1)
    if 0 <= number < 1:
        return max(math.ceil(number * transactions), 1)
    if number == 1:
        raise InputError(
            f"--min-support {text} could mean one transaction or all. Write 1 or 100%."
        )
    raise InputError(f"--min-support must be a count (5) or a share (0.05 or 5%), not {text}.")


def utility_floor(value: Number | None, totals: Totals) -> int:
    """An amount, or with "%" a share of all positive utility; in units, and above zero."""
    if value is None:
        return 1
    text = str(value).strip()
    number = exact(text.removesuffix("%"), "--min-utility")
    units = (
        number * totals.positive_utility / 100 if text.endswith("%") else number * 10**totals.scale
    )
    return min(max(math.ceil(units), 1), MAX_TOTAL)
