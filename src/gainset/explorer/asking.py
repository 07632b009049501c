"""What the page's address asks for, and the command that asks the same."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from gainset.model.errors import whole_number
from gainset.model.messages import COMMAND, CommandLine, Option
from gainset.model.query import as_labels
from gainset.reading.scanning import Scan
from gainset.reading.sources.databases import is_address
from gainset.reading.sources.locating import paths_in

MAX_ROWS = 1000
_CONTROLS = {
    "k": "Rows",
    "target": "With",
    "exclude": "Omit",
    "min_length": "Fewest items",
    "max_length": "Most items",
    "min_support": "Fewest orders",
    "min_attraction": "Times chance",
    "holdout": "Test on the last",
    "level": "Level",
    "since": "From",
    "until": "To",
    "where": "Only lines where",
    "group": "One group",
    "against": "The other",
    "split": "Or from this date",
}
SCOPE = ("level", "since", "until", "where")
_SEVERAL = ("target", "exclude")
_COUNTS = ("k", "min_length", "max_length")


class Page(CommandLine):
    """Names the page's controls, and the command's options where the page has none."""

    def option(self, name: str) -> str:
        return f"“{_CONTROLS[name]}”" if name in _CONTROLS else super().option(name)

    def setting(self, values: dict[str, Any]) -> str:
        if not values.keys() <= _CONTROLS.keys():
            return super().setting(values)
        return ", ".join(
            f"{self.option(name)} {' or '.join(map(str, as_labels(own)))}"
            for name, own in values.items()
        )


PAGE = Page()


class Asked(dict[str, list[str]]):
    def one(self, name: str, default: str = "") -> str:
        return self[name][-1] if name in self else default

    def options(self, *names: str) -> dict[str, Any]:
        """As the library takes them. Text that is no count is passed on, to be refused there."""
        given: dict[str, Any] = {
            name: self[name] if name in _SEVERAL else self.one(name)
            for name in names
            if name in self
        }
        for name in given.keys() & _COUNTS:
            given[name] = (
                int(given[name]) if re.fullmatch(r"\d{1,18}", given[name]) else given[name]
            )
        if "k" in given:
            whole_number(given["k"], Option("k"), 1, MAX_ROWS)
        return given


def narrowed(source: Scan, scope: Mapping[str, Any]) -> Scan:
    """The page's filter holds beside the command's."""
    options = source.options | dict(scope)
    if "where" in scope:
        options["where"] = [*as_labels(source.options.get("where")), scope["where"]]
    return Scan(source.source, options)


def command_line(
    command: str, source: Scan, options: Mapping[str, Any], items: Sequence[str] = ()
) -> str:
    """Quoted for a shell. A database's address may hold a password, and is left for the user."""
    paths = ["ADDRESS" if is_address(path) else os.fspath(path) for path in paths_in(source.source)]
    words = [
        shlex.join(["gainset", command, *paths]),
        COMMAND.setting(source.options | dict(options)),
    ]
    return " ".join(filter(None, [*words, shlex.join(["--", *items]) if items else ""]))
