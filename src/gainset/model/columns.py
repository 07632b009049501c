"""What a result says of each of its columns. Terminals, files, charts and pages all ask here."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto


class Format(Enum):
    """What kind of value a column holds, which decides how it is spelt."""

    ITEMS = auto()  # Labels, shown by name.
    AMOUNT = auto()  # Exact, at the data's scale.
    COUNT = auto()
    NUMBER = auto()
    SHARE = auto()  # 0.25 is 25%.
    CHANGE = auto()  # A share with its sign.
    GAP = auto()  # A number with its sign, and more decimals the smaller it is.
    WEIGHT = auto()  # A number with its sign, to two decimals.
    ID = auto()  # As the data spells it.
    TEXT = auto()
    TIME = auto()
    FLAG = auto()


_TEXT_FORMATS = (Format.ITEMS, Format.TEXT, Format.ID, Format.FLAG)
_TYPES_OTHER_THAN_FLOAT: dict[Format, type] = {
    Format.ITEMS: tuple,
    Format.COUNT: int,
    Format.ID: object,
    Format.TEXT: str,
    Format.TIME: datetime,
    Format.FLAG: bool,
}


@dataclass(frozen=True)
class Column:
    """The declaration of a column: its name, its kind of value, and its meaning in a sentence."""

    name: str
    format: Format
    meaning: str
    listed: bool = False  # Each cell is a list of such values.
    shown: bool = True  # False if it tells a person nothing new. Files have it all the same.
    names: str = ""  # For items: the column that holds their names.
    spmf_tag: str = ""  # UTIL stands for `#UTIL:` in SPMF's lines.
    plainly: str = ""  # The heading on a page, where the name is jargon.

    @property
    def type(self) -> type:
        """A cell's type in Python. Whole amounts, and times that count periods, come as `int`."""
        if self.listed:
            return tuple
        return _TYPES_OTHER_THAN_FLOAT.get(self.format, float)

    @property
    def heading(self) -> str:
        """The heading in a terminal or a notebook: "average utility"."""
        return self.name.replace("_", " ")

    @property
    def words(self) -> str:
        """The heading for a reader who does not know the field's terms: "Average value"."""
        if self.plainly:
            return self.plainly
        heading = self.heading.replace("utility", "value").replace("support", "orders")
        return _capitalised(heading)

    @property
    def is_text(self) -> bool:
        """Whether the cells read as text, and so are aligned to the left."""
        return self.listed or self.format in _TEXT_FORMATS


def _capitalised(text: str) -> str:
    """The text with a capital first. Unlike `str.capitalize`, it leaves the rest as it is."""
    return text[:1].upper() + text[1:]


ITEMS = Column("items", Format.ITEMS, "The items that are bought together.", names="names")
UTILITY = Column(
    "utility",
    Format.AMOUNT,
    "What these items made in the transactions that hold all of them.",
    spmf_tag="UTIL",
)
SUPPORT = Column("support", Format.COUNT, "How many transactions hold them all.", spmf_tag="SUP")
TRANSACTION = Column("transaction", Format.ID, "The order, invoice or basket.")
CUSTOMER = Column("customer", Format.ID, "Who bought it.")
TIME = Column("time", Format.TIME, "When it took place.")
PERIOD = Column("time", Format.TIME, "When the period starts.")
PERIOD_UTILITY = Column("utility", Format.NUMBER, "What was made in the period.")
ADD_ON = Column(
    "add_on", Format.ID, "The code of the item that is discounted.", plainly="Add-on code"
)
ADD_ON_NAME = Column("add_on_name", Format.TEXT, "The item that is discounted.", plainly="Add-on")
