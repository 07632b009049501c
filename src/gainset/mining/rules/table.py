"""The result of `rules`: each rule with its measures, in the order that was asked for."""

from dataclasses import replace

import numpy as np

from gainset.engine.rows.numbering import order_by
from gainset.engine.rules.growth import sides_of
from gainset.execution.plan import scores_of
from gainset.mining.datasets import Dataset
from gainset.mining.rules.selection import RuleOptions, SelectedRules
from gainset.mining.rules.splitting import CountedItemsets, Splits
from gainset.model.arrays import Array, Units
from gainset.model.catalog import ItemLists
from gainset.model.columns import ITEMS, SUPPORT, UTILITY, Column, Format
from gainset.model.figures import Bars
from gainset.model.messages import Caution
from gainset.model.progress import Budget
from gainset.model.tables import Overall
from gainset.results import Itemsets

_RULES_A_THREAD = 50_000
_OUT_OF_TIME = Caution("Incomplete: the time limit stopped the splitting, so rules are missing.")
_NO_RULE = "No rule: it takes an itemset of two items or more, and enough confidence."

_ITEMS = replace(ITEMS, shown=False)
_ANTECEDENT = Column(
    "antecedent",
    Format.ITEMS,
    "Whoever buys these,",
    names="antecedent_names",
    plainly="Whoever buys",
)
_CONSEQUENT = Column(
    "consequent",
    Format.ITEMS,
    "is likely to buy these too.",
    names="consequent_names",
    plainly="Also buys",
)
_UTILITY = replace(UTILITY, spmf_tag="")
_SUPPORT = replace(SUPPORT, spmf_tag="")
_CONFIDENCE = Column(
    "confidence", Format.SHARE, "How many of the antecedent's transactions hold the consequent."
)
_LIFT = Column(
    "lift", Format.NUMBER, "The confidence, over the consequent's share of all transactions."
)
_LEVERAGE = Column("leverage", Format.NUMBER, "Its share of the transactions, less that by chance.")
_CONVICTION = Column("conviction", Format.NUMBER, "How much more often it would fail by chance.")
# Files and frames have these three. A person sees one only if the rules are ordered by it.
_KULCZYNSKI = Column(
    "kulczynski", Format.NUMBER, "The mean of its confidence and that of its reverse.", shown=False
)
_IMBALANCE = Column(
    "imbalance_ratio", Format.NUMBER, "How unequal the sides' supports are: 0 to 1.", shown=False
)
_ZHANG = Column(
    "zhangs_metric",
    Format.NUMBER,
    "From -1, if the sides never meet, to 1.",
    shown=False,
    plainly="Zhang's metric",
)
_RANKED_BY = (
    _UTILITY,
    _SUPPORT,
    _CONFIDENCE,
    _LIFT,
    _LEVERAGE,
    _CONVICTION,
    _KULCZYNSKI,
    _IMBALANCE,
    _ZHANG,
)
ORDERS = tuple(column.name for column in _RANKED_BY)


