from .learn.dictionary.estimator import ItemsetDictionary as ItemsetDictionary
from .learn.patterns.classifier import PatternClassifier as PatternClassifier
from .learn.patterns.gain_patterns import GainPatterns as GainPatterns
from .model.errors import InputError as InputError
from .model.progress import watching as watching
from .model.row import Row as Row
from .model.tables import Table as Table
from .model.transactions import Transactions as Transactions
from .questions.backtest import backtest as backtest
from .questions.bundles import bundles as bundles
from .questions.clusters import clusters as clusters
from .questions.compare import compare as compare
from .questions.explain import explain as explain
from .questions.forecast import forecast as forecast
from .questions.frequent import frequent as frequent
from .questions.high_utility import high_utility as high_utility
from .questions.info import info as info
from .questions.low_cost import low_cost as low_cost
from .questions.measures import measures as measures
from .questions.offers import offers as offers
from .questions.partners import partners as partners
from .questions.pattern_index import PatternIndex as PatternIndex
from .questions.report import report as report
from .questions.reshape_adaptive import reshape_adaptive as reshape_adaptive
from .questions.reshape_static import reshape_static as reshape_static
from .questions.rules import rules as rules
from .questions.score import score as score
from .questions.top_k import top_k as top_k
from .reading.reader import read as read
from .reading.scanning import scan as scan
from .recommending.recommender import Recommender as Recommender
from .results import Itemsets as Itemsets
from .results import Result as Result
from .writing.conversion import convert as convert

__version__: str
__all__: list[str]
