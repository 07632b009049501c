"""Draws docs/speed.svg from the first table of docs/benchmarks.md. Run it as `make reference`."""

import re
from pathlib import Path

import altair as alt

from gainset.view.charts.drawing import BLUE, INK, ORANGE, styled
from gainset.view.charts.figures import rendered

DOCS = Path(__file__).parent
ROW = re.compile(r"^\| (.*?) \| (.*?) \| (.*?) \| ([\d.]+)× \|", re.MULTILINE)


def headlines() -> list[dict]:
    opening = (DOCS / "benchmarks.md").read_text("utf-8").partition("\n## ")[0]
    return [
        {"row": f"{job}: {peer} ({timed.lower()})", "ratio": float(ratio), "written": f"{ratio}×"}
        for job, peer, timed, ratio in ROW.findall(opening)
    ]


def chart() -> alt.LayerChart:
    ticks = alt.Axis(values=[0.1, 1, 10, 100], format="~g")
    rows = alt.Chart({"values": headlines()}).encode(
        x=alt.X("ratio:Q", title="Times its speed", scale=alt.Scale(type="log"), axis=ticks),
        y=alt.Y("row:N", title=None, sort=None, axis=alt.Axis(labelLimit=0)),
    )
    colour = alt.condition("datum.ratio < 1", alt.value(ORANGE), alt.value(BLUE))
    bars = rows.mark_bar(height=13).encode(x2=alt.datum(1), color=colour)
    captions = (
        rows.mark_text(align="left", dx=4, color=INK)
        .transform_calculate(end="max(datum.ratio, 1)")
        .encode(x="end:Q", text="written:N")
    )
    return alt.layer(bars, captions).properties(width=340)


if __name__ == "__main__":
    (DOCS / "speed.svg").write_bytes(rendered(styled(chart()), "svg"))
