"""Commands that go from a list to a decision."""

import click

import gainset
from gainset.cli.call import Call, question
from gainset.cli.options import (
    DEFAULT_ROWS,
    Command,
    option,
    options_for,
    rows_option,
    source_parameters,
)
from gainset.cli.terminal import say
from gainset.model.errors import InputError
from gainset.model.keywords import Keyword
from gainset.model.messages import flag
from gainset.model.query import Query
from gainset.reading.options import ReadOptions

_SUGGESTIONS = 5
_SUGGESTIONS_IN_A_TEST = 10
_FOR_FITTING = ("file", "save", "holdout", "keep_fees", "keep_discontinued")
_FOR_ANSWERING = ("cart", "carts", "shopper", "only", "exclude", "by", "save")


def offer_options(*, required: bool) -> list[click.Option]:
    off = Keyword("The discount on the add-on, as a share of its price: 10%.", "SHARE")
    margin = Keyword("Your margin on it, as a share of its price: 40%.", "SHARE")
    return [option("off", off, required=required), option("margin", margin, required=required)]


def offers() -> Command:
    def ask(call: Call) -> "gainset.Result":
        """Turn bundles into offers: the add-on, what a discount costs, and what breaks even."""
        result = gainset.offers(
            call.read(),
            k=call["k"],
            off=call["off"],
            margin=call["margin"],
            seed=call["seed"],
            **call.query,
        )
        call.write_beside("audience", lambda: result.audience)
        return result

    parameters = [
        *offer_options(required=True),
        rows_option(default=DEFAULT_ROWS),
        option("audience", Keyword("Write the customers to approach for each offer.", "FILE")),
        option("seed", Keyword("Chooses the audience's control group.", "N", parse=int), default=0),
        *options_for("offers", Query),
        *source_parameters("offers"),
    ]
    return question("offers", ask, parameters)


def recommend() -> Command:
    def ask(call: Call) -> "gainset.Result":
        """Suggest products for a cart or a customer, each with its reason."""
        if call["histories"] and not call["save"]:
            raise InputError("--histories says what --save writes. Add --save FILE.")
        _refuse_beside(call, "carts", ("cart", "shopper"))
        _refuse_beside(call, "holdout", _FOR_ANSWERING)
        _refuse_beside(call, "model", (*_FOR_FITTING, *ReadOptions.of(call).given))
        if call["holdout"] is not None:
            k = _SUGGESTIONS_IN_A_TEST if call["k"] is None else call["k"]
            return _unfitted(call).evaluate(call.read(), call["holdout"], k)

        recommender = _fitted_or_loaded(call)
        k = _SUGGESTIONS if call["k"] is None else call["k"]
        wishes = {
            "only": call["only"],
            "exclude": call["exclude"],
            "by": call["by"] or "likelihood",
        }
        if call["carts"] is None:
            return recommender.recommend(call["cart"], k, customer=call["shopper"], **wishes)
        return recommender.recommend_many(call["carts"], k, **wishes)

    shopper = Keyword("The customer, whose earlier orders then count too.", "CUSTOMER")
    parameters = [
        click.Argument(["file"], nargs=-1),
        option("cart", Keyword("A product in the cart; or several.", "ITEM", repeats=True)),
        option("shopper", shopper, flags=["--for"]),  # To the reader, `customer` is a column.
        option("carts", Keyword("Answer each cart in this file of baskets or lines.", "FILE")),
        rows_option(
            f"How many suggestions: {_SUGGESTIONS}, or {_SUGGESTIONS_IN_A_TEST} in a test."
        ),
        option("by", Keyword("Rank by likelihood, or by expected value.", "likelihood|value")),
        option("only", Keyword("Suggest only this product; or several.", "ITEM", repeats=True)),
        option("exclude", Keyword("Never suggest this one; or several.", "ITEM", repeats=True)),
        option("keep_fees", Keyword("Suggest postage, taxes and other charges too.")),
        option("keep_discontinued", Keyword("Suggest products that are no longer sold too.")),
        option(
            "holdout", Keyword("Test on the last 3m, 4w or 10d, beside best-sellers.", "LENGTH")
        ),
        option("save", Keyword("Save the model.", "FILE")),
        option("histories", Keyword("Save what each customer has bought with it.")),
        option("model", Keyword("Answer from this saved model, with no data.", "FILE")),
        option("threads", Keyword("How many cores to use: all, unless given.", "N", parse=int)),
        *options_for("recommend", ReadOptions),
    ]
    return question("recommend", ask, parameters)


def _refuse_beside(call: Call, name: str, others: tuple[str, ...]) -> None:
    given = [other for other in others if call[other]]
    if call[name] is not None and given:
        other = {"file": "a file of data", "shopper": "--for"}.get(given[0], flag(given[0]))
        raise InputError(f"{flag(name)} does not go with {other}. Leave one out.")


def _unfitted(call: Call) -> "gainset.Recommender":
    if not call["file"]:
        raise InputError("Name a file of orders, or a saved model with --model.")
    return gainset.Recommender(
        keep_fees=call["keep_fees"],
        keep_discontinued=call["keep_discontinued"],
        threads=call["threads"],
    )


def _fitted_or_loaded(call: Call) -> "gainset.Recommender":
    if call["model"] is not None:
        return gainset.Recommender.load(call["model"], threads=call["threads"])
    recommender = _unfitted(call).fit(call.read())
    if call["save"]:
        recommender.save(call["save"], histories=call["histories"])
        say(f"The model is in {call['save']}. Ask it with --model.")
    return recommender
