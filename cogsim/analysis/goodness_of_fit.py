"""Measures of how far a model's predictions lie from what people did."""

import numpy as np
from numpy.typing import ArrayLike


def root_mean_squared_error(predicted: ArrayLike, observed: ArrayLike) -> float:
    return float(np.sqrt(np.mean(np.subtract(predicted, observed) ** 2)))


def deviance(wins: np.ndarray, probabilities: np.ndarray) -> float:
    """Return G² = 2 Σ observed · log(observed / expected), the misfit compared with a free probability for each pair.

    `wins[i, j]` is how often option i was chosen over option j, and `probabilities[i, j]` is the model's prediction.
    """
    expected = (wins + wins.T) * probabilities
    is_observed = wins > 0
    return float(2 * wins[is_observed] @ np.log(wins[is_observed] / expected[is_observed]))
