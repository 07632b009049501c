"""The command for supervised patterns."""

from dataclasses import replace

import click

import gainset
from gainset.cli.call import Call, question
from gainset.cli.options import Command, option, options_for, rows_option
from gainset.cli.terminal import say
from gainset.model.errors import InputError, whole_number
from gainset.model.keywords import Keyword, arguments_for
from gainset.model.messages import Option
from gainset.reading.options import TableOptions


def patterns() -> Command:
    def ask(call: Call) -> "gainset.Result":
        """Find the few patterns that predict a label, or apply a saved model."""
        return _learn(call) if call["model"] is None else _apply(call)

    label = Keyword("The column to predict, by name or position; -1 is the last.", "COLUMN")
    selection = Keyword("By what each pattern adds, or as THUIsl ranks them.", "residual|published")
    return question(
        "patterns",
        ask,
        [
            click.Argument(["file"]),
            option("label", label),
            option("ignore", Keyword("A column not to use; or several.", "COLUMN", repeats=True)),
            option(
                "categorical",
                Keyword("A column to take as levels; or several.", "COLUMN", repeats=True),
            ),
            rows_option(40, "The most patterns."),
            option("max_length", Keyword("The most conditions in a pattern.", "N", parse=int), 3),
            option("selection", selection, "residual"),
            option("cv", Keyword("Add cross-validated scores beside logistic regression.")),
            option("save", Keyword("Save the model as JSON.", "FILE")),
            option("model", Keyword("Apply this saved model, and list its predictions.", "FILE")),
            *options_for("patterns", TableOptions),
        ],
    )


def _apply(call: Call) -> "gainset.Result":
    from gainset.learn.patterns.validation import predictions

    if call["cv"] or call["save"]:
        raise InputError("--model applies a saved model, so it does not go with --cv or --save.")
    model = gainset.PatternClassifier.load(call["model"])
    return predictions(model, call["file"], arguments_for(TableOptions, call))


def _learn(call: Call) -> "gainset.Result":
    from gainset.learn.patterns.validation import compare
    from gainset.model.transactions import Origin
    from gainset.reading.labelled import read_labelled

    if call["label"] is None:
        raise InputError("Name the column to predict with --label, or a saved model with --model.")
    columns = call["label"], call["ignore"] or (), call["categorical"] or ()
    table = read_labelled(call["file"], *columns, **arguments_for(TableOptions, call))
    say(*table.summary)
    labels = table.labels.to_numpy()
    classifier = gainset.PatternClassifier(
        selection=call["selection"],
        max_patterns=whole_number(call["k"], Option("k")),
        max_length=call["max_length"],
        categorical=[column.name for column in table.features if not column.dtype.is_numeric()],
    )
    details = {"scores": compare(classifier, table.features, labels)} if call["cv"] else {}
    classifier.fit(table.features, labels)
    if call["save"]:
        classifier.save(call["save"])
        say(f"The model is in {call['save']}. Apply it with --model.")
    return replace(classifier.itemsets_, origin=Origin(table.summary), details=details)
