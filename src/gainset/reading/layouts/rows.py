"""What any row of a table says, whatever its layout: its order, its time and its customer."""

import numpy as np
import polars as pl

from gainset.engine.runtime import parallel
from gainset.model.amounts import Amounts
from gainset.model.arrays import Mask, Times
from gainset.model.errors import InputError
from gainset.model.messages import Text
from gainset.model.progress import Budget
from gainset.reading.cells.dates import times_of
from gainset.reading.cells.grids import Grid
from gainset.reading.cells.labels import Coded, blank_as_null, combined, continued, labels_of
from gainset.reading.cells.marks import (
    MANGLED_ID,
    known_customers,
    marks_flagged,
    marks_no_sale,
    marks_undone,
)
from gainset.reading.order_lines import BLANK, FIRST_REASON, SOUND, OrderLines, Reason
from gainset.reading.other_columns import OtherColumns
from gainset.reading.spec import DAY_OF, ReadSpec

_ROWS_A_THREAD = 10_000


class TypedRows:
    """A table on its way to `OrderLines`. Each step gives its verdict on the rows that are left."""

    def __init__(self, grid: Grid, spec: ReadSpec) -> None:
        self.grid = grid
        self.spec = spec
        self.frame = grid.frame(spec.columns or grid.headers[:1])
        self.verdicts = np.full(len(self.frame), SOUND, np.uint8)
        self.reasons: list[Reason] = []
        self.time_problem: Text = ""
        self.threads = Budget().threads_for(len(self.frame) // _ROWS_A_THREAD)
        if spec.first_line_only:  # The times may be among them, so the orders come first.
            self.orders = self._orders()
            self._fill_in_orders()
        # Coding a column keeps only one core busy, and dates take the longest.
        self._later_times = parallel.meanwhile(self._times, self.threads)
        if not spec.first_line_only:
            self.orders = self._orders()
        self.customers = None
        if spec.customer:
            self.customers = known_customers(labels_of(self.frame[spec.customer], grid))
        for column in spec.events:
            self.leave_out(marks_no_sale(self.frame[column]), f"that {column} shows to be no sale")

    @property
    def times(self) -> Times | None:
        return self._later_times()

    @property
    def sound(self) -> Mask:
        return np.equal(self.verdicts, SOUND)

    def ids(self, column: str) -> Coded:
        """The labels of a column that must not have lost digits."""
        coded = labels_of(self.frame[column], self.grid)
        if coded.distinct.dtype == pl.String:
            is_mangled = coded.distinct.str.contains(MANGLED_ID)
            if is_mangled.any():
                row, cell = coded.first_row(is_mangled)
                problem = f"a spreadsheet has cut this id to {cell!r}. Export the column as text."
                raise self.grid.error(row, column, problem)
        return coded

    def pass_over(self, is_blank: Mask) -> None:
        """Empty rows are no lines, and so are not counted."""
        self.verdicts[is_blank] = BLANK

    def leave_out(self, rows: Mask, reason: Reason | str) -> None:
        self.verdicts[rows & self.sound] = FIRST_REASON + len(self.reasons)
        self.reasons.append(Reason(reason) if isinstance(reason, str) else reason)

    def leave_out_cancelled(self, is_credit: Mask | None = None) -> None:
        """A credit already undoes a sale of its own, and stays."""
        if self.spec.keep_cancelled:
            return
        for column in (*self.spec.status, *self.spec.cancelled):
            marks = marks_flagged if column in self.spec.cancelled else marks_undone
            is_undone = marks(self.frame[column])
            if is_credit is not None:
                is_undone &= ~is_credit
            wording = f"that {column} calls cancelled, unpaid or refunded"
            self.leave_out(is_undone, Reason(wording, kept_by="keep_cancelled"))

    def order_lines(self, items: Coded, values: Amounts, items_are: str = "") -> OrderLines:
        """A line for each row. `items_are` describes them, where no one column is the item."""
        spec, grid = self.spec, self.grid
        gone = {}
        if grid.repeated_headers is not None and grid.repeated_headers.any():
            self.pass_over(grid.repeated_headers.to_numpy())
            gone[Reason("repeating the header")] = int(grid.repeated_headers.sum())
        tells_columns = items_are or spec.columns
        columns = [self._note_on_columns(items_are)] if tells_columns else []
        return OrderLines(
            orders=self.orders,
            items=items,
            values=values,
            verdicts=self.verdicts,
            reasons=tuple(self.reasons),
            others=OtherColumns(grid, spec, self.orders),
            times=self.times,
            customers=self.customers,
            classes=self.ids(spec.label) if spec.label else None,
            currencies=labels_of(self.frame[spec.currency], grid) if spec.currency else None,
            notes=(*columns, *grid.notes),
            time_problem=self.time_problem,
            gone=gone,
        )

    def _orders(self) -> Coded:
        if not self.spec.transaction:
            rows = np.arange(len(self.frame), dtype=np.int32)
            return Coded(rows, pl.Series(rows + 1, dtype=pl.Int64))
        parts = [self.ids(column) for column in self.spec.transaction]
        if self.spec.transaction_day:
            times = self.frame[self.spec.transaction_day]
            parts.append(days_of(times, self.grid, self.spec.date_order))
        ids, *further = parts
        further = [part._replace(codes=continued(part.codes, ids.codes)) for part in further]
        return combined([ids, *further])

    def _fill_in_orders(self) -> None:
        columns = [column for column in self.frame if column.name in self.spec.first_line_only]
        filled = pl.DataFrame(list(map(blank_as_null, columns))).select(
            pl.all().forward_fill().over(pl.Series(self.orders.codes))
        )
        self.frame = self.frame.with_columns(filled)

    def _times(self) -> Times | None:
        if self.spec.time is None:
            return None
        try:
            return times_of(self.frame[self.spec.time], self.grid, self.spec.date_order)
        except InputError as error:
            # Most questions need no dates, so the error waits for one that does.
            self.time_problem = error.message
            return None

    def _note_on_columns(self, items_are: str) -> str:
        spec = self.spec
        key = list(spec.transaction)
        if spec.transaction_day:
            key.append(DAY_OF + spec.transaction_day)
        roles = {"transaction": " + ".join(key) or "each row"}
        if spec.layout != "lines":
            roles["item"] = items_are or "the other cells"
        else:
            roles |= {"item": spec.item or "", "name": ", ".join(spec.name)}
            if spec.cost:
                roles |= {"cost": spec.cost, "outcome": spec.value.utility or ""}
            else:
                roles["value"] = f"{spec.value} × unit profit" if spec.profits else str(spec.value)
        if self.times is not None:
            roles["time"] = spec.time or ""
        roles |= {"customer": spec.customer or "", "label": spec.label or ""}
        listed = ", ".join(f"{role} = {column}" for role, column in roles.items() if column)
        return f"Columns: {listed}."


def days_of(column: pl.Series, grid: Grid, date_order: str | None) -> Coded:
    """For a key, in which it does not matter whether the day or the month comes first."""
    try:
        times = times_of(column, grid, date_order or "dmy")
    except InputError:
        times = times_of(column, grid, date_order)  # It takes the other order, or names the cell.
    return labels_of(pl.Series(times.astype("datetime64[D]")))
