"""The one table of SPMF's names. A name selects a problem, and our engine solves it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from gainset.model.errors import InputError, suggestion

# A line's fields, each a tag and the column that follows it.
_UTILITY, _SUPPORT = {"UTIL": "utility"}, {"SUP": "support"}
_RULE = _SUPPORT | {"CONF": "confidence"}


@dataclass(frozen=True)
class Problem:
    question: str  # The function that solves it.
    parameters: str  # Its keywords, in SPMF's order. Those with a ? may be left off.
    fields: Mapping[str, str] = field(default_factory=_UTILITY.copy)
    fixed: Mapping[str, Any] = field(default_factory=dict)


_CLOSED, _MAXIMAL = {"closed": True}, {"maximal": True}
_THRESHOLD = partial(Problem, "high_utility", "min_utility")
_FREQUENT = partial(Problem, "frequent", fields=_SUPPORT)
_SIDES = "max_antecedent? max_consequent?"
_NAMES = {
    "EFIM FHM FHM(float) HUI-Miner D2HUP HMiner ULB-Miner FHN": _THRESHOLD(),
    "UPGrowth UPGrowth+ UPHist IHUP mHUIMiner UFH HUIM-SU": _THRESHOLD(),
    "Two-Phase HUINIV-Mine": _THRESHOLD({"SUP": "share"} | _UTILITY),
    "HUP-Miner": Problem("high_utility", "min_utility partitions"),
    "FHM+": Problem("high_utility", "min_utility min_length max_length"),
    "FHMFreq": Problem("high_utility", "min_utility min_support", _UTILITY | _SUPPORT),
    "EFIM-Closed CHUD": _THRESHOLD(fixed=_CLOSED),
    "CHUI-Miner CLSMiner": _THRESHOLD(_SUPPORT | _UTILITY, _CLOSED),
    "CHUI-MinerMax": _THRESHOLD(_SUPPORT | _UTILITY, _MAXIMAL),
    "HAUI-Miner HAUIM-GMU EHAUPM": _THRESHOLD({"AUTIL": "average"}, {"by": "average"}),
    "FCHM_bond": Problem("high_utility", "min_utility min_bond", _UTILITY | {"BOND": "bond"}),
    "FCHM_allconfidence": Problem(
        "high_utility", "min_utility min_all_confidence", _UTILITY | {"ALLCONF": "all_confidence"}
    ),
    "FEACP CLHMiner": Problem("across_levels", "min_utility taxonomy"),
    "MLHUIMiner": Problem("level_by_level", "min_utility taxonomy"),
    "TKU TKO THUI": Problem("top_k", "k"),
    "LCIM": Problem("low_cost", "min_utility max_cost min_support", {}),
    "Apriori dEclat LCMFreq HMine": _FREQUENT("min_support max_length?"),
    "Eclat": _FREQUENT("min_support show_ids? max_length?"),
    "FPGrowth_itemsets": _FREQUENT("min_support max_length? min_length?"),
    "FPClose LCM AprioriClose": _FREQUENT("min_support", fixed=_CLOSED),
    "FPMax": _FREQUENT("min_support", fixed=_MAXIMAL),
    "FPGrowth_association_rules": Problem("rules", f"min_support min_confidence {_SIDES}", _RULE),
    "Apriori_association_rules": Problem("rules", "min_support min_confidence", _RULE),
    "FPGrowth_association_rules_with_lift": Problem(
        "rules", f"min_support min_confidence min_lift {_SIDES}", _RULE | {"LIFT": "lift"}
    ),
}
PROBLEMS = {name: problem for names, problem in _NAMES.items() for name in names.split()}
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
