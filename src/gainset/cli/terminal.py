"""What the command shows beside its result: the summary, notes and progress, on standard error."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from gainset.model.messages import COMMAND, Text, printable
from gainset.model.progress import watching

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BEFORE_A_BAR = 0.5


def say(*lines: Text) -> None:
    for line in lines:
        print(printable(COMMAND.word(line)), file=sys.stderr)


@contextmanager
def closed_pipe_ends_quietly() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(0)


@contextmanager
def progress_bar() -> Iterator[None]:
    """On a terminal, show a bar for jobs that turn out to be long."""
    due = time.monotonic() + _SECONDS_BEFORE_A_BAR
    bar: Progress | None = None

    def update(task: str, done: float, found: int) -> None:
        nonlocal bar
        if time.monotonic() > due:
            bar = bar or stack.enter_context(_new_bar())
            bar.update(
                bar.task_ids[0],
                description=task,
                completed=done,
                found=f"{found:,} found" if found else "",
            )

    with ExitStack() as stack:
        if sys.stderr.isatty():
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
