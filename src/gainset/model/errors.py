"""The one error that bad input raises, and the wording of messages."""

import difflib
import numbers
import re
from collections.abc import Iterable

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class InputError(ValueError):
    """Data or a question that cannot be used. The message names the place and the remedy."""


def printable(text: str) -> str:
    """With control characters spelt out, so that they do nothing in a terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def close_matches(word: str, choices: Iterable[str]) -> list[str]:
    """The few choices that a misspelt or partly typed word most likely meant."""
    by_folded = {choice.casefold(): choice for choice in choices}
    folded = word.casefold()
    containing = sorted((c for c in by_folded if all(p in c for p in folded.split())), key=len)
    similar = difflib.get_close_matches(folded, by_folded, n=3, cutoff=0.6)
    return [by_folded[match] for match in dict.fromkeys(containing[:3] + similar)][:3]


def suggestion(word: str, choices: Iterable[str]) -> str:
    matches = close_matches(word, choices)
    return f" Did you mean {' or '.join(map(repr, matches))}?" if matches else ""


def whole_number(value: object, option: str, least: int = 1, most: int = 2**62) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{option} must be a whole number of at least {least}, not {value!r}.")
    if int(value) > most:
        raise InputError(f"{option} can be at most {most:,}, not {value}.")
    return int(value)
