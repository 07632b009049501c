"""Itemsets that are known before the search may raise the bar only if they qualify."""

import numpy as np

from gainset.engine.runtime.jit import kernel
from gainset.engine.search.constraints import Constraints, accepts
from gainset.model.arrays import Array


def accepted(constraints: Constraints, lengths: Array, supports: Array) -> Array:
    """Which of these itemsets qualify, closedness aside."""
    marks = np.empty(len(lengths), bool)
    _mark_accepted(constraints, lengths, np.ascontiguousarray(supports), marks)
    return marks


@kernel
def _mark_accepted(constraints: Constraints, lengths: Array, supports: Array, out: Array) -> None:
    for at in range(len(out)):
        out[at] = accepts(constraints, lengths[at], supports[at])
