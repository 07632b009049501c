"""What is in a data set, and what in it will distort results."""

import re
import shlex

import numpy as np

from gainset.model.amounts import counted, spell
from gainset.model.itemsets import Itemsets
from gainset.model.tables import Lists
from gainset.model.transactions import Transactions

_LEADING_ITEMS = 10
_FEE = re.compile(
    r"\b(postage|shipping|freight|delivery|fees?|charges?|commission|surcharge|gratuity|bad debt)\b"
    r"|^((next day|free) )?carriage$|^(manual|discount|adjustment|tax|vat|tip|deposit|coupon.*)$",
    re.IGNORECASE,
)


def overview(data: Transactions) -> Itemsets:
    """The leading items, with the data's size and warnings as notes."""
    leading = np.argsort(-data.item_totals, kind="stable")[:_LEADING_ITEMS].astype(np.int32)
    lengths = np.diff(data.starts)
    notes = [
        f"Items a transaction: median {np.median(lengths):g}, most {lengths.max():,}; "
        f"{len(data.items):,} in all.",
        f"Total {'cost' if data.holds_costs else 'utility'}: "
        f"{spell(data.values.sum(), data.scale)}.",
    ]
    if data.times is not None and len(known := data.times[data.timed]):
        notes.append("Times: " + f"{known.min()} to {known.max()}.".replace("T", " "))
    notes += [data.time_problem] * bool(data.time_problem)
    notes += (
        ["The values look like costs. Use `gainset low-cost`."]
        if data.holds_costs
        else _distortions(data)
    )
    return Itemsets(
        "The leading items",
        {
            "items": Lists(np.arange(len(leading) + 1), leading, data.catalog),
            "cost" if data.holds_costs else "utility": data.amounts(data.item_totals[leading]),
            "support": data.item_supports[leading],
        },
        notes=tuple(notes),
        facts={
            "transactions": len(data),
            "distinct_items": len(data.catalog),
            "total_utility": data.total_utility,
        },
        summary=data.summary,
        data=data,
    )


def looks_like_a_fee(name: str) -> bool:
    return bool(_FEE.search(name))


def exclude_option(data: Transactions, item: int) -> str:
    """An option to copy, by name where that means this item alone."""
    name = data.catalog.shown[item]
    return "--exclude " + shlex.quote(
        name if data.catalog.matches(name) == [item] else data.catalog.texts[item]
    )


def _distortions(data: Transactions) -> list[str]:
    notes = []
    lengths, totals = np.diff(data.starts), data.row_totals()
    giant = (lengths > max(20 * np.median(lengths), 50)) | (
        totals > max(200 * np.median(np.abs(totals)), 1)
    )
    if giant.any() and data.positive_total:
        largest = int(np.where(giant, totals, totals.min()).argmax())
        notes.append(
            f"Giant orders: {counted(int(giant.sum()), 'transaction')}, with "
            f"{np.maximum(totals[giant], 0).sum() / data.positive_total:.0%} of the value. "
            f"The largest, {data.id_of(largest)}, has {counted(lengths[largest], 'item')} worth "
            f"{spell(totals[largest], data.scale)}. "
            "They can fill `top`: try `bundles`, --min-support or --max-length."
        )
    if (losses := data.values[data.values < 0]).size and data.positive_total:
        remedy = (
            ""
            if data.outcomes is not None
            else " If they are returns, see --returns drop and --returns net."
        )
        notes.append(
            f"Losses: they take back {-losses.sum() / data.positive_total:.1%} of the "
            f"value.{remedy}"
        )
    fees = [item for item, name in enumerate(data.catalog.shown) if looks_like_a_fee(name)]
    if fees:
        fees.sort(key=lambda item: -abs(data.item_totals[item]))
        options = " ".join(exclude_option(data, item) for item in fees[:12])
        more = f" (and {len(fees) - 12:,} smaller ones)" if len(fees) > 12 else ""
        notes.append(f"Some items look like fees or postage. To leave them out: {options}{more}")
    return notes
