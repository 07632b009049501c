"""One page for the month, from one read of the data."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from gainset.files.output import check_output, whole_file
from gainset.mining.datasets import Dataset
from gainset.mining.measures.history import history_of
from gainset.mining.periods import (
    AMOUNT,
    BEFORE,
    CHANGE,
    COUNTED,
    FIGURE,
    Periods,
    key_figures,
    last_two_periods,
)
from gainset.mining.sides import Side, Sides
from gainset.model.amounts import money
from gainset.model.columns import ITEMS
from gainset.model.errors import InputError, whole_number
from gainset.model.figures import Bars
from gainset.model.keywords import Items, Number, PathLike, documented
from gainset.model.messages import PYTHON, Audience, Message, Option, Text, counted
from gainset.model.progress import within_threads
from gainset.model.query import Query
from gainset.model.timeline import Timeline, Unit
from gainset.model.transactions import Transactions
from gainset.questions.bundles import bundles
from gainset.questions.clusters import TOO_FEW_FOR_KINDS, clusters
from gainset.questions.compare import differences_between
from gainset.questions.offers import NEED_REVENUE, offers
from gainset.questions.top_k import top_k
from gainset.reading.kept import holds_profits
from gainset.reading.reader import Source, as_transactions
from gainset.results import Result

# The first of these that is at most a third of the data's span is kept back.
_HOLDOUTS = ("3m", "1m", "2w")
_SHARE_KEPT_BACK = 1 / 3


class Section(NamedTuple):
    lead: Text  # The answer in a line; or why there is none.
    result: Result | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """`figures` is a result, and so is that of each of the `sections`. `write` gives the page."""

    headline: str
    figures: Result  # Its `history` is the value over time.
    sections: Mapping[str, Section]  # By heading.
    readers: Audience = PYTHON

    def __repr__(self) -> str:
        return f"<Report: {self.headline}>"

    def worded_for(self, audience: Audience) -> Self:
        return replace(self, readers=audience)

    def write(self, path: PathLike) -> None:
        """Write the page as HTML, whole or not at all. It works offline, and prints."""
        from gainset.view.html.month import Tile, month_page, part_of

        check_output(path, self.figures.origin.paths)
        tiles = [
            Tile.of(row[FIGURE.name], row[AMOUNT.name], dict(row).get(CHANGE.name), COUNTED)
            for row in self.figures
        ]
        parts = [
            part_of(heading, lead, result, self.readers)
            for heading, (lead, result) in self.sections.items()
        ]
        page = month_page(self.headline, self.figures.worded_for(self.readers), tiles, parts)
        with whole_file(path) as stream:
            stream.write(page.encode())


@documented(Query)
@within_threads
def report(
    data: Source,
    k: int = 10,
    *,
    period: str | int | None = None,
    off: Number | None = None,
    margin: Number | None = None,
    exclude: Items = None,
    across: str | None = None,
    keep_fees: bool = False,
    keep_discontinued: bool = False,
    threads: int | None = None,
) -> Report:
    """The shop in a few figures, its bundles, what rose and fell, its losses, kinds and offers.

    A section that the data cannot support says why. `write(path)` gives the page, and `sections`
    has each one's `result`.

    Parameters:
        data: A path, a table, baskets, or what `read` or `scan` gives.
        k: The most rows in a section.
        period: What is compared with the one before, such as "4w". It ends with the data, and is a
            month unless given.
        off: The discount of an offer, as for `offers`.
        margin: Your margin. With both, the page has offers.

    Examples:
        >>> page = gainset.report([{"tea": 4, "mug": 6}, {"tea": 8}])
        >>> page.headline
        '2 orders made 18.'
        >>> page.write("month.html")
    """
    query = Query.of(locals())
    k = whole_number(k, Option("k"))
    if (off is None) != (margin is None):
        raise InputError("Offers need both ", Option("off"), " and ", Option("margin"), ".")
    data = as_transactions(data)
    data.require_utilities()
    # A wrong option is an error, and not a section that the data cannot support.
    dataset = Dataset.of(data)
    dataset.constraints(query)
    dataset.kinds(query)
    if period is not None:
        Timeline.of(data, "periods to compare").start_of_last(period, "period")

    try:
        periods, why_no_periods = last_two_periods(data, period), Message()
    except InputError as error:
        periods, why_no_periods = None, error.message
    sections = {
        "Bundles": _bundles(data, k, query),
        "What rose and fell": _changes(periods, k, query) if periods else Section(why_no_periods),
        "What loses money": _losses(data, k, query),
        "Kinds of basket": _kinds(data, query),
        "Offers": _offers(data, k, query, off, margin),
    }
    history = history_of(data, np.arange(len(data)), data.row_totals())
    figures = replace(key_figures(data, periods), history=history)
    caveats = periods.caveats if periods else ()
    return Report(" ".join([_headline(figures, periods), *caveats]), figures, sections)


def _headline(figures: Result, periods: Periods | None) -> str:
    value, orders, *_ = figures[AMOUNT]
    made = f"made {value:z,.0f}"
    if periods is None:
        return f"{counted(int(orders), 'order')} {made}."
    change = round(100 * figures[CHANGE][0], 0)
    if np.isnan(change):
        return f"The last {periods.noun} {made}, and the one before {figures[BEFORE][0]:z,.0f}."
    against = f"{abs(change):.0f}% {'more' if change > 0 else 'less'} than" if change else "as did"
    return f"The last {periods.noun} {made}, {against} the one before."


def _bundles(data: Transactions, k: int, query: Query) -> Section:
    def find(holdout: str | int | None) -> Result:
        return bundles(
            data,
            k,
            holdout=holdout,
            exclude=query.exclude,
            across=query.across,
            keep_fees=query.keep_fees,
            keep_discontinued=query.keep_discontinued,
            threads=query.threads,
        )

    try:
        found = find(_holdout_for(data))
        why_untested: Text = "The earlier orders alone give none."
    except InputError as error:
        found = None
        why_untested = error.message
    if found is not None and len(found):
        verdict = found.overall.remarks[-1]  # The holdout adds its own last.
        return Section(Message("Chosen on the earlier orders, ", verdict), found)

    found = find(holdout=None)
    if not len(found):
        return Section("Nothing is bought together beyond chance, and broadly.", found)
    return Section(Message("These were not tested on later orders. ", why_untested), found)


def _holdout_for(data: Transactions) -> str | int:
    timeline = Timeline.of(data, "that")
    if timeline.unit is Unit.NUMBER:
        return max(round(timeline.span * _SHARE_KEPT_BACK), 1)
    lengths = _HOLDOUTS if timeline.unit is Unit.SECOND else _HOLDOUTS[:-1]
    for length in lengths:
        kept_back = timeline.end - timeline.start_of_last(length, "holdout")
        if kept_back <= _SHARE_KEPT_BACK * timeline.span:
            return length
    raise InputError("The data spans too short a time for that.")


def _changes(periods: Periods, k: int, query: Query) -> Section:
    noun = periods.noun
    if not len(periods.latest):
        return Section(f"The last {noun} has no orders.")
    if not len(periods.before):
        return Section(f"The {noun} before has no orders.")
    latest = Side(f"last {noun}", periods.latest)
    sides = Sides(latest, Side(f"{noun} before", periods.before), periods.latest.origin)
    single_products = Query(
        exclude=query.exclude,
        min_length=1,
        max_length=1,
        keep_fees=query.keep_fees,
        threads=query.threads,
    )
    found = differences_between(sides, single_products, k)
    if not len(found):
        return Section(f"No product changed by more than chance explains since the {noun} before.")
    lead = f"The products whose value an order changed most since the {noun} before, beyond chance."
    values = (found.column("utility_a"), found.column("utility_b"))
    figure = Bars((ITEMS,), (found.column("difference"),), beside=values, headline="")
    return Section(lead, replace(found, figure=figure))


def _losses(data: Transactions, k: int, query: Query) -> Section:
    if data.values.min(initial=0) >= 0:
        return Section(
            Message(
                "No line is below zero. To see losses, read a column of profit with ",
                Option("utility"),
                ".",
            )
        )
    found = top_k(data, k, losses=True, max_length=1, exclude=query.exclude, threads=query.threads)
    if not len(found):
        return Section("Some lines are below zero, but every item makes money in all.")
    (name,) = found[0].names
    loss = money(abs(found.units[0]), data.scale)
    return Section(f"Over all the data, {name} loses the most: {loss}.", found)


def _kinds(data: Transactions, query: Query) -> Section:
    try:
        found = clusters(data, exclude=query.exclude, keep_fees=query.keep_fees)
    except InputError as error:
        return Section(error.message)
    if TOO_FEW_FOR_KINDS in found.remarks:
        return Section(TOO_FEW_FOR_KINDS)
    if not found.facts["has_kinds"]:
        return Section(f"{found.title}.")
    return Section(f"The orders are of {counted(len(found), 'kind')}.", found)


def _offers(
    data: Transactions, k: int, query: Query, off: Number | None, margin: Number | None
) -> Section:
    if off is None or margin is None:
        return Section(
            Message(
                "To see what a discount must achieve, give ",
                Option("off"),
                " and ",
                Option("margin"),
                ".",
            )
        )
    if holds_profits(data):
        return Section(NEED_REVENUE)
    found = offers(
        data,
        k,
        off=off,
        margin=margin,
        exclude=query.exclude,
        across=query.across,
        keep_fees=query.keep_fees,
        keep_discontinued=query.keep_discontinued,
        threads=query.threads,
    )
    if not len(found):
        return Section("There is no bundle to offer.", found)
    return Section(f"{found.title}. Their bundles are chosen on all the orders.", found)
