"""What the explorer's page asks, answered from data that was read once."""

import io
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from gainset.formats.display import cells_of, heading, is_text, shown_columns
from gainset.formats.frames import write_csv
from gainset.mining.bundles import bundles
from gainset.mining.evidence import explain
from gainset.mining.utility import top_k
from gainset.model.amounts import counted
from gainset.model.errors import InputError, printable, suggestion, whole_number
from gainset.model.itemsets import Itemsets
from gainset.model.progress import watching
from gainset.model.query import Options
from gainset.model.tables import Column, Lists, Table
from gainset.model.transactions import Transactions
from gainset.view.charts import history_chart, rendered
from gainset.view.drawing import styled

Parameters = Mapping[str, list[str]]
MAX_ROWS = 1000
_PRODUCTS_SHOWN, _TRANSACTIONS_SHOWN = 40, 10
_MODES = {"bundles": bundles, "top": top_k}
_CONTROLS = {
    "-k": "Rows",
    "--min-length": "Fewest items",
    "--max-length": "Most items",
    "--min-support": "Least support",
}


class ReplacedError(InputError):
    """A newer query has begun."""


def in_page_words(text: str) -> str:
    """Messages name options, and the page has controls instead."""
    text = re.sub(
        r"--(target|exclude): t| `gainset info`.*", lambda found: "T" * bool(found[1]), text
    )
    return printable(
        re.sub(rf"(?<!\S)({'|'.join(_CONTROLS)})\b", lambda found: f"“{_CONTROLS[found[0]]}”", text)
    )


class Explorer:
    def __init__(
        self, data: Transactions, time_limit: float = 10, threads: int | None = None
    ) -> None:
        data.require_utilities()
        self.data, self._limits = data, Options(time_limit=time_limit, threads=threads)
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
        worths = cells_of("utility", data.amounts(data.item_totals[shown]))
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
        answer, lengths = (
            _as_json(result),
            result.numbers("gain" if result.kind == "bundles" else "utility"),
        )
        for row, length in zip(answer["rows"], lengths, strict=True):
            row["meter"] = float(length / lengths.max())
        chosen = [*parameters.get("target", ()), *parameters.get("exclude", ())]
        return answer | {
            "complete": result.complete,
            "notes": list(map(in_page_words, result.notes)),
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
        measures: dict[str, Column] = {
            name: column for name, column in found.columns.items() if not isinstance(column, Lists)
        }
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
        options = self._limits | Options(
            target=parameters.get("target"),
            exclude=parameters.get("exclude"),
            min_length=_number(parameters, "min_length"),
            max_length=_number(parameters, "max_length"),
            min_support=_one(parameters, "min_support"),
        )
        with watching(stop_if_replaced):
            result: Itemsets = _MODES[mode](
                self.data, whole_number(20 if k is None else k, "-k", 1, MAX_ROWS), **options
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
    names, items = shown_columns(table), table.columns.get("items")
    rows: list[dict[str, Any]] = [
        {"cells": cells}
        for cells in zip(*(cells_of(name, table.columns[name]) for name in names), strict=True)
    ]
    if isinstance(items, Lists) and items.catalog is not None:
        for row, labels in zip(rows, items.tolist(items.catalog.texts), strict=True):
            row["items"] = labels
    columns = [
        {"name": heading(name), "numeric": not is_text(table.columns[name])} for name in names
    ]
    return {"title": printable(table.title), "columns": columns, "rows": rows}
