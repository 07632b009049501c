"""The meaning of each column that is used."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from gainset.model.messages import Text
from gainset.reading.guessing.items import Item
from gainset.reading.guessing.keys import Key
from gainset.reading.guessing.meaning import Worth
from gainset.reading.tables.conditions import Condition


@dataclass
class Roles:
    key: Key | None = None  # None if each row is a transaction.
    item: Item | None = None  # None if a row has many.
    worth: Worth = field(default_factory=lambda: Worth(counts_lines=True))
    cost: str | None = None
    time: str | None = None
    customer: str | None = None
    label: str | None = None
    currency: str | None = None
    marks: list[str] = field(default_factory=list)  # They may call a line cancelled, or a return.
    conditions: list[Condition] = field(default_factory=list)
    on_products: list[Condition] = field(default_factory=list)  # Those on the table of names.
    levels: dict[str, str] = field(default_factory=dict)  # Columns, by how they were asked for.
    more_names: list[str] = field(default_factory=list)
    first_line_only: list[str] = field(default_factory=list)  # These hold for the whole order.

    @property
    def needed(self) -> list[str]:
        """Columns that no part of the data may lack."""
        key = [*self.key.columns, self.key.day] if self.key else []
        item = self.item.column if self.item else None
        columns = [
            *key,
            item,
            *self.worth.factors,
            self.cost,
            *(c.column for c in self.conditions),
            *self.levels.values(),
        ]
        return list(filter(None, columns))

    @property
    def columns(self) -> list[str]:
        worth, name = self.worth, self.item.name if self.item else None
        others = [
            name,
            worth.quantity,
            worth.discount,
            self.time,
            self.customer,
            self.label,
            self.currency,
        ]
        return [*self.needed, *filter(None, others), *self.marks, *self.more_names]

    @property
    def notes(self) -> list[Text]:
        """On the guesses that the values changed."""
        on_key = [self.key.note] if self.key and self.key.note else []
        return [*on_key, *self.worth.notes]

    def note(self, options: Mapping[str, Any], items: str = "") -> str:
        value = f"{self.worth} × unit profit" if "profits" in options else str(self.worth)
        used = {
            "transaction": self.key or "each row",
            "item": self.item.column if self.item else items,
            "name": self.item and self.item.name,
            **(
                {"cost": self.cost, "outcome": self.worth.total}
                if self.cost
                else {"value": self.item and value}
            ),
            "time": self.time,
            "customer": self.customer,
            "label": self.label,
        }
        listed = ", ".join(f"{role} = {column}" for role, column in used.items() if column)
        return f"Columns: {listed}."
