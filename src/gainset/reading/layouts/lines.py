"""Tables with a row for each item of each transaction."""

from dataclasses import replace
from functools import partial

import numpy as np

from gainset.engine.runtime import parallel
from gainset.reading.cells.grids import Grid
from gainset.reading.cells.labels import joined_names, label_texts, labels_of
from gainset.reading.layouts.rows import TypedRows
from gainset.reading.layouts.values import costs_of, numbers_in, values_of
from gainset.reading.order_lines import OrderLines
from gainset.reading.spec import ReadSpec


def read_lines(grid: Grid, spec: ReadSpec) -> OrderLines:
    assert spec.item is not None
    rows = TypedRows(grid, spec)
    notes = []
    if spec.name and spec.name_if_no_code:
        codes = label_texts(rows.frame[spec.item])
        stand_ins = label_texts(rows.frame[spec.name[0]])
        rows.frame = rows.frame.with_columns(codes.fill_null(stand_ins).alias(spec.item))
        notes.append(f"Lines with no {spec.item} go by their {spec.name[0]}.")
    later_numbers = parallel.meanwhile(partial(numbers_in, rows), rows.threads)
    items = rows.ids(spec.item)
    names = None
    if spec.name:
        names = labels_of(joined_names([rows.frame[column] for column in spec.name]), grid)
    numbers = later_numbers()

    has_no_item = items.codes < 0
    has_no_order = rows.orders.codes < 0
    blanks = [has_no_item, has_no_order, *(column.blank for column in numbers.values())]
    rows.pass_over(np.logical_and.reduce(blanks))
    rows.leave_out(has_no_item, "with a blank item")
    rows.leave_out(has_no_order, "with a blank transaction")
    valued = costs_of(rows, numbers) if spec.cost else values_of(rows, numbers, items)

    lines = rows.order_lines(items, valued.values).with_notes(*notes)
    if spec.order_refund:
        lines = replace(lines, order_refunds=numbers[spec.order_refund].amounts(rows.sound))
    return replace(
        lines,
        names=names,
        outcomes=valued.outcomes,
        turned=valued.turned,
        netted=valued.netted,
        bare_columns=frozenset(header for header in numbers if numbers[header].are_bare),
    )
