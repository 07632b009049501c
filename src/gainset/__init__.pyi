from .forecasting.clusters import clusters as clusters
from .forecasting.forecast import backtest as backtest
from .forecasting.forecast import forecast as forecast
from .forecasting.reshaping import reshape_adaptive as reshape_adaptive
from .forecasting.reshaping import reshape_static as reshape_static
from .learn.dictionary.estimator import ItemsetDictionary as ItemsetDictionary
from .learn.patterns.classifier import PatternClassifier as PatternClassifier
from .learn.patterns.gain_patterns import GainPatterns as GainPatterns
from .mining.bundles import bundles as bundles
from .mining.compare import compare as compare
from .mining.evidence import explain as explain
from .mining.evidence import measures as measures
from .mining.evidence import score as score
from .mining.frequent import frequent as frequent
from .mining.index import PatternIndex as PatternIndex
from .mining.info import info as info
from .mining.low_cost import low_cost as low_cost
from .mining.partners import partners as partners
from .mining.rules import rules as rules
from .mining.utility import high_utility as high_utility
from .mining.utility import top_k as top_k
from .model.errors import InputError as InputError
from .model.progress import watching as watching
from .model.row import Row as Row
from .model.tables import Table as Table
from .model.transactions import Transactions as Transactions
from .reading.reader import read as read
from .reading.scanning import scan as scan
from .results import Itemsets as Itemsets
from .results import Result as Result
from .writing.conversion import convert as convert

__version__: str
__all__: list[str]
