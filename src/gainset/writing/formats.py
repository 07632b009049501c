"""The formats in which a table goes to other programs."""

from collections.abc import Callable
from functools import partial
from typing import BinaryIO

from gainset.model.tables import Table

DATA_EXTENSIONS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".json": "json",
    ".txt": "spmf",
    ".spmf": "spmf",
    ".parquet": "parquet",
    ".xlsx": "excel",
}


def write_data(table: Table, stream: BinaryIO, format: str) -> None:
    """Each writer loads when it is needed, so that SPMF's lines go without Polars."""
    if format == "spmf":
        from gainset.writing.spmf_lines import write_spmf

        write_spmf(table, stream)
        return
    from gainset.writing import exports

    writers: dict[str, Callable[[Table, BinaryIO], None]] = {
        "csv": exports.write_csv,
        "tsv": partial(exports.write_csv, separator="\t"),
        "json": exports.write_json,
        "parquet": exports.write_parquet,
        "excel": exports.write_excel,
    }
    writers[format](table, stream)
