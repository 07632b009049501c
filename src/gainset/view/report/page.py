"""A result as one HTML file that needs nothing else."""

import base64
import hashlib
from importlib.resources import files

from gainset.model.tables import Table
from gainset.view.charts.figures import chart_of, rendered
from gainset.view.report.markup import opening, paragraphs, rows_of, safe
from gainset.writing.display import shown_columns

MAX_ROWS = 5000
_MOST_COLUMNS_UPRIGHT = 6


def page_file(name: str) -> str:
    return (files("gainset.view.report") / name).read_text("utf-8")


def report(result: Table) -> str:
    script = page_file("report.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    chart = (
        rendered(chart_of(result, with_title=False), "svg").decode()
        if result.figure and len(result)
        else ""
    )
    parts = [result, *result.details.values()]
    is_wide = max(len(shown_columns(part)) for part in parts) > _MOST_COLUMNS_UPRIGHT
    return page_file("report.html").format(
        digest=digest,
        title=safe(result.title),
        style=page_file("style.css")
        + f"@page {{ size: {'landscape' if is_wide else 'portrait'}; margin: 12mm; }}",
        opening=opening(result, 1),
        tables="".join(_section(part, "" if part is result else part.title) for part in parts),
        chart=chart
        and '<figure class="card chart" tabindex="0" role="img" aria-label="A chart of the '
        f'rows">{chart}</figure>',
        summary=paragraphs(result.summary, "quiet"),
        script=script,
    )


def _section(table: Table, title: str) -> str:
    cut = f"The first {MAX_ROWS:,} of {len(table):,} rows. CSV, JSON and Parquet hold them all."
    return (
        (title and f"<h2>{safe(title)}</h2>")
        + paragraphs([cut] if len(table) > MAX_ROWS else [], "note warning")
        + (rows_of(table[:MAX_ROWS]) or "<p>None.</p>")
    )
