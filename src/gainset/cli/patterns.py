"""The command for supervised patterns."""

from dataclasses import replace
from typing import Annotated

import gainset
from gainset.cli.options import TableFile, option
from gainset.cli.terminal import say
from gainset.model.errors import InputError


def patterns(
    source: TableFile,
    label: Annotated[
        str | None, option("The column to predict, by name or position; -1 is the last.", "COLUMN")
    ] = None,
    ignore: Annotated[
        list[str] | None, option("A column not to use. Repeatable.", "COLUMN")
    ] = None,
    categorical: Annotated[
        list[str] | None, option("A column to take as levels. Repeatable.", "COLUMN")
    ] = None,
    k: Annotated[int, option("The most patterns.", "N", "-k")] = 40,
    max_length: Annotated[int, option("The most conditions in a pattern.", "N")] = 3,
    selection: Annotated[
        str, option("By what each pattern adds, or as THUIsl ranks them.", "residual|published")
    ] = "residual",
    cv: Annotated[
        bool, option("Add cross-validated scores beside logistic regression.", None, "--cv")
    ] = False,
    save: Annotated[str | None, option("Save the model as JSON.", "FILE")] = None,
    model: Annotated[
        str | None, option("Apply this saved model, and list its predictions.", "FILE")
    ] = None,
) -> "gainset.Table":
    """Find the few patterns that predict a label, or apply a saved model."""
    from gainset.formats.labelled import read_labelled
    from gainset.learn.validation import compare, predictions
    from gainset.model.errors import whole_number

    if model is not None:
        if cv or save:
            raise InputError(
                "--model applies a saved model, so it does not go with --cv or --save."
            )
        return predictions(gainset.PatternClassifier.load(model), source.file, source.options())
    if label is None:
        raise InputError("Name the column to predict with --label, or a saved model with --model.")
    source.check_output(save)
    table = read_labelled(source.file, label, ignore or (), categorical or (), **source.options())
    say(*table.summary)
    labels = table.labels.to_numpy()
    levels = [column.name for column in table.features if not column.dtype.is_numeric()]
    classifier = gainset.PatternClassifier(
        selection=selection,
        max_patterns=whole_number(k, "-k"),
        max_length=max_length,
        categorical=levels,
    )
    details = {"scores": compare(classifier, table.features, labels)} if cv else {}
    classifier.fit(table.features, labels)
    if save:
        classifier.save(save)
        say(f"The model is in {save}. Apply it with --model.")
    return replace(classifier.itemsets_, summary=table.summary, details=details)
