"""Words with which a table calls a line cancelled, or a return, or its buyer unknown."""

import numpy as np
import polars as pl

from gainset.model.arrays import Array
from gainset.reading.tables.cells import Coded, labels_of

_UNDONE = (
    r"(?i)^(wc-)?(cancell?ed|cancel|void(ed)?|failed|declined|rejected|refunded|returned|trash"
    r"|storniert|annulée?)\b"
)
_RETURN = r"(?i)^(returns?|refunds?|credit( note| memo)?)$"
_NOT_SO = ["false", "f", "no", "n", "0", "-"]
_NOBODY = (
    r"(?i)^(0|-1|-|\?|n/?a|none|unknown|guest|anonymous|walk[- ]?in|cash)( customer| sales?)?$"
)


def marks_undone(column: pl.Series, is_flag: bool) -> Array:
    """A status says so in words. In a column such as `cancelled at`, any entry but a no does."""
    coded = labels_of(column)
    return coded.where(
        ~coded.texts.str.to_lowercase().is_in(_NOT_SO)
        if is_flag
        else coded.texts.str.contains(_UNDONE)
    )


def marks_returns(column: pl.Series) -> Array:
    coded = labels_of(column)
    return coded.where(coded.texts.str.contains(_RETURN))


def known_customers(coded: Coded) -> Coded:
    """Tills give all unknown buyers one number or word, such as 0 or Guest."""
    nobody = coded.texts.str.contains(_NOBODY)
    return (
        Coded(np.where(coded.where(nobody), -1, coded.codes), coded.distinct)
        if nobody.any()
        else coded
    )
