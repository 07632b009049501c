"""Rows that are made of other rows, as an outline."""

import altair as alt
import numpy as np

from gainset.model.columns import ITEMS, SUPPORT
from gainset.model.figures import Hierarchy
from gainset.model.tables import Table
from gainset.view.charts.drawing import (
    BLUE,
    GREY,
    INK,
    MIDDLE_GREY,
    Drawn,
    chart_from,
    row_step,
    wrapped,
)
from gainset.writing.display import branches_of, column_texts

_INDENT, _LETTER = 16, 7  # In pixels.


def hierarchy(figure: Hierarchy, atoms: Table) -> Drawn:
    rows, depths, parents = map(np.array, zip(*branches_of(atoms, figure), strict=True))
    tree, lines = atoms[rows], np.arange(len(rows))
    labels, y = (
        [wrapped(text, 84) for text in column_texts(tree, ITEMS)],
        alt.Y("line:O", axis=None),
    )
    width = (
        int(
            max(_INDENT * depths + [_LETTER * max(map(len, label.split("\n"))) for label in labels])
        )
        + 16
    )
    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[0, width], nice=False))
    nodes = chart_from(
        line=lines, x=_INDENT * depths, left=_INDENT * (depths - 1), parent=parents, label=labels
    ).encode(x=x, y=y)
    joints = nodes.transform_filter("datum.parent >= 0").mark_rule(color=MIDDLE_GREY)
    outline = alt.layer(
        joints.encode(x2="left:Q"),
        joints.transform_calculate(x="datum.left").encode(y2="parent:O"),
        nodes.mark_circle(color=BLUE, size=40, opacity=1),
        nodes.mark_text(align="left", dx=8, color=INK, lineBreak="\n").encode(text="label:N"),
    ).properties(width=width, height=row_step(labels))
    counts = chart_from(line=lines, support=tree[SUPPORT], use=tree[figure.use]).encode(y=y)
    used = counts.mark_bar(color=GREY, height=12).encode(
        x=alt.X("support:Q", title="transactions")
    ) + counts.mark_bar(color=BLUE, height=12).encode(x="use:Q")
    note = "Parts hang below their atom. Grey: transactions that hold it. Blue: codes that use it."
    return outline | used.properties(width=180, height=row_step(labels)), [note]
