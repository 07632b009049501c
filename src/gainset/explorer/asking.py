"""What the page's address asks for."""

import re

from gainset.model.errors import whole_number
from gainset.model.messages import Option

MAX_ROWS = 1000
_OPTIONS_THAT_REPEAT = ("target", "exclude")
_OPTIONS_THAT_COUNT = ("k", "min_length", "max_length")
KEEPING = ("keep_fees", "keep_discontinued")  # The options that are switches.
_COUNT = re.compile(r"\d{1,18}")  # It fits in 64 bits.

OptionValue = str | int | list[str]
Options = dict[str, OptionValue]  # Keyword arguments for a question, as the page gave them.


class Asked(dict[str, list[str]]):
    """The values in an address, by name: `?target=a&target=b` is {"target": ["a", "b"]}."""

    def last(self, name: str, default: str = "") -> str:
        """The last value given for the name, or else the default."""
        return self[name][-1] if name in self else default

    def every(self, name: str) -> list[str]:
        """All the values given for the name, which may be none."""
        return self.get(name, [])

    def options(self, *names: str) -> Options:
        """Those of the named options that were given, as the library takes them."""
        options = {name: self._option_value(name) for name in names if name in self}
        if "k" in options:
            whole_number(options["k"], Option("k"), most=MAX_ROWS)
        return options

    def _option_value(self, name: str) -> OptionValue:
        if name in _OPTIONS_THAT_REPEAT:
            return self.every(name)
        if name in KEEPING:
            return True
        text = self.last(name)
        if name in _OPTIONS_THAT_COUNT and _COUNT.fullmatch(text):
            return int(text)
        return text  # Even if it should be a count: the library words the refusal.
