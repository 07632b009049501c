"""Words notes and errors for a user of the page, who sees controls in place of options."""

from collections.abc import Mapping
from typing import Any

from gainset.model.messages import CommandLine
from gainset.model.query import as_labels

# As they are labelled in pages/.
_CONTROL_BY_OPTION = {
    "k": "Rows",
    "target": "With",
    "exclude": "Omit",
    "min_length": "Fewest items",
    "max_length": "Most items",
    "min_support": "Fewest orders",
    "min_attraction": "Times chance",
    "holdout": "Test on the last",
    "keep_fees": "Keep fees",
    "keep_discontinued": "Keep discontinued",
    "off": "Discount",
    "margin": "Your margin",
    "level": "Level",
    "since": "From",
    "until": "To",
    "last": "Only the last",
    "where": "Only lines where",
    "group": "One group",
    "against": "The other",
    "split": "Or from this date",
}


class Page(CommandLine):
    """Names the page's controls, and the command's options where the page has none."""

    def option(self, name: str) -> str:
        if name not in _CONTROL_BY_OPTION:
            return super().option(name)
        return f"“{_CONTROL_BY_OPTION[name]}”"

    def setting(self, values: Mapping[str, Any]) -> str:
        if any(name not in _CONTROL_BY_OPTION for name in values):
            return super().setting(values)
        phrases = []
        for name, value in values.items():
            alternatives = " or ".join(str(label) for label in as_labels(value))
            phrases.append(self.option(name) + ("" if value is True else f" {alternatives}"))
        return ", ".join(phrases)


PAGE = Page()
