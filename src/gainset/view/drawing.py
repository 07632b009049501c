"""What all charts share: their look, their titles, and plain bars."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import altair as alt
import numpy as np

from gainset.model.arrays import Array
from gainset.model.errors import printable

Chart = Any  # Altair has a class for each way of combining charts.
BLUE, ORANGE, GREY, INK = "#2f6fb0", "#d9772b", "#c5cbd3", "#1f2933"
PALETTE = [
    BLUE,
    ORANGE,
    "#3d9970",
    "#c44e62",
    "#8067b7",
    "#2aa5b8",
    "#b59a1d",
    "#d27ab0",
    "#8a6a4f",
]
ROW_HEIGHT = 20
_LABEL_LENGTH = 52


def chart_from(**columns: Iterable[Any]) -> Chart:
    """Users' text enters a chart only here, as data, and never as part of an expression."""
    cells = [
        column.tolist() if isinstance(column, np.ndarray) else column for column in columns.values()
    ]
    rows = [
        {name: None if cell != cell else cell for name, cell in zip(columns, row, strict=True)}
        for row in zip(*cells, strict=True)
    ]
    return alt.Chart({"values": rows})


def shortened(text: str, length: int = _LABEL_LENGTH) -> str:
    """Cut in the middle, as names of one family differ at the end."""
    text, head = printable(text), length * 3 // 5
    return text if len(text) <= length else f"{text[:head]}…{text[head + 1 - length :]}"


def wrapped(text: str, lines: int = 3) -> str:
    return "\n".join(textwrap.wrap(printable(text), 64, max_lines=lines, placeholder=" …"))


def titled(chart: Chart, title: str, *subtitles: str) -> Chart:
    lines = [line for subtitle in subtitles for line in textwrap.wrap(printable(subtitle), 100)]
    return chart.properties(title=alt.Title(textwrap.wrap(printable(title), 80), subtitle=lines))


def styled(chart: Chart) -> Chart:
    return (
        chart.configure(
            font="Helvetica Neue, Arial, Liberation Sans, DejaVu Sans, sans-serif",
            padding=16,
            background="white",
        )
        .configure_title(anchor="start", color=INK, fontSize=15, subtitleColor="#52606d", offset=12)
        .configure_axis(
            labelColor=INK,
            labelFontSize=11,
            titleColor="#52606d",
            titleFontWeight="normal",
            gridColor="#eceff2",
            domain=False,
            ticks=False,
            labelPadding=6,
        )
        .configure_view(stroke=None)
    )


def label_axis(labels: Sequence[str], grid: bool = False) -> Any:
    """Rows are told apart by number, so that equal labels stay rows of their own."""
    axis = alt.Axis(
        labelExpr="split(slice(datum.value, indexof(datum.value, ' ') + 1), '\\n')",
        labelLimit=0,
        labelBaseline="middle",
        grid=grid,
    )
    return alt.Y("row:N", title=None, axis=axis, scale=alt.Scale(domain=numbered(labels)))


def numbered(labels: Sequence[str]) -> list[str]:
    return [f"{at} {label}" for at, label in enumerate(labels)]


def bars(
    labels: Sequence[str],
    values: Array,
    title: str,
    spelling: str = "",
    width: int = 340,
) -> Chart:
    """Horizontal, with each value written beside its bar."""
    spelling = spelling or (",.0f" if np.abs(values).max() >= 1000 else ",.4~r")
    lines = max((label.count("\n") for label in labels), default=0)
    base = chart_from(row=numbered(labels), value=values).encode(
        x=alt.X("value:Q", title=title, axis=alt.Axis(format=spelling, tickCount=5)),
        y=label_axis(labels),
    )
    colour = alt.condition("datum.value < 0", alt.value(ORANGE), alt.value(BLUE))
    written = base.mark_text(align="left", dx=4, fontSize=11, color=INK).transform_calculate(
        end="max(datum.value, 0)"
    )
    return alt.layer(
        base.mark_bar(height=13).encode(color=colour),
        written.encode(x="end:Q", text=alt.Text("value:Q", format=spelling)),
    ).properties(width=width, height=alt.Step(ROW_HEIGHT + 13 * lines))
