"""Drives a walk from Python: owns its arrays, grows them, and splits or packs up its work."""

from typing import NamedTuple, Self

import numpy as np

from gainset.engine.runtime.batches import Batch, empty_batch
from gainset.engine.runtime.frames import remaining_share, split_frames
from gainset.engine.runtime.scheduler import Threshold
from gainset.engine.search.constraints import Constraints
from gainset.engine.search.objective import Objective
from gainset.engine.search.scratch import Bins, Listing, Scratch
from gainset.engine.search.structures import (
    CHOOSE,
    DONE,
    FRAME,
    GROW,
    OPEN,
    STATE,
    Arena,
    ArenaSize,
    Stack,
)
from gainset.engine.search.walk import Goal, walk
from gainset.model.arrays import ItemIds, Records

_USUAL_LENGTH = 32  # Of an itemset, for sizing a batch. A batch of longer ones ends sooner.
_LONGEST_ITEMSETS_SPARE = 4  # A batch has room for so many of those too, so one always fits.
_SMALLEST_ARENA = 1 << 14
_ARENA_GROWTH = 2
_WORK_WORTH_SHARING = 50_000  # A search with less left is done sooner than it is split.


class OpenChild(NamedTuple):
    """The scratch that a search needs to go on in the middle of opening a child."""

    bins: Bins
    listing: Listing


class Paused(NamedTuple):
    """A search as plain arrays, cut to what is in use, which can be sent to another machine."""

    stack: Stack
    states: Records
    open_child: OpenChild | None


class TreeSearch:
    """The search of some branches of one shared node. It is a `Search` for the scheduler."""

    def __init__(
        self,
        constraints: Constraints,
        objective: Objective,
        shared: Arena,
        frames: Records,
        prefix: ItemIds,
    ) -> None:
        """Begin at the last of these frames, with an empty private arena."""
        self._constraints = constraints
        self._objective = objective
        all_frames = np.zeros(len(prefix) + 1, FRAME)
        all_frames[: len(frames)] = frames
        self.stack = Stack(shared, Arena.allocate(ArenaSize()), all_frames, prefix)
        self.states = np.zeros(1, STATE)
        self.state["depth"] = len(frames) - 1
        self.scratch = Scratch.allocate(
            column_count=int(frames[0]["column_stop"]),
            row_count=int(frames[0]["row_stop"]),
            longest=len(prefix),
        )
        self._batch = objective.no_itemsets()

    def paused(self) -> Paused:
        """The search as a value. It shares this search's arrays, so this one must not go on."""
        stack = self.stack
        stack = stack._replace(
            shared=stack.shared.head(ArenaSize.up_to(stack.frames[0])),
            private=stack.private.head(self._private_size(self._depth)),
        )
        open_child = None
        if self.state["phase"] != OPEN:
            open_child = OpenChild(self.scratch.bins, self.scratch.listing)
        return Paused(stack, self.states, open_child)

    @classmethod
    def resumed(cls, constraints: Constraints, objective: Objective, paused: Paused) -> Self:
        """A search that goes on from a pause. It works on copies, and leaves `paused` as it is."""
        stack = paused.stack
        search = cls(
            constraints,
            objective,
            shared=stack.shared.copy(),
            frames=stack.frames,
            prefix=stack.prefix.copy(),
        )
        search.stack = search.stack._replace(private=stack.private.copy())
        search.states = paused.states.copy()
        if paused.open_child is None:
            search.state["bin_count"] = 0  # The new bins are clear.
        else:
            search.scratch = search.scratch._replace(
                bins=paused.open_child.bins.copy(), listing=paused.open_child.listing.copy()
            )
        return search

    @property
    def done(self) -> bool:
        return bool(self.state["phase"] == DONE)

    @property
    def remaining(self) -> float:
        return remaining_share(self._frames_in_use)

    def advance(
        self, threshold: Threshold, batch_size: int, work: int, stop_at: int = DONE
    ) -> Batch:
        """Search until `batch_size` itemsets are found or `work` is spent, and return them.

        The next turn writes over them.
        """
        state = self.state
        if state["phase"] == GROW:
            self._make_room_for_child()
        if self._batch.size < batch_size:
            longest = len(self.stack.prefix)
            self._batch = empty_batch(
                rows=batch_size,
                items=_USUAL_LENGTH * batch_size + _LONGEST_ITEMSETS_SPARE * longest,
                scores=self._batch.scores.shape[1],
            )

        state["work"] = work
        state["stop_at"] = stop_at
        state["reported"] = 0
        walk(
            stack=self.stack,
            goal=Goal(self._constraints, self._objective, threshold),
            batch=self._batch,
            batch_size=batch_size,
            scratch=self.scratch,
            states=self.states,
        )
        return self._batch.head(int(state["reported"]))

    def split(self) -> Self | None:
        """Give away every other child of the shallowest node that has any left."""
        frames = split_frames(self._frames_in_use)
        if frames is None:
            return None
        half = type(self)(
            self._constraints,
            self._objective,
            shared=self.stack.shared,
            frames=frames,
            prefix=self.stack.prefix.copy(),
        )
        private = self._copy_private(depth=len(frames) - 1, room=ArenaSize())
        half.stack = half.stack._replace(private=private)
        return half

    def hurry(self) -> None:
        self.state["work"] = min(self.state["work"], _WORK_WORTH_SHARING)

    @property
    def state(self) -> np.void:
        """A view of the walk's `State`."""
        state: np.void = self.states[0]
        return state

    @property
    def _depth(self) -> int:
        return int(self.state["depth"])

    @property
    def _frames_in_use(self) -> Records:
        return self.stack.frames[: self._depth + 1]

    def _make_room_for_child(self) -> None:
        """Move to a private arena in which the counted child is sure to fit."""
        state = self.state
        child_size = ArenaSize(
            rows=int(state["occurrence_stop"] - state["occurrence_start"]),
            entries=int(state["entry_count"]),
            columns=int(state["bin_count"]),
            occurrences=int(state["entry_count"]),
        )
        private = self._copy_private(self._depth, room=child_size)
        self.stack = self.stack._replace(private=private)
        state["phase"] = CHOOSE

    def _private_size(self, depth: int) -> ArenaSize:
        """How much of the private arena the nodes down to `depth` take."""
        if depth == 0:
            return ArenaSize()
        return ArenaSize.up_to(self.stack.frames[depth])

    def _copy_private(self, depth: int, room: ArenaSize) -> Arena:
        """The private nodes down to `depth` in a new arena, with more than `room` after them."""
        old_arena = self.stack.private
        used = self._private_size(depth)
        lengths = []
        for count, more, old_array in zip(used, room, old_arena, strict=True):
            grown = _ARENA_GROWTH * (count + more)
            lengths.append(max(grown, len(old_array), _SMALLEST_ARENA))  # No array shrinks.
        new_arena = Arena.allocate(ArenaSize._make(lengths))
        for new_array, old_array in zip(new_arena.head(used), old_arena.head(used), strict=True):
            # As bytes, since NumPy copies records field by field.
            new_array.view(np.uint8)[:] = old_array.view(np.uint8)
        return new_arena
