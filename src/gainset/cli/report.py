"""The command for the month's page."""

import gainset
from gainset.cli.call import STANDARD_OUTPUT, Call, action
from gainset.cli.offers import offer_options
from gainset.cli.options import OUTPUT, Command, option, rows_option, source_parameters
from gainset.cli.terminal import say
from gainset.model.errors import InputError
from gainset.model.keywords import Keyword, keywords_of
from gainset.model.messages import COMMAND
from gainset.model.query import Query

_QUERY_OPTIONS = ("exclude", "across", "keep_fees", "keep_discontinued", "threads")


def report() -> Command:
    def act(call: Call) -> None:
        """Write one page for the month: figures, bundles, changes, losses, kinds and offers."""
        output = call["output"]
        if output != STANDARD_OUTPUT and not output.lower().endswith(".html"):
            raise InputError(f"The month is a web page. End the name {output!r} in .html.")
        page = gainset.report(
            call.read(),
            k=call["k"],
            period=call["period"],
            off=call["off"],
            margin=call["margin"],
            **call.query,
        )
        page.worded_for(COMMAND).write(output)
        say("", page.headline, f"Wrote {output}.")

    output = Keyword("The page to write, as month.html.", "FILE", group=OUTPUT)
    period = Keyword(
        "What is compared with the one before: 1m, 4w or 3m. A month, unless given.", "LENGTH"
    )
    parameters = [
        rows_option("The most rows in a section.", default=10),
        option("period", period),
        *offer_options(required=False),
        *(option(name, keywords_of(Query)[name]) for name in _QUERY_OPTIONS),
        *source_parameters("report"),
        option("output", output, flags=["-o", "--output"], required=True),
    ]
    return action("report", act, parameters)
