"""The `gainset` command. It builds only the command that is run, so that it starts quickly."""

import gc
import io
import os
import signal
import sys

import click

from gainset import __version__
from gainset.cli import (
    data,
    dictionary,
    explore,
    forecast,
    index,
    itemsets,
    low_cost,
    patterns,
    spmf,
)
from gainset.cli.terminal import discard_output, say
from gainset.model.errors import InputError, suggestion
from gainset.model.messages import COMMAND

BAD_INPUT, INTERRUPTED = 2, 130
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
SECTIONS = {
    "Look at a file": {"info": data.info, "explore": explore.explore, "convert": data.convert},
    "What to offer": {
        "bundles": itemsets.bundles,
        "partners": itemsets.partners,
        "explain": itemsets.explain,
        "compare": itemsets.compare,
        "clusters": forecast.clusters,
        "forecast": forecast.forecast,
    },
    "Exact lists": {
        "top": itemsets.top,
        "mine": itemsets.mine,
        "frequent": itemsets.frequent,
        "rules": itemsets.rules,
        "low-cost": low_cost.low_cost,
        "index": index.index,
        "query": index.query,
        "run": spmf.run,
    },
    "Models": {"patterns": patterns.patterns, "dictionary": dictionary.dictionary},
}
COMMANDS = {name: build for section in SECTIONS.values() for name, build in section.items()}


class _Gainset(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            raise click.UsageError(
                f"There is no command {cmd_name!r}.{suggestion(cmd_name, COMMANDS)}", ctx
            )
        return COMMANDS[cmd_name]()

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(name, build().get_short_help_str(200)) for name, build in section.items()]
                )


@click.group(
    cls=_Gainset, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, message="gainset %(version)s")
def app() -> None:
    """Find the combinations of items that are worth the most."""


def main(arguments: list[str] | None = None) -> None:
    try:
        status = app.main(
            arguments, prog_name="gainset", standalone_mode=False, windows_expand_args=False
        )
    except click.ClickException as error:
        error.show()
        status = BAD_INPUT
    except InputError as error:
        first, *choices = error.lines(COMMAND)
        say(f"Error: {first}", *choices)
        status = BAD_INPUT
    except MemoryError:
        say("Error: there is not enough memory. Ask for fewer results, or select fewer lines.")
        status = BAD_INPUT
    except (KeyboardInterrupt, click.Abort):
        status = INTERRUPTED
    sys.exit(status or 0)


def start() -> None:
    """Run as a process of its own, without the work that only a long-lived program gains from."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # A request to end then unwinds as Ctrl-C does, and leaves no half-written file.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):  # An old console lacks some signs of the help.
        sys.stdout.reconfigure(errors="replace")
    try:
        main()
    finally:
        try:
            sys.stdout.flush()
        except OSError:  # That was reported. Python would try again as it exits.
            discard_output()
        gc.freeze()
