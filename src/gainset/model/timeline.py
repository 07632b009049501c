"""Time cut into periods that are counted back from the end, so that the last one is whole."""

import re
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainset.model.arrays import Floats, Positions, Times, Units, distinct
from gainset.model.errors import InputError
from gainset.model.messages import Option, Setting
from gainset.model.transactions import Transactions

Ticks = NDArray[np.int64]  # Times as whole numbers of a timeline's unit.

_HOUR = 3600
_DAY = 24 * _HOUR
_WEEK = 7 * _DAY
_USUAL_HORIZON_IN_SECONDS = 4 * _WEEK
_USUAL_HORIZON_IN_STEPS = 4
_PERIODS_IN_A_HORIZON = 4
_MOST_PERIODS = 156
_FEWEST_PERIODS = 12
_FEWEST_MONTHS = 3  # It takes so many to see that data is monthly.
_SHORTEST_SPELT_IN_DAYS = 2 * _DAY
_HORIZONS_IN_A_GAP = 2
_TRANSACTIONS_PER_STRAY = 100
_LENGTH = re.compile(r"(?P<count>\d{1,15}) *(?P<word>[a-z]*?)s?")  # Such as 4, 4w or 4 weeks.


class Unit(Enum):
    """What a tick is. The values are NumPy's types of date."""

    SECOND = "datetime64[s]"
    MONTH = "datetime64[M]"
    NUMBER = "int64"  # The data's own period numbers.


# The ticks in each word that a length may be given in. Any beginning of a word stands for it.
_WORDS_READ = {
    Unit.SECOND: {
        "hour": _HOUR,
        "day": _DAY,
        "week": _WEEK,
        "month": 30 * _DAY,
        "year": 365 * _DAY,
    },
    Unit.MONTH: {"month": 1, "year": 12},
    Unit.NUMBER: {"": 1},
}
# The ticks in each word that a period is named in, the longest first.
_WORDS_WRITTEN = {
    Unit.SECOND: {"week": _WEEK, "day": _DAY, "hour": _HOUR, "second": 1},
    Unit.MONTH: {"month": 1},
    Unit.NUMBER: {"period": 1},
}
_EXAMPLES = {
    Unit.SECOND: "a length such as 12h, 10d, 4w or 3m",
    Unit.MONTH: "in months, such as 3m, as the data is",
    Unit.NUMBER: "a plain number such as 4, as the times in the data are",
}


class Series(NamedTuple):
    starts: Times  # Of the periods.
    sums: Floats  # A row for each group, and a column for each period.


