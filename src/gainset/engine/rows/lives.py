"""When each item was first and last sold, and how often."""

from typing import NamedTuple

import numpy as np

from gainset.engine.rows.postings import Part
from gainset.engine.runtime.jit import kernel, unsigned
from gainset.model.arrays import Counts, Units
from gainset.model.ragged import Ragged
from gainset.model.transactions import BLANK_TIME

_NEVER = np.iinfo(np.int64).max


class Lives(NamedTuple):
    """By item."""

    sales: Counts
    first_days: Counts
    last_days: Counts

    @classmethod
    def of(cls, part: Part, days: Counts) -> "Lives":
        """`days` has each row's. A row with nothing of value is a return or a write-off."""
        lives = cls(
            sales=np.zeros(part.item_count, np.int64),
            first_days=np.full(part.item_count, _NEVER),
            last_days=np.full(part.item_count, BLANK_TIME),
        )
        _add_sales(part.rows.items, part.rows.values, days, lives)
        return lives

    def combined(self, other: "Lives") -> "Lives":
        return Lives(
            self.sales + other.sales,
            np.minimum(self.first_days, other.first_days),
            np.maximum(self.last_days, other.last_days),
        )


@kernel
def _add_sales(items: Ragged, values: Units, days: Counts, out: Lives) -> None:
    for row, day in enumerate(days):
        is_sale = False
        for value in values[items.starts[row] : items.starts[row + 1]]:
            is_sale |= value > 0
        if day == BLANK_TIME or not is_sale:
            continue
        for signed_item in items.flat[items.starts[row] : items.starts[row + 1]]:
            item = unsigned(signed_item)
            out.sales[item] += 1
            out.first_days[item] = min(out.first_days[item], day)
            out.last_days[item] = max(out.last_days[item], day)
