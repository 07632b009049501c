"""The one error that bad input raises, and the checks that many options share."""

import difflib
import numbers
from collections.abc import Collection, Iterable, Sequence

from gainset.model.messages import PYTHON, Audience, Message, Option, Setting, Text

LARGEST_COUNT = 2**62
_MOST_SUGGESTIONS, _LEAST_LIKENESS = 3, 0.6


class InputError(ValueError):
    """Data or a question that cannot be used. The message names the place and the remedy.

    Where the data allows several readings, `choices` has the options for each.

    >>> try:
    ...     gainset.top_k([["tea"]], k=0)
    ... except gainset.InputError as error:
    ...     print(error)
    `k` must be a whole number of at least 1, not 0.
    """

    def __init__(self, *parts: Text, choices: Sequence[Setting] = ()) -> None:
        super().__init__(*parts)
        self.choices = tuple(choices)

    @property
    def message(self) -> Message:
        return Message(*self.args)

    def lines(self, audience: Audience) -> list[str]:
        return [audience.word(self.message), *(f"  {audience.word(c)}" for c in self.choices)]

    def __str__(self) -> str:
        return "\n".join(self.lines(PYTHON))


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Names the few choices that a misspelt or partly typed word most likely meant."""
    by_folded = {choice.casefold(): choice for choice in choices}
    folded = word.casefold()
    containing = sorted((c for c in by_folded if all(p in c for p in folded.split())), key=len)
    similar = difflib.get_close_matches(folded, by_folded, _MOST_SUGGESTIONS, _LEAST_LIKENESS)
    matches = list(dict.fromkeys(containing + similar))[:_MOST_SUGGESTIONS]
    if not matches:
        return ""
    return f" Did you mean {' or '.join(repr(by_folded[match]) for match in matches)}?"


def whole_number(value: object, option: Text, least: int = 1, most: int = LARGEST_COUNT) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(option, f" must be a whole number of at least {least}, not {value!r}.")
    if int(value) > most:
        raise InputError(option, f" can be at most {most:,}, not {value}.")
    return int(value)


def check_choice(value: object, option: str, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(Option(option), f" must be one of {', '.join(choices)}, not {value!r}.")
