"""Draws the figure that a result asks for."""

import altair as alt
import vl_convert
from altair.typing import ChartType

from gainset.model.errors import InputError
from gainset.model.figures import Bars, Hierarchy, Parts, TradeOff, Trends, Weights
from gainset.model.tables import Table
from gainset.view.charts.bars import FULL_WIDTH, draw_bars
from gainset.view.charts.drawing import Drawing, styled, titled
from gainset.view.charts.hierarchy import draw_hierarchy
from gainset.view.charts.series import draw_trends, history_chart
from gainset.view.charts.trade_off import draw_trade_off
from gainset.view.charts.weights import draw_weights
from gainset.view.names import in_reading_order


def chart_of(table: Table, rows: int | None = None) -> ChartType:
    """The finished chart of the table's first `rows`, over those of its details."""
    if table.figure is None:
        raise InputError("This kind of result has no chart. Write a table instead.")
    if not len(table):
        raise InputError("There are no rows to draw. Write a table instead.")
    row_count = rows or table.figure.usual_rows
    head = in_reading_order(table)[:row_count]
    chart, notes = _draw(head)
    if len(head) < len(table):
        notes.append(f"The first {len(head):,} of {len(table):,} rows.")
    if not table.complete:
        notes.append("Incomplete: a limit stopped the search.")

    chart = titled(chart, table.title, subtitles=[table.basis, *notes])
    if not isinstance(table.figure, Parts):  # That figure is made of its details already.
        chart = _over_details(chart, table)
    return styled(chart)


def rendered(chart: ChartType, format: str) -> bytes:
    """The chart as a file in the format "svg" or "png". Nothing is fetched."""
    specification = chart.to_dict(validate=False)
    if format == "png":
        return bytes(vl_convert.vegalite_to_png(specification, scale=2, allowed_base_urls=[]))
    return vl_convert.vegalite_to_svg(specification, allowed_base_urls=[]).encode()


def _over_details(chart: ChartType, table: Table) -> ChartType:
    """The chart, with one below it for each of the table's details that can be drawn."""
    for detail in table.details.values():
        if detail.figure is not None and len(detail):
            drawing = _draw(detail[: detail.figure.usual_rows])
            chart = alt.vconcat(chart, titled(drawing.chart, detail.title), spacing=32)
    return chart


def _draw(table: Table) -> Drawing:
    """All of the table's rows, in its own kind of figure."""
    figure = table.figure
    match figure:
        case Bars():
            return draw_bars(figure, table)
        case Parts():
            return _draw_parts(figure, table)
        case Weights():
            return draw_weights(figure, table)
        case TradeOff():
            return draw_trade_off(figure, table)
        case Hierarchy():
            return draw_hierarchy(figure, table)
        case Trends():
            return draw_trends(figure, table)
    raise TypeError(f"Nothing draws a {type(figure).__name__}.")


def _draw_parts(figure: Parts, table: Table) -> Drawing:
    """The chart of one of the table's details, over the table's history if it has one."""
    parts = _draw(table.details[figure.detail])
    history = table.history
    if history is None or not len(history):
        return parts
    title = alt.Title(history.title, fontSize=12, frame="group")
    over_time = history_chart(history, width=FULL_WIDTH).properties(title=title)
    chart = alt.vconcat(parts.chart, over_time, spacing=24)
    return Drawing(chart, notes=[*parts.notes, *history.notes])
