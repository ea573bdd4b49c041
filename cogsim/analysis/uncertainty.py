"""Standard errors of means and totals."""

from typing import NamedTuple

import numpy as np


class Interval(NamedTuple):
    mean: np.ndarray
    se: np.ndarray
    low: np.ndarray
    high: np.ndarray
    n: np.ndarray


def interval(values: np.ndarray) -> Interval:
    """Student's 95% interval for the mean over the first axis. Undefined values are left out."""
    from scipy.special import stdtrit

    n = np.count_nonzero(~np.isnan(values), axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        low, high = (each.reduce(values, 0, float, initial=np.nan) for each in (np.fmin, np.fmax))
        mean = np.where(low == high, low, np.nansum(values, 0) / n)[()]  # so that equal values have no error at all
        se = np.sqrt(np.nansum((values - mean) ** 2, 0) / (n - 1) / n)
        reach = se * stdtrit(n - 1, 0.975)
    return Interval(mean, se, mean - reach, mean + reach, n)


def total_and_error(units: np.ndarray) -> tuple[float, float]:
    return float(units.sum()), float(np.sqrt(len(units)) * units.std(ddof=1)) if len(units) > 1 else np.nan
