"""The explorer's data, cut down to the level, the period and the lines that the page asks for."""

import threading
from dataclasses import replace
from functools import lru_cache
from typing import Any

from gainset.explorer.asking import Asked
from gainset.model.messages import Option
from gainset.model.transactions import Transactions
from gainset.reading.cells.dates import span_of
from gainset.reading.kept import Reading, conditions_together
from gainset.reading.options import PERIOD, Moment, ReadOptions
from gainset.reading.reader import read_with
from gainset.reading.scanning import Scan
from gainset.recommending.recommender import Recommender

_SCOPE = ("level", *PERIOD, "where")  # The reading options that the page can set.
_SCOPES_KEPT = 3


class ExploredData:
    """The data as the command read it, and as it is within each scope that the page asks for."""

    def __init__(self, source: Scan, whole: Transactions) -> None:
        self.whole = whole
        self._source = source
        self._narrow_cached = lru_cache(maxsize=_SCOPES_KEPT)(self._narrow)
        self._reading = threading.Lock()  # The page's requests come together, and share the work.

    def within(self, asked: Asked) -> Transactions:
        """The transactions within the scope asked for."""
        scope = _scope_of(asked)
        with self._reading:
            if not scope:
                return self.whole
            return self._narrow_cached(**scope)

    def recommender(self, asked: Asked, keeping: tuple[str, ...]) -> Recommender:
        """One that is fitted within the scope, with these switches on. It is kept with the data."""
        data = self.within(asked)
        with self._reading:
            fitted = data.derived(_recommenders)
            if keeping not in fitted:
                recommender = Recommender(
                    keep_fees="keep_fees" in keeping,
                    keep_discontinued="keep_discontinued" in keeping,
                )
                fitted[keeping] = recommender.fit(data)
            return fitted[keeping]

    def source_within(self, asked: Asked) -> Scan:
        """The source with the options that give those transactions, for a command to copy.

        The page narrows what the command chose, and never widens it.
        """
        options, scope = self._source.options, _scope_of(asked)
        if "level" in scope:
            options = replace(options, level=(scope["level"],))
        if "where" in scope:
            where = conditions_together(self.whole, options.where, [scope["where"]])
            options = replace(options, where=where)
        if not scope.keys().isdisjoint(PERIOD):
            # A `last` becomes its first day, or it would move with an earlier end.
            starts = self._spans(Reading.of(self.whole).since, Reading.of(self.within(asked)).since)
            since = max(starts, key=lambda moment: starts[moment][0], default=None)
            options = replace(options, since=since, last=None)
        if "until" in scope:
            ends = self._spans(options.until, scope["until"])
            options = replace(options, until=min(ends, key=lambda moment: ends[moment][1]))
        return Scan(self._source.source, options)

    def _spans(self, *moments: Moment) -> dict[Moment, tuple[Any, Any]]:
        """The start and the end of each day, month or year that is given."""
        times = self.whole.require_times("a period")
        given = [moment for moment in moments if moment is not None]
        return {moment: span_of(moment, Option("since"), times) for moment in given}

    def _narrow(self, **scope: str) -> Transactions:
        return read_with(self.whole, ReadOptions.of(scope))


def _recommenders(data: Transactions) -> dict[tuple[str, ...], Recommender]:
    return {}


def _scope_of(asked: Asked) -> dict[str, str]:
    return {name: asked.last(name) for name in _SCOPE if name in asked}
