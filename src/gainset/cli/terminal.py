"""What the command shows beside its result: the summary, notes and progress, on standard error."""

import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from gainset.model.messages import COMMAND, Message, Option, Text, printable
from gainset.model.progress import watching

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BEFORE_A_BAR, _SECONDS_BEFORE_ADVICE = 0.5, 5
_LONG_SEARCH = Message(
    "This search is long. A lower ",
    Option("max_length"),
    " or a higher ",
    Option("min_support"),
    " shortens it, and ",
    Option("time_limit"),
    " gives the best so far.",
)


def say(*lines: Text) -> None:
    for line in lines:
        print(printable(COMMAND.word(line)), file=sys.stderr)


def discard_output() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def closed_pipe_ends_quietly() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        discard_output()
        sys.exit(0)


@contextmanager
def progress_bar() -> Iterator[None]:
    """On a terminal, show a bar for long jobs. Anywhere, say what would shorten a long search."""
    due, is_terminal = time.monotonic() + _SECONDS_BEFORE_A_BAR, sys.stderr.isatty()
    searching_since, advice = math.inf, [_LONG_SEARCH]
    bar: Progress | None = None

    def update(task: str, done: float, found: int) -> None:
        nonlocal bar, searching_since
        if task == "Searching":
            searching_since = min(searching_since, time.monotonic())
            if advice and time.monotonic() > searching_since + _SECONDS_BEFORE_ADVICE:
                say(advice.pop())
        if is_terminal and time.monotonic() > due:
            bar = bar or stack.enter_context(_new_bar())
            bar.update(
                bar.task_ids[0],
                description=task,
                completed=done,
                found=f"{found:,} found" if found else "",
            )

    with ExitStack() as stack:
        stack.enter_context(watching(update))
        yield


def _new_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress, TextColumn, TimeElapsedColumn

    *columns, _ = Progress.get_default_columns()
    bar = Progress(
        *columns,
        TimeElapsedColumn(),
        TextColumn("{task.fields[found]}"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("", total=1, found="")
    return bar
