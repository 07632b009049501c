"""Forecasts series of utility, with statsmodels."""

import numpy as np

from gainset.model.arrays import Array
from gainset.model.extras import require

# Fixed, because a fit to a few dozen noisy periods mostly learns the noise.
_SMOOTHING = {"smoothing_level": 0.3, "smoothing_trend": 0.1, "damping_trend": 0.9}
_PERIODS_TO_START_FROM = 4


def continued(series: Array, periods: float) -> Array:
    """Each row's next periods, by Holt's damped trend. A last part of a period counts in part."""
    require("forecast")
    from statsmodels.tsa.holtwinters import ExponentialSmoothing

    parts = np.minimum(periods - np.arange(np.ceil(periods)), 1)
    forecasts = np.empty((len(series), len(parts)))
    for past, future in zip(series, forecasts, strict=True):
        start = past[:_PERIODS_TO_START_FROM].mean()
        with np.errstate(all="ignore"):  # A flat series has no likelihood.
            model = ExponentialSmoothing(
                np.append(start, past),
                trend="add",
                damped_trend=True,
                initialization_method="known",
                initial_level=start,
                initial_trend=0,
            )
            future[:] = model.fit(**_SMOOTHING, optimized=False).forecast(len(parts))
    return np.asarray(np.maximum(forecasts, 0).round(9) * parts)
