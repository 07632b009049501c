"""Results as one HTML file that needs nothing else."""

import base64
import hashlib
import io
from importlib.resources import files
from typing import NamedTuple

from gainset.model.figures import Trends
from gainset.model.tables import Table
from gainset.view.html.grid import Grid, page_grid
from gainset.view.html.history import HistoryPicture, history_picture, trend_pictures
from gainset.view.html.opening import Opening, opening_of
from gainset.view.html.rendering import render
from gainset.view.html.scatter import scatter_of
from gainset.view.names import in_reading_order
from gainset.writing.exports import write_csv

MAX_ROWS = 5000
_STATIC = files("gainset.view") / "static"


class Section(NamedTuple):
    """The first rows of a table, and how many it has in all."""

    opening: Opening
    grid: Grid
    row_count: int
    csv: str  # The rows shown, with all their columns, in Base64.
    noun: str


def report(result: Table) -> str:
    """The page: the answer, the result's rows and its details, and what was read."""
    has_trends = isinstance(result.figure, Trends)
    history: HistoryPicture | None = None if has_trends else history_picture(result.history)
    return page(
        "report.html",
        title=result.title,
        main_section=section_of(result),
        detail_sections=[section_of(detail) for detail in result.details.values()],
        scatter=scatter_of(result),
        history=history,
        trends=trend_pictures(result),
        summary=result.summary,
    )


def page(template: str, **values: object) -> str:
    """A template that extends `page.html`, with our style sheet and script within it."""
    script = (_STATIC / "report.js").read_text("utf-8")
    style = (_STATIC / "style.css").read_text("utf-8")
    return render(template, style=style, script=script, script_digest=_digest(script), **values)


def section_of(table: Table) -> Section:
    shown = in_reading_order(table)[:MAX_ROWS]
    csv = io.BytesIO()
    write_csv(shown, csv)
    encoded = base64.b64encode(csv.getvalue()).decode()
    return Section(opening_of(table), page_grid(shown), len(table), encoded, table.noun)


def _digest(script: str) -> str:
    """The hash by which the page's security policy lets this one script run."""
    sha256 = hashlib.sha256(script.encode()).digest()
    return base64.b64encode(sha256).decode()
