"""Data that is not read until the question is known, so that Parquet need not be read whole."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from gainset.model.errors import InputError
from gainset.model.forking import require_polars_threads
from gainset.model.keywords import Label, documented
from gainset.model.transactions import Deferred, Transactions
from gainset.reading.options import ColumnName, ReadOptions, given
from gainset.reading.reader import Source, as_transactions, read
from gainset.reading.sources.locating import locate, paths_in

if TYPE_CHECKING:
    from gainset.reading.parquet_lines import ParquetLines


@dataclass(frozen=True, eq=False)
class Scan(Deferred):
    """A source with its reading options. `top_k` and `high_utility` read what they need of it."""

    source: Any
    options: dict[str, Any]

    def read(self) -> Transactions:
        return read(self.source, **self.options) if self.options else as_transactions(self.source)

    @cached_property
    def lines(self) -> "ParquetLines | None":
        """None unless these are order lines in Parquet files, which can be read in parts."""
        if "sql" in self.options or not (sources := paths_in(self.source)):
            return None
        located = locate(sources, self.options.get("input_format"))
        if not located.is_parquet:
            return None
        require_polars_threads()
        from gainset.reading.parquet_lines import ParquetLines

        return ParquetLines.of(located, self.options)

    def read_holding(self, target: Sequence[Label]) -> Transactions:
        """At least the transactions with these items."""
        if not target or not self.lines:
            return self.read()
        return replace(self.lines.holding(target), whole=Unchanged.of(self))


@dataclass(frozen=True)
class Unchanged(Deferred):
    """The files that a part was read from, for as long as they stay the same."""

    scan: Scan
    stamps: dict[Path, tuple[int, int] | None]

    @classmethod
    def of(cls, scan: Scan) -> "Unchanged":
        lines = cast("ParquetLines", scan.lines)
        paths = [path for path in lines.parquet.files if isinstance(path, Path)]
        is_folder = lines.parquet.partitioned and len(paths_in(scan.source)) == 1
        source = Path(paths_in(scan.source)[0]).expanduser().absolute() if is_folder else paths
        return cls(Scan(source, lines.options), {path: _stamp(path) for path in lines.paths})

    def read(self) -> Transactions:
        if changed := [path for path, stamp in self.stamps.items() if _stamp(path) != stamp]:
            raise InputError(f"{changed[0]} has changed since this result was found. Ask again.")
        return self.scan.read()


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.exists() else None


@documented(ReadOptions)
def scan(
    source: Source,
    *,
    transaction: ColumnName | Iterable[str | int] = None,
    item: ColumnName = None,
    name: ColumnName | Iterable[str | int] = None,
    level: ColumnName | Iterable[str | int] = None,
    quantity: ColumnName = None,
    price: ColumnName = None,
    utility: ColumnName = None,
    discount: ColumnName = None,
    count: bool = False,
    cost: ColumnName = None,
    time: ColumnName = None,
    customer: ColumnName = None,
    label: ColumnName = None,
    where: Mapping[str, Any] | Iterable[str] | None = None,
    since: str | date | int | None = None,
    until: str | date | int | None = None,
    returns: str | None = None,
    keep_cancelled: bool = False,
    sql: str | None = None,
    names: Any = None,
    profits: Any = None,
    input_format: str | None = None,
    encoding: str | None = None,
    no_header: bool = False,
    sheet: str | Iterable[str] | None = None,
    layout: str | None = None,
    item_separator: str | None = None,
    discount_as: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
) -> Scan:
    """Like `read`, but later: for Parquet that is too large to hold.

    A question with a target then reads only its transactions, and one with a Dask client has the
    workers read the files.

    Parameters:
        source: As for `read`.

    Examples:
        >>> gainset.convert([{"tea": 4, "mug": 6}, {"jam": 1}], "lines.parquet")
        []
        >>> len(gainset.top_k(gainset.scan("lines.parquet"), target="tea").data)
        1
    """
    options = given(locals())
    if isinstance(source, Scan):
        return Scan(source.source, source.options | options) if options else source
    return Scan(source, options)
