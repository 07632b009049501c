"""The chart for each kind of result."""

from collections.abc import Callable
from typing import Any, cast

import altair as alt
import numpy as np
import vl_convert

from gainset.formats.display import cells_of, hierarchy
from gainset.model.errors import InputError
from gainset.model.itemsets import Itemsets
from gainset.model.tables import Table
from gainset.view.drawing import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    ROW_HEIGHT,
    Chart,
    bars,
    chart_from,
    label_axis,
    numbered,
    shortened,
    styled,
    titled,
    wrapped,
)
from gainset.view.itemset_chart import itemset_chart

Drawn = tuple[Chart, list[str]]  # With what a reader must be told about it.
_MOST_POINTS, _MOST_LABELLED_POINTS, _INDENT = 2000, 12, 16


def has_chart(table: Table) -> bool:
    return table.kind in _KINDS and len(table) > 0


def chart_of(table: Table, rows: int | None = None) -> Chart:
    if not has_chart(table):
        raise InputError(
            f"{'This kind of result has no chart' if len(table) else 'There are no rows to draw'}. "
            "Write a table instead."
        )
    draw, usual = _KINDS[table.kind]
    head = table[: rows or usual]
    chart, notes = draw(head)
    notes += [f"The first {len(head):,} of {len(table):,} rows."] * (len(head) < len(table))
    notes += ["Incomplete: a limit stopped the search."] * (not table.complete)
    chart = titled(chart, table.title, *notes)
    if tried := table.details.get("backtest"):
        chart = alt.vconcat(chart, titled(_backtest(tried)[0], tried.title), spacing=32)
    return styled(chart)


def rendered(chart: Chart, format: str) -> bytes:
    """As "svg" or "png". Nothing is fetched."""
    specification = chart.to_dict(validate=False)
    if format == "png":
        return bytes(vl_convert.vegalite_to_png(specification, scale=2, allowed_base_urls=[]))
    return vl_convert.vegalite_to_svg(specification, allowed_base_urls=[]).encode()


def _texts(table: Table, column: str = "items") -> list[str]:
    return cells_of(column, table.columns[column])


def _times(history: Table) -> tuple[list[Any], Any]:
    times = history.numbers("time")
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


def _itemsets(itemsets: Itemsets) -> Drawn:
    if len(itemsets.lists.values) > len(itemsets):
        return itemset_chart(itemsets)
    value = "utility" if "utility" in itemsets.columns else "cost"
    return bars(list(map(shortened, _texts(itemsets))), itemsets.numbers(value), value), []


def history_chart(history: Table, width: int) -> Chart:
    times, x = _times(history)
    area = chart_from(time=times, utility=history.numbers("utility")).mark_area(
        interpolate="step", color=BLUE, opacity=0.85
    )
    return area.encode(
        x=x, y=alt.Y("utility:Q", title=None, axis=alt.Axis(tickCount=4))
    ).properties(width=width, height=130)


def _evidence(evidence: Itemsets) -> Drawn:
    parts = evidence.details["parts"]
    chart = bars(
        list(map(shortened, _texts(parts))),
        parts.numbers("utility"),
        "utility in these transactions",
    )
    if evidence.history:
        chart = alt.vconcat(
            chart,
            history_chart(evidence.history, 340).properties(
                title=alt.Title(evidence.history.title, fontSize=12, frame="group")
            ),
            spacing=24,
        )
    return chart, []


def _rules(rules: Table) -> Drawn:
    sides = zip(_texts(rules, "antecedent"), _texts(rules, "consequent"), strict=True)
    labels = [f"{shortened(before, 80)}\n→ {shortened(after, 80)}" for before, after in sides]
    return bars(labels, rules.numbers("confidence"), "confidence", ".0%", 260), []


def _costs(itemsets: Table) -> Drawn:
    costs, utilities = itemsets.numbers("average_cost"), itemsets.numbers("average_utility")
    order = np.lexsort((-utilities, costs))
    frontier = order[np.diff(np.maximum.accumulate(utilities[order]), prepend=-np.inf) > 0]
    named = frontier[
        np.unique(np.linspace(0, len(frontier) - 1, _MOST_LABELLED_POINTS).round().astype(int))
    ]

    def points(rows: Any, **more: Any) -> Chart:
        return chart_from(
            cost=costs[rows], utility=utilities[rows], items=_texts(itemsets[rows]), **more
        ).encode(
            x=alt.X("cost:Q", title="average cost", scale=alt.Scale(zero=False, padding=16)),
            y=alt.Y("utility:Q", title="average utility", scale=alt.Scale(zero=False, padding=16)),
            tooltip=["items:N", "cost:Q", "utility:Q"],
        )

    numbers = range(1, len(named) + 1)
    plane = alt.layer(
        points(np.arange(len(costs))[:_MOST_POINTS]).mark_circle(
            color="#9aa5b1", size=30, opacity=0.6
        ),
        points(frontier).mark_line(
            interpolate="step-after", color=BLUE, point=alt.OverlayMarkDef(color=BLUE)
        ),
        points(named, number=numbers)
        .mark_text(dx=-8, dy=-9, fontWeight="bold", color=INK)
        .encode(text="number:N"),
    ).properties(width=440, height=320)
    key = chart_from(
        number=numbers,
        line=[f"{n}.  {wrapped(text, 1)}" for n, text in enumerate(_texts(itemsets[named]), 1)],
    )
    key = key.mark_text(align="left", x=0, color=INK).encode(
        y=alt.Y("number:O", axis=None), text="line:N"
    )
    notes = ["The line is the frontier: no row of the result gives more for less."]
    notes += [f"In grey: the first {_MOST_POINTS:,} of {len(costs):,} rows."] * (
        len(costs) > _MOST_POINTS
    )
    return plane | key, notes


