"""Turns declared keywords into Click's options, and lists them by group in the help."""

from collections.abc import Callable, Sequence
from typing import Any

import click

from gainset.model.keywords import Keyword, keywords_of
from gainset.model.messages import flag
from gainset.model.query import RESOURCES, Query
from gainset.reading.options import ReadOptions

OUTPUT = "Output"


class GroupedOption(click.Option):
    group = ""


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for group, records in help_by_group(self, ctx).items():
            with formatter.section(group or "Options"):
                formatter.write_dl(records)


def help_by_group(command: click.Command, ctx: click.Context) -> dict[str, list[tuple[str, str]]]:
    groups: dict[str, list[tuple[str, str]]] = {"": []}
    for parameter in command.get_params(ctx):
        if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
            groups.setdefault(getattr(parameter, "group", ""), []).append(record)
    return groups


def option(
    name: str,
    keyword: Keyword,
    default: Any = None,
    flags: Sequence[str] = (),
    needed: bool = False,
) -> click.Option:
    names = [*(flags or [flag(name)]), name]
    help = keyword.meaning if default is None else f"{keyword.meaning} Default: {default}."
    if not keyword.metavar:
        made = GroupedOption(names, is_flag=True, help=help)
    else:
        # Click would let a second value replace the first in silence.
        made = GroupedOption(
            names,
            type=keyword.parse,
            metavar=keyword.metavar,
            help=help,
            required=needed,
            multiple=True,
            callback=_several if keyword.repeats else _only_one(default),
        )
    made.group = keyword.group
    return made


def options_for(command: str, family: Any, needed: Sequence[str] = ()) -> list[click.Option]:
    """Those of a declared family that this command takes."""
    return [
        option(name, keyword, needed=name in needed)
        for name, keyword in keywords_of(family).items()
        if keyword.applies_to(command)
    ]


def _several(ctx: click.Context, parameter: click.Parameter, values: tuple[Any, ...]) -> Any:
    return list(values) or None


def _only_one(default: Any) -> Callable[..., Any]:
    def check(ctx: click.Context, parameter: click.Parameter, values: tuple[Any, ...]) -> Any:
        if len(values) > 1:
            raise click.UsageError(f"{parameter.opts[-1]} takes one value, and is given twice.")
        return values[0] if values else default

    return check


def rows_option(default: int | None, meaning: str = "How many rows.") -> click.Option:
    return option("k", Keyword(meaning, "N", parse=int), default)


def max_results_option(default: int) -> click.Option:
    keyword = Keyword("Stop past this many rows.", "N", RESOURCES, int)
    return option("max_results", keyword, default)


def scheduler_option() -> click.Option:
    keyword = Keyword("Search on this Dask scheduler; local starts one.", "ADDRESS", RESOURCES)
    return option("scheduler", keyword)


def output_options() -> list[click.Option]:
    formats = "table, csv, tsv, json, spmf, parquet, excel, html, png or svg."
    file = Keyword("Write to this file, in the format of its extension.", "FILE", OUTPUT)
    return [
        option("output", file, flags=["-o", "--output"]),
        option("format", Keyword(formats, "FORMAT", OUTPUT)),
    ]


def source_parameters(command: str, several: bool = True) -> list[click.Parameter]:
    files = click.Argument(["file"], nargs=-1 if several else 1, required=True)
    return [files, *options_for(command, ReadOptions)]


def search_parameters(command: str, needed: Sequence[str] = ()) -> list[click.Parameter]:
    query = options_for(command, Query, needed)
    return [*query, scheduler_option(), *source_parameters(command)]
