"""Upper bounds on what a row can still add."""

from gainset.engine.runtime.jit import step, unsigned
from gainset.model.arrays import Array


@step
def admit(largest: Array, slots: int, value: int) -> int:
    """Put a value among the largest, which ascend, and return what their sum gains."""
    gain = value - largest[0]
    if gain <= 0:
        return 0
    at = 0
    while at + 1 < slots and largest[at + 1] < value:
        largest[at] = largest[at + 1]
        at += 1
    largest[at] = value
    return int(gain)


@step
def best_addition(
    entries: Array, start: int, stop: int, slots: int, largest: Array
) -> tuple[int, int]:
    """The most that `slots` of these entries can add, and the least value among those."""
    total = 0
    if slots >= stop - start:
        for entry in range(start, stop):
            total += max(entries[unsigned(entry)].value, 0)
        return total, 0
    if slots == 0:
        return 0, 0
    for at in range(slots):
        largest[at] = 0
    for entry in range(start, stop):
        total += admit(largest, slots, entries[unsigned(entry)].value)
    return total, largest[0]
