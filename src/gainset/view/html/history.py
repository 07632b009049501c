"""Value by period, as bars that a template draws: a page must not wait for the charts' engine."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gainset.model.arrays import TINY, Mask
from gainset.model.columns import PERIOD, PERIOD_UTILITY
from gainset.model.figures import Trends
from gainset.model.tables import Table
from gainset.view.html.grid import Grid, page_grid
from gainset.view.names import row_names
from gainset.writing.cell_texts import column_texts


class PeriodBar(NamedTuple):
    """An upright bar, in a picture whose top is at 0 and whose bottom is at 1."""

    time: str
    amount: str
    is_loss: bool
    is_ahead: bool  # It is a forecast.
    top: float
    height: float


@dataclass(frozen=True)
class HistoryPicture:
    title: str
    bars: list[PeriodBar]
    largest: PeriodBar  # Whether a gain or a loss.
    notes: tuple[str, ...]
    grid: Grid


def history_picture(history: Table | None, is_ahead: Mask | None = None) -> HistoryPicture | None:
    """The picture of a history, or None if there are no periods.

    The picture spans the values and zero. With the values 3 and -1 the span is 4, so the first bar
    reaches from 0 down to the baseline at 0.75, and the second from there down to 1.
    """
    if history is None or not len(history):
        return None
    values = history[PERIOD_UTILITY]
    highest = max(values.max(), TINY)
    lowest = min(values.min(), 0)
    span = highest - lowest

    times = column_texts(history, PERIOD)
    amounts = column_texts(history, PERIOD_UTILITY)
    bars = [
        PeriodBar(
            time=time,
            amount=amount,
            is_loss=value < 0,
            is_ahead=is_ahead is not None and is_ahead[period],
            top=(highest - max(value, 0)) / span,
            height=abs(value) / span,
        )
        for period, (time, amount, value) in enumerate(zip(times, amounts, values, strict=True))
    ]
    return HistoryPicture(
        title=history.title,
        bars=bars,
        largest=bars[np.abs(values).argmax()],
        notes=history.notes,
        grid=page_grid(history),
    )


def trend_pictures(table: Table) -> list[tuple[str, HistoryPicture]]:
    """Each row's name and history, if the table's figure is of trends."""
    figure = table.figure
    history = table.history
    if not isinstance(figure, Trends) or history is None:
        return []
    pictures = []
    names = row_names(table, figure.bars.labels)
    for number, (name,) in zip(table[figure.number], names, strict=True):
        own_history = history[history[figure.number] == number]
        if picture := history_picture(own_history, is_ahead=own_history[figure.ahead]):
            pictures.append((f"{number}. {name}", picture))
    return pictures
