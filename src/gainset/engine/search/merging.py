"""EFIM's transaction merging: rows with the same columns become one, whose values are their sums.

Any itemset lies in all of those rows or in none, so its utility and support stay the same:

    a:2 b:3  and  a:1 b:4   become   a:3 b:7, with the weight 2

EFIM finds equal rows side by side, as it sorts the database once. Our order of items changes in
every node, so a hash table finds them, by a mask with a bit for each of up to 64 columns.

Preceding columns are not compared. As in LCM, a merged row keeps those that all its transactions
have, which is all that the test of closure needs.
"""

from gainset.engine.runtime.instructions import bit_count, lowest_bit
from gainset.engine.runtime.jit import scrambled, signed, step, unsigned
from gainset.engine.search.scratch import SLOTS_FOR_A_ROW, SMALLEST_TABLE, MergeTable
from gainset.engine.search.structures import Row
from gainset.model.arrays import Records

NO_ROW = -1  # In an empty slot.


@step
def clear_table(table: MergeTable, row_count: int) -> int:
    """Empty enough slots for so many rows, and return their number, which is a power of two."""
    slot_count = SMALLEST_TABLE
    while slot_count < SLOTS_FOR_A_ROW * row_count:
        slot_count *= 2
    for slot in range(slot_count):
        table.rows[unsigned(slot)] = NO_ROW
    return slot_count


@step
def find_slot(table: MergeTable, slot_count: int, mask: int, compared_bits: int) -> int:
    """The slot of a row that equals `mask` in the compared bits, or else an empty slot for it."""
    last_slot = slot_count - 1
    slot = scrambled(mask & compared_bits) & last_slot
    while True:
        row = table.rows[unsigned(slot)]
        if row == NO_ROW:
            return unsigned(slot)
        differences = table.masks[unsigned(row)] ^ mask
        if not differences & compared_bits:
            return unsigned(slot)
        slot = (slot + 1) & last_slot


@step
def keep_common_preceding(
    entries: Records, merged: Row, merged_mask: int, added_mask: int, compared_bits: int
) -> int:
    """Take from a merged row the preceding columns that the added row lacks. Returns its new mask.

    The preceding columns are those outside `compared_bits`. They come first in the row, so it
    shrinks from its start. Their values mean nothing, and are not moved with them.
    """
    common_mask = merged_mask & added_mask
    if common_mask != merged_mask:
        place = signed(merged.stop) - bit_count(common_mask)
        merged.start = place
        preceding_left = common_mask & ~compared_bits
        while preceding_left:
            entries[unsigned(place)].column = lowest_bit(preceding_left)
            place += 1
            preceding_left &= preceding_left - 1
    return common_mask
