"""Lets threads build a large root together, each from a slice of its rows.

Three phases of the walk read every row: COUNT, PROJECT and DELIVER. For each of them, every slice
gets a walk of its own, which takes that one phase. What they find is then added up, and the root's
search goes on as if it had taken the phase itself.
"""

from typing import NamedTuple

import numpy as np

from gainset.engine.runtime.batches import empty_batch
from gainset.engine.runtime.parallel import in_parallel
from gainset.engine.search.scratch import Scratch
from gainset.engine.search.structures import BRANCH, DESCEND, TEST, Stack
from gainset.engine.search.tree import TreeSearch
from gainset.engine.search.walk import Goal, walk
from gainset.model.arrays import Counts, Records

NO_LIMIT = 2**62  # As the work of a turn.
_ROOT = 1  # Its frame. That of the start node is the first.
_STATE_TOTALS = ("support", "utility", "outcome", "customers", "entry_count")
_BIN_TOTALS = ("support", "utility", "local_utility")


class _SliceWalk(NamedTuple):
    """A walk that shares the root's rows, entries and occurrences, but not its columns or frame."""

    stack: Stack
    scratch: Scratch
    states: Records

    @property
    def frame(self) -> np.void:
        frame: np.void = self.stack.frames[_ROOT]
        return frame

    @property
    def columns(self) -> Records:
        return self.stack.private.columns


class RootSlices:
    """Each method takes one phase for a search that stands before it."""

    def __init__(self, search: TreeSearch, goal: Goal, slices: list[slice]) -> None:
        self._search = search
        self._goal = goal
        self._slices = slices  # Of the start node's rows, and later of the root's.
        self._row_counts: list[Counts] = []  # For each slice: its rows that hold each column.
        self._scratches = [search.scratch]
        for rows in slices[1:]:
            scratch = Scratch.allocate(
                column_count=len(search.scratch.bins.by_column),
                row_count=rows.stop - rows.start,
                longest=len(search.stack.prefix),
            )
            self._scratches.append(scratch)

    def count(self) -> None:
        walks = self._walks(self._scratches)
        self._take_phase(walks, stop_at=TEST)

        state = self._search.state
        for name in _STATE_TOTALS:
            state[name] = sum(part.states[0][name] for part in walks)
        state["perfect_support"] = state["support"]
        bins = self._search.scratch.bins
        for scratch in self._scratches[1:]:
            for name in _BIN_TOTALS:
                bins.by_column[name] += scratch.bins.by_column[name]
        in_use = np.flatnonzero(bins.by_column["support"])
        bins.in_use[: len(in_use)] = in_use
        state["bin_count"] = len(in_use)

    def project(self) -> None:
        """Each slice is written over itself. The rows then close up, and the entries keep gaps."""
        search = self._search
        arena = search.stack.private
        walks = self._walks([own._replace(bins=search.scratch.bins) for own in self._scratches])
        for part, rows in zip(walks, self._slices, strict=True):
            part.frame["row_start"] = rows.start
            part.frame["row_stop"] = rows.start
            part.frame["entry_stop"] = arena.rows[rows.start]["start"]
        self._take_phase(walks, stop_at=BRANCH)

        masks = search.scratch.merge_table.masks
        self._slices = []
        row_count = 0
        for part in walks:
            written = arena.rows[part.frame["row_start"] : part.frame["row_stop"]]
            closed_up = slice(row_count, row_count + len(written))
            if part is not walks[0]:
                arena.rows[closed_up].view(np.uint8)[:] = written.view(np.uint8)
                masks[closed_up] = part.scratch.merge_table.masks[: len(written)]
            self._slices.append(closed_up)
            row_count = closed_up.stop

        frame = search.stack.frames[_ROOT]
        frame["row_stop"] = row_count
        frame["entry_stop"] = walks[-1].frame["entry_stop"]
        frame["length"] = walks[-1].frame["length"]
        self._row_counts = [part.columns["row_count"] for part in walks]
        columns = arena.columns[: frame["column_stop"]]
        columns["row_count"] = sum(self._row_counts)
        columns["bound"] = sum(part.columns["bound"] for part in walks)

    def deliver(self) -> None:
        """In each column's list, a slice's occurrences follow those of the slices before it."""
        scratch = self._search.scratch
        table = scratch.merge_table
        tables = [table._replace(masks=table.masks[rows.start :]) for rows in self._slices]
        walks = self._walks([scratch._replace(merge_table=own) for own in tables])
        unmerged = slice(self._search.stack.frames[_ROOT]["first_merged"])
        stops = walks[0].columns["stop"][unmerged].copy()
        for part, rows, row_counts in zip(walks, self._slices, self._row_counts, strict=True):
            part.frame["row_start"] = rows.start
            part.frame["row_stop"] = rows.stop
            part.columns["stop"][unmerged] = stops
            stops += row_counts[unmerged]
        self._take_phase(walks, stop_at=DESCEND)
        self._search.stack.private.columns["stop"][unmerged] = stops

    def _walks(self, scratches: list[Scratch]) -> list[_SliceWalk]:
        """A walk for each slice, which stands where the search does."""
        stack = self._search.stack
        columns = stack.private.columns[: stack.frames[_ROOT]["column_stop"]]
        walks = []
        for rows, scratch in zip(self._slices, scratches, strict=True):
            # As bytes, since NumPy copies records field by field.
            own_columns = columns.view(np.uint8).copy().view(columns.dtype)
            own_stack = stack._replace(
                private=stack.private._replace(columns=own_columns),
                frames=stack.frames[: _ROOT + 1].copy(),
            )
            states = self._search.states.copy()
            states["occurrence_start"] = rows.start
            states["occurrence_stop"] = rows.stop
            walks.append(_SliceWalk(own_stack, scratch, states))
        return walks

    def _take_phase(self, walks: list[_SliceWalk], stop_at: int) -> None:
        no_batch = empty_batch()

        def take(part: _SliceWalk) -> None:
            part.states["work"] = NO_LIMIT
            part.states["stop_at"] = stop_at
            walk(part.stack, self._goal, no_batch, 0, part.scratch, part.states)

        in_parallel(take, walks, threads=len(walks))
        self._search.state["phase"] = stop_at
