"""Items that are charges, not products. A name is a fee only if the whole of it is one."""

import re
from itertools import chain

import numpy as np

from gainset.model.arrays import ItemIds
from gainset.model.catalog import Catalog


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_DELIVERY = _any_of(
    r"""postage shipping freight delivery carriage handling packing p&p s&h courier
    versand(?:kosten|pauschale)? porto liefer(?:ung|kosten) verzend(?:ing|kosten) bezorgkosten
    env[ií]o portes frete livraison spedizione wysy[lł]ka dostawa kargo доставка ongkir
    ongkos\skirim 送料 配送料 运费 運費"""
)
_HOW_DELIVERED = _any_of(
    r"""standard express expedited economy priority overnight ground flat rate free next same day
    1st 2nd first second class \d+ local national domestic international overseas worldwide uk us
    eu europe home saturday tracked signed extra additional dotcom online web ups dhl dpd fedex usps
    royal mail and & de di gastos frais spese costi? costes? taxa koszt"""
)
_COSTS = _any_of(r"costs? charges? fees? surcharge upgrade protection insurance")
_CHARGED_FOR = _any_of(
    r"""bank card credit debit service cover admin administration processing payment transaction
    small order minimum late restocking bag fuel misc miscellaneous other extra additional"""
)
_TAX = _any_of(r"tax(?:es)? vat gst hst pst mwst iva tva btw")
_WHICH_TAX = _any_of(r"sales state city county local import use service value added")
_ALONE = _any_of(
    r"""manual discounts? adjustments? rounding tips? gratuity deposit coupons?
    (?:adjust\s)?bad\sdebt frais\sde\sport trinkgeld rabatt pfand pourboire remise propina descuento
    mancia sconto korting desconto gorjeta скидка 手数料"""
)
_DETAIL = r"(?:\s?\(.*\)|\s[-–]\s.*|:.*)?"  # As in "Shipping - Standard" or "Postage (Europe)".
_RATE = r"(?:\s?\(?\d+(?:[.,]\d+)?\s?%\)?)?"
# It is compiled on first use, as that takes long and many files have no names.
_FEE = "|".join(
    [
        rf"(?:(?:{_HOW_DELIVERED}|{_DELIVERY})\s)*{_DELIVERY}"
        rf"(?:\s(?:{_HOW_DELIVERED}|{_COSTS}))*{_DETAIL}",
        rf"(?:{_CHARGED_FOR}\s)*(?:charges?|fees?|surcharge){_RATE}{_DETAIL}",
        # Unlike "charge", these words end no product's name, whatever stands before them.
        rf"\w+\s(?:fees?|commission|surcharge|postage){_DETAIL}",
        rf"(?:{_WHICH_TAX}\s)*{_TAX}{_RATE}",
        rf"(?:commission|{_ALONE}){_RATE}",
    ]
)
_LONGEST_FEE = 80  # Characters.


def looks_like_a_fee(name: str) -> bool:
    if len(name) > _LONGEST_FEE:
        return False
    words = name.casefold().replace("_", " ")
    words = re.sub(r"(?<=\w)[-/](?=\w)", " ", words)  # "Next-day" is two words.
    return re.fullmatch(_FEE, " ".join(words.split())) is not None


def fees_in(catalog: Catalog) -> ItemIds:
    has_words = catalog.names is not None or catalog.labels.dtype == object
    names = filter(looks_like_a_fee, set(catalog.shown) if has_words else ())
    return np.array(sorted(chain.from_iterable(map(catalog.named_items, names))), np.int32)
