"""THUIsl's search: a depth-first walk over the eligible patterns, on bit sets of rows.

A pattern X = (x_1 … x_k) lists its items in the search's order. Its utility is its support times
the sum of its items' utilities. Its base Q is the rows of (x_1 … x_{k-2}), which for single items
and pairs is all rows. With R its own rows, and H the entropy of the labels, its information gain is

    IG(X) = (|Q|·H(Q) − |R|·H(R) − |Q∖R|·H(Q∖R)) / |Q|.

X is eligible if all of these hold:

1. R is neither empty nor all of Q, and IG(X) exceeds the least gain.
2. For k ≥ 2, both (x_1 … x_{k-1}) and (x_1 … x_{k-2}, x_k) are eligible. So a pattern is extended
   only by the last items of its later siblings.
3. For k ≥ 2, no earlier sibling has the same rows.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np

from gainset.engine.runtime.batches import SUPPORT, UTILITY, Batch, empty_batch
from gainset.engine.runtime.frames import remaining_share
from gainset.engine.runtime.instructions import bit_count
from gainset.engine.runtime.jit import kernel, signed, step, unsigned
from gainset.engine.search.bounds import admit
from gainset.engine.search.structures import FRAME
from gainset.engine.supervised.gain_problem import FINGERPRINT, GAIN, SCORE_COUNT, Problem, RowBits
from gainset.model.arrays import Counts, Floats, Records, Units

_WORK_OF_A_NODE = 32  # In words visited, beside those of its bit set.
_FINGERPRINT_SHIFT = 31  # Folds the high bits of a word into the low ones.


class _Node(Protocol):
    """A pattern in the walk: one record of `_NODE`."""

    item: int  # Its last item.
    row_utility: int  # The sum of its items' utilities.
    support: int
    fingerprint: int  # A hash of its rows.
    total_entropy: float  # |R|·H(R), in nats.
    gain: float


_NODE = np.dtype(
    [
        ("item", "i8"),
        ("row_utility", "i8"),
        ("support", "i8"),
        ("fingerprint", "i8"),
        ("total_entropy", "f8"),
        ("gain", "f8"),
    ]
)


class _Stack(NamedTuple):
    """At depth d, the eligible patterns of d items that extend the open pattern of d − 1.

    Depth 0 has only the empty pattern.
    """

    frames: Records  # By depth: how many patterns there are, and which to open next.
    nodes: Records  # By depth and position.
    rows: RowBits  # By depth, position and word.
    class_counts: Counts  # By depth, position and class.
    largest: Units  # Room for the terms of a bound.


def _new_stack(problem: Problem) -> _Stack:
    """Return a stack in which the empty pattern waits to be opened."""
    depths = problem.max_length + 1
    width = max(len(problem.utilities), 1)
    class_count = len(problem.class_starts) - 1
    stack = _Stack(
        frames=np.zeros(depths, FRAME),
        nodes=np.zeros((depths, width), _NODE),
        rows=np.empty((depths, width, len(problem.all_rows)), np.int64),
        class_counts=np.empty((depths, width, class_count), np.int64),
        largest=np.empty(depths, np.int64),
    )
    first_frame = stack.frames[0]
    first_frame["children"] = 1
    first_frame["stride"] = 1
    first_frame["share"] = 1

    rows_by_word = np.bitwise_count(problem.all_rows.view(np.uint64))
    class_counts = np.add.reduceat(rows_by_word, problem.class_starts[:-1], dtype=np.int64)
    row_count = class_counts.sum()
    stack.rows[0, 0] = problem.all_rows
    stack.class_counts[0, 0] = class_counts
    empty_pattern = stack.nodes[0, 0]
    empty_pattern["support"] = row_count
    empty_pattern["total_entropy"] = -(class_counts * np.log(class_counts / row_count)).sum()
    return stack


class GainSearch:
    """The walk, as a `Search` that the scheduler runs in turns."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._stack = _new_stack(problem)
        self._depth = 0

    @property
    def done(self) -> bool:
        return self._depth < 0

    @property
    def remaining(self) -> float:
        return remaining_share(self._stack.frames[: self._depth + 1])

    def split(self) -> None:
        """Give nothing away: searches of tables are too short to gain from threads."""

    def hurry(self) -> None:
        """No other thread waits for it."""

    def advance(self, threshold: int, batch_size: int, work: int) -> Batch:
        """Walk on for a turn, and return the eligible patterns that reach the threshold."""
        # The last node of a turn may add a pattern for every item.
        room = batch_size + len(self._problem.utilities)
        batch = empty_batch(room, room * self._problem.max_length, scores=SCORE_COUNT)
        self._depth, reported = _walk(
            self._problem,
            self._stack,
            depth=self._depth,
            threshold=threshold,
            batch=batch,
            float_scores=batch.scores.view(np.float64),
            batch_size=batch_size,
            work=work,
        )
        return batch.head(reported)


