"""Drives the walk: owns its arrays, grows them, and splits its work."""

from typing import Any, Self

import numpy as np

from gainset.engine import scheduler
from gainset.engine.batches import Batch, empty_batch
from gainset.engine.collectors import LARGEST_BATCH, Bar, Best, Collector
from gainset.engine.frames import remaining_share, split_frames
from gainset.engine.sorting import PAIR
from gainset.engine.utility import structures as s
from gainset.engine.utility.root import Source, source_node
from gainset.engine.utility.structures import Arena, Rules, Scratch
from gainset.engine.utility.walk import walk
from gainset.model.arrays import Array
from gainset.model.progress import Budget


class UtilitySearch:
    """The search of some branches of one shared node."""

    def __init__(self, shared: Arena, frames: Array, path: Array, rules: Rules) -> None:
        self.shared, self.path, self.rules = shared, path, rules
        self.frames = np.zeros(len(path) + 1, s.FRAME)
        self.frames[: len(frames)] = frames
        self.own = s.new_arena(0, 0, 0, 0)
        self._states = np.zeros(1, s.STATE)
        self.state["depth"] = len(frames) - 1
        self.scratch = _new_scratch(int(frames[0]["columns"]), len(shared.rows), len(path))
        self._found = empty_batch(LARGEST_BATCH, 16 * LARGEST_BATCH + len(path))

    @property
    def state(self) -> Any:
        return self._states[0]

    @property
    def done(self) -> bool:
        return bool(self.state["phase"] == s.DONE)

    @property
    def remaining(self) -> float:
        return remaining_share(self.frames[: self.state["depth"] + 1])

    def advance(self, bar: Bar, batch_size: int, work: int) -> Batch:
        state = self.state
        if state["phase"] == s.GROW:
            room = (state["rows"], state["scanned"], state["touched"], state["scanned"])
            self.own, state["phase"] = self._copy_own(state["depth"], room), s.BUILD
        state["work"], state["found"] = work, 0
        nodes = (self.shared, self.own, self.frames, self.path)
        walk(*nodes, self.rules, bar, self._found, batch_size, self.scratch, self._states)
        return self._found.head(state["found"]).copy()

    def split(self) -> Self | None:
        frames = split_frames(self.frames[: self.state["depth"] + 1])
        if frames is None:
            return None
        half = type(self)(self.shared, frames, self.path.copy(), self.rules)
        half.own = self._copy_own(len(frames) - 1, (0, 0, 0, 0))
        return half

    def _copy_own(self, depth: int, room: tuple[int, int, int, int]) -> Arena:
        """Our nodes down to `depth` in a new arena, with more than this much room after them."""
        used = [int(self.frames[depth][name]) if depth else 0 for name in Arena._fields]
        sizes = (
            max(2 * (n + more), len(old), 1 << 14)
            for n, more, old in zip(used, room, self.own, strict=True)
        )
        arena = s.new_arena(*sizes)
        for new, old, count in zip(arena, self.own, used, strict=True):
            new[:count].view(np.uint8)[:] = old[:count].view(np.uint8)
        return arena


def _new_scratch(columns: int, rows: int, longest: int) -> Scratch:
    return Scratch(
        tallies=np.zeros(columns, s.TALLY),
        touched=np.empty(columns + 1, np.uint32),
        pairs=np.empty(columns + longest, PAIR),
        largest=np.empty(longest, np.int64),
        values=np.empty(columns + 1, np.int64),
        words=np.zeros(columns // s.WORD + 1, np.int64),
        summary=np.zeros(columns // s.WORD**2 + 1, np.int64),
        table=np.empty(4 * rows + 4, s.SLOT),
        free=np.empty(longest + 1, s.FREE),
        members=np.empty(longest, np.int32),
        taken=np.empty(longest, np.bool_),
    )


def open_root(source: Source, rules: Rules, collector: Collector, budget: Budget) -> UtilitySearch:
    """Collect the root's own itemsets, and return the search of all that lies below it."""
    arena, frame, longest = source_node(source)
    path = np.zeros(max(longest, len(source.target)) + 2, np.int32)
    path[1 : len(source.target) + 1] = source.target
    search = UtilitySearch(arena, frame, path, rules)
    state = search.state
    search.advance(collector.bar, 1, work=1)
    if isinstance(collector, Best):
        collector.raise_bar(_single_extensions(search))
    while state["phase"] == s.LIST and not (collector.full or budget.spent):
        collector.add(search.advance(collector.bar, collector.batch_size, scheduler.TURN))
    # The listing cannot have run on past the root, as the arena is empty until it first grows.
    while state["phase"] in (s.BUILD, s.GROW):
        search.advance(collector.bar, 1, work=1)
    # Threads share the root, and the source node is no longer needed.
    return UtilitySearch(search.own, search.frames[1:2], path, rules) if state["depth"] else search


def _single_extensions(search: UtilitySearch) -> Array:
    """The utilities of the target with one more item, where such itemsets qualify."""
    rules, state = search.rules, search.state
    tallies = search.scratch.tallies[search.scratch.touched[: state["touched"]]]
    qualifies = not rules.closed and rules.min_length <= state["length"] + 1 <= rules.max_length
    return tallies["utility"][(tallies["support"] >= rules.min_support) & qualifies]
