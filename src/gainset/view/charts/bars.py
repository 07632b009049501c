"""A named bar for each row."""

from collections.abc import Sequence

import altair as alt
from altair.typing import ChartType

from gainset.model.columns import Column, Format
from gainset.model.figures import Bars
from gainset.model.messages import printable
from gainset.model.tables import Table
from gainset.view.charts.drawing import (
    BLUE,
    INK,
    ORANGE,
    Drawing,
    chart_from,
    label_axis,
    numbered,
    row_step,
    wrapped,
)
from gainset.view.names import LIKE_ROW, row_names
from gainset.writing.cell_texts import column_texts

# In pixels.
FULL_WIDTH = 340
_WIDTH_BESIDE_OTHERS = 210

# In the notation of d3-format.
_PERCENT_TICKS = ".0%"
_NUMBER_TICKS = ",~r"


def draw_bars(figure: Bars, table: Table) -> Drawing:
    """A panel of bars for each of the figure's values, and what its columns mean."""
    labels = ["\n→ ".join(map(wrapped, sides)) for sides in row_names(table, figure.labels)]
    if any(label.startswith(LIKE_ROW) for label in labels):
        labels = [f"{number}. {label}" for number, label in enumerate(labels, start=1)]
    notes = [f"{column.words}: {column.meaning}" for column in figure.values + figure.beside]
    if len(figure.values) == 1:
        return Drawing(bar_chart(labels, table, figure.values[0], beside=figure.beside), notes)
    panels = [
        bar_chart(labels, table, value, width=_WIDTH_BESIDE_OTHERS) for value in figure.values
    ]
    return Drawing(alt.hconcat(*panels), notes)


def bar_chart(
    labels: Sequence[str],
    table: Table,
    value: Column,
    *,
    beside: Sequence[Column] = (),
    width: int = FULL_WIDTH,
) -> ChartType:
    """Horizontal bars of one column, each with its value written after it."""
    tick_format = _PERCENT_TICKS if value.format is Format.SHARE else _NUMBER_TICKS
    value_axis = alt.Axis(format=tick_format, tickCount=5)
    rows = chart_from(
        row=numbered(labels), value=table[value], written=_captions(table, value, beside)
    ).encode(
        x=alt.X("value:Q", title=printable(value.words), axis=value_axis), y=label_axis(labels)
    )

    colour = alt.condition("datum.value < 0", alt.value(ORANGE), alt.value(BLUE))
    bars = rows.mark_bar(height=13).encode(color=colour)
    captions = (
        rows.mark_text(align="left", dx=4, fontSize=11, color=INK)
        .transform_calculate(end="max(datum.value, 0)")  # That of a loss stands right of zero.
        .encode(x="end:Q", text="written:N")
    )
    return alt.layer(bars, captions).properties(width=width, height=row_step(labels))


def _captions(table: Table, value: Column, beside: Sequence[Column]) -> list[str]:
    """What is written after each bar, as the table spells it: "1,250.00  ·  orders: 31"."""
    captions = column_texts(table, value)
    for column in beside:
        for row, text in enumerate(column_texts(table, column)):
            if text:
                captions[row] += f"  ·  {column.words.lower()}: {text}"
    return captions
