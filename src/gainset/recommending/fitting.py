"""Learns how much each product in a cart raises or lowers the chance of each other.

An order has the weight 0.5^(age / 90 days) / √size. For the leading products the weights are those
of EASE (Steck, 2019): a ridge regression of each product on all the others. With G for the weighted
counts of pairs and P = (G + λI)⁻¹, the weight of i for j is -P[i, j] / P[j, j].

That inverse is too large for all products. Any other pair gets what the regression would give if i
were its only product: the pair's weighted support beyond chance, over that of i plus λ.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from gainset.engine.rows.neighbours import Evidence, strongest_neighbours
from gainset.engine.rows.postings import Postings
from gainset.engine.runtime.parallel import in_order
from gainset.mining.datasets import Dataset, budget_of
from gainset.mining.measures.attraction import FEWEST_TO_TELL
from gainset.mining.measures.recency import recencies_of
from gainset.mining.unoffered import without_unoffered
from gainset.model.arrays import Floats, ItemIds, Labels, Mask, runs_of, sums_by
from gainset.model.errors import InputError
from gainset.model.indicators import indicator_matrix
from gainset.model.messages import Question, Text, counted
from gainset.model.progress import Budget
from gainset.model.query import Query
from gainset.model.ragged import Ragged
from gainset.model.transactions import Transactions
from gainset.reading.kept import holds_profits
from gainset.recommending.model import Model

# These were chosen on the 90 days before those that the benchmark tests on.
_RIDGE = 10.0
_LEADING_PRODUCTS = 2000
_NEIGHBOURS = 50
_SHARE_OF_POPULARITY = 0.1
_SHARE_OF_HISTORY = 0.6
_ORDERS_OF_DOUBT = 3  # A customer with few orders is taken to have so many more, with nothing.

_LARGEST_ORDER = 2000  # The work grows with the square of an order's size.
_FEWEST_ORDERS_OF_A_PAIR = 2  # One alone may be chance, and would show a person's basket.
_LINES_OF_DOUBT = 3
_NO_VALUE = 1e-30  # Ranking needs values above zero.
_LINES_A_TASK = 100_000


class Fitted(NamedTuple):
    model: Model
    remarks: tuple[Text, ...]  # On what was left out.


def fit_model(data: Transactions, query: Query) -> Fitted:
    data.require_utilities()
    data.require_one_level(Question("recommend", "Recommender"))
    budget = budget_of(query, "Learning")
    query, remarks = without_unoffered(Dataset.of(data), query)
    sales = sales_of(data, query)
    is_too_large = sales.items.lengths > _LARGEST_ORDER
    if is_too_large.any():
        orders = counted(int(is_too_large.sum()), "order")
        remarks += (f"Left out: {orders} of over {_LARGEST_ORDER:,} products.",)
        sales = sales.keep_entries(~sales.items.spread(is_too_large))
    if not (sales.values > 0).any():
        raise InputError(f"{data.source} has no sale to learn from: no line is worth above zero.")

    recencies = recencies_of(sales)
    order_sizes = sales.items.lengths
    order_weights = recencies / np.sqrt(np.maximum(order_sizes, 1)) * (order_sizes > 0)
    supports = sums_by(sales.items.flat, sales.items.spread(order_weights), len(data.catalog))
    item_of_product = np.argsort(-supports, kind="stable")
    product_of_item = np.argsort(item_of_product).astype(np.int32)
    orders_of_products = sales.items.holding(product_of_item[sales.items.flat])
    supports = supports[item_of_product]
    is_offered = (sales.item_supports > 0)[item_of_product]
    is_offered[product_of_item[list(query.left_out)]] = False

    # A copy, as SciPy may sort each row in place.
    holds = indicator_matrix(orders_of_products, len(supports), np.float32).copy()
    evidence = Evidence(
        orders=orders_of_products,
        order_weights=order_weights,
        holders=Postings.of(orders_of_products, len(supports)).rows,
        supports=supports,
        is_offered=is_offered,
        regression=_regression(holds[:, :_LEADING_PRODUCTS], order_weights),
        ridge=_RIDGE,
        min_support=_FEWEST_ORDERS_OF_A_PAIR if len(data) >= FEWEST_TO_TELL else 1,
    )
    neighbours = _neighbours(evidence, budget)
    histories, customers = _histories(sales, holds, recencies)
    history_signals = Ragged(histories.indptr, histories.indices.astype(np.int32))
    model = Model(
        labels=data.catalog.labels[item_of_product],
        names=data.catalog.shown[item_of_product],
        bases=(_SHARE_OF_POPULARITY * supports / order_weights.sum()).astype(np.float32),
        usual_values=_usual_values(sales, data)[item_of_product].astype(np.float32),
        is_offered=is_offered,
        signals=Ragged.joined([neighbours.holding(neighbours.flat["item"]), history_signals]),
        weights=np.concatenate([neighbours.flat["weight"], histories.data], dtype=np.float32),
        customers=customers,
    )
    return Fitted(model, remarks)


def sales_of(data: Transactions, query: Query) -> Transactions:
    """Return the lines that say what a shopper chose: no returns, and no fees unless kept."""
    is_sale: Mask = (data.values > 0) | holds_profits(data)
    if not query.keep_fees:
        is_sale &= ~np.isin(data.items.flat, Dataset.of(data).fees)
    return data.keep_entries(is_sale)


def _regression(holds: sparse.csr_array, order_weights: Floats) -> Floats:
    """Return EASE's weights: `[i, j]` is that of product i for product j."""
    gram = (holds.T @ (sparse.diags_array(order_weights) @ holds)).toarray(order="F")
    gram[np.diag_indices_from(gram)] += _RIDGE
    factor, _ = lapack.dpotrf(gram, overwrite_a=True)
    upper_half, _ = lapack.dpotri(factor, overwrite_c=True)
    weights: Floats = np.ascontiguousarray(upper_half + upper_half.T)
    weights /= -np.diag(upper_half)
    np.fill_diagonal(weights, 0)
    return weights


