"""What all charts share: their look, their titles, and plain bars."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import altair as alt
import numpy as np

from gainset.model.columns import Column, Format
from gainset.model.messages import printable
from gainset.model.tables import Table
from gainset.writing.display import column_texts

Chart = Any  # Altair has a class for each way of combining charts.
Drawn = tuple[Chart, list[str]]  # With what a reader must be told about it.
BLUE, ORANGE, GREY, INK = "#2f6fb0", "#d9772b", "#c5cbd3", "#1f2933"
MIDDLE_GREY, QUIET = "#9aa5b1", "#52606d"
UNNUMBERED = "split(slice(datum.value, indexof(datum.value, ' ') + 1), '\\n')"
ROW_HEIGHT, LINE_HEIGHT = 20, 13
_LABEL_WIDTH, _MOST_LABEL_LINES = 60, 6
_TITLE_WIDTH, _SUBTITLE_WIDTH = 80, 100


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


def wrapped(text: str, width: int = _LABEL_WIDTH) -> str:
    """On several lines. A text of very many is cut in the middle, as names differ at the end."""
    lines = textwrap.wrap(printable(text), width, break_on_hyphens=False)
    if len(lines) > _MOST_LABEL_LINES:
        lines[_MOST_LABEL_LINES - 3 : -2] = ["…"]
    return "\n".join(lines)


def row_step(labels: Sequence[str]) -> Any:
    return alt.Step(ROW_HEIGHT + LINE_HEIGHT * max(label.count("\n") for label in labels))


def titled(chart: Chart, title: str, *subtitles: str) -> Chart:
    lines = [
        line
        for subtitle in subtitles
        for line in textwrap.wrap(printable(subtitle), _SUBTITLE_WIDTH)
    ]
    return chart.properties(
        title=alt.Title(textwrap.wrap(printable(title), _TITLE_WIDTH), subtitle=lines)
    )


def styled(chart: Chart) -> Chart:
    return (
        chart.configure(
            font="Helvetica Neue, Arial, Liberation Sans, DejaVu Sans, sans-serif",
            padding=16,
            background="white",
        )
        .configure_title(anchor="start", color=INK, fontSize=15, subtitleColor=QUIET, offset=12)
        .configure_axis(
            labelColor=INK,
            labelFontSize=11,
            titleColor=QUIET,
            titleFontWeight="normal",
            gridColor="#eceff2",
            domain=False,
            ticks=False,
            labelPadding=6,
        )
        .configure_view(stroke=None)
    )


def label_axis(labels: Sequence[str]) -> Any:
    """Rows are told apart by number, so that equal labels stay rows of their own."""
    axis = alt.Axis(
        labelExpr=UNNUMBERED,
        labelLimit=0,
        labelBaseline="middle",
        labelOffset=alt.expr(f"-{LINE_HEIGHT / 2} * (length(split(datum.value, '\\n')) - 1)"),
    )
    return alt.Y("row:N", title=None, axis=axis, scale=alt.Scale(domain=numbered(labels)))


def numbered(labels: Sequence[str]) -> list[str]:
    return [f"{at} {label}" for at, label in enumerate(labels)]


def bars(
    labels: Sequence[str],
    table: Table,
    value: Column,
    beside: Sequence[Column] = (),
    width: int = 340,
) -> Chart:
    """Horizontal, with each value written after its bar, as the table spells it."""
    written = column_texts(table, value)
    for column in beside:
        written = [
            f"{before}  ·  {column.words.lower()}: {text}" if text else before
            for before, text in zip(written, column_texts(table, column), strict=True)
        ]
    ticks = ".0%" if value.format is Format.SHARE else ",~r"
    base = chart_from(row=numbered(labels), value=table[value], written=written).encode(
        x=alt.X("value:Q", title=printable(value.words), axis=alt.Axis(format=ticks, tickCount=5)),
        y=label_axis(labels),
    )
    colour = alt.condition("datum.value < 0", alt.value(ORANGE), alt.value(BLUE))
    after = base.mark_text(align="left", dx=4, fontSize=11, color=INK)
    return alt.layer(
        base.mark_bar(height=13).encode(color=colour),
        after.transform_calculate(end="max(datum.value, 0)").encode(x="end:Q", text="written:N"),
    ).properties(width=width, height=row_step(labels))