def rule_table(
    dataset: Dataset,
    source: Itemsets,
    rules: SelectedRules,
    options: RuleOptions,
    by: str,
    budget: Budget,
    utilities: Units | None = None,
) -> Itemsets:
    """Return the rules that `source` was split into, with the highest in the column `by` first.

    Ties go by higher confidence, then the order of the itemsets, then the shorter consequent. The
    itemsets are scored, unless their `utilities` are given.
    """
    itemsets = rules.itemsets
    splits = itemsets.with_consequent_supports(rules.splits)
    if utilities is None:
        utilities = _utilities(itemsets, splits)
    measures = _measure_cells(itemsets, splits, dataset.totals.transactions)
    merits = {column.name: cells for column, cells in measures.items()}
    merits["utility"] = utilities[splits.parents]  # Units are exact, and floats not.

    # An itemset's rules were made with the shortest consequents first.
    order = order_by(-merits[by], -measures[_CONFIDENCE], splits.parents)
    parents = splits.parents.take(order)
    threads = budget.threads_for(splits.size // _RULES_A_THREAD)
    sides = sides_of(source.lists.numbers, parents, splits.places.take(order), threads)
    catalog = source.lists.catalog
    table = dataset.itemsets(
        _title(source, options),
        {
            _ITEMS: ItemLists(sides.itemsets, catalog),
            _ANTECEDENT: ItemLists(sides.antecedents, catalog),
            _CONSEQUENT: ItemLists(sides.consequents, catalog),
            _UTILITY: dataset.amounts(utilities.take(parents)),
            **{_shown_if(column, by): cells.take(order) for column, cells in measures.items()},
        },
        complete=source.complete and rules.finished,
        remarks=source.remarks if rules.finished else (*source.remarks, _OUT_OF_TIME),
        overall=_overall(
            source, lacks_rules=not splits.size and source.complete and rules.finished
        ),
        figure=_figure(by),
        noun="rules",
    )
    return replace(table, origin=table.origin.guarding(source.origin))


def _shown_if(column: Column, by: str) -> Column:
    return replace(column, shown=True) if column.name == by else column


def _figure(by: str) -> Bars:
    """The bars are of what the rules are ordered by."""
    ranked = _RANKED_BY[ORDERS.index(by)]
    beside = tuple(column for column in (_CONFIDENCE, _SUPPORT) if column != ranked)
    headline = "{confidence} of the orders with {antecedent} also have {consequent}."
    return Bars((_ANTECEDENT, _CONSEQUENT), (ranked,), beside, headline, is_ranking=False)


def _utilities(itemsets: CountedItemsets, splits: Splits) -> Units:
    """Return the utility of each itemset that has a rule, and 0 for the others."""
    parents = np.flatnonzero(np.bincount(splits.parents))
    utilities = np.zeros(itemsets.items.size, np.int64)
    utilities[parents] = scores_of(itemsets.rows, itemsets.items.take(parents)).utility
    return utilities


def _measure_cells(
    itemsets: CountedItemsets, splits: Splits, transactions: int
) -> dict[Column, Array]:
    """Return the measures of each rule A → C. With P for a share of all transactions:

        confidence = P(A and C) / P(A)
        lift       = P(A and C) / (P(A) × P(C))
        leverage   = P(A and C) - P(A) × P(C)
        conviction = (1 - P(C)) / (1 - confidence), which is infinite if the rule never fails
        kulczynski = (P(A and C) / P(A) + P(A and C) / P(C)) / 2
        imbalance  = |P(A) - P(C)| / P(A or C)
        Zhang's    = leverage / max(P(A and C) × P(not A), P(A) × P(C and not A)), or 0 for 0 / 0

    If 5 of 10 baskets hold A, 4 hold C and 3 hold both, these are 0.6, 1.5, 0.1, 1.5, 0.675, 0.167
    and 0.667.
    """
    supports = itemsets.supports.take(splits.parents)
    antecedent_supports = splits.antecedent_supports
    consequent_supports = splits.consequent_supports
    confidences = supports / antecedent_supports

    # Both are times the square of the transactions, which keeps them whole.
    observed = supports * transactions
    expected = antecedent_supports * consequent_supports

    with np.errstate(all="ignore"):
        convictions = (1 - consequent_supports / transactions) / (1 - confidences)
    convictions[supports == antecedent_supports] = np.inf
    either_supports = antecedent_supports + consequent_supports - supports
    zhangs_scale = np.maximum(observed, expected) - supports * antecedent_supports
    return {
        _SUPPORT: supports,
        _CONFIDENCE: confidences,
        _LIFT: observed / expected,
        _LEVERAGE: (observed - expected) / transactions**2,
        _CONVICTION: convictions,
        _KULCZYNSKI: (confidences + supports / consequent_supports) / 2,
        _IMBALANCE: np.abs(antecedent_supports - consequent_supports) / either_supports,
        _ZHANG: (observed - expected) / np.maximum(zhangs_scale, 1),
    }


def _title(source: Itemsets, options: RuleOptions) -> str:
    floors = []
    if options.min_confidence:
        floors.append(f"a confidence of at least {float(options.min_confidence):.4g}")
    if options.min_lift:
        floors.append(f"a lift of at least {float(options.min_lift):.4g}")
    if not floors:
        return f"Rules from: {source.title}"
    return f"Rules with {' and '.join(floors)} from: {source.title}"


def _overall(source: Itemsets, *, lacks_rules: bool) -> Overall:
    """Pass on why the itemsets were cut or are none; or else say why there is no rule."""
    if source.tie_cut or not len(source):
        return Overall(source.overall.remarks, source.overall.facts)
    if lacks_rules:
        return Overall((_NO_RULE,))
    return Overall()
