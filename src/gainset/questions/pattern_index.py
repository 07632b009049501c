"""A stored index of valuable itemsets: mine once, and ask often."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gainset.engine.index.lookup import Links, Strategies, Wanted, query_trie
from gainset.engine.index.trie import Trie, itemsets_at
from gainset.engine.objectives.utility import Utility
from gainset.engine.search.constraints import Constraints
from gainset.execution.plan import Found
from gainset.files.output import check_output
from gainset.mining.datasets import budget_of, conditions_of, opened, utility_floor
from gainset.mining.indexing import Coverage, is_sound, trie_of
from gainset.mining.planning import MAX_RESULTS
from gainset.mining.ranking import UTILITY_BARS, cut_at, first_rows, k_or_all, utility_cells
from gainset.mining.utility import all_itemsets, best_itemsets
from gainset.model.amounts import spell
from gainset.model.arrays import Positions, objects
from gainset.model.catalog import Catalog
from gainset.model.errors import InputError, whole_number
from gainset.model.keywords import Items, Label, Number, PathLike, documented
from gainset.model.messages import Caution, Message, Option, Question, counted
from gainset.model.progress import within_threads
from gainset.model.query import Query
from gainset.model.tables import Overall
from gainset.model.transactions import Origin, Totals
from gainset.reading.reader import Source, as_transactions
from gainset.results import Itemsets
from gainset.writing.array_file import ArrayFile

if TYPE_CHECKING:
    from distributed import Client

_FILE = ArrayFile("pattern index", version=1, made_by=Question("index", "PatternIndex.build"))


@dataclass(frozen=True, eq=False, repr=False)
class PatternIndex:
    """All itemsets above a floor, stored so that targeted questions need no data.

    >>> baskets = [{"tea": 4, "mug": 6}, {"tea": 8, "jam": 3}]
    >>> gainset.PatternIndex.build(baskets, min_utility=5).save("shop.index")
    >>> gainset.PatternIndex.load("shop.index").query(1, target="mug")[0].items
    ('mug', 'tea')
    """

    catalog: Catalog
    totals: Totals
    coverage: Coverage
    source: str
    trie: Trie
    item_of: Positions  # The item that has each rank. The trie holds ranks.
    paths: tuple[Path, ...] = ()  # Of the data, which `save` must not replace.
    file: Path | None = None  # The file that it was loaded from.

    @classmethod
    @documented(Query)
    @within_threads
    def build(
        cls,
        data: Source,
        *,
        min_utility: Number | None = None,
        size: int | None = None,
        target: Items = None,
        exclude: Items = None,
        min_length: int | None = None,
        max_length: int | None = None,
        min_support: Number | None = None,
        max_results: int = MAX_RESULTS,
        threads: int | None = None,
        time_limit: float | None = None,
        client: "Client | None" = None,
    ) -> "PatternIndex":
        """Store all itemsets worth `min_utility`, or the best `size` short of a tie at the end.

        Parameters:
            data: A path, a table, baskets, or what `read` or `scan` gives.
            size: How many itemsets to store.
            max_results: Past so many itemsets no index is built.
            client: A Dask client, whose workers do the search.
        """
        query = Query.of(locals())
        if (min_utility is None) == (size is None):
            raise InputError(
                "Say how much to store with either ",
                Option("min_utility"),
                " or ",
                Option("size"),
                ".",
            )
        limit = whole_number(max_results, Option("max_results"))
        data = as_transactions(data)
        floor = utility_floor(min_utility, data.totals)
        with opened(data, client=client) as dataset:
            if size is None:
                mined = all_itemsets(dataset, query, limit, budget_of(query))
            else:
                size = whole_number(size, Option("size"), most=limit)
                mined = best_itemsets(dataset, query, size + 1, budget_of(query))
                if len(mined) > size:
                    # Just above the best that is left out, so that no tie is stored in part.
                    floor = int(mined.units[size]) + 1
        if not mined.complete:
            raise InputError("No index was built, as it would lack itemsets. ", *mined.remarks)

        stored_count = int((mined.units >= floor).sum())
        trie, item_of = trie_of(mined.lists.numbers.head(stored_count), data)
        return cls(
            catalog=data.catalog,
            totals=data.totals,
            coverage=Coverage.of(dataset.constraints(query), floor),
            source=data.source,
            trie=trie,
            item_of=item_of,
            paths=data.paths,
        )

    def __len__(self) -> int:
        return int(self.trie.stored.sum())

    def __repr__(self) -> str:
        return f"<PatternIndex: {self.summary[0]}>"

    @property
    def summary(self) -> tuple[str, ...]:
        itemsets = counted(len(self), "itemset")
        return (f"An index of {itemsets} worth at least {self._floor_text}, from {self.source}",)

    @property
    def _floor_text(self) -> str:
        return spell(self.coverage.floor, self.totals.scale)

    @cached_property
    def _links(self) -> Links:
        return Links.of(self.trie, len(self.item_of))

    @documented(Query)
    def query(
        self,
        k: int | None = None,
        *,
        target: Items = None,
        exclude: Items = None,
        min_length: int | None = None,
        max_length: int | None = None,
        min_support: Number | None = None,
        min_utility: Number | None = None,
        strategies: Strategies | None = None,
    ) -> Itemsets:
        """The best k, or all that reach `min_utility`.

        The conditions with which the index was built always apply. The result is incomplete
        where the index's floor cuts it short.

        Parameters:
            k: How many itemsets: 20, unless `min_utility` is given.
            strategies: Which of the paper's prunings to use. None changes an answer.
        """
        query = Query.of(locals())
        query = self.coverage.narrow(query, self.catalog, self.totals.transactions)
        k = k_or_all(k, threshold=min_utility)
        constraints = Constraints.of(query, self.catalog, self.totals.transactions)
        floor = utility_floor(min_utility, self.totals)
        objective = Utility(floor)

        rank_of = np.argsort(self.item_of)
        wanted = Wanted(
            target=np.sort(rank_of[constraints.target]),
            excluded=np.isin(self.item_of, constraints.excluded),
            constraints=constraints,
            floor=floor,
            k=k or 0,
        )
        nodes, visited = query_trie(self.trie, self._links, wanted, strategies or Strategies())
        unordered = itemsets_at(self.trie, nodes, self.item_of)
        answer = unordered.take(objective.order(unordered))

        # Whatever the index lacks is worth less than all that it holds.
        has_k_rows = k is not None and answer.size >= k
        complete = has_k_rows or floor >= self.coverage.floor
        title = f"Top {k:,} itemsets by utility" if k else "All itemsets"
        return Itemsets(
            title + conditions_of(query, self.catalog, self.totals),
            utility_cells(first_rows(answer, k), self.catalog, self.totals.scale),
            complete=complete,
            remarks=() if complete else (self._floor_remark(),),
            facts={"nodes_visited": visited},
            overall=cut_at(k, Found(answer, finished=complete), objective) if k else Overall(),
            origin=self._origin(),
            figure=UTILITY_BARS,
        )

    def _floor_remark(self) -> Message:
        return Caution(
            f"Incomplete: the index knows nothing worth less than {self._floor_text}. "
            "Build it with a lower floor, or use ",
            Question("top", "top_k"),
            ".",
        )

    def _origin(self) -> Origin:
        """Return the origin of an answer, which may replace neither the data nor the index."""
        paths = self.paths if self.file is None else (*self.paths, self.file)
        return Origin(self.summary, paths)

    def save(self, path: PathLike) -> None:
        """Write the index to this `path`, whole or not at all."""
        check_output(path, self.paths)
        names = self.catalog.names
        header = {
            "labels": self.catalog.labels.tolist(),
            "names": None if names is None else names.tolist(),
            "source": self.source,
            "totals": asdict(self.totals),
            "scope": asdict(self.coverage),
        }
        arrays = {"item_of": self.item_of, **self.trie._asdict()}
        _FILE.save(path, header, arrays)

    @classmethod
    def load(cls, path: PathLike) -> "PatternIndex":
        """Open the index at this `path`, from any release."""
        header, arrays = _FILE.load(path)
        try:
            item_of = arrays.pop("item_of")
            index = cls(
                catalog=_stored_catalog(header["labels"], header["names"]),
                totals=Totals(**header["totals"]),
                coverage=Coverage(**header["scope"]),
                source=header["source"],
                trie=Trie(**arrays),
                item_of=item_of,
                file=Path(path).absolute(),
            )
            is_usable = is_sound(index.trie, index.item_of, index.catalog)
        except (KeyError, TypeError, ValueError, IndexError):
            is_usable = False
        if not is_usable:
            raise _FILE.damaged(path)
        return index


def _stored_catalog(labels: list[Label], names: list[str] | None) -> Catalog:
    """Return the catalog of a file's labels, which are all text or all integers."""
    label_array = objects(labels) if isinstance(labels[0], str) else np.array(labels, np.int64)
    name_array = None if names is None else objects(names)
    return Catalog(label_array, name_array)
