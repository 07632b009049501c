"""The kinds of basket in a data set."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gainset.clustering.clusters import CLUSTER, Clusters
from gainset.clustering.description import distinctive_items, most_valuable_items
from gainset.clustering.grouping import Grouping, gains_of
from gainset.clustering.kinds import FEWEST_BASKETS, find_kinds, has_few_baskets
from gainset.clustering.merging import EXACT_UP_TO, Merged, checked_sample, merge
from gainset.clustering.profiles import UNASSIGNED, ClusterLabels
from gainset.clustering.steadiness import steadiness_of_merged
from gainset.forecasting.cluster_series import cluster_series
from gainset.forecasting.series import forecast_periods
from gainset.mining.datasets import Dataset
from gainset.mining.unoffered import without_unoffered
from gainset.model.arrays import Floats, ratio
from gainset.model.catalog import ItemLists
from gainset.model.columns import ITEMS, PERIOD, PERIOD_UTILITY, Column, Format
from gainset.model.errors import whole_number
from gainset.model.figures import Bars, Trends
from gainset.model.keywords import Items, Number
from gainset.model.messages import Caution, Message, Option, Question, Text, counted, some_names
from gainset.model.query import Query, as_labels
from gainset.model.tables import Cells
from gainset.model.timeline import Series, Timeline
from gainset.model.transactions import Transactions
from gainset.reading.reader import Source, as_transactions
from gainset.results import Result

_SHARE_NO_ITEM = "that share no item with a cluster"
_DISTINCTIVE = Column(
    "distinctive",
    Format.ITEMS,
    "What sets it apart: items that are common in its baskets, and rare in the others.",
    names="distinctive_names",
    plainly="Set apart by",
)
_SIZE = Column("size", Format.COUNT, "How many transactions it has.", plainly="Orders")
_UTILITY = Column("utility", Format.AMOUNT, "The sum of their positive values.", spmf_tag="UTIL")
_SHARE = Column("share", Format.SHARE, "Its part of all positive utility.")
_STEADINESS = Column(
    "steadiness", Format.SHARE, "How nearly a random half of the data gives it again."
)
_TREND = Column("trend", Format.CHANGE, "The last third of the time, against the third before.")
_FORECAST = Column("forecast", Format.NUMBER, "Its predicted utility in the window ahead.")
_AHEAD = Column("forecast", Format.FLAG, "Whether the period is predicted.")
TOO_FEW_FOR_KINDS = Caution(
    f"Under {FEWEST_BASKETS} transactions are too few to tell kinds from chance."
)


class _Found(NamedTuple):
    """Clusters, and how the result tells of the way in which they were found."""

    labels: ClusterLabels
    steadiness: Floats
    title: str
    remarks: tuple[Text, ...]
    facts: Mapping[str, object]
    why_unassigned: str


def clusters(
    data: Source,
    *,
    exclude: Items = None,
    keep_fees: bool = False,
    min_affinity: Number | None = None,
    min_cluster_share: Number | None = None,
    horizon: str | int | None = None,
    sample: int = EXACT_UP_TO,
    seed: int = 0,
) -> Clusters:
    """The kinds of basket, each with its size, utility, leading items and trend.

    By default there are as many as are steady, or one row if the data has no kinds. Either
    threshold gives the published merging instead.

    The result also has `labels`, `assignments` and `history`.

    Parameters:
        data: A path, a table, baskets, or what `read` or `scan` gives.
        exclude: An item to leave out; or several.
        keep_fees: Keep postage, taxes and other charges.
        min_affinity: Merge the clusters that are this alike: 0 to 1.
        min_cluster_share: Keep the merged clusters that are worth this share of the largest.
        horizon: The window ahead, such as "4w". Adds each cluster's forecast.
        sample: In the published merging, past so many transactions they are first put in at most
            so many groups.
        seed: Chooses the halves by which `steadiness` is measured. It changes no cluster.

    Examples:
        >>> gainset.clusters([["tea", "mug"], ["tea"], ["jam"]], min_affinity=0.5).labels.tolist()
        [1, 1, 2]
    """
    data = as_transactions(data)
    data.require_one_level(Question("clusters"))
    without_fees = Query(exclude=exclude, keep_fees=keep_fees, keep_discontinued=True)
    query, on_fees = without_unoffered(Dataset.of(data), without_fees)
    data = _without(data, query)
    timeline = None
    if horizon is not None or data.timed.any():
        timeline = Timeline.of(data, "a forecast")
    horizon_ticks = None
    if timeline is not None and horizon is not None:
        horizon_ticks = timeline.length(horizon)
        timeline.refuse_strays(data, horizon_ticks)

    gains = gains_of(data)
    sample = checked_sample(sample)
    seed = whole_number(seed, Option("seed"), least=0)
    if min_affinity is None and min_cluster_share is None and not has_few_baskets(gains):
        found = _steady_kinds(gains, seed)
    else:
        merged = merge(
            gains, min_affinity=min_affinity, min_cluster_share=min_cluster_share, sample=sample
        )
        found = _as_published(gains, merged, sample=sample, seed=seed)

    grouping = Grouping(gains, found.labels)
    utilities = grouping.profiles.sum(axis=1)
    # Leading items are a list, and no itemset, so they are not shown with a plus between them.
    listing_catalog = replace(data.catalog, joiner=", ")
    cells: dict[Column, Cells] = {
        CLUSTER: np.arange(1, len(utilities) + 1),
        ITEMS: ItemLists(most_valuable_items(grouping), listing_catalog),
        _DISTINCTIVE: ItemLists(distinctive_items(grouping), listing_catalog),
        _SIZE: np.bincount(grouping.labels)[1:],
        _UTILITY: data.amounts(utilities),
        _SHARE: utilities / data.positive_total,
        _STEADINESS: found.steadiness,
    }
    result = Clusters(
        found.title,
        cells,
        remarks=(*on_fees, *found.remarks, *_on_unassigned(grouping, found.why_unassigned)),
        facts={**found.facts, "unassigned": int((grouping.labels == UNASSIGNED).sum())},
        origin=data.origin,
        figure=Trends(CLUSTER, _bars(cells), _AHEAD),
        data=data,
        grouping=grouping,
    )
    if timeline is None:
        return result
    return _over_time(result, timeline, horizon_ticks)


def _without(data: Transactions, query: Query) -> Transactions:
    """Return the data without the query's fees and excluded items. A remark names the latter."""
    excluded = data.catalog.find(as_labels(query.exclude), Option("exclude"), several=True)
    if len(excluded):
        data = data.with_remarks(f"Left out: {some_names(data.catalog.shown[excluded].tolist())}.")
    if not len(excluded) and not query.left_out:
        return data
    return data.keep_entries(~np.isin(data.items.flat, [*excluded, *query.left_out]))


