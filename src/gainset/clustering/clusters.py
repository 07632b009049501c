"""The result of clustering: a row for each kind of basket."""

from dataclasses import dataclass, field

import numpy as np

from gainset.clustering.grouping import Grouping, gains_of
from gainset.clustering.kinds import find_kinds, has_few_baskets
from gainset.clustering.merging import merge
from gainset.clustering.profiles import ClusterLabels
from gainset.model.columns import TRANSACTION, Column, Format
from gainset.model.errors import InputError
from gainset.model.transactions import Transactions
from gainset.results import Itemsets, Result

CLUSTER = Column("cluster", Format.COUNT, "Its number, by falling utility; 0 is none.")
_AFFINITY = Column("affinity", Format.NUMBER, "Its highest, to any kept cluster.")


@dataclass(frozen=True, eq=False, repr=False)
class Clusters(Itemsets):
    """A row a cluster, with its leading `items`. `history` has its utility by period."""

    data: Transactions = field(kw_only=True)
    grouping: Grouping = field(kw_only=True)

    @property
    def labels(self) -> ClusterLabels:
        """Return each transaction's cluster, from 1; or 0 for none."""
        return self.grouping.labels

    @property
    def assignments(self) -> Result:
        """Return a row for each transaction, with its cluster."""
        cells = {
            TRANSACTION: self.data.id_of(np.arange(len(self.labels))),
            CLUSTER: self.labels,
            _AFFINITY: self.grouping.affinities,
        }
        return Result("The cluster of each transaction; 0 is none", cells, origin=self.origin)


def grouping_for(data: Transactions, clusters: Clusters | None) -> Grouping:
    """Return the grouping of these clusters, which must be of this data. With none, find one."""
    if clusters is None:
        gains = gains_of(data)
        found = merge(gains) if has_few_baskets(gains) else find_kinds(gains)
        return Grouping(gains, found.labels)
    if len(clusters.labels) != len(data):
        raise InputError("These clusters are of other data. Cluster this data first.")
    return clusters.grouping
