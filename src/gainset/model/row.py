"""One row of a result."""

from typing import Any

from gainset.model.keywords import Label


class Row:
    """A cell for each of the result's columns: `row.utility`, or `row["utility"]`.

    The usual columns are declared here, for editors and type checkers. A row has only those of its
    result.

    >>> row = gainset.top_k([{"tea": 4, "mug": 6}], 1)[0]
    >>> row
    Row(items=('mug', 'tea'), names=('mug', 'tea'), utility=10, support=1)
    >>> row.utility == row["utility"]
    True
    """

    items: tuple[Label, ...]
    names: tuple[Label, ...]
    utility: float
    support: int
    gain: float
    covered: float
    attraction: float
    customers: int
    top_customer_share: float
    anonymous_share: float
    later_pace: float
    held: bool
    rest_utility: float
    paid_back: bool
    difference: float
    average: float
    leverage: float
    conviction: float
    kulczynski: float
    imbalance_ratio: float
    zhangs_metric: float
    steadiness: float
    item: Label
    partner: Label
    rank: int
    add_on: Label
    without: int
    attach_rate: float
    given_away: float
    break_even: float
    score: float
    reason: str
    lift: float
    bond: float
    all_confidence: float
    antecedent: tuple[Label, ...]
    consequent: tuple[Label, ...]
    confidence: float
    average_utility: float
    average_cost: float
    last_window: float
    change: float
    status: str
    method: str
    found: float
    captured: float
    merit: float
    weight: float
    cluster: int
    size: int
    share: float

    def __init__(self, cells: dict[str, Any]) -> None:
        # The cells are the row's only attributes, so `vars(self)` is the row as a dict.
        vars(self).update(cells)

    def __getitem__(self, column: str) -> Any:
        return vars(self)[column]

    def keys(self) -> list[str]:
        """The columns' names, so that `dict(row)` works."""
        return list(vars(self))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Row) and vars(self) == vars(other)

    def __repr__(self) -> str:
        cells = [f"{name}={cell!r}" for name, cell in vars(self).items()]
        return f"Row({', '.join(cells)})"
