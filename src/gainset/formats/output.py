"""Writes a result in the format asked for."""

import shutil
from importlib import import_module
from typing import BinaryIO

from gainset.formats.display import text_lines
from gainset.formats.files import check_output, format_of, whole_file
from gainset.formats.options import PathLike
from gainset.model.errors import printable
from gainset.model.itemsets import Itemsets
from gainset.model.tables import Table

EXTENSIONS = {
    ".table": "table",
    ".csv": "csv",
    ".tsv": "tsv",
    ".json": "json",
    ".txt": "spmf",
    ".spmf": "spmf",
    ".parquet": "parquet",
    ".xlsx": "excel",
}


def write(table: Table, path: PathLike | None, format: str | None = None) -> None:
    format = format_of(path, format, EXTENSIONS, "table")
    if isinstance(table, Itemsets) and table.data is not None:
        check_output(path, table.data.paths)
    with whole_file(path) as stream:
        if format == "table":
            _write_text(table, stream)
        else:
            module = import_module(
                "gainset.formats." + ("spmf_output" if format == "spmf" else "frames")
            )
            getattr(module, f"write_{format}")(table, stream)


def _write_text(table: Table, stream: BinaryIO) -> None:
    width = shutil.get_terminal_size().columns if stream.isatty() else None
    for part in (table, *table.details.values()):
        if part is not table:
            stream.write(f"\n{printable(part.title)}\n".encode())
        stream.writelines(f"{line}\n".encode() for line in text_lines(part, width))
