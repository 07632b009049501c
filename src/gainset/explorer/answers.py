"""The explorer's answers to its page: one method for each path under /api/."""

from typing import TypedDict

from gainset.explorer.asking import Asked
from gainset.explorer.data import ExploredData
from gainset.explorer.evidence import Evidence, evidence_for
from gainset.explorer.products import Matches, Products
from gainset.explorer.takeaways import Downloads
from gainset.explorer.views import Views
from gainset.explorer.wording import PAGE
from gainset.model.errors import InputError
from gainset.model.messages import printable
from gainset.model.progress import watching
from gainset.model.transactions import Transactions
from gainset.reading.scanning import Scan


class ReplacedError(InputError):
    """A newer query from the same tab has begun."""


class About(TypedDict):
    summary: list[str]
    levels: tuple[str, ...]
    names: list[tuple[str, str]]  # The label and the name of each chosen product.


class View(TypedDict):
    markup: str


class Explorer:
    """Answers the page's requests, each of which comes in a thread of its own."""

    def __init__(
        self, source: Scan, data: Transactions, time_limit: float = 10, threads: int | None = None
    ) -> None:
        """`data` is what `source` reads. The limits hold for each query."""
        data.require_utilities()
        self._data = ExploredData(source, data)
        self._downloads = Downloads()
        self._views = Views(self._data, self._downloads, time_limit=time_limit, threads=threads)
        self._latest_query_by_tab: dict[str, object] = {}

    def warm_up(self) -> None:
        """Load the kernels and index the data now, so that the first click is as quick as any."""
        data = self._data.whole
        least_valuable = data.derived(Products).by_falling_value[-1]
        self.view(Asked(target=[data.catalog.texts[least_valuable]]))

    def cancel(self) -> None:
        """Stop every query that is running."""
        self._latest_query_by_tab.clear()

    def about(self, asked: Asked) -> About:
        """What was read, the levels to choose from, and the names of the chosen products."""
        data = self._data.within(asked)
        name_by_label = {}
        for label in asked.every("target") + asked.every("exclude"):
            items = data.catalog.matches(label)
            if items:
                name_by_label[label] = printable(data.catalog.distinct_names[items[0]])
        return About(
            summary=[printable(PAGE.word(line)) for line in data.origin.summary],
            levels=self._data.whole.categories,
            names=list(name_by_label.items()),
        )

    def products(self, asked: Asked) -> Matches:
        """The products that match the text in the search box."""
        products = self._data.within(asked).derived(Products)
        return products.matching(asked.last("text"))

    def view(self, asked: Asked) -> View:
        """The main part of the page. A later query from the same tab stops this one."""
        tab = asked.last("tab")
        this_query = object()
        self._latest_query_by_tab[tab] = this_query

        def stop_if_replaced(*_progress: object) -> None:
            if self._latest_query_by_tab.get(tab) is not this_query:
                raise ReplacedError("A newer query took this one's place.")

        with watching(stop_if_replaced):
            return View(markup=self._views.markup(asked))

    def evidence(self, asked: Asked) -> Evidence:
        """The dialog about one itemset."""
        return evidence_for(asked, self._data, self._downloads)

    def offer(self, asked: Asked) -> View:
        """The itemset of the dialog as an offer."""
        return View(markup=self._views.offer(asked))

    def download(self, asked: Asked) -> bytes:
        """A list that the page has shown, as CSV."""
        return self._downloads.csv(asked.last("list"))