@step
def _x_log_x(count: int) -> float:
    """Return n·ln n. For n rows with n_c of class c, n·H = n·ln n − Σ n_c·ln n_c."""
    return count * math.log(count) if count else 0.0


@step
def _intersect(
    problem: Problem, parent_rows: RowBits, node: _Node, rows: RowBits, class_counts: Counts
) -> None:
    """Fill in the parent's rows that hold the node's item, and all that follows from those."""
    item_rows = problem.item_rows[node.item]
    fingerprint = 0
    support = 0
    total_entropy = 0.0
    for label in range(len(class_counts)):
        count = 0
        for word in range(problem.class_starts[label], problem.class_starts[label + 1]):
            shared = parent_rows[unsigned(word)] & item_rows[unsigned(word)]
            rows[unsigned(word)] = shared
            count += bit_count(shared)
            odd_factor = 2 * word + 1  # An even one would lose bits.
            fingerprint += (shared ^ (shared >> _FINGERPRINT_SHIFT)) * odd_factor
        class_counts[label] = count
        support += count
        total_entropy -= _x_log_x(count)
    node.support = support
    node.total_entropy = total_entropy + _x_log_x(support)
    node.fingerprint = fingerprint


@step
def _information_gain(base: _Node, base_counts: Counts, node: _Node, counts: Counts) -> float:
    """Return IG, from the two nodes and their rows by class."""
    entropy_of_rest = _x_log_x(base.support - node.support)
    for label in range(len(counts)):
        entropy_of_rest -= _x_log_x(base_counts[label] - counts[label])
    return (base.total_entropy - node.total_entropy - entropy_of_rest) / base.support


@step
def _repeats_a_sibling(nodes: Records, rows: RowBits, position: int) -> bool:
    """Say whether an earlier node has the same rows as the one at this position."""
    for sibling in range(position):
        if nodes[sibling].fingerprint == nodes[position].fingerprint:
            differences = 0
            for word in range(rows.shape[1]):
                differences |= rows[sibling, word] ^ rows[position, word]
            if not differences:
                return True
    return False


@step
def _open_position(stack: _Stack, depth: int) -> int:
    """Return the position of the pattern that the walk last opened at this depth."""
    return int(stack.frames[depth].next - 1)


@step
def _subtree_utility(problem: Problem, stack: _Stack, depth: int) -> int:
    """Return an upper bound on the utility of any extension of the open pattern.

    A later sibling's item adds at most its utility times the smaller of the two supports. Only
    the largest of those terms count: as many as the length limit has room for.
    """
    position = _open_position(stack, depth)
    node = stack.nodes[depth, position]
    slots = problem.max_length - depth
    for slot in range(slots):
        stack.largest[slot] = 0
    bound = node.support * node.row_utility
    for sibling in stack.nodes[depth, position + 1 : stack.frames[depth].children]:
        most_added = problem.utilities[sibling.item] * min(sibling.support, node.support)
        bound += admit(stack.largest, slots, most_added)
    return int(bound)


