"""The one table of SPMF's names. A name selects a problem, and our engine solves it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from gainset.model.errors import InputError, suggestion

# The fields of a line of output: each is SPMF's tag, and our column that follows it.
_UTILITY = {"UTIL": "utility"}
_SUPPORT = {"SUP": "support"}
_RULE = {"SUP": "support", "CONF": "confidence"}


@dataclass(frozen=True, kw_only=True)
class Problem:
    question: str  # The name of the function that solves it.
    required: tuple[str, ...]  # The keywords that its parameters give, in SPMF's order.
    optional: tuple[str, ...] = ()  # Those that may follow.
    fields: Mapping[str, str]  # Columns by their tags. If empty, all columns that have a tag.
    fixed: Mapping[str, bool | str] = field(default_factory=dict)  # Keywords that the name implies.

    @property
    def usage(self) -> str:
        """The parameters as a person is to give them, such as `MIN_SUPPORT [MAX_LENGTH]`."""
        bracketed = [f"[{keyword}]" for keyword in self.optional]
        return " ".join([*self.required, *bracketed]).upper()


_CLOSED = {"closed": True}
_MAXIMAL = {"maximal": True}
_RULE_SIDES = ("max_antecedent", "max_consequent")
_HIGH_UTILITY = Problem(question="high_utility", required=("min_utility",), fields=_UTILITY)
_FREQUENT = Problem(question="frequent", required=("min_support",), fields=_SUPPORT)
_RULES = Problem(question="rules", required=("min_support", "min_confidence"), fields=_RULE)

# A key lists all the names that stand for its problem.
_PROBLEMS_BY_NAMES = {
    "EFIM FHM FHM(float) HUI-Miner D2HUP HMiner ULB-Miner FHN": _HIGH_UTILITY,
    "UPGrowth UPGrowth+ UPHist IHUP mHUIMiner UFH HUIM-SU": _HIGH_UTILITY,
    "Two-Phase HUINIV-Mine": replace(_HIGH_UTILITY, fields={"SUP": "share"} | _UTILITY),
    "HUP-Miner": replace(_HIGH_UTILITY, required=("min_utility", "partitions")),
    "FHM+": replace(_HIGH_UTILITY, required=("min_utility", "min_length", "max_length")),
    "FHMFreq": replace(
        _HIGH_UTILITY, required=("min_utility", "min_support"), fields=_UTILITY | _SUPPORT
    ),
    "EFIM-Closed CHUD": replace(_HIGH_UTILITY, fixed=_CLOSED),
    "CHUI-Miner CLSMiner": replace(_HIGH_UTILITY, fields=_SUPPORT | _UTILITY, fixed=_CLOSED),
    "CHUI-MinerMax": replace(_HIGH_UTILITY, fields=_SUPPORT | _UTILITY, fixed=_MAXIMAL),
    "HAUI-Miner HAUIM-GMU EHAUPM": replace(
        _HIGH_UTILITY, fields={"AUTIL": "average"}, fixed={"by": "average"}
    ),
    "FCHM_bond": replace(
        _HIGH_UTILITY, required=("min_utility", "min_bond"), fields=_UTILITY | {"BOND": "bond"}
    ),
    "FCHM_allconfidence": replace(
        _HIGH_UTILITY,
        required=("min_utility", "min_all_confidence"),
        fields=_UTILITY | {"ALLCONF": "all_confidence"},
    ),
    "FEACP CLHMiner": Problem(
        question="across_levels", required=("min_utility", "taxonomy"), fields=_UTILITY
    ),
    "MLHUIMiner": Problem(
        question="level_by_level", required=("min_utility", "taxonomy"), fields=_UTILITY
    ),
    "TKU TKO THUI": Problem(question="top_k", required=("k",), fields=_UTILITY),
    "LCIM": Problem(
        question="low_cost", required=("min_utility", "max_cost", "min_support"), fields={}
    ),
    "Apriori dEclat LCMFreq HMine": replace(_FREQUENT, optional=("max_length",)),
    "Eclat": replace(_FREQUENT, optional=("show_ids", "max_length")),
    "FPGrowth_itemsets": replace(_FREQUENT, optional=("max_length", "min_length")),
    "FPClose LCM AprioriClose": replace(_FREQUENT, fixed=_CLOSED),
    "FPMax": replace(_FREQUENT, fixed=_MAXIMAL),
    "FPGrowth_association_rules Apriori_association_rules": replace(_RULES, optional=_RULE_SIDES),
    "FPGrowth_association_rules_with_lift": replace(
        _RULES,
        required=("min_support", "min_confidence", "min_lift"),
        optional=_RULE_SIDES,
        fields=_RULE | {"LIFT": "lift"},
    ),
}
PROBLEMS = {
    name: problem for names, problem in _PROBLEMS_BY_NAMES.items() for name in names.split()
}

# The names of algorithms for other problems, by what those mine.
_NOT_SOLVED = {
    "minimal itemsets or generators": "MinFHM GHUI-Miner HUG-Miner HUCI_Miner HUCI_Miner_Closed "
    "HUCI_Miner_Generators FHIM DefMe Pascal Zart",
    "a basis of rules": "HGB HGB_All MNR TNR Closed_association_rules",
    "the top rules": "TopKRules TopKClassRules",
    "sequences": "USpan HUSRM PHUSPM UHUSPM PrefixSpan SPADE SPAM GSP CM-SPAM CM-SPADE BIDE+",
    "streams": "FHMDS FHMDSNaive",
    "itemsets by time": "PHM PHM_irregular LHUI-Miner LTHUI-Miner PHUI-Miner FOSHU TS-HOUN",
    "quantities": "FHUQIMiner VHUQI TKQ FFI-Miner MFFI-Miner",
    "a skyline": "SkyMine SFUPMinerUemax SFU-CE SFUI-UF",
    "itemsets with a threshold for each item": "HAUI-MMAU MEMU MSApriori CFPGrowth++",
    "rare itemsets": "AprioriRare AprioriInverse CORI RPGrowth_itemsets",
    "a heuristic's share of the itemsets": "HUIF-BA HUIF-GA HUIF-PSO HUIM-ABC HUIM-ACO HUIM-AF "
    "HUIM-BPSO HUIM-BPSO-tree HUIM-GA HUIM-GA-tree HUIM-HC HUIM-SA HUIM-SPSO TKU-CE TKU-CEP",
}


def algorithm_named(text: str) -> str:
    """Return the name in `PROBLEMS` that the text spells, in any case."""
    for name in PROBLEMS:
        if name.casefold() == text.casefold():
            return name
    for kind, names in _NOT_SOLVED.items():
        if text.casefold() in names.casefold().split():
            raise InputError(
                f"{text} mines {kind}, a problem that gainset does not solve. Use SPMF for it."
            )
    hint = suggestion(text, PROBLEMS) or f" Choose from {', '.join(PROBLEMS)}."
    raise InputError(f"gainset has no algorithm {text!r}.{hint}")
