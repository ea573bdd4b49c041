"""Comparing sampled partitions."""

import numpy as np

from cogsim.compiled.runtime.jit import entry_point, subroutine


@entry_point
def count_together(draws: np.ndarray, together: np.ndarray) -> None:
    for i in range(draws.shape[1]):
        row = together[i]
        for index in range(len(draws)):
            draw = draws[index]
            label = draw[i]
            for j in range(len(row)):
                row[j] += draw[j] == label


@subroutine
def shift(labels: np.ndarray, k: int, sign: int, overlap: np.ndarray, sizes: np.ndarray) -> None:
    sizes[k] += sign
    for draw in range(len(labels)):
        overlap[draw, labels[draw], k] += sign


@subroutine
def cost(labels: np.ndarray, k: int, gains: np.ndarray, overlap: np.ndarray, sizes: np.ndarray) -> float:
    """Of adding an item with these labels to cluster k."""
    shared = 0.0
    for draw in range(len(labels)):
        shared += gains[overlap[draw, labels[draw], k]]
    return float(gains[sizes[k]] - 2 * shared / len(labels))


@entry_point
def descend(
    labels: np.ndarray,
    partition: np.ndarray,
    passes: int,
    gains: np.ndarray,
    overlap: np.ndarray,
    sizes: np.ndarray,
    costs: np.ndarray,
) -> float:
    """Move items while that lowers the expected variation of information, and return it.

    Up to constants it is Σₖ f(sizeₖ) − 2 E Σₖₗ f(overlapₖₗ), with f(n) = n log n and gains[n] = f(n + 1) − f(n).
    `labels` is items × draws; `overlap` (draws × their labels × clusters) and `sizes` start at zero.
    """
    loss = 0.0
    for item in range(len(partition)):
        k = partition[item]
        loss += cost(labels[item], k, gains, overlap, sizes)
        shift(labels[item], k, 1, overlap, sizes)
    for _ in range(passes):
        moved = False
        for item in range(len(partition)):
            old = new = partition[item]
            shift(labels[item], old, -1, overlap, sizes)
            for k in range(len(sizes)):
                costs[k] = cost(labels[item], k, gains, overlap, sizes) if sizes[k] else 0.0
            for k in range(len(sizes)):
                if costs[k] < costs[new] - 1e-9:
                    new = k
            shift(labels[item], new, 1, overlap, sizes)
            partition[item] = new
            loss += costs[new] - costs[old]
            moved |= new != old
        if not moved:
            break
    return loss
