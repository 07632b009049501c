"""SPMF's command line. An algorithm's name selects a problem, and our engine solves it."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import gainset
from gainset.cli.options import option
from gainset.cli.terminal import closed_pipe_ends_quietly, say
from gainset.model.errors import InputError, suggestion

_NO_LIMIT = 2**62


@dataclass(frozen=True)
class _Problem:
    parameters: tuple[str, ...] = ("min_utility",)
    fields: tuple[str, ...] = ("utility",)
    closed: bool = False


_thuisl = functools.partial(option, panel="For THUIsl")


@dataclass
class Thuisl:
    """Named as in SPMF, and in capitals where it has them."""

    B: Annotated[
        str | None, _thuisl("Bins; -1 chooses. Wins over the file's.", "N", "--B", "-B")
    ] = None
    L: Annotated[str | None, _thuisl("The most items, or all.", "N", "--L", "-L")] = None
    G: Annotated[str | None, _thuisl("The gain to exceed.", "X", "--G", "-G")] = None
    topK: Annotated[str | None, _thuisl("How many to find, by utility.", "N", "--topK")] = None
    fsK: Annotated[str | None, _thuisl("How many to keep, by gain.", "N", "--fsK")] = None
    modelTest: Annotated[bool, _thuisl("Only transform the test file.", None, "--modelTest")] = (
        False
    )


_PROBLEMS = {
    **dict.fromkeys(
        ["EFIM", "FHM", "HUI-Miner", "D2HUP", "HMiner", "ULB-Miner", "FHN"], _Problem()
    ),
    "FHM+": _Problem(("min_utility", "min_length", "max_length")),
    "FHMFreq": _Problem(("min_utility", "min_support"), ("utility", "support")),
    "EFIM-Closed": _Problem(closed=True),
    "CHUI-Miner": _Problem(fields=("support", "utility"), closed=True),
    **dict.fromkeys(["TKU", "TKO", "THUI"], _Problem(("k",))),
    "LCIM": _Problem(("min_utility", "max_cost", "min_support")),
}


def run(
    algorithm: Annotated[
        str, typer.Argument(metavar="ALGORITHM", help=f"{', '.join(_PROBLEMS)}; or THUIsl CONFIG.")
    ],
    arguments: Annotated[list[str], typer.Argument(metavar="IN OUT PARAMETER...")],
    thuisl: Thuisl,
) -> None:
    """Take SPMF's arguments and write SPMF's lines."""
    from gainset.formats.files import check_output, whole_file
    from gainset.formats.spmf_output import write_spmf

    settings = {key: str(value) for key, value in vars(thuisl).items() if value}
    if algorithm.casefold() == "thuisl":
        _run_thuisl(arguments, settings)
        return
    if settings:
        raise InputError(f"--{next(iter(settings))} is only for THUIsl.")
    name = next((known for known in _PROBLEMS if known.casefold() == algorithm.casefold()), None)
    if name is None:
        hint = suggestion(algorithm, _PROBLEMS) or f" Choose from {', '.join(_PROBLEMS)}."
        raise InputError(f"There is no algorithm {algorithm!r}.{hint}")
    problem = _PROBLEMS[name]
    if len(arguments) != 2 + len(problem.parameters):
        raise InputError(
            f"Run it as: gainset run {name} IN OUT {' '.join(problem.parameters).upper()}"
        )
    source, output, *texts = arguments
    options = {
        key: _parameter(key, text) for key, text in zip(problem.parameters, texts, strict=True)
    }
    check_output(output, [source])

    data = gainset.read(source, input_format="spmf")
    say(*data.summary)
    if "k" in options:
        result = gainset.top_k(data, **options)
    elif "max_cost" in options:
        from gainset.formats.spmf_costs import in_search_order

        result = in_search_order(
            gainset.low_cost(data, max_results=_NO_LIMIT, **options), data.item_supports
        )
    else:
        result = gainset.high_utility(data, closed=problem.closed, max_results=_NO_LIMIT, **options)
    with closed_pipe_ends_quietly(), whole_file(output) as stream:
        write_spmf(result, stream, problem.fields, by_name=True)
    say(f"Wrote {len(result):,} itemsets to {output}.", *result.notes)


def _run_thuisl(arguments: list[str], settings: dict[str, str]) -> None:
    from gainset.learn.thuisl_files import run_thuisl

    config, *pairs = arguments
    if not all("=" in pair for pair in pairs):
        raise InputError("Run it as: gainset run THUIsl CONFIG, with options such as --L 2 or L=2.")
    written = run_thuisl(Path(config), dict(pair.split("=", 1) for pair in pairs) | settings)
    say(*(f"Wrote {path}." for path in written))


def _parameter(key: str, text: str) -> Any:
    """In SPMF a support is always a share, so that 1 means every transaction."""
    from gainset.model.amounts import exact, share

    if key == "min_support":
        return "100%" if share(text, key.upper()) == 1 else text
    number = exact(text, key.upper())
    if key in ("k", "min_length", "max_length"):
        if number.denominator != 1:
            raise InputError(f"{key.upper()} must be a whole number, not {text}.")
        return max(int(number), 1) if key == "min_length" else int(number)
    return text