@step
def _extend(problem: Problem, stack: _Stack, depth: int) -> tuple[int, int]:
    """Put the open pattern's eligible extensions by one item at the next depth.

    Returns how many are eligible, and how many were tried.
    """
    position = _open_position(stack, depth)
    parent = stack.nodes[depth, position]
    parent_rows = stack.rows[depth, position]

    base_depth = max(depth - 1, 0)
    base_position = _open_position(stack, base_depth)
    base = stack.nodes[base_depth, base_position]
    base_counts = stack.class_counts[base_depth, base_position]

    nodes = stack.nodes[depth + 1]
    rows = stack.rows[depth + 1]
    class_counts = stack.class_counts[depth + 1]

    # The empty pattern is extended by every item, and any other by its later siblings.
    is_root = depth == 0
    first = 0 if is_root else position + 1
    stop = len(problem.utilities) if is_root else stack.frames[depth].children
    eligible = signed(0)
    for extension in range(first, stop):
        # A child is built in the next free place, and keeps it only if it is eligible.
        child = nodes[eligible]
        child.item = extension if is_root else stack.nodes[depth, extension].item
        child.row_utility = parent.row_utility + problem.utilities[child.item]
        _intersect(problem, parent_rows, child, rows[eligible], class_counts[eligible])
        if not 0 < child.support < base.support:
            continue
        child.gain = _information_gain(base, base_counts, child, class_counts[eligible])
        if child.gain <= problem.min_gain:
            continue
        if not is_root and _repeats_a_sibling(nodes, rows, eligible):
            continue
        eligible += 1
    return eligible, stop - first


@step
def _report(stack: _Stack, depth: int, child: _Node, batch: Batch, row: int) -> None:
    """Write a child of the open pattern to this row of the batch, all but its gain."""
    entry = batch.itemsets.starts[row]
    for ancestor_depth in range(1, depth + 1):
        ancestor = stack.nodes[ancestor_depth, _open_position(stack, ancestor_depth)]
        batch.itemsets.flat[entry] = ancestor.item
        entry += 1
    batch.itemsets.flat[entry] = child.item
    batch.itemsets.starts[row + 1] = entry + 1
    batch.scores[row, UTILITY] = child.support * child.row_utility
    batch.scores[row, SUPPORT] = child.support
    batch.scores[row, FINGERPRINT] = child.fingerprint


@kernel
def _walk(
    problem: Problem,
    stack: _Stack,
    depth: int,
    threshold: int,
    batch: Batch,
    float_scores: Floats,
    batch_size: int,
    work: int,
) -> tuple[int, int]:
    """Open patterns until the work is spent or the batch is full.

    `float_scores` is the batch's scores, viewed as floats. Returns the depth at which to go on,
    which is -1 at the end, and how many patterns were reported.
    """
    work_of_a_child = len(problem.all_rows) + _WORK_OF_A_NODE
    reported = signed(0)
    while depth >= 0 and work > 0 and reported < batch_size:
        frame = stack.frames[depth]
        if frame.next == frame.children or depth == problem.max_length:
            depth -= 1
            continue
        frame.next += 1
        if depth > 0 and _subtree_utility(problem, stack, depth) < threshold:
            continue

        children, tried = _extend(problem, stack, depth)
        work -= tried * work_of_a_child
        for child in stack.nodes[depth + 1, :children]:
            if child.support * child.row_utility >= threshold:
                _report(stack, depth, child, batch, reported)
                float_scores[reported, GAIN] = child.gain
                reported += 1

        depth += 1
        child_frame = stack.frames[depth]
        child_frame.next = 0
        child_frame.children = children
        child_frame.stride = 1
        child_frame.share = frame.share / max(children, 1)
    return depth, reported
