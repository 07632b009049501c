"""The `gainset` command. It builds only the command that is run, so that it starts quickly."""

import atexit
import gc
import io
import os
import signal
import sys
from contextlib import suppress
from types import FrameType
from typing import NoReturn, cast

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
    offers,
    patterns,
    report,
    spmf,
)
from gainset.cli.terminal import say
from gainset.model.errors import InputError, suggestion
from gainset.model.messages import COMMAND
from gainset.model.passwords import without_passwords

_CRASHED = 1
BAD_INPUT = 2
_ENDED_BY_A_SIGNAL = 128  # As in a shell, the exit status is this plus the signal's number.
INTERRUPTED = _ENDED_BY_A_SIGNAL + signal.SIGINT
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_HELP_WIDTH = 100
_LONGEST_SUMMARY = 200  # Characters. Click would cut a command's summary after 45.

# The sections of the help. Each command's name leads to the function that builds it.
SECTIONS = {
    "Look at a file": {
        "info": data.info,
        "report": report.report,
        "explore": explore.explore,
        "convert": data.convert,
    },
    "What to offer": {
        "bundles": itemsets.bundles,
        "offers": offers.offers,
        "recommend": offers.recommend,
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


class _LazyGroup(click.Group):
    """Builds a command when it is asked for, and lists the commands by section."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            hint = suggestion(cmd_name, COMMANDS)
            raise click.UsageError(f"There is no command {cmd_name!r}.{hint}", ctx)
        build = COMMANDS[cmd_name]
        return build()

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in SECTIONS.items():
            summaries = [
                (name, build().get_short_help_str(_LONGEST_SUMMARY))
                for name, build in section.items()
            ]
            with formatter.section(title):
                formatter.write_dl(summaries)


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": _HELP_WIDTH},
)
@click.version_option(__version__, message="gainset %(version)s")
def app() -> None:
    """Find the combinations of items that are worth the most."""


def main(arguments: list[str] | None = None) -> None:
    """Runs one command and exits with its status. Bad input gets a message, and no traceback."""
    try:
        status = app.main(
            arguments, prog_name="gainset", standalone_mode=False, windows_expand_args=False
        )
    except click.ClickException as error:
        shown = io.StringIO()
        error.show(shown)
        sys.stderr.write(without_passwords(shown.getvalue()))
        status = BAD_INPUT
    except InputError as error:
        message, *choices = error.lines(COMMAND)
        say(f"Error: {message}", *choices)
        status = BAD_INPUT
    except MemoryError:
        say("Error: there is not enough memory. Ask for fewer results, or select fewer lines.")
        status = BAD_INPUT
    except (KeyboardInterrupt, click.Abort):
        status = INTERRUPTED
    sys.exit(status or 0)


def start() -> None:
    """Runs as a process of its own, without the work that only a long-lived program gains from."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    signal.signal(signal.SIGTERM, _unwind_and_exit)
    # Under nohup a closed terminal is to be ignored, and stays so.
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, _unwind_and_exit)
    if isinstance(sys.stdout, io.TextIOWrapper):  # An old console lacks some signs of the help.
        sys.stdout.reconfigure(errors="replace")
    status = _CRASHED
    # Registered first, this runs after all other clean-up. It spares taking the modules apart.
    atexit.register(lambda: os._exit(status))
    try:
        _run_and_flush()
    except SystemExit as ending:
        status = cast(int, ending.code)
        raise


def _run_and_flush() -> None:
    try:
        main()
    finally:
        with suppress(OSError):  # That was reported.
            sys.stdout.flush()


def _unwind_and_exit(signal_number: int, frame: FrameType | None) -> NoReturn:
    """Ends as Ctrl-C does, by an exception, so that no half-written file is left."""
    sys.exit(_ENDED_BY_A_SIGNAL + signal_number)
