"""One run of a command: its arguments, its input, read once, and its result."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import gainset
from gainset.cli.options import Command, output_options
from gainset.cli.terminal import closed_pipe_ends_quietly, progress_bar, say
from gainset.model.errors import InputError
from gainset.model.extras import require
from gainset.model.keywords import PathLike, arguments_for
from gainset.model.messages import COMMAND, counted
from gainset.model.progress import using_threads
from gainset.model.query import Query, as_labels
from gainset.reading.options import ReadOptions

if TYPE_CHECKING:
    from distributed import Client

    from gainset.mining.datasets import Dataset

CUT_SHORT = 3  # The exit status of a result that a limit left incomplete.
STANDARD_OUTPUT = "-"

# The arguments, of any command, that name files.
_INPUTS = ("file", "names", "profits", "settings", "score_on", "model", "carts")
_OUTPUTS = ("output", "save", "codes", "assignments", "audience", "orders", "save_settings")
# Those of the outputs that are further results.
_SIDE_TABLES = ("codes", "assignments", "audience", "orders")


class Call(dict[str, Any]):
    """The arguments as Click has parsed them, by their names in Python."""

    @property
    def query(self) -> dict[str, Any]:
        """Those that are fields of `Query`, as keywords for a question's function."""
        return arguments_for(Query, self)

    @property
    def reading(self) -> dict[str, Any]:
        """Those that are fields of `ReadOptions`, as keywords for `read` or `scan`."""
        return arguments_for(ReadOptions, self)

    def read(self) -> "gainset.Transactions":
        """Reads all of the data, and tells its summary."""
        data = gainset.read(self["file"], **self.reading)
        say(*data.origin.summary)
        return data

    @contextmanager
    def client(self) -> Iterator["Client | None"]:
        """A client of the Dask scheduler that was named, or None for a search in this process."""
        if self["scheduler"] is None:
            yield None
            return
        require("dask")
        from gainset.execution.cluster.session import connected

        with connected(self["scheduler"], self["threads"]) as client:
            yield client

    @contextmanager
    def dataset(self, *, whole: bool = True) -> Iterator["Dataset"]:
        """Opens the data for searches, and tells its summary.

        Unless the `whole` is needed, Parquet may be read only where it has the target.
        """
        from gainset.mining.datasets import opened

        source = gainset.scan(self["file"], **self.reading)
        query = Query.of(self)
        with self.client() as client, opened(source, query, client, whole) as dataset:
            say(*dataset.origin.summary)
            yield dataset

    def check_formats(self) -> None:
        """Refuses an output whose format is unknown, before a long search and not after it."""
        from gainset.view.output import output_format

        writes_sql = self.get("query_on") is not None
        if not writes_sql:
            output_format(self["output"], self["format"])
        for name in _SIDE_TABLES:
            if path := self.get(name):
                output_format(path, None)

    def check_outputs(self) -> None:
        """Refuses an output that cannot be written, or would replace an input or another output."""
        from gainset.files.output import check_output

        outputs = [self[name] for name in _OUTPUTS if self.get(name) is not None]
        for output in outputs:
            check_output(output, self._inputs())
        if "output" in self and self["output"] is None:
            outputs.append(STANDARD_OUTPUT)
        places = {Path(output).resolve() for output in outputs}
        if len(places) < len(outputs):
            raise InputError("Two outputs would go to the same place. Name another file for one.")

    def _inputs(self) -> Sequence[PathLike]:
        """The paths and patterns of all that is read. A database on a server has none."""
        sources = [str(source) for name in _INPUTS for source in as_labels(self.get(name))]
        if self.get("sql") is None:
            return sources
        from gainset.reading.sources.databases import database_file

        files = [database_file(source) for source in sources]
        return [file for file in files if file is not None]

    @property
    def _writes_to_standard_output(self) -> bool:
        return "output" in self and self["output"] in (None, STANDARD_OUTPUT)

    def progress(self, task: str, *, writes: bool = False) -> AbstractContextManager[None]:
        """A progress bar for a task, unless that `writes` to a terminal or a pipe.

        The bar would run through what a person reads there, or in a pager.
        """
        if writes and self._writes_to_standard_output and not sys.stdout.seekable():
            return nullcontext()
        return progress_bar(task, options=self)

    def write_beside(self, option: str, make: Callable[[], "gainset.Result"]) -> None:
        """Makes and writes a further table, if this option names a file for it."""
        path = self[option]
        if path is None:
            return
        table = make()
        table.worded_for(COMMAND).write(path)
        say(f"Wrote {counted(len(table), 'row')} to {path}.")

    def show(self, result: "gainset.Result") -> None:
        """Writes the result, and tells its title and notes. An incomplete one sets the status."""
        result = result.worded_for(COMMAND)
        say("", result.title)
        with closed_pipe_ends_quietly(), self.progress("Writing", writes=True):
            result.write(self["output"] or STANDARD_OUTPUT, self["format"])
        if not self._writes_to_standard_output:
            say(f"Wrote {counted(len(result), 'row')} to {self['output']}.")
        if result.notes:
            say("", *result.notes)
        if not result.complete:
            raise click.exceptions.Exit(CUT_SHORT)


def action(
    name: str,
    act: Callable[[Call], None],
    parameters: Sequence[click.Parameter],
    *,
    shows_progress: bool = True,
) -> Command:
    """A command that does its own writing. Its help is the docstring of `act`."""

    def run(**arguments: object) -> None:
        call = Call(arguments)
        call.check_outputs()
        progress = call.progress("Reading", writes=True) if shows_progress else nullcontext()
        with using_threads(call.get("threads")), progress:
            act(call)

    return Command(name, callback=run, params=list(parameters), help=act.__doc__)


def question(
    name: str, ask: Callable[[Call], "gainset.Result"], parameters: Sequence[click.Parameter]
) -> Command:
    """A command whose result is written as the user asks. Its help is the docstring of `ask`."""

    def run(**arguments: object) -> None:
        call = Call(arguments)
        call.check_formats()
        call.check_outputs()
        with using_threads(call.get("threads")):
            with call.progress("Reading"):
                result = ask(call)
            call.show(result)

    return Command(name, callback=run, params=[*parameters, *output_options()], help=ask.__doc__)
