"""Outcome against cost."""

from collections.abc import Iterable

import altair as alt
import numpy as np
from altair.typing import ChartType

from gainset.model.arrays import Positions
from gainset.model.columns import ITEMS
from gainset.model.figures import TradeOff
from gainset.model.tables import Table
from gainset.view.charts.drawing import (
    BLUE,
    INK,
    MIDDLE_GREY,
    Drawing,
    chart_from,
    row_step,
    wrapped,
)
from gainset.view.frontier import MOST_POINTS, Frontier
from gainset.writing.cell_texts import column_texts

_MARGIN_PERCENT = 5  # Of the range of costs, left free before the first point.


def draw_trade_off(figure: TradeOff, itemsets: Table) -> Drawing:
    """A point for each itemset, a line along the frontier, and a key to a few points on it."""
    frontier, labelled = Frontier.of(itemsets[figure.cost], itemsets[figure.outcome])
    plane = _plane(figure, itemsets, frontier=frontier, labelled=labelled)

    notes = ["The line is the frontier: no row of the result gives more for less."]
    if not itemsets[figure.beyond_chance].all():
        notes.append("Hollow points: chance could explain the outcome.")
    if len(itemsets) > MOST_POINTS:
        notes.append(f"In grey: the first {MOST_POINTS:,} of {len(itemsets):,} rows.")
    return Drawing(alt.hconcat(plane, _key(figure, itemsets[labelled], labelled + 1)), notes)


def _plane(
    figure: TradeOff, itemsets: Table, *, frontier: Positions, labelled: Positions
) -> ChartType:
    """The itemsets in grey, the frontier in blue, and a number at each labelled point."""
    costs = itemsets[figure.cost]
    outcomes = itemsets[figure.outcome]
    margin = np.ptp(costs) * _MARGIN_PERCENT / 100
    lowest_cost_shown = max(costs.min() - margin, 0)
    cost_scale = alt.Scale(domainMin=lowest_cost_shown, nice=False)
    outcome_scale = alt.Scale(zero=False, padding=16)

    def points(rows: Positions, **further_columns: Iterable[object]) -> alt.Chart:
        names = column_texts(itemsets[rows], ITEMS)
        chart = chart_from(cost=costs[rows], utility=outcomes[rows], items=names, **further_columns)
        return chart.encode(
            x=alt.X("cost:Q", title=figure.cost.heading, scale=cost_scale),
            y=alt.Y("utility:Q", title=figure.outcome.heading, scale=outcome_scale),
            tooltip=["items:N", "cost:Q", "utility:Q"],
        )

    def dots(rows: Positions, colour: str, size: int, opacity: float) -> alt.Chart:
        chart = points(rows, beyond_chance=itemsets[figure.beyond_chance][rows])
        fill = alt.condition("datum.beyond_chance", alt.value(colour), alt.value("white"))
        marks: alt.Chart = chart.mark_point(stroke=colour, size=size, opacity=opacity)
        return marks.encode(fill=fill)

    first_rows = np.arange(min(len(itemsets), MOST_POINTS))
    all_dots = dots(first_rows, MIDDLE_GREY, size=24, opacity=0.6)
    line = points(frontier).mark_line(interpolate="step-after", color=BLUE)
    frontier_dots = dots(frontier, BLUE, size=45, opacity=1)
    numbers = (
        points(labelled, number=labelled + 1)
        .mark_text(dx=11, dy=11, fontWeight="bold", color=INK)
        .encode(text="number:N")
    )
    return alt.layer(all_dots, line, frontier_dots, numbers).properties(width=440, height=320)


def _key(figure: TradeOff, labelled: Table, numbers: Positions) -> ChartType:
    """The items of each labelled point, after the number of its row."""
    names = [
        name if is_beyond_chance else f"{name} (may be chance)"
        for name, is_beyond_chance in zip(
            column_texts(labelled, ITEMS), labelled[figure.beyond_chance], strict=True
        )
    ]
    lines = [wrapped(f"{number}.  {name}") for number, name in zip(numbers, names, strict=True)]
    entries = chart_from(number=numbers, line=lines)
    key: alt.Chart = entries.mark_text(align="left", x=0, color=INK, lineBreak="\n")
    key = key.encode(y=alt.Y("number:O", axis=None), text="line:N")
    return key.properties(height=row_step(lines))
