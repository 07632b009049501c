"""Writes the two reference pages from the code. Run it as `make reference`."""

import inspect
import re
from pathlib import Path
from typing import Any

import click

import gainset
from gainset.cli.main import COMMANDS
from gainset.cli.options import help_by_group

NOTICE = "This page is generated from the code by `make reference`."


def _signature(name: str, function: Any) -> str:
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return f"`{name}{inspect.Signature(parameters)}`"


def _prose(thing: object) -> list[str]:
    """The docstring, with its parameters as a list and its examples as code."""
    text = inspect.cleandoc(thing.__doc__ or "").replace("Examples:\n", "")
    paragraphs = []
    for paragraph in text.split("\n\n"):
        if paragraph.lstrip().startswith(">>>"):
            paragraphs.append(f"```pycon\n{inspect.cleandoc(chr(10) + paragraph)}\n```")
        elif paragraph.startswith("Parameters:"):
            entries = re.findall(r"^ {4}(\w+): (.*(?:\n {8}.*)*)", paragraph, re.MULTILINE)
            paragraphs.append(
                "\n".join(f"- `{name}`: {' '.join(meaning.split())}" for name, meaning in entries)
            )
        else:
            paragraphs.append(paragraph)
    return paragraphs


def _members(cls: type) -> str:
    lines = []
    for name, member in vars(cls).items():
        function = getattr(cls, name, None)
        if name.startswith("_") or not getattr(function, "__module__", "gainset").startswith(
            "gainset"
        ):
            continue
        if (inspect.isroutine(function) or isinstance(member, property)) and function.__doc__:
            called = f"`{name}`" if isinstance(member, property) else _signature(name, function)
            summary = inspect.cleandoc(function.__doc__).split("\n\n")[0]
            lines.append(f"- {called}: {' '.join(summary.split())}")
    return "\n".join(lines)


def library_page() -> str:
    parts = ["# Reference: the library", NOTICE]
    for name in sorted(gainset.__all__, key=lambda name: (name[0].isupper(), name)):
        thing = getattr(gainset, name)
        parts.append(f"## {name}")
        if not inspect.isclass(thing) or hasattr(thing, "fit"):
            parts.append(_signature(name, thing))
        parts += _prose(thing)
        if inspect.isclass(thing):
            parts.append(_members(thing))
    return "\n\n".join(filter(None, parts)) + "\n"


def _table(records: list[tuple[str, str]]) -> str:
    rows = (
        "| `{}` | {} |".format(*(cell.replace("|", "\\|") for cell in record)) for record in records
    )
    return "\n".join(["| Option | Meaning |", "|---|---|", *rows])


def commands_page() -> str:
    """An option that several commands share is explained once, under its group."""
    commands = {name: build() for name, build in COMMANDS.items()}
    parts = ["# Reference: the commands", NOTICE]
    shared: dict[str, dict[tuple[str, str], None]] = {}
    for name, command in commands.items():
        context = click.Context(command, help_option_names=[])
        groups = help_by_group(command, context)
        usage = " ".join(command.collect_usage_pieces(context))
        parts += [f"## {name}", f"`gainset {name} {usage}`", inspect.cleandoc(command.help or "")]
        parts.append(command.epilog or "")
        if own := groups.pop(""):
            parts.append(_table(own))
        flags = [record[0].split()[0].rstrip(",") for group in groups.values() for record in group]
        if flags:
            parts.append("Also: " + ", ".join(f"`{flag}`" for flag in flags) + ".")
        for group, records in groups.items():
            shared.setdefault(group, {}).update(
                {(f, h.removesuffix("  [required]")): None for f, h in records}
            )
    for group, explained in shared.items():
        parts += [f"## {group}", _table(list(explained))]
    return "\n\n".join(filter(None, parts)) + "\n"


PAGES = {"reference-library.md": library_page, "reference-commands.md": commands_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        Path(__file__).with_name(file).write_text(page(), "utf-8")
