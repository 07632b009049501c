"""The options that questions share, as the user gave them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from gainset.model.errors import InputError
from gainset.model.keywords import Items, Label, Number, arguments_for, declared, keywords_of
from gainset.model.messages import Option

WHICH, RESOURCES = "Which itemsets", "Resources"
_PLAIN_LISTS = ("top", "mine", "frequent")


@dataclass(frozen=True)
class Query:
    """`None` is the same as leaving an option out."""

    target: Items = declared(
        "An item that every result holds, by code or name; or several.", "ITEM", WHICH, repeats=True
    )
    exclude: Items = declared(
        "An item that no result holds; or several.", "ITEM", WHICH, repeats=True
    )
    min_length: int | None = declared(
        "The fewest items, targets included.", "N", WHICH, int, not_for=("partners",)
    )
    max_length: int | None = declared(
        "The most items, targets included.", "N", WHICH, int, not_for=("partners",)
    )
    min_support: Number | None = declared(
        "The fewest transactions, as a count (5) or a share (0.05 or 5%).", "S", WHICH
    )
    min_utility: Number | None = declared(
        "The least utility, as an amount (250) or a share of all positive utility (0.5%).",
        "X",
        WHICH,
        only_for=("top", "mine", "bundles", "rules", "index", "query"),
    )
    min_attraction: Number | None = declared(
        "Only items that are bought together so many times as often as by chance, and surely so. "
        "0 makes no such test.",
        "X",
        WHICH,
        only_for=(*_PLAIN_LISTS, "bundles", "rules", "forecast", "partners", "compare"),
    )
    min_customers: int | None = declared(
        "The fewest known customers who bought the items together.",
        "N",
        WHICH,
        int,
        only_for=(*_PLAIN_LISTS, "bundles", "rules", "forecast"),
    )
    holdout: str | int | None = declared(
        "Keep back the last 3m, 4w or 10d, and show whether each row held in them.",
        "LENGTH",
        WHICH,
        only_for=("top", "mine", "bundles", "rules"),
    )
    losses: bool = declared(
        "The itemsets that lose most. A least utility is then a least loss.",
        group=WHICH,
        default=False,
        only_for=("top", "mine", "bundles"),
    )
    closed: bool = declared(
        "Only itemsets that no item can join without losing a transaction.",
        group=WHICH,
        default=False,
        only_for=("top", "mine", "rules", "frequent"),
    )
    maximal: bool = declared(
        "Only itemsets that lie in no larger one that meets the same options.",
        group=WHICH,
        default=False,
        only_for=_PLAIN_LISTS,
    )
    min_bond: Number | None = declared(
        "The least support, as a share of the transactions with any of the items.",
        "B",
        WHICH,
        only_for=_PLAIN_LISTS,
    )
    min_all_confidence: Number | None = declared(
        "The least support, as a share of that of the commonest item.",
        "C",
        WHICH,
        only_for=_PLAIN_LISTS,
    )
    threads: int | None = declared(
        "How many cores to use: all, unless given.", "N", RESOURCES, int, not_for=("query",)
    )
    time_limit: float | None = declared(
        "Stop searching after so many seconds, and give what was found, marked incomplete.",
        "SECONDS",
        RESOURCES,
        float,
        not_for=("query",),
    )
    averaged: bool = False  # Itemsets rank, and `min_utility` counts, by utility per item.
    broad: bool = False  # No fees, and no one transaction or customer gives most of the utility.

    def __post_init__(self) -> None:
        # A generator would be empty the second time that it is read.
        vars(self).update(target=as_labels(self.target), exclude=as_labels(self.exclude))
        for name, keyword in keywords_of(self).items():
            if not keyword.metavar and getattr(self, name) not in (True, False, None):
                raise InputError(
                    Option(name), f" must be True or False, not {getattr(self, name)!r}."
                )

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "Query":
        """From a question's own arguments, as `locals()` gives them."""
        return cls(**arguments_for(cls, arguments))

    @property
    def sign(self) -> int:
        """A search for losses is one of the negated values."""
        return -1 if self.losses else 1

    def given(self) -> list[str]:
        return [name for name, value in vars(self).items() if value != getattr(Query(), name)]

    @property
    def needs_all_transactions(self) -> bool:
        """Whether those without the target bear on the answer."""
        has_shares = is_share(self.min_support) or is_percentage(self.min_utility)
        by_others = self.min_attraction, self.min_bond, self.min_all_confidence, self.holdout
        return not self.target or has_shares or any(own is not None for own in by_others)


def as_labels(items: Items) -> list[Label]:
    if items is None:
        return []
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def is_share(support: Number | None) -> bool:
    return support is not None and not str(support).strip().isdigit()


def is_percentage(amount: Number | None) -> bool:
    return str(amount).strip().endswith("%")
