"""The command for itemset dictionaries."""

from dataclasses import replace
from typing import Annotated

import gainset
from gainset.cli.options import Input, option, side_output
from gainset.model.errors import whole_number


def dictionary(
    source: Input,
    layers: Annotated[int, option("How many layers; one is DSI.", "N")] = 4,
    atoms: Annotated[int, option("The most atoms in a layer.", "N")] = 10,
    sparsity: Annotated[int, option("The most atoms in a transaction's code.", "N")] = 5,
    label: Annotated[
        str | None, option("Learn from each class in this column on its own.", "COLUMN")
    ] = None,
    codes: Annotated[
        str | None, option("Write each transaction's atoms and remainder.", "FILE")
    ] = None,
) -> "gainset.Itemsets":
    """Summarise the transactions by a few itemsets, learnt layer by layer."""
    model = gainset.ItemsetDictionary(
        n_layers=whole_number(layers, "--layers"),
        n_atoms=whole_number(atoms, "--atoms"),
        sparsity=whole_number(sparsity, "--sparsity"),
        by_class=label is not None,
    )
    write_codes = side_output(codes, source)
    data = source.read(label=label)
    model.fit(data)
    write_codes(lambda: model.encode(data))
    return replace(model.itemsets_, data=data)
