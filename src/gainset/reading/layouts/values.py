"""What each order line is worth: its amount, less its discount, and negative for a return."""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from typing import cast

import numpy as np
import polars as pl

from gainset.model.amounts import Amounts, at_one_scale, money
from gainset.model.arrays import Array
from gainset.model.messages import Option, counted
from gainset.reading.guessing.headers import headers_like
from gainset.reading.layouts.lines import Lines
from gainset.reading.layouts.returns import net_returns
from gainset.reading.tables.cells import Coded
from gainset.reading.tables.marks import marks_returns
from gainset.reading.tables.numbers import Numbers, numbers_of


def numbers_in(lines: Lines) -> dict[str, Numbers]:
    roles, worth = lines.roles, lines.roles.worth
    needs_sizes = not worth.counts_lines or "returns" in lines.options
    columns = [roles.cost, *worth.factors, worth.quantity if needs_sizes else None, worth.discount]
    series = [lines.frame[column] for column in dict.fromkeys(filter(None, columns))]
    series = [
        own.str.strip_chars_end(" %")
        if own.name == worth.discount and own.dtype == pl.String
        else own
        for own in series
    ]
    numbers = numbers_of(series, lines.grid, lines.options.get("decimal"))
    return {own.name: parsed for own, parsed in zip(series, numbers, strict=True)}


def values_of(lines: Lines, numbers: Mapping[str, Numbers], items: Coded) -> Amounts:
    worth = lines.roles.worth
    for column in worth.factors:
        lines.leave_out(numbers[column].blank, f"with no {column}")
    factors = [numbers[column].amounts(lines.sound) for column in worth.factors]
    values = (
        reduce(Amounts.times, factors) if factors else Amounts(np.ones(len(lines.sound), np.int64))
    )
    quantities = numbers.get(worth.quantity or "")
    sizes = None if quantities is None else quantities.amounts(lines.sound)
    if worth.discount:
        values = _less_discount(lines, values, sizes, numbers[worth.discount])

    is_return = np.zeros(values.size, bool) if sizes is None else sizes.units < 0
    for column in headers_like("kind", lines.roles.marks):
        is_return |= marks_returns(lines.frame[column])
    if worth.factors and not worth.is_profit and (turned := is_return & (values.units > 0)).any():
        values = replace(values, units=np.where(turned, -values.units, values.units))
        if count := int((turned & lines.keep).sum()):
            lines.notes.append(
                f"Taken as losses: {counted(count, 'return')} whose amount was not negative."
            )
    # A loss on a sale is no return.
    is_credit = (
        is_return if worth.is_profit and sizes is not None else is_return | (values.units < 0)
    )
    lines.leave_out_cancelled(is_credit)

    choice = lines.options.get("returns")
    if choice == "drop":
        dropped = money(values.units[lines.keep & is_credit].sum(), values.scale)
        lines.leave_out(is_credit, "of returns", f", worth {dropped}")
    elif choice == "net" and lines.sound.any():
        counts = np.abs(values.units if sizes is None else sizes.units)
        values = _netted(
            lines,
            values,
            np.where(is_credit if sizes is None else is_return, -counts, counts),
            items,
        )
    if (losses := values.units[lines.keep & (values.units < 0)]).size:
        lines.notes.append(
            f"Kept as losses: {counted(len(losses), 'negative line')} worth "
            f"{money(losses.sum(), values.scale)}."
        )
    return values


def _less_discount(
    lines: Lines, gross: Amounts, sizes: Amounts | None, discount: Numbers
) -> Amounts:
    """Exports write a discount with either sign, and it always brings a line nearer to zero."""
    kind, column = lines.roles.worth.discount_as, cast(str, lines.roles.worth.discount)
    given = discount.amounts(lines.sound)
    cut = replace(
        given, units=np.abs(given.units), scale=given.scale + (2 if kind == "percent" else 0)
    )
    if kind in ("share", "percent"):
        if (excessive := cut.units > 10**cut.scale).any():
            row = int(excessive.argmax())
            problem = (
                f"{lines.frame[column][row]!r} is more than the whole price. Correct it, or see "
            )
            raise lines.grid.error(row, column, problem, Option("discount_as"), ".")
        return gross.times(replace(cut, units=10**cut.scale - cut.units)).trimmed()
    if kind == "unit" and sizes is not None:
        cut = cut.times(replace(sizes, units=np.abs(sizes.units)))
    return gross.plus(
        replace(cut, units=np.where(gross.units < 0, cut.units, -cut.units))
    ).trimmed()


def _netted(lines: Lines, values: Amounts, sizes: Array, items: Coded) -> Amounts:
    buyers = np.where(lines.sound, cast(Coded, lines.customers()).codes, -1)
    order = np.arange(len(sizes)) if lines.times is None else lines.times.view(np.int64)
    units, used_up = net_returns(values.units, sizes, buyers, items.codes, order)
    moved = (values.units - units)[lines.keep & (sizes > 0)].sum()
    lines.notes.append(f"Returns: {money(moved, values.scale)} was taken off earlier purchases.")
    lines.leave_out(used_up, "that returns cancel")
    return replace(values, units=units)


def costs_and_outcomes(lines: Lines, numbers: Mapping[str, Numbers]) -> tuple[Amounts, Array]:
    """Both at one scale, the outcomes by transaction. One line of a transaction may give it."""
    grid, orders = lines.grid, lines.orders
    cost, outcome = cast(str, lines.roles.cost), cast(str, lines.roles.worth.total)
    lines.leave_out(numbers[cost].blank, f"with no {cost}")
    costs, by_line = numbers[cost].amounts(lines.sound), numbers[outcome].amounts(lines.sound)
    if (negative := costs.units < 0).any():
        raise grid.error(
            int(negative.argmax()), cost, "a cost cannot be negative. Correct the line."
        )
    costs, by_line = at_one_scale(costs, by_line)
    by_order = np.zeros(len(orders.distinct), np.int64)
    told = np.flatnonzero(lines.sound & ~numbers[outcome].blank)
    by_order[orders.codes[told[::-1]]] = by_line.units[told[::-1]]
    if len(differing := told[by_order[orders.codes[told]] != by_line.units[told]]):
        order = orders.distinct[int(orders.codes[differing[0]])]
        problem = f"transaction {order!r} has another outcome on an earlier line. Give it one."
        raise grid.error(int(differing[0]), outcome, problem)
    lines.leave_out(~np.isin(orders.codes, orders.codes[told]), f"with no {outcome}")
    return costs, by_order
