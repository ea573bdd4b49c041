"""Arithmetic on weights that are stored as logarithms, without overflow or underflow."""

import numpy as np


def log_sum_exp(logs: np.ndarray, axis: int | None = None) -> np.ndarray:
    """Return log Σ exp(logs) along `axis`. It equals `np.logaddexp.reduce`, but takes only one logarithm a sum."""
    largest = logs.max(axis, keepdims=True, initial=-np.inf)
    largest = np.where(np.isfinite(largest), largest, 0.0)
    with np.errstate(divide="ignore"):
        return np.squeeze(largest, axis) + np.log(np.exp(logs - largest).sum(axis))


def normalise_log_weights(logs: np.ndarray) -> np.ndarray:
    """Turn log weights into probabilities that sum to 1 along the last axis. They are NaN where every weight is 0."""
    with np.errstate(invalid="ignore"):
        weights = np.exp(logs - logs.max(-1, keepdims=True, initial=-np.inf))
        return np.asarray(weights / weights.sum(-1, keepdims=True))
