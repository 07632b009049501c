"""The one table of SPMF's names. A name selects a problem, and our engine solves it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from gainset.model.errors import InputError, suggestion


@dataclass(frozen=True)
class Problem:
    question: str  # The function that solves it.
    parameters: tuple[str, ...]  # Its keywords, in SPMF's order.
    fields: tuple[str, ...] = ()  # The columns of a line, if not the result's usual ones.
    fixed: Mapping[str, Any] = field(default_factory=dict)


_CLOSED = {"closed": True}
_NAMES = [
    ("EFIM FHM HUI-Miner D2HUP HMiner ULB-Miner FHN", Problem("high_utility", ("min_utility",))),
    ("FHM+", Problem("high_utility", ("min_utility", "min_length", "max_length"))),
    ("FHMFreq", Problem("high_utility", ("min_utility", "min_support"), ("utility", "support"))),
    ("EFIM-Closed", Problem("high_utility", ("min_utility",), fixed=_CLOSED)),
    ("CHUI-Miner", Problem("high_utility", ("min_utility",), ("support", "utility"), _CLOSED)),
    ("TKU TKO THUI", Problem("top_k", ("k",))),
    ("LCIM", Problem("low_cost", ("min_utility", "max_cost", "min_support"))),
]
PROBLEMS = {name: problem for names, problem in _NAMES for name in names.split()}


def algorithm_named(text: str) -> str:
    for name in PROBLEMS:
        if name.casefold() == text.casefold():
            return name
    hint = suggestion(text, PROBLEMS) or f" Choose from {', '.join(PROBLEMS)}."
    raise InputError(f"There is no algorithm {text!r}.{hint}")
