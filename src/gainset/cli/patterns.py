"""The command for supervised patterns."""

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

import gainset
from gainset.cli.call import CUT_SHORT, STANDARD_OUTPUT, Call, question
from gainset.cli.options import Command, option, options_for, rows_option
from gainset.cli.terminal import closed_pipe_ends_quietly, say
from gainset.model.errors import InputError, check_choice, whole_number
from gainset.model.keywords import Keyword
from gainset.model.messages import Option
from gainset.reading.options import TableOptions

if TYPE_CHECKING:
    from gainset.reading.labelled import Labelled

_FOR_LEARNING = (
    "categorical",
    "k",
    "max_length",
    "selection",
    "cv",
    "class_weight",
    "time_limit",
    "save",
)


def patterns() -> Command:
    def ask(call: Call) -> "gainset.Result":
        """Find the few patterns that predict a label, or apply a saved model."""
        # What the estimator tells a program by warnings, the command tells in its summary.
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            result = _learn(call) if call["model"] is None else _apply(call)
        distinct_warnings = dict.fromkeys(str(warning.message) for warning in caught)
        return result.with_remarks(*distinct_warnings)

    label = Keyword("The column to predict, by name or position; -1 is the last.", "COLUMN")
    ignore = Keyword("A column not to use; or several.", "COLUMN", repeats=True)
    categorical = Keyword("A column to take as levels; or several.", "COLUMN", repeats=True)
    max_length = Keyword("The most conditions in a pattern.", "N", parse=int)
    selection = Keyword("By what each pattern adds, or as THUIsl ranks them.", "residual|published")
    query_on = Keyword("Write the model as a query on this table.", "TABLE")
    parameters = [
        click.Argument(["file"]),
        option("label", label),
        option("ignore", ignore),
        option("categorical", categorical),
        rows_option("The most patterns: 40, and more for many classes, unless given."),
        option("max_length", max_length, default=3),
        option("selection", selection, default="residual"),
        option("cv", Keyword("Add cross-validated scores beside logistic regression.")),
        option("class_weight", Keyword("balanced weighs the classes alike.", "balanced")),
        option("time_limit", Keyword("Fit what was found in so long.", "SECONDS", parse=float)),
        option("query_on", query_on, flags=["--sql"]),  # To other commands, `sql` is an input.
        option("save", Keyword("Save the model as JSON.", "FILE")),
        option("model", Keyword("Apply this saved model, and list its predictions.", "FILE")),
        *options_for("patterns", TableOptions),
    ]
    return question("patterns", ask, parameters)


def _apply(call: Call) -> "gainset.Result":
    """A saved model's predictions for the file."""
    from gainset.learn.patterns.validation import predictions

    context = click.get_current_context()
    for name in _FOR_LEARNING:
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT:
            raise InputError("--model applies a saved model, so leave out ", Option(name), ".")
    model = gainset.PatternClassifier.load(call["model"])
    _end_with_sql_if_asked(model, call)
    return predictions(model, call["file"], TableOptions.of(call))


def _learn(call: Call) -> "gainset.Result":
    """The patterns of a model that is fitted to the file."""
    from gainset.learn.patterns.validation import compare
    from gainset.model.transactions import Origin
    from gainset.reading.labelled import read_labelled

    if call["label"] is None:
        raise InputError("Name the column to predict with --label, or a saved model with --model.")
    if call["class_weight"]:
        check_choice(call["class_weight"], "class_weight", ["balanced"])
    table = read_labelled(
        call["file"],
        label=call["label"],
        ignore=call["ignore"] or (),
        categorical=call["categorical"] or (),
        options=TableOptions.of(call),
    )
    say(*table.summary)

    classifier = _classifier_for(table, call)
    details = {}
    if call["cv"]:
        details["scores"] = compare(classifier, table.features, table.labels.to_numpy())
    classifier.fit(table.features, table.labels)
    classifier.table_width_ = table.width
    for header, style in table.date_styles.items():  # The classifier saw them only as numbers.
        classifier.date_styles_[classifier.columns_.index(header)] = style
    for header, spelling in table.number_spellings.items():
        classifier.number_spellings_[classifier.columns_.index(header)] = spelling
    if call["save"]:
        classifier.save(call["save"])
        say(f"The model is in {call['save']}. Apply it with --model.")
    _end_with_sql_if_asked(classifier, call)
    return replace(classifier.itemsets_, origin=Origin(table.summary), details=details)


def _classifier_for(table: "Labelled", call: Call) -> "gainset.PatternClassifier":
    # It is checked here, so that an error names -k and not `max_patterns`.
    max_patterns = None if call["k"] is None else whole_number(call["k"], Option("k"))
    return gainset.PatternClassifier(
        selection=call["selection"],
        max_patterns=max_patterns,
        class_weight=call["class_weight"],
        time_limit=call["time_limit"],
        max_length=call["max_length"],
        categorical=[column.name for column in table.features if not column.dtype.is_numeric()],
    )


def _end_with_sql_if_asked(model: "gainset.PatternClassifier", call: Call) -> None:
    """With --sql, writes the model as a query in the place of a result, and ends the command."""
    from gainset.files.output import whole_file

    if call["query_on"] is None:
        return
    with closed_pipe_ends_quietly(), whole_file(call["output"] or STANDARD_OUTPUT) as stream:
        stream.write(f"{model.to_sql(call['query_on'])};\n".encode())
    raise click.exceptions.Exit(0 if model.complete_ else CUT_SHORT)
