"""Data that is not read until the question is known, so that Parquet need not be read whole."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any

from gainset.model.keywords import Label, documented
from gainset.model.transactions import Deferred, Transactions
from gainset.reading.options import ColumnName, ReadOptions, given
from gainset.reading.reader import Source, as_transactions, read
from gainset.reading.sources import parquet_on_disk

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
        is_path = isinstance(self.source, str | os.PathLike)
        file = parquet_on_disk(self.source, self.options.get("input_format")) if is_path else None
        if file is None:
            return None
        from gainset.reading.parquet_lines import ParquetLines

        return ParquetLines.of(file, self.options)

    def read_holding(self, target: Sequence[Label]) -> Transactions:
        """At least the transactions with these items."""
        if not target or not self.lines:
            return self.read()
        return replace(self.lines.holding(target), whole=Scan(self.source, self.options))


@documented(ReadOptions)
def scan(
    source: Source,
    *,
    transaction: ColumnName = None,
    item: ColumnName = None,
    name: ColumnName = None,
    quantity: ColumnName = None,
    price: ColumnName = None,
    utility: ColumnName = None,
    count: bool = False,
    cost: ColumnName = None,
    time: ColumnName = None,
    customer: ColumnName = None,
    label: ColumnName = None,
    where: Mapping[str, Any] | Iterable[str] | None = None,
    since: str | date | int | None = None,
    until: str | date | int | None = None,
    returns: str | None = None,
    names: Any = None,
    profits: Any = None,
    input_format: str | None = None,
    encoding: str | None = None,
    no_header: bool = False,
    sheet: str | None = None,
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
