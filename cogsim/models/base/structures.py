"""The structure in sampled partitions and feature matrices, on which the diagnostics compare the chains.

Ids mean nothing from one chain to the next, so each draw is described by what its pairs of items have in common.
"""

from functools import cache

import numpy as np

from cogsim.engine.protocol import Structure

MAX_PAIRS = 2000


@cache
def pairs_of(items: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and the second item of every pair or, if there are too many, of a fixed random choice."""
    if items * (items - 1) // 2 <= MAX_PAIRS:
        first, second = np.triu_indices(items, 1)
        return first, second
    rng = np.random.default_rng(0)
    first = rng.permutation(max(items, MAX_PAIRS))[:MAX_PAIRS] % items  # so that few items are left out
    return first, (first + rng.integers(1, items, MAX_PAIRS)) % items


def coassignment_in(labels: np.ndarray, label: str = "co-assignment") -> Structure:
    """Return whether each pair shares a cluster, in partitions that are chains × draws × items."""
    first, second = pairs_of(labels.shape[-1])
    return Structure(label, labels[..., first] == labels[..., second])


def shared_features_in(ownership: np.ndarray, label: str) -> Structure:
    """Return how many features each pair shares, in binary matrices that are chains × draws × items × features."""
    first, second = pairs_of(ownership.shape[2])
    shared = np.zeros((*ownership.shape[:2], len(first)), dtype=np.uint16)
    for owners in np.moveaxis(ownership, -1, 0):
        shared += owners[..., first] & owners[..., second]
    return Structure(label, shared)
