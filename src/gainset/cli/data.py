"""Commands about the data itself."""

import gainset
from gainset.cli.options import Input


def info(source: Input) -> "gainset.Itemsets":
    """Show what a file holds, and what in it will distort results."""
    from gainset.mining.overview import overview

    return overview(source.read())
