"""Clusters as forecasts and results use them, however they were found."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from gainset.clustering.profiles import ClusterLabels, highest_affinities, profile_matrix
from gainset.model.arrays import Floats
from gainset.model.errors import InputError
from gainset.model.transactions import Transactions


@dataclass(frozen=True, eq=False)
class Grouping:
    """Clusters that are numbered from 1 by falling utility."""

    gains: Transactions  # The data, with only its positive values.
    labels: ClusterLabels

    @cached_property
    def profiles(self) -> sparse.csr_array:
        """Return each cluster's positive utility of each item."""
        return profile_matrix(self.gains, self.labels)

    @cached_property
    def affinities(self) -> Floats:
        """Return each transaction's highest affinity to any cluster."""
        return highest_affinities(self.gains, self.profiles)


def gains_of(data: Transactions) -> Transactions:
    """Return the data with only its positive values, which are all that clusters go by."""
    data.require_utilities()
    is_gain = data.values > 0
    if not is_gain.any():
        raise InputError(f"{data.source} has no positive values, and clusters need them.")
    return data if np.all(is_gain) else data.keep_entries(is_gain)
