"""The command for itemset dictionaries."""

import gainset
from gainset.cli.call import Call, question
from gainset.cli.options import Command, option, source_parameters
from gainset.model.errors import whole_number
from gainset.model.keywords import Keyword
from gainset.model.messages import Option


def dictionary() -> Command:
    def ask(call: Call) -> "gainset.Result":
        """Summarise the transactions by a few itemsets, or find those that tell classes apart."""
        # Two are checked here, so that an error names --layers and not `n_layers`.
        model = gainset.ItemsetDictionary(
            n_layers=whole_number(call["layers"], Option("layers")),
            n_atoms=whole_number(call["atoms"], Option("atoms")),
            sparsity=call["sparsity"],
            by_class=call["label"] is not None,
            published=call["published"],
        )
        data = call.read()
        model.fit(data)
        call.write_beside("codes", lambda: model.encode(data))
        return model.itemsets_

    sparsity = Keyword("The most atoms in a transaction's code.", "N", parse=int)
    parameters = [
        option("layers", Keyword("How many layers; one is DSI.", "N", parse=int), default=4),
        option("atoms", Keyword("The most atoms in a layer.", "N", parse=int), default=10),
        option("sparsity", sparsity, default=5),
        option("published", Keyword("Keep the paper's greedy atoms, with or without --label.")),
        option("codes", Keyword("Write each transaction's atoms and remainder.", "FILE")),
        *source_parameters("dictionary"),
    ]
    return question("dictionary", ask, parameters)
