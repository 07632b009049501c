"""The one data model: baskets of items with exact values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gainset.model.amounts import Amounts, counted
from gainset.model.arrays import (
    Array,
    entries_of_rows,
    row_of_entries,
    row_sums,
    starts_from,
    sums_by,
)
from gainset.model.catalog import Catalog, Label
from gainset.model.errors import InputError

MAX_ITEMS_PER_TRANSACTION = 100_000
MAX_ENTRIES = 2**30
BLANK_TIME = -(2**63)  # As a date this is NaT.


class PartOf(NamedTuple):
    """Marks data that has only a target's transactions. Any other question reads the whole."""

    target: Sequence[Label]
    whole: "Callable[[], Transactions]"


def refuse_long_transactions(starts: Array, source: str, id_of: Callable[[Any], Any]) -> None:
    if (lengths := np.diff(starts)).max(initial=0) > MAX_ITEMS_PER_TRANSACTION:
        raise InputError(
            f"{source}: transaction {id_of(lengths.argmax())} has {lengths.max():,} items, "
            f"and the limit is {MAX_ITEMS_PER_TRANSACTION:,}. Check what separates transactions."
        )


@dataclass(frozen=True, eq=False, repr=False)
class Transactions:
    """Baskets of items with values, as `gainset.read` returns them.

    Transaction `t` holds `items[starts[t]:starts[t + 1]]`, each item once, worth the same slice of
    `values` divided by `10**scale`.
    """

    starts: Array
    items: Array
    values: Array
    catalog: Catalog
    scale: int = 0
    rounded: bool = False  # The source had further digits.
    ids: Array | None = None  # Without them, transactions are numbered from 1.
    times: Array | None = None  # Dates, or the whole numbers of an SPMF file.
    outcomes: Array | None = None  # One amount a transaction: SPMF's middle field, or the result
    holds_costs: bool = False  # that was reached, if the values are costs.
    classes: Array | None = None  # A label for each transaction.
    source: str = "the data"
    paths: tuple[Path, ...] = ()
    time_problem: str = ""  # Why a column of dates could not be used.
    notes: tuple[str, ...] = ()  # Which columns were used, and what was left out.
    part_of: PartOf | None = None

    def __post_init__(self) -> None:
        if len(self.items) > MAX_ENTRIES:
            raise InputError(
                f"{self.source} has over {MAX_ENTRIES:,} lines, the limit of one machine."
            )
        refuse_long_transactions(self.starts, self.source, self.id_of)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __repr__(self) -> str:
        return f"<Transactions: {self.summary[0]}>"

    @property
    def summary(self) -> tuple[str, ...]:
        size = f"{counted(len(self), 'transaction')}, {counted(len(self.catalog), 'item')}"
        return (f"{size} in {self.source}", *self.notes)

    @property
    def total_utility(self) -> int | float:
        total = int(self.values.sum())
        return total / 10**self.scale if self.scale else total

    def baskets(self) -> list[dict[Label, int | float]]:
        """Each transaction as `{label: value}`."""
        labels, values = (
            self.catalog.labels[self.items].tolist(),
            self.amounts(self.values).tolist(),
        )
        bounds = zip(self.starts[:-1].tolist(), self.starts[1:].tolist(), strict=True)
        return [dict(zip(labels[a:b], values[a:b], strict=True)) for a, b in bounds]

    def amounts(self, units: Array) -> Amounts:
        return Amounts(units, self.scale)

    def id_of(self, rows: Any) -> Any:
        return rows + 1 if self.ids is None else self.ids[rows]

    @cached_property
    def positive_total(self) -> int:
        return int(np.maximum(self.values, 0).sum())

    @cached_property
    def item_totals(self) -> Array:
        return sums_by(self.items, self.values, len(self.catalog))

    @cached_property
    def item_supports(self) -> Array:
        return np.bincount(self.items, minlength=len(self.catalog))

    def row_totals(self) -> Array:
        return row_sums(self.starts, self.values)

    def positive_row_totals(self) -> Array:
        return row_sums(self.starts, np.maximum(self.values, 0))

    def entry_rows(self) -> Array:
        return row_of_entries(self.starts)

    def take(self, rows: Array) -> "Transactions":
        """These transactions, by position, with the same catalog."""
        starts, entries = entries_of_rows(self.starts, rows)
        return replace(
            self,
            starts=starts,
            items=self.items[entries],
            values=self.values[entries],
            ids=self.id_of(rows),
            times=None if self.times is None else self.times[rows],
            outcomes=None if self.outcomes is None else self.outcomes[rows],
            classes=None if self.classes is None else self.classes[rows],
        )

    def keep_entries(self, keep: Array) -> "Transactions":
        """The same transactions with only the marked entries."""
        starts = starts_from(row_sums(self.starts, keep))
        return replace(self, starts=starts, items=self.items[keep], values=self.values[keep])

    @property
    def timed(self) -> Array:
        """Which transactions have a time."""
        if self.times is None:
            return np.zeros(len(self), bool)
        return np.asarray(self.times.view(np.int64) != BLANK_TIME)

    def require_times(self, purpose: str) -> Array:
        if self.times is None or not self.timed.any():
            raise InputError(
                self.time_problem
                or f"{self.source} has no times for {purpose}. Name their column with --time."
            )
        return self.times

    def require_utilities(self) -> None:
        if self.holds_costs:
            raise InputError(
                f"{self.source} holds costs, not utilities: "
                "a transaction's own value (SPMF's middle "
                "field) is mostly not the sum of its items' values. Use `gainset low-cost`, or "
                "correct that field."
            )
