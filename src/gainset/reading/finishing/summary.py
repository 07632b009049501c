"""The one summary of order lines: what was read, and what was left out."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import polars as pl

from gainset.model.amounts import Amounts, money
from gainset.model.arrays import Units
from gainset.model.errors import InputError
from gainset.model.messages import Message, Option, Setting, Text, counted
from gainset.reading.cells.numbers import MIXED_CURRENCIES
from gainset.reading.finishing.assortment import Assortment
from gainset.reading.finishing.grouping import Grouped
from gainset.reading.finishing.names import shared_codes
from gainset.reading.layouts.assembly import notes_on_merging
from gainset.reading.order_lines import FIRST_REASON, OrderLines, Reason
from gainset.reading.spec import ReadSpec

_FEW_TRANSACTIONS = 20
_DIGITS_OF_CENTS = 2


@dataclass(frozen=True)
class Total:
    """Some lines, and what they are worth."""

    lines: int = 0
    worth: Fraction = Fraction(0)

    def __add__(self, other: "Total") -> "Total":
        return Total(self.lines + other.lines, self.worth + other.worth)


@dataclass(frozen=True)
class Tally:
    """What the summary counts. Those of several parts add up to that of the whole."""

    notes: tuple[Text, ...]
    sound: int
    left_out: Mapping[Reason, Total]
    losses: Total
    turned: int
    netted: Total | None
    order_refunds: Amounts | None
    currencies: frozenset[str]
    scale: int

    @classmethod
    def of(cls, lines: OrderLines) -> "Tally":
        sound, units, scale = lines.sound, lines.values.units, lines.values.scale

        def total(amounts: Units, count: int) -> Total:
            return Total(count, Fraction(int(amounts.sum()), 10**scale))

        left_out = {reason: Total(count) for reason, count in lines.gone.items()}
        for verdict, reason in enumerate(lines.reasons, FIRST_REASON):
            marked = lines.verdicts == verdict
            left_out[reason] = total(units[marked], lines.count_rows(marked))
        losses = units[sound & (units < 0)]
        currencies: frozenset[str] = frozenset()
        if lines.currencies is not None:
            codes = np.unique(lines.currencies.codes[sound])
            currencies = frozenset(lines.currencies.texts.gather(codes[codes >= 0]))
        return cls(
            notes=lines.notes,
            sound=int(np.count_nonzero(sound)),
            left_out=left_out,
            losses=total(losses, len(losses)),
            turned=0 if lines.turned is None else int((lines.turned & sound).sum()),
            netted=None if lines.netted is None else total(lines.netted, 0),
            order_refunds=_refunds_by_order(lines),
            currencies=currencies,
            scale=scale,
        )

    def __add__(self, other: "Tally") -> "Tally":
        """Only data that is read whole has netted returns or orders' refunds, so none are added."""
        reasons = {**self.left_out, **other.left_out}
        return Tally(
            notes=self.notes,
            sound=self.sound + other.sound,
            left_out={
                reason: self.left_out.get(reason, Total()) + other.left_out.get(reason, Total())
                for reason in reasons
            },
            losses=self.losses + other.losses,
            turned=self.turned + other.turned,
            netted=None,
            order_refunds=None,
            currencies=self.currencies | other.currencies,
            scale=max(self.scale, other.scale),
        )

    def check(self, spec: ReadSpec, source: str) -> None:
        """Refuses lines that cannot make transactions."""
        if len(self.currencies) > 1:
            choices = [Setting(where=f"{spec.currency}={name}") for name in sorted(self.currencies)]
            raise InputError(f"{source}: {MIXED_CURRENCIES} Add one of these:", choices=choices)
        if not self.sound:
            reasons = [Message(" ", note) for note in self._notes_on_left_out()]
            nothing = [" There is nothing under its header."]
            raise InputError(f"{source} has no lines to use.", *(reasons or nothing))

    def remarks(self) -> Iterator[Text]:
        yield from self.notes
        yield from self._notes_on_left_out()
        if self.turned:
            returns = counted(self.turned, "return")
            yield f"Taken as losses: {returns} whose amount was not negative."
        if self.netted is not None:
            yield f"Returns: {self._money(self.netted)} was taken off earlier purchases."
        if self.order_refunds is not None and self.order_refunds.units.any():
            yield self._note_on_refunds(self.order_refunds)
        if self.losses.lines:
            lines = counted(self.losses.lines, "negative line")
            yield f"Kept as losses: {lines} worth {self._money(self.losses)}."

    def _note_on_refunds(self, by_order: Amounts) -> str:
        has_cents = by_order.scale or self.scale
        scale = max(by_order.scale, _DIGITS_OF_CENTS) if has_cents else 0
        amount = money(int(by_order.units.sum()) * 10 ** (scale - by_order.scale), scale)
        orders = counted(int(np.count_nonzero(by_order.units)), "order")
        return f"Not taken off: {amount} that was refunded on {orders}, but on no line."

    def _notes_on_left_out(self) -> Iterator[Text]:
        for reason, total in self.left_out.items():
            if not total.lines:
                continue
            parts: list[Text] = [f"Left out: {counted(total.lines, 'line')} {reason.wording}"]
            if reason.tells_worth:
                parts.append(f", worth {self._money(total)}")
            if reason.kept_by:
                parts += [" (", Setting(**{reason.kept_by: True}), " keeps them)"]
            yield Message(*parts, ".")

    def _money(self, total: Total) -> str:
        return money(int(total.worth * 10**self.scale), self.scale)


