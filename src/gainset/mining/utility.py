"""The most valuable itemsets: the best k, or all that reach a threshold."""

from dataclasses import replace
from functools import partial

from gainset.engine.objectives.utility import Utility
from gainset.engine.runtime import batches
from gainset.engine.runtime.batches import Batch
from gainset.engine.search.collectors import Best
from gainset.execution.plan import Found, Plan, run
from gainset.mining.datasets import Dataset
from gainset.mining.planning import collector_for, utility_plan
from gainset.mining.ranking import LOSES_MOST, UTILITY_BARS, cut_at, utility_cells, why_incomplete
from gainset.model.amounts import spell
from gainset.model.columns import ITEMS, Column, Format
from gainset.model.errors import check_choice
from gainset.model.figures import Bars
from gainset.model.messages import Message, Option, Question, Setting, Text
from gainset.model.progress import Budget
from gainset.model.query import Query
from gainset.model.tables import Overall
from gainset.results import Itemsets

_AVERAGE = Column("average", Format.NUMBER, "The utility, over the number of items.")
_SECONDS_FOR_A_HINT = 2
_SHARE_TO_KEEP = 0.01  # Of too many itemsets, by the threshold that is suggested.


def with_ranking(query: Query, by: str) -> Query:
    """Return the query, set to rank by "utility" or by "average" utility per item."""
    check_choice(by, "by", ["utility", "average"])
    return replace(query, averaged=by == "average")


def best_itemsets(dataset: Dataset, query: Query, k: int, budget: Budget) -> Itemsets:
    """Return the k most valuable itemsets that meet the query."""
    plan = utility_plan(dataset, query, collector_for(query, k=k))
    found = run(plan, budget)
    merit = "loss" if query.losses else "utility"
    if query.averaged:
        merit = f"average {merit}"
    overall = cut_at(k, found, plan.objective)
    best = found._replace(batch=found.batch.head(k))
    title = f"Top {k:,} itemsets by {merit}"
    return _result(dataset, query, plan, best, title=title, overall=overall)


def all_itemsets(dataset: Dataset, query: Query, limit: int, budget: Budget) -> Itemsets:
    """Return every itemset that meets the query. Past `limit` of them the result is incomplete."""
    plan = utility_plan(dataset, query, collector_for(query, k=None, limit=limit))
    found = run(plan, budget)
    return _result(dataset, query, plan, found, title="All itemsets", overall=Overall())


def _result(
    dataset: Dataset, query: Query, plan: Plan, found: Found, *, title: str, overall: Overall
) -> Itemsets:
    """Return what the plan found as a result, with notes if it is empty or incomplete."""
    batch = found.batch
    if found.finished and not batch.size:
        overall = replace(overall, remarks=(_why_empty(dataset, query, plan),))
    remarks = why_incomplete(found, query, remedy=_suggest_threshold(dataset, plan, batch))

    batch.scores[:, batches.UTILITY] *= query.sign  # Losses were searched for as gains.
    cells = utility_cells(batch, dataset.catalog, dataset.totals.scale)
    figure = replace(UTILITY_BARS, headline=LOSES_MOST) if query.losses else UTILITY_BARS
    if query.averaged:
        utilities = dataset.amounts(batch.scores[:, batches.UTILITY]).numbers()
        cells[_AVERAGE] = utilities / batch.itemsets.lengths
        figure = Bars((ITEMS,), (_AVERAGE,))
    return dataset.itemsets(
        title + dataset.conditions(query),
        cells,
        complete=found.finished,
        remarks=remarks,
        overall=overall,
        figure=figure,
    )


def _suggest_threshold(dataset: Dataset, plan: Plan, batch: Batch) -> Text:
    """Suggest a threshold that only the best of these ordered itemsets reach."""
    if not batch.size:
        return ""
    first_dropped = int(batch.size * _SHARE_TO_KEEP)
    best_merit, dropped_merit = plan.objective.keys(batch.scores[[0, first_dropped]])
    threshold = min(dropped_merit + 1, best_merit)
    setting = Setting(min_utility=spell(threshold, dataset.totals.scale, grouped=False))
    return Message("Try ", setting, " or more, or ", Question("top", "top_k"))


def _why_empty(dataset: Dataset, query: Query, plan: Plan) -> Text:
    """Explain an empty result. If the threshold is to blame, a short search finds the best."""
    if query.averaged and query.min_utility is not None:
        return Message("Nothing reaches that average. Lower ", Option("min_utility"), ".")
    if query.min_utility is not None:
        without_threshold = replace(plan, objective=Utility(), collector=partial(Best, 1))
        best = run(without_threshold, Budget(time_limit=_SECONDS_FOR_A_HINT))
        if best.batch.size:
            utility = spell(best.batch.scores[0, batches.UTILITY], dataset.totals.scale)
            the_best = "the best" if best.finished else "the best seen"
            return Message(
                f"Nothing reaches that utility: {the_best} is {utility}. Lower ",
                Option("min_utility"),
                ".",
            )
    side = "below" if query.losses else "above"
    return f"No itemset with a utility {side} zero meets these conditions."
