"""The rows of a table, and which of them are kept. Each step notes what it leaves out."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import polars as pl

from gainset.model.arrays import Array
from gainset.model.errors import InputError
from gainset.model.messages import Message, Setting, Text, counted
from gainset.reading.guessing.checking import mixed_currencies
from gainset.reading.guessing.evidence import Doubts
from gainset.reading.guessing.headers import is_like, key_of_products
from gainset.reading.guessing.keys import key_labels
from gainset.reading.guessing.roles import Roles
from gainset.reading.tables.cells import Coded, combined, labels_of
from gainset.reading.tables.conditions import Condition
from gainset.reading.tables.dates import in_period, times_of
from gainset.reading.tables.grids import Grid
from gainset.reading.tables.marks import known_customers, marks_undone
from gainset.reading.tables.products import meeting

First = TypeVar("First")
Second = TypeVar("Second")
_MANGLED_ID = r"^\d[.,]\d+E\+\d\d$"


class Lines:
    def __init__(
        self, grid: Grid, roles: Roles, options: Mapping[str, Any], whole: bool = True
    ) -> None:
        """Unless the lines are the `whole` data, it is no fault that none meets a condition."""
        self.grid, self.roles, self.options, self.whole = grid, roles, options, whole
        self.frame = grid.frame(roles.columns or grid.headers[:1])
        self.notes: list[Text] = [*grid.notes, *roles.notes]
        self.left_out: Counter[str] = Counter()
        self.unmet: set[tuple[Condition, str]] = set()
        self.currencies: list[str] = []
        # Lines outside the user's choice still count for returns, but in no figure of the summary.
        self.sound, self.chosen = np.ones((2, len(self.frame)), bool)
        if grid.repeated_headers is not None:
            self.leave_out(grid.repeated_headers.to_numpy(), "repeating the header")
        self.time_problem: Text = ""
        if roles.first_line_only:  # The times are then filled in by order.
            self.orders, self.times = self._orders(), self._times()
        else:
            self.orders, self.times = side_by_side(self._orders, self._times)

    @property
    def keep(self) -> Array:
        return np.asarray(self.sound & self.chosen)

    def labels(self, column: str) -> Coded:
        coded = labels_of(self.frame[column], self.grid)
        if (
            coded.distinct.dtype == pl.String
            and (mangled := coded.distinct.str.contains(_MANGLED_ID)).any()
        ):
            row, cell = coded.first_row(mangled)
            raise self.grid.error(
                row,
                column,
                f"a spreadsheet has cut this id to {cell!r}. Export the column as text.",
            )
        return coded

    def _orders(self) -> Coded:
        key = self.roles.key
        if key is None:
            return Coded(np.arange(len(self.frame)), pl.Series(np.arange(1, len(self.frame) + 1)))
        parts = [self.labels(column) for column in key.columns]
        orders = (
            key_labels(self.frame, key, self.grid, self.options) if key.day else combined(parts)
        )
        if once := self.roles.first_line_only:
            filled = [_blank_as_null(self.frame[column]) for column in once]
            within = pl.DataFrame(filled).select(
                pl.all().forward_fill().over(pl.Series(orders.codes))
            )
            self.frame = self.frame.with_columns(within)
        return orders

    def _times(self) -> Array | None:
        if self.roles.time is None:
            return None
        try:
            return times_of(self.frame[self.roles.time], self.grid, self.options.get("date_order"))
        except InputError as error:
            if (
                self.options.keys() & {"time", "since", "until", "date_order"}
                or self.options.get("returns") == "net"
            ):
                raise
            # Most questions need no dates, so the error waits for one that does.
            self.time_problem, self.roles = error.message, replace(self.roles, time=None)
            return None

    def customers(self) -> Coded | None:
        return (
            known_customers(labels_of(self.frame[self.roles.customer], self.grid))
            if self.roles.customer
            else None
        )

    def leave_out(self, lines: Array, why: str, *detail: Text) -> None:
        self._count(lines, why, detail)
        self.sound &= ~lines

    def _count(self, lines: Array, why: str, detail: Sequence[Text] = ()) -> None:
        if lines.any() and (count := int((lines & self.keep).sum())):
            self.notes.append(Message(f"Left out: {counted(count, 'line')} {why}", *detail, "."))
            self.left_out[why] += count

    def choose(self) -> None:
        """By the user's conditions and period."""
        for condition in self.roles.conditions:
            column = self.frame[condition.column]
            holds, unmet = condition.holds(column, self.grid, self.options)
            self.unmet |= {(condition, value) for value in unmet}
            if self.whole:
                self.notes += [condition.unmet(value, labels_of(column).texts) for value in unmet]
            self._count(~holds, condition.failure)
            self.chosen &= holds
        if self.times is not None and self.options.keys() & {"since", "until"}:
            inside = in_period(self.times, self.options)
            self._count(~inside, "outside the period")
            self.chosen &= inside

    def choose_products(self, items: Coded) -> None:
        for condition in self.roles.on_products:
            table = self.options["names"]
            holds, notes = meeting(
                condition, table, key_of_products(table.headers), items, self.options
            )
            self.notes += notes
            self._count(~holds, condition.failure)
            self.chosen &= holds

    def leave_out_cancelled(self, is_credit: Array | bool = False) -> None:
        """A line that is negative already undoes a sale of its own, and stays."""
        if "keep_cancelled" in self.options:
            return
        for column in self.roles.marks:
            if not is_like(column, "kind"):
                undone = marks_undone(
                    self.frame[column], is_like(column, "cancelled")
                ) & ~np.asarray(is_credit)
                self.leave_out(
                    undone,
                    f"that {column} calls cancelled or refunded",
                    " (",
                    Setting(keep_cancelled=True),
                    " keeps them)",
                )

    def check(self) -> None:
        if column := self.roles.currency:
            coded = labels_of(self.frame[column], self.grid)
            used = np.unique(coded.codes[self.keep])
            self.currencies = coded.texts.gather(used[used >= 0]).to_list()
            refuse_mixed_currencies(self.grid.source, column, self.currencies)
        if self.whole and not self.keep.any():
            raise no_lines(self.grid.source, self.left_out)


def refuse_mixed_currencies(source: str, column: str, currencies: Collection[str]) -> None:
    if len(currencies) > 1:
        doubts = Doubts(source)
        doubts.add(*mixed_currencies(column, currencies))
        doubts.ask()


def left_out_notes(left_out: Counter[str]) -> list[str]:
    return [f"Left out: {counted(lines, 'line')} {why}." for why, lines in left_out.items()]


def no_lines(source: str, left_out: Counter[str]) -> InputError:
    reasons = " ".join(left_out_notes(left_out)) or "There is nothing under its header."
    return InputError(f"{source} has no lines to use. {reasons}")


def _blank_as_null(column: pl.Series) -> pl.Series:
    return column.str.strip_chars().replace("", None) if column.dtype == pl.String else column


def side_by_side(one: Callable[[], First], other: Callable[[], Second]) -> tuple[First, Second]:
    """Coding a column keeps only one core busy."""
    with ThreadPoolExecutor(1) as pool:
        later = pool.submit(other)
        return one(), later.result()
