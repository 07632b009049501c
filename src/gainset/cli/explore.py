"""The command that serves the explorer."""

import sys
from pathlib import Path

import click

import gainset
from gainset.cli.call import Call, action
from gainset.cli.options import Command, option, source_parameters
from gainset.cli.terminal import say
from gainset.model.extras import require
from gainset.model.keywords import Keyword, keywords_of
from gainset.model.query import Query


def explore() -> Command:
    def act(call: Call) -> None:
        """Ask these questions by clicking, in a page that only you can open."""
        require("explore")
        import webbrowser

        from gainset.explorer.answers import Explorer
        from gainset.explorer.secret import private_link, secret_for
        from gainset.explorer.server import LOOPBACK, Server, listen

        with listen(call["port"]) as listener:
            source = gainset.scan(call["file"], **call.reading)
            with call.progress("Reading"):
                explorer = Explorer(source, call.read(), call["time_limit"], call["threads"])
                explorer.warm_up()
            port, secret = (
                listener.getsockname()[1],
                secret_for(call["port"], Path(click.get_app_dir("gainset"))),
            )
            print(address := f"http://{LOOPBACK}:{port}/?secret={secret}", flush=True)
            say("That address opens the explorer. Keep it to yourself. Ctrl-C ends it.")
            with private_link(address) as link:
                if call["browser"] and sys.stdout.isatty():
                    webbrowser.open(link)
                Server(explorer, port, secret).run([listener])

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
        ends=False,
    )
