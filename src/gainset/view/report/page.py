"""A result as one HTML file that needs nothing else."""

import base64
import hashlib
from html import escape
from importlib.resources import files

from gainset.model.messages import printable
from gainset.model.tables import Table
from gainset.view.charts.figures import chart_of, rendered
from gainset.writing.display import html_table

MAX_ROWS = 5000


def page_file(name: str) -> str:
    return (files("gainset.view.report") / name).read_text("utf-8")


def report(result: Table) -> str:
    script = page_file("report.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    chart = rendered(chart_of(result), "svg").decode() if result.figure and len(result) else ""
    return page_file("report.html").format(
        digest=digest,
        title=escape(printable(result.title)),
        style=page_file("style.css"),
        notes=_paragraphs(result.notes, "note" if result.complete else "note warning"),
        summary=_paragraphs(result.summary, "quiet"),
        chart=chart and f'<figure class="card" tabindex="0">{chart}</figure>',
        tables="".join(
            _section(part, "Rows" if part is result else part.title)
            for part in (result, *result.details.values())
        ),
        script=script,
    )


def _paragraphs(lines: tuple[str, ...], style: str) -> str:
    return "".join(f'<p class="{style}">{escape(printable(line))}</p>' for line in lines)


def _section(table: Table, title: str) -> str:
    parts = [f"<h2>{escape(printable(title))}</h2>"]
    if len(table) > MAX_ROWS:
        cut = f"The first {MAX_ROWS:,} of {len(table):,} rows. CSV, JSON and Parquet hold them all."
        parts.append(_paragraphs((cut,), "note warning"))
    rows = html_table(table[:MAX_ROWS])
    return "".join(parts) + (f'<div class="card">{rows}</div>' if len(table) else "<p>None.</p>")
