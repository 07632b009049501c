"""Order lines, typed and immutable. Filters, periods and levels are functions over these."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from gainset.model.amounts import Amounts
from gainset.model.arrays import Mask, Positions, Times, Units
from gainset.model.messages import Text
from gainset.reading.cells.labels import Coded
from gainset.reading.other_columns import OtherColumns

Verdicts = NDArray[np.uint8]
SOUND = 0  # The verdict on a line that is used.
BLANK = 1  # On an empty row, which is no line at all.
FIRST_REASON = 2  # Verdict `FIRST_REASON + n` leaves a line out for `reasons[n]`.

ByLine = TypeVar("ByLine", Coded, Mask, Units, Times)


class Reason(NamedTuple):
    """Why lines are left out, as the summary ends the sentence "Left out: 3 lines …"."""

    wording: str
    kept_by: str = ""  # An option that keeps them.
    tells_worth: bool = False


@dataclass(frozen=True, eq=False)
class OrderLines:
    """Every array has an entry for each line. A basket in one row is a line for each item.

    Lines that cannot be used stay, with a verdict, so that after any filter the summary can count
    those that the filter chose.
    """

    orders: Coded
    items: Coded  # Blank on a sound line only where that stands for an empty basket.
    values: Amounts
    verdicts: Verdicts
    reasons: tuple[Reason, ...]
    others: OtherColumns
    rows: Positions | None = None  # Each line's row in the table, ascending, unless they agree.

    times: Times | None = None
    customers: Coded | None = None
    names: Coded | None = None
    classes: Coded | None = None
    currencies: Coded | None = None
    outcomes: Units | None = None  # What the line's transaction reached, where values are costs.
    turned: Mask | None = None  # Returns whose amount was given as positive.
    netted: Units | None = None  # What returns took off the line.
    order_refunds: Amounts | None = None  # What was refunded on the line's order, but on no line.

    bare_columns: frozenset[str] = frozenset()  # Of numbers, none of which has a currency.
    notes: tuple[Text, ...] = ()  # On how they were read.
    time_problem: Text = ""  # Why the column of dates could not be used.
    gone: Mapping[Reason, int] = field(default_factory=dict)  # Lines that are no longer here.

    def __len__(self) -> int:
        return len(self.verdicts)

    @property
    def source(self) -> str:
        return self.others.grid.source

    @property
    def sound(self) -> Mask:
        return np.equal(self.verdicts, SOUND)

    def of_table(self, by_row: ByLine) -> ByLine:
        """From an entry for each row of the table to one for each line."""
        return by_row if self.rows is None else by_row.take(self.rows)

    def count_rows(self, marked: Mask) -> int:
        """How many rows of the table the marked lines come from."""
        if self.rows is None:
            return int(np.count_nonzero(marked))
        return int(np.count_nonzero(np.diff(self.rows[marked], prepend=-1)))

    def take(self, lines: Positions) -> "OrderLines":
        """Only these lines, which must be ascending."""
        return self.spread_over(lines, self.items.take(lines), self.values.take(lines))

    def spread_over(self, lines: Positions, items: Coded, values: Amounts) -> "OrderLines":
        """These ascending lines, with the items and values given. A line may come several times."""

        def taken(column: ByLine | None) -> ByLine | None:
            return None if column is None else column.take(lines)

        return replace(
            self,
            orders=self.orders.take(lines),
            items=items,
            values=values,
            verdicts=self.verdicts[lines],
            rows=lines.astype(np.int32) if self.rows is None else self.rows[lines],
            times=taken(self.times),
            customers=taken(self.customers),
            names=taken(self.names),
            classes=taken(self.classes),
            currencies=taken(self.currencies),
            outcomes=taken(self.outcomes),
            turned=taken(self.turned),
            netted=taken(self.netted),
            order_refunds=None if self.order_refunds is None else self.order_refunds.take(lines),
        )

    def without_table(self) -> "OrderLines":
        """For lines that travel between workers, and will not be narrowed again."""
        return replace(self, others=self.others.emptied())

    def with_notes(self, *notes: Text) -> "OrderLines":
        return replace(self, notes=self.notes + notes)
