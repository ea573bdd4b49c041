"""The Ising prior on a feature image: P(y) = ∏ φʸ (1 − φ)¹⁻ʸ · exp(−J · the neighbours that differ) / Z."""

from functools import lru_cache

import numpy as np

from cogsim import progress

WIDEST = 14  # pixels, for which a row's patterns are all listed


def neighbours(height: int, width: int, channels: int) -> np.ndarray:
    """For each cell, those above, to the left, below and to the right in its own channel, or -1."""
    cells = np.arange(height * width * channels).reshape(height, width, channels)
    framed = np.pad(cells, ((1, 1), (1, 1), (0, 0)), constant_values=-1)
    return np.stack([framed[:-2, 1:-1], framed[1:-1, :-2], framed[2:, 1:-1], framed[1:-1, 2:]], axis=-1).reshape(-1, 4)


@lru_cache(maxsize=64)
def log_normaliser(height: int, width: int, phi: float, proximity: float) -> float:
    """By transfer matrices. Beyond WIDEST each way, every further column is taken to add what the last did."""
    length, across = max(height, width), min(height, width)
    if across > WIDEST:
        narrower, widest = (log_normaliser(length, each, phi, proximity) for each in (WIDEST - 1, WIDEST))
        return widest + (across - WIDEST) * (widest - narrower)
    bits, bond = np.indices((2,) * across), np.exp(-proximity)
    row = np.where(bits, phi, 1 - phi).prod(0) * bond ** np.abs(np.diff(bits, axis=0)).sum(0)
    masses, total = np.ones(row.shape), 0.0
    for line in range(length):
        progress.report()
        for axis in range(across if line else 0):
            masses = masses + bond * np.flip(masses, axis)
        masses = masses * row
        masses, total = masses / masses.sum(), total + np.log(masses.sum())
    return float(total)