def _steady_kinds(gains: Transactions, seed: int) -> _Found:
    kinds = find_kinds(gains, seed)
    title = f"{kinds.labels.max()} clusters, each a steady kind of basket"
    remarks: tuple[Text, ...] = ()
    if kinds.why_none:
        title = f"No kinds of basket: {kinds.why_none}"
        remarks = (
            Message(
                "The one row is of all baskets. Categories may show kinds that products do not: "
                "see ",
                Option("level"),
                ". To merge clusters all the same, give ",
                Option("min_affinity"),
                ".",
            ),
        )
    facts = {"has_kinds": not kinds.why_none}
    return _Found(kinds.labels, kinds.steadiness, title, remarks, facts, _SHARE_NO_ITEM)


def _as_published(gains: Transactions, merged: Merged, *, sample: int, seed: int) -> _Found:
    remarks: list[Text] = []
    if has_few_baskets(gains):
        remarks.append(TOO_FEW_FOR_KINDS)
    if merged.sampled:
        remarks.append(
            "Groups by leading item were merged; then each transaction joined its nearest."
        )
    return _Found(
        merged.labels,
        steadiness_of_merged(gains, merged, sample=sample, seed=seed),
        title=(
            f"{counted(merged.labels.max(), 'cluster')}, at an affinity of "
            f"{merged.min_affinity:g} and a share of {merged.min_cluster_share:.2g}"
        ),
        remarks=tuple(remarks),
        facts={
            "min_affinity": merged.min_affinity,
            "min_cluster_share": merged.min_cluster_share,
            "exact": not merged.sampled,
        },
        why_unassigned=_SHARE_NO_ITEM if merged.sampled else "in smaller clusters",
    )


