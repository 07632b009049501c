"""SPMF's command line."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from gainset.cli.call import Call, action
from gainset.cli.options import Command, option
from gainset.cli.terminal import closed_pipe_ends_quietly, say
from gainset.model.errors import InputError
from gainset.model.keywords import Keyword
from gainset.model.messages import COMMAND, counted, flag
from gainset.spmf.algorithms import PROBLEMS

_THUISL = {  # Named as in SPMF, and in capitals where it has them.
    "B": Keyword("Bins; -1 chooses. Wins over the file's.", "N"),
    "L": Keyword("The most items, or all.", "N"),
    "G": Keyword("The gain to exceed.", "X"),
    "topK": Keyword("How many to find, by utility.", "N"),
    "fsK": Keyword("How many to keep, by gain.", "N"),
    "modelTest": Keyword("Only transform the test file."),
}


def run() -> Command:
    def act(call: Call) -> None:
        """Take SPMF's arguments and write SPMF's lines."""
        settings = {key: str(call[key]) for key in _THUISL if call[key]}
        if call["algorithm"].casefold() == "thuisl":
            _run_thuisl(call["arguments"], settings)
        elif settings:
            raise InputError(f"--{next(iter(settings))} is only for THUIsl.")
        else:
            _run_miner(call["algorithm"], call["arguments"])

    options = [
        option(key, replace(keyword, group="For THUIsl"), flags=sorted({flag(key), f"--{key}"}))
        for key, keyword in _THUISL.items()
    ]
    arguments = click.Argument(
        ["arguments"], nargs=-1, required=True, metavar="IN OUT PARAMETER..."
    )
    command = action("run", act, [click.Argument(["algorithm"]), arguments, *options])
    command.epilog = f"ALGORITHM is one of {', '.join(PROBLEMS)}; or write THUIsl CONFIG."
    return command


def _run_miner(algorithm: str, arguments: Sequence[str]) -> None:
    from gainset.spmf.mining import Job

    job = Job.of(algorithm, arguments)
    data = job.read()
    say(*data.origin.summary)
    result = job.solve(data).worded_for(COMMAND)
    with closed_pipe_ends_quietly():
        job.write(result)
    say(f"Wrote {counted(len(result), 'line')} to {job.output}.", *result.notes)


def _run_thuisl(arguments: Sequence[str], settings: dict[str, str]) -> None:
    from gainset.spmf.thuisl import run_thuisl

    config, *pairs = arguments
    if not all("=" in pair for pair in pairs):
        raise InputError("Run it as: gainset run THUIsl CONFIG, with options such as --L 2 or L=2.")
    written = run_thuisl(Path(config), dict(pair.split("=", 1) for pair in pairs) | settings)
    say(*(f"Wrote {path}." for path in written))
