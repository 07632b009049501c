"""Ranked bars, split by each item's share, over a matrix that shows which items each holds."""

import altair as alt
import numpy as np

from gainset.mining.evidence import items_in, ratio, scores_on
from gainset.model.arrays import Array, row_of_entries, row_sums, sums_by
from gainset.model.itemsets import Itemsets
from gainset.view.drawing import (
    BLUE,
    GREY,
    INK,
    PALETTE,
    Chart,
    chart_from,
    label_axis,
    numbered,
    shortened,
)

_MOST_ITEMS, _COLUMN_WIDTH = 60, 24


def itemset_chart(itemsets: Itemsets) -> tuple[Chart, list[str]]:
    """The chart, and what a reader must be told about it."""
    lists, ranks = itemsets.lists, row_of_entries(itemsets.lists.starts) + 1
    parts, split = _parts(itemsets)
    labels, places = _item_rows(itemsets, parts)
    colours = _colours(places, ranks, len(labels))
    entries = chart_from(
        rank=ranks,
        row=np.array(numbered(labels))[places],
        place=places,
        item=itemsets.catalog.distinct_names[lists.values],
        utility=parts,
        colour=colours[places],
    )
    width = alt.Step(max(_COLUMN_WIDTH, min(360 // len(itemsets), 60)))
    rank = alt.X("rank:O", title=None, axis=alt.Axis(labelAngle=0))
    colour = alt.Color("colour:N", scale=None)
    height = alt.Y(
        "utility:Q",
        title="predicted utility" if itemsets.kind == "forecast" else "utility",
        axis=alt.Axis(tickCount=5),
    )
    whole = chart_from(rank=range(1, len(itemsets) + 1), utility=itemsets.numbers("utility"))

    notes = [
        "Each bar is an itemset, split by its items' shares. The dots below name the items."
    ] * split
    if split:
        top = entries.mark_bar(stroke="white", strokeWidth=0.5).encode(
            x=rank,
            y=height,
            color=colour,
            order=alt.Order("place:Q", sort="descending"),
            tooltip=["item:N", "utility:Q"],
        )
    else:
        top = whole.mark_bar(color=BLUE).encode(x=rank, y=height)
    for column, meaning in {
        "gain": "what a bundle adds to those before it",
        "last_window": "the last window",
    }.items():
        if column in itemsets.columns:
            marks = chart_from(rank=range(1, len(itemsets) + 1), utility=itemsets.numbers(column))
            top += marks.mark_tick(color=INK, thickness=2).encode(x=rank, y=height)
            notes.append(f"The black line is {meaning}.")

    rows = label_axis(labels, grid=True)
    matrix = alt.layer(
        entries.mark_line(color="#9aa5b1", strokeWidth=1).encode(x=rank, y=rows, detail="rank:O"),
        entries.mark_circle(size=90, opacity=1).encode(
            x=rank, y=rows, color=colour, tooltip=["item:N", "utility:Q"]
        ),
    )
    chart = alt.vconcat(
        top.properties(width=width, height=190),
        matrix.properties(width=width, height=alt.Step(15)),
        spacing=6,
    )
    return chart, notes


def _colours(places: Array, ranks: Array, count: int) -> Array:
    """Colours come round again, but where they can, not within one bar."""
    colours: list[str] = []
    for place in range(min(count, _MOST_ITEMS)):
        beside = places[np.isin(ranks, ranks[places == place]) & (places < place)]
        colours.append(
            min(
                PALETTE,
                key=lambda c: (sum(colours[other] == c for other in beside), colours.count(c)),
            )
        )
    return np.array([*colours, GREY])


def _parts(itemsets: Itemsets) -> tuple[Array, bool]:
    """Each entry's part of its row's utility, and whether that is known."""
    starts, data = itemsets.lists.starts, itemsets.data
    rows = row_of_entries(starts)
    weights = (
        np.ones(len(rows))
        if data is None
        else scores_on(data, starts, items_in(itemsets, data)).by_entry
    )
    shares = np.nan_to_num(ratio(weights, row_sums(starts, weights)[rows]))
    return shares * itemsets.numbers("utility")[rows], data is not None


def _item_rows(itemsets: Itemsets, parts: Array) -> tuple[list[str], Array]:
    """The matrix's labels, in order of first appearance, and each entry's row."""
    items, firsts, entries = np.unique(
        itemsets.lists.values, return_index=True, return_inverse=True
    )
    shown = np.argsort(-sums_by(entries, np.abs(parts), len(items)), kind="stable")[:_MOST_ITEMS]
    shown = shown[np.argsort(row_of_entries(itemsets.lists.starts)[firsts[shown]], kind="stable")]
    places = np.full(len(items), len(shown))
    places[shown] = np.arange(len(shown))
    labels = list(map(shortened, itemsets.catalog.distinct_names[items[shown]]))
    return labels + [f"{len(items) - len(shown):,} smaller items"] * (
        len(items) > len(shown)
    ), places[entries]