def _neighbours(evidence: Evidence, budget: Budget) -> Ragged:
    def neighbours_of(products: ItemIds) -> Ragged:
        return strongest_neighbours(evidence, products, _NEIGHBOURS)

    all_products = np.arange(len(evidence.supports), dtype=np.int32)
    runs = runs_of(all_products, evidence.holders.lengths + 1, _LINES_A_TASK)
    parts = []
    for part in in_order(neighbours_of, runs, budget.threads_for(len(runs))):
        parts.append(part)
        budget.report(len(parts) / len(runs))
    return Ragged.joined(parts)


def _histories(
    sales: Transactions, holds: sparse.csr_array, recencies: Floats
) -> tuple[sparse.csr_array, Labels | None]:
    """Return each customer's weights, from the share of their recent orders with each product."""
    if sales.customers is None:
        return sparse.csr_array((0, holds.shape[1])), None
    orders = np.flatnonzero((sales.customers.numbers >= 0) & (sales.items.lengths > 0))
    buyers, buyer_of_order = np.unique(sales.customers.numbers[orders], return_inverse=True)
    recent_orders = np.bincount(buyer_of_order, recencies[orders]) + _ORDERS_OF_DOUBT
    shares = _SHARE_OF_HISTORY * recencies[orders] / recent_orders[buyer_of_order]
    by_customer = sparse.csr_array((shares, (buyer_of_order, orders)), (len(buyers), len(sales)))
    return by_customer @ holds, sales.customers.labels[buyers]


def _usual_values(sales: Transactions, data: Transactions) -> Floats:
    """Return the geometric mean of each item's gains, which one giant order hardly moves.

    Each item gets a few more lines of the shop's usual value, in case that order is its only one.
    The mean then loses the share of the item's gains that its returns and losses take back.
    """
    item_count = len(data.catalog)
    gains = sales.keep_entries(sales.values > 0)
    logs = np.log(gains.values / 10**gains.scale)
    sums_of_logs = sums_by(gains.items.flat, logs, item_count) + _LINES_OF_DOUBT * logs.mean()
    means = np.exp(sums_of_logs / (gains.item_supports + _LINES_OF_DOUBT))

    gained = sums_by(data.items.flat, np.maximum(data.values, 0), item_count)
    lost = sums_by(data.items.flat, np.maximum(-data.values, 0), item_count)
    shares_kept = 1 - lost / np.maximum(gained, 1)
    usual: Floats = np.maximum(means * shares_kept, _NO_VALUE)
    return usual
