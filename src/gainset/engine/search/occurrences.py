"""LCM's occurrence delivery: one pass over a node's rows lists the rows of all its branches.

EFIM instead finds a branch's rows by a binary search in every row. Here each entry is delivered to
its column's list, as a row and a place in that row. A child's rows are then read in the parent,
from those places on, and are copied only if the child is worth building.
"""

from gainset.engine.runtime.instructions import prefetch
from gainset.engine.runtime.jit import WORD_BITS, Words, signed, step, unsigned
from gainset.engine.search.constraints import Constraints
from gainset.engine.search.scratch import LENGTH_GROUPS, Regrouping
from gainset.engine.search.structures import PRUNED, Arena, Frame, State
from gainset.model.arrays import Records

WORK_OF_A_ROW = 4  # Of visiting an occurrence, in entries visited.
_ROWS_AHEAD = 8
_CACHE_LINES_AHEAD = 6
_ENTRIES_A_CACHE_LINE = 5
_FEWEST_ROWS_TO_MERGE = 8
_ENTRIES_OF_A_DENSE_ROW = 8


@step
def add_child(columns: Records, number: int, frame: Frame) -> None:
    """Make this column the node's next child, and reserve an empty list for its occurrences."""
    columns[frame.children].nth_child = number
    frame.children += 1
    column = columns[number]
    column.start = frame.occurrence_stop
    column.stop = frame.occurrence_stop
    frame.occurrence_stop += column.row_count


@step
def first_merged_column(arena: Arena, frame: Frame, constraints: Constraints) -> int:
    """From which column on it pays to merge rows by their suffixes: the last 64, or none."""
    columns = arena.columns[frame.column_start : frame.column_stop]
    row_count = frame.row_stop - frame.row_start
    entry_count = frame.entry_stop - signed(arena.rows[frame.row_start].start)
    merges = (
        row_count >= _FEWEST_ROWS_TO_MERGE
        and constraints.min_customers == 0  # A merged row has only one customer.
        and frame.row_stop + row_count <= len(arena.rows)
        and frame.entry_stop + entry_count <= len(arena.entries)
    )
    first_merged = max(len(columns) - WORD_BITS, 0)
    is_wide = first_merged > 0
    if merges and is_wide:
        # A mask cannot hold the preceding columns of a wide row.
        merges = not constraints.closed and _are_dense(columns[first_merged:], row_count)
    return first_merged if merges else len(columns)


@step
def _are_dense(columns: Records, row_count: int) -> bool:
    """Whether the mean row has so many of these columns that many rows will end alike."""
    entry_count = 0
    for column in columns:
        if column.bound != PRUNED:
            entry_count += column.row_count
    return entry_count >= _ENTRIES_OF_A_DENSE_ROW * row_count


@step
def deliver_unmerged(arena: Arena, frame: Frame, masks: Words) -> None:
    """Deliver the rows as they are, to the columns before `first_merged` that are not pruned.

    If there are later columns, each row gets a mask of them, whose bit 0 is `first_merged`.
    """
    columns = arena.columns[frame.column_start : frame.column_stop]
    first_merged = frame.first_merged
    for row_number in range(frame.row_start, frame.row_stop):
        row = arena.rows[unsigned(row_number)]
        mask = 0
        for entry in range(signed(row.start), signed(row.stop)):
            number = signed(arena.entries[unsigned(entry)].column)
            column = columns[unsigned(number)]
            if number >= first_merged:
                mask |= 1 << (number - first_merged)
            elif column.bound != PRUNED:
                occurrence = arena.occurrences[column.stop]
                occurrence.row = row_number
                occurrence.entry = entry
                column.stop += 1
        if first_merged < len(columns):
            masks[unsigned(row_number - frame.row_start)] = mask


@step
def group_by_length(arena: Arena, room: Regrouping, state: State) -> None:
    """Reorder a child's occurrences, so that rows with equally many later items lie together.

    The processor then foresees where each row ends. On short rows, a wrong guess at that costs more
    than all their entries. Only the walk that opens a child reads its list, so no other is upset.
    """
    occurrences = arena.occurrences[state.occurrence_start : state.occurrence_stop]
    for group in range(LENGTH_GROUPS):
        room.next_places[group] = 0
    for place, occurrence in enumerate(occurrences):
        length = signed(arena.rows[occurrence.row].stop) - signed(occurrence.entry)
        copy = room.copies[place]
        copy.row = occurrence.row
        copy.entry = occurrence.entry
        copy.group = min(length, LENGTH_GROUPS) - 1
        room.next_places[copy.group] += 1

    start = 0
    for group in range(LENGTH_GROUPS):
        size = room.next_places[group]
        room.next_places[group] = start
        start += size
    for copy in room.copies[: len(occurrences)]:
        occurrence = occurrences[unsigned(room.next_places[copy.group])]
        occurrence.row = copy.row
        occurrence.entry = copy.entry
        room.next_places[copy.group] += 1


@step
def prefetch_rows(arena: Arena, place: int, stop: int) -> None:
    """Ask early for a row that comes soon after this occurrence, as rows lie scattered in memory.

    `stop` is the end of the branch's occurrences.
    """
    occurrence = arena.occurrences[unsigned(min(place + _ROWS_AHEAD, stop - 1))]
    entry = signed(occurrence.entry)
    prefetch(arena.rows, signed(occurrence.row))
    for line in range(_CACHE_LINES_AHEAD):
        prefetch(arena.entries, entry + line * _ENTRIES_A_CACHE_LINE)
