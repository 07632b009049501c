"""Charts over time."""

from typing import Any, cast

import altair as alt
import numpy as np

from gainset.model.catalog import ItemLists
from gainset.model.columns import ITEMS, PERIOD, PERIOD_UTILITY
from gainset.model.figures import Trends
from gainset.model.tables import Table
from gainset.view.charts.drawing import BLUE, ORANGE, Chart, Drawn, bars, chart_from, wrapped
from gainset.writing.display import column_texts

_NAMES_A_PANEL = 3


def _times(history: Table) -> tuple[list[Any], Any]:
    times = history[PERIOD]
    if times.dtype.kind != "M":
        return times.tolist(), alt.X(
            "time:Q", title=None, scale=alt.Scale(zero=False, nice=False), axis=alt.Axis(grid=False)
        )
    axis = alt.Axis(
        grid=False, tickCount=4, labelExpr="replace(datum.label, /^([A-Z][a-z]{2})[a-z]+$/, '$1')"
    )
    return [f"{time}Z" for time in times], alt.X(
        "time:T", title=None, scale=alt.Scale(type="utc"), axis=axis
    )


def history_chart(history: Table, width: int) -> Chart:
    times, x = _times(history)
    columns = chart_from(time=times, utility=history[PERIOD_UTILITY]).mark_bar(
        color=BLUE, size=min(max(width / len(times) - 1, 1), 40)
    )
    y = alt.Y("utility:Q", title=None, axis=alt.Axis(tickCount=4))
    return columns.encode(x=x, y=y).properties(width=width, height=130)


def trends(figure: Trends, table: Table) -> Drawn:
    history = table.history
    if not history:
        return bars(list(map(wrapped, column_texts(table, ITEMS))), table, figure.value), []
    lists, panels = cast(ItemLists, table.cells[ITEMS]), []
    for number, names in zip(
        table[figure.number], lists.spelt(lists.catalog.distinct_names), strict=True
    ):
        own = history[history[figure.number] == number]
        (times, x), ahead = _times(own), own[figure.ahead]
        y = alt.Y("utility:Q", title=None, axis=alt.Axis(tickCount=3, format="~s", minExtent=34))
        line = chart_from(
            time=times,
            utility=own[PERIOD_UTILITY],
            ahead=ahead,
            onward=np.append(ahead[1:], ahead[-1]),
        ).encode(x=x, y=y)
        panel = alt.layer(
            line.transform_filter("!datum.ahead").mark_line(color=BLUE, strokeWidth=1.5),
            line.transform_filter("datum.onward").mark_line(color=ORANGE, strokeWidth=2.5),
        )
        first, *others = [*names, " ", " "][:_NAMES_A_PANEL]
        title = alt.Title(
            wrapped(f"{number}. {first}", 38).split("\n"),
            subtitle=[line or " " for name in others for line in wrapped(name, 42).split("\n")],
            fontSize=11,
            subtitleFontSize=10,
            offset=4,
        )
        panels.append(panel.properties(width=230, height=90, title=title))
    notes = [f"{history.title}. Each has its own scale."]
    if history[figure.ahead].any():
        notes.append("The forecast is orange.")
    return alt.concat(*panels, columns=3, spacing=20), notes
