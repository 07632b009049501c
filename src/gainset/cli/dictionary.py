"""The command for itemset dictionaries."""

import gainset
from gainset.cli.call import Call, question
from gainset.cli.options import Command, option, source_parameters
from gainset.model.errors import whole_number
from gainset.model.keywords import Keyword
from gainset.model.messages import Option


def dictionary() -> Command:
    def ask(call: Call) -> "gainset.Result":
        """Summarise the transactions by a few itemsets, learnt layer by layer."""
        model = gainset.ItemsetDictionary(
            n_layers=whole_number(call["layers"], Option("layers")),
            n_atoms=whole_number(call["atoms"], Option("atoms")),
            sparsity=call["sparsity"],
            by_class=call["label"] is not None,
        )
        model.fit(data := call.read())
        call.write_beside("codes", lambda: model.encode(data))
        return model.itemsets_

    return question(
        "dictionary",
        ask,
        [
            option("layers", Keyword("How many layers; one is DSI.", "N", parse=int), 4),
            option("atoms", Keyword("The most atoms in a layer.", "N", parse=int), 10),
            option(
                "sparsity", Keyword("The most atoms in a transaction's code.", "N", parse=int), 5
            ),
            option("codes", Keyword("Write each transaction's atoms and remainder.", "FILE")),
            *source_parameters("dictionary"),
        ],
    )
