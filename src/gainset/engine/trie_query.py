"""The TMKU paper's query of a TP-tree: up from the target's last item, then down its suffixes."""

from typing import NamedTuple

import numpy as np

from gainset.engine.jit import kernel, signed, step
from gainset.engine.tree.structures import Rules
from gainset.engine.trie import Trie
from gainset.model.arrays import Array


class Strategies(NamedTuple):
    """The paper's pruning. None changes an answer; the benchmark turns each off to count nodes."""

    twu: bool = True  # Strategy 3: skip a node whose TWU is under the threshold.
    remaining: bool = True  # Strategy 4: do not descend where sumIu + sumRu is under it.
    order: bool = True  # Strategy 5: stop climbing once past the place of a target item.


class Links(NamedTuple):
    """What a query needs beside the nodes. `header` is the header table: the nodes by rank."""

    first_children: Array
    depth: Array
    header_starts: Array
    header: Array

    @classmethod
    def of(cls, trie: Trie, rank_count: int) -> "Links":
        first_children, depth = trie.first_children(), np.zeros(len(trie.parent), np.int64)
        level, start = 0, 0
        while start < len(depth):
            depth[start : first_children[start]] = level
            level, start = level + 1, first_children[start]
        header = np.argsort(trie.rank, kind="stable")
        return cls(
            first_children,
            depth,
            np.searchsorted(trie.rank[header], np.arange(rank_count + 1)),
            header,
        )


class Ask(NamedTuple):
    target: Array  # Ascending ranks.
    excluded: Array  # A flag for each rank.
    rules: Rules
    floor: int
    k: int  # 0 for all that reach the floor.


def query_trie(trie: Trie, links: Links, ask: Ask, strategies: Strategies) -> tuple[Array, int]:
    """The nodes of the answer, with all that tie with its last row; and how many were visited."""
    if len(ask.target):
        last = ask.target[-1]
        entries = links.header[links.header_starts[last] : links.header_starts[last + 1]]
    else:
        entries = np.arange(1, links.first_children[1])
    stack, found = np.empty((2, len(trie.parent)), np.int64)
    heap = np.full(min(ask.k, len(trie.parent)), ask.floor)
    count, visited = _query(trie, links, ask, strategies, entries, heap, stack, found)
    nodes = found[:count]
    return nodes[trie.utility[nodes] >= (heap[0] if ask.k else ask.floor)], visited


@step
def _climb(trie: Trie, ask: Ask, by_order: bool, node: int) -> tuple[bool, int]:
    """Whether the way up holds the whole target and nothing excluded, and the steps taken."""
    wanted, steps = len(ask.target) - 1, 0
    while node:
        rank = trie.rank[node]
        steps += 1
        if ask.excluded[rank] or (by_order and wanted >= 0 and rank < ask.target[wanted]):
            return False, steps
        wanted -= wanted >= 0 and rank == ask.target[wanted]
        node = trie.parent[node]
    return wanted < 0, steps


@step
def _replace_least(heap: Array, value: int) -> None:
    at = 0
    while 2 * at + 1 < len(heap):
        child = 2 * at + 1
        child += child + 1 < len(heap) and heap[child + 1] < heap[child]
        if heap[child] >= value:
            break
        heap[at], at = heap[child], child
    heap[at] = value


@kernel
def _query(
    trie: Trie,
    links: Links,
    ask: Ask,
    strategies: Strategies,
    entries: Array,
    heap: Array,
    stack: Array,
    found: Array,
) -> tuple[int, int]:
    threshold, count, visited = ask.floor, 0, 0
    for entry in entries:
        if strategies.twu and trie.twu[entry] < threshold:
            continue
        holds, steps = _climb(trie, ask, strategies.order, entry)
        visited += steps
        stack[0], height = entry, signed(holds)
        while height:
            height -= 1
            node = stack[height]
            visited += 1
            utility, length = trie.utility[node], links.depth[node]
            if trie.support[node] < ask.rules.min_support or length > ask.rules.max_length:
                continue
            if trie.stored[node] and utility >= threshold and length >= ask.rules.min_length:
                found[count] = node
                count += 1
                if ask.k:
                    _replace_least(heap, utility)
                    threshold = heap[0]
            if strategies.remaining and utility + trie.remaining[node] < threshold:
                continue
            for child in range(links.first_children[node], links.first_children[node + 1]):
                if not ask.excluded[trie.rank[child]] and not (
                    strategies.twu and trie.twu[child] < threshold
                ):
                    stack[height] = child
                    height += 1
    return count, visited