def _refunds_by_order(lines: OrderLines) -> Amounts | None:
    """Each order's refund once, though an export may repeat it on every line."""
    if lines.order_refunds is None:
        return None
    sound = lines.sound
    by_order = np.zeros(len(lines.orders.distinct), np.int64)
    np.maximum.at(by_order, lines.orders.codes[sound], np.abs(lines.order_refunds.units[sound]))
    return replace(lines.order_refunds, units=by_order)


def remarks_on(
    spec: ReadSpec, tally: Tally, assortment: Assortment, grouped: Grouped, rounded_to: int | None
) -> tuple[Text, ...]:
    """The summary, but for its first line and its period."""
    remarks = list(tally.remarks())
    if grouped.on_several_days:
        transactions = counted(grouped.on_several_days, "transaction")
        remarks.append(f"Taken as one each: {transactions} with lines on several days.")
    remarks += notes_on_merging(grouped.repeats, rounded_to)
    if spec.layout == "lines" and grouped.transactions == grouped.entries > _FEW_TRANSACTIONS:
        lone = "Every transaction has one item, so none go together. Check the "
        remarks.append(Message(lone, Option("transaction"), "."))
    if assortment.names is not None and spec.name and not spec.level:
        remarks += _note_on_shared_codes(assortment.names, spec.name[0])
    if not spec.level:
        remarks += _note_on_case(assortment.labels)
    return tuple(remarks)


def _note_on_case(labels: pl.Series) -> list[Text]:
    """Tells of codes such as 85123A and 85123a, which are often one product."""
    if labels.dtype != pl.String:
        return []
    codes = labels.to_frame("label").with_columns(capitals=pl.col("label").str.to_uppercase())
    alike = codes.filter(pl.col("capitals").is_duplicated()).sort("capitals", "label")
    if alike.is_empty():
        return []
    label, other_label = alike["label"].head(2)
    count = counted(alike["capitals"].n_unique(), "code")
    return [
        f"Kept apart, though they differ only in case: the spellings of {count}, such as "
        f"{label!r} and {other_label!r}."
    ]


def _note_on_shared_codes(names: pl.DataFrame, name_column: str) -> list[Text]:
    shared = shared_codes(names.filter(pl.col("valued") > 0))
    if not shared:
        return []
    label, (name, other_name) = next(iter(shared.items()))
    note = Message(
        f"Under names of different products: {counted(len(shared), 'code')}, such as {label} "
        f"({name!r} and {other_name!r}). To keep them apart: ",
        Setting(item=name_column),
    )
    return [note]
