"""The arrays of a search.

A node stands for an itemset, its *path*, and holds the transactions that contain it, cut down to
the items that may still join. Those items are the node's *columns*, numbered from 0 in this order:

- *passengers* may not join, and are carried only to tell whether an itemset is closed;
- *branches* each lead to a child, which may add only later columns;
- *free* items are in every row. Any subset of them may join at no loss of support, so they are
  listed, never branched on.
"""

from typing import NamedTuple

import numpy as np

from gainset.model.arrays import Array

ROW = np.dtype(
    [
        ("start", "u4"),  # Its entries, by ascending column.
        ("stop", "u4"),
        ("weight", "i4"),  # The transactions merged into it,
        ("buyer", "i4"),  # and who bought them, if that counts; or -1. Rows ascend by it.
        ("base", "i8"),  # The path's utility in them.
        ("outcome", "i8"),  # Their outcomes, where values are costs.
    ]
)
ENTRY = np.dtype([("column", "u4"), ("value", "i8")])
OCCURRENCE = np.dtype([("row", "u4"), ("entry", "u4")])
COLUMN = np.dtype(
    [
        ("bound", "i8"),  # No itemset under this branch is worth more.
        ("holders", "i8"),  # For closed itemsets: its rows as bits, or 0 if they are too many.
        ("item", "i4"),
        ("start", "u4"),  # Its occurrences.
        ("stop", "u4"),
        ("rows", "u4"),
        ("child", "u4"),  # In the node's n-th column: which column to open n-th.
    ]
)
FRAME = np.dtype(
    [
        ("rows", "i8"),  # Where the node ends in each array of its arena.
        ("entries", "i8"),
        ("columns", "i8"),
        ("occurrences", "i8"),
        ("first_row", "i8"),
        ("first_column", "i8"),
        ("length", "i8"),  # Of the path.
        ("next", "i8"),  # The children left to open are range(next, children, stride).
        ("children", "i8"),
        ("stride", "i8"),
        ("share", "f8"),  # Of the whole tree, for each child.
    ]
)
TALLY = np.dtype(
    [
        ("support", "i8"),
        ("utility", "i8"),  # Of the path with this column.
        ("bound", "i8"),  # No itemset with the path and this column is worth more.
        ("renamed", "i8"),  # Its number in the child.
    ]
)
FREE = np.dtype([("before", "i8"), ("member", "i8"), ("pick", "i8")])
STATE = np.dtype(
    [
        (name, "i8")
        for name in (
            *("phase", "depth", "work", "found"),
            # The child being opened: which it is, and what its tally gave.
            *("column", "length", "support", "utility", "outcome", "touched", "scanned", "rows"),
            *("buyers", "free_support"),  # A column with that support is free.
            # The listing of its free subsets.
            *("free", "gainers", "picked", "candidate", "listed_utility", "floor"),
        )
    ]
)
CHOOSE, LIST, BUILD, GROW, DONE = range(5)
WORD = 64
DEAD = -1  # As a column's bound: nothing under it can count.


class Arena(NamedTuple):
    """Nodes, stacked one on another."""

    rows: Array
    entries: Array
    columns: Array
    occurrences: Array


class Scratch(NamedTuple):
    """Working space for opening one child."""

    tallies: Array  # By the parent's column.
    bounds: Array  # Likewise, for a glance.
    touched: Array  # The columns that have a tally.
    pairs: Array  # For sorting.
    largest: Array  # A row's few largest values.
    means: Array  # A mean and a weight for each row of a branch.
    values: Array  # One row's values by new column,
    kept: Array  # which columns those are,
    words: Array  # the same as bits,
    summary: Array  # and which words are in use, as bits.
    masks: Array  # For merging: each new row's columns as bits,
    table: Array  # rows by those,
    places: Array  # and their occurrences.
    free: Array
    members: Array  # The path and the free items, ascending,
    taken: Array  # and which of them the listed itemset holds.


def new_arena(rows: int, entries: int, columns: int, occurrences: int) -> Arena:
    return Arena(
        np.empty(rows, ROW),
        np.empty(entries, ENTRY),
        np.empty(columns, COLUMN),
        np.empty(occurrences, OCCURRENCE),
    )
