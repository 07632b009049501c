"""The secret that keeps other users of the machine out of the explorer."""

import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_LENGTH = 48


def secret_for(port: int, folder: Path) -> str:
    """That of a chosen port is kept, for its owner alone, so that bookmarks go on working."""
    secret, path = secrets.token_hex(_LENGTH // 2), folder / f"explorer-{port}.secret"
    if port:
        with suppress(OSError):
            folder.mkdir(0o700, parents=True, exist_ok=True)
            if path.is_file() and len(kept := path.read_text(errors="replace")) == _LENGTH:
                return kept
            path.touch(0o600)
            path.write_text(secret)
    return secret


@contextmanager
def private_link(address: str) -> Iterator[str]:
    """A file that leads to the address. Anyone can see the arguments that a browser is given."""
    with tempfile.TemporaryDirectory() as folder:
        (page := Path(folder) / "gainset.html").write_text(
            f'<meta http-equiv="refresh" content="0;url={address}">'
        )
        yield page.as_uri()
