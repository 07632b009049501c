"""What the walk and the collectors ask of an objective.

An objective is a named tuple. Numba compiles the walk once for each such type, with that type's
hooks inlined, so an objective costs nothing to the searches that do not use it.

Each objective has its own kind of threshold, which says what an itemset must reach to count. The
walk and the collectors only hand it back to the objective that made it.
"""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gainset.engine.runtime.batches import Batch, ScoreTable
from gainset.engine.runtime.jit import hooks
from gainset.engine.runtime.scheduler import Threshold
from gainset.engine.search.constraints import Constraints
from gainset.engine.search.scratch import Bin, Listing, Scratch
from gainset.engine.search.structures import Arena, Column, Frame, State
from gainset.model.arrays import ItemIds, Positions, Records, Units

DROP_KEY = -2  # As a column's key: the child does not keep it.
Keys = NDArray[np.number[Any]]  # Integers or floats, as the objective has them.


class Ranking(Protocol):
    """What collectors ask, in Python."""

    def no_itemsets(self) -> Batch:
        """An empty batch, with as many scores as this ranking has."""

    def first_threshold(self) -> Threshold:
        """The threshold before any itemset is known."""

    def keys(self, scores: ScoreTable) -> Keys:
        """A number for each itemset that is quick to find. A better one never has a lower key."""

    def order(self, batch: Batch, k: int | None = None, threads: int = 1) -> Positions:
        """The row numbers of the k best itemsets, or of all, in the exact order."""

    def raised(self, threshold: Threshold, key: float, /) -> Threshold:
        """The threshold, once k itemsets are known to have at least this key."""

    def raised_to_last(self, threshold: Threshold, best: Batch, /) -> Threshold:
        """The threshold, once these k ordered itemsets are known. It settles ties too."""


@hooks
class Hooks(Protocol):
    """What the walk asks, compiled, in the order in which it asks."""

    def may_open(self, threshold: Threshold, branch: Column, length: int) -> bool:
        """Whether anything under a branch may still count. The child has `length` items."""

    def least_utility(self, threshold: Threshold) -> int:
        """No itemset whose values add up to less than this can count. Python asks this too."""

    def needs_local_utility(self) -> bool:
        """Whether the bins are to get local utilities, beside supports and utilities."""

    def begin_listing(
        self,
        constraints: Constraints,
        threshold: Threshold,
        columns: Records,
        prefix: ItemIds,
        scratch: Scratch,
        state: State,
    ) -> bool:
        """Prepare to list the counted child's own itemsets. False if none of them can count."""

    def list_next(
        self,
        constraints: Constraints,
        threshold: Threshold,
        batch: Batch,
        listing: Listing,
        state: State,
    ) -> bool:
        """Test one more of those itemsets, and report it if it counts. False at the end."""

    def column_key(self, threshold: Threshold, column: Column, totals: Bin, length: int) -> int:
        """The key by which a column is sorted in the child, lowest first; or `DROP_KEY`.

        The shortest itemset under the child that holds the column has `length` items.
        """

    def add_bounds(
        self, constraints: Constraints, arena: Arena, frame: Frame, largest: Units
    ) -> None:
        """Add what each row of a new node gives to its columns' `bound` and `row_count`."""

    def choose_children(
        self,
        constraints: Constraints,
        threshold: Threshold,
        arena: Arena,
        frame: Frame,
        pairs: Records,
    ) -> None:
        """Prune the columns that are not worth opening, and make the others children.

        It also sets `frame.first_merged`. The walk then delivers to the columns before that.
        """

    def finish_node(
        self,
        constraints: Constraints,
        threshold: Threshold,
        arena: Arena,
        frame: Frame,
        scratch: Scratch,
    ) -> None:
        """Deliver to the later columns, or drop children by bounds that need their rows."""


class Objective(Ranking, Hooks, Protocol):
    """All that a plan needs of what it ranks by."""

    def ties(self, found: Batch, row: int) -> bool:
        """Whether this row of ordered itemsets is as good as the one before it."""
