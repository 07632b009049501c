"""The formats in which a table goes to other programs."""

from importlib import import_module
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
    """SPMF's lines are written without loading Polars."""
    module = import_module(f"gainset.formats.{'spmf_output' if format == 'spmf' else 'frames'}")
    getattr(module, f"write_{format}")(table, stream)
