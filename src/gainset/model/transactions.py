"""The one data model: baskets of items with exact values."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from gainset.model.amounts import Amounts
from gainset.model.arrays import (
    Counts,
    Labels,
    Mask,
    Objects,
    Positions,
    Times,
    Units,
    objects,
    sums_by,
)
from gainset.model.catalog import Catalog, ItemLists
from gainset.model.errors import InputError
from gainset.model.keywords import Label
from gainset.model.messages import PYTHON, Message, Option, Period, Question, Text, counted
from gainset.model.ragged import Ragged

if TYPE_CHECKING:
    from gainset.reading.kept import Reading
    from gainset.reading.settings import Settings

MAX_ITEMS_PER_TRANSACTION = 100_000
MAX_ENTRIES = 2**30
BLANK_TIME = -(2**63)  # As a date this is NaT.
Derived = TypeVar("Derived")


class Deferred(ABC):
    """Data that has not been read yet: what `gainset.scan` gives."""

    @abstractmethod
    def read(self) -> "Transactions": ...


@dataclass(frozen=True)
class Origin:
    """Where a result came from."""

    summary: tuple[Text, ...] = ()
    paths: tuple[Path, ...] = ()  # Absolute. Nothing that came from them may replace them.
    filters: tuple[str, ...] = ()  # The conditions that chose the lines, as the user wrote them.

    def __add__(self, other: "Origin") -> "Origin":
        return Origin(self.summary + other.summary, self.paths + other.paths, self.filters)

    def guarding(self, other: "Origin") -> "Origin":
        """Return the same summary, with the other's files kept safe too."""
        distinct_paths = dict.fromkeys(self.paths + other.paths)
        return replace(self, paths=tuple(distinct_paths))


@dataclass(frozen=True)
class Totals:
    """The totals of all the data, to which a share such as "5%" refers."""

    transactions: int
    positive_utility: int  # In units: the amount times `10**scale`.
    scale: int


class Customers(NamedTuple):
    """Who bought each transaction."""

    numbers: NDArray[np.int32]  # By transaction: a place in `labels`, or -1 for an unknown buyer.
    labels: Labels

    def take(self, rows: Positions) -> "Customers":
        """Return the buyers of these transactions, who keep their numbers."""
        return Customers(self.numbers[rows], self.labels)


def origin_of(
    transactions: int,
    items: int,
    source: str,
    remarks: Iterable[Text],
    times: Times | None,
    paths: tuple[Path, ...],
    filters: tuple[str, ...],
) -> Origin:
    """Return an origin whose summary has the data's size, the remarks, and then its period."""
    size = f"{counted(transactions, 'transaction')}, {counted(items, 'item')} in {source}"
    summary: list[Text] = [size, *remarks]
    if times is not None:
        known_times = times[_are_known(times)]
        if len(known_times):
            summary.append(_period_of(known_times))
    return Origin(tuple(summary), paths, filters)


def _are_known(times: Times) -> Mask:
    """Mark the times that are not blank."""
    is_known: Mask = times.view(np.int64) != BLANK_TIME
    return is_known


def _period_of(times: Times) -> Period:
    """Word the first and the last of these times. Dates are given without the time of day."""
    if np.issubdtype(times.dtype, np.datetime64):
        times = times.astype("datetime64[D]")
    return Period(f"Period: {times.min()} to {times.max()}.")