def _patterns(patterns: Table) -> Drawn:
    labels = list(map(wrapped, _texts(patterns)))
    if "weight" in patterns.columns:
        return bars(labels, patterns.numbers("weight"), "weight, in log-odds", "+.2f"), []
    if "gain" in patterns.columns:
        return bars(labels, patterns.numbers("gain"), "information gain", ".3f"), []
    columns = [name for name in patterns.columns if name.startswith("weight_")]
    cells = chart_from(
        row=numbered(labels) * len(columns),
        label=[shortened(name.removeprefix("weight_"), 20) for name in columns for _ in labels],
        weight=np.concatenate(list(map(patterns.numbers, columns))),
    ).encode(
        x=alt.X(
            "label:N",
            title="class",
            sort=None,
            axis=alt.Axis(orient="top", labelAngle=0, labelLimit=60),
        ),
        y=label_axis(labels),
    )
    scale = alt.Scale(domainMid=0, range=["#eeb183", "#ffffff", "#8db6de"], interpolate="rgb")
    grid = cells.mark_rect().encode(
        color=alt.Color("weight:Q", scale=scale, legend=None)
    ) + cells.mark_text(color=INK).encode(text=alt.Text("weight:Q", format="+.2f"))
    height = ROW_HEIGHT + 13 * max(label.count("\n") for label in labels)
    return grid.properties(width=alt.Step(64), height=alt.Step(height)), ["Weights, in log-odds."]


def _dictionary(atoms: Table) -> Drawn:
    rows, depths, parents = map(np.array, zip(*hierarchy(atoms), strict=True))
    tree, lines = atoms[rows], np.arange(len(rows))
    labels, y = [shortened(text, 84) for text in _texts(tree)], alt.Y("line:O", axis=None)
    width = int(max(_INDENT * depths + [7 * len(label) for label in labels])) + 16
    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[0, width], nice=False))
    nodes = chart_from(
        line=lines, x=_INDENT * depths, left=_INDENT * (depths - 1), parent=parents, label=labels
    ).encode(x=x, y=y)
    joints = nodes.transform_filter("datum.parent >= 0").mark_rule(color="#9aa5b1")
    outline = alt.layer(
        joints.encode(x2="left:Q"),
        joints.transform_calculate(x="datum.left").encode(y2="parent:O"),
        nodes.mark_circle(color=BLUE, size=40, opacity=1),
        nodes.mark_text(align="left", dx=8, color=INK).encode(text="label:N"),
    ).properties(width=width, height=alt.Step(ROW_HEIGHT))
    counts = chart_from(
        line=lines, support=tree.numbers("support"), use=tree.numbers("use")
    ).encode(y=y)
    counted = counts.mark_bar(color=GREY, height=12).encode(
        x=alt.X("support:Q", title="transactions")
    ) + counts.mark_bar(color=BLUE, height=12).encode(x="use:Q")
    note = "Parts hang below their atom. Grey: transactions that hold it. Blue: codes that use it."
    return outline | counted.properties(width=180, height=alt.Step(ROW_HEIGHT)), [note]


def _clusters(clusters: Itemsets) -> Drawn:
    names, history = clusters.lists.tolist(clusters.catalog.distinct_names), clusters.history
    if not history:
        return bars(
            [wrapped(text, 2) for text in _texts(clusters)], clusters.numbers("utility"), "utility"
        ), []
    panels = []
    for cluster, items in zip(clusters.numbers("cluster"), names, strict=True):
        own = history[history.numbers("cluster") == cluster]
        (times, x), ahead = _times(own), own.numbers("forecast")
        line = chart_from(
            time=times,
            utility=own.numbers("utility"),
            ahead=ahead,
            onward=np.append(ahead[1:], ahead[-1]),
        )
        line = line.encode(
            x=x,
            y=alt.Y("utility:Q", title=None, axis=alt.Axis(tickCount=3, format="~s", minExtent=34)),
        )
        panel = line.transform_filter("!datum.ahead").mark_line(
            color=BLUE, strokeWidth=1.5
        ) + line.transform_filter("datum.onward").mark_line(color=ORANGE, strokeWidth=2.5)
        title = alt.Title(
            f"{cluster}. {shortened(items[0], 34)}",
            subtitle=[shortened(item, 38) for item in items[1:3]] + [" "] * (3 - len(items)),
            fontSize=11,
            subtitleFontSize=10,
            offset=4,
        )
        panels.append(panel.properties(width=230, height=90, title=title))
    note = f"{history.title}. Each has its own scale." + " The forecast is orange." * bool(
        history.numbers("forecast").any()
    )
    return alt.concat(*panels, columns=3, spacing=20), [note]


def _backtest(methods: Table) -> Drawn:
    labels = _texts(methods, "method")
    titles = {
        "found": "share of the true top that was found",
        "captured": "utility made, over that of the true top",
    }
    return alt.hconcat(
        *(bars(labels, methods.numbers(name), title, ".0%", 210) for name, title in titles.items())
    ), []


# With the number of rows that read well.
_KINDS = cast(
    dict[str, tuple[Callable[[Table], Drawn], int]],
    {
        **dict.fromkeys(["itemsets", "bundles", "forecast"], (_itemsets, 20)),
        "evidence": (_evidence, 1),
        "rules": (_rules, 20),
        "costs": (_costs, 2**62),
        "patterns": (_patterns, 40),
        "dictionary": (_dictionary, 60),
        "clusters": (_clusters, 12),
        "backtest": (_backtest, 20),
    },
)
