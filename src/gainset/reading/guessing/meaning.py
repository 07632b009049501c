"""What a line is worth, in terms of its columns."""

from dataclasses import dataclass, field
from typing import Any

from gainset.model.messages import Text
from gainset.reading.guessing.headers import is_like

DISCOUNT_KINDS = {
    "share": "a share",
    "percent": "a percentage",
    "amount": "an amount",
    "unit": "an amount a unit",
}


@dataclass
class Worth:
    total: str | None = None
    price: str | None = None
    quantity: str | None = None
    discount: str | None = None
    discount_as: str = ""
    counts_lines: bool = False
    notes: list[Text] = field(default_factory=list)

    @property
    def factors(self) -> list[str]:
        """The columns whose product is a line's value, before any discount."""
        if self.counts_lines:
            return []
        return [self.total] if self.total else list(filter(None, [self.quantity, self.price]))

    @property
    def money(self) -> str | None:
        return None if self.counts_lines else self.total or self.price

    @property
    def is_profit(self) -> bool:
        """Then a negative amount is no return, and a return's amount may be positive."""
        return bool(self.money and is_like(self.money, "profit"))

    def __str__(self) -> str:
        value = " × ".join(self.factors) or "1 a line"
        return (
            f"{value} less {self.discount} (as {DISCOUNT_KINDS[self.discount_as]})"
            if self.discount
            else value
        )

    def options(self) -> dict[str, Any]:
        if self.total:
            return {"utility": self.total}
        named = {"quantity": self.quantity, "price": self.price, "discount": self.discount}
        return {name: column for name, column in named.items() if column}
