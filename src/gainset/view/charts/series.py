"""Charts over time."""

from collections.abc import Sequence

import altair as alt
import numpy as np
from altair.typing import ChartType

from gainset.model.columns import PERIOD, PERIOD_UTILITY
from gainset.model.figures import Trends
from gainset.model.tables import Table, item_lists_of
from gainset.view.charts.bars import draw_bars
from gainset.view.charts.drawing import BLUE, ORANGE, Drawing, chart_from, wrapped

_NAMES_IN_A_PANEL = 3

# In characters.
_PANEL_TITLE_WIDTH = 38
_PANEL_SUBTITLE_WIDTH = 42

# In pixels.
_GAP_BETWEEN_BARS = 1
_THINNEST_BAR = 1
_THICKEST_BAR = 40

# A Vega expression that shortens "January" to "Jan", and leaves other labels alone.
_SHORT_MONTHS = "replace(datum.label, /^([A-Z][a-z]{2})[a-z]+$/, '$1')"


def _has_dates(history: Table) -> bool:
    """Whether its times are dates, and not the numbers of periods."""
    return np.issubdtype(history[PERIOD].dtype, np.datetime64)


def _times(history: Table) -> list[str] | list[int]:
    """The times as a chart takes them. Dates are marked as UTC, so that no time zone moves them."""
    if _has_dates(history):
        return [f"{time}Z" for time in history[PERIOD]]
    return [int(period) for period in history[PERIOD]]


def _time_axis(history: Table) -> alt.X:
    """The axis for a field `time` that holds what `_times` gives."""
    if _has_dates(history):
        axis = alt.Axis(grid=False, tickCount=4, labelExpr=_SHORT_MONTHS)
        return alt.X("time:T", title=None, scale=alt.Scale(type="utc"), axis=axis)
    scale = alt.Scale(zero=False, nice=False)
    return alt.X("time:Q", title=None, scale=scale, axis=alt.Axis(grid=False))


def history_chart(history: Table, width: int) -> alt.Chart:
    """An upright bar for each period."""
    room_for_a_bar = width / len(history) - _GAP_BETWEEN_BARS
    thickness = min(max(room_for_a_bar, _THINNEST_BAR), _THICKEST_BAR)
    periods = chart_from(time=_times(history), utility=history[PERIOD_UTILITY])
    utility_axis = alt.Y("utility:Q", title=None, axis=alt.Axis(tickCount=4))
    bars: alt.Chart = periods.mark_bar(color=BLUE, size=thickness)
    return bars.encode(x=_time_axis(history), y=utility_axis).properties(width=width, height=130)


def draw_trends(figure: Trends, table: Table) -> Drawing:
    """A small panel with each row's history; or plain bars, if there is no history."""
    history = table.history
    if history is None or not len(history):
        return draw_bars(figure.bars, table)

    itemsets = item_lists_of(table, figure.bars.labels[0])
    names_by_row = itemsets.spelt(itemsets.catalog.distinct_names)
    panels = []
    for number, names in zip(table[figure.number], names_by_row, strict=True):
        row_history = history[history[figure.number] == number]
        lines = _trend_lines(figure, row_history)
        panels.append(lines.properties(width=230, height=90, title=_panel_title(number, names)))

    notes = [f"{history.title}. Each has its own scale."]
    if history[figure.ahead].any():
        notes.append("The forecast is orange.")
    return Drawing(alt.concat(*panels, columns=3, spacing=20), notes)


def _trend_lines(figure: Trends, history: Table) -> ChartType:
    """One row's past in blue, and its forecast in orange."""
    is_forecast = history[figure.ahead]
    # The orange line starts a period early, so that it meets the blue one.
    leads_to_forecast = np.append(is_forecast[1:], is_forecast[-1])
    axis = alt.Axis(tickCount=3, format="~s", minExtent=34)
    periods = chart_from(
        time=_times(history),
        utility=history[PERIOD_UTILITY],
        ahead=is_forecast,
        onward=leads_to_forecast,
    ).encode(x=_time_axis(history), y=alt.Y("utility:Q", title=None, axis=axis))
    past = periods.transform_filter("!datum.ahead").mark_line(color=BLUE, strokeWidth=1.5)
    forecast = periods.transform_filter("datum.onward").mark_line(color=ORANGE, strokeWidth=2.5)
    return alt.layer(past, forecast)


def _panel_title(number: int, names: Sequence[str]) -> alt.Title:
    """The row's number and its first item, over its next few items."""
    # Blank lines stand in for missing names, so that the panels stay level.
    blanks = [""] * _NAMES_IN_A_PANEL
    first_name, *further_names = [*names, *blanks][:_NAMES_IN_A_PANEL]
    title = wrapped(f"{number}. {first_name}", width=_PANEL_TITLE_WIDTH)
    subtitle_lines = []
    for name in further_names:
        text = wrapped(name, width=_PANEL_SUBTITLE_WIDTH) or " "
        subtitle_lines += text.split("\n")
    return alt.Title(
        title.split("\n"), subtitle=subtitle_lines, fontSize=11, subtitleFontSize=10, offset=4
    )
