"""The TMKU paper's TP-tree: a trie of itemsets, with items ranked by ascending TWU."""

from typing import NamedTuple

import numpy as np

from gainset.engine.rows.postings import Postings
from gainset.engine.runtime import scheduler
from gainset.engine.runtime.batches import Batch
from gainset.engine.runtime.jit import kernel, step
from gainset.model.arrays import Array, starts_from
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged


class Trie(NamedTuple):
    """Nodes level by level, node 0 being the root. A node's children lie together, by rank."""

    parent: Array
    rank: Array
    stored: Array  # False for a node that is only the beginning of stored itemsets.
    support: Array
    utility: Array  # The paper's sumIu,
    remaining: Array  # its sumRu, the positive values of later items,
    twu: Array  # and the positive values of the whole transactions.

    def first_children(self) -> Array:
        return np.searchsorted(self.parent, np.arange(len(self.parent) + 1))


class Ranked(NamedTuple):
    """Transactions with their items as ascending ranks."""

    ranks: Ragged
    values: Array
    after: Array  # For each entry, the positive values that follow it in its row.
    totals: Array  # For each row, all its positive values.


def build_trie(itemsets: Ragged, rank_of: Array, data: Ranked, budget: Budget) -> Trie:
    parent, rank, stored = _link(*itemsets.holding(rank_of[itemsets.flat]).sorted(), len(rank_of))
    trie = Trie(parent, rank, stored, *np.zeros((4, len(parent)), np.int64))
    first_children, longest = trie.first_children(), int(itemsets.lengths.max(initial=0))

    # The rows of each node on one path lie on a stack: row, entry and the path's utility there.
    postings = Postings.of(data.ranks, len(rank_of))
    stack = np.empty((len(data.values) + 1, 3), np.int64)
    path = np.zeros((longest + 2, 3), np.int64)
    for node in range(1, first_children[1]):
        rows, entries = postings.locate(rank[node : node + 1])
        stack[: len(rows)] = np.column_stack([rows, entries, data.values[entries]])
        path[1], depth = (node, -1, len(rows)), 1
        while depth:
            depth = _measure(trie, first_children, data, stack, path, depth, scheduler.TURN)
            budget.report(node / first_children[1])
    return trie


def _link(starts: Array, ranks: Array, rank_count: int) -> tuple[Array, Array, Array]:
    levels = [(np.array([-1]), np.array([-1]), np.array([False]))]
    entries, ends = starts[:-1], starts[1:]
    nodes, count = np.zeros(len(entries), np.int64), 1
    while len(entries):
        keys, nodes = np.unique(nodes * rank_count + ranks[entries], return_inverse=True)
        goes_on = entries + 1 < ends
        levels.append(
            (
                keys // rank_count,
                keys % rank_count,
                np.bincount(nodes[~goes_on], minlength=len(keys)) > 0,
            )
        )
        entries, ends, nodes = entries[goes_on] + 1, ends[goes_on], nodes[goes_on] + count
        count += len(keys)
    parent, rank, stored = map(np.concatenate, zip(*levels, strict=True))
    return parent, rank, stored


_NODE, _NEXT_CHILD, _END = range(3)
_ROW, _ENTRY, _UTILITY = range(3)


@step
def _narrow(data: Ranked, rank: int, stack: Array, start: int, stop: int) -> int:
    """Push those of the rows start..stop that hold the rank, and return the new end."""
    end = stop
    for at in range(start, stop):
        row, entry = stack[at, _ROW], stack[at, _ENTRY] + 1
        while entry < data.ranks.starts[row + 1] and data.ranks.flat[entry] < rank:
            entry += 1
        if entry < data.ranks.starts[row + 1] and data.ranks.flat[entry] == rank:
            stack[end, _ROW], stack[end, _ENTRY] = row, entry
            stack[end, _UTILITY] = stack[at, _UTILITY] + data.values[entry]
            end += 1
    return end


@kernel
def _measure(
    trie: Trie,
    first_children: Array,
    data: Ranked,
    stack: Array,
    path: Array,
    depth: int,
    work: int,
) -> int:
    """Fill in the sums of the nodes under path[1], for one turn. Returns the depth reached."""
    while depth and work > 0:
        node, child = path[depth, _NODE], path[depth, _NEXT_CHILD]
        start, stop = path[depth - 1, _END], path[depth, _END]
        work -= stop - start + 1
        if child < 0:
            trie.support[node] = stop - start
            for at in range(start, stop):
                trie.utility[node] += stack[at, _UTILITY]
                trie.remaining[node] += data.after[stack[at, _ENTRY]] + max(-stack[at, _UTILITY], 0)
                trie.twu[node] += data.totals[stack[at, _ROW]]
            path[depth, _NEXT_CHILD] = first_children[node]
        elif child < first_children[node + 1]:
            path[depth, _NEXT_CHILD] += 1
            depth += 1
            path[depth, _NODE], path[depth, _NEXT_CHILD] = child, -1
            path[depth, _END] = _narrow(data, trie.rank[child], stack, start, stop)
        else:
            depth -= 1
    return depth


def itemsets_at(trie: Trie, nodes: Array, item_of: Array) -> Batch:
    """The itemsets that end at these nodes."""
    owners, ranks = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    rows, at = np.arange(len(nodes)), nodes
    while len(at):
        owners.append(rows)
        ranks.append(trie.rank[at])
        at = trie.parent[at]
        rows, at = rows[at > 0], at[at > 0]
    owner, count = np.concatenate(owners), max(len(item_of), 1)
    items = np.sort(owner * count + item_of[np.concatenate(ranks)]) % count
    starts = starts_from(np.bincount(owner, minlength=len(nodes)))
    return Batch(
        Ragged(starts, items.astype(np.int32)),
        np.column_stack([trie.utility[nodes], trie.support[nodes]]),
    )
