"""What a user can take away from a list on the page: its file, and the command that gives it."""

import io
import os
import secrets
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gainset.explorer.asking import Options
from gainset.model.columns import Column, Format
from gainset.model.errors import InputError
from gainset.model.messages import COMMAND
from gainset.model.tables import Table
from gainset.reading.scanning import Scan
from gainset.reading.sources.databases import is_address
from gainset.reading.sources.locating import paths_in
from gainset.view.html.rendering import file_name
from gainset.writing.exports import write_csv

_LISTS_KEPT = 100
_RANDOM_BYTES_IN_A_KEY = 8
_COMPLETE = Column("complete", Format.FLAG, "No, if a limit stopped the search.")


class ExpiredError(InputError):
    """The page asks for a list that is no longer kept."""


@dataclass(frozen=True)
class Takeaway:
    """What the page needs in order to offer a list's download and its command."""

    key: str
    file_name: str
    command: str  # Empty if no command gives just this list.


class Downloads:
    """The latest lists. A download is the very list shown, which a new search need not give."""

    def __init__(self) -> None:
        self._table_by_key: dict[str, Table] = {}

    def offer(self, table: Table, command: str, name: str) -> Takeaway:
        """Keep the table under a new key, and let the oldest go."""
        key = secrets.token_hex(_RANDOM_BYTES_IN_A_KEY)
        self._table_by_key[key] = table
        oldest_keys = list(self._table_by_key)[:-_LISTS_KEPT]
        for old_key in oldest_keys:
            self._table_by_key.pop(old_key, None)  # Another request may have been first.
        ending = "" if table.complete else "-incomplete"
        return Takeaway(key, f"{file_name(name)}{ending}.csv", command)

    def csv(self, key: str) -> bytes:
        """The list with this key, as a file. An incomplete one says so in a further column."""
        table = self._table_by_key.get(key)
        if table is None:
            raise ExpiredError("That list is no longer kept. Load the page again.")
        if not table.complete:
            table = table.with_cells({_COMPLETE: np.zeros(len(table), bool)})
        stream = io.BytesIO()
        write_csv(table, stream)
        return stream.getvalue()


def command_line(command: str, source: Scan, options: Options, items: Sequence[str] = ()) -> str:
    """The command that asks the same question of the same data, quoted for a shell."""
    # A database's address may hold a password, and is left for the user to fill in.
    paths = ["ADDRESS" if is_address(path) else os.fspath(path) for path in paths_in(source.source)]
    parts = [shlex.join(["gainset", command, *paths])]
    # A label that starts with a dash must come last, after "--".
    has_dash = any(item.startswith("-") for item in items)
    if items and not has_dash:
        parts.append(shlex.join(items))
    flags = COMMAND.setting({**source.options.as_given(), **options})
    if flags:
        parts.append(flags)
    if has_dash:
        parts.append(shlex.join(["--", *items]))
    return " ".join(parts)
