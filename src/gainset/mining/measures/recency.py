"""How much an order still says of what will be bought next."""

import numpy as np

from gainset.model.arrays import Floats
from gainset.model.transactions import Transactions

_HALF_LIFE = np.timedelta64(90, "D")
_HALF_LIVES_IN_NUMBERED_PERIODS = 4
_NEWEST_SHARE = 0.01  # So many orders count as new, so that a stray late date ages no others.


def recencies_of(data: Transactions) -> Floats:
    """Return 1 for the newest orders, and half as much for each half-life of age."""
    recencies = np.ones(len(data))
    is_timed = data.timed
    if data.times is None or not is_timed.any():
        return recencies
    times = data.times[is_timed]
    ages = np.quantile(times, 1 - _NEWEST_SHARE, method="higher") - times
    if times.dtype.kind == "M":
        half_lives = ages / _HALF_LIFE
    else:
        half_lives = _HALF_LIVES_IN_NUMBERED_PERIODS * ages / max(ages.max(), 1)
    recencies[is_timed] = 0.5 ** np.maximum(half_lives, 0)
    recencies[~is_timed] = np.median(recencies[is_timed])
    return recencies
