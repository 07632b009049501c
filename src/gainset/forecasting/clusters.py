"""The kinds of basket in a data set."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from gainset.forecasting.grouping import EXACT_UP_TO, Grouping, group
from gainset.forecasting.series import continued
from gainset.formats.reader import as_transactions
from gainset.mining.evidence import ratio
from gainset.model.amounts import Number, counted
from gainset.model.arrays import Array
from gainset.model.errors import InputError
from gainset.model.itemsets import Itemsets
from gainset.model.tables import Column, Lists, Table
from gainset.model.timeline import Timeline
from gainset.model.transactions import Transactions

_LEADING_ITEMS = 4


@dataclass(frozen=True, eq=False, repr=False)
class Clusters(Itemsets):
    """A row a cluster, with its leading `items`. `history` has its utility by period."""

    kind: str = "clusters"
    grouping: Grouping | None = None

    @property
    def labels(self) -> Array:
        """Each transaction's cluster, from 1; 0 for none."""
        return cast(Grouping, self.grouping).labels

    @property
    def assignments(self) -> Table:
        ids = cast(Transactions, self.data).id_of(np.arange(len(self.labels)))
        columns = {
            "transaction": ids,
            "cluster": self.labels,
            "affinity": cast(Grouping, self.grouping).affinities,
        }
        return Table("The cluster of each transaction; 0 is none", columns, kind="assignments")


def clusters(
    data: Any,
    *,
    min_affinity: Number | None = None,
    min_cluster_share: Number | None = None,
    horizon: str | int | None = None,
    sample: int = EXACT_UP_TO,
    seed: int = 0,
) -> Clusters:
    """Merge transactions while their affinity is at least `min_affinity`.

    Clusters worth `min_cluster_share` of the largest are kept. Both are chosen from the data unless
    given. Past `sample` transactions, a seeded sample is merged, and then every transaction joins
    its nearest cluster. A `horizon` adds each cluster's forecast.
    """
    data = as_transactions(data)
    timeline = Timeline.of(data, "--horizon") if horizon is not None or data.timed.any() else None
    length = timeline.length(horizon) if timeline and horizon is not None else None
    if timeline and length:
        timeline.refuse_strays(data, length)
    found = group(data, min_affinity, min_cluster_share, sample, seed)
    profiles, utilities = found.profiles, found.profiles.sum(axis=1)
    leading = [
        row.indices[np.lexsort((row.indices, -row.data))[:_LEADING_ITEMS]]
        for row in (profiles[[cluster]] for cluster in range(len(utilities)))
    ]
    columns: dict[str, Column] = {
        "cluster": np.arange(1, len(utilities) + 1),
        "items": Lists.of(leading, replace(data.catalog, joiner=", ")),
        "size": np.bincount(found.labels)[1:],
        "utility": data.amounts(utilities),
        "share": utilities / data.positive_total,
    }
    result = Clusters(
        f"{counted(len(utilities), 'cluster')}, at an affinity of {found.min_affinity:g} and a "
        f"share of {found.min_cluster_share:.2g}",
        columns,
        notes=_notes(data, found, sample),
        facts={
            "min_affinity": found.min_affinity,
            "min_cluster_share": found.min_cluster_share,
            "exact": not found.sampled,
            "unassigned": int((found.labels == 0).sum()),
        },
        summary=data.summary,
        data=data,
        grouping=found,
    )
    return _over_time(result, data, timeline, length) if timeline else result


def cluster_series(
    data: Transactions, labels: Array, timeline: Timeline, period: int
) -> tuple[Array, Array]:
    """The starts of the periods, and the positive utility in them, by label from 0."""
    starts, sums = timeline.series(
        data.require_times("series"), data.positive_row_totals(), labels, labels.max() + 1, period
    )
    if not len(starts):
        raise InputError(
            f"{data.source} is shorter than one period of the forecast. Shorten --horizon."
        )
    return starts, sums


def _notes(data: Transactions, found: Grouping, sample: int) -> tuple[str, ...]:
    valueless = int((data.positive_row_totals() == 0).sum())
    others = int((found.labels == 0).sum()) - valueless
    reason = "that share no item with a cluster" if found.sampled else "in smaller clusters"
    sampling = f"A sample of {sample:,} was merged; then each transaction joined its nearest."
    notes = {
        sampling: found.sampled,
        f"Unassigned: {counted(valueless, 'transaction')} with no positive value.": valueless,
        f"Unassigned: {counted(others, 'transaction')} {reason}.": others,
    }
    return tuple(note for note, applies in notes.items() if applies)


def _over_time(
    result: Clusters, data: Transactions, timeline: Timeline, horizon: int | None
) -> Clusters:
    period = timeline.period(horizon)
    starts, sums = cluster_series(data, result.labels, timeline, period)
    sums, periods = sums[1:] / 10**data.scale, len(starts)
    if third := periods // 3:
        before, lately = (part.sum(axis=1) for part in np.hsplit(sums[:, -2 * third :], 2))
        recent = timeline.spell(timeline.end - third * period, timeline.end)
        note = f"The trend compares {recent} with as long a time before."
        result = result.with_columns(trend=ratio(lately - before, before)).with_notes(note)
    if horizon:
        future = continued(sums, horizon / period)
        result = result.with_columns(forecast=future.sum(axis=1))
        whole = future[:, : horizon // period]
        starts = np.append(
            starts, timeline.times(timeline.end + period * np.arange(whole.shape[1]))
        )
        sums = np.hstack([sums, whole])
    history: dict[str, Column] = {
        "cluster": np.repeat(result.numbers("cluster"), len(starts)),
        "time": np.tile(starts, len(sums)),
        "utility": sums.ravel(),
        "forecast": np.tile(np.arange(len(starts)) >= periods, len(sums)),
    }
    return replace(result, history=Table(f"Utility by {timeline.name(period)}", history))
