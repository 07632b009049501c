"""Draws the figure that a result asks for."""

from typing import cast

import altair as alt
import numpy as np
import vl_convert

from gainset.model.arrays import objects
from gainset.model.columns import ITEMS
from gainset.model.errors import InputError
from gainset.model.figures import Bars, Figure, Hierarchy, Parts, TradeOff, Trends, Weights
from gainset.model.tables import Table
from gainset.view.charts.drawing import (
    INK,
    LINE_HEIGHT,
    UNNUMBERED,
    Chart,
    Drawn,
    bars,
    chart_from,
    label_axis,
    numbered,
    row_step,
    styled,
    titled,
    wrapped,
)
from gainset.view.charts.hierarchy import hierarchy
from gainset.view.charts.series import history_chart, trends
from gainset.view.charts.trade_off import trade_off
from gainset.writing.display import column_texts


def chart_of(table: Table, rows: int | None = None, with_title: bool = True) -> Chart:
    if table.figure is None:
        raise InputError("This kind of result has no chart. Write a table instead.")
    if not len(table):
        raise InputError("There are no rows to draw. Write a table instead.")
    head = table[: rows or table.figure.usual_rows]
    chart, notes = _draw(table.figure, head)
    if len(head) < len(table):
        notes.append(f"The first {len(head):,} of {len(table):,} rows.")
    if not table.complete:
        notes.append("Incomplete: a limit stopped the search.")
    chart = (
        titled(chart, table.title, table.basis, *notes)
        if with_title
        else titled(chart, " ", *notes)
    )
    if not isinstance(table.figure, Parts):
        for part in table.details.values():
            if part.figure and len(part):
                below = titled(_draw(part.figure, part[: part.figure.usual_rows])[0], part.title)
                chart = alt.vconcat(chart, below, spacing=32)
    return styled(chart)


def rendered(chart: Chart, format: str) -> bytes:
    """As "svg" or "png". Nothing is fetched."""
    specification = chart.to_dict(validate=False)
    if format == "png":
        return bytes(vl_convert.vegalite_to_png(specification, scale=2, allowed_base_urls=[]))
    return vl_convert.vegalite_to_svg(specification, allowed_base_urls=[]).encode()


def _draw(figure: Figure, table: Table) -> Drawn:
    match figure:
        case Bars():
            return _bars(figure, table)
        case Parts():
            return _parts(figure, table)
        case Weights():
            return _weights(figure, table)
        case TradeOff():
            return trade_off(figure, table)
        case Hierarchy():
            return hierarchy(figure, table)
        case Trends():
            return trends(figure, table)
    raise TypeError(f"Nothing draws a {type(figure).__name__}.")


def _bars(figure: Bars, table: Table) -> Drawn:
    sides = zip(*(column_texts(table, column) for column in figure.labels), strict=True)
    labels = ["\n→ ".join(map(wrapped, side)) for side in sides]
    notes = [f"{c.words}: {c.meaning}" for c in (*figure.values, *figure.beside)]
    if len(figure.values) == 1:
        return bars(labels, table, figure.values[0], figure.beside), notes
    return alt.hconcat(*(bars(labels, table, value, width=210) for value in figure.values)), notes


def _parts(figure: Parts, table: Table) -> Drawn:
    parts = table.details[figure.detail]
    chart, notes = _draw(cast(Figure, parts.figure), parts)
    if table.history:
        title = alt.Title(table.history.title, fontSize=12, frame="group")
        history = history_chart(table.history, 340).properties(title=title)
        chart = alt.vconcat(chart, history, spacing=24)
        notes += table.history.notes
    return chart, notes


def _weights(figure: Weights, table: Table) -> Drawn:
    labels = list(map(wrapped, column_texts(table, ITEMS)))
    if len(figure.columns) == 1:
        return bars(labels, table, figure.columns[0]), [figure.columns[0].meaning]
    classes = [wrapped(name, 10) for name in figure.classes]
    axis = alt.Axis(
        orient="top",
        labelAngle=0,
        labelLimit=0,
        labelExpr=UNNUMBERED,
        labelBaseline="top",
        labelPadding=6 + LINE_HEIGHT * (1 + max(name.count("\n") for name in classes)),
    )
    cells = chart_from(
        row=numbered(labels) * len(classes),
        label=np.repeat(objects(numbered(classes)), len(labels)),
        weight=np.concatenate([table[column] for column in figure.columns]),
    ).encode(x=alt.X("label:N", title="class", sort=None, axis=axis), y=label_axis(labels))
    scale = alt.Scale(domainMid=0, range=["#eeb183", "#ffffff", "#8db6de"], interpolate="rgb")
    grid = alt.layer(
        cells.mark_rect().encode(color=alt.Color("weight:Q", scale=scale, legend=None)),
        cells.mark_text(color=INK).encode(text=alt.Text("weight:Q", format="+.2f")),
    )
    note = "What each pattern adds to each class's score."
    return grid.properties(width=alt.Step(64), height=row_step(labels)), [note]
