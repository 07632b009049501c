"""The last step of every reader: from entries to `Transactions`."""

from collections.abc import Sequence
from typing import Any

from gainset.engine.rows.numbering import merge_repeats
from gainset.model.amounts import Amounts
from gainset.model.arrays import Array
from gainset.model.catalog import Catalog
from gainset.model.messages import Text, counted
from gainset.model.ragged import Ragged
from gainset.model.transactions import Transactions


def assemble(
    starts: Array,
    items: Array,
    values: Amounts,
    catalog: Catalog,
    notes: Sequence[Text] = (),
    **fields: Any,
) -> Transactions:
    """Add up an item's entries within each transaction. The arrays are used up."""
    kept = merge_repeats(starts, items, values.units, len(catalog))
    notes = list(notes)
    if repeats := len(items) - kept:
        notes.append(f"Added up: {counted(repeats, 'repeat')} of an item within a transaction.")
    if values.rounded:
        notes.append(f"Values were rounded to {counted(values.scale, 'decimal place')}.")
    return Transactions(
        Ragged(starts, items[:kept]),
        values.units[:kept],
        catalog,
        values.scale,
        values.rounded,
        remarks=tuple(notes),
        **fields,
    )
