"""The means and spreads of columns, computed so as to ignore missing cells and avoid overflow and underflow."""

import numpy as np


def root_mean_square(values: np.ndarray) -> np.ndarray:
    """Return sqrt(mean(x²)) over each column's observed cells, or 0 for a column that has none."""
    filled = np.nan_to_num(values)
    largest = np.abs(filled).max(0, initial=0)
    squares = (filled / np.where(largest > 0, largest, 1)) ** 2
    return largest * np.sqrt(squares.sum(0) / np.maximum((~np.isnan(values)).sum(0), 1))


def centre_and_spread(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's mean and standard deviation, ignoring missing cells.

    A standard deviation of 0 is returned as 1, so that it is safe to divide by.
    """
    if not values.shape[1]:  # a shortcut for studies, which simulate many learners with no continuous columns
        return np.empty(0), np.empty(0)
    # Summing the differences from each column's maximum makes the mean of a constant column exact.
    origin = np.nan_to_num(np.fmax.reduce(values, 0, initial=np.nan))
    mean = origin + np.nansum(values - origin, 0) / np.maximum((~np.isnan(values)).sum(0), 1)
    spread = root_mean_square(values - mean)
    return mean, np.where(spread > 0, spread, 1.0)