@dataclass(frozen=True)
class Timeline:
    """The span of a data set, in ticks: seconds, months, or the data's own whole numbers."""

    unit: Unit
    start: int
    end: int  # The first tick that the data says nothing about.
    step: int  # All times are whole steps apart.

    @classmethod
    def of(cls, data: Transactions, purpose: str) -> "Timeline":
        """Return the data's timeline. If it has no times, the error names the `purpose`."""
        known = data.require_times(purpose)[data.timed]
        times = distinct(known.view(np.int64)).view(known.dtype)
        unit = _unit_of(times)
        ticks = _as_ticks(times, unit)
        if len(ticks) > 1:
            step = int(np.gcd.reduce(np.diff(ticks)))
        else:
            step = _DAY if unit is Unit.SECOND else 1
        return cls(unit, start=int(ticks[0]), end=int(ticks[-1]) + step, step=step)

    @property
    def span(self) -> int:
        return self.end - self.start

    @property
    def _last_midnight(self) -> int:
        """The end of the data's last day."""
        # Times such as noon of each day are a whole day apart, and end within the next.
        is_daily = self.step % _DAY == 0
        return self.end - self.end % _DAY if is_daily else _round_up(self.end, _DAY)

    def ticks(self, times: Times) -> Ticks:
        """Convert times, as the data holds them, to ticks."""
        return _as_ticks(times, self.unit)

    def times(self, ticks: Ticks | list[int]) -> Times:
        """Convert ticks to times as the data holds them: dates in seconds, or numbers."""
        times = np.asarray(ticks, self.unit.value)
        return times if self.unit is Unit.NUMBER else times.astype(Unit.SECOND.value)

    def until(self, end: int) -> "Timeline":
        """Return the timeline with another end."""
        return replace(self, end=end)

    def in_whole_periods(self, period: int) -> "Timeline":
        """Return the timeline widened to whole periods. Those of whole days begin at midnight."""
        end = self.end
        if self.unit is Unit.SECOND and period % _DAY == 0:
            end = self._last_midnight
        return replace(self, start=end - _round_up(end - self.start, period), end=end)

    def spell(self, start: int, end: int) -> str:
        """Word the ticks from `start` to just before `end`: "2024-07-01 to 2024-08-31"."""
        first, following = self.times([start, end])
        if self.unit is Unit.NUMBER:
            return f"{first} to {following - 1}"
        last = following - np.timedelta64(1, "s")
        is_short = self.unit is Unit.SECOND and end - start < _SHORTEST_SPELT_IN_DAYS
        precision = "datetime64[m]" if is_short else "datetime64[D]"
        return f"{first.astype(precision)} to {last.astype(precision)}".replace("T", " ")

    def start_of_last(self, length: str | int, option: str) -> int:
        """Return the first tick of the last "3m", "4w" or so: whole days, and calendar months."""
        count, word = self._read_length(length, option)
        ticks = count * _WORDS_READ[self.unit][word]
        if self.unit is not Unit.SECOND or word == "hour":
            return self.end - ticks
        midnight = self._last_midnight
        if word not in ("month", "year") or ticks > 2 * self.span:
            return midnight - ticks
        return _months_before(midnight, count * _WORDS_READ[Unit.MONTH][word])

    def length(self, horizon: str | int | None) -> int:
        """Return a horizon such as "4w" in ticks, checked. Its months are all 30 days long."""
        if horizon is None:
            return self._usual_horizon()
        count, word = self._read_length(horizon, "horizon")
        length = count * _WORDS_READ[self.unit][word]
        setting = Setting(horizon=horizon)
        if length % self.step:
            raise InputError(
                setting,
                " does not fit the data, whose times are a whole "
                f"{self.name(self.step)} apart. Raise it to a multiple of that.",
            )
        if length > self.span:
            raise InputError(setting, " is longer than the data. Shorten it.")
        return length

    def _usual_horizon(self) -> int:
        """Return four weeks, or what comes nearest to that in whole steps of this data."""
        if self.unit is Unit.NUMBER:
            steps = _USUAL_HORIZON_IN_STEPS
        elif self.unit is Unit.MONTH:
            steps = 1
        else:
            steps = max(_USUAL_HORIZON_IN_SECONDS // self.step, 1)
        return steps * self.step

    def _read_length(self, length: str | int, option: str) -> tuple[int, str]:
        """Return a length's count and its word. Refuse one that this data cannot have."""
        match = _LENGTH.fullmatch(str(length).strip().lower())
        if match and int(match["count"]):
            for word in _WORDS_READ[self.unit]:
                if word.startswith(match["word"]) and bool(word) == bool(match["word"]):
                    return int(match["count"]), word
        raise InputError(Option(option), f" must be {_EXAMPLES[self.unit]}, not {length!r}.")

    def refuse_strays(self, data: Transactions, horizon: int) -> None:
        """Refuse data in which a gap of over two horizons cuts off at most 1% of transactions.

        One mistyped year would move the window, or stretch the past. Early strays do less harm,
        and are refused only if their gap is over half of the timeline.
        """
        ticks = np.sort(self.ticks(data.require_times("a forecast")[data.timed]))
        most_strays = len(ticks) // _TRANSACTIONS_PER_STRAY
        gaps = np.diff(ticks)
        for gap in reversed(np.flatnonzero(gaps > _HORIZONS_IN_A_GAP * horizon)):
            count_before = gap + 1
            count_after = len(ticks) - count_before
            before = self._spell_day(ticks[gap])
            after = self._spell_day(ticks[gap + 1])
            if count_after <= most_strays:
                side = "later"
                remedy = Setting(until=before)
            elif count_before <= most_strays and gaps[gap] > self.span / 2:
                side = "earlier"
                remedy = Setting(since=after)
            else:
                continue
            raise InputError(
                f"{data.source} has no transactions between {before} and {after}, and very few "
                f"{side}. Correct those times, or add ",
                remedy,
                ".",
            )

    def _spell_day(self, tick: int) -> str:
        """Word a tick as its day, or as its period's number."""
        (time,) = self.times([tick])
        return str(time if self.unit is Unit.NUMBER else time.astype("datetime64[D]"))

    def period(self, horizon: int | None = None) -> int:
        """Choose the ticks in a period of a series, in whole weeks, days or hours if possible.

        It is about a quarter of the horizon, and long enough to give about 156 periods at most.
        """
        wanted = max(self.span // _MOST_PERIODS, 1)
        if horizon:
            wanted = max(wanted, horizon // _PERIODS_IN_A_HORIZON)
        cycle = self._longest_cycle(within=horizon or self.span // _FEWEST_PERIODS)
        return max(round(wanted / cycle), 1) * cycle

    def _longest_cycle(self, within: int) -> int:
        """Return a week, a day or an hour, if one fits and is whole steps long; or else a step."""
        if self.unit is Unit.SECOND:
            for cycle in (_WEEK, _DAY, _HOUR):
                if cycle <= within and cycle % self.step == 0:
                    return cycle
        return self.step

    def name(self, period: int) -> str:
        """Word a period in the longest unit that divides it, such as "week" or "3 days"."""
        words = _WORDS_WRITTEN[self.unit]
        word = next(word for word, ticks in words.items() if period % ticks == 0)
        count = period // words[word]
        return word if count == 1 else f"{count:,} {word}s"

    def series(
        self, times: Times, values: Units, period: int, *, groups: Positions, group_count: int
    ) -> Series:
        """Sum the values by group and period. What is before the first whole period is left out."""
        period_count = self.span // period
        first_start = self.end - period_count * period
        starts = self.times(first_start + period * np.arange(period_count))

        ticks = self.ticks(times)
        is_inside = ticks >= first_start
        periods = (ticks[is_inside] - first_start) // period
        cells = groups[is_inside] * period_count + periods
        sums = np.bincount(cells, weights=values[is_inside], minlength=group_count * period_count)
        return Series(starts, sums.astype(float).reshape(group_count, period_count))


def _unit_of(distinct_times: Times) -> Unit:
    """Return the unit of these times. Dates are monthly if no two fall in one month."""
    if not np.issubdtype(distinct_times.dtype, np.datetime64):
        return Unit.NUMBER
    months = np.unique(distinct_times.astype(Unit.MONTH.value))
    is_monthly = len(months) == len(distinct_times) and len(months) >= _FEWEST_MONTHS
    return Unit.MONTH if is_monthly else Unit.SECOND


def _as_ticks(times: Times, unit: Unit) -> Ticks:
    return times.astype(unit.value, copy=False).view(np.int64)


def _round_up(number: int, multiple: int) -> int:
    return (number + multiple - 1) // multiple * multiple


def _months_before(midnight: int, months: int) -> int:
    """Return the same day of an earlier month, or the next month's first if it has no such day."""
    day = np.datetime64(midnight, "s").astype("datetime64[D]")
    month = day.astype("datetime64[M]")
    earlier_month = month - months
    earlier_day = min(earlier_month + (day - month), (earlier_month + 1).astype("datetime64[D]"))
    return int(earlier_day.astype("datetime64[s]").astype(np.int64))
