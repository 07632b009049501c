"""Keeps the splits that meet a question's conditions, and refuses a question that has too many."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from gainset.engine.rules.supports import KnownSupports
from gainset.mining.datasets import Dataset
from gainset.mining.matching import items_in
from gainset.mining.measures.correlation import needed_supports, supports_of
from gainset.mining.rules.pools import SidePools
from gainset.mining.rules.redundancy import GeneralRules
from gainset.mining.rules.splitting import (
    CountedItemsets,
    Splits,
    confident_splits,
    most_antecedent_supports,
)
from gainset.model.arrays import Counts, ItemIds, Mask
from gainset.model.catalog import ItemLists
from gainset.model.errors import InputError
from gainset.model.messages import Message, Option, Setting
from gainset.model.progress import Budget
from gainset.model.ragged import Ragged
from gainset.model.transactions import MAX_ITEMS_PER_TRANSACTION

# A unit of work is one item of one confident split. So many take about ten seconds.
_MOST_WORK = 200_000_000
_WORK_OF_A_REDUNDANCY_TEST = 60  # For one rule. It runs in Python.
_SECONDS_TO_FINISH_A_RULE = 8e-7  # To order and spell it, on the slow side.
_REMEDY = Message(
    "Use fewer or shorter ones, a higher ",
    Option("min_confidence"),
    " or ",
    Setting(max_consequent=1),
    "; or raise ",
    Option("max_results"),
    ".",
)


@dataclass(frozen=True)
class RuleOptions:
    """What a rule must meet, checked and in item numbers."""

    min_confidence: Fraction
    min_lift: Fraction
    antecedent: ItemIds  # Items that every antecedent holds.
    consequent: ItemIds  # Items that every consequent holds.
    pools: SidePools
    max_antecedent: int
    max_consequent: int
    non_redundant: bool
    max_results: int

    @property
    def restricts_sides(self) -> bool:
        """Say whether any item is fixed to a side, or a side is drawn from a pool."""
        return len(self.antecedent) > 0 or len(self.consequent) > 0 or self.pools.restrict

    @property
    def keeps_every_confident_split(self) -> bool:
        """Say whether no condition is left to test, once a split has been made."""
        limits_antecedent = self.max_antecedent < MAX_ITEMS_PER_TRANSACTION
        return not (
            self.min_lift > 0 or self.restricts_sides or limits_antecedent or self.non_redundant
        )


class SelectedRules(NamedTuple):
    itemsets: CountedItemsets
    splits: Splits
    finished: bool  # False if the time limit stopped the splitting.


def select_rules(
    dataset: Dataset,
    lists: ItemLists,
    options: RuleOptions,
    budget: Budget,
    supports: Counts | None = None,
) -> SelectedRules:
    """Return the rules of these itemsets that meet the options, or refuse if they are too many.

    Each batch of splits is tested as it is made, so only the answer is kept, and counted. The
    itemsets' `supports` are counted too, unless they are given.
    """
    items = items_in(lists, dataset.catalog)
    if supports is None:
        supports = supports_of(dataset.rows, items)
    itemsets = CountedItemsets(dataset.rows, KnownSupports.of(items, supports))
    transactions = dataset.totals.transactions
    most_supports = most_antecedent_supports(supports, options.min_confidence, transactions)
    count_by_length = _count_by_length(items.lengths[itemsets.supports > 0])
    if not options.min_confidence:
        _refuse_in_advance(count_by_length, options)

    workload = _Workload(options.max_results)
    general_rules = GeneralRules(itemsets)
    answer: list[Splits] = []
    rule_count = 0
    # Shorter itemsets come first, as only their rules can make another redundant.
    for length in count_by_length:
        first_batch = len(answer)
        batches = confident_splits(itemsets, most_supports, length, options.max_consequent, budget)
        for confident in batches:
            if budget.must_stop(rule_count * _SECONDS_TO_FINISH_A_RULE):
                return SelectedRules(itemsets, Splits.joined(answer), finished=False)
            rules = _meeting_conditions(confident, length, itemsets, options, transactions)
            workload.add_splits(confident.size, length)
            if options.non_redundant:
                workload.add_redundancy_tests(rules.size)
                rules = rules.where(~general_rules.make_redundant(rules))
            answer.append(rules)
            rule_count += rules.size
            _refuse_too_many_rules(rule_count, options.max_results)
            workload.refuse_if_hopeless()
            budget.report(rule_count / options.max_results, rule_count)

        longer_ones_follow = length < max(count_by_length)
        if options.non_redundant and longer_ones_follow:
            for rules in answer[first_batch:]:
                general_rules.add(rules)
    return SelectedRules(itemsets, Splits.joined(answer), finished=True)


def _count_by_length(lengths: Counts) -> dict[int, int]:
    """Return how many itemsets have each length, from the shortest on."""
    return {length: count for length, count in enumerate(np.bincount(lengths).tolist()) if count}


def _meeting_conditions(
    splits: Splits, length: int, itemsets: CountedItemsets, options: RuleOptions, transactions: int
) -> Splits:
    """Return the splits whose sides are as asked, and that have enough lift."""
    fits = length - splits.places.lengths <= options.max_antecedent
    if options.restricts_sides:
        sides = itemsets.sides(splits)
        fits &= _hold_all(sides.antecedents, options.antecedent)
        fits &= _hold_all(sides.consequents, options.consequent)
        fits &= options.pools.allow(sides.antecedents, sides.consequents)
    splits = splits.where(fits)
    if options.min_lift > 0:
        splits = itemsets.with_consequent_supports(splits)
        splits = splits.where(_reach_lift(splits, itemsets, options.min_lift, transactions))
    return splits


def _hold_all(sides: Ragged, items: ItemIds) -> Mask:
    """Mark the sides that hold every one of the items."""
    holds_all: Mask = sides.sums(np.isin(sides.flat, items)) == len(items)
    return holds_all


def _reach_lift(
    splits: Splits, itemsets: CountedItemsets, min_lift: Fraction, transactions: int
) -> Mask:
    """Mark the rules with at least this lift. The test is in whole numbers, and so exact:

    support × transactions ≥ min_lift × antecedent's support × consequent's support
    """
    # No lift is above the number of transactions, and a far higher floor would overflow.
    min_lift = min(min_lift, Fraction(transactions + 1))
    support_products = splits.antecedent_supports * splits.consequent_supports
    needed = needed_supports(support_products, min_lift)
    return itemsets.supports[splits.parents] * transactions >= needed


@dataclass
class _Workload:
    """Counts the work on the confident splits, whether or not they are kept.

    An itemset of 60 items has over 10¹⁸ splits. If the conditions reject them all, the answer
    never grows too large, and only this count ends the work.
    """

    max_results: int
    splits: int = 0
    work: int = 0

    def add_splits(self, splits: int, length: int) -> None:
        """Count so many splits of itemsets of this length."""
        self.splits += splits
        self.work += splits * length

    def add_redundancy_tests(self, rules: int) -> None:
        self.work += rules * _WORK_OF_A_REDUNDANCY_TEST

    def refuse_if_hopeless(self) -> None:
        """Refuse past a fixed amount of work. As many splits as `max_results` are always tested."""
        if self.work > _MOST_WORK and self.splits > self.max_results:
            raise InputError("These itemsets split in too many ways to test them all. ", _REMEDY)


def _refuse_in_advance(count_by_length: dict[int, int], options: RuleOptions) -> None:
    """Refuse at once what splitting would refuse later, given that every split is confident.

    An itemset of n items has (n choose c) splits with c items in the consequent.
    """
    workload = _Workload(options.max_results)
    for length, itemset_count in count_by_length.items():
        longest_consequent = min(length - 1, options.max_consequent)
        for consequent_length in range(1, longest_consequent + 1):
            splits_of_each = math.comb(length, consequent_length)
            workload.add_splits(itemset_count * splits_of_each, length)
            if options.keeps_every_confident_split:
                _refuse_too_many_rules(workload.splits, options.max_results)
            workload.refuse_if_hopeless()


def _refuse_too_many_rules(rule_count: int, max_results: int) -> None:
    if rule_count > max_results:
        raise InputError(
            f"These itemsets split into over {max_results:,} rules, the limit. ", _REMEDY
        )
