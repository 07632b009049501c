"""Outcome against cost."""

from typing import Any

import altair as alt
import numpy as np

from gainset.model.columns import ITEMS
from gainset.model.figures import TradeOff
from gainset.model.tables import Table
from gainset.view.charts.drawing import (
    BLUE,
    INK,
    MIDDLE_GREY,
    Chart,
    Drawn,
    chart_from,
    row_step,
    wrapped,
)
from gainset.writing.display import column_texts

_MOST_POINTS, _MOST_LABELLED_POINTS = 2000, 12


def trade_off(figure: TradeOff, itemsets: Table) -> Drawn:
    costs, utilities = itemsets[figure.cost], itemsets[figure.outcome]
    order = np.lexsort((-utilities, costs))
    frontier = order[np.diff(np.maximum.accumulate(utilities[order]), prepend=-np.inf) > 0]
    named = frontier[
        np.unique(np.linspace(0, len(frontier) - 1, _MOST_LABELLED_POINTS).round().astype(int))
    ]

    # Room before the first point, but no cost below zero.
    from_zero = alt.Scale(domainMin=max(costs.min() - np.ptp(costs) / 20, 0), nice=False)

    def points(rows: Any, **more: Any) -> Chart:
        return chart_from(
            cost=costs[rows],
            utility=utilities[rows],
            items=column_texts(itemsets[rows], ITEMS),
            **more,
        ).encode(
            x=alt.X("cost:Q", title=figure.cost.heading, scale=from_zero),
            y=alt.Y(
                "utility:Q", title=figure.outcome.heading, scale=alt.Scale(zero=False, padding=16)
            ),
            tooltip=["items:N", "cost:Q", "utility:Q"],
        )

    numbers = range(1, len(named) + 1)
    plane = alt.layer(
        points(np.arange(len(costs))[:_MOST_POINTS]).mark_circle(
            color=MIDDLE_GREY, size=30, opacity=0.6
        ),
        points(frontier).mark_line(
            interpolate="step-after", color=BLUE, point=alt.OverlayMarkDef(color=BLUE)
        ),
        points(named, number=numbers)
        .mark_text(dx=-8, dy=-9, fontWeight="bold", color=INK)
        .encode(text="number:N"),
    ).properties(width=440, height=320)
    lines = [
        wrapped(f"{n}.  {text}") for n, text in enumerate(column_texts(itemsets[named], ITEMS), 1)
    ]
    key = chart_from(number=numbers, line=lines).mark_text(
        align="left", x=0, color=INK, lineBreak="\n"
    )
    key = key.encode(y=alt.Y("number:O", axis=None), text="line:N").properties(
        height=row_step(lines)
    )
    notes = ["The line is the frontier: no row of the result gives more for less."]
    if len(costs) > _MOST_POINTS:
        notes.append(f"In grey: the first {_MOST_POINTS:,} of {len(costs):,} rows.")
    return plane | key, notes
