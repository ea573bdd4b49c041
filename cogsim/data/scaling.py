"""The location and size of columns, safe from overflow, underflow and missing cells."""

import numpy as np


def root_mean_square(values: np.ndarray) -> np.ndarray:
    """Of each column's observed cells; 0 if it has none."""
    filled = np.nan_to_num(values)
    largest = np.abs(filled).max(0, initial=0)
    squares = (filled / np.where(largest > 0, largest, 1)) ** 2
    return largest * np.sqrt(squares.sum(0) / np.maximum((~np.isnan(values)).sum(0), 1))


def centre_and_spread(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation. The spread is 1 where a column has none."""
    if not values.shape[1]:  # as for each of a study's many learners of binary items
        return np.empty(0), np.empty(0)
    origin = np.nan_to_num(np.fmax.reduce(values, 0, initial=np.nan))  # so a constant column is exactly 0 from it
    mean = origin + np.nansum(values - origin, 0) / np.maximum((~np.isnan(values)).sum(0), 1)
    spread = root_mean_square(values - mean)
    return mean, np.where(spread > 0, spread, 1.0)
