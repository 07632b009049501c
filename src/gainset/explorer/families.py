"""A map of real pairs: each family of items that they link, as names joined by arcs.

The items are the nodes of a graph, and the pairs are its edges. Families grow along the most
valuable edges first, up to a size that can be read. Otherwise one best-seller would chain them all.
"""

import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from gainset.engine.search.constraints import NO_ITEMS
from gainset.execution.threads import part_of
from gainset.mining.datasets import Dataset
from gainset.mining.measures.attraction import attractions
from gainset.model.amounts import money
from gainset.model.arrays import Floats, ItemIds, Positions
from gainset.model.catalog import Catalog
from gainset.model.messages import counted
from gainset.model.transactions import Transactions
from gainset.results import Itemsets
from gainset.view.html.grid import Link

_MOST_MEMBERS = 10
_SMALL_WORDS = {"and", "of", "the", "with", "in", "for", "set", "&", "-", "/"}  # They name nothing.

# In pixels.
_ROW_HEIGHT = 40  # The style sheet has the same.
_ARCS_WIDTH = 90
_THINNEST_ARC = 1
_THICKEST_ARC = 4

_FURTHEST_REACH = 1.25  # Of an arc's control points, in widths. The curve gets 3/4 as far.
_REACH_DECAY = 0.8


class Member(NamedTuple):
    name: str
    link: Link


class Arc(NamedTuple):
    """A curve between two names, in pixels from the top left of the family's picture."""

    top: float
    bottom: float
    control_x: int
    thickness: float


@dataclass(frozen=True)
class Family:
    name: str
    units: int  # What its items made in the orders that hold two or more of them.
    total: str  # That in words.
    members: list[Member]  # From the top down.
    arcs: list[Arc]

    @property
    def width(self) -> int:
        return _ARCS_WIDTH

    @property
    def height(self) -> int:
        return _ROW_HEIGHT * len(self.members)


def families_of(pairs: Itemsets, data: Transactions) -> list[Family]:
    """The families that the pairs link, the most valuable first."""
    if not len(pairs):
        return []
    itemsets = pairs.lists.numbers
    edges = itemsets.flat.reshape(len(pairs), 2)
    dataset = Dataset.of(data)
    strengths = attractions(dataset.rows, dataset.chance, itemsets, NO_ITEMS)
    families = [_family(data, items, edges, strengths) for items in _linked_items(edges)]
    return sorted(families, key=lambda family: -family.units)


def _linked_items(edges: ItemIds) -> list[ItemIds]:
    """Join the two families of each pair in turn, unless that would make one too large."""
    family_of = {item: [item] for item in edges.ravel().tolist()}
    for first, second in edges.tolist():
        joined = family_of[first] + family_of[second]
        if family_of[first] is not family_of[second] and len(joined) <= _MOST_MEMBERS:
            family_of.update(dict.fromkeys(joined, joined))
    distinct = {family[0]: family for family in family_of.values() if len(family) > 1}
    return [np.array(sorted(family), np.int32) for family in distinct.values()]


def _family(data: Transactions, items: ItemIds, edges: ItemIds, strengths: Floats) -> Family:
    is_within = np.isin(edges, items).all(axis=1)
    own_edges = np.searchsorted(items, edges[is_within])
    graph = _undirected_graph(own_edges, node_count=len(items))
    node_order = csgraph.reverse_cuthill_mckee(graph)  # It keeps linked items near one another.
    rows_by_edge = np.sort(np.argsort(node_order)[own_edges], axis=1).tolist()

    postings = part_of(data).postings
    orders = postings.rows.take(items).flat
    entries = postings.entries[postings.rows.entries_of(items).flat]
    members_by_order = np.bincount(orders)
    units = int(data.values[entries[members_by_order[orders] > 1]].sum())
    order_count = counted(int((members_by_order > 1).sum()), "order")
    best_seller_first = items[np.argsort(-data.item_totals[items], kind="stable")]
    return Family(
        name=_name_for(data.catalog.shown[best_seller_first].tolist()),
        units=units,
        total=f"{money(units, data.scale)} in {order_count}",
        members=[_member(data.catalog, item) for item in items[node_order]],
        arcs=[
            _arc(upper_row, lower_row, strength)
            for (upper_row, lower_row), strength in zip(
                rows_by_edge, strengths[is_within], strict=True
            )
        ],
    )


def _name_for(names: list[str]) -> str:
    """The words that most of the names share, as "JUMBO BAG"; or else the first name."""
    words_by_name = [dict.fromkeys(name.split()) for name in names]
    counts = Counter(word for words in words_by_name for word in words)
    shared = [word for word, count in counts.items() if count > len(names) / 2]
    if any(word.lower() not in _SMALL_WORDS and not word.isdigit() for word in shared):
        return " ".join(shared)
    return f"Around {names[0]}"


def _undirected_graph(edges: Positions, node_count: int) -> sparse.csr_matrix:
    """The symmetric adjacency matrix of the edges, each of which is a row of two nodes."""
    weights = np.ones(len(edges))
    first_nodes = edges[:, 0]
    second_nodes = edges[:, 1]
    shape = (node_count, node_count)
    one_way = sparse.csr_array((weights, (first_nodes, second_nodes)), shape=shape)
    return sparse.csr_matrix(one_way + one_way.T)


def _member(catalog: Catalog, item: int) -> Member:
    return Member(catalog.distinct_names[item], Link("product", catalog.texts[item]))


def _arc(upper_row: int, lower_row: int, attraction: float) -> Arc:
    """The arc between two rows. A longer one swings out further, so that arcs nest.

    Its control points reach 1.25 × (1 − 0.8^distance) of the width to the left: 0.25 between
    neighbours, and 0.45 across two rows. Its thickness is log2(attraction), from 1 to 4 pixels.
    """
    distance = lower_row - upper_row
    reach = _FURTHEST_REACH * (1 - _REACH_DECAY**distance)
    doublings = math.log2(max(attraction, 2**_THINNEST_ARC))
    return Arc(
        top=_middle_of(upper_row),
        bottom=_middle_of(lower_row),
        control_x=round(_ARCS_WIDTH * (1 - reach)),
        thickness=min(doublings, _THICKEST_ARC),
    )


def _middle_of(row: int) -> float:
    return row * _ROW_HEIGHT + _ROW_HEIGHT / 2
