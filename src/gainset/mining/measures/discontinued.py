"""Products that are no longer sold.

One is discontinued if it sold at least 20 times, has not sold for eight weeks, and at its own rate
between its first and last sale would have sold 20 times in the orders since. Without the eight
weeks, best-sellers that are only out of stock would count.
"""

from functools import reduce

import numpy as np

from gainset.engine.rows.lives import Lives
from gainset.engine.rows.postings import Part
from gainset.execution.plan import Store
from gainset.mining.measures.calendar import Calendar, days_of
from gainset.model.arrays import ItemIds

_FEWEST_SALES = 20
_FEWEST_MISSED_SALES = 20
QUIET_WEEKS = 8
_QUIET_DAYS = 7 * QUIET_WEEKS


def discontinued_items(rows: Store, calendar: Calendar) -> ItemIds:
    if not calendar.has_dates or not len(calendar.days):
        return np.empty(0, np.int32)
    lives = reduce(Lives.combined, rows.each(_lives_in))
    is_quiet = lives.last_days <= calendar.days[-1] - _QUIET_DAYS
    items = np.flatnonzero(is_quiet & (lives.sales >= _FEWEST_SALES))

    orders_to_last_sale = calendar.orders_before(lives.last_days[items] + 1)
    orders_on_sale = orders_to_last_sale - calendar.orders_before(lives.first_days[items])
    orders_since = calendar.orders.sum() - orders_to_last_sale
    missed_sales = lives.sales[items] * orders_since / orders_on_sale
    discontinued: ItemIds = items[missed_sales >= _FEWEST_MISSED_SALES].astype(np.int32)
    return discontinued


def _lives_in(part: Part) -> Lives:
    return Lives.of(part, days_of(part))
