"""Data that is not read until the question is known, so that Parquet need not be read whole."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, Unpack

from gainset.formats.options import ReadOptions, given
from gainset.formats.reader import Deferred, as_transactions, read
from gainset.formats.sources import parquet_on_disk
from gainset.model.catalog import Label
from gainset.model.transactions import PartOf, Transactions

if TYPE_CHECKING:
    from gainset.formats.parquet_lines import ParquetLines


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
        from gainset.formats.parquet_lines import ParquetLines

        return ParquetLines.of(file, self.options)

    def read_holding(self, target: Sequence[Label]) -> Transactions:
        """At least the transactions with these items."""
        data = self.source
        if (
            isinstance(data, Transactions)
            and data.part_of
            and data.part_of.target == target
            and not self.options
        ):
            return data
        if not target or not self.lines:
            return self.read()
        return replace(self.lines.holding(target), part_of=PartOf(target, cache(self.read)))


def scan(source: Any, **options: Unpack[ReadOptions]) -> Scan:
    """Like `read`, but later: for `top_k` and `high_utility` on Parquet too large to hold."""
    if isinstance(source, Scan):
        return Scan(source.source, source.options | given(options))
    return Scan(source, given(options))
