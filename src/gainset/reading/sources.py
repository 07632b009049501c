"""Finds out what a path holds, and turns its bytes into text."""

import glob
import gzip
import io
import math
import os
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from gainset.model.errors import InputError, suggestion
from gainset.model.keywords import PathLike

MAX_TEXT_BYTES = 2 << 30
MAX_LINE_BYTES = 4 << 20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_MAGIC = {b"PAR1": "parquet", b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel"}
_COMMENT = re.compile(rb"\s*([#%@]|$)")
_SPMF_LINE = re.compile(
    rb"[\d \t]+:[-+\d.eE \t]*:[-+\d.eE \t:]*(?![^\r\n])|\s*\d+([ \t]+\d+)+[ \t]*:"
)


@dataclass(frozen=True)
class File:
    name: str
    format: str | None  # None for text that may be a table or baskets.
    content: bytes = b""  # Text is in UTF-8. Parquet on disk is left there.
    paths: tuple[Path, ...] = ()
    hive: bool = False  # Folders such as year=2024 are columns.
    schemas: tuple[Any, Any] = (None, None)  # Of the files' columns and the folders', if settled.


def parquet_on_disk(source: PathLike, input_format: str | None = None) -> File | None:
    """A Parquet file, or a folder or pattern of them."""
    path = Path(source).expanduser()
    if path.is_dir() or (not path.exists() and glob.has_magic(str(path))):
        if not (paths := files_of(path)):
            raise InputError(
                f"There are no Parquet files in {str(path)!r}. Other formats are read one file at "
                "a time."
            )
        return File(
            os.fspath(source),
            "parquet",
            paths=paths,
            hive=all("=" in path.parent.name for path in paths),
        )
    if not (path.is_file() and os.access(path, os.R_OK)):
        return None
    with path.open("rb") as stream:
        is_parquet = (input_format or _MAGIC.get(stream.read(4))) == "parquet"
    return File(path.name, "parquet", paths=(path,)) if is_parquet else None


def open_file(
    source: PathLike, input_format: str | None = None, encoding: str | None = None
) -> File:
    path = Path(source).expanduser()
    name, paths = ("standard input", ()) if source == "-" else (path.name or str(path), (path,))
    if paths and (parquet := parquet_on_disk(source, input_format)):
        return parquet
    try:
        with open(path if paths else 0, "rb", closefd=bool(paths)) as stream:
            magic = stream.peek(4)[:4]
            unpacked = gzip.GzipFile(fileobj=stream) if magic[:2] == b"\x1f\x8b" else stream
            content = _read_within_limit(unpacked, name)
    except FileNotFoundError:
        nearby = [entry.name for entry in path.parent.glob("*")]
        raise InputError(
            f"There is no file {str(path)!r}.{suggestion(path.name, nearby)}"
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{name} is a damaged or unfinished gzip file. Copy it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None

    input_format = input_format or _MAGIC.get(content[:4])
    if input_format in ("parquet", "excel"):
        return File(name, input_format, content, paths)
    if input_format in (None, "spmf") and _SPMF_LINE.match(content) and b"@" not in content:
        return File(name, "spmf", content.rstrip(b"\x1a"), paths)  # With no names, it has no text.
    text = _to_utf8(content, encoding, name)
    if not text or text.isspace():
        raise InputError(f"{name} is empty. Check that it is the right file.")
    return File(name, input_format or ("spmf" if _looks_like_spmf(text) else None), text, paths)


def files_of(source: PathLike) -> tuple[Path, ...]:
    """The file itself, or the Parquet files of a folder, or the matches of a pattern."""
    path = Path(source).expanduser()
    if path.is_dir():
        # Spark and others keep unfinished files in folders such as _temporary.
        files = [
            file
            for file in path.rglob("*")
            if file.suffix.lower() in (".parquet", ".pq")
            and not any(
                part[0] in "._" and "=" not in part for part in file.relative_to(path).parts
            )
        ]
    else:
        files = [path] if path.exists() else list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    return tuple(sorted(file for file in files if file.is_file()))


def _read_within_limit(stream: io.BufferedIOBase, name: str) -> bytes:
    blocks: list[bytes] = []
    size = 0
    while block := stream.read(8 * MAX_LINE_BYTES):
        size += len(block)
        if size > MAX_TEXT_BYTES:
            raise InputError(f"{name} holds over 2 GiB, the limit for text. Save it as Parquet.")
        if block[:4] not in _MAGIC and not (blocks and blocks[0][:4] in _MAGIC):
            _refuse_long_lines(block, name)
        blocks.append(block)
    return b"".join(blocks)


def _refuse_long_lines(block: bytes, name: str) -> None:
    at = 0
    while at + MAX_LINE_BYTES < len(block):
        end = at + MAX_LINE_BYTES + 1
        if (last := block.rfind(b"\n", at, end)) < 0 and (last := block.rfind(b"\r", at, end)) < 0:
            raise InputError(
                f"{name} has a line of over 4 MiB, the limit. Check that it is the right file."
            )
        at = last + 1


def _to_utf8(content: bytes, encoding: str | None, name: str) -> bytes:
    try:
        if encoding:
            text = content.decode(encoding)
        else:
            readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf)
            # Nearly any bytes are valid cp1252, so it comes last.
            text = str(min(readings, key=lambda text: text.encoding == "cp1252", default="\0"))
    except (LookupError, UnicodeError) as error:
        raise InputError(f"Cannot read {name} with --encoding {encoding}: {error}.") from None
    if (at := text.find("\0")) >= 0:
        line = text.count("\n", 0, at) + 1
        raise InputError(
            f"{name}, line {line}: this is not text in UTF-8, UTF-16 or cp1252, or holds a NUL "
            "character. Remove that, or name the file's --encoding."
        )
    return text.removeprefix("\ufeff").rstrip("\x1a").encode()


def _looks_like_spmf(text: bytes) -> bool:
    head = text[: 1 << 12]
    if re.search(rb"^@(ITEM=|CONVERTED_FROM_TEXT)", head, re.MULTILINE):
        return True
    lines = (match[0] for match in re.finditer(rb"[^\r\n]+", text) if not _COMMENT.match(match[0]))
    return any(_SPMF_LINE.match(line) for _, line in zip(range(5), lines, strict=False))
