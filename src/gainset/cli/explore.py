"""The command that serves the explorer."""

import sys

import click

from gainset.cli.call import Call, action
from gainset.cli.options import Command, option, source_parameters
from gainset.cli.terminal import say
from gainset.model.extras import require
from gainset.model.keywords import Keyword, keywords_of
from gainset.model.query import Query


def explore() -> Command:
    def act(call: Call) -> None:
        """Click a product and see its bundles, in a page served to this machine only."""
        require("explore")
        import webbrowser

        from gainset.explorer.answers import Explorer
        from gainset.explorer.server import LOOPBACK, Server, listen

        with listen(call["port"]) as listener:
            explorer = Explorer(call.read(), call["time_limit"], call["threads"])
            explorer.warm_up()
            port = listener.getsockname()[1]
            address = f"http://{LOOPBACK}:{port}/"
            print(address, flush=True)
            say(f"The explorer is at {address}. Ctrl-C ends it.")
            if call["browser"] and sys.stdout.isatty():
                webbrowser.open(address)
            Server(explorer, port).run([listener])

    return action(
        "explore",
        act,
        [
            option(
                "port", Keyword("The port on this machine; 0 is any free one.", "N", parse=int), 0
            ),
            click.Option(
                ["--browser/--no-browser"],
                default=True,
                help="Open the page, when run from a terminal.",
            ),
            option("time_limit", Keyword("For each query.", "SECONDS", parse=float), 10),
            option("threads", keywords_of(Query)["threads"]),
            *source_parameters("explore"),
        ],
    )
