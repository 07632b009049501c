"""The main part of the page: one view for each mode, made from the library's own results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from gainset.explorer.asking import KEEPING, Asked, Options
from gainset.explorer.data import ExploredData
from gainset.explorer.families import families_of
from gainset.explorer.takeaways import Downloads, Takeaway, command_line
from gainset.explorer.wording import PAGE
from gainset.mining.measures.fees import fees_in
from gainset.mining.measures.history import history_for
from gainset.model.errors import check_choice
from gainset.model.messages import Caution, Text
from gainset.questions.bundles import bundles
from gainset.questions.compare import compare
from gainset.questions.offers import offers
from gainset.questions.partners import partners
from gainset.questions.top_k import top_k
from gainset.results import Itemsets, Result
from gainset.view.html.grid import Grid, Link, page_grid
from gainset.view.html.history import history_picture
from gainset.view.html.opening import Opening, opening_of
from gainset.view.html.rendering import render

_SHOWN_BESIDE = 5  # Of partners, and of suggestions.
_BOUNDS = ("min_length", "max_length", "min_support", "min_attraction")
_LIMITS = (*_BOUNDS, "holdout")
_QUERY_OPTIONS = ("k", "target", "exclude", *_BOUNDS)
_IN_A_FILES_NAME = ("level", "where", "since", "until", "last", "group", "split")
# A loss counts even if it is of one item, in one order, or no commoner than by chance.
_LOSS_DEFAULTS: Options = {"min_attraction": 0, "min_length": 1, "min_support": 1, "losses": True}
_MAP_DEFAULTS: Options = {"k": 60, "min_attraction": 2}
_ONLY_PAIRS: Options = {"min_length": 2, "max_length": 2}

AnyResult = TypeVar("AnyResult", bound=Result)


class Listing(NamedTuple):
    """A result as `templates/explorer/list.html` takes it."""

    opening: Opening
    grid: Grid
    takeaway: Takeaway


@dataclass(frozen=True)
class Views:
    """Asks each mode's questions, within the same limits, and renders the answers."""

    data: ExploredData
    downloads: Downloads
    time_limit: float
    threads: int | None

    def markup(self, asked: Asked) -> str:
        """The HTML of the view that the address asks for."""
        view_by_mode = {
            "bundles": self._bundles,
            "top": self._top,
            "losses": self._losses,
            "compare": self._compare,
            "map": self._map,
        }
        mode = asked.last("mode", default="bundles")
        check_choice(mode, "mode", view_by_mode)
        return view_by_mode[mode](asked)

    def offer(self, asked: Asked) -> str:
        """The HTML of the offer on the itemset whose labels the address gives as `open`."""
        labels = asked.every("open")
        just_these: Options = {"target": labels, "max_length": len(labels), "min_attraction": 0}
        options = asked.options("off", "margin") | just_these | {"min_support": 1}
        offer = self._ask(offers, asked, {"off": "", "margin": ""} | options)
        takeaway = self._takeaway("offers", asked, options, offer)
        audience = None
        if len(offer) and self.data.within(asked).customers is not None:
            name = f"audience {' '.join(labels)}"
            audience = self.downloads.offer(offer.audience, command="", name=name)
        listing = Listing(opening_of(offer), page_grid(offer), takeaway)
        return render("explorer/offer.html", listing=listing, audience=audience)

    def _bundles(self, asked: Asked) -> str:
        """The bundles; and for chosen products, their suggestions, partners and history too."""
        options = asked.options(*_QUERY_OPTIONS, "holdout", *KEEPING)
        listing = self._listing("bundles", asked, options, self._ask(bundles, asked, options))
        targets = asked.every("target")
        if not targets:
            return render("explorer/list.html", listing=listing)
        data = self.data.within(asked)
        further_listings = {}
        has_sales_of_one_level = data.catalog.kin is None and data.positive_total > 0
        if has_sales_of_one_level:
            further_listings["To suggest with it"] = self._suggestions(asked)
        if len(targets) == 1:
            further_listings["Its partners"] = self._partners(asked)
        return render(
            "explorer/product.html",
            listing=listing,
            further_listings=further_listings,
            history=history_picture(history_for(data, targets)),
        )

    def _suggestions(self, asked: Asked) -> Listing:
        keeping = asked.options(*KEEPING)
        recommender = self.data.recommender(asked, tuple(keeping))
        cart = asked.every("target")
        found = recommender.recommend(cart, _SHOWN_BESIDE, exclude=asked.every("exclude") or None)
        found = found.with_remarks(*_on_unused(asked, _LIMITS)).worded_for(PAGE)
        options = asked.options("exclude") | keeping | {"cart": cart}
        links = [Link("open", [*cart, str(item)]) for item in found["item"]]
        takeaway = self._takeaway("recommend", asked, options, found)
        return Listing(opening_of(found), page_grid(_hiding(found, "rank"), links), takeaway)

    def _partners(self, asked: Asked) -> Listing:
        floors = ("min_support", "min_attraction")
        options = asked.options("target", "exclude", *floors, *KEEPING) | {"k": _SHOWN_BESIDE}
        unused = [limit for limit in _LIMITS if limit not in floors]
        pairs = self._ask(partners, asked, options).with_remarks(*_on_unused(asked, unused))
        links = [Link("open", [str(pair.item), str(pair.partner)]) for pair in pairs]
        grid = page_grid(_hiding(pairs, "item", "item_name", "rank"), links)
        return Listing(opening_of(pairs), grid, self._takeaway("partners", asked, options, pairs))

    def _top(self, asked: Asked) -> str:
        options = asked.options(*_QUERY_OPTIONS, "holdout")
        best = self._ask(top_k, asked, options)
        return render("explorer/list.html", listing=self._listing("top", asked, options, best))

    def _losses(self, asked: Asked) -> str:
        options = _LOSS_DEFAULTS | asked.options(*_QUERY_OPTIONS)
        worst = self._ask(bundles, asked, options)
        return render("explorer/list.html", listing=self._listing("bundles", asked, options, worst))

    def _compare(self, asked: Asked) -> str:
        sides = asked.options("group", "against", "split")
        if not sides:
            return render("explorer/nothing_to_compare.html")
        options = sides | asked.options(*_QUERY_OPTIONS, "keep_fees")
        differences = self._ask(compare, asked, options)
        listing = self._listing("compare", asked, options, differences)
        return render("explorer/list.html", listing=listing)

    def _map(self, asked: Asked) -> str:
        """The most valuable pairs that are bought together beyond chance, and their families."""
        options = _MAP_DEFAULTS | asked.options(*_QUERY_OPTIONS)
        # A fee, such as postage, would link everything into one family.
        catalog = self.data.within(asked).catalog
        fees = catalog.texts[fees_in(catalog)]
        unwanted_fees = [fee for fee in fees if fee not in asked.every("target")]
        options["exclude"] = asked.every("exclude") + unwanted_fees
        options |= _ONLY_PAIRS

        pairs = self._ask(top_k, asked, options)
        listing = self._listing("top", asked, options, pairs)
        families = families_of(pairs, self.data.within(asked))
        if families:
            answer = f"The leading family is “{families[0].name}”: {families[0].total}."
            listing = listing._replace(opening=replace(listing.opening, answer=answer))
        return render("explorer/families.html", listing=listing, families=families)

    def _ask(self, question: Callable[..., AnyResult], asked: Asked, options: Options) -> AnyResult:
        """The library's answer for the scope asked for, worded for the page."""
        data = self.data.within(asked)
        result = question(data, **options, time_limit=self.time_limit, threads=self.threads)
        return result.worded_for(PAGE)

    def _listing(self, command: str, asked: Asked, options: Options, itemsets: Itemsets) -> Listing:
        """The itemsets as a list, in which each name opens that itemset's evidence."""
        labels_by_row = itemsets.lists.spelt(itemsets.catalog.texts)
        links = [Link("open", labels) for labels in labels_by_row]
        takeaway = self._takeaway(command, asked, options, itemsets)
        return Listing(opening_of(itemsets), page_grid(itemsets, links), takeaway)

    def _takeaway(self, command: str, asked: Asked, options: Options, result: Result) -> Takeaway:
        source = self.data.source_within(asked)
        subject = [*asked.every("open"), *asked.every("target")]
        scope = [asked.last(name) for name in _IN_A_FILES_NAME]
        kind = "losses" if options.get("losses") else command
        name = " ".join([kind, *subject, *scope])
        return self.downloads.offer(result, command_line(command, source, options), name)


def _on_unused(asked: Asked, limits: Sequence[str]) -> list[Text]:
    """A note on those of the limits that are set, for a list that they have no bearing on."""
    names = [PAGE.option(limit) for limit in limits if limit in asked]
    return [Caution(f"This list does not go by {' or '.join(names)}.")] if names else []


def _hiding(result: Result, *names: str) -> Result:
    """The result without some columns that the page makes needless, by what it shows around it."""
    cells = {
        replace(column, shown=column.shown and column.name not in names): cells
        for column, cells in result.cells.items()
    }
    return replace(result, cells=cells)
