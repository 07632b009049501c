"""Writes a result in the format asked for."""

import shutil
from typing import BinaryIO

from gainset.files.output import check_output, format_of, whole_file
from gainset.model.extras import require
from gainset.model.keywords import PathLike
from gainset.model.messages import printable
from gainset.model.tables import Table
from gainset.writing.display import text_lines
from gainset.writing.formats import DATA_EXTENSIONS, write_data

EXTENSIONS = {".table": "table", **DATA_EXTENSIONS, ".html": "html", ".png": "png", ".svg": "svg"}
_FORMATS_WITH_A_CHART = ("png", "svg")


def output_format(path: PathLike | None, format: str | None) -> str:
    """The format to write in. One whose libraries are not installed is refused."""
    format = format_of(path, format, EXTENSIONS, default="table")
    if format in _FORMATS_WITH_A_CHART:
        require("plot")
    return format


def write(table: Table, path: PathLike | None, format: str | None = None) -> None:
    """Write the whole file or nothing. Charts and templates load only for their own formats."""
    format = output_format(path, format)
    check_output(path, table.origin.paths)
    with whole_file(path) as stream:
        if format == "table":
            _write_text(table, stream)
        elif format == "html":
            from gainset.view.html.report import report

            stream.write(report(table).encode())
        elif format in ("png", "svg"):
            from gainset.view.charts.figures import chart_of, rendered

            stream.write(rendered(chart_of(table), format))
        else:
            write_data(table, stream, format)


def _write_text(table: Table, stream: BinaryIO) -> None:
    """Write the table, and then each of its details under its title."""
    width = shutil.get_terminal_size().columns if stream.isatty() else None
    _write_lines(table, stream, width)
    for detail in table.details.values():
        stream.write(f"\n{printable(detail.title)}\n".encode())
        _write_lines(detail, stream, width)


def _write_lines(table: Table, stream: BinaryIO, width: int | None) -> None:
    stream.writelines(f"{line}\n".encode() for line in text_lines(table, width))
