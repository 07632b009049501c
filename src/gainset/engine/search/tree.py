"""Drives a walk: owns its arrays, grows them, and splits its work."""

from typing import Any, NamedTuple, Self

import numpy as np

from gainset.engine.runtime import scheduler
from gainset.engine.runtime.batches import Batch, empty_batch
from gainset.engine.runtime.frames import remaining_share, split_frames
from gainset.engine.runtime.scheduler import Collector
from gainset.engine.runtime.sorting import PAIR
from gainset.engine.search import structures as s
from gainset.engine.search.constraints import Constraints
from gainset.engine.search.objective import Objective
from gainset.engine.search.root import Root, node_above
from gainset.engine.search.structures import Arena, Scratch
from gainset.engine.search.walk import walk
from gainset.model.arrays import Array
from gainset.model.progress import Budget

_USUAL_LENGTH = 32  # Of an itemset, for sizing a batch. A batch of longer ones ends sooner.
_SMALLEST_ARENA = 1 << 14
_BY_ROW = ("means", "masks", "table", "places")  # Large scratch that no pause needs.


class Paused(NamedTuple):
    """A search as plain arrays, cut to what is in use."""

    shared: Arena
    own: Arena
    frames: Array
    path: Array
    states: Array
    scratch: Scratch | None  # Needed only in the middle of opening a child.


class TreeSearch:
    """The search of some branches of one shared node."""

    def __init__(
        self,
        constraints: Constraints,
        objective: Objective,
        shared: Arena,
        frames: Array,
        path: Array,
    ) -> None:
        self.constraints, self.objective = constraints, objective
        self.shared, self.path = shared, path
        self.frames = np.zeros(len(path) + 1, s.FRAME)
        self.frames[: len(frames)] = frames
        self.own = s.new_arena(0, 0, 0, 0)
        self._states = np.zeros(1, s.STATE)
        self.state["depth"] = len(frames) - 1
        self.scratch = _new_scratch(int(frames[0]["columns"]), len(shared.rows), len(path))
        self._found = objective.no_itemsets()

    @classmethod
    def at_root(cls, root: Root, constraints: Constraints, objective: Objective, bar: Any) -> Self:
        """A search that has tallied the root, and done nothing else."""
        arena, frame, longest = node_above(root, constraints.min_customers > 0)
        path = np.zeros(max(longest, len(root.target)) + 2, np.int32)
        path[1 : len(root.target) + 1] = root.target
        search = cls(constraints, objective, arena, frame, path)
        search.advance(bar, 1, work=1)
        return search

    def below_root(self, collector: Collector, budget: Budget) -> Self:
        """Collect the root's own itemsets, and return the search of all that lies below it."""
        state = self.state
        while state["phase"] == s.LIST and not (collector.full or budget.spent):
            collector.add(self.advance(collector.bar, collector.batch_size, scheduler.TURN))
            budget.report(0, collector.count)
        # The listing cannot have run on past the root, as the arena is empty until it first grows.
        while state["phase"] in (s.BUILD, s.GROW):
            self.advance(collector.bar, 1, work=1)
        if not state["depth"]:
            return self
        # Threads share the root, and the node above it is no longer needed.
        return type(self)(self.constraints, self.objective, self.own, self.frames[1:2], self.path)

    def paused(self) -> Paused:
        shared_sizes = [self.frames[0][name] for name in Arena._fields]
        shared, own = (
            Arena(*(array[:size] for array, size in zip(arena, sizes, strict=True)))
            for arena, sizes in (
                (self.shared, shared_sizes),
                (self.own, self._used(self.state["depth"])),
            )
        )
        scratch = None
        if self.state["phase"] != s.CHOOSE:
            scratch = self.scratch._replace(**dict.fromkeys(_BY_ROW, np.empty(0)))
        return Paused(shared, own, self.frames, self.path, self._states, scratch)

    @classmethod
    def resumed(cls, constraints: Constraints, objective: Objective, paused: Paused) -> Self:
        """`paused` stays as it is, so that it can be resumed again."""
        search = cls(
            constraints,
            objective,
            Arena(*map(np.copy, paused.shared)),
            paused.frames,
            paused.path.copy(),
        )
        search.own, search._states = Arena(*map(np.copy, paused.own)), paused.states.copy()
        if paused.scratch is None:
            search.state["touched"] = 0
        else:
            search.scratch = Scratch(*map(np.copy, paused.scratch))._replace(
                **{name: getattr(search.scratch, name) for name in _BY_ROW}
            )
        return search

    @property
    def state(self) -> Any:
        return self._states[0]

    @property
    def done(self) -> bool:
        return bool(self.state["phase"] == s.DONE)

    @property
    def remaining(self) -> float:
        return remaining_share(self.frames[: self.state["depth"] + 1])

    def advance(self, bar: Any, batch_size: int, work: int) -> Batch:
        state = self.state
        if state["phase"] == s.GROW:
            room = (state["rows"], state["scanned"], state["touched"], state["scanned"])
            self.own, state["phase"] = self._copy_own(state["depth"], room), s.BUILD
        if self._found.size < batch_size:
            items = _USUAL_LENGTH * batch_size + 4 * len(self.path)
            self._found = empty_batch(batch_size, items, self._found.scores.shape[1])
        state["work"], state["found"] = work, 0
        walk(
            self.shared,
            self.own,
            self.frames,
            self.path,
            self.constraints,
            self.objective,
            bar,
            self._found,
            batch_size,
            self.scratch,
            self._states,
        )
        return self._found.head(state["found"]).copy()

    def split(self) -> Self | None:
        frames = split_frames(self.frames[: self.state["depth"] + 1])
        if frames is None:
            return None
        half = type(self)(self.constraints, self.objective, self.shared, frames, self.path.copy())
        half.own = self._copy_own(len(frames) - 1, (0, 0, 0, 0))
        return half

    def _used(self, depth: int) -> list[int]:
        """How much of each of our own arrays the nodes down to `depth` take."""
        return [int(self.frames[depth][name]) if depth else 0 for name in Arena._fields]

    def _copy_own(self, depth: int, room: tuple[int, int, int, int]) -> Arena:
        """Our nodes down to `depth` in a new arena, with more than this much room after them."""
        used = self._used(depth)
        sizes = (
            max(2 * (n + more), len(old), _SMALLEST_ARENA)
            for n, more, old in zip(used, room, self.own, strict=True)
        )
        arena = s.new_arena(*sizes)
        for new, old, count in zip(arena, self.own, used, strict=True):
            new[:count].view(np.uint8)[:] = old[:count].view(np.uint8)
        return arena


def _new_scratch(columns: int, rows: int, longest: int) -> Scratch:
    return Scratch(
        tallies=np.zeros(columns, s.TALLY),
        bounds=np.empty(columns, np.int64),
        touched=np.empty(columns + 1, np.uint32),
        pairs=np.empty(columns + longest, PAIR),
        largest=np.empty(longest, np.int64),
        means=np.empty((2, rows)),
        values=np.empty(columns + 1, np.int64),
        kept=np.empty(longest, np.int32),
        words=np.zeros(columns // s.WORD + 1, np.int64),
        summary=np.zeros(columns // s.WORD**2 + 1, np.int64),
        masks=np.empty(2 * rows, np.int64),
        table=np.empty(4 * rows + 4, np.int32),
        places=np.empty(4 * rows + 4, np.uint32),
        free=np.empty(longest + 1, s.FREE),
        members=np.empty(longest, np.int32),
        taken=np.empty(longest, np.bool_),
    )
