"""Errors and notes as data. Each is worded when it is shown, for whoever reads it."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

_UNPRINTABLE = re.compile(
    "["
    "\x00-\x1f\x7f-\x9f"  # Control characters.
    "\u2028\u2029"  # Line and paragraph separators.
    "\u202a-\u202e\u2066-\u2069"  # Marks that turn the direction of writing.
    "\ud800-\udfff"  # Halves of surrogate pairs, which UTF-8 cannot hold.
    "\ufffe\uffff"  # Non-characters, which XML refuses.
    "]"
)


@dataclass(frozen=True)
class Option:
    """An option, by its keyword: `min_support` in Python, and --min-support in the command."""

    name: str


class Setting:
    """Options with their values, ready to copy. A list repeats an option."""

    def __init__(self, **values: object) -> None:
        self.values = values


@dataclass(frozen=True)
class Question:
    """A command, and the function that does the same."""

    command: str
    function: str = ""  # Given only if its name is not the command's.


class Message:
    """Sentences, as a run of plain text, options and questions."""

    def __init__(self, *parts: "Text") -> None:
        self.parts = parts

    def __str__(self) -> str:
        return PYTHON.word(self)

    def __repr__(self) -> str:
        return f"Message({str(self)!r})"


class Period(Message):
    """A line of a summary that says which time a result rests on."""


class Caution(Message):
    """A note that a reader must see before the answer, as it limits how far that can be trusted."""


Text = str | Option | Setting | Question | Message


class Audience:
    """Words messages for a Python programmer. Subclasses word them for others."""

    def word(self, text: Text) -> str:
        """The text as a string, with options and questions spelt as this audience types them."""
        match text:
            case Message():
                return "".join(map(self.word, text.parts))
            case Option():
                return self.option(text.name)
            case Setting():
                return self.setting(text.values)
            case Question():
                return self.question(text)
        return text

    def option(self, name: str) -> str:
        return f"`{name}`"

    def setting(self, values: Mapping[str, object]) -> str:
        return ", ".join(f"{name}={value!r}" for name, value in values.items())

    def question(self, question: Question) -> str:
        return f"`gainset.{question.function or question.command}`"


class CommandLine(Audience):
    """Words messages for a user of the command."""

    def option(self, name: str) -> str:
        return flag(name)

    def setting(self, values: Mapping[str, object]) -> str:
        words = []
        for name, value in values.items():
            arguments = value if isinstance(value, list) else [value]
            for argument in arguments:
                words.append(flag(name))
                if argument is not True:  # A switch takes no argument.
                    words.append(shlex.quote(str(argument)))
        return " ".join(words)

    def question(self, question: Question) -> str:
        return f"`gainset {question.command}`"


PYTHON = Audience()
COMMAND = CommandLine()


def flag(keyword: str) -> str:
    """The command's flag for a keyword: -k for `k`, and --min-support for `min_support`."""
    if len(keyword) == 1:
        return f"-{keyword}"
    return "--" + keyword.replace("_", "-")


def counted(count: int, noun: str) -> str:
    """The count with its noun: "1 row", or "1,200 rows"."""
    ending = "" if count == 1 else "s"
    return f"{count:,} {noun}{ending}"


def printable(text: str) -> str:
    """The text with its control characters spelt out, so that they do nothing in a terminal."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(_escape_sequence, text)


def _escape_sequence(character: re.Match[str]) -> str:
    return character.group().encode("unicode_escape").decode()


def some_names(names: Sequence[str], most: int = 3) -> str:
    """The first few names, and how many are left: "tea, mug, jam and 2 more"."""
    listed = ", ".join(names[:most])
    if len(names) <= most:
        return listed
    return f"{listed} and {len(names) - most:,} more"
