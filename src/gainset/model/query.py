"""The options that questions share, as the user gave them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from gainset.model.errors import InputError
from gainset.model.keywords import Items, Label, Number, arguments_for, declared, keywords_of
from gainset.model.messages import Option
from gainset.model.progress import Start

# The headings under which a command's help lists the options.
WHICH = "Which itemsets"
RESOURCES = "Resources"

_PLAIN_LISTS = ("top", "mine", "frequent")  # The commands that rank itemsets, with no defaults.
_LISTS_TO_OFFER = ("bundles", "partners", "offers", "rules", "forecast")


@dataclass(frozen=True)
class Query:
    """The options of one question, unchecked. `None` is the same as leaving an option out.

    Each `declared` field is also a flag of the commands, and an entry in their docstrings.
    """

    target: Items = declared(
        "An item that every result holds, by code or name; or several.",
        metavar="ITEM",
        group=WHICH,
        repeats=True,
    )
    exclude: Items = declared(
        "An item that no result holds; or several.", metavar="ITEM", group=WHICH, repeats=True
    )
    across: str | None = declared(
        "At most one item of each kind, by this column of the lines or of the table of names.",
        metavar="COLUMN",
        group=WHICH,
        only_for=(*_PLAIN_LISTS, "bundles", "partners", "offers", "rules"),
    )
    min_length: int | None = declared(
        "The fewest items, targets included.",
        metavar="N",
        group=WHICH,
        parse=int,
        not_for=("partners",),
    )
    max_length: int | None = declared(
        "The most items, targets included.",
        metavar="N",
        group=WHICH,
        parse=int,
        not_for=("partners",),
    )
    min_support: Number | None = declared(
        "The fewest transactions, as a count (5) or a share (0.05 or 5%).", metavar="S", group=WHICH
    )
    min_utility: Number | None = declared(
        "The least utility, as an amount (250) or a share of all positive utility (0.5%).",
        metavar="X",
        group=WHICH,
        only_for=("top", "mine", "bundles", "offers", "rules", "index", "query"),
    )
    min_attraction: Number | None = declared(
        "Only items that are bought together so many times as often as by chance, and surely so. "
        "0 makes no such test.",
        metavar="X",
        group=WHICH,
        only_for=(*_PLAIN_LISTS, "bundles", "offers", "rules", "forecast", "partners", "compare"),
    )
    min_customers: int | None = declared(
        "The fewest known customers who bought the items together.",
        metavar="N",
        group=WHICH,
        parse=int,
        only_for=(*_PLAIN_LISTS, "bundles", "offers", "rules", "forecast"),
    )
    keep_fees: bool = declared(
        "Keep postage, taxes and other charges.",
        group=WHICH,
        default=False,
        only_for=(*_LISTS_TO_OFFER, "compare"),
    )
    keep_discontinued: bool = declared(
        "Keep products that are no longer sold.",
        group=WHICH,
        default=False,
        only_for=_LISTS_TO_OFFER,
    )
    holdout: str | int | None = declared(
        "Keep back the last 3m, 4w or 10d, and show whether each row held in them.",
        metavar="LENGTH",
        group=WHICH,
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
        metavar="B",
        group=WHICH,
        only_for=_PLAIN_LISTS,
    )
    min_all_confidence: Number | None = declared(
        "The least support, as a share of that of the commonest item.",
        metavar="C",
        group=WHICH,
        only_for=_PLAIN_LISTS,
    )
    threads: int | None = declared(
        "How many cores to use: all, unless given.",
        metavar="N",
        group=RESOURCES,
        parse=int,
        not_for=("query",),
    )
    time_limit: float | None = declared(
        "Stop so many seconds after reading, and give what was found, marked incomplete.",
        metavar="SECONDS",
        group=RESOURCES,
        parse=float,
        not_for=("query",),
    )

    # Questions set these themselves.
    averaged: bool = False  # Itemsets rank, and `min_utility` counts, by utility per item.
    broad: bool = False  # No one transaction or customer gives most of the utility.
    left_out: tuple[int, ...] = ()  # The numbers of items that cannot be offered.
    # A further test of itemsets. It marks those that count, of a `Ragged` of them.
    screen: Callable[[Any], Any] | None = None
    start: Start = field(default_factory=Start, compare=False)  # All its steps share the limit.

    def __post_init__(self) -> None:
        # A generator would be empty the second time that it is read, so it is kept as a list.
        object.__setattr__(self, "target", as_labels(self.target))
        object.__setattr__(self, "exclude", as_labels(self.exclude))

        for name, keyword in keywords_of(self).items():
            value = getattr(self, name)
            is_flag = not keyword.metavar
            if is_flag and value not in (True, False, None):
                raise InputError(Option(name), f" must be True or False, not {value!r}.")

    @classmethod
    def of(cls, arguments: Mapping[str, object]) -> "Query":
        """Return the query among a question's arguments, as `locals()` gives them."""
        return cls(**arguments_for(cls, arguments))

    @property
    def sign(self) -> int:
        """Return -1 for a search for losses, which is one of the negated values; else 1."""
        return -1 if self.losses else 1

    def given(self) -> list[str]:
        """Return the names of the options that differ from their defaults."""
        defaults = Query()
        names = [option.name for option in fields(self) if option.compare]
        return [name for name in names if getattr(self, name) != getattr(defaults, name)]

    @property
    def needs_all_transactions(self) -> bool:
        """Say whether the transactions without the target bear on the answer."""
        if not self.target:
            return True
        if is_share(self.min_support) or is_percentage(self.min_utility):
            return True
        return (
            self.min_attraction is not None
            or self.min_bond is not None
            or self.min_all_confidence is not None
            or self.holdout is not None
            or self.across is not None
        )


def as_labels(items: Items) -> list[Label]:
    """Return an option that takes one value or several as a list. None gives an empty one."""
    if items is None:
        return []
    if isinstance(items, str) or not isinstance(items, Iterable):
        return [items]
    return list(items)


def is_share(support: Number | None) -> bool:
    """Say whether a support is given as a share, such as 0.05 or "5%", and not as a count."""
    return support is not None and not str(support).strip().isdigit()


def is_percentage(amount: Number | None) -> bool:
    """Say whether an amount is given as a share of the total, such as "0.5%"."""
    return str(amount).strip().endswith("%")
