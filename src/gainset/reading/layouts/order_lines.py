"""Order lines: a row for each item of each transaction."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from gainset.model.amounts import Amounts, spell, to_amounts
from gainset.model.arrays import Array, starts_from
from gainset.model.catalog import Catalog
from gainset.model.errors import InputError, suggestion
from gainset.model.messages import Text, counted
from gainset.model.transactions import Transactions
from gainset.reading.layouts.assembly import assemble
from gainset.reading.layouts.returns import net_returns
from gainset.reading.layouts.roles import Roles
from gainset.reading.tables.cells import Coded, labels_of, numbers_of
from gainset.reading.tables.dates import in_period, times_of
from gainset.reading.tables.grids import Grid

NAME_COUNTS = pl.Schema({"label": pl.String, "name": pl.String, "len": pl.Int64})


def conditions(grid: Grid, where: Any) -> dict[str, list[str]]:
    """The values that `where` allows, by column."""
    allowed: dict[str, list[str]] = {}
    if not isinstance(where, Mapping):
        pairs = [
            str(text).partition("=")
            for text in ([where] if isinstance(where, str) else where or [])
        ]
        for text in (column for column, sign, _ in pairs if not sign):
            raise InputError(f"--where needs COLUMN=VALUE, not {text!r}.")
    else:
        pairs = [(column, "=", values) for column, values in where.items()]
    for column, _, values in pairs:
        several = values if isinstance(values, list | tuple | set) else [values]
        allowed.setdefault(grid.find(column, "where"), []).extend(
            str(value).strip() for value in several
        )
    return allowed


def no_line_with(value: str, column: str, present: Iterable[str]) -> InputError:
    return InputError(
        f"--where: no line has {value!r} in the column {column!r}.{suggestion(value, present)}"
    )


class Lines:
    """The columns in use, and which lines are still kept. Each step notes what it leaves out."""

    def __init__(
        self, grid: Grid, roles: Roles, options: Mapping[str, Any], whole: bool = True
    ) -> None:
        """Unless the lines are the `whole` data, it is no fault that none meets a condition."""
        self.grid, self.roles, self.options, self.whole = grid, roles, options, whole
        self.left_out: Counter[str] = Counter()
        self.unmatched: set[tuple[str, str]] = set()
        self.name_counts = pl.DataFrame(schema=NAME_COUNTS)
        self.conditions = conditions(grid, options.get("where"))
        self.frame = grid.load(list(dict.fromkeys([*roles.values(), *self.conditions])), None)
        self.keep = np.ones(len(self.frame), bool)
        self.notes = list(grid.notes)
        self.time_problem: Text = ""
        self.times = self._times()

    def labels(self, role: str) -> Coded:
        coded = labels_of(self.frame[self.roles[role]], self.grid)
        if (
            coded.distinct.dtype == pl.String
            and (mangled := coded.distinct.str.contains(r"^\d[.,]\d+E\+\d\d$")).any()
        ):
            row, cell = coded.first_row(mangled)
            raise self.grid.error(
                row,
                self.roles[role],
                f"a spreadsheet has cut this id to {cell!r}. Export the column as text.",
            )
        return coded

    def _times(self) -> Array | None:
        if "time" not in self.roles:
            return None
        try:
            return times_of(
                self.frame[self.roles["time"]], self.grid, self.options.get("date_order")
            )
        except InputError as error:
            if (
                self.options.keys() & {"time", "since", "until", "date_order"}
                or self.options.get("returns") == "net"
            ):
                raise
            # Most questions need no dates, so the error waits for one that does.
            self.time_problem = error.message
            del self.roles["time"]
            return None

    def leave_out(self, lines: Array, why: str, detail: str = "") -> None:
        if count := int((lines & self.keep).sum()):
            self.notes.append(f"Left out: {counted(count, 'line')} {why}{detail}.")
            self.left_out[why] += count
            self.keep &= ~lines

    def select(self) -> None:
        for column, values in self.conditions.items():
            coded = labels_of(self.frame[column], self.grid)
            present = coded.distinct.cast(pl.String)
            for value in sorted(set(values) - {""} - set(present)):
                self.unmatched.add((column, value))
                if self.whole:
                    raise no_line_with(value, column, present)
            self.leave_out(
                ~coded.spread(present.is_in(values).to_numpy(), "" in values),
                f"where {column} is not {' or '.join(values)}",
            )
        if self.times is not None and self.options.keys() & {"since", "until"}:
            self.leave_out(~in_period(self.times, self.options), "outside the period")
        if self.whole and not self.keep.any():
            reasons = " ".join(note for note in self.notes if note.startswith("Left out"))
            raise InputError(
                f"{self.grid.source} has no lines to use. "
                f"{reasons or 'There is nothing under its header.'}"
            )


def transactions_of(lines: Lines) -> Transactions:
    grid, roles, options = lines.grid, lines.roles, lines.options
    baskets, items = lines.labels("transaction"), lines.labels("item")
    factors = [] if "count" in options else roles.factors
    numeric = list(
        dict.fromkeys(factors + [roles[role] for role in ("quantity", "utility") if role in roles])
    )
    parsed = dict(
        zip(
            numeric,
            numbers_of([lines.frame[c] for c in numeric], grid, options.get("decimal")),
            strict=True,
        )
    )
    lines.notes.insert(0, _columns_note(roles, factors, options))

    lines.keep &= (
        (baskets.codes >= 0)
        | (items.codes >= 0)
        | np.any([~blank for _, blank in parsed.values()], axis=0)
    )
    lines.leave_out(items.codes < 0, "with a blank item")
    lines.leave_out(baskets.codes < 0, "with a blank transaction")
    for column in factors:
        lines.leave_out(parsed[column][1], f"with no {column}")
    values = (
        to_amounts(parsed[factors[0]][0] * lines.keep)
        if factors
        else Amounts(np.ones(len(lines.keep), np.int64))
    )
    if len(factors) == 2:
        values = values.times(to_amounts(parsed[factors[1]][0] * lines.keep))

    if "cost" in roles:
        values, outcomes = _costs_and_outcomes(lines, baskets, values, *parsed[roles["utility"]])
    else:
        sizes = (
            to_amounts(parsed[roles["quantity"]][0]).units if "quantity" in roles else values.units
        )
        values, outcomes = _handle_returns(lines, values, sizes, items), None
    lines.select()
    if "cost" not in roles and (losses := values.units[lines.keep & (values.units < 0)]).size:
        lines.notes.append(
            f"Kept as losses: {counted(len(losses), 'negative line')} worth "
            f"{spell(losses.sum(), values.scale)}."
        )
    return _group(lines, baskets, items, values, outcomes)


def _columns_note(roles: Roles, factors: list[str], options: Mapping[str, Any]) -> str:
    value = " × ".join([*factors, *["unit profit"] * ("profits" in options)]) or "1 a line"
    used = {role: roles[role] for role in ("transaction", "item", "name") if role in roles}
    used |= {"cost": value, "outcome": roles["utility"]} if "cost" in roles else {"value": value}
    used |= {role: roles[role] for role in ("time", "customer", "label") if role in roles}
    return f"Columns: {', '.join(f'{role} = {header}' for role, header in used.items())}."


def _handle_returns(lines: Lines, values: Amounts, sizes: Array, items: Coded) -> Amounts:
    choice = lines.options.get("returns", "keep")
    if choice == "drop":
        worth = spell(values.units[lines.keep & (sizes < 0)].sum(), values.scale)
        lines.leave_out(sizes < 0, "of returns", f", worth {worth}")
    elif choice == "net" and lines.keep.any():
        buyers = np.where(lines.keep, lines.labels("customer").codes, -1)
        order = np.arange(len(sizes)) if lines.times is None else lines.times.view(np.int64)
        units, used_up, moved = net_returns(values.units, sizes, buyers, items.codes, order)
        lines.notes.append(
            f"Returns: {spell(moved, values.scale)} was taken off earlier purchases."
        )
        lines.leave_out(used_up, "that returns cancel")
        return Amounts(units, values.scale, values.rounded)
    return values


def _costs_and_outcomes(
    lines: Lines, baskets: Coded, costs: Amounts, outcomes: Array, blank: Array
) -> tuple[Amounts, Array]:
    """Both at one scale, the outcomes by transaction. One line of a transaction may give it."""
    grid, roles = lines.grid, lines.roles
    for row in np.flatnonzero(costs.units < 0):
        raise grid.error(int(row), roles["cost"], "a cost cannot be negative. Correct the line.")
    both = to_amounts(np.concatenate([costs.numbers(), outcomes]))
    by_line, by_basket = both.units[costs.size :], np.zeros(len(baskets.distinct), np.int64)
    told = np.flatnonzero(lines.keep & ~blank)
    by_basket[baskets.codes[told[::-1]]] = by_line[told[::-1]]
    for row in told[by_basket[baskets.codes[told]] != by_line[told]]:
        basket = baskets.distinct[int(baskets.codes[row])]
        raise grid.error(
            int(row),
            roles["utility"],
            f"transaction {basket!r} has another outcome on an earlier line. "
            "Give one outcome a transaction.",
        )
    lines.leave_out(~np.isin(baskets.codes, baskets.codes[told]), f"with no {roles['utility']}")
    return Amounts(both.units[: costs.size], both.scale, both.rounded or costs.rounded), by_basket


def _group(
    lines: Lines, baskets: Coded, items: Coded, values: Amounts, outcomes: Array | None
) -> Transactions:
    rows = np.flatnonzero(lines.keep)
    codes = baskets.codes[rows]
    if (codes[1:] < codes[:-1]).any():
        rows = rows[np.argsort(codes, kind="stable")]
    sizes = np.bincount(codes)
    kept, starts = np.flatnonzero(sizes), starts_from(sizes[sizes > 0])

    item_codes = items.codes[rows]
    present = np.flatnonzero(np.bincount(item_codes))
    labels = items.distinct.gather(present)
    catalog, numbers = Catalog.of(
        labels.to_numpy() if labels.dtype.is_signed_integer() else labels.cast(pl.String).to_list()
    )
    renumbered = np.zeros(len(items.distinct), np.int32)
    renumbered[present] = numbers
    item_numbers = renumbered[item_codes]
    if "name" in lines.roles:
        lines.name_counts = _name_counts(catalog, item_numbers, lines.labels("name"), rows)
        catalog = catalog.named(commonest_names(lines.name_counts))

    times = lines.times
    if times is not None:
        times = np.maximum.reduceat(times.view(np.int64)[rows], starts[:-1]).view(times.dtype)
    classes = None
    if "label" in lines.roles:
        coded = lines.labels("label")
        classes = coded.spread(coded.distinct.cast(pl.String).to_numpy(), "")[rows[starts[:-1]]]
    return assemble(
        starts,
        item_numbers,
        values.take(rows),
        catalog,
        lines.notes,
        source=lines.grid.source,
        ids=baskets.distinct.gather(kept).to_numpy(),
        times=times,
        time_problem=lines.time_problem,
        classes=classes,
        outcomes=None if outcomes is None else outcomes[kept],
        holds_costs=outcomes is not None,
    )


def _name_counts(catalog: Catalog, items: Array, names: Coded, rows: Array) -> pl.DataFrame:
    pairs = pl.DataFrame({"item": items, "code": names.codes[rows]}).filter(pl.col("code") >= 0)
    item, code, count = pairs.group_by("item", "code").len()
    labels = catalog.texts[item.to_numpy()].tolist()
    return pl.DataFrame(
        {"label": labels, "name": names.distinct.gather(code), "len": count}, NAME_COUNTS
    )


def commonest_names(counts: pl.DataFrame) -> dict[str, str]:
    totals = counts.drop_nulls("name").group_by("label", "name").agg(pl.sum("len"))
    best = totals.sort("len", "name", descending=[True, False]).unique("label", keep="first")
    return dict(zip(best["label"], best["name"], strict=True))
