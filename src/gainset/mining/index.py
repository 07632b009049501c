"""Mine once, ask often."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np

from gainset.engine.batches import UTILITY
from gainset.engine.trie import Ranked, Trie, build_trie, itemsets_at
from gainset.engine.trie_query import Ask, Links, Strategies, query_trie
from gainset.formats.index_file import damaged, load_index, save_index
from gainset.formats.options import PathLike
from gainset.formats.reader import as_transactions
from gainset.mining.searching import rules_of
from gainset.mining.utility import MAX_RESULTS, batch_of, high_utility, ranked, top_k
from gainset.model.amounts import Number, counted, spell
from gainset.model.arrays import Array, objects, sorted_within_rows, starts_from, sums_by
from gainset.model.catalog import Catalog
from gainset.model.errors import InputError, whole_number
from gainset.model.itemsets import Itemsets
from gainset.model.progress import Budget
from gainset.model.query import Options, Query, Totals, settled
from gainset.model.transactions import Transactions


@dataclass(frozen=True)
class Scope:
    """The index holds every itemset that meets these conditions, and no other."""

    floor: int
    target: list[int]
    excluded: list[int]
    min_length: int
    max_length: int
    min_support: int


@dataclass(frozen=True, eq=False, repr=False)
class PatternIndex:
    """All itemsets above a floor, stored so that targeted questions need no data."""

    catalog: Catalog
    totals: Totals
    scope: Scope
    source: str
    trie: Trie
    item_of: Array  # By rank.

    @classmethod
    def build(
        cls,
        data: Any,
        *,
        min_utility: Number | None = None,
        size: int | None = None,
        max_results: int = MAX_RESULTS,
        **options: Unpack[Options],
    ) -> "PatternIndex":
        """Store all itemsets worth `min_utility`, or the best `size` short of a tie at the end."""
        if (min_utility is None) == (size is None):
            raise InputError("Say how much to store with either --min-utility or --size.")
        data, options = as_transactions(data), settled(options)
        query = Query.on(data, min_utility, **options)
        if min_utility is not None:
            found, floor = (
                high_utility(data, min_utility, max_results=max_results, **options),
                query.floor,
            )
        else:
            size = whole_number(size, "--size")
            found = top_k(data, size + 1, **options)
            floor = int(found.units[size]) + 1 if len(found) > size else 1
        if not found.complete:
            raise InputError(f"No index was built, as it would lack itemsets. {found.notes[0]}")

        item_of, rows = _rank_by_twu(data)
        trie = build_trie(
            batch_of(found).head(int((found.units >= floor).sum())),
            np.argsort(item_of),
            rows,
            Budget(task="Indexing"),
        )
        scope = Scope(
            floor,
            query.target.tolist(),
            query.excluded.tolist(),
            query.min_length,
            query.max_length,
            query.min_support,
        )
        return cls(
            data.catalog,
            Totals(len(data), data.positive_total, data.scale),
            scope,
            data.source,
            trie,
            item_of,
        )

    def __len__(self) -> int:
        return int(self.trie.stored.sum())

    def __repr__(self) -> str:
        return f"<PatternIndex: {self.summary[0]}>"

    @property
    def summary(self) -> tuple[str, ...]:
        return (
            f"An index of {counted(len(self), 'itemset')} worth at least {self._floor}, from "
            f"{self.source}",
        )

    @property
    def _floor(self) -> str:
        return spell(self.scope.floor, self.totals.scale)

    @cached_property
    def _links(self) -> Links:
        return Links.of(self.trie, len(self.item_of))

    def query(
        self,
        k: int | None = None,
        *,
        min_utility: Number | None = None,
        strategies: Strategies | None = None,
        **options: Unpack[Options],
    ) -> Itemsets:
        """The best k, or all that reach `min_utility`; 20 if neither is given.

        The conditions with which the index was built always apply. The result is incomplete
        where the index's floor cuts it short.
        """
        k = whole_number(k, "-k") if k is not None else 20 if min_utility is None else None
        query = self._within_scope(min_utility, options)
        rank_of, excluded = np.argsort(self.item_of), np.isin(self.item_of, query.excluded)
        ask = Ask(np.sort(rank_of[query.target]), excluded, rules_of(query), query.floor, k or 0)
        nodes, visited = query_trie(self.trie, self._links, ask, strategies or Strategies())
        found = itemsets_at(self.trie, nodes, self.item_of)
        found = found.take(found.order(found.scores[:, UTILITY]))

        result = ranked(found, k, True, query, self.catalog, self.totals.scale)
        result = replace(
            result, summary=self.summary, facts=result.facts | {"nodes_visited": visited}
        )
        if query.floor >= self.scope.floor or (k and found.size >= k):
            return result
        note = (
            f"Incomplete: the index knows nothing worth less than {self._floor}. "
            "Build it with a lower floor, or use `gainset top`."
        )
        return replace(result, complete=False, notes=(note,))

    def _within_scope(self, min_utility: Number | None, options: Options) -> Query:
        asked, scope = (
            Query.checked(self.catalog, self.totals, min_utility, False, options),
            self.scope,
        )
        limits: Any = {}
        for name, narrower in (("min_length", max), ("max_length", min), ("min_support", max)):
            wanted, built = getattr(asked, name), getattr(scope, name)
            if options.get(name) is not None and narrower(wanted, built) != wanted:
                raise InputError(
                    f"The index was built with --{name.replace('_', '-')} {built}. "
                    f"Build another for {wanted}."
                )
            if options.get(name) is not None or wanted != built:
                limits[name] = narrower(wanted, built)
        limits["target"] = self.catalog.labels[[*asked.target, *scope.target]].tolist()
        limits["exclude"] = self.catalog.labels[[*asked.excluded, *scope.excluded]].tolist()
        return Query.checked(self.catalog, self.totals, min_utility, False, limits)

    def save(self, path: PathLike) -> None:
        names = self.catalog.names
        header = {
            "labels": self.catalog.labels.tolist(),
            "names": None if names is None else names.tolist(),
        }
        about = {"source": self.source, "totals": asdict(self.totals), "scope": asdict(self.scope)}
        save_index(path, header | about, {"item_of": self.item_of, **self.trie._asdict()})

    @classmethod
    def load(cls, path: PathLike) -> "PatternIndex":
        header, arrays = load_index(path)
        try:
            labels, names = header["labels"], header["names"]
            labels = objects(labels) if isinstance(labels[0], str) else np.array(labels, np.int64)
            catalog = Catalog(labels, None if names is None else objects(names))
            item_of, trie = arrays.pop("item_of"), Trie(**arrays)
            index = cls(
                catalog,
                Totals(**header["totals"]),
                Scope(**header["scope"]),
                header["source"],
                trie,
                item_of,
            )
            if _is_sound(trie, item_of, len(catalog)) and len(catalog.shown) == len(catalog):
                return index
        except (KeyError, TypeError, ValueError, IndexError):
            pass
        raise damaged(path)


def _rank_by_twu(data: Transactions) -> tuple[Array, Ranked]:
    """The items by ascending TWU, then by label; and the transactions in that order."""
    totals, rows = data.positive_row_totals(), data.entry_rows()
    item_of = np.argsort(sums_by(data.items, totals[rows], len(data.catalog)), kind="stable")
    ranks = np.argsort(item_of)[data.items]
    order = sorted_within_rows(data.starts, ranks)
    running = starts_from(np.maximum(data.values[order], 0))
    return item_of, Ranked(
        data.starts,
        ranks[order],
        data.values[order],
        running[data.starts[rows + 1]] - running[1:],
        totals,
    )


def _is_sound(trie: Trie, item_of: Array, items: int) -> bool:
    """Kernels do not check their indices, so a file's links are checked here."""
    parent, nodes = trie.parent, np.arange(len(trie.parent))
    return bool(
        all(
            a.shape == nodes.shape and a.dtype == (bool if a is trie.stored else np.int64)
            for a in trie
        )
        and np.array_equal(np.sort(item_of), np.arange(items))
        and parent[0] == trie.rank[0] == -1
        and ((parent[1:] >= 0) & (parent[1:] < nodes[1:]) & (np.diff(parent) >= 0)).all()
        and ((trie.rank[1:] > trie.rank[parent[1:]]) & (trie.rank[1:] < items)).all()
    )
