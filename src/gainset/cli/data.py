"""Commands about the data itself."""

from typing import Annotated

import typer

import gainset
from gainset.cli.options import Cost, Input, option
from gainset.cli.terminal import closed_pipe_ends_quietly, say


def info(source: Input) -> "gainset.Itemsets":
    """Show what a file holds, and what in it will distort results."""
    from gainset.mining.overview import overview

    return overview(source.read())


def convert(
    source: Input,
    output: Annotated[str, typer.Argument(metavar="OUT", help="Its extension gives the format.")],
    format: Annotated[str | None, option("csv, tsv, spmf, parquet or excel.", "FORMAT")] = None,
    cost: Cost = None,
) -> None:
    """Write transactions in another format, with their names."""
    from gainset.formats.conversion import convert

    source.check_output(output)
    with closed_pipe_ends_quietly():
        say(*convert(source.read(cost=cost), output, format), f"Wrote {output}.")