def _bars(cells: dict[Column, Cells]) -> Bars:
    """Name the clusters by what sets them apart, unless nothing does so for one of them."""
    distinctive = cells[_DISTINCTIVE]
    assert isinstance(distinctive, ItemLists)
    name = _DISTINCTIVE if distinctive.numbers.lengths.all() else ITEMS
    return Bars((name,), (_UTILITY,), beside=(_SHARE, _SIZE), headline="")


def _on_unassigned(grouping: Grouping, why: str) -> list[str]:
    """Say why some transactions have no cluster."""
    valueless = int((grouping.gains.items.lengths == 0).sum())
    others = int((grouping.labels == UNASSIGNED).sum()) - valueless
    remarks = []
    if valueless:
        remarks.append(f"Unassigned: {counted(valueless, 'transaction')} with no positive value.")
    if others:
        remarks.append(f"Unassigned: {counted(others, 'transaction')} {why}.")
    return remarks


def _over_time(result: Clusters, timeline: Timeline, horizon: int | None) -> Clusters:
    """Add each cluster's history and trend; and, given a horizon in ticks, its forecast."""
    period = timeline.period(horizon)
    if horizon is None:  # Only a forecast needs periods that end with the last order.
        end_of_last_period = timeline.in_whole_periods(period).end
        timeline = timeline.until(end_of_last_period)
    by_label = cluster_series(result.data, result.labels, timeline, period)
    past = Series(by_label.starts, by_label.sums[1:] / 10**result.data.scale)
    result = _with_trend(result, past, timeline, period)

    shown = past
    if horizon is not None:
        forecasts = forecast_periods(past.sums, horizon / period)
        result = result.with_cells({_FORECAST: forecasts.sum(axis=1)})
        whole_periods = horizon // period  # A part of a period would look like a fall.
        future_starts = timeline.times(timeline.end + period * np.arange(whole_periods))
        shown = Series(
            starts=np.append(past.starts, future_starts),
            sums=np.hstack([past.sums, forecasts[:, :whole_periods]]),
        )

    cluster_count, period_count = shown.sums.shape
    is_ahead = np.arange(period_count) >= len(past.starts)
    history: dict[Column, Cells] = {
        CLUSTER: np.repeat(result[CLUSTER], period_count),
        PERIOD: np.tile(shown.starts, cluster_count),
        PERIOD_UTILITY: shown.sums.ravel(),
        _AHEAD: np.tile(is_ahead, cluster_count),
    }
    return replace(result, history=Result(f"Utility by {timeline.name(period)}", history))


def _with_trend(result: Clusters, past: Series, timeline: Timeline, period: int) -> Clusters:
    """Add the change from the middle third of the periods to the last, if there are three."""
    third = len(past.starts) // 3
    if not third:
        return result
    before = past.sums[:, -2 * third : -third].sum(axis=1)
    lately = past.sums[:, -third:].sum(axis=1)
    last_third = timeline.spell(timeline.end - third * period, timeline.end)
    result = result.with_cells({_TREND: ratio(lately - before, before)}).drawn_with(_TREND)
    return result.with_remarks(f"The trend compares {last_third} with as long a time before.")
