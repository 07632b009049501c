"""What THUIsl's search works on, and how the patterns that it finds are ranked."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainset.engine.runtime.batches import UTILITY, Batch, empty_batch
from gainset.model.arrays import Floats, ItemIds, Mask, Positions, Units, starts_from

RowBits = NDArray[np.int64]  # Sets of rows, with a bit for each row, in signed words.

# A pattern's scores in a batch are its utility, its support, and these two.
FINGERPRINT = 2  # A hash of its rows.
GAIN = 3  # Its information gain: a float, kept as its bits.
SCORE_COUNT = 4

_BYTES_IN_A_WORD = 8


class Problem(NamedTuple):
    """The items of a labelled table as bit sets of rows, and the limits on a pattern.

    Items are numbered in the search's order. Each class has words of its own in a bit set, so
    counting the bits of those words gives the rows of that class.
    """

    item_rows: RowBits  # Items by words.
    all_rows: RowBits
    class_starts: Positions  # The first word of each class, and the end of the last.
    utilities: Units  # By item. An item has the same utility in every row.
    min_gain: float  # The paper's G.
    max_length: int  # Its L.

    @classmethod
    def of(
        cls, holds: Mask, classes: Positions, *, utilities: Units, min_gain: float, max_length: int
    ) -> "Problem":
        """Build it from `holds`, a matrix of items by rows, and the class number of each row."""
        item_words = []
        all_words = []
        for label in range(classes.max() + 1):
            in_class = classes == label
            item_words.append(_as_words(holds.compress(in_class, axis=1)))
            item_in_every_row = np.ones((1, in_class.sum()), bool)
            all_words.append(_as_words(item_in_every_row).ravel())
        return cls(
            item_rows=np.hstack(item_words),
            all_rows=np.hstack(all_words),
            class_starts=starts_from(np.array([len(words) for words in all_words])),
            utilities=utilities,
            min_gain=float(min_gain),
            max_length=int(max_length),
        )

    def rows_of(self, pattern: ItemIds) -> RowBits:
        """Return the rows that hold every item of the pattern."""
        rows: RowBits = np.bitwise_and.reduce(self.item_rows[pattern])
        return rows


def _as_words(matrix: Mask) -> RowBits:
    """Pack each row of the matrix into whole words, with zeros after its last bit."""
    packed = np.packbits(matrix, axis=1)
    row_count, byte_count = packed.shape
    word_count = math.ceil(byte_count / _BYTES_IN_A_WORD)
    padded = np.zeros((row_count, word_count * _BYTES_IN_A_WORD), np.uint8)
    padded[:, :byte_count] = packed
    return padded.view(np.int64)


class DistinctRows(NamedTuple):
    """A `Ranking` by utility, which counts only the best of the patterns with the same rows.

    Any pattern may yet give way to a better one with the same rows. So the threshold rises only
    from patterns that have been put in order, and never from their keys alone.
    """

    problem: Problem

    def no_itemsets(self) -> Batch:
        return empty_batch(scores=SCORE_COUNT)

    def first_threshold(self) -> int:
        return 0

    def keys(self, scores: Units) -> Floats:
        return np.zeros(len(scores))

    def order(self, batch: Batch, k: int | None = None, threads: int = 1) -> Positions:
        """Return the first k patterns by utility, without any that has an earlier one's rows."""
        kept: list[int] = []
        kept_by_fingerprint: dict[int, list[int]] = {}
        for pattern in batch.order(batch.scores[:, UTILITY], threads).tolist():
            lookalikes = kept_by_fingerprint.setdefault(batch.scores[pattern, FINGERPRINT], [])
            if not any(self._have_same_rows(batch, pattern, other) for other in lookalikes):
                lookalikes.append(pattern)
                kept.append(pattern)
            if len(kept) == k:
                break
        return np.array(kept, np.int64)

    def raised(self, threshold: int, key: float) -> int:
        return threshold

    def raised_to_last(self, threshold: int, best: Batch) -> int:
        return int(best.scores[-1, UTILITY])

    def _have_same_rows(self, batch: Batch, first: int, second: int) -> bool:
        first_rows = self.problem.rows_of(batch.itemsets.at(first))
        second_rows = self.problem.rows_of(batch.itemsets.at(second))
        return first_rows.tobytes() == second_rows.tobytes()
