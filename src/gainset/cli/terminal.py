"""What the command shows beside its result: the summary, notes and progress, on standard error."""

import os
import sys
import threading
from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from gainset.model.messages import COMMAND, Message, Option, Text, printable
from gainset.model.passwords import without_passwords
from gainset.model.progress import WORK_CLOCK, watching

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BEFORE_A_BAR = 0.5
_SECONDS_BEFORE_ADVICE = 5
_SEARCH_TASK = "Searching"
# What shortens a search, by the option that a command must have for it.
_REMEDIES: dict[str, Text] = {
    "max_length": Message("a lower ", Option("max_length")),
    "min_support": Message("a higher ", Option("min_support")),
    "algorithm": "a higher threshold",  # Among SPMF's parameters.
}


def say(*lines: Text) -> None:
    """Print each line to standard error, worded for the command."""
    for line in lines:
        print(printable(without_passwords(COMMAND.word(line))), file=sys.stderr)


def discard_output() -> None:
    """Send standard output nowhere from now on, so that Python's flush at exit cannot fail."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, sys.stdout.fileno())


@contextmanager
def closed_pipe_ends_quietly() -> Iterator[None]:
    """Exit with success if whatever reads the output stops early, as `head` does."""
    try:
        yield
    except BrokenPipeError:
        discard_output()
        sys.exit(0)


@contextmanager
def progress_bar(task: str, options: Container[str]) -> Iterator[None]:
    """On a terminal, show a bar for long jobs. Anywhere, say what would shorten a long search.

    `options` has the names of the options that the command takes.
    """
    bar = _Bar(task)
    advice = _Advice(options)

    def update(current_task: str, share_done: float, found_count: int) -> None:
        if current_task == _SEARCH_TASK:
            advice.give_if_due()
        bar.update(current_task, share_done, found_count)

    # A step that reports nothing, such as reading, gets its bar all the same.
    timer = threading.Timer(_SECONDS_BEFORE_A_BAR, bar.show)
    if sys.stderr.isatty():
        timer.start()
    try:
        with watching(update):
            yield
    finally:
        timer.cancel()
        if timer.is_alive():
            timer.join()
        bar.hide()


class _Advice:
    """Says once what would shorten a search, when that has gone on for some seconds."""

    def __init__(self, options: Container[str]) -> None:
        self._options = options
        self._search_start: float | None = None
        self._is_given = False

    def give_if_due(self) -> None:
        """Give the advice if it is time to. The first call marks the start of the search."""
        if self._is_given:
            return
        if self._search_start is None:
            self._search_start = WORK_CLOCK.seconds()
        seconds_searched = WORK_CLOCK.seconds() - self._search_start
        if seconds_searched > _SECONDS_BEFORE_ADVICE:
            self._is_given = True
            say(*_how_to_shorten(self._options))


def _how_to_shorten(options: Container[str]) -> list[Text]:
    """Word the remedies for a long search that a command with these options has, if it has any."""
    remedies = [remedy for name, remedy in _REMEDIES.items() if name in options]
    if not remedies:
        return []
    parts: list[Text | Option] = ["This search is long. To shorten it, give ", remedies[0]]
    for remedy in remedies[1:]:
        parts += [" or ", remedy]
    if "time_limit" in options:
        parts += ["; ", Option("time_limit"), " gives the best so far"]
    return [Message(*parts, ".")]


class _Status(NamedTuple):
    """What the bar shows. It is replaced whole, since the timer's thread reads it too."""

    task: str
    total: float | None = None  # With none, the bar only pulses.
    completed: float = 0
    found_text: str = ""


class _Bar:
    """A progress bar that is hidden until `show`. Rich is loaded only then."""

    def __init__(self, task: str) -> None:
        self._status = _Status(task)
        self._progress: Progress | None = None

    def update(self, task: str, share_done: float, found_count: int) -> None:
        """Note how far the task is, and show that if the bar is on the screen."""
        found_text = f"{found_count:,} found" if found_count else ""
        status = _Status(task, total=1, completed=share_done, found_text=found_text)
        self._status = status
        if self._progress is not None:
            self._progress.update(
                self._progress.task_ids[0],
                description=status.task,
                total=status.total,
                completed=status.completed,
                found=status.found_text,
            )

    def show(self) -> None:
        """Put the bar on the screen, with the latest status."""
        from rich.console import Console
        from rich.progress import (
            BarColumn,
            Progress,
            TaskProgressColumn,
            TextColumn,
            TimeElapsedColumn,
        )

        progress = Progress(
            TextColumn("[progress.description]{task.description}"),
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.fields[found]}"),
            console=Console(stderr=True, soft_wrap=True),
            transient=True,
            redirect_stdout=False,
        )
        status = self._status
        progress.add_task(status.task, total=status.total, found=status.found_text)
        progress.tasks[0].completed = status.completed  # `add_task` takes only a whole number.
        progress.start()
        self._progress = progress

    def hide(self) -> None:
        if self._progress is not None:
            self._progress.stop()
