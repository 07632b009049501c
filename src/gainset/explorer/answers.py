"""What the explorer's page asks, answered from data that was read once."""

import io
from collections.abc import Callable, Mapping
from typing import Any, cast

import numpy as np

from gainset.mining.bundles import bundles
from gainset.mining.evidence import explain
from gainset.mining.utility import top_k
from gainset.model.catalog import ItemLists
from gainset.model.columns import ITEMS, UTILITY
from gainset.model.errors import InputError, suggestion, whole_number
from gainset.model.figures import Bars
from gainset.model.messages import CommandLine, Option, Text, counted, printable
from gainset.model.progress import watching
from gainset.model.tables import Table
from gainset.model.transactions import Transactions
from gainset.results import Itemsets
from gainset.view.charts.drawing import styled
from gainset.view.charts.figures import rendered
from gainset.view.charts.series import history_chart
from gainset.writing.display import shown_columns, texts_of
from gainset.writing.exports import write_csv

Parameters = Mapping[str, list[str]]
MAX_ROWS = 1000
_PRODUCTS_SHOWN, _TRANSACTIONS_SHOWN = 40, 10
_MODES: dict[str, Callable[..., Itemsets]] = {"bundles": bundles, "top": top_k}
_CONTROLS = {
    "k": "Rows",
    "target": "With",
    "exclude": "Without",
    "min_length": "Fewest items",
    "max_length": "Most items",
    "min_support": "Least support",
}


class ReplacedError(InputError):
    """A newer query has begun."""


class Page(CommandLine):
    """Names the page's controls, and the command's options where the page has none."""

    def word(self, text: Text) -> str:
        return printable(super().word(text))

    def option(self, name: str) -> str:
        return f"“{_CONTROLS[name]}”" if name in _CONTROLS else super().option(name)


PAGE = Page()


class Explorer:
    def __init__(
        self, data: Transactions, time_limit: float = 10, threads: int | None = None
    ) -> None:
        data.require_utilities()
        self.data, self._limits = data, {"time_limit": time_limit, "threads": threads}
        self._ranked = np.argsort(-data.item_totals, kind="stable")
        self._searched = [
            f"{label} {name}".casefold()
            for label, name in zip(data.catalog.texts, data.catalog.shown, strict=True)
        ]
        self._latest = object()
        self._last: tuple[Parameters, Itemsets] | None = None

    def warm_up(self) -> None:
        """Load the kernels and index the data now, so that the first click is as quick as any."""
        self.query({"target": [self.data.catalog.texts[self._ranked[-1]]], "k": ["1"]})

    def cancel(self) -> object:
        self._latest = ticket = object()
        return ticket

    def summary(self, _: Parameters) -> dict[str, Any]:
        return {"summary": list(map(printable, self.data.summary))}

    def products(self, parameters: Parameters) -> dict[str, Any]:
        data, text = self.data, _one(parameters, "text") or ""
        items = self._ranked.tolist()
        for word in text.casefold().split():
            items = [item for item in items if word in self._searched[item]]
        shown = np.array(
            list(dict.fromkeys(data.catalog.matches(text) + items[:_PRODUCTS_SHOWN])), np.int64
        )
        worths = texts_of(UTILITY, data.amounts(data.item_totals[shown]))
        note = (
            f"The {len(shown)} most valuable of {len(items):,}." if len(shown) < len(items) else ""
        )
        return {
            "products": [
                {
                    "label": data.catalog.texts[item],
                    "name": printable(data.catalog.distinct_names[item]),
                    "about": f"{worth} in {counted(data.item_supports[item], 'transaction')}",
                }
                for item, worth in zip(shown, worths, strict=True)
            ],
            "note": note
            if len(shown)
            else printable(f"No product matches.{suggestion(text, data.catalog.shown)}"),
        }

    def query(self, parameters: Parameters) -> dict[str, Any]:
        result, catalog = self._search(parameters), self.data.catalog
        answer, lengths = _as_json(result), result[cast(Bars, result.figure).values[0]]
        for row, length in zip(answer["rows"], lengths, strict=True):
            row["meter"] = float(length / lengths.max())
        chosen = [*parameters.get("target", ()), *parameters.get("exclude", ())]
        return answer | {
            "complete": result.complete,
            "notes": result.worded_for(PAGE).notes,
            "names": {
                label: printable(catalog.distinct_names[catalog.matches(label)[0]])
                for label in chosen
            },
        }

    def download(self, parameters: Parameters) -> bytes:
        """The rows on the page, which a time limit could make differ from those of a new search."""
        last, stream = self._last, io.BytesIO()
        write_csv(last[1] if last and last[0] == parameters else self._search(parameters), stream)
        return stream.getvalue()

    def evidence(self, parameters: Parameters) -> dict[str, Any]:
        found = explain(self.data, parameters.get("item"))
        behind = found.details["transactions"]
        measures = {c: cells for c, cells in found.cells.items() if c.type is not tuple}
        tables = [Table("", measures), found.details["parts"], behind[:_TRANSACTIONS_SHOWN]]
        answers = list(map(_as_json, tables))
        if len(behind) > _TRANSACTIONS_SHOWN:
            answers[-1]["title"] = (
                f"The {_TRANSACTIONS_SHOWN} most valuable of its {len(behind):,} transactions"
            )
        return {"tables": answers, "history": found.history.title if found.history else None}

    def history(self, parameters: Parameters) -> bytes:
        if not (history := explain(self.data, parameters.get("item")).history):
            raise InputError("The data has no times.")
        return rendered(styled(history_chart(history, 640)), "svg")

    def _search(self, parameters: Parameters) -> Itemsets:
        def stop_if_replaced(*_: object) -> None:
            if self._latest is not ticket:
                raise ReplacedError("A newer query took this one's place.")

        ticket = self.cancel()
        if (mode := _one(parameters, "mode") or "bundles") not in _MODES:
            raise InputError(f"The mode must be {' or '.join(_MODES)}, not {mode!r}.")
        k = _number(parameters, "k")
        options = self._limits | {
            "target": parameters.get("target"),
            "exclude": parameters.get("exclude"),
            "min_length": _number(parameters, "min_length"),
            "max_length": _number(parameters, "max_length"),
            "min_support": _one(parameters, "min_support"),
        }
        with watching(stop_if_replaced):
            result = _MODES[mode](
                self.data, whole_number(20 if k is None else k, Option("k"), 1, MAX_ROWS), **options
            )
        self._last = (parameters, result)
        return result


def _one(parameters: Parameters, name: str) -> str | None:
    return parameters[name][-1] if name in parameters else None


def _number(parameters: Parameters, name: str) -> Any:
    """Text that is no whole number is passed on, to be refused in the usual words."""
    text = _one(parameters, name)
    return int(text) if text and text.isdecimal() and len(text) < 20 else text


def _as_json(table: Table) -> dict[str, Any]:
    shown = shown_columns(table)
    texts = zip(*(texts_of(column, table.cells[column]) for column in shown), strict=True)
    rows: list[dict[str, Any]] = [{"cells": cells} for cells in texts]
    if isinstance(items := table.cells.get(ITEMS), ItemLists):
        for row, labels in zip(rows, items.spelt(items.catalog.texts), strict=True):
            row["items"] = labels
    columns = [
        {"name": c.heading, "meaning": c.meaning, "numeric": not c.is_text, "items": c == ITEMS}
        for c in shown
    ]
    return {"title": printable(table.title), "columns": columns, "rows": rows}
