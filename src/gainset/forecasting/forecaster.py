"""Puts one query to many versions of the data: reweighted pasts, and the windows that followed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from gainset.execution.threads import share_postings
from gainset.forecasting.past import Past
from gainset.forecasting.reshaping import METHODS, with_values
from gainset.mining.datasets import Dataset, opened
from gainset.mining.defaults import with_bundle_defaults
from gainset.mining.unoffered import without_unoffered
from gainset.mining.utility import best_itemsets
from gainset.mining.variety import varied_itemsets
from gainset.model.progress import Budget
from gainset.model.query import Query, is_share
from gainset.model.transactions import Transactions
from gainset.results import Itemsets

if TYPE_CHECKING:
    from distributed import Client


@dataclass(frozen=True)
class Forecaster:
    """A query for the top k, with one budget for all of its searches."""

    k: int
    query: Query
    budget: Budget
    client: "Client | None"

    @property
    def is_varied(self) -> bool:
        """Say whether its lists are varied, as bundles are. Given a length, they are plain."""
        return self.query.min_length is None and self.query.max_length is None

    def top(self, data: Transactions) -> Itemsets:
        """Return the top k of this data. Their title is only the conditions that applied."""
        find_itemsets = varied_itemsets if self.is_varied else best_itemsets
        with opened(data, client=self.client) as dataset:

            def search(query: Query) -> Itemsets:
                result = find_itemsets(dataset, query, self.k, self.budget)
                return replace(result, title=dataset.conditions(query))

            return with_bundle_defaults(dataset, self.query, search)

    def offering_from(self, data: Transactions) -> "Forecaster":
        """Return the forecaster that leaves out what could not be offered at this data's end."""
        offering = without_unoffered(Dataset.of(data), self.query)
        return replace(self, query=offering.query)

    def for_share_of_history(self, share: float) -> "Forecaster":
        """Return the forecaster for data that is only this share of the history.

        A count of support is meant of all the history, so it shrinks in proportion.
        """
        min_support = self.query.min_support
        if min_support is None or is_share(min_support):
            return self
        scaled = math.ceil(int(min_support) * min(share, 1))
        return replace(self, query=replace(self.query, min_support=scaled))

    def predict(self, past: Past, methods: Sequence[str]) -> Itemsets:
        """Return the top k of the past, with the mean of the values that these methods give."""
        values, *further_values = (METHODS[method](past) for method in methods)
        if further_values:
            values = sum(further_values, values) / len(methods)
        reshaped = with_values(past.data, values)
        if self.client is None:
            share_postings(reshaped, past.data)
        return self.top(reshaped)
