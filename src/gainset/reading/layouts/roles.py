"""Which column means what. A header is trusted only where one reading is clear."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from gainset.model.errors import InputError
from gainset.model.messages import Setting, flag
from gainset.reading.tables.cells import is_numeric
from gainset.reading.tables.grids import Grid, looks_like_data, simplified

_ID = "(id|no|nr|num|number|ref|key|code)"
_THING = "(stock|product|prod|item|article|lineitem)"
_SALE = (
    "(invoice|order|basket|transaction|trans|txn|receipt|ticket|bill|cart|session|sale|purchase)"
)
_WORTH = "(utility|value|amount|total|sales|revenue|profit|margin)"
_PATTERNS = {
    "transaction": f"{_SALE}{_ID}|invoice|order|basket|transaction|receipt|tid",
    "code": f"{_THING}{_ID}|{_THING}?sku|upc|ean|barcode|asin",
    "name": f"{_THING}(name|description|desc|title)?(?<!stock)|description",
    "quantity": f"{_THING}?(quantity|qty|units)(ordered|sold)?|order(qty|quantity)",
    "price": f"(unit|{_THING})?price(each|perunit)?|unit(profit|value|margin)",
    "utility": f"(line|net|gross|total)?{_WORTH}(value|amount)?",
    "time": f"{_SALE}?(date|datetime|timestamp)|(created|ordered)at",
    "clock": f"{_SALE}?time",
    "customer": f"(customer|cust|client|household|user|member|buyer){_ID}?",
    "items": "items|products|basketitems",
}
_BARE_ITEM = ("item", "product")  # Beside a column of names, these are codes.
_BY_POSITION = {
    2: ("transaction", "item"),
    3: ("transaction", "item", "utility"),
    4: ("transaction", "item", "quantity", "price"),
}
ROLES = (
    "transaction",
    "item",
    "name",
    "quantity",
    "price",
    "utility",
    "cost",
    "time",
    "customer",
    "label",
)


def headers_like(kind: str, headers: Iterable[str]) -> list[str]:
    return [header for header in headers if re.fullmatch(_PATTERNS[kind], simplified(header))]


def is_known_header(headers: list[str]) -> bool:
    return sum(bool(headers_like(kind, headers)) for kind in _PATTERNS) >= min(2, len(headers))


def _option(role: str, header: str) -> Setting:
    return Setting(**{role: header})


def _choose(grid: Grid, what: str, choices: list[Setting]) -> InputError:
    return InputError(f"{grid.source}: it is not clear {what}. Add one of these:", choices=choices)


class Roles(dict[str, str]):
    """Headers by role."""

    def __init__(self, grid: Grid, options: Mapping[str, Any]) -> None:
        super().__init__(
            {role: grid.find(options[role], role) for role in ROLES if role in options}
        )
        self.grid = grid
        if not grid.has_header and not self:
            self.update(zip(_BY_POSITION.get(len(grid.headers), ()), grid.headers, strict=False))
        if "transaction" not in self and not self._like("transaction") and self._like("items"):
            self["items"] = self._like("items")[0]
        else:
            self._guess_item()
            self._guess("transaction", self._like("transaction"), required=True)
            if self["transaction"] == self["item"]:
                raise InputError("--transaction and --item name the same column. Choose two.")
            self._guess_value(options)
        if options.get("returns", "keep") != "keep":
            self._guess("quantity", self._like("quantity"))
        if options.get("returns") == "net":
            self._guess("customer", self._like("customer"), required=True)
        times = self._like("time") or self._like("clock")
        if (needed := "since" in options or "until" in options) or len(times) == 1:
            self._guess("time", times, required=needed)

    def _like(self, kind: str) -> list[str]:
        return headers_like(
            kind, (header for header in self.grid.headers if header not in self.values())
        )

    def _guess(self, role: str, candidates: list[str], required: bool = False) -> None:
        if role in self:
            return
        if len(candidates) > 1:
            raise _choose(
                self.grid, f"which column is the {role}", [_option(role, c) for c in candidates]
            )
        if candidates:
            self[role] = candidates[0]
        elif required:
            remedy = f"Name it with {flag(role)}."
            if role in ("item", "transaction") and self.grid.has_header:
                if looks_like_data(self.grid.headers):
                    remedy += " If the first line is data, add --no-header."
                elif self.grid.separator:
                    remedy += " If each line is a basket, add --input-format baskets."
            raise InputError(
                f"{self.grid.source}: no column is clearly the {role}, among "
                f"{self.grid.listing()}. {remedy}"
            )

    def _guess_item(self) -> None:
        bare = [header for header in self._like("name") if simplified(header) in _BARE_ITEM]
        self._guess("item", self._like("code") or bare or self._like("name"), required=True)
        names = self._like("name")
        is_code = headers_like("code", [self["item"]]) or simplified(self["item"]) in _BARE_ITEM
        if is_code and len(names) == 1:
            self._guess("name", names)

    def _guess_value(self, options: Mapping[str, Any]) -> None:
        said = [flag(key) for key in ("utility", "price", "count", "profits") if key in options]
        if len(said) > 1:
            raise InputError(f"{said[0]} and {said[1]} both say what a line is worth. Give one.")
        if "cost" in self:
            if said and "utility" not in self:
                raise InputError(
                    f"{said[0]} does not go with --cost. Name the outcome with --utility."
                )
            return self._guess("utility", self._like("utility"), required=True)
        if "utility" in self or "count" in options:
            return None
        if "price" in self or "profits" in options:
            self._guess("quantity", self._like("quantity"))
        elif "quantity" in self:
            self._guess("price", self._like("price"))
        else:
            self._guess_meaning()
        if "utility" not in self and not (
            "quantity" in self and ("price" in self or "profits" in options)
        ):
            self._refuse_unknown_numbers(options)
        return None

    def _guess_meaning(self) -> None:
        quantities, prices = self._like("quantity"), self._like("price")
        meanings = [{"quantity": q, "price": p} for q in quantities for p in prices]
        meanings += [{"utility": header} for header in self._like("utility")]
        if prices and not quantities:
            meanings += [{"price": header} for header in prices]
        meanings = meanings or [{"quantity": header} for header in quantities]
        if len(meanings) > 1:
            choices = [Setting(**meaning) for meaning in meanings]
            raise _choose(self.grid, "what a line is worth", choices)
        self.update(*meanings)

    def _refuse_unknown_numbers(self, options: Mapping[str, Any]) -> None:
        """Counting lines, or half of quantity × price, is wrong if another column has more."""
        unknown = [
            header
            for header in self.grid.headers
            if header not in self.values()
            and not any(
                headers_like(kind, [header])
                for kind in ("time", "clock", "customer", "code", "price")
            )
            and not re.search(f"{_ID}$", simplified(header))
            and is_numeric(self.grid.sample[header])
        ]
        if not unknown:
            return
        if "profits" in options or "price" in self:
            choices = [_option("quantity", header) for header in unknown]
        elif "quantity" in self:
            choices = [_option("price", header) for header in unknown]
        else:
            choices = [
                *(_option("utility", header) for header in unknown),
                Setting(count=True),
            ]
        choices += [
            _option("utility", self[role]) for role in ("price", "quantity") if role in self
        ]
        raise _choose(self.grid, "what a line is worth", choices)

    @property
    def factors(self) -> list[str]:
        """The columns whose product is a line's value."""
        for roles in (("cost",), ("utility",), ("quantity", "price")):
            if factors := [self[role] for role in roles if role in self]:
                return factors
        return []
