"""The Ising prior on a binary feature image y, which favours images whose neighbouring pixels agree.

    P(y) = ∏ φʸ (1 − φ)¹⁻ʸ · exp(−J · the number of pairs of neighbouring pixels that differ) / C

The product is over the pixels, φ is the density, and J is the proximity bias. This module finds each pixel's neighbours
and the normalising constant C. compiled/likelihoods/noisy_or.py samples the images.
"""

from functools import lru_cache

import numpy as np

from cogsim import progress

MAX_EXACT_WIDTH = 14  # pixels on an image's shorter side, up to which all the patterns of one line can be listed


def neighbours(height: int, width: int, channels: int) -> np.ndarray:
    """Return, for each cell of a flattened image, the indices of the cells above, to the left, below and to the right.

    A cell's neighbours are in its own colour channel. Beyond the edge of the image, the index is -1.
    """
    cells = np.arange(height * width * channels).reshape(height, width, channels)
    framed = np.pad(cells, ((1, 1), (1, 1), (0, 0)), constant_values=-1)
    return np.stack([framed[:-2, 1:-1], framed[1:-1, :-2], framed[2:, 1:-1], framed[1:-1, 2:]], axis=-1).reshape(-1, 4)


@lru_cache(maxsize=64)
def log_normaliser(height: int, width: int, phi: float, proximity: float) -> float:
    """Return the log of the Ising prior's normalising constant, which is its total weight over all images of this size.

    The transfer-matrix method sums over one line of pixels at a time, and is exact up to MAX_EXACT_WIDTH pixels on the
    shorter side. Beyond that, each further pixel of width is taken to add as much as the last one did.
    """
    length, across = max(height, width), min(height, width)
    if across > MAX_EXACT_WIDTH:
        narrower, widest = (
            log_normaliser(length, each, phi, proximity) for each in (MAX_EXACT_WIDTH - 1, MAX_EXACT_WIDTH)
        )
        return widest + (across - MAX_EXACT_WIDTH) * (widest - narrower)
    # An array over the patterns of one line has an axis of length 2 for each of the line's pixels.
    bits = np.indices((2,) * across)
    penalty = np.exp(-proximity)  # for two neighbours that differ
    line_weights = np.where(bits, phi, 1 - phi).prod(0) * penalty ** np.abs(np.diff(bits, axis=0)).sum(0)
    masses = np.ones(line_weights.shape)  # the weight of the lines so far, by the pattern of the latest
    log_total = 0.0
    for line in range(length):
        progress.report()
        if line > 0:  # sum over the line before, in which each pixel either agrees with this line's or differs
            for axis in range(across):
                masses = masses + penalty * np.flip(masses, axis)
        masses = masses * line_weights
        log_total += np.log(masses.sum())
        masses = masses / masses.sum()
    return float(log_total)
