"""Options, declared once. The command's flags and the library's docstrings both come from here.

Nothing here imports NumPy, so that `--help` is quick.
"""

import inspect
import os
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from decimal import Decimal
from typing import Any, TypeVar

Label = int | str
Items = Label | Iterable[Label] | None
Number = int | float | str | Decimal
PathLike = str | os.PathLike[str]
Function = TypeVar("Function", bound=Callable[..., Any])

_DOCSTRING_WIDTH = 92


@dataclass(frozen=True)
class Keyword:
    meaning: str
    metavar: str = ""  # A flag has none.
    group: str = ""  # Its heading in the command's help.
    parse: type = str
    repeats: bool = False
    only_for: tuple[str, ...] = ()  # The commands that take it, if not all of its family do.
    not_for: tuple[str, ...] = ()

    def applies_to(self, command: str) -> bool:
        return command in self.only_for if self.only_for else command not in self.not_for


def declared(*details: Any, default: Any = None, **more: Any) -> Any:
    """A dataclass field that is also a `Keyword`."""
    return field(default=default, metadata={"keyword": Keyword(*details, **more)})


def keywords_of(options: Any) -> dict[str, Keyword]:
    return {
        option.name: option.metadata["keyword"] for option in fields(options) if option.metadata
    }


def arguments_for(options: Any, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a call's arguments that belong to this family of options."""
    return {name: arguments[name] for name in keywords_of(options) if name in arguments}


def documented(options: Any) -> Callable[[Function], Function]:
    """Complete a docstring's parameters with the shared options that the function takes."""

    def document(function: Function) -> Function:
        own, mark, examples = inspect.cleandoc(function.__doc__ or "").partition("\n\nExamples:")
        described = {line.split(":")[0].strip() for line in own.splitlines()}
        keywords, lines = keywords_of(options), [own]
        for name in inspect.signature(function).parameters:
            if name in keywords and name not in described:
                text = f"    {name}: {keywords[name].meaning}"
                lines.append(textwrap.fill(text, _DOCSTRING_WIDTH, subsequent_indent=" " * 8))
        function.__doc__ = "\n".join(lines) + mark + examples
        return function

    return document