@dataclass(frozen=True, eq=False, repr=False)
class Transactions:
    """Baskets of items with values, as `gainset.read` returns them.

    Transaction `t` holds the item numbers `items.at(t)`, each once. `values` has what each entry
    is worth, times `10**scale`.

    >>> data = gainset.read([{"tea": 2.5, "mug": 6}, {"tea": 5}])
    >>> len(data), data.total_utility, data.baskets()[1]
    (2, 13.5, {'tea': 5.0})
    """

    items: Ragged
    values: Units
    catalog: Catalog
    scale: int = 0
    rounded: bool = False  # The source had further digits.
    ids: Labels | None = None  # Without them, transactions are numbered from 1.
    times: Times | None = None  # Dates, or the whole numbers of an SPMF file.
    # By transaction: SPMF's middle field, or what was reached if the values are costs.
    outcomes: Units | None = None
    holds_costs: bool = False  # The values are costs, and not utilities.
    customers: Customers | None = None
    classes: Labels | None = None  # A label for each transaction.
    categories: tuple[str, ...] = ()  # Columns that may serve as a level.
    source: str = "the data"
    paths: tuple[Path, ...] = ()
    time_problem: Text = ""  # Why a column of dates could not be used.
    remarks: tuple[Text, ...] = ()  # Which columns were used, and what was left out.
    whole: Deferred | None = None  # All the data, if these are only a target's transactions.
    read_as: "Settings | None" = None
    # The lines, with their other columns. Data that is made from this data never has them.
    reading: "Reading | None" = field(default=None, init=False)
    # What `derived` has made, by the function that made it. Each has a type of its own.
    _derived: dict[object, Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if len(self.values) > MAX_ENTRIES:
            raise InputError(
                f"{self.source} has over {MAX_ENTRIES:,} lines, the limit of one machine."
            )
        lengths = self.items.lengths
        if lengths.max(initial=0) > MAX_ITEMS_PER_TRANSACTION:
            longest = int(lengths.argmax())
            raise InputError(
                f"{self.source}: a transaction has {lengths[longest]:,} items, "
                f"and the limit is {MAX_ITEMS_PER_TRANSACTION:,}. "
                "Check what separates transactions."
            )

    def __len__(self) -> int:
        return self.items.size

    def __repr__(self) -> str:
        return f"<Transactions: {self.summary[0]}>"

    def __getstate__(self) -> dict[str, object]:
        """Return what `pickle` and `copy` take: all but the lines, and what was derived."""
        state = self.__dict__.copy()
        state["reading"] = None
        state["_derived"] = {}
        return state

    def keeping(self, reading: "Reading") -> "Transactions":
        """The same data, which can then be narrowed by any column."""
        data = copy.copy(self)
        object.__setattr__(data, "reading", reading)
        return data

    def without_lines(self) -> "Transactions":
        """The same data without the other columns, which may hold people's names."""
        if self.reading is None:
            return self
        data = copy.copy(self)  # `__getstate__` leaves the lines out of a copy.
        object.__setattr__(data, "_derived", self._derived)
        return data

    @property
    def settings(self) -> "Settings":
        """How it was read. `settings.save(path)` keeps that for `read(source, settings=path)`."""
        if self.read_as is None:
            raise InputError(f"{self.source} was not made by ", Question("read"), ".")
        return self.read_as

    def derived(self, make: Callable[["Transactions"], Derived]) -> Derived:
        """What `make` gives for this data, kept for the next question."""
        if make not in self._derived:
            self._derived[make] = make(self)
        kept: Derived = self._derived[make]
        return kept

    @cached_property
    def origin(self) -> Origin:
        return origin_of(
            transactions=len(self),
            items=len(self.catalog),
            source=self.source,
            remarks=self.remarks,
            times=self.times,
            paths=self.paths,
            filters=() if self.read_as is None else self.read_as.spec.where,
        )

    @property
    def summary(self) -> tuple[str, ...]:
        """What was read, and what was left out, as sentences."""
        return tuple(PYTHON.word(line) for line in self.origin.summary)

    @property
    def totals(self) -> Totals:
        return Totals(len(self), self.positive_total, self.scale)

    @property
    def total_utility(self) -> int | float:
        total_units = int(self.counted_values.sum())
        if self.scale == 0:
            return total_units
        units_in_one: int = 10**self.scale
        return total_units / units_in_one

    def baskets(self) -> list[dict[Label, int | float]]:
        """Each transaction as `{label: value}`."""
        labels_by_row = ItemLists(self.items, self.catalog).tolist()
        value_by_entry = self.amounts(self.values).numbers()
        values_by_row = self.items.holding(value_by_entry).tolist()
        return [
            dict(zip(labels, values, strict=True))
            for labels, values in zip(labels_by_row, values_by_row, strict=True)
        ]

    def amounts(self, units: Units) -> Amounts:
        return Amounts(units, self.scale)

    @overload
    def id_of(self, rows: int) -> Label: ...

    @overload
    def id_of(self, rows: Positions) -> Labels: ...

    def id_of(self, rows: int | Positions) -> Label | Labels:
        if self.ids is None:
            return rows + 1
        return self.ids[rows]

    def buyers(self) -> Objects:
        """Each transaction's customer, or None where that is not known."""
        if self.customers is None:
            return np.full(len(self), None)
        with_none_last = objects([*self.customers.labels.tolist(), None])  # Where -1 points.
        return with_none_last[self.customers.numbers]

    @cached_property
    def positive_total(self) -> int:
        """The sum of all positive values, in units."""
        values = self.counted_values
        has_losses = values.min(initial=0) < 0
        if has_losses:  # Only then is a copy needed.
            values = np.maximum(values, 0)
        return int(values.sum())

    @cached_property
    def counted_values(self) -> Units:
        """The values as totals count them, by entry.

        Across levels a sale is there once for its product and again for each category. It counts
        only at the finest level, so its other entries are zero here.
        """
        is_finest = self.catalog.finest
        if is_finest is None:
            return self.values
        counted_once: Units = self.values * is_finest[self.items.flat]
        return counted_once

    @cached_property
    def item_totals(self) -> Units:
        """The utility of each item alone."""
        return sums_by(self.items.flat, self.values, len(self.catalog))

    @cached_property
    def item_supports(self) -> Counts:
        """The number of transactions that hold each item."""
        return np.bincount(self.items.flat, minlength=len(self.catalog))

    def row_totals(self) -> Units:
        return self.items.sums(self.counted_values)

    def positive_row_totals(self) -> Units:
        return self.items.sums(np.maximum(self.values, 0))

    def take(self, rows: Positions) -> "Transactions":
        """These transactions, by position, with the same catalog."""
        starts, entries = self.items.entries_of(rows)
        return replace(
            self,
            items=Ragged(starts, self.items.flat[entries]),
            values=self.values[entries],
            ids=self.id_of(rows),
            times=None if self.times is None else self.times[rows],
            outcomes=None if self.outcomes is None else self.outcomes[rows],
            customers=None if self.customers is None else self.customers.take(rows),
            classes=None if self.classes is None else self.classes[rows],
            whole=None,
        )

    def keep_entries(self, keep: Mask) -> "Transactions":
        """The same transactions with only the marked entries."""
        return replace(self, items=self.items.keep(keep), values=self.values[keep], whole=None)

    def with_remarks(self, *remarks: Text) -> "Transactions":
        return replace(self, remarks=self.remarks + remarks)

    @property
    def timed(self) -> Mask:
        """Which transactions have a time."""
        if self.times is None:
            return np.zeros(len(self), bool)
        return _are_known(self.times)

    def require_times(self, purpose: str) -> Times:
        if self.times is not None and self.timed.any():
            return self.times
        if self.time_problem:
            raise InputError(self.time_problem)
        lacking = f"{self.source} has no times for {purpose}. Name their column with "
        raise InputError(Message(lacking, Option("time"), "."))

    def require_one_level(self, question: Question) -> None:
        has_several_levels = self.catalog.kin is not None
        if has_several_levels:
            raise InputError(question, " takes one ", Option("level"), ". Leave out the others.")

    def require_utilities(self) -> None:
        if self.holds_costs:
            raise InputError(
                f"{self.source} holds costs, not utilities: a transaction's own value (SPMF's "
                "middle field) is mostly not the sum of its items' values. Use ",
                Question("low-cost", "low_cost"),
                ", or correct that field.",
            )
