"""The most that a row's later items can add to an itemset, which EFIM calls the remaining utility.

Ours adds only positive values, as an itemset need not take a loss. If a length limit leaves room
for only s more items, it adds only the s largest:

    re(T) = the sum of the s largest u(i, T)⁺, over the items i of T that may still join

With the later values 5, -2, 3 and 1, that is 9 with no limit, and 8 with s = 2.
"""

from gainset.engine.runtime.jit import signed, step, unsigned
from gainset.model.amounts import MAX_TOTAL
from gainset.model.arrays import Records, Units

FEW_SLOTS = 4  # So many largest values are kept in the processor's registers, with no jumps.
Few = tuple[int, int, int, int]


@step
def no_values(slots: int) -> Few:
    """The largest values before any is seen, falling. The places beyond `slots` never change."""
    return (
        MAX_TOTAL * (slots < 4),
        MAX_TOTAL * (slots < 3),
        MAX_TOTAL * (slots < 2),
        MAX_TOTAL * (slots < 1),
    )


@step
def admit_among_few(largest: Few, value: int) -> tuple[Few, int]:
    """Do as `admit` for a few slots. Returns the new largest values, and what their sum gains."""
    first, second, third, fourth = largest
    with_value = (
        max(first, value),
        max(second, min(first, value)),
        max(third, min(second, value)),
        max(fourth, min(third, value)),
    )
    return with_value, max(value, fourth) - fourth


@step
def admit(largest: Units, slots: int, value: int) -> int:
    """Put a value among the `slots` largest, which ascend, and return what their sum gains.

    With the largest 3 and 5, the value 4 leaves 4 and 5, and gains 1.
    """
    gain = value - largest[0]
    if gain <= 0:
        return 0
    slot = 0
    while slot + 1 < slots and largest[slot + 1] < value:
        largest[slot] = largest[slot + 1]
        slot += 1
    largest[slot] = value
    return int(gain)


@step
def remaining_utility(
    entries: Records, start: int, stop: int, slots: int, largest: Units
) -> tuple[int, int]:
    """Return re(T) of the entries start..stop, and the least value that it counts.

    That value is what the sum must give up to make room for another item. It is 0 if there is
    room to spare.
    """
    total = 0
    if slots >= stop - start:
        for entry in range(start, stop):
            total += max(entries[unsigned(entry)].value, 0)
        return total, 0
    if slots == 0:
        return 0, 0
    if slots <= FEW_SLOTS:
        few = no_values(slots)
        for entry in range(start, stop):
            few, gain = admit_among_few(few, signed(entries[unsigned(entry)].value))
            total += gain
        return total, few[-1]
    for slot in range(slots):
        largest[slot] = 0
    for entry in range(start, stop):
        total += admit(largest, slots, entries[unsigned(entry)].value)
    return total, largest[0]
