"""The latest period beside the one before it, in a few figures."""

import math
from typing import NamedTuple

import numpy as np

from gainset.model.arrays import Mask, Times, distinct, objects, ratio
from gainset.model.columns import Column, Format
from gainset.model.errors import InputError
from gainset.model.messages import Option, counted
from gainset.model.tables import Cells
from gainset.model.timeline import Timeline, Unit
from gainset.model.transactions import Transactions
from gainset.reading.cells.dates import SECONDS_A_DAY, span_of
from gainset.reading.kept import Reading
from gainset.results import Result

FIGURE = Column("figure", Format.TEXT, "What is counted.")
AMOUNT = Column(
    "amount", Format.NUMBER, "In the latest period; or in all the data, if it has none."
)
BEFORE = Column("before", Format.NUMBER, "In the period before.")
CHANGE = Column("change", Format.CHANGE, "From that to the latest.")
COUNTED = ("Orders", "Known customers")  # The figures that are whole numbers.

_PERIODS_IN_NUMBERED_TIME = 4
_MOST_DAYS_CLOSED = 14
_LEAST_SHARE_COVERED = 0.9  # Of the period before. A file may begin after a holiday.


class Periods(NamedTuple):
    noun: str  # Such as "month".
    latest: Transactions
    before: Transactions
    latest_dates: str
    dates_before: str
    caveats: tuple[str, ...]  # On days at either end that the data does not reach.


def last_two_periods(data: Transactions, length: str | int | None) -> Periods:
    """Return the period that ends with the data, and the one before. Both must be in the data."""
    timeline, on_the_end = _to_the_true_end(Timeline.of(data, "periods to compare"), data)
    if length is None:
        length = _PERIODS_IN_NUMBERED_TIME if timeline.unit is Unit.NUMBER else "1m"
    start = timeline.start_of_last(length, "period")
    timeline.refuse_strays(data, timeline.end - start)
    earlier_start = timeline.until(start).start_of_last(length, "period")
    ticks = timeline.ticks(data.require_times("periods to compare"))

    def within(is_inside: Mask) -> Transactions:
        return data.take(np.flatnonzero(data.timed & is_inside))

    if start - timeline.start < _LEAST_SHARE_COVERED * (start - earlier_start):
        raise InputError(
            f"The data has no whole period before {timeline.spell(start, timeline.end)}, so there "
            "is nothing to compare that with."
        )

    caveats = [on_the_end] if on_the_end else []
    days_lacking = (timeline.start - earlier_start) // SECONDS_A_DAY
    if timeline.unit is Unit.SECOND and days_lacking > 0:
        caveats.append(
            f"The data lacks the first {counted(days_lacking, 'day')} of the one before."
        )

    def spelt(first: int, end: int) -> str:
        """With the days, as one month may be longer than the other."""
        dates = timeline.spell(first, end)
        if timeline.unit is not Unit.SECOND or end - first < SECONDS_A_DAY:
            return dates
        return f"{dates} ({counted(math.ceil((end - first) / SECONDS_A_DAY), 'day')})"

    return Periods(
        noun="month" if length == "1m" else "period",
        latest=within(ticks >= start),
        before=within((ticks >= earlier_start) & (ticks < start)),
        latest_dates=spelt(start, timeline.end),
        dates_before=spelt(earlier_start, start),
        caveats=tuple(caveats),
    )


def _to_the_true_end(timeline: Timeline, data: Transactions) -> tuple[Timeline, str]:
    """Return the timeline with the quiet days after its last order, and any caveat on its end.

    It goes up to `until`, if the source gets there or is only closed just before. Otherwise it goes
    to the source's end.
    """
    reading = Reading.of(data)
    if reading.last_time is None or timeline.unit is not Unit.SECOND:
        return timeline, ""
    times = data.require_times("a period")[data.timed]
    last_day_of_source = reading.last_time // SECONDS_A_DAY

    if reading.until is not None:
        _, end = span_of(reading.until, Option("until"), times)
        (end_tick,) = timeline.ticks(np.array([end])).tolist()
        days_lacking = (end_tick - 1) // SECONDS_A_DAY - last_day_of_source
        if end_tick <= timeline.end:
            return timeline, ""
        if days_lacking <= 0:
            return timeline.until(end_tick), ""
        if days_lacking <= _MOST_DAYS_CLOSED:
            caveat = f"The data lacks its last {counted(days_lacking, 'day')}."
            return timeline.until(end_tick), caveat

    return _to_the_end_of_the_source(timeline, times, last_day_of_source)


def _to_the_end_of_the_source(
    timeline: Timeline, times: Times, last_day_of_source: int
) -> tuple[Timeline, str]:
    """Lines that have never paused for so long may have been chosen by time, and keep their end."""
    days = distinct(timeline.ticks(times) // SECONDS_A_DAY)
    quiet_days = int(last_day_of_source - days[-1])
    if quiet_days == 0:
        return timeline, ""
    longest_pause = np.diff(days).max(initial=0)
    if quiet_days > longest_pause:
        return timeline, f"The chosen lines end {counted(quiet_days, 'day')} before the data does."
    end_of_source = (last_day_of_source + 1) * SECONDS_A_DAY
    return timeline.until(end_of_source), ""


def key_figures(data: Transactions, periods: Periods | None) -> Result:
    """Return a row for each figure: of the latest period beside the one before, or of all."""
    latest = _figures_of(data if periods is None else periods.latest)
    amounts = np.array(list(latest.values()))
    cells: dict[Column, Cells] = {FIGURE: objects(list(latest)), AMOUNT: amounts}
    if periods is None:
        return Result("In all the data", cells, origin=data.origin)
    before = np.array(list(_figures_of(periods.before).values()))
    changes = ratio(amounts - before, before)
    changes[(amounts < 0) | (before < 0)] = math.nan  # A percentage says nothing of a loss.
    cells |= {BEFORE: before, CHANGE: changes}
    title = f"{periods.latest_dates}, against {periods.dates_before}"
    return Result(title, cells, origin=data.origin)


def _figures_of(data: Transactions) -> dict[str, float]:
    """Returns count as orders, since in a column of profit they look like orders that lose."""
    value = float(data.total_utility)
    mean = value / len(data) if len(data) else math.nan
    figures = {"Value": value, "Orders": len(data), "Value an order": mean}
    if data.customers is not None:
        buyers = data.customers.numbers
        figures["Known customers"] = len(np.unique(buyers[buyers >= 0]))
    return figures
