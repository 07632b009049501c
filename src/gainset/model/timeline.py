"""Time cut into periods that are counted back from the end, so that the last one is whole."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gainset.model.arrays import Array
from gainset.model.errors import InputError
from gainset.model.messages import Option, Setting
from gainset.model.transactions import Transactions

_HOUR, _DAY = 3600, 86_400
_SECONDS = {"hour": _HOUR, "day": _DAY, "week": 7 * _DAY, "month": 30 * _DAY, "year": 365 * _DAY}
_MOST_PERIODS, _FEWEST_PERIODS = 156, 12


@dataclass(frozen=True)
class Timeline:
    """Times as ticks: seconds, months if the data is monthly, or the data's own whole numbers."""

    unit: str  # NumPy's name for it, or "" for whole numbers.
    start: int
    end: int  # The first tick that the data says nothing about.
    step: int  # All times are whole steps apart.

    @classmethod
    def of(cls, data: Transactions, purpose: str) -> "Timeline":
        times = np.unique(data.require_times(purpose)[data.timed])
        unit = "s" if times.dtype.kind == "M" else ""
        if unit and len(times) > 2 and len(np.unique(times.astype("M8[M]"))) == len(times):
            unit = "M"
        ticks = cls(unit, 0, 0, 1).ticks(times)
        step = int(np.gcd.reduce(np.diff(ticks))) or (_DAY if unit == "s" else 1)
        return cls(unit, int(ticks[0]), int(ticks[-1]) + step, step)

    def ticks(self, times: Array) -> Array:
        return (times.astype(f"M8[{self.unit}]") if self.unit else times).view(np.int64)

    def times(self, ticks: Any) -> Array:
        return (
            np.asarray(ticks, f"M8[{self.unit}]").astype("M8[s]")
            if self.unit
            else np.asarray(ticks)
        )

    def until(self, end: int) -> "Timeline":
        return replace(self, end=end)

    def in_whole(self, period: int) -> "Timeline":
        """Widened to whole periods, which begin at midnight if they are days long."""
        grain = _DAY if self.unit == "s" and not period % _DAY else 1
        end = self.end + -self.end % grain
        return replace(self, start=self.start - (self.start - end) % period, end=end)

    def spell(self, start: int, end: int) -> str:
        first, last = self.times([start, end - 1 if self.unit != "M" else end])
        if self.unit:
            shown = "D" if self.unit == "M" or end - start >= 2 * _DAY else "m"
            first, last = (
                time.astype(f"M8[{shown}]") for time in (first, last - (self.unit == "M"))
            )
        return f"{first} to {last}".replace("T", " ")

    def length(self, horizon: str | int | None, option: str = "horizon") -> int:
        """A horizon such as "4w", in ticks. None is four weeks, or what is nearest in this data."""
        if horizon is None:
            return {"": 4, "M": 1, "s": max(28 * _DAY // self.step, 1)}[self.unit] * self.step
        match = re.fullmatch(r"(\d{1,15}) *([a-z]*?)s?", str(horizon).strip().lower())
        count, word = (int(match[1]), match[2]) if match else (0, "")
        unit = next((name for name in _SECONDS if word and name.startswith(word)), word)
        known = {"": {"": 1}, "s": _SECONDS, "M": {"month": 1, "year": 12}}[self.unit]
        if not count or unit not in known:
            example = {
                "": "a plain number such as 4, as the times in the data are",
                "s": "a length such as 12h, 10d, 4w or 3m",
                "M": "in months, such as 3m, as the data is",
            }
            raise InputError(Option(option), f" must be {example[self.unit]}, not {horizon!r}.")
        length = count * known[unit]
        if length % self.step:
            raise InputError(
                Setting(**{option: horizon}),
                f" does not fit the data, whose times are a whole "
                f"{self.name(self.step)} apart. Raise it to a multiple of that.",
            )
        if length > self.end - self.start:
            raise InputError(Setting(**{option: horizon}), " is longer than the data. Shorten it.")
        return length

    def refuse_strays(self, data: Transactions, horizon: int) -> None:
        """One mistyped year would move the window, or stretch the past."""
        ticks = np.sort(self.ticks(data.require_times("a forecast")[data.timed]))
        gaps, few = np.diff(ticks), len(ticks) // 100
        for at in np.flatnonzero(gaps > 2 * horizon)[::-1]:
            late, early = len(gaps) - at <= few, at < few and gaps[at] > (self.end - self.start) / 2
            if late or early:
                before, after = (
                    f"{time}"[:10] if self.unit else time for time in self.times(ticks[at : at + 2])
                )
                raise InputError(
                    f"{data.source} has no transactions between {before} and {after}, and very few "
                    f"{'later' if late else 'earlier'}. Correct those times, or add ",
                    Setting(until=str(before)) if late else Setting(since=str(after)),
                    ".",
                )

    def period(self, horizon: int | None = None) -> int:
        """For series: about a quarter of the horizon, in whole weeks or days if it can be."""
        wanted = max((horizon or 0) // 4, (self.end - self.start) // _MOST_PERIODS, 1)
        longest = horizon or (self.end - self.start) // _FEWEST_PERIODS
        cycles = [7 * _DAY, _DAY, _HOUR] if self.unit == "s" else []
        grain = next((c for c in cycles if c <= longest and c % self.step == 0), self.step)
        return max(round(wanted / grain), 1) * grain

    def name(self, period: int) -> str:
        """Such as "week" or "3 days"."""
        units = {
            "": {"period": 1},
            "M": {"month": 1},
            "s": {"week": 7 * _DAY, "day": _DAY, "hour": _HOUR, "second": 1},
        }
        word, size = next(unit for unit in units[self.unit].items() if period % unit[1] == 0)
        return word if period == size else f"{period // size:,} {word}s"

    def series(
        self, times: Array, values: Array, groups: Array, count: int, period: int
    ) -> tuple[Array, Array]:
        """The starts of the whole periods, and each group's sum in them."""
        periods = (self.end - self.start) // period
        first = self.end - periods * period
        inside = (ticks := self.ticks(times)) >= first
        cells = groups[inside] * periods + (ticks[inside] - first) // period
        sums = np.bincount(cells, values[inside], count * periods).reshape(count, periods)
        return self.times(first + period * np.arange(periods)), sums
