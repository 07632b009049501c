"""The secret that keeps other users of the machine out of the explorer."""

import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gainset.view.html.rendering import render

_RANDOM_BYTES = 24
_ANY_FREE_PORT = 0
_FOLDER_FOR_OWNER_ONLY = 0o700
_FILE_FOR_OWNER_ONLY = 0o600


def secret_for(port: int, folder: Path) -> str:
    """The secret for a run. A chosen port's is kept in the folder, so that bookmarks still work."""
    new_secret = secrets.token_hex(_RANDOM_BYTES)
    if port == _ANY_FREE_PORT:
        return new_secret
    path = folder / f"port-{port}.secret"
    with suppress(OSError):  # If it cannot be kept, it serves for this run alone.
        folder.mkdir(mode=_FOLDER_FOR_OWNER_ONLY, parents=True, exist_ok=True)
        if path.is_file():
            kept_secret = path.read_text(errors="replace")
            if len(kept_secret) == len(new_secret):
                return kept_secret
        path.touch(mode=_FILE_FOR_OWNER_ONLY)
        path.write_text(new_secret)
    return new_secret


@contextmanager
def private_link(address: str) -> Iterator[str]:
    """Give the URI of a private file that leads to the address, for the length of the block.

    The address itself may not be passed to a browser, whose arguments any user can see.
    """
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "gainset.html"
        page.write_text(render("explorer/redirect.html", address=address))
        yield page.as_uri()
