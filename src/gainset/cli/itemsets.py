"""Commands that find and explain valuable itemsets."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import click

import gainset
from gainset.cli.call import Call, question
from gainset.cli.options import (
    DEFAULT_ROWS,
    OUTPUT,
    Command,
    max_results_option,
    option,
    options_for,
    rows_option,
    search_parameters,
    source_parameters,
)
from gainset.model.errors import InputError
from gainset.model.keywords import Keyword
from gainset.model.messages import Option
from gainset.model.query import Query

if TYPE_CHECKING:
    from gainset.mining.datasets import Dataset


def top() -> Command:
    def ask(call: Call) -> "gainset.Result":
        """Find the k most valuable itemsets, exactly."""
        with call.dataset(whole=call["measures"]) as dataset:
            return _with_evidence(partial(gainset.top_k, k=call["k"], by=call["by"]), dataset, call)

    parameters = [
        rows_option(default=DEFAULT_ROWS),
        _total_or_average_option(),
        *search_parameters("top"),
        *_evidence_options(),
    ]
    return question("top", ask, parameters)


def mine() -> Command:
    def ask(call: Call) -> "gainset.Result":
        """Find all itemsets worth at least a threshold."""
        with call.dataset(whole=call["measures"]) as dataset:
            find = partial(gainset.high_utility, max_results=call["max_results"], by=call["by"])
            return _with_evidence(find, dataset, call)

    parameters = [
        _total_or_average_option(),
        *search_parameters("mine", required=["min_utility"]),
        max_results_option(),
        *_evidence_options(),
    ]
    return question("mine", ask, parameters)


def bundles() -> Command:
    def ask(call: Call) -> "gainset.Result":
        """List bundles to offer: valuable, varied, and bought together beyond chance."""
        with call.dataset() as dataset:
            return _with_evidence(partial(gainset.bundles, k=call["k"]), dataset, call)

    parameters = [
        rows_option(default=DEFAULT_ROWS),
        *search_parameters("bundles"),
        *_evidence_options(),
    ]
    return question("bundles", ask, parameters)


def partners() -> Command:
    def ask(call: Call) -> "gainset.Result":
        """List each product's best partners, as a table to upload to a shop."""
        with call.dataset() as dataset:
            return gainset.partners(dataset, k=call["k"], by=call["by"], **call.query)

    by = Keyword("Rank by orders beyond chance, or by their value.", "orders|value")
    parameters = [
        rows_option("How many partners a product gets.", default=5),
        option("by", by, default="orders"),
        *search_parameters("partners"),
    ]
    return question("partners", ask, parameters)


def compare() -> Command:
    def ask(call: Call) -> "gainset.Result":
        """List the bundles that one group or period has, and the other lacks."""
        return gainset.compare(
            call.read(),
            k=call["k"],
            group=call["group"],
            against=call["against"],
            split=call["split"],
            **call.query,
        )

    group = Keyword("One side, as Country=France; or several.", "CONDITION", repeats=True)
    against = Keyword("The other side: the rest, unless given.", "CONDITION", repeats=True)
    split = Keyword("Compare from this date on with before it.", "DATE")
    parameters = [
        rows_option(default=DEFAULT_ROWS),
        option("group", group),
        option("against", against),
        option("split", split),
        *options_for("compare", Query),
        *source_parameters("compare"),
    ]
    return question("compare", ask, parameters)


def explain() -> Command:
    def ask(call: Call) -> "gainset.Result":
        """Show one itemset's measures, and the transactions behind it. Give codes or names."""
        result = gainset.explain(call.read(), call["items"])
        call.write_beside("orders", lambda: result.details["transactions"])
        return result

    parameters = [
        *source_parameters("explain", several=False),
        click.Argument(["items"], nargs=-1, required=True, metavar="ITEM..."),
        option("orders", Keyword("Write the transactions that hold it.", "FILE")),
    ]
    return question("explain", ask, parameters)


