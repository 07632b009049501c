"""Turns a file's bytes into UTF-8, from the encoding that is given or likely."""

import codecs
import re
from collections import Counter
from typing import NamedTuple

from charset_normalizer import from_bytes

from gainset.model.errors import InputError
from gainset.model.messages import Message, Option, Setting, Text

DOS_END_OF_FILE = b"\x1a"
# ASCII is UTF-8 too, and the library takes twice as long to confirm it by that name.
_LIKELY_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # The first that fits is taken.
# The library counts symbols as signs of a wrong encoding, and a list of prices is full of them.
_MOST_CHAOS = 0.8
USUAL_ENCODINGS = ["gbk", "big5", "cp932", "cp1251", "cp1250"]

_WORD = re.compile(r"[^\s,;|\"]{2,40}")
_BYTES_TO_SEARCH_FOR_A_WORD = 64 * 1024
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]")


class Decoded(NamedTuple):
    text: bytes  # In UTF-8.
    notes: tuple[Text, ...] = ()  # They name any other encoding that it had.


def to_utf8(content: bytes, encoding: str | None, name: str) -> Decoded:
    """The content in UTF-8, without a byte order mark or an end-of-file mark."""
    if encoding:
        text, notes = _from_given_encoding(content, encoding, name)
    else:
        text, notes = _from_likely_encoding(content, name)
    _refuse_nul(text, name)
    return Decoded(text.removeprefix(codecs.BOM_UTF8).rstrip(DOS_END_OF_FILE), notes)


def _from_given_encoding(content: bytes, encoding: str, name: str) -> Decoded:
    try:
        text = content.decode(encoding).encode()
    except (LookupError, UnicodeError) as error:
        raise InputError(
            f"Cannot read {name} with ", Setting(encoding=encoding), f": {error}."
        ) from None
    return Decoded(text, _note_on_encoding(encoding, name))


def _from_likely_encoding(content: bytes, name: str) -> Decoded:
    matches = from_bytes(content, cp_isolation=_LIKELY_ENCODINGS, threshold=_MOST_CHAOS)
    if not matches:
        fitting = {match.encoding for match in from_bytes(content, cp_isolation=USUAL_ENCODINGS)}
        fitting_first = sorted(USUAL_ENCODINGS, key=lambda usual: usual not in fitting)
        raise InputError(
            f"{name} is not text in UTF-8, UTF-16 or cp1252. Name its encoding. These are usual "
            "for Chinese, Japanese, Cyrillic and Central European text:",
            choices=[Setting(encoding=usual) for usual in fitting_first],
        )
    first = min(matches, key=lambda match: _LIKELY_ENCODINGS.index(match.encoding))
    if first.encoding == "utf_8":
        return Decoded(content)
    text = str(first).encode()
    notes = _note_on_encoding(first.encoding, name)
    if first.encoding == "cp1252":
        notes += _note_on_spelling(text)
    return Decoded(text, notes)


def _note_on_encoding(encoding: str, name: str) -> tuple[Text, ...]:
    usual_name = codecs.lookup(encoding).name
    if usual_name in ("ascii", "utf-8"):
        return ()
    return (f"{name} is in {usual_name}.",)


def _note_on_spelling(text: bytes) -> tuple[Text, ...]:
    """Shows a word as it was read, since other old encodings can pass for cp1252.

    It is the commonest one that is not ASCII, which is more likely a product's than a person's.
    """
    first_sign = _BEYOND_ASCII.search(text)
    if first_sign is None:
        return ()
    line_start = text.rfind(b"\n", 0, first_sign.start()) + 1
    passage = text[line_start : line_start + _BYTES_TO_SEARCH_FOR_A_WORD].decode(errors="ignore")
    counts = Counter(word for word in _WORD.findall(passage) if not word.isascii())
    if not counts:
        return ()
    commonest = max(counts, key=lambda word: counts[word])
    return (Message(f"If {commonest!r} is misspelt, name the file's ", Option("encoding"), "."),)


def _refuse_nul(text: bytes, name: str) -> None:
    position = text.find(b"\0")
    if position < 0:
        return
    line_number = text.count(b"\n", 0, position) + 1
    raise InputError(
        f"{name}, line {line_number}: this is not text, or holds a NUL character. Remove that, or "
        "name the file's ",
        Option("encoding"),
        ".",
    )
