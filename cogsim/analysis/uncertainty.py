"""Standard errors of means and totals."""

from typing import NamedTuple

import numpy as np


class Interval(NamedTuple):
    """A mean of `n` values, with its standard error `se` and the ends `low` and `high` of its 95% interval."""

    mean: np.ndarray
    se: np.ndarray
    low: np.ndarray
    high: np.ndarray
    n: np.ndarray


def mean_interval(values: np.ndarray) -> Interval:
    """Return the mean over the first axis, with its standard error and Student's 95% interval. NaNs are left out."""
    from scipy.special import stdtrit

    n = np.count_nonzero(~np.isnan(values), axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        smallest, largest = (each.reduce(values, 0, float, initial=np.nan) for each in (np.fmin, np.fmax))
        # If all the values are equal, the mean is exactly that value, so that rounding leaves no standard error.
        mean = np.where(smallest == largest, smallest, np.nansum(values, 0) / n)[()]
        se = np.sqrt(np.nansum((values - mean) ** 2, 0) / (n - 1) / n)
        half_width = se * stdtrit(n - 1, 0.975)
    return Interval(mean, se, mean - half_width, mean + half_width, n)


def total_and_standard_error(values: np.ndarray) -> tuple[float, float]:
    """Return the sum of n independent values and its standard error, √n × their SD, which is NaN if n < 2."""
    standard_error = float(np.sqrt(len(values)) * values.std(ddof=1)) if len(values) > 1 else np.nan
    return float(values.sum()), standard_error
