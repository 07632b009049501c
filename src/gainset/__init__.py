"""Find the combinations of items that are worth the most."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gainset.forecasting.clusters import clusters as clusters
    from gainset.forecasting.forecast import backtest as backtest
    from gainset.forecasting.forecast import forecast as forecast
    from gainset.forecasting.reshaping import reshape_adaptive as reshape_adaptive
    from gainset.forecasting.reshaping import reshape_static as reshape_static
    from gainset.formats.conversion import convert as convert
    from gainset.formats.reader import read as read
    from gainset.formats.scanning import scan as scan
    from gainset.learn.classifier import PatternClassifier as PatternClassifier
    from gainset.learn.dictionary import ItemsetDictionary as ItemsetDictionary
    from gainset.learn.gain_patterns import GainPatterns as GainPatterns
    from gainset.mining.bundles import bundles as bundles
    from gainset.mining.evidence import explain as explain
    from gainset.mining.evidence import measures as measures
    from gainset.mining.evidence import score as score
    from gainset.mining.index import PatternIndex as PatternIndex
    from gainset.mining.low_cost import low_cost as low_cost
    from gainset.mining.rules import rules as rules
    from gainset.mining.utility import high_utility as high_utility
    from gainset.mining.utility import top_k as top_k
    from gainset.model.errors import InputError as InputError
    from gainset.model.itemsets import Itemsets as Itemsets
    from gainset.model.progress import watching as watching
    from gainset.model.tables import Table as Table
    from gainset.model.transactions import Transactions as Transactions

__version__ = "0.1.0"

# Names load on first use, so that the command starts without NumPy, Numba or Polars.
_HOMES = {
    "GainPatterns": "learn.gain_patterns",
    "InputError": "model.errors",
    "ItemsetDictionary": "learn.dictionary",
    "Itemsets": "model.itemsets",
    "PatternClassifier": "learn.classifier",
    "PatternIndex": "mining.index",
    "Table": "model.tables",
    "Transactions": "model.transactions",
    "backtest": "forecasting.forecast",
    "bundles": "mining.bundles",
    "clusters": "forecasting.clusters",
    "convert": "formats.conversion",
    "explain": "mining.evidence",
    "forecast": "forecasting.forecast",
    "high_utility": "mining.utility",
    "low_cost": "mining.low_cost",
    "measures": "mining.evidence",
    "read": "formats.reader",
    "reshape_adaptive": "forecasting.reshaping",
    "reshape_static": "forecasting.reshaping",
    "rules": "mining.rules",
    "scan": "formats.scanning",
    "score": "mining.evidence",
    "top_k": "mining.utility",
    "watching": "model.progress",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gainset' has no attribute {name!r}")
    return getattr(import_module(f"gainset.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
