"""The `gainset` command. It imports only the command that is run, so that it starts quickly."""

import gc
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from gainset import __version__
from gainset.cli.options import with_option_groups
from gainset.cli.terminal import say
from gainset.model.errors import InputError

BAD_INPUT, INTERRUPTED = 2, 130
_COMMANDS = {  # Each with the module that holds it.
    "info": "data",
    "bundles": "itemsets",
    "top": "itemsets",
    "mine": "itemsets",
    "explain": "itemsets",
    "rules": "itemsets",
    "low-cost": "low_cost",
    "patterns": "patterns",
    "dictionary": "dictionary",
    "clusters": "forecast",
    "forecast": "forecast",
    "explore": "explore",
    "index": "index",
    "query": "index",
    "convert": "data",
    "run": "spmf",
}


def _show_version(asked: bool) -> None:
    if asked:
        print(f"gainset {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find the combinations of items that are worth the most."""


def build_app(wanted: str | None = None) -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [wanted] if wanted in _COMMANDS else _COMMANDS:
        module = import_module(f"gainset.cli.{_COMMANDS[name]}")
        app.command(name)(with_option_groups(getattr(module, name.replace("-", "_"))))
    return app


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        build_app(arguments[0] if arguments else None)(arguments, prog_name="gainset")
    except InputError as error:
        say(*f"Error: {error}".split("\n"))
        sys.exit(BAD_INPUT)
    except MemoryError:
        say("Error: there is not enough memory. Ask for fewer results, or select fewer lines.")
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def start() -> None:
    """Run as a process of its own, without the work that only a long-lived program gains from."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)
    try:
        main()
    finally:
        gc.freeze()
