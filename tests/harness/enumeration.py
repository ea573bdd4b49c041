"""Any sampler against its posterior, worked out state by state."""

from collections import Counter

import numpy as np
from scipy.special import softmax

BATCHES = 25  # a chain
LIMIT = 4.5  # standard errors: a right sampler passes with near certainty, however many states are compared
RAREST = 0.004  # rarer states are compared as one


def assert_samples_from(chains, log_weights):
    """`chains` holds a list of hashable states for each chain; `log_weights` maps each state to log posterior + c."""
    exact = dict(zip(log_weights, softmax(list(log_weights.values())), strict=True))
    common = [state for state, chance in exact.items() if chance >= RAREST]
    assert len(common) >= 3, "so certain a posterior would test nothing"
    wanted = np.array([exact[state] for state in common])
    shares = []
    for chain in chains:
        size = len(chain) // BATCHES
        for start in range(0, size * BATCHES, size):
            counts = Counter(chain[start : start + size])
            shares.append([counts[state] / size for state in common])
    shares, wanted = np.column_stack([shares, 1 - np.sum(shares, 1)]), np.r_[wanted, 1 - wanted.sum()]
    if_independent = np.sqrt(np.maximum(wanted * (1 - wanted), 1e-9) / sum(map(len, chains)))
    error = np.maximum(shares.std(0, ddof=1) / np.sqrt(len(shares)), if_independent)
    assert error.max() < 0.01, "the chains mix too slowly for this comparison to mean anything"
    scores = (shares.mean(0) - wanted) / error
    worst = np.abs(scores).argmax()
    assert abs(scores[worst]) < LIMIT, (
        f"sampled {shares.mean(0)[worst]:.4f} against an exact {wanted[worst]:.4f}: {scores[worst]:.1f} standard errors"
    )
