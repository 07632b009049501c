"""The file of an index or a recommender: a NumPy archive of plain arrays, with a JSON header."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gainset.files.output import whole_file
from gainset.model.arrays import Array
from gainset.model.errors import InputError
from gainset.model.keywords import PathLike
from gainset.model.messages import Question

# What opening, unpacking or parsing raises on a file that is cut short, changed or of another kind.
_SIGNS_OF_DAMAGE = (
    OSError,
    ValueError,
    KeyError,
    TypeError,
    EOFError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
)

Header = dict[str, Any]  # Values that JSON can hold, by name.


class ArrayFile(NamedTuple):
    """A kind of file, and its current format version."""

    noun: str
    version: int
    made_by: Question

    def save(self, path: PathLike, header: Header, arrays: dict[str, Array]) -> None:
        """Write the arrays, and the header with the file's kind and version added."""
        marks = {"format": f"gainset {self.noun}", "version": self.version}
        header_bytes = json.dumps(marks | header).encode()
        members: dict[str, Any] = {"header": np.frombuffer(header_bytes, np.uint8), **arrays}
        with whole_file(path) as stream:
            np.savez(stream, **members)

    def damaged(self, path: PathLike) -> InputError:
        """The error for a file that cannot be used."""
        problem = f"{path} is damaged, or is not a {self.noun}."
        return InputError(problem, " Make one with ", self.made_by, ".")

    def load(self, path: PathLike) -> tuple[Header, dict[str, Array]]:
        """The header and the arrays that were saved. A damaged or a newer file is refused."""
        if not Path(path).is_file():
            raise InputError(
                f"There is no file {str(path)!r}. Make a {self.noun} with ", self.made_by, "."
            )
        try:
            arrays = _arrays_in(path)
            header = json.loads(arrays.pop("header").tobytes())
            is_of_this_kind = header["format"] == f"gainset {self.noun}"
            is_newer = header["version"] > self.version
        except _SIGNS_OF_DAMAGE:
            raise self.damaged(path) from None
        if not is_of_this_kind:
            raise self.damaged(path)
        if is_newer:
            raise InputError(
                f"{path} has format version {header['version']}, and this gainset reads up to "
                f"{self.version}. Upgrade gainset."
            )
        return header, arrays


def _arrays_in(path: PathLike) -> dict[str, Array]:
    with (
        Path(path).open("rb") as stream,
        np.lib.npyio.NpzFile(stream, allow_pickle=False) as archive,
    ):
        arrays = dict(archive)
    arrays.pop("allow_pickle", None)  # Release 0.1.0 wrote this with NumPy 2.0 and 2.1.
    return arrays