def frequent() -> Command:
    def ask(call: Call) -> "gainset.Result":
        """Find the itemsets that are in many transactions, whatever their values."""
        with call.dataset() as dataset:
            return gainset.frequent(
                dataset, k=call["k"], max_results=call["max_results"], **call.query
            )

    parameters = [
        rows_option("How many rows: 20, unless a support is given."),
        *search_parameters("frequent"),
        max_results_option(),
    ]
    return question("frequent", ask, parameters)


def rules() -> Command:
    def ask(call: Call) -> "gainset.Result":
        """Find what leads to what: every rule above a threshold, or those of the best bundles."""
        with call.dataset() as dataset:
            return gainset.rules(
                dataset,
                k=call["k"],
                min_confidence=call["min_confidence"],
                min_lift=call["min_lift"],
                by=call["by"],
                antecedent=call["antecedent"],
                consequent=call["consequent"],
                antecedent_from=call["antecedent_from"],
                consequent_from=call["consequent_from"],
                max_antecedent=call["max_antecedent"],
                max_consequent=call["max_consequent"],
                non_redundant=call["non_redundant"],
                max_results=call["max_results"],
                **call.query,
            )

    by = Keyword("Any of the rules' measures, such as support, confidence or lift.", "ORDER")
    antecedent = Keyword("An item on every left side; or several.", "ITEM", repeats=True)
    consequent = Keyword("An item on every right side; or several.", "ITEM", repeats=True)
    left_pool = Keyword("Draw the left side only from the items so given.", "ITEM", repeats=True)
    right_pool = Keyword("Draw the right side only from the items so given.", "ITEM", repeats=True)
    parameters = [
        rows_option("How many itemsets to split: 20, unless a threshold is given."),
        option("min_confidence", Keyword("A share: 0.6 or 60%.", "C"), default="0"),
        option("min_lift", Keyword("The least lift.", "X"), default="0"),
        option("by", by, default="utility"),
        option("antecedent", antecedent),
        option("consequent", consequent),
        option("antecedent_from", left_pool),
        option("consequent_from", right_pool),
        option("max_antecedent", Keyword("The most items on a rule's left side.", "N", parse=int)),
        option("max_consequent", Keyword("The most items on a rule's right side.", "N", parse=int)),
        option("non_redundant", Keyword("Drop a rule that a shorter one matches in confidence.")),
        max_results_option(),
        *search_parameters("rules"),
    ]
    return question("rules", ask, parameters)


def _total_or_average_option() -> click.Option:
    by = Keyword("Go by the total, or by utility per item.", "utility|average")
    return option("by", by, default="utility")


def _evidence_options() -> list[click.Option]:
    measures = Keyword("Add lift, bond, all-confidence and shares.", group=OUTPUT)
    score_on = Keyword("Show what the itemsets are worth in this other file.", "FILE", group=OUTPUT)
    return [option("measures", measures), option("score_on", score_on)]


def _with_evidence(
    find: Callable[..., "gainset.Itemsets"], dataset: "Dataset", call: Call
) -> "gainset.Itemsets":
    """What is found, with what --score-on and --measures ask for. Given both, it is measured there.

    The time limit bounds all of that but the reading of the other file.
    """
    from gainset.mining.datasets import budget_of
    from gainset.mining.evidence import measured_in_time

    other = _other_data(call)
    budget = budget_of(Query(time_limit=call["time_limit"]))
    result = find(dataset, **call.query)

    def measure(itemsets: "gainset.Itemsets") -> "gainset.Itemsets":
        if other is None:
            return gainset.measures(itemsets, dataset)
        scored = gainset.score(itemsets, other)
        return gainset.measures(scored) if call["measures"] else scored

    if other is None and not call["measures"]:
        return result
    return measured_in_time(result, measure, budget)


def _other_data(call: Call) -> "gainset.Transactions | None":
    if call["score_on"] is None:
        return None
    if call["holdout"] is not None:
        raise InputError(
            Option("score_on"), " and ", Option("holdout"), " both test on other data. Give one."
        )
    # The other file is read as the first was, but it may well be of another period.
    return Call(call, file=call["score_on"], since=None, until=None, last=None).read()
