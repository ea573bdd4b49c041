"""Arithmetic on log weights."""

import numpy as np


def log_sum(logs: np.ndarray, axis: int | None = None) -> np.ndarray:
    """As `np.logaddexp.reduce`, but with one log for each sum."""
    top = logs.max(axis, keepdims=True, initial=-np.inf)
    top = np.where(np.isfinite(top), top, 0.0)
    with np.errstate(divide="ignore"):
        return np.squeeze(top, axis) + np.log(np.exp(logs - top).sum(axis))


def normalised(logs: np.ndarray) -> np.ndarray:
    """Along the last axis. Undefined, where every weight is 0."""
    with np.errstate(invalid="ignore"):
        weights = np.exp(logs - logs.max(-1, keepdims=True, initial=-np.inf))
        return np.asarray(weights / weights.sum(-1, keepdims=True))
