"""Takes returns off the purchases that they undo."""

import numpy as np

from gainset.model.arrays import Array


def net_returns(
    values: Array, sizes: Array, buyers: Array, items: Array, order: Array
) -> tuple[Array, Array]:
    """Move each return's value to the same buyer's latest earlier purchases of the item.

    `sizes` are quantities, negative for returns, and `order` ranks the lines in time. The total
    stays the same. Gives the new values, and which lines were used up.
    """
    pairs = buyers.astype(np.int64) * (int(items.max()) + 1) + items
    lines = np.flatnonzero((buyers >= 0) & np.isin(pairs, pairs[sizes < 0]))
    lines = lines[np.lexsort((sizes[lines] < 0, order[lines], pairs[lines]))]
    value, size = (
        dict(zip(lines.tolist(), values[lines].tolist(), strict=True)),
        dict(zip(lines.tolist(), sizes[lines].tolist(), strict=True)),
    )

    purchases: dict[int, list[int]] = {}
    for line, pair in zip(lines.tolist(), pairs[lines].tolist(), strict=True):
        earlier = purchases.setdefault(pair, [])
        if size[line] > 0:
            earlier.append(line)
        while size[line] < 0 and earlier:
            purchase = earlier[-1]
            matched = min(size[purchase], -size[line])
            share = value[line] * matched // -size[line]
            value[purchase] += share
            value[line] -= share
            size[purchase] -= matched
            size[line] += matched
            if size[purchase] == 0:
                earlier.pop()

    netted, used_up = values.copy(), np.zeros(len(values), bool)
    netted[lines] = list(value.values())
    used_up[lines] = (
        (np.array(list(size.values())) == 0) & (netted[lines] == 0) & (sizes[lines] != 0)
    )
    return netted, used_up
