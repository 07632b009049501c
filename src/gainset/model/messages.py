"""Errors and notes as data. Each is worded when it is shown, for whoever reads it."""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Option:
    """An option, by its keyword: `min_support` in Python, and --min-support in the command."""

    name: str


class Setting:
    """Options with their values, ready to copy. A list repeats an option."""

    def __init__(self, **values: Any) -> None:
        self.values = values


@dataclass(frozen=True)
class Question:
    """A command, and the function that does the same."""

    command: str
    function: str = ""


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


Text = str | Option | Setting | Question | Message


class Audience:
    """Words messages for a Python programmer. Subclasses word them for others."""

    def word(self, text: Text) -> str:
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

    def setting(self, values: dict[str, Any]) -> str:
        return ", ".join(f"{name}={value!r}" for name, value in values.items())

    def question(self, question: Question) -> str:
        return f"`gainset.{question.function or question.command}`"


class CommandLine(Audience):
    def option(self, name: str) -> str:
        return flag(name)

    def setting(self, values: dict[str, Any]) -> str:
        words = []
        for name, value in values.items():
            for one in value if isinstance(value, list) else [value]:
                words.append(flag(name))
                if one is not True:
                    words.append(shlex.quote(str(one)))
        return " ".join(words)

    def question(self, question: Question) -> str:
        return f"`gainset {question.command}`"


PYTHON, COMMAND = Audience(), CommandLine()


def flag(keyword: str) -> str:
    return f"-{keyword}" if len(keyword) == 1 else "--" + keyword.replace("_", "-")


def joined(separator: str, texts: Iterable[Text]) -> Message:
    parts: list[Text] = []
    for text in texts:
        parts += [separator, text]
    return Message(*parts[1:])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """With control characters spelt out, so that they do nothing in a terminal."""
    if text.isprintable():
        return text
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def some_names(names: Sequence[str], most: int = 3) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
